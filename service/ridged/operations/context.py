"""What an operation may use besides its request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ridged.schemas.limits import Limits
from ridged.store import Store
from ridged.store.records import DEFAULT_OWNER, Idempotency

_BYTES_PER_CELL = 24  # a double, and two working copies
_BYTES_PER_ANSWER_NUMBER = 64  # in an array, as an object and as text


@dataclass(frozen=True)
class Context:
    limits: Limits
    store: Store
    owner: str = DEFAULT_OWNER
    idempotency: Idempotency | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)  # from outside the body
    # Waits until there is room. It is told the operations too once the computing is to begin.
    reserve: Callable[[int, float | None], None] = lambda memory, flops: None

    def admit_cells(self, cells: int) -> None:
        remedy = "Send fewer rows or columns, or leave out a column of many levels."
        self.limits.check("max_cells", cells, "rows × columns", remedy)
        self.reserve(_BYTES_PER_CELL * cells, None)

    def admit(self, *, flops: float, answer_numbers: int, remedy: str = "") -> None:
        """Refuse work that is past the limits, or wait for room, before any of it is done.

        The check of a submitted job ends here.
        """
        self.limits.check(
            "max_answer_numbers",
            answer_numbers,
            "numbers in its answer",
            remedy or "Ask for fewer λ or fewer included parts.",
        )
        self.limits.check(
            "max_work",
            flops,
            "estimated operations",
            remedy or "Use fewer folds, λ, rows or columns.",
        )
        self.reserve(_BYTES_PER_ANSWER_NUMBER * answer_numbers, flops)
