"""The figures that describe one fit on one sample. None stands for an undefined figure."""

from dataclasses import dataclass

import numpy as np

from ridged.compute import measures
from ridged.compute.arrays import EPSILON, Floats
from ridged.compute.curve import Tally
from ridged.compute.measures import Decision
from ridged.compute.problem import Sample


@dataclass(frozen=True)
class Regression:
    n: int
    mse: float
    rmse: float
    mae: float
    r2: float | None
    standard_error: float | None


@dataclass(frozen=True)
class Confusion:
    true_positive: float
    false_positive: float
    true_negative: float
    false_negative: float


@dataclass(frozen=True)
class Classification:
    n: int
    log_loss: float
    misclassification: float
    brier: float
    auc: float | None
    confusion: Confusion
    standard_error: float | None


def regression(sample: Sample, predictor: Floats) -> Regression:
    y, weights = sample.y, sample.weights
    mse, standard_error = _mean_and_error(measures.squared_error(y, predictor), weights)
    about_first = Tally.of((y - y[0])[:, None], weights)
    variance = float(about_first.scatter[0]) / about_first.weight
    varies = variance > (4 * EPSILON * (y[0] + about_first.mean[0])) ** 2
    return Regression(
        n=len(y),
        mse=mse,
        rmse=mse**0.5,
        mae=_mean(measures.absolute_error(y, predictor), weights),
        r2=1 - mse / variance if varies else None,
        standard_error=standard_error,
    )


def classification(sample: Sample, predictor: Floats, decision: Decision) -> Classification:
    y, weights = sample.y, sample.weights
    log_loss, standard_error = _mean_and_error(measures.log_loss(y, predictor), weights)
    area = float(measures.auc(y, weights, predictor[:, None])[0])
    outcomes = 2 * y.astype(np.intp) + decision.is_positive(predictor)
    true_negative, false_positive, false_negative, true_positive = np.bincount(
        outcomes, weights, minlength=4
    ).tolist()
    return Classification(
        n=len(y),
        log_loss=log_loss,
        misclassification=_mean(decision.cost(y, predictor), weights),
        brier=_mean(measures.brier(y, predictor), weights),
        auc=None if np.isnan(area) else area,
        confusion=Confusion(true_positive, false_positive, true_negative, false_negative),
        standard_error=standard_error,
    )


def _mean(losses: Floats, weights: Floats) -> float:
    return float(weights @ losses / weights.sum())


def _mean_and_error(losses: Floats, weights: Floats) -> tuple[float, float | None]:
    tally = Tally.of(losses[:, None], weights)
    return float(tally.mean[0]), float(tally.standard_error[0]) if tally.count > 1 else None
