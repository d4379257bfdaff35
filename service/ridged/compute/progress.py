"""Count the work that has been done, for whoever listens."""

from collections.abc import Callable
from contextvars import ContextVar

# It is told the estimated operations of each step that ends, from any thread.
listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def counted[Item, Result](step: Callable[[Item], Result], flops: float) -> Callable[[Item], Result]:
    """Steps within a step are part of its cost, and are not counted again."""
    if (tell := listener.get()) is None:
        return step

    def run(item: Item) -> Result:
        outer = listener.set(None)
        try:
            result = step(item)
        finally:
            listener.reset(outer)
        tell(flops)
        return result

    return run
