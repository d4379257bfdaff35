"""From a request's data to observations."""

import numpy as np

from ridged.errors import InvalidRequest, quoted
from ridged.schemas.data import Features
from ridged.tables.observations import MatrixPlaces, Observations


def observe(data: Features, root: str = "/data") -> Observations:
    names = data.feature_names or [f"x{column}" for column in range(data.X.shape[1])]
    weights = None if data.weights is None else np.array(data.weights)
    offset = None if data.offset is None else np.array(data.offset)
    return Observations(data.X, names, data.y, weights, offset, MatrixPlaces(root))


def observe_test(test: Features, training: Features, names: list[str]) -> Observations:
    """With the training data's columns: by name if both sides have names, else by position."""
    if (test.offset is None) != (training.offset is None):
        raise InvalidRequest(
            "Give an offset for both `data` and `test`, or for neither.", "/test/offset"
        )
    features = test.X
    if test.feature_names and training.feature_names and test.feature_names != names:
        position = {name: index for index, name in enumerate(test.feature_names)}
        if absent := [name for name in names if name not in position]:
            raise InvalidRequest(
                f"The test data lacks the feature {quoted(absent[0])}. Add it.",
                "/test/feature_names",
            )
        columns = [position[name] for name in names]
        features = features.take(columns, axis=1)
    elif features.shape[1] == len(names):
        columns = list(range(len(names)))
    else:
        raise InvalidRequest(
            f"The test rows have {features.shape[1]:,} values, and the training rows "
            f"{len(names):,}. Send the same features.",
            "/test/X/0",
        )
    seen = observe(test, "/test")
    places = MatrixPlaces("/test", columns)
    return Observations(features, names, seen.target, seen.weights, seen.offset, places)
