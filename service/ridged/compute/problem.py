"""What is to be fitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.design import Design

Family = Literal["gaussian", "binomial"]


@dataclass(frozen=True)
class Sample:
    """Rows with targets. Weights are positive, and a binomial target is 0 or 1."""

    design: Design
    y: Floats
    weights: Floats
    offset: Floats

    @cached_property
    def rows(self) -> Indices:
        return np.arange(self.design.n)

    @cached_property
    def weighted(self) -> bool:
        return bool((self.weights != 1).any())


@dataclass(frozen=True)
class Problem:
    sample: Sample
    family: Family
    factors: Floats
    standardize: bool | Mask = True  # for all columns, or for each
    intercept: bool = True

    @cached_property
    def response(self) -> Floats:
        """What least squares fits."""
        sample = self.sample
        return sample.y - sample.offset if self.family == "gaussian" else sample.y
