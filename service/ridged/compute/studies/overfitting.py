"""E_out(complex) − E_out(simple), on a new Legendre target in every run.

A fit is linear in y = f + σε. So one factorisation fits every target and the unit noise ε, and
each run's difference is a quadratic in σ: a whole map costs little more than one of its cells.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.studies.draws import INPUTS, NOISE, TARGETS, Block, over_blocks
from ridged.compute.studies.ridge import Batch, Fits, Objective, fit_ridge
from ridged.compute.studies.targets import (
    legendre_mean_squares,
    legendre_terms,
    random_legendre,
    resized,
)
from ridged.compute.studies.work import fitting_work, sampling_work, summary_work


@dataclass(frozen=True)
class Cell:
    n: int
    noise_variance: float
    target_degree: int
    mean: float
    standard_error: float
    median: float


@dataclass(frozen=True)
class Differences:
    quadratics: Floats  # the factors of 1, σ and σ² × targets × runs
    singular_fits: int

    @classmethod
    def joined(cls, parts: Sequence[Differences]) -> Differences:
        quadratics = np.concatenate([part.quadratics for part in parts], axis=-1)
        return cls(quadratics, sum(part.singular_fits for part in parts))


@dataclass(frozen=True)
class Overfitting:
    """The study at one sample size."""

    simple: Objective
    complex: Objective
    noise_variances: Sequence[float]
    target_degrees: Sequence[int]
    n: int
    runs: int
    seed: int

    @property
    def work(self) -> float:
        n, runs, targets = self.n, self.runs, len(self.target_degrees)
        fitting = sum(fitting_work(n, runs, o.p, targets + 1) for o in (self.simple, self.complex))
        summaries = summary_work(runs, targets * (len(self.noise_variances) + self._terms))
        return sampling_work(n, runs, self._terms + targets) + fitting + summaries

    @property
    def numbers_held(self) -> int:
        """A median needs every run, and joining the blocks holds them twice."""
        return 2 * 3 * len(self.target_degrees) * self.runs

    def simulate(self) -> Differences:
        blocks = over_blocks(self._block, seed=self.seed, n=self.n, runs=self.runs, work=self.work)
        return Differences.joined(list(blocks))

    def cells(self, differences: Differences) -> Iterator[Cell]:
        constant, linear, square = differences.quadratics
        for variance in self.noise_variances:
            values = constant + np.sqrt(variance) * linear + variance * square
            errors = values.std(1, ddof=1) / np.sqrt(self.runs)
            summaries = values.mean(1), errors, np.median(values, 1)
            for degree, *summary in zip(self.target_degrees, *summaries, strict=True):
                yield Cell(self.n, variance, degree, *summary)

    @property
    def _terms(self) -> int:
        return max(self.complex.p, max(self.target_degrees) + 1)

    def _block(self, block: Block) -> Differences:
        inputs, noise = block.stream(INPUTS), block.stream(NOISE)
        streams = [(block.stream(TARGETS, degree), degree) for degree in self.target_degrees]
        parts = []
        for runs in block.batches((self.n + self._terms) * (self._terms + len(streams))):
            shape = len(runs), self.n
            drawn = [random_legendre(stream, len(runs), degree) for stream, degree in streams]
            targets = np.stack([resized(each, self._terms) for each in drawn], axis=1)
            x = inputs.uniform(-1, 1, shape)
            parts.append(self._batch(x, targets, noise.standard_normal(shape)))
        return Differences.joined(parts)

    def _batch(self, x: Floats, targets: Floats, noise: Floats) -> Differences:
        p, terms = self.complex.p, legendre_terms(x, self._terms)
        batch = Batch.of(terms[:, :p], np.concatenate([targets @ terms, noise[:, None]], axis=1))
        simple, complex_ = fit_ridge(batch, self.simple), fit_ridge(batch, self.complex)
        # The noise, and the terms that neither learner has, cost both the same.
        quadratics = _errors(complex_, targets[..., :p]) - _errors(simple, targets[..., :p])
        return Differences(quadratics, simple.singular_runs + complex_.singular_runs)


def _errors(fits: Fits, targets: Floats) -> Floats:
    """The mean square of (fit to f − f) + σ · (fit to ε), as a quadratic in σ."""
    p = targets.shape[-1]
    coefficients = resized(fits.coefficients, p)
    miss, echo = coefficients[:, :-1] - targets, coefficients[:, -1:]
    pairs = (miss, miss), (miss, 2 * echo), (echo, echo)
    weights = legendre_mean_squares(p)
    factors = [np.einsum("rtk,rtk,k->tr", a, b, weights) for a, b in pairs]
    return np.stack(np.broadcast_arrays(*factors))
