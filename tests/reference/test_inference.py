"""NIST's certified standard errors."""

import json

import numpy as np
import pytest

# Wampler1 and Wampler2 have no noise, so theirs are 0.
NOISY = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]


@pytest.mark.parametrize("name", [*NOISY, "Wampler3", "Wampler4", "Wampler5"])
def test_nist_standard_errors_to_seven_digits(api, reference, name):
    folder = reference / "nist"
    case = json.loads((folder / "certified.json").read_text())[name]
    y, *columns = np.loadtxt(folder / case["file"], delimiter=",", skiprows=1).T
    powers = range(1, (case["polynomial_degree"] or 1) + 1)
    data = {"X": np.transpose([x**power for x in columns for power in powers]), "y": y}
    found = api.fit(data, 0, intercept=case["intercept"], include=["inference"])["inference"]
    errors = [found["intercept_standard_error"]] * case["intercept"] + found["standard_errors"]
    assert errors == pytest.approx(np.array(case["standard_errors"], float), rel=1e-7, abs=0)
    assert found["residual_variance"] ** 0.5 == pytest.approx(float(case["residual_sd"]), rel=1e-7)
