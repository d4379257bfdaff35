"""The features as a fit sees them."""

import numpy as np

from ridged.compute.arrays import Indices
from ridged.compute.problem import Problem, Sample
from ridged.compute.scaling import column_scalings
from ridged.errors import InvalidRequest
from ridged.operations.context import Context
from ridged.operations.expanding import learn_encoding
from ridged.operations.findings import about_columns, constant_features
from ridged.operations.inputs import observe_training
from ridged.schemas.answers import StandardizeAnswer
from ridged.schemas.requests import StandardizeRequest
from ridged.tables.columns import Numbers
from ridged.tables.observations import Observations
from ridged.tables.selection import Selection, counted_rows


def run(request: StandardizeRequest, context: Context) -> StandardizeAnswer:
    """Impute, centre and scale each feature, as the other operations do for themselves.

    Rows of weight 0 are transformed too, but add nothing to the means and scales.
    """
    observations, _, notices = observe_training(request.data, context)
    rows, dropped = counted_rows(observations, request.missing)
    encoding, _ = learn_encoding(request.basis, observations, rows, context)
    n, p = len(observations.rows), len(encoding.features)
    context.admit_cells(n * p)
    correlate = "correlations" in request.include
    context.admit(
        flops=n * p * (p if correlate else 1),
        answer_numbers=p * (n + 2 + p * correlate),
        remedy="Send fewer rows, columns or levels. /v1/fit answers `means` and `scales` too.",
    )
    selection = Selection.of(observations, rows, encoding, request.missing)

    weights, total = selection.weights, selection.weights.sum()
    if total <= request.ddof:
        message = "With ddof 1 the rows' total weight must be above 1. Use ddof 0."
        raise InvalidRequest(message, "/ddof")
    design = selection.design.dense()
    zeros = np.zeros(len(weights))
    problem = Problem(Sample(design, zeros, weights, zeros), "gaussian", np.ones(p))
    (scaling,) = column_scalings(problem, weights[None])
    scales = scaling.scales * np.where(scaling.active, np.sqrt(total / (total - request.ddof)), 1)

    shown = encoding.design(encoding.code(observations, _with_weightless(observations, rows)))
    centred = np.nan_to_num(shown.rows(np.arange(shown.n)) - scaling.means)
    notices += dropped + about_columns(selection)
    answer = {
        "features": encoding.features,
        "means": scaling.means,
        "scales": scales,
        "X": centred * (scaling.active / scales),
        "warnings": notices
        + constant_features(encoding.features, scaling.active, "so it becomes 0."),
    }
    if correlate:
        values = design.rows(problem.sample.rows)
        unit = scaling.standardised(values) * np.sqrt(weights / total)[:, None]
        correlations = np.clip(unit.T @ unit, -1, 1)
        np.fill_diagonal(correlations, 1)
        answer["correlations"] = np.where(
            np.outer(scaling.active, scaling.active), correlations, np.nan
        )
    return StandardizeAnswer.model_validate(answer)


def _with_weightless(observations: Observations, rows: Indices) -> Indices:
    if not (weights := observations.weights):
        return rows
    assert isinstance(weights.column, Numbers)
    return np.union1d(rows, observations.rows[weights.column.values[observations.rows] == 0])
