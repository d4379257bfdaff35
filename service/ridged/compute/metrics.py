"""The figures that describe one fit on one sample. None stands for an undefined figure."""

from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class SeveralTargets(Regression):
    """`mse`, `mae` and `r2` are means over the targets."""

    per_target: list[Regression]


@dataclass(frozen=True)
class SeveralClasses:
    n: int
    log_loss: float
    misclassification: float
    brier: float
    confusion: Floats
    standard_error: float | None


def several_targets(sample: Sample, predictors: Floats) -> SeveralTargets:
    pairs = zip(sample.y, predictors, strict=True)
    each = [regression(replace(sample, y=y), predictor) for y, predictor in pairs]
    squares = measures.squared_error(sample.y, predictors).mean(axis=0)
    mse, standard_error = _mean_and_error(squares, sample.weights)
    shares = [own.r2 for own in each if own.r2 is not None]
    r2 = sum(shares) / len(each) if len(shares) == len(each) else None
    mae = sum(own.mae for own in each) / len(each)
    return SeveralTargets(len(squares), mse, mse**0.5, mae, r2, standard_error, each)


def several_classes(sample: Sample, predictors: Floats) -> SeveralClasses:
    y, weights, count = sample.y, sample.weights, len(sample.y)
    losses = measures.multinomial_log_loss(y, predictors)
    log_loss, standard_error = _mean_and_error(losses, weights)
    outcomes = count * y.argmax(axis=0) + predictors.argmax(axis=0)
    return SeveralClasses(
        n=len(weights),
        log_loss=log_loss,
        misclassification=_mean(measures.multinomial_mistake(y, predictors), weights),
        brier=_mean(measures.multinomial_brier(y, predictors), weights),
        confusion=np.bincount(outcomes, weights, count**2).reshape(count, count).astype(float),
        standard_error=standard_error,
    )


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
