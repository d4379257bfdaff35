"""The sine and overfitting experiments of Learning From Data."""

import json

import pytest

SINE_LEARNERS = {
    "H0": {"degree": 0},
    "H1": {"degree": 1},
    "H1_lam0.1_intercept_penalised": {"degree": 1, "lambda": 0.1, "penalize_intercept": True},
    "H1_lam0.1_intercept_free": {"degree": 1, "lambda": 0.1},
}


def test_two_points_of_a_sine(client, reference):
    expected = json.loads((reference / "expected/sine.json").read_text())
    request = {"target": {"kind": "sine"}, "sample_sizes": [2], "runs": 1_000_000}
    request["learners"] = list(SINE_LEARNERS.values())
    results = client.post("/v1/studies/bias-variance", json=request).json()["results"]
    for name, result in zip(SINE_LEARNERS, results, strict=True):
        for ours, theirs in [("bias_squared", "bias"), ("variance", "var")]:
            error = result["standard_errors"][ours]
            assert abs(result[ours] - expected[name][theirs]) < 4 * error < 0.02


@pytest.mark.parametrize(
    ("n", "noise", "degree", "median"),
    [(120, 0.1, 20, -0.193), (120, 2, 20, -0.050), (120, 0.5, 2, 0.039), (200, 1, 20, -0.175)],
)
def test_the_overfitting_medians(client, n, noise, degree, median):
    """The expected values are from a separate simulation of the book's recipe, good to 0.004."""
    request = {"sample_sizes": [n], "noise_variances": [noise], "target_degrees": [degree]}
    answer = client.post("/v1/studies/overfitting", json=request | {"runs": 40_000}).json()
    assert answer["cells"][0]["median"] == pytest.approx(median, abs=0.004)
