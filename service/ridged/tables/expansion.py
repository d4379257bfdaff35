"""Polynomial features of numeric columns."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from ridged.compute.arrays import Floats


@dataclass(frozen=True)
class Expansion:
    """Powers of each column, or with `domains` its Legendre polynomials."""

    degree: int
    domains: Floats | None = None  # a row per column, of the ends that go to −1 and 1

    def names(self, column: str) -> list[str]:
        degrees = range(1, self.degree + 1)
        if self.domains is None:
            return [column if degree == 1 else f"{column}^{degree}" for degree in degrees]
        return [f"L{degree}({column})" for degree in degrees]

    def expand(self, values: Floats) -> Floats:
        """A missing value is missing in each of its features."""
        if self.domains is None:
            terms = values[:, :, None] ** np.arange(1, self.degree + 1)
        else:
            lows, highs = self.domains.T
            mapped = (values - (lows + highs) / 2) / ((highs - lows) / 2)
            terms = legendre.legvander(mapped, self.degree)[:, :, 1:]
        features: Floats = terms.reshape(len(values), -1)
        return features
