"""Set rows aside for `test_fraction`."""

import numpy as np

from ridged.compute.arrays import Indices
from ridged.compute.splits import shuffled_share
from ridged.errors import InvalidRequest, quoted
from ridged.schemas.requests import ModelOptions
from ridged.tables.observations import Observations
from ridged.tables.targets import Classes, Target


def withhold(
    options: ModelOptions, observations: Observations, rows: Indices, target: Target
) -> tuple[Indices, Indices]:
    """The rows to learn from, and those to test on."""
    if not options.test_fraction:
        return rows, rows[:0]
    assert observations.target
    y = target.values(observations.target, rows) if isinstance(target, Classes) else None
    # Another stream than the folds', so that the two shuffles are unrelated.
    held = shuffled_share(len(rows), options.test_fraction, options.seed ^ 1 << 63, y)
    if held.all() or not held.any():
        raise InvalidRequest(
            f"Of {len(rows):,} rows, that leaves none to {'fit' if held.all() else 'test'}. "
            "Change the fraction, or send more rows.",
            "/test_fraction",
        )
    if isinstance(target, Classes) and y is not None:
        for lost in np.setdiff1d(y, y[~held]):
            raise InvalidRequest(
                f"That withholds every row of class {quoted(target.labels[int(lost)])}. "
                "Withhold less, or send more rows of it.",
                "/test_fraction",
            )
    return rows[~held], rows[held]
