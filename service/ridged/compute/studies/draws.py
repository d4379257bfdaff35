"""Runs in blocks, each with random streams of its own, and in batches that fit the cache.

What a run draws depends on neither the threads nor the batches, and so not on the learners.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import slices
from ridged.compute.parallel import spread

INPUTS, NOISE, TARGETS = range(3)  # the purposes of streams
_BLOCK_POINTS = 2**16
_BATCH_CELLS = 2**19


@dataclass(frozen=True)
class Block:
    seed: int
    n: int
    index: int
    runs: range

    def stream(self, *purpose: int) -> np.random.Generator:
        key = np.random.SeedSequence(self.seed, spawn_key=(self.n, self.index, *purpose))
        return np.random.Generator(np.random.SFC64(key))

    def batches(self, cells_per_run: int) -> list[range]:
        return [self.runs[part] for part in slices(len(self.runs), _BATCH_CELLS // cells_per_run)]


def over_blocks[Result](
    simulate: Callable[[Block], Result], *, seed: int, n: int, runs: int, work: float
) -> Iterator[Result]:
    """Each block's result, in order. `work` is that of all the runs."""
    parts = slices(runs, _BLOCK_POINTS // n)
    blocks = [Block(seed, n, index, range(runs)[part]) for index, part in enumerate(parts)]
    return spread(simulate, blocks, flops=work / len(blocks))
