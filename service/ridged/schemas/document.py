"""A saved model: all that prediction needs, and how the model was made."""

import sys
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, RootModel, model_validator

from ridged.schemas import models
from ridged.schemas.answers import BY_FAMILY
from ridged.schemas.arrays import AnyLabel
from ridged.schemas.base import Answer, Warning, refusal
from ridged.schemas.diagnostics import Diagnostics
from ridged.schemas.inference import Uncertainty
from ridged.schemas.reading import ReadAs
from ridged.schemas.requests import Costs
from ridged.tables.encoding import Coding, Encoding
from ridged.tables.selection import MissingPolicy
from ridged.tables.spelling import spelled
from ridged.tables.targets import Classes, Quantities, Target

FORMAT_VERSION = 1


def _storable(value: Any, *place: str | int) -> Any:
    """JavaScript writes 1e20 as an integer, which is too long for the encoder."""
    if isinstance(value, dict):
        return {name: _storable(part, *place, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_storable(part, *place, index) for index, part in enumerate(value)]
    if not isinstance(value, int | float):
        return value
    if abs(value) > sys.float_info.max:
        raise refusal("Expected a finite number.", *place)
    return float(value) if abs(value) >= 2**63 else value


_AnyObject = Annotated[dict[str, Any], AfterValidator(_storable)]


class Roles(Answer):
    """What the training data's other columns were for. Data that is scored later inherits them."""

    model_config = ConfigDict(extra="forbid")

    target: str | list[str] | None = None
    weights: str | None = None
    offset: str | None = None
    needs_offset: bool = False
    row_names: str | None = None
    missing_values: list[AnyLabel] = []


class Provenance(Answer):
    model_config = ConfigDict(extra="forbid")

    created_at: datetime
    service_version: str
    operation: str = Field(examples=["cv"])
    request: _AnyObject
    """With its defaults filled in, and without the rows."""
    data_sha256: str
    """Of the uploaded file, or of the values that were sent."""
    read_as: ReadAs | None
    """How the uploaded file was read."""
    metrics: _AnyObject
    """`training`, `test` and, for a cross-validated model, `cv`."""
    warnings: list[Warning]


class Document(models.LinearModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1]
    missing: MissingPolicy
    roles: Roles
    provenance: Provenance | None = None
    """Null only if an imported document had none."""
    uncertainty: Uncertainty | None = None
    """Kept if it is small, or if the fit included `inference`."""
    diagnostics: Diagnostics | None = None

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, fields: Any) -> Any:
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise refusal(
                f"A later release wrote this document, and this one reads format {FORMAT_VERSION}. "
                "Upgrade the service.",
                "format_version",
            )
        return fields

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        names = [column["name"] for column in self.inputs]
        if not names or len(set(names)) < len(names):
            raise refusal("Expected at least one input, and each name once.", "inputs")
        for index, column in enumerate(self.inputs):
            if column["type"] == "categorical" and not _are_levels(column["levels"]):
                message = "Expected distinct levels, at least one, with null only as the last."
                raise refusal(message, "inputs", index, "levels")
        self._check_basis()
        if self.encoding().features != self.features:
            raise refusal("These are not the features that `inputs` give.", "features")
        self._check_outputs()
        self._check_shapes()
        if (self.scales <= 0).any():
            raise refusal("Expected positive numbers.", "scales")
        return self

    def encoding(self) -> Encoding:
        codings = {
            c["name"]: Coding(c["levels"]) for c in self.inputs if c["type"] == "categorical"
        }
        expansion = self.basis.expansion(self._numeric()) if self.basis else None
        return Encoding([column["name"] for column in self.inputs], codings, expansion)

    def target(self) -> Target:
        raise NotImplementedError

    def _numeric(self) -> list[str]:
        return [column["name"] for column in self.inputs if column["type"] == "numeric"]

    def _check_basis(self) -> None:
        if not (basis := self.basis):
            return
        if basis.degree * len(self._numeric()) > len(self.features):
            raise refusal("This gives more features than the model has.", "basis", "degree")
        named = basis.domain.keys() if isinstance(basis.domain, dict) else None
        if basis.kind == "legendre" and named != set(self._numeric()):
            raise refusal("Expected a domain for each numeric input, by name.", "basis", "domain")

    def _check_outputs(self) -> None:
        if not isinstance(target := self.target(), Classes):
            if target.names and not _are_levels(target.names):
                raise refusal("Expected each name once.", "targets")
            return
        labels = target.labels
        if not (_are_levels(labels) and (len(labels) == 2 if target.binary else len(labels) > 1)):
            raise refusal("Expected distinct labels: two, or for multinomial more.", "classes")
        if not _are_of_one_kind(labels):
            raise refusal("Expected labels of one kind: numbers, booleans or text.", "classes")

    def _check_shapes(self) -> None:
        target, p = self.target(), len(self.features)
        outputs = target.labels if isinstance(target, Classes) else target.names or []
        rows = (len(outputs),) if isinstance(self, models.SeveralOutputs) else ()
        shapes = dict.fromkeys(("coefficients", "standardized_coefficients"), (*rows, p))
        shapes |= {"means": (p,), "scales": (p,)} | ({"intercepts": rows} if rows else {})
        for name, shape in shapes.items():
            if getattr(self, name).shape != shape:
                raise refusal(f"Expected {' × '.join(map(str, shape))} numbers.", name)
        if self.uncertainty and isinstance(target, Classes):
            self.uncertainty.check_shapes(p, 1 if target.binary else len(outputs), targets=0)
        elif self.uncertainty:
            self.uncertainty.check_shapes(p, 1, targets=len(outputs) or 1)


class GaussianDocument(models.GaussianModel, Document):
    def target(self) -> Target:
        return Quantities(self.target_transform)


class BinomialDocument(models.BinomialModel, Document):
    costs: Costs

    def target(self) -> Target:
        return Classes(self.classes, binary=True)


class MultinomialDocument(models.MultinomialModel, Document):
    def target(self) -> Target:
        return Classes(self.classes, binary=False)


class MgaussianDocument(models.MgaussianModel, Document):
    def target(self) -> Target:
        return Quantities(names=self.targets)


class ModelDocument(
    RootModel[
        Annotated[
            GaussianDocument | BinomialDocument | MultinomialDocument | MgaussianDocument, BY_FAMILY
        ]
    ]
):
    """A model as plain JSON, which any ridged can import."""


def _are_levels(levels: list[Any]) -> bool:
    filled = [spelled(level) for level in levels if level is not None]
    return bool(levels) and None not in levels[:-1] and len(set(filled)) == len(filled)


def _are_of_one_kind(labels: list[Any]) -> bool:
    """An integer may stand among floats if a float holds it."""
    kinds = {float if type(each) is int and abs(each) <= 2**53 else type(each) for each in labels}
    return len(kinds) == 1 or len(set(map(type, labels))) == 1
