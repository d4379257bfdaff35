"""A saved model, ready to be applied to rows."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ridged.compute.arrays import Floats
from ridged.compute.design import Design
from ridged.compute.measures import Decision
from ridged.compute.sparse import SparseDesign
from ridged.errors import InvalidRequest
from ridged.notices import Notice
from ridged.operations import library
from ridged.operations.context import Context
from ridged.operations.inferring import KEPT_UNASKED, about_null_space
from ridged.operations.intake import Intake
from ridged.schemas.document import BinomialDocument, Document, ModelDocument
from ridged.schemas.reading import ReadQuery
from ridged.store import Store
from ridged.store.home import needing_room
from ridged.store.records import ModelRef
from ridged.tables.files import read_file
from ridged.tables.frames import Frame, StoredFrame
from ridged.tables.spelling import are_verbatim
from ridged.tables.stored import open_table
from ridged.tables.targets import Quantities, Target


@dataclass(frozen=True)
class Served:
    ref: ModelRef
    document: Document
    intake: Intake
    target: Target

    @classmethod
    def of(cls, context: Context) -> Served:
        """The model that the call's path refers to."""
        return _load(
            context.store, library.find(context.store, context.owner, context.arguments["ref"])
        )

    def decision(self, threshold: float | None) -> Decision:
        document = self.document
        if isinstance(document, BinomialDocument):
            return document.costs.decision(document.threshold if threshold is None else threshold)
        if threshold is not None:
            raise InvalidRequest("A threshold is for a binomial model. Remove it.", "/threshold")
        return _NO_DECISION

    def predictor(self, design: Design) -> Floats:
        """The linear predictor without the offset."""
        if isinstance(design, SparseDesign):
            sums: Floats = design.imputed(self.document.means) @ self.document.coefficients.T
            return sums.T + self.document.constants

        means, coefficients = self.document.means, self.document.coefficients
        has_gaps = design.incomplete.size

        def block(values: Floats) -> Floats:
            if has_gaps:
                np.copyto(values, means, where=np.isnan(values))
            # Unlike a matrix product, this gives a row the same bits alone as in a batch.
            products: Floats = np.vecdot(values, coefficients[..., None, :])
            return products

        blocks = list(design.map_rows(block, np.arange(design.n), width=1))
        predictor: Floats = np.concatenate(blocks, axis=-1) + self.document.constants
        return predictor

    def contributions(self, design: Design) -> dict[str, Any]:
        means, coefficients = self.document.means, self.document.coefficients
        centred = np.nan_to_num(design.rows(np.arange(design.n)) - means)
        return {
            "features": self.document.features,
            "baseline": self.predictor(Design(means[None]))[..., 0] + 0.0,
            "contributions": np.moveaxis(centred * coefficients[..., None, :], -2, 0),
        }

    def intervals(
        self, design: Design, predictor: Floats, level: float, context: Context
    ) -> tuple[dict[str, Any], list[Notice]]:
        document = self.document
        if not (kept := document.uncertainty):
            raise InvalidRequest(_ITERATIVE if document.df is None else _NO_UNCERTAINTY, "/include")
        context.admit_cells(kept.axes.size)
        context.admit(
            flops=2.0 * design.n * kept.axes.size,
            answer_numbers=3 * predictor.size,
            remedy="Send fewer rows at a time.",
        )
        bounds = kept.posterior(design.p).bounds(
            design,
            lambda values: np.nan_to_num(values - document.means) / document.scales,
            predictor,
            level,
        )
        if isinstance(self.target, Quantities):
            bounds = self.target.restored(bounds)
        if not np.isfinite(bounds).all():
            raise InvalidRequest(_UNBOUNDED, "/include")
        intervals = {"level": level, "lower": bounds[0].T, "upper": bounds[1].T}
        return intervals, about_null_space(kept.undetermined)

    def read(self, query: ReadQuery, context: Context) -> tuple[Frame, list[Notice]]:
        """The call's file, with the training data's column types and markers of missing values."""
        source, options = Path(context.arguments["file"]), query.options()
        made = self.document.provenance
        if options.missing_markers is None and made and made.read_as:
            options = replace(options, missing_markers=made.read_as.missing_markers)
        types = {
            own["name"]: own["type"]
            if own["type"] == "numeric" or are_verbatim(own["levels"])
            else None
            for own in self.document.inputs
        }
        with needing_room():
            (folder := source.with_name("table")).mkdir()
            reading = read_file(
                source,
                folder,
                replace(options, expected_types=types),
                max_bytes=context.limits.max_file_bytes,
                max_cells=context.limits.max_cells,
            )
        frame = StoredFrame("", open_table(folder), self.intake.roles.missing_values, at="")
        return frame, reading.notices


_NO_DECISION = Decision()
_NO_UNCERTAINTY = (
    f"This model lacks what intervals need, which is kept unasked up to {KEPT_UNASKED:,} numbers. "
    'Fit and save it again with "include": ["inference"]. If that is undefined, a warning says why.'
)
_ITERATIVE = (
    "This model was solved iteratively, so it has no intervals. Fit fewer columns or levels, or "
    "judge its errors by the out-of-fold `predictions` of /v1/cv."
)
_UNBOUNDED = (
    "An interval is too wide for 64-bit floats: a row is extreme, or the fit left almost no "
    "degrees of freedom for the noise. Refit at a larger λ, or leave out `intervals`."
)


@lru_cache(64)  # a saved model never changes
def _load(store: Store, ref: ModelRef) -> Served:
    document = ModelDocument.model_validate(orjson.loads(library.stored_document(store, ref))).root
    ends = [(c["min"], c["max"]) for c in document.inputs if c["type"] == "numeric"]
    lows, highs = np.array(ends, float).reshape(-1, 2).T
    intake = Intake(document.encoding(), document.roles, document.missing, lows, highs)
    return Served(ref, document, intake, document.target())
