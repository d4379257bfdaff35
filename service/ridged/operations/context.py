"""What an operation may use besides its request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ridged.schemas.limits import Limits
from ridged.store import Store
from ridged.store.records import DEFAULT_OWNER, Idempotency


@dataclass(frozen=True)
class Context:
    limits: Limits
    store: Store
    owner: str = DEFAULT_OWNER
    idempotency: Idempotency | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)  # from outside the body

    def admit_cells(self, cells: int) -> None:
        remedy = "Send fewer rows or columns, or leave out a column of many levels."
        self.limits.check("max_cells", cells, "rows × columns", remedy)

    def admit(self, *, flops: float, answer_numbers: int, remedy: str = "") -> None:
        """Refuse a job that is past the limits, before any of it is done."""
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
