"""The learning curve of a caller's own data."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ridged.compute.measures import MeasureName
from ridged.schemas.arrays import Vector
from ridged.schemas.base import FIRST_FAULT, Answer, Warning, refusal
from ridged.schemas.requests import CvRequest

Size = Annotated[int, Field(ge=1, lt=2**63)]


class LearningCurveRequest(CvRequest):
    """What cv takes, but for `include`, `save` and `test`, which have no meaning here."""

    sample_sizes: Annotated[list[Size], Field(min_length=1, max_length=100), FIRST_FAULT] | None = (
        None
    )
    """How many training rows each fold gets. The default is up to eight sizes, evenly spaced in
    their logarithm, that end at the fewest training rows of any fold."""

    @model_validator(mode="after")
    def _no_model_is_made(self) -> Self:
        for name in ("include", "save", "test"):
            if getattr(self, name):
                raise refusal("A learning curve makes no model. Remove this, or use /v1/cv.", name)
        return self


class LearningCurveAnswer(Answer):
    """Training and held-out error as the training rows grow. Each list has a value per size."""

    sample_sizes: list[int]
    measure: MeasureName
    training_errors: Vector
    """On the rows that were fitted, averaged over the folds."""
    mean: Vector
    """On the held-out rows, which are the same at every size."""
    standard_error: Vector
    lambdas: list[float] | list[list[float]]
    """The λ that `select` chose at each size. With `lambda_per_target`, one for each target."""
    warnings: list[Warning]
