"""What callers can ask for: a request model in, an answer model out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from ridged.errors import Overflow
from ridged.operations import cv, fit, path, standardize, upload
from ridged.operations.context import Context
from ridged.schemas import answers, examples, requests, wire


@dataclass(frozen=True)
class Operation:
    summary: str
    run: Callable[[Any, Context], BaseModel]  # its docstring is the explorer's description
    request: type[BaseModel]
    answer: type[BaseModel]
    examples: examples.Examples

    def __call__(self, body: bytes, context: Context) -> bytes:
        request = wire.decode(self.request, body, context.limits)
        try:
            with np.errstate(all="ignore"):  # results are checked, not the steps towards them
                return wire.encode(self.run(request, context))
        except np.linalg.LinAlgError as error:  # LAPACK was handed an infinity
            raise Overflow from error
        except ValidationError as error:
            if any(details["type"] == "finite_number" for details in error.errors()):
                raise Overflow from error
            raise


OPERATIONS = {
    "cv": Operation(
        "Choose λ by cross-validation", cv.run, requests.CvRequest, answers.CvAnswer, examples.CV
    ),
    "fit": Operation(
        "Fit one model", fit.run, requests.FitRequest, answers.FitAnswer, examples.FIT
    ),
    "path": Operation(
        "Fit a path of λ", path.run, requests.PathRequest, answers.PathAnswer, examples.PATH
    ),
    "standardize": Operation(
        "Centre and scale features",
        standardize.run,
        requests.StandardizeRequest,
        answers.StandardizeAnswer,
        examples.STANDARDIZE,
    ),
}

# All that a worker can run.
HANDLERS: dict[str, Callable[[bytes, Context], bytes]] = {**OPERATIONS, "upload": upload.run}
