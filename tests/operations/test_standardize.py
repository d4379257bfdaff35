import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import codes
from tests.support.datasets import SHAPES, make
from tests.support.oracle import assert_close


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ddof", [0, 1])
def test_standardize_equals_numpy(api, shape, ddof):
    X = make(shape=shape)["X"]
    answer = api.call("standardize", {"X": X}, ddof=ddof, include=["correlations"])
    assert_close(answer["X"], (X - X.mean(axis=0)) / X.std(axis=0, ddof=ddof), 1e-13)
    assert_close(answer["scales"], X.std(axis=0, ddof=ddof), 1e-13)
    assert_close(answer["correlations"], np.corrcoef(X.T), 1e-13)


def test_weights_count_and_missing_values_become_the_mean(api):
    data = make(weights=True, missing=True)
    data["weights"][:4] = 0
    means, scales = oracle.learn_scales(data["X"], data["weights"])
    answer = api.call("standardize", data)
    assert_close(answer["means"], means, 1e-13)
    assert_close(answer["X"], np.nan_to_num((data["X"] - means) / scales), 1e-13)


def test_a_constant_column_becomes_zero_and_has_no_correlation(api):
    answer = api.call("standardize", {"X": [[0.1, 1], [0.1, 3]]}, include=["correlations"])
    assert answer["X"] == [[0, -1], [0, 1]]
    assert answer["correlations"] == [[None, None], [None, 1]]
    assert codes(answer) == {"constant_feature"}
