"""Set rows aside for `test_fraction`."""

import numpy as np

from ridged.compute.arrays import Indices, Mask
from ridged.compute.partitions import rarest_classes, shuffled_share
from ridged.errors import InvalidRequest, quoted
from ridged.operations.keys import keys_of
from ridged.schemas.requests import ModelOptions
from ridged.schemas.validation import GroupFolds, TimeSeries
from ridged.tables.observations import Observations
from ridged.tables.targets import Classes, Target


def withhold(
    options: ModelOptions, observations: Observations, rows: Indices, target: Target
) -> tuple[Indices, Indices]:
    """The rows to learn from, and those to test on."""
    if not options.test_fraction:
        return rows, rows[:0]
    classes = target.codes(observations.targets, rows) if isinstance(target, Classes) else None
    held = _held(options, observations, rows, classes)
    if held.all() or not held.any():
        raise InvalidRequest(
            f"Of {len(rows):,} rows, that leaves none to {'fit' if held.all() else 'test'}. "
            "Change the fraction, or send more rows.",
            "/test_fraction",
        )
    if isinstance(target, Classes) and classes is not None:
        for lost in np.setdiff1d(classes, classes[~held]).tolist():
            raise InvalidRequest(
                f"That withholds every row of class {quoted(target.labels[lost])}. "
                "Withhold less, or send more rows of it.",
                "/test_fraction",
            )
    return rows[~held], rows[held]


def _held(
    options: ModelOptions, observations: Observations, rows: Indices, classes: Indices | None
) -> Mask:
    """The latest times, or whole groups, or else a share of each class."""
    method, fraction = options.method, options.test_fraction
    seed = options.seed + 2**63  # no folds have it, so the two shuffles are unrelated
    if not isinstance(method, GroupFolds | TimeSeries):
        return shuffled_share(len(rows), fraction, seed, classes)
    keys = keys_of(method, observations, rows)
    assert keys
    if isinstance(method, GroupFolds):
        strata = rarest_classes(keys.codes, classes)
        return shuffled_share(len(keys.levels), fraction, seed, strata)[keys.codes]
    last_learned = abs(np.bincount(keys.codes).cumsum() - (1 - fraction) * len(rows)).argmin()
    return np.asarray(keys.codes > last_learned)
