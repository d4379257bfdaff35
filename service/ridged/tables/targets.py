"""A target column as the numbers that a family fits."""

from collections.abc import Callable

import numpy as np

from ridged.compute.arrays import Floats
from ridged.errors import InvalidRequest, quoted
from ridged.tables.columns import Column, Label, Labels, Numbers, listed, position

Classes = tuple[Label, Label]  # the positive one last


def quantities(target: Column, at: str) -> Floats:
    if isinstance(target, Numbers):
        return target.values
    remedy = 'Set "family": "binomial" to classify them.'
    if len(target.levels) != 2:
        remedy = _too_many_classes(target) + " For gaussian, send numbers."
    raise InvalidRequest(
        f"The gaussian family needs numbers, but the target holds {listed(target.levels)}. "
        + remedy,
        at,
    )


def two_classes(target: Column, positive: Label | None, at: str) -> Classes:
    labels = target.as_labels()
    if len(labels.levels) == 1:
        raise InvalidRequest(
            f"Every row that counts has the label {listed(labels.levels)}. "
            "The binomial family needs rows of two classes.",
            at,
        )
    if len(labels.levels) > 2:
        numeric = ' For quantities, set "family": "gaussian".' * isinstance(target, Numbers)
        raise InvalidRequest(
            f"The target has {len(labels.levels):,} labels: {listed(labels.levels)}. "
            f"{_too_many_classes(labels)}{numeric}",
            at,
        )
    index = 1 if positive is None else position(positive, labels.levels)
    if index is None:
        raise InvalidRequest(
            f"{quoted(positive)} is not a label of the target. Use one of {listed(labels.levels)}.",
            "/positive_class",
        )
    return labels.levels[1 - index], labels.levels[index]


def indicators(target: Column, classes: Classes, at_row: Callable[[int], str]) -> Floats:
    """1 for the positive class and 0 for the other."""
    labels = target.as_labels()
    found = [position(level, classes) for level in labels.levels]
    y = np.array(found, float)[labels.codes]
    if (strangers := np.flatnonzero(np.isnan(y))).size:
        stranger = labels.levels[labels.codes[strangers[0]]]
        raise InvalidRequest(
            f"{quoted(stranger)} is not a class of the model. Use one of {listed(classes)}.",
            at_row(int(strangers[0])),
        )
    return y


def _too_many_classes(labels: Labels) -> str:
    if len(labels.levels) < 2:
        return ""
    return (
        "The binomial family takes exactly two. More need the multinomial family, which ridged "
        "does not fit: relabel the target as one class against the rest."
    )
