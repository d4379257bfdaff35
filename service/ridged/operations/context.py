"""What an operation may use besides its request."""

from dataclasses import dataclass

from ridged.schemas.limits import Limits


@dataclass(frozen=True)
class Context:
    limits: Limits

    def admit(self, *, flops: float, answer_numbers: int) -> None:
        """Refuse a job that is past the limits, before any of it is done."""
        self.limits.check(
            "max_answer_numbers",
            answer_numbers,
            "numbers in its answer",
            "Ask for fewer λ or fewer included parts.",
        )
        self.limits.check(
            "max_work", flops, "estimated operations", "Use fewer folds, λ, rows or columns."
        )
