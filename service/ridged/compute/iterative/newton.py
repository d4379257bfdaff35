"""Logistic fits down a path of λ, by Newton's method with conjugate gradients.

The frame's few coordinates v are eliminated from each step. What remains is 2λ-strongly convex in
u, so ‖gradient‖ / 2λ bounds the error of u whatever the conjugate gradients achieved.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import EPSILON, Floats
from ridged.compute.iterative.likelihoods import TwoClasses
from ridged.compute.iterative.system import System, Uncertified
from ridged.compute.sparse import Csr, with_values

_MOST_STEPS = 300
_MOST_FRAME_STEPS = 25  # on separated classes each adds about 1 to the margins
_MOST_PRODUCTS = 1000  # in one step
_SETTLED = 1e-6  # a move of the predictors whose square is rounding
_SAFE_MOVE = 0.25  # a step that moves no predictor further descends
_REMEMBERED = 6  # solutions, through which the next is extrapolated


class Separated(Exception):
    """By the frame, along these coordinates."""

    def __init__(self, direction: Floats) -> None:
        self.direction = direction


class _State(NamedTuple):
    """Each has a row per output."""

    point: Floats  # u
    framed: Floats  # v
    predictors: Floats

    def moved(self, step: _State, length: float = 1.0) -> _State:
        return _State(*(own + length * move for own, move in zip(self, step, strict=True)))


class Newton:
    def __init__(self, system: System, likelihood: TwoClasses, offset: Floats) -> None:
        self._system, self._likelihood, self._offset = system, likelihood, offset
        self._frame = np.ascontiguousarray(system.frame.T)
        self._squares = with_values(system.matrix, system.matrix.data**2).T
        self._noise = EPSILON * float(np.linalg.norm(system.matrix.data))
        self._shape = len(likelihood.y), len(self._frame)
        units = np.eye(len(likelihood.y))
        self._alike = np.kron(units - likelihood.identified(units), np.eye(len(self._frame)))

    def path(self, lambdas: Floats) -> tuple[Floats, Floats]:
        """u and v at descending λ."""
        state, logs = self._null_fit(lambdas[0]), np.log(lambdas)
        points = np.empty((*state.point.shape, len(lambdas)))
        framed = np.empty((*self._shape, len(lambdas)))
        known: deque[_State] = deque(maxlen=_REMEMBERED)
        for index, penalty in enumerate(lambdas):
            if index > 1:
                shares = _extrapolation(logs[index - len(known) : index], logs[index])
                guess = self._blend(known, shares)
                state = self._better(state, guess, penalty)
            state = self._descend(state, penalty)
            known.append(state)
            points[..., index], framed[..., index] = state.point, state.framed
        return points, framed

    def _blend(self, states: deque[_State], shares: Floats) -> _State:
        """Its predictors are made afresh, so that their rounding is not extrapolated too."""
        points, framed, _ = zip(*states, strict=True)
        return self._at(np.tensordot(shares, points, 1), np.tensordot(shares, framed, 1))

    def _better(self, state: _State, guess: _State, penalty: float) -> _State:
        """A guess that is near can do little harm, and is taken on trust."""
        if abs(guess.predictors - state.predictors).max() <= _SAFE_MOVE:
            return guess
        return min(state, guess, key=lambda own: self._objective(own, penalty))

    def _at(self, point: Floats, framed: Floats) -> _State:
        predictors = _times(self._system.matrix, point) + np.dot(framed, self._frame)
        return _State(point, framed, predictors + self._offset)

    def _objective(self, state: _State, penalty: float) -> float:
        return self._likelihood.loss(state.predictors) + penalty * _dot(state.point, state.point)

    def _null_fit(self, penalty: float) -> _State:
        """With u at 0. If this has a minimum, so has every λ above 0."""
        point = np.zeros((self._shape[0], self._system.matrix.shape[1]))
        state = self._at(point, np.zeros(self._shape))
        for _ in range(_MOST_FRAME_STEPS):
            self._expand(state)
            step = _State(point, *self._answer(self._likelihood.residuals))
            if (reach := abs(step.predictors).max()) <= _SETTLED:
                return state
            state = self._searched(state, step, penalty)
        if (
            self._likelihood.gains(step.predictors).min() >= -1e-3 * reach
            and self._system.free.size
        ):
            raise Separated(step.framed)
        return state

    def _descend(self, state: _State, penalty: float) -> _State:
        system, likelihood = self._system, self._likelihood
        for _ in range(_MOST_STEPS):
            self._expand(state)
            framed, moves = self._answer(likelihood.residuals)
            residuals = likelihood.residuals + likelihood.bend(moves)
            gradient = _times(system.transposed, residuals) + 2 * penalty * state.point
            size = np.linalg.norm(gradient)
            limit = 2 * penalty * system.tolerance * np.linalg.norm(state.point)
            # Or the slopes are 0 to rounding, and have no relative error.
            noise = 0 if state.point.any() else self._noise * abs(residuals).max()
            step = _State(np.zeros_like(gradient), framed, moves)
            if size > max(limit, noise):
                step = self._step(step, gradient, penalty, limit)
            elif abs(moves).max() <= _SETTLED:
                return state.moved(step)
            state = self._searched(state, step, penalty)
        raise Uncertified(penalty)

    def _expand(self, state: _State) -> None:
        """The derivatives there, and the inverse of the frame's Hessian."""
        self._likelihood.expand(state.predictors)
        outputs, size = self._shape
        hessian = np.empty((outputs, size, outputs, size))
        for output, unit in enumerate(np.eye(outputs)):
            bent = self._likelihood.bend(unit[:, None])
            hessian[output] = (self._frame[:, None] * bent) @ self._frame.T
        flat = hessian.reshape(outputs * size, outputs * size)
        # A shift of all classes alike has no curvature. Given some, it is still never taken.
        flat += self._alike * flat.diagonal().max(initial=0)
        self._inverse = np.linalg.pinv(flat, hermitian=True)

    def _answer(self, pull: Floats) -> tuple[Floats, Floats]:
        """The move of v that cancels a gradient in the predictors, and theirs with it."""
        framed = -(self._inverse @ np.dot(pull, self._frame.T).ravel()).reshape(self._shape)
        return framed, np.dot(framed, self._frame)

    def _step(self, step: _State, gradient: Floats, penalty: float, limit: float) -> _State:
        """Conjugate gradients, until the gradient is within `limit` or the quadratic is stale."""
        system, likelihood = self._system, self._likelihood
        size = float(np.linalg.norm(gradient))
        # The error of the quadratic is about the square of the relative error of u.
        forcing = min(0.1, size * system.tolerance / limit) if limit else 0.1
        aim, left = max(0.5 * limit, forcing * size), -gradient
        # Scaling by the diagonal would scatter the eigenvalues that wide data has at exactly 2λ.
        diagonal = 1 if system.wide else _times(self._squares, likelihood.curvatures) + 2 * penalty
        direction, previous = np.zeros_like(left), 1.0
        for _ in range(_MOST_PRODUCTS):
            scaled = likelihood.identified(left / diagonal)
            current = _dot(left, scaled)
            direction, previous = scaled + current / previous * direction, current
            moves = _times(system.matrix, direction)
            framed, answer = self._answer(likelihood.bend(moves))
            moves += answer
            bent = _times(system.transposed, likelihood.bend(moves)) + 2 * penalty * direction
            if not (curvature := _dot(direction, bent)) > 0:
                raise Uncertified(penalty)
            step = step.moved(_State(direction, framed, moves), current / curvature)
            left -= current / curvature * bent
            if np.linalg.norm(left) <= aim:
                return step
        raise Uncertified(penalty)

    def _searched(self, state: _State, step: _State, penalty: float) -> _State:
        """Halve the step until the objective falls, or the step is short enough to be safe."""
        length, reach = 1.0, abs(step.predictors).max()
        if not np.isfinite(reach):
            raise Uncertified(penalty)
        start = self._objective(state, penalty) if reach > _SAFE_MOVE else 0
        while length * reach > _SAFE_MOVE:
            if self._objective(state.moved(step, length), penalty) < start:
                break
            length /= 2
        return state.moved(step, length)


def _extrapolation(known: Floats, wanted: float) -> Floats:
    """Lagrange's weights, on as many of the latest points as keep them moderate."""
    gaps = known[:, None] - known + np.eye(len(known))
    shares = np.where(np.eye(len(known)), 1, (wanted - known) / gaps).prod(axis=1)
    if abs(shares).sum() < 100 or len(known) == 1:
        return shares
    return np.append(0, _extrapolation(known[1:], wanted))


def _times(matrix: Csr, rows: Floats) -> Floats:
    return (matrix @ rows.T).T


def _dot(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second))
