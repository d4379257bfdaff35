"""The simulation studies, against loops over their own samples and against closed forms."""

import mpmath
import numpy as np
import pytest
from numpy.polynomial import legendre
from numpy.testing import assert_allclose

from tests.support.calls import codes, problem_of

BIAS_VARIANCE, OVERFITTING = "/v1/studies/bias-variance", "/v1/studies/overfitting"
DEFAULTS = {
    BIAS_VARIANCE: {
        "target": {"kind": "sine"},
        "sample_sizes": [12],
        "learners": [{"degree": 1}],
        "runs": 20,
    },
    OVERFITTING: {"sample_sizes": [40], "noise_variances": [1], "target_degrees": [3]},
}
NODES, WEIGHTS = legendre.leggauss(40)


@pytest.fixture
def study(client):
    def call(path=BIAS_VARIANCE, **fields):
        response = client.post(path, json=DEFAULTS[path] | fields)
        assert response.status_code == 200, response.text
        return response.json()

    return call


def mean_over_x(values):
    return values @ WEIGHTS / 2


def penalties(learner):
    return np.diag([learner["penalize_intercept"]] + [1.0] * learner["degree"]) * learner["lambda"]


def exact_fit(run, learner):
    """The normal equations in 120 digits, where a vanishing λ stands for the limit."""
    with mpmath.workdps(120):
        terms = mpmath.matrix(legendre.legvander(run["x"], learner["degree"]))
        penalty = mpmath.matrix(penalties(learner | {"lambda": learner["lambda"] or 1e-60}))
        solution = mpmath.lu_solve(terms.T * terms + penalty, terms.T * mpmath.matrix(run["y"]))
        return np.array(list(solution), float)


def assert_within_error(result, name, expected):
    assert abs(result[name] - expected) <= 4 * result["standard_errors"][name], name
    assert result["standard_errors"][name] < 0.02 * expected


@pytest.mark.parametrize(
    ("target", "function"),
    [
        ({"kind": "sine"}, lambda x, _: np.sin(np.pi * x)),
        (
            {"kind": "polynomial", "coefficients": [1, 0, -2, 3]},
            lambda x, _: 1 - 2 * x**2 + 3 * x**3,
        ),
        ({"kind": "legendre", "degree": 7}, legendre.legval),
    ],
)
def test_every_figure_is_what_a_loop_over_the_runs_gives(study, target, function):
    learners, runs = [{"degree": 0}, {"degree": 2, "lambda": 0.5}, {"degree": 9}], 40
    fields = {"sample_sizes": [2000], "noise_variance": 0.3}  # several blocks and batches
    answer = study(target=target, learners=learners, runs=runs, examples=runs, **fields)
    f = function(NODES, answer["target_coefficients"])
    for result in answer["results"]:
        learner, curves, fits, e_in = result["learner"], result["curves"], [], []
        for run in result["examples"]:
            terms = legendre.legvander(run["x"], learner["degree"])
            fits.append(np.linalg.solve(terms.T @ terms + penalties(learner), terms.T @ run["y"]))
            e_in.append(np.mean((terms @ fits[-1] - run["y"]) ** 2))
        g, drawn = (legendre.legval(x, np.transpose(fits)) for x in (NODES, np.array(curves["x"])))
        best = legendre.legfit(NODES, f, learner["degree"], w=np.sqrt(WEIGHTS))
        e_out = mean_over_x((g - f) ** 2) + 0.3
        per_run = {"e_in": e_in, "e_out": e_out, "variance": mean_over_x((g - g.mean(0)) ** 2)}
        for name, values in per_run.items():
            assert_allclose(result[name], np.mean(values), 1e-9)
            assert_allclose(result["standard_errors"][name], np.std(values, ddof=1) / runs**0.5)
        assert_allclose(result["bias_squared"], mean_over_x((g.mean(0) - f) ** 2), 1e-9)
        unexpressed = mean_over_x((legendre.legval(NODES, best) - f) ** 2)
        assert_allclose(result["deterministic_noise"], unexpressed, 1e-9, 1e-20)
        assert_allclose([run["e_out"] for run in result["examples"]], e_out, 1e-9)
        assert_allclose([run["fitted"] for run in result["examples"]], drawn, atol=1e-10)
        band = drawn.mean(0) + np.outer([-1, 0, 1], drawn.std(0))
        assert_allclose([curves[name] for name in ("lower", "mean", "upper")], band, atol=1e-10)
        assert_allclose(curves["best"], legendre.legval(curves["x"], best), atol=1e-10)


