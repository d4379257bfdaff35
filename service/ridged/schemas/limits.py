"""The most that one request may ask for."""

from pydantic import PositiveFloat, PositiveInt

from ridged.errors import TooLarge
from ridged.schemas.base import Answer


class Limits(Answer):
    """Each is set by the environment variable RIDGED_ and its name in capitals."""

    max_body_bytes: PositiveInt = 2**29
    """The size of a request's body."""
    max_file_bytes: PositiveInt = 2**33
    """The size of an uploaded file, also once it is unpacked."""
    max_nesting: PositiveInt = 16
    """How deeply its arrays and objects nest."""
    max_cells: PositiveInt = 100_000_000
    """Rows × columns of one dataset."""
    max_lambdas: PositiveInt = 10_000
    """The length of a λ grid."""
    max_answer_numbers: PositiveInt = 25_000_000
    """The numbers in an answer."""
    max_work: PositiveFloat = 3e13
    """The estimated floating-point operations. The default is several minutes on two cores."""

    def small(self) -> "Limits":
        """For work that is to take about a millisecond."""
        return self.model_copy(update={"max_cells": min(self.max_cells, 100_000)})

    def check(self, limit: str, amount: float, what: str, remedy: str) -> None:
        most = getattr(self, limit)
        if amount > most:
            form = ".2g" if isinstance(most, float) else ","
            raise TooLarge(
                f"The request reaches {amount:{form}} {what}, and the limit is {most:{form}}. "
                f"{remedy} The server's setting is RIDGED_{limit.upper()}."
            )
