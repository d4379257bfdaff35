"""What all requests and all answers share."""

from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from ridged.errors import quoted

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
FIRST_FAULT = Field(fail_fast=True)  # a long list is not worth an error per item
Count = Annotated[int, Field(ge=0, lt=2**63)]  # the encoder writes no longer integer
Seed = Count
# What scikit-learn and glmnet call our fields.
_OTHERS_NAMES = {
    "alpha": "lambda",
    "alphas": "lambdas",
    "cv": "validation",
    "foldid": "validation",
    "nfolds": "validation",
    "random_state": "seed",
    "scoring": "measure",
}


def refusal(message: str, *place: str | int) -> PydanticCustomError:
    """A validation error at `place`, below the value that is being validated."""
    return PydanticCustomError("refused", "{message}", {"place": place, "message": message})


def shape_tag(value: object) -> str:
    """Tells the branches of a union apart, so that an error is about the one that was meant."""
    return "<object>" if isinstance(value, dict | BaseModel) else "<other>"


class Request(BaseModel):
    model_config = ConfigDict(
        defer_build=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, fields: Any) -> Any:
        known = _field_names(cls)
        for name in fields if isinstance(fields, dict) else ():
            if name not in known:
                by_case = {field.lower(): field for field in known}
                meant = _OTHERS_NAMES.get(name.lower(), name[:100].lower())
                (nearest,) = get_close_matches(meant, by_case, n=1, cutoff=0)
                raise refusal(
                    f'Unknown field {quoted(name)}. The nearest known is "{by_case[nearest]}"; '
                    f"the fields here are {', '.join(known)}.",
                    name,
                )
        return fields


@cache
def _field_names(model: type[BaseModel]) -> dict[str, None]:
    return dict.fromkeys(field.alias or name for name, field in model.model_fields.items())


class Answer(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False,
        defer_build=True,
        from_attributes=True,
        json_schema_serialization_defaults_required=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
    )


class Warning(Answer):
    """Something worth knowing about an answer that is nonetheless right."""

    code: str = Field(examples=["constant_feature"])
    message: str
    column: str | None = None
    count: Count | None = None
    """How many rows, values or folds it concerns."""