@pytest.mark.parametrize(
    ("n", "learner"),
    [
        (12, {"degree": 10}),
        (12, {"degree": 10, "lambda": 1e-9}),
        (5, {"degree": 7}),
        (5, {"degree": 7, "penalize_intercept": True}),
        (5, {"degree": 7, "lambda": 1e-8}),
        (1, {"degree": 2}),
        (3, {"degree": 2, "lambda": 1e30}),
    ],
)
def test_ill_conditioned_and_underdetermined_runs_are_right(study, n, learner):
    (result,) = study(sample_sizes=[n], learners=[learner], noise_variance=1, examples=12)[
        "results"
    ]
    for run in result["examples"]:
        expected = exact_fit(run, result["learner"])
        assert np.linalg.norm(run["coefficients"] - expected) <= 1e-8 * np.linalg.norm(expected)


@pytest.mark.parametrize("n", [3, 15])
def test_early_stopping_is_gradient_descent_step_by_step(study, n):
    learners = [
        {"degree": 4, "lambda": penalty, "epochs": epochs, "learning_rate": 0.18}
        for penalty in (0, 1)
        for epochs in (0, 1, 300)
    ]
    for result in study(sample_sizes=[n], learners=learners, examples=3)["results"]:
        learner = result["learner"]
        for run in result["examples"]:
            terms, c = legendre.legvander(run["x"], 4), np.zeros(5)
            for _ in range(learner["epochs"]):
                c -= 0.18 * 2 / n * (terms.T @ (terms @ c - run["y"]) + penalties(learner) @ c)
            assert_allclose(run["coefficients"], c, atol=1e-11)


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_least_squares_follows_its_known_learning_curves(study, correlation):
    d, target = 5, {"kind": "linear", "features": 5, "correlation": correlation}
    learners = [{}, {"lambda": 1e30, "penalize_intercept": True}]
    fields = {"noise_variance": 0.5, "sample_sizes": [15, 40], "runs": 10_000, "examples": 1}
    results = study(target=target, learners=learners, **fields)["results"]
    assert [result["n"] for result in results] == [15, 15, 40, 40]
    for result in results[::2]:
        n = result["n"]
        assert_within_error(result, "e_in", 0.5 * (1 - (d + 1) / n))
        assert_within_error(result, "e_out", 0.5 * (1 + 1 / n) * (n - 2) / (n - d - 2))
        assert result["bias_squared"] < 4 * result["standard_errors"]["bias_squared"]
        assert result["curves"] is None
    assert_allclose(results[1]["bias_squared"], 1)  # of predicting 0
    assert_within_error(results[1], "e_in", 1.5)


def test_the_error_of_the_bias_is_its_spread_over_seeds(study):
    fields = {"learners": [{"degree": 1, "lambda": 3}], "runs": 200}
    results = [study(seed=seed, **fields)["results"][0] for seed in range(60)]
    stated = np.mean([result["standard_errors"]["bias_squared"] for result in results])
    spread = np.std([result["bias_squared"] for result in results], ddof=1)
    assert_allclose(stated, spread, 3 / np.sqrt(2 * 60))


def test_draws_depend_on_the_seed_and_not_on_what_else_is_asked(study):
    fields = {"runs": 6000, "noise_variance": 1}
    alone = study(**fields)
    assert study(seed=0, **fields) == alone != study(seed=1, **fields)
    among = study(sample_sizes=[5, 12], learners=[{"degree": 9}, {"degree": 1}], **fields)
    assert_allclose(among["results"][3]["e_out"], alone["results"][0]["e_out"], 1e-12)

    (cell,) = study(OVERFITTING)["cells"]
    cells = study(OVERFITTING, noise_variances=[0, 1], target_degrees=[30, 3])["cells"]
    assert cells[3] == pytest.approx(cell, 1e-9)


