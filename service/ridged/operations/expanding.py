"""Learn how the training rows' columns become features."""

from collections.abc import Sequence

import numpy as np

from ridged.compute.arrays import Indices
from ridged.errors import InvalidRequest, pointer, quoted
from ridged.operations.context import Context
from ridged.schemas.basis import Basis
from ridged.tables.encoding import Encoding
from ridged.tables.observations import Observations


def learn_encoding(
    basis: Basis | None, observations: Observations, rows: Indices, context: Context
) -> tuple[Encoding, Basis | None]:
    """The encoding of the training rows, and the basis as a model keeps it."""
    if basis:
        context.admit_cells(len(rows) * len(observations.numeric) * basis.degree)
    basis = _resolved(basis, observations, rows)
    expansion = basis.expansion(observations.numeric) if basis else None
    encoding = Encoding.learn(observations, rows, expansion)
    context.admit_cells(encoding.cells(observations.frame, len(rows)))
    return encoding, basis


def _resolved(basis: Basis | None, observations: Observations, rows: Indices) -> Basis | None:
    """With a domain for every numeric column, if it needs them."""
    if basis is None or basis.kind == "polynomial":
        return basis
    numeric = observations.numeric
    if isinstance(basis.domain, list):
        return basis.model_copy(update={"domain": dict.fromkeys(numeric, basis.domain)})
    _check_names(basis.domain or {}, numeric)
    lows, highs = np.nan_to_num(observations.numbers.design(rows).ranges[:2])
    margins = np.where(lows < highs, 0, np.maximum(abs(lows), 1))  # for a constant column
    ranges = zip(numeric, np.column_stack([lows - margins, highs + margins]).tolist(), strict=True)
    return basis.model_copy(update={"domain": dict(ranges) | (basis.domain or {})})


def _check_names(domains: dict[str, list[float]], numeric: Sequence[str]) -> None:
    for name in sorted(domains.keys() - set(numeric)):
        message = f"No numeric feature is named {quoted(name)}. Remove it."
        raise InvalidRequest(message, pointer("basis", "domain", name))
