"""The features as a fit sees them."""

import numpy as np

from ridged.compute.problem import Problem, Sample
from ridged.compute.scaling import column_scalings
from ridged.errors import InvalidRequest
from ridged.operations.context import Context
from ridged.operations.findings import constant_features
from ridged.operations.sources import observe
from ridged.schemas.answers import StandardizeAnswer
from ridged.schemas.requests import StandardizeRequest
from ridged.tables.selection import select_rows


def run(request: StandardizeRequest, context: Context) -> StandardizeAnswer:
    """Impute, centre and scale each feature, as the other operations do for themselves.

    Rows of weight 0 are transformed too, but add nothing to the means and scales.
    """
    observations = observe(request.data)
    selection = select_rows(observations, request.missing)
    (n, p), correlate = observations.features.shape, "correlations" in request.include
    context.admit(flops=n * p * (p if correlate else 1), answer_numbers=p * (n + 2 + p * correlate))

    weights, total = selection.weights, selection.weights.sum()
    if total <= request.ddof:
        message = "With ddof 1 the rows' total weight must be above 1. Use ddof 0."
        raise InvalidRequest(message, "/ddof")
    zeros = np.zeros(len(weights))
    problem = Problem(Sample(selection.design, zeros, weights, zeros), "gaussian", np.ones(p))
    (scaling,) = column_scalings(problem, weights[None])
    scales = scaling.scales * np.where(scaling.active, np.sqrt(total / (total - request.ddof)), 1)

    shown = np.zeros(n, bool) if observations.weights is None else observations.weights == 0
    shown[selection.rows] = True
    centred = np.nan_to_num(observations.features[shown] - scaling.means)
    answer = {
        "features": observations.names,
        "means": scaling.means,
        "scales": scales,
        "X": centred * (scaling.active / scales),
        "warnings": selection.notices
        + constant_features(observations.names, scaling.active, "so it becomes 0."),
    }
    if correlate:
        rows = selection.design.rows(problem.sample.rows)
        unit = scaling.standardised(rows) * np.sqrt(weights / total)[:, None]
        correlations = np.clip(unit.T @ unit, -1, 1)
        np.fill_diagonal(correlations, 1)
        answer["correlations"] = np.where(
            np.outer(scaling.active, scaling.active), correlations, np.nan
        )
    return StandardizeAnswer.model_validate(answer)
