"""Put rows in the order of their times."""

import re
from collections.abc import Sequence

import numpy as np

from ridged.compute.arrays import Indices
from ridged.tables.columns import Label, Labels, listed
from ridged.tables.files.dates import as_iso
from ridged.tables.frames import Site
from ridged.tables.spelling import meaning

_PERIOD = re.compile(r"\d{4}[-_ ]?[QWHM]?\d{1,2}", re.IGNORECASE)  # 2024Q1, 2024-W07


def time_ranks(columns: Sequence[tuple[Labels, Site]]) -> Indices:
    """Each row's place among the distinct times, by the first column and then by the next."""
    ranks = np.zeros(len(columns[0][0]), np.intp)
    for labels, site in columns:
        own = np.unique(_sortable(labels.levels, site), return_inverse=True)[1][labels.codes]
        ranks = np.unique(ranks * len(labels.levels) + own, return_inverse=True)[1]
    return ranks


def _sortable(levels: Sequence[Label], site: Site) -> np.ndarray:
    if not any(isinstance(meaning(level), str) for level in levels):
        return np.array([meaning(level) for level in levels])
    texts = [str(level) for level in levels]
    readings = {tuple(as_iso(text, order) for text in texts) for order in ("day", "month")}
    whole = [np.array(reading) for reading in readings if None not in reading]
    if len(whole) == 2 and (whole[0].argsort() != whole[1].argsort()).any():
        raise site.refusal(
            f"Dates such as {listed(texts, 2)} can be read with the day or the month first, and "
            "that changes their order. Write them as 2024-02-01."
        )
    if whole:
        return whole[0]
    if (
        all(map(_PERIOD.fullmatch, texts))
        and len({re.sub(r"\d", "0", text) for text in texts}) == 1
    ):
        return np.array(texts)
    raise site.refusal(
        f"{listed(texts, 3)} have no known order. Give numbers, or dates such as 2024-02-01."
    )
