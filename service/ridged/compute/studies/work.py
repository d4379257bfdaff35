"""What simulations cost, in the operations that a large matrix product does in the same time."""

_PASS = 100  # one number through one NumPy call
_DRAW = 2000  # one random point
_FACTORISATION = 300  # for each p², beside the arithmetic
_CALLS = 3e6  # the interpreter's share, for each term of a batch


def sampling_work(n: int, runs: int, terms: int) -> float:
    return runs * n * (_DRAW + 6 * _PASS * terms) + _CALLS * terms


def fitting_work(n: int, runs: int, p: int, responses: int = 1) -> float:
    """Polynomials are ill-conditioned on fewer than about p²/10 points, and the SVD is slower."""
    slowness = 20 if n < max(p, p**2 / 10) else 1
    factorising = (p + 3) ** 2 * (_FACTORISATION + 4 * p) * slowness
    return runs * (factorising + responses * (n + p) * (_PASS + 10 * p)) + _CALLS * p


def summary_work(runs: int, series: int) -> float:
    return (runs + 500) * series * _DRAW