def test_overfitting_agrees_with_a_loop_of_its_own_draws(study):
    random, weights, differences = np.random.default_rng(1), 1 / (2 * np.arange(7) + 1), []
    for _ in range(2000):
        target, x = random.standard_normal(7) / np.sqrt(weights.sum()), random.uniform(-1, 1, 25)
        terms = legendre.legvander(x, 6)
        y = terms @ target + random.normal(0, np.sqrt(0.5), 25)
        misses, wide = np.array([target, target]), terms[:, :5]
        misses[0, :5] -= np.linalg.solve(wide.T @ wide + np.diag([0, 2, 2, 2, 2]), wide.T @ y)
        misses[1, :2] -= np.linalg.lstsq(terms[:, :2], y)[0]
        differences.append(np.subtract(*misses**2 @ weights))
    fields = {"simple_degree": 1, "complex_degree": 4, "lambda": 2, "noise_variances": [0.5]}
    (cell,) = study(OVERFITTING, sample_sizes=[25], target_degrees=[6], **fields)["cells"]
    error = np.std(differences) / np.sqrt(2000)
    assert abs(cell["mean"] - np.mean(differences)) < 4 * np.sqrt(2) * error
    assert cell["standard_error"] == pytest.approx(error, 0.2)
    assert abs(np.mean(np.less(differences, cell["median"])) - 0.5) < 4 / np.sqrt(2 * 2000)


def test_figures_that_cannot_be_trusted_say_so(study):
    assert not codes(study(runs=2000)) | codes(study(OVERFITTING, sample_sizes=[120]))
    assert not codes(study(target={"kind": "polynomial", "coefficients": [1, 2]}))
    assert codes(study(OVERFITTING, sample_sizes=[15])) == {"unsettled_mean"}
    assert "rank_deficient" in codes(study(sample_sizes=[61], learners=[{"degree": 60}]))


@pytest.mark.parametrize("size", [0, 5e-324, 1e30])
def test_extreme_values_give_finite_answers(study, size):
    learners = [{"degree": 30, "lambda": penalty} for penalty in (0, 5e-324, 1e100)]
    learners += [{"degree": 30, "epochs": 10**7, "learning_rate": rate} for rate in (5e-324, 0.03)]
    target = {"kind": "polynomial", "coefficients": [size] * 101}
    study(target=target, noise_variance=size, sample_sizes=[1, 2, 31], learners=learners, runs=2)
    study(OVERFITTING, noise_variances=[size], sample_sizes=[1, 11], target_degrees=[0], runs=2)


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"target": {"kind": "cosine"}}, "/target/kind"),
        ({"target": {"kind": "legendre"}}, "/target/degree"),
        ({"target": {"kind": "linear", "features": 2, "correlation": 1}}, "/target/correlation"),
        ({"target": {"kind": "linear", "features": 2}}, "/learners/0/degree"),
        ({"learners": [{"degree": 1}, {}]}, "/learners/1/degree"),
        ({"learners": [{"degree": 1, "epochs": 5}]}, "/learners/0/learning_rate"),
        (
            {"learners": [{"degree": 0, "epochs": 5, "learning_rate": 1}]},
            "/learners/0/learning_rate",
        ),
        ({"sample_sizes": [5, 0]}, "/sample_sizes/1"),
        ({"examples": 21}, "/examples"),
        ({"runs": 1}, "/runs"),
    ],
)
def test_bad_input_is_pointed_at(client, fields, pointer):
    problem = problem_of(client.post(BIAS_VARIANCE, json=DEFAULTS[BIAS_VARIANCE] | fields))
    assert problem["errors"][0]["pointer"] == pointer


@pytest.mark.parametrize(
    ("path", "fields", "setting"),
    [
        (BIAS_VARIANCE, {"runs": 10**8, "sample_sizes": [10**5]}, "MAX_WORK"),
        (BIAS_VARIANCE, {"runs": 1000, "examples": 1000, "sample_sizes": [10**5]}, "MAX_ANSWER"),
        (OVERFITTING, {"runs": 10**8, "sample_sizes": [10**5]}, "MAX_WORK"),
        (OVERFITTING, {"runs": 2 * 10**7}, "MAX_CELLS"),
    ],
)
def test_too_much_is_refused_before_it_starts(client, path, fields, setting):
    problem = problem_of(client.post(path, json=DEFAULTS[path] | fields), 413, "too_large")
    assert setting in problem["detail"]
    assert "fewer runs" in problem["detail"]
