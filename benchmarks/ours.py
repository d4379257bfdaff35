"""ridged on a job: the compute layer in this process, and the service over HTTP."""

from collections.abc import Callable

import httpx
import numpy as np
import orjson

from benchmarks.cases import Job
from ridged.compute.curve import Curve
from ridged.compute.design import Design
from ridged.compute.folds import Folds
from ridged.compute.leave_one_out import LeaveOneOut
from ridged.compute.measures import FAMILY_MEASURES, Decision, Measure
from ridged.compute.problem import Problem, Sample
from ridged.compute.tuning import Validator, cross_validate


def validator_for(job: Job) -> Validator:
    n, p = job.X.shape
    sample = Sample(Design(job.X), job.y, np.ones(n), np.zeros(n))
    problem = Problem(sample, job.case.family, np.ones(p))
    return LeaveOneOut(problem) if job.case.method == "loo" else Folds(problem, job.folds)


def in_process(job: Job) -> Curve:
    """From the raw matrix to the curve and the refit's coefficients."""
    measure = Measure.named(FAMILY_MEASURES[job.case.family][0], Decision())
    with np.errstate(all="ignore"):
        validator = validator_for(job)
        curve = cross_validate(validator, measure, job.lambdas)
        validator.solver.fit(np.array([curve.lambda_min])).solution.in_original_units()
    return curve


def inline_json(job: Job, client: httpx.Client) -> Callable[[], dict]:
    """A call that sends a body encoded beforehand, and parses the answer."""
    folds = {"method": "given", "folds": job.folds}
    request = {
        "data": {"X": job.X, "y": job.y},
        "family": job.case.family,
        "lambdas": job.lambdas,
        "validation": {"method": "loo"} if job.case.method == "loo" else folds,
    }
    body = orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)
    headers = {"content-type": "application/json"}
    return lambda: orjson.loads(
        client.post("/v1/cv", content=body, headers=headers).raise_for_status().content
    )
