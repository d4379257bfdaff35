"""Keep no more numbers than a picture can show."""

from collections.abc import Iterable

import numpy as np

from ridged.compute.arrays import Floats, Indices


def evenly(count: int, most: int) -> Indices:
    """Positions at even steps, with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def some_lambdas(lambdas: Floats, most: int, kept: Iterable[float] = ()) -> Indices:
    """The positions of about `most` distinct λ, descending, with those that are `kept`."""
    distinct, first = np.unique(-lambdas, return_index=True)
    wanted = np.isin(-distinct, list(kept))
    wanted[evenly(len(distinct), most)] = True
    return first[wanted]


def rounded(values: Floats) -> list[float]:
    """To about a ten-thousandth of their range."""
    spread = np.ptp(values) or abs(values).max() or 1
    decimals = 4 - int(np.clip(np.log10(spread), -300, 300) // 1)
    return [round(value, decimals) + 0.0 for value in values.tolist()]
