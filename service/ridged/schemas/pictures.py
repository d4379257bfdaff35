"""What a caller can say about a picture."""

from typing import Literal

from ridged.schemas.requests import PathRequest

TraceAxis = Literal["lambda", "df", "norm"]


class TraceRequest(PathRequest):
    """Give `lambdas`, or `grid`, or neither for 100 λ that span the data's spectrum."""

    against: TraceAxis = "lambda"
    """The horizontal axis, when `Accept` asks for a picture: λ, the effective degrees of
    freedom, or the coefficients' norm relative to its largest."""
