"""A saved model, ready to be applied to rows."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ridged.compute.arrays import Floats, Indices
from ridged.compute.design import Design
from ridged.compute.measures import Decision
from ridged.compute.sparse import SparseDesign
from ridged.errors import InvalidRequest
from ridged.notices import Notice
from ridged.operations import library
from ridged.operations.context import Context
from ridged.operations.intake import Intake
from ridged.schemas.document import BinomialDocument, Document, ModelDocument
from ridged.schemas.reading import ReadQuery
from ridged.store import Store
from ridged.store.home import needing_room
from ridged.store.records import ModelRef
from ridged.tables.files import read_file
from ridged.tables.frames import Frame, StoredFrame
from ridged.tables.stored import open_table
from ridged.tables.targets import Target


@dataclass(frozen=True)
class Served:
    ref: ModelRef
    document: Document
    intake: Intake
    target: Target

    @classmethod
    def of(cls, context: Context) -> "Served":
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

        def block(_: Indices, values: Floats) -> Floats:
            if design.incomplete.size:
                np.copyto(values, self.document.means, where=np.isnan(values))
            # Unlike a matrix product, this gives a row the same bits alone as in a batch.
            products: Floats = np.vecdot(values, self.document.coefficients[..., None, :])
            return products

        blocks = list(design.map_rows(block, np.arange(design.n), width=1))
        return np.concatenate(blocks, axis=-1) + self.document.constants

    def contributions(self, design: Design) -> dict[str, Any]:
        means, coefficients = self.document.means, self.document.coefficients
        centred = np.nan_to_num(design.rows(np.arange(design.n)) - means)
        return {
            "features": self.document.features,
            "baseline": self.predictor(Design(means[None]))[..., 0] + 0.0,
            "contributions": np.moveaxis(centred * coefficients[..., None, :], -2, 0),
        }

    def read(self, query: ReadQuery, context: Context) -> tuple[Frame, list[Notice]]:
        """The call's file, with the training data's column types and markers of missing values."""
        source, options = Path(context.arguments["file"]), query.options()
        made = self.document.provenance
        if options.missing_markers is None and made and made.read_as:
            options = replace(options, missing_markers=made.read_as.missing_markers)
        types = {column["name"]: column["type"] for column in self.document.inputs}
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


@lru_cache(64)  # a saved model never changes
def _load(store: Store, ref: ModelRef) -> Served:
    document = ModelDocument.model_validate(orjson.loads(library.stored_document(store, ref))).root
    ends = [(c["min"], c["max"]) for c in document.inputs if c["type"] == "numeric"]
    lows, highs = np.array(ends, float).reshape(-1, 2).T
    intake = Intake(document.encoding(), document.roles, document.missing, lows, highs)
    return Served(ref, document, intake, document.target())
