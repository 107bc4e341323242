"""Newton's method for smooth, strictly convex problems of a few variables."""

from collections.abc import Callable

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray

# At a point: the value, and a function that gives the slope and the curvature there.
Objective = Callable[[FloatArray], tuple[float, Callable[[], tuple[FloatArray, FloatArray]]]]

_MOST_STEPS, _MOST_HALVINGS = 100, 40
# Of Newton's decrement, which is twice the value still to be gained. It falls quadratically.
_CONVERGED = 1e-14


def minimise(
    objective: Objective, floors: FloatArray, longest: float = np.inf, start: FloatArray | float = 0
) -> FloatArray:
    """The best point at or above `floors`. No step rises over `longest`."""
    point = np.maximum(floors, start)
    value, derivatives = objective(point)
    for _ in range(_MOST_STEPS):
        slope, curvature = derivatives()
        step = _step(slope, curvature, point <= floors)
        is_last = -slope @ step < _CONVERGED
        step /= max(1, step.max(initial=0) / longest)
        for _ in range(_MOST_HALVINGS):
            trial = np.maximum(point + step, floors)
            trial_value, derivatives = objective(trial)
            if trial_value <= value + 1e-12 * (1 + abs(value)):
                break
            step /= 2
        point, value = trial, trial_value
        if is_last:
            break
    return point


def _step(slope: FloatArray, curvature: FloatArray, at_floor: BoolArray) -> FloatArray:
    """Newton's step, with any variable that it would push through its floor held still."""
    if not at_floor.any():
        return np.linalg.solve(curvature, -slope)
    free = ~(at_floor & (slope > 0))
    while True:
        step = np.zeros(len(slope))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], -slope[free])
        blocked = at_floor & (step < 0)
        if not blocked.any():
            return step
        free &= ~blocked
