"""What is to be fitted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.design import Design

Family = Literal["gaussian", "binomial", "multinomial", "mgaussian"]
LEAST_SQUARES: tuple[Family, ...] = ("gaussian", "mgaussian")


@dataclass(frozen=True)
class Sample:
    """Rows with targets, and positive weights.

    A binomial target is 0 or 1. With several targets, or an indicator for each of several classes,
    y has a row for each: an axis of outputs, which then leads in every array that depends on y.
    """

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

    @property
    def outputs(self) -> tuple[int, ...]:
        """The shape of the axis of outputs; empty if there is none."""
        return self.y.shape[:-1]

    def take(self, rows: Indices) -> Sample:
        design = self.design.take(rows)
        return Sample(design, self.y[..., rows], self.weights[rows], self.offset[rows])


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
        shifted = self.family in LEAST_SQUARES and sample.offset.any()
        return sample.y - sample.offset if shifted else sample.y

    @cached_property
    def classes(self) -> Indices | None:
        """Each row's class, if the family has classes."""
        if self.family in LEAST_SQUARES:
            return None
        y = self.sample.y
        return y.argmax(axis=0) if self.sample.outputs else y.astype(np.int8)

    def take(self, rows: Indices) -> Problem:
        return replace(self, sample=self.sample.take(rows))
