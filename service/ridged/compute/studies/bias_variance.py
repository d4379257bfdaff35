"""The out-of-sample error of learners, split into bias, variance and noise.

Let u be a fit's coefficients less those of the best approximation, and M the target's metric.
What the learner cannot express is orthogonal to what it can, so a run's error is
noise + deterministic noise + uᵀMu. All else follows from the moments of (u, uᵀMu, e_in).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.studies.descent import Landscape, Schedule
from ridged.compute.studies.draws import INPUTS, NOISE, Block, over_blocks
from ridged.compute.studies.moments import Moments
from ridged.compute.studies.ridge import Batch, Fits, Objective, fit_ridge
from ridged.compute.studies.targets import Target, resized
from ridged.compute.studies.work import fitting_work, sampling_work
from ridged.errors import Divergence

_EXCESS, _E_IN = -2, -1  # their places after u


@dataclass(frozen=True)
class Learner:
    objective: Objective
    schedule: Schedule | None = None  # without one, the objective is minimised


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float


@dataclass(frozen=True)
class Run:
    """One run in full. All but its points have a row per learner."""

    x: Floats
    y: Floats
    coefficients: Floats
    e_in: Floats
    e_out: Floats


@dataclass(frozen=True)
class Decomposition:
    bias_squared: Estimate
    variance: Estimate
    e_in: Estimate
    e_out: Estimate
    deterministic_noise: float
    best: Floats
    mean: Floats
    covariance: Floats


@dataclass(frozen=True)
class Tally:
    moments: Moments
    examples: list[Run]
    singular_fits: int

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.moments + other.moments,
            self.examples + other.examples,
            self.singular_fits + other.singular_fits,
        )


@dataclass(frozen=True)
class BiasVariance:
    """The study at one sample size. Coefficients are filled with zeros to the widest learner's."""

    target: Target
    learners: Sequence[Learner]
    noise_variance: float
    n: int
    runs: int
    examples: int
    seed: int

    @cached_property
    def p(self) -> int:
        return max(learner.objective.p for learner in self.learners)

    @property
    def work(self) -> float:
        n, runs = self.n, self.runs
        sampling = sampling_work(n, runs, self.p + len(self.target.coefficients))
        return sampling + len(self.learners) * fitting_work(n, runs, self.p)

    def simulate(self) -> Tally:
        tallies = over_blocks(self._block, seed=self.seed, n=self.n, runs=self.runs, work=self.work)
        return reduce(add, tallies)

    def decompose(self, tally: Tally, learner: int) -> Decomposition:
        p, metric, unexpressed = self.p, self._metric, float(self._unexpressed[learner])
        means, scatter = tally.moments.mean[learner], tally.moments.scatter[learner]
        uncertainty = scatter / (self.runs * (self.runs - 1))  # the covariance of the means
        shift, covariance = means[:p], scatter[:p, :p] / self.runs

        # Errors by the delta method. The bias needs the second order too: its first is often 0.
        slope = 2 * metric @ shift
        blur = metric @ uncertainty[:p, :p]
        of_bias = slope @ uncertainty[:p, :p] @ slope + 2 * np.sum(blur * blur.T)
        gradient = np.append(-slope, [1, 0])  # of the variance, mean(uᵀMu) − ūᵀMū
        e_out = self.noise_variance + unexpressed + means[_EXCESS]
        return Decomposition(
            bias_squared=_estimate(unexpressed + shift @ metric @ shift, of_bias),
            variance=_estimate(np.sum(metric * covariance), gradient @ uncertainty @ gradient),
            e_in=_estimate(means[_E_IN], uncertainty[_E_IN, _E_IN]),
            e_out=_estimate(e_out, uncertainty[_EXCESS, _EXCESS]),
            deterministic_noise=unexpressed,
            best=self._best[learner],
            mean=self._best[learner] + shift,
            covariance=covariance,
        )

    @cached_property
    def _metric(self) -> Floats:
        return self.target.metric(self.p)

    @cached_property
    def _best(self) -> Floats:
        whole = self.target.coefficients
        return np.array([resized(whole[: each.objective.p], self.p) for each in self.learners])

    @cached_property
    def _unexpressed(self) -> Floats:
        return np.array([self.target.deterministic_noise(e.objective.p) for e in self.learners])

    def _block(self, block: Block) -> Tally:
        inputs, noise = block.stream(INPUTS), block.stream(NOISE)
        cells = (self.n + self.p + 2) * (self.p + len(self.learners))
        return reduce(add, (self._batch(runs, inputs, noise) for runs in block.batches(cells)))

    def _batch(self, runs: range, inputs: np.random.Generator, noise: np.random.Generator) -> Tally:
        x, terms, y = self.target.sample(inputs, len(runs), self.n, self.p)
        if self.noise_variance:
            y += noise.normal(0, np.sqrt(self.noise_variance), y.shape)
        fits = list(self._fits(Batch.of(terms, y[:, None])))
        fitted = np.concatenate([resized(each.coefficients, self.p) for each in fits], axis=1)

        residuals = fitted @ terms - y[:, None]
        measured = np.empty((len(fits), self.p + 2, len(runs)))
        u = np.subtract(fitted.transpose(1, 2, 0), self._best[..., None], out=measured[:, :_EXCESS])
        measured[:, _EXCESS] = np.einsum("lir,lir->lr", u, self._metric @ u)
        measured[:, _E_IN] = np.einsum("rln,rln->lr", residuals, residuals) / self.n

        shown = [index for index, run in enumerate(runs[: self.examples]) if run < self.examples]
        examples = [self._example(x[r], y[r], fitted[r], measured[..., r]) for r in shown]
        return Tally(Moments.of(measured), examples, sum(each.singular_runs for each in fits))

    def _fits(self, batch: Batch) -> Iterator[Fits]:
        landscape, of_objective = None, None  # neighbours that differ only in epochs share one
        for index, learner in enumerate(self.learners):
            if learner.schedule is None:
                yield fit_ridge(batch, learner.objective)
                continue
            if landscape is None or learner.objective != of_objective:
                landscape, of_objective = Landscape.of(batch, learner.objective), learner.objective
            if learner.schedule.learning_rate >= landscape.divergent_rate:
                raise Divergence(index, self.n, landscape.divergent_rate)
            yield landscape.descend(learner.schedule)

    def _example(self, x: Floats, y: Floats, coefficients: Floats, measured: Floats) -> Run:
        e_out = self.noise_variance + self._unexpressed + measured[:, _EXCESS]
        return Run(x.copy(), y.copy(), coefficients.copy(), measured[:, _E_IN].copy(), e_out)


def _estimate(value: float, variance: float) -> Estimate:
    """Rounding can take either a hair below 0."""
    return Estimate(max(float(value), 0.0), float(np.sqrt(max(variance, 0.0))))
