"""One rule for timing every side."""

from collections.abc import Callable
from time import perf_counter

BUDGET_SECONDS = 2.0
MOST_RUNS = 200


def best_time(run: Callable[[], object]) -> float:
    """The best of as many runs as fit in the budget: at least one, and two unless it is slow."""
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < BUDGET_SECONDS * (2 if len(times) == 1 else 1):
        start = perf_counter()
        run()
        times.append(perf_counter() - start)
    return min(times)
