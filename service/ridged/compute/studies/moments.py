"""Means and covariances that are gathered a batch at a time."""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats


@dataclass(frozen=True)
class Moments:
    count: int
    mean: Floats  # groups × k
    scatter: Floats  # groups × k × k, about the mean

    @classmethod
    def of(cls, values: Floats) -> Moments:
        """From groups × k × runs."""
        mean = values.mean(-1)
        centred = values - mean[..., None]
        return cls(values.shape[-1], mean, centred @ centred.mT)

    def __add__(self, other: Moments) -> Moments:
        """Chan's update, in which nothing cancels."""
        count, gap = self.count + other.count, other.mean - self.mean
        between = np.einsum("gi,gj->gij", gap, gap * (self.count * other.count / count))
        mean = self.mean + gap * (other.count / count)
        return Moments(count, mean, self.scatter + other.scatter + between)
