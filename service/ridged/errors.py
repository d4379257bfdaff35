"""Every way in which a request can fail. Each message gives the cause and the remedy."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Fault(NamedTuple):
    """One thing wrong with a request, at a JSON pointer."""

    pointer: str
    message: str


class RidgedError(Exception):
    code = "internal_error"

    def __init__(self, detail: str, at: str | None = None, faults: Sequence[Fault] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.faults = list(faults) if at is None else [Fault(at, detail)]

    def described(self) -> dict[str, Any]:
        """As plain data, for a problem document, another process or the store."""
        errors = [fault._asdict() for fault in self.faults[:10]]
        return {"code": self.code, "detail": self.detail, "errors": errors}


class MalformedJson(RidgedError):
    code = "malformed_json"


class ForeignOrigin(RidgedError):
    code = "forbidden"


class Unauthorized(RidgedError):
    code = "unauthorized"


class NotFound(RidgedError):
    code = "not_found"


class Conflict(RidgedError):
    code = "conflict"


class StorageFull(RidgedError):
    code = "storage_full"


class QuotaExceeded(RidgedError):
    code = "quota_exceeded"


class UnreadableFile(RidgedError):
    code = "unreadable_file"

    def __init__(self, detail: str, at: str = "") -> None:
        super().__init__(detail, at)


class UnsupportedMediaType(RidgedError):
    code = "unsupported_media_type"


class TooLarge(RidgedError):
    code = "too_large"


class InvalidRequest(RidgedError):
    code = "invalid_request"


class Overflow(RidgedError):
    code = "overflow"

    def __init__(self) -> None:
        super().__init__(
            "A result lies outside the range of 64-bit floats. "
            "Rescale the data, the weights or the penalty factors towards 1.",
            at="/data",
        )


class NotConverged(RidgedError):
    code = "not_converged"

    def __init__(self, penalty: float) -> None:
        super().__init__(
            f"Rounding keeps the logistic fit at λ = {penalty:.6g} from an accuracy of 1e-6: the "
            "classes are almost separated, or some values are extreme. Use a larger λ.",
            at="/data",
        )
        self.penalty = penalty


class Separation(RidgedError):
    """No finite fit exists. Solvers give indices, which an operation turns into names."""

    code = "separation"

    def __init__(self, column: int, fold: int | None, *, unpenalised: bool) -> None:
        super().__init__("The classes are separated.")
        self.column, self.fold, self.unpenalised = column, fold, unpenalised


class Unreachable(InvalidRequest):
    """No λ gives the size of model that was asked for."""


class Divergence(InvalidRequest):
    def __init__(self, learner: int, n: int, rate: float) -> None:
        super().__init__(
            f"Gradient descent would diverge: one of the samples of {n:,} points needs a learning "
            f"rate below {rate:.3g}, and others may need less. Lower it. For a polynomial, any "
            "rate below 1 / (degree + 1 + λ/n) is safe.",
            at=pointer("learners", learner, "learning_rate"),
        )


class WorkerLost(RidgedError):
    code = "worker_lost"


class JobAbandoned(RidgedError):
    code = "job_abandoned"


class TooManyJobs(RidgedError):
    code = "too_many_jobs"


class NotReady(RidgedError):
    code = "not_ready"


class Overloaded(RidgedError):
    code = "overloaded"

    def __init__(self, cause: str, seconds: float = 0) -> None:
        self.retry_after = math.ceil(min(max(seconds, 1), 300))
        super().__init__(
            f"{cause} Try again in {self.retry_after} s, or submit long work as a job."
        )


class Relayed(RidgedError):
    """An error that states its own code: a worker's, or one that has gained names."""

    def __init__(self, code: str, detail: str, faults: Sequence[Fault]) -> None:
        super().__init__(detail, faults=faults)
        self.code = code

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> Relayed:
        faults = [Fault(**fault) for fault in described["errors"]]
        return cls(described["code"], described["detail"], faults)


def internal_error() -> RidgedError:
    return RidgedError("This is a fault in ridged. The server's log has the details.")


def quoted(value: object, width: int = 40) -> str:
    """A caller's name or label, short enough for a message."""
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return f'"{text}"' if isinstance(value, str) else text


def pointer(*steps: str | int) -> str:
    """A JSON pointer, as RFC 6901 escapes it."""
    return "".join("/" + str(step)[:100].replace("~", "~0").replace("/", "~1") for step in steps)
