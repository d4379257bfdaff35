"""What is to be learned, as coefficients on the learners' own terms.

With M = E[t tᵀ] for the terms t, the mean square of the function cᵀt is cᵀMc. So every integral
over x is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre, polynomial

from ridged.compute.arrays import Floats

_SINE_TERMS = 30  # the first that is left out is below 1e-24


def legendre_terms(x: Floats, count: int) -> Floats:
    """L₀ … at x, on a new axis before the last. Bonnet's recurrence, in place for speed."""
    terms, scratch = np.empty((count, *x.shape)), np.empty_like(x)
    terms[0], terms[1:2] = 1, x
    for k in range(2, count):  # Lₖ = x Lₖ₋₁ + (x Lₖ₋₁ − Lₖ₋₂)(k − 1)/k
        np.multiply(x, terms[k - 1], out=scratch)
        term = np.subtract(scratch, terms[k - 2], out=terms[k])
        term *= (k - 1) / k
        term += scratch
    return np.moveaxis(terms, 0, -2)


def legendre_mean_squares(count: int) -> Floats:
    return 1 / (2 * np.arange(count) + 1)


def random_legendre(stream: np.random.Generator, runs: int, degree: int) -> Floats:
    """A row of coefficients per run, scaled so that f² is 1 on average over x and the draws."""
    scale = np.sqrt(legendre_mean_squares(degree + 1).sum())
    return stream.standard_normal((runs, degree + 1)) / scale


def resized(coefficients: Floats, count: int) -> Floats:
    """Cut short or filled with zeros, along the last axis."""
    result = np.zeros((*coefficients.shape[:-1], count))
    result[..., : coefficients.shape[-1]] = coefficients[..., :count]
    return result


@dataclass(frozen=True)
class CurveTarget:
    """A function of one x that is uniform on [−1, 1]. Its terms are Legendre polynomials."""

    coefficients: Floats
    at: Callable[[Floats], Floats]

    @classmethod
    def sine(cls) -> CurveTarget:
        """sin πx, whose coefficients are the imaginary parts of the plane wave's."""
        from scipy.special import spherical_jn  # slow to import, and seldom needed

        k = np.arange(_SINE_TERMS)
        signs = np.array([0, 1, 0, -1])[k % 4]
        return cls(signs * (2 * k + 1) * spherical_jn(k, np.pi), lambda x: np.sin(np.pi * x))

    @classmethod
    def random(cls, degree: int, seed: int) -> CurveTarget:
        (coefficients,) = random_legendre(np.random.default_rng(seed), 1, degree)
        return cls(coefficients, lambda x: legendre.legval(x, coefficients))

    @classmethod
    def of_powers(cls, powers: Floats) -> CurveTarget:
        return cls(legendre.poly2leg(powers), lambda x: polynomial.polyval(x, powers))

    def sample(
        self, stream: np.random.Generator, runs: int, n: int, p: int
    ) -> tuple[Floats, Floats, Floats]:
        """The inputs, the first p terms and the noiseless values."""
        x = stream.uniform(-1, 1, (runs, n))
        return x, legendre_terms(x, p), self.at(x)

    def metric(self, p: int) -> Floats:
        return np.diag(legendre_mean_squares(p))

    def deterministic_noise(self, p: int) -> float:
        """The mean square of what p terms cannot express."""
        shares = self.coefficients**2 * legendre_mean_squares(len(self.coefficients))
        return float(shares[p:].sum())


@dataclass(frozen=True)
class PlaneTarget:
    """A linear function of standard normal features, every pair of them equally correlated."""

    coefficients: Floats
    correlation: float

    @classmethod
    def random(cls, features: int, correlation: float, seed: int) -> PlaneTarget:
        """Through the origin, with normal slopes scaled so that the mean of f² is 1."""
        slopes = np.random.default_rng(seed).standard_normal(features)
        mean_square = (1 - correlation) * slopes @ slopes + correlation * slopes.sum() ** 2
        return cls(np.append(0, slopes / np.sqrt(mean_square)), correlation)

    def sample(
        self, stream: np.random.Generator, runs: int, n: int, p: int
    ) -> tuple[Floats, Floats, Floats]:
        terms = stream.standard_normal((runs, p, n))
        features = terms[:, 1:]
        if self.correlation:  # the constant's row lends its draws as the common factor
            features *= np.sqrt(1 - self.correlation)
            features += np.sqrt(self.correlation) * terms[:, :1]
        terms[:, 0] = 1
        return features, terms, self.coefficients @ terms

    def metric(self, p: int) -> Floats:
        metric = np.zeros((p, p))
        metric[1:, 1:] = self.correlation
        np.fill_diagonal(metric, 1)
        return metric

    def deterministic_noise(self, p: int) -> float:
        return 0.0


Target = CurveTarget | PlaneTarget
