"""The half of the fit that holds the parallaxes still: each step's map T, by weighted linear least squares."""

import numpy as np

from ssc_cli.jit import subroutine
from ssc_cli.linear_systems import solve_positive_definite
from ssc_cli.model import Array
from ssc_cli.solvers.consensus.motion_state import (
    CURVATURE,
    DIVISOR_ROW,
    PARALLAX,
    PARALLAX_ROW,
    PREVIOUS,
    START,
    WEIGHT,
    X_ROW,
    Y_ROW,
)
from ssc_cli.solvers.consensus.steps import NEXT_X, NEXT_Y, ONE, SEEN, X, Y

UNKNOWNS = PARALLAX_ROW  # The entries of T that the observed positions determine.
# Their prior precisions, in units of 1 / the mean squared step. Translations are nearly free, and the divisor is stiff.
RIDGE = (0.03, 0.03, 0.03, 3e-4, 0.03, 0.03, 0.03, 3e-4, 0.3, 0.3, 0.3)
BY_X, BY_Y, BY_SQUARE, PLAIN = range(4)  # Moments weighted also by x', by y', by x'^2 + y'^2, and by nothing more.
R, CONSTANT = 2, 3  # The last two entries of p = (x, y, r, 1).


@subroutine
def _moments(steps: Array, along: Array, s: int, weights: Array, out: Array) -> None:
    """out[kind] is the sum of p p' over the tracks of step s, weighted by weights[kind]."""
    for kind in range(len(weights)):
        xx = xy = xr = x1 = yy = yr = y1 = rr = r1 = total = 0.0
        for i in range(steps.shape[2]):
            x, y, r, w = steps[s, X, i], steps[s, Y, i], along[s, PARALLAX, i], weights[kind, i]
            wx, wy, wr = w * x, w * y, w * r
            xx, xy, xr, x1 = xx + wx * x, xy + wx * y, xr + wx * r, x1 + wx
            yy, yr, y1 = yy + wy * y, yr + wy * r, y1 + wy
            rr, r1, total = rr + wr * r, r1 + wr, total + w
        sums = (xx, xy, xr, x1, xy, yy, yr, y1, xr, yr, rr, r1, x1, y1, r1, total)
        for entry in range(16):
            out[kind, entry // 4, entry % 4] = sums[entry]


@subroutine
def fit_maps(steps: Array, along: Array, stiffness: float, maps: Array) -> float:
    """Fill `maps`, and return the degrees of freedom that they use.

    Multiplying out the divisor makes a step linear in T's rows: t_x . p - x' t_w . p = x' - x, and likewise for y.
    The normal equations of these are sums of p p' under four weightings.
    """
    size = steps.shape[2]
    m, weights = np.empty((4, 4, 4)), np.empty((4, size))
    system, side = np.empty((UNKNOWNS, UNKNOWNS)), np.empty(UNKNOWNS)
    freedom = 0.0
    for s in range(len(steps)):
        for i in range(size):
            w, u, v = np.float64(along[s, WEIGHT, i]), steps[s, NEXT_X, i], steps[s, NEXT_Y, i]
            weights[BY_X, i], weights[BY_Y, i], weights[BY_SQUARE, i] = w * u, w * v, w * u * u + w * v * v
            weights[PLAIN, i] = w
        _moments(steps, along, s, weights, m)
        for a in range(4):
            for b in range(4):
                system[X_ROW + a, X_ROW + b] = system[Y_ROW + a, Y_ROW + b] = m[PLAIN, a, b]
                system[X_ROW + a, Y_ROW + b] = 0.0
            for b in range(3):
                system[X_ROW + a, DIVISOR_ROW + b], system[Y_ROW + a, DIVISOR_ROW + b] = -m[BY_X, a, b], -m[BY_Y, a, b]
            side[X_ROW + a] = m[BY_X, a, CONSTANT] - m[PLAIN, a, X]
            side[Y_ROW + a] = m[BY_Y, a, CONSTANT] - m[PLAIN, a, Y]
        for a in range(3):
            for b in range(3):
                system[DIVISOR_ROW + a, DIVISOR_ROW + b] = m[BY_SQUARE, a, b]
            side[DIVISOR_ROW + a] = m[BY_X, a, X] + m[BY_Y, a, Y] - m[BY_SQUARE, a, CONSTANT]
        rounding = 1e-12 * (m[PLAIN, CONSTANT, CONSTANT] + m[BY_SQUARE, X, X] + m[BY_SQUARE, Y, Y] + m[PLAIN, R, R])
        for a in range(UNKNOWNS):
            system[a, a] += stiffness * RIDGE[a] + rounding
        solve_positive_definite(system, side, np.int64(UNKNOWNS))  # A literal size would be compiled apart.
        for a in range(UNKNOWNS):
            maps[s, a] = side[a]
            freedom += 1 - (stiffness * RIDGE[a] + rounding) * system[a, a]  # The diagonal holds the inverse pivots.

        # The row for r' leads from this frame's reference plane to the next one's: t_r . p = r' w - r.
        later = min(s + 1, len(steps) - 1)
        wx, wy, wr = np.float32(side[DIVISOR_ROW]), np.float32(side[DIVISOR_ROW + 1]), np.float32(side[DIVISOR_ROW + R])
        bx = by = br = b1 = np.float32(0)
        for i in range(size):
            x, y, r = steps[s, X, i], steps[s, Y, i], along[s, PARALLAX, i]
            change = along[s, WEIGHT, i] * (along[later, PARALLAX, i] * (ONE + wx * x + wy * y + wr * r) - r)
            bx, by, br, b1 = bx + change * x, by + change * y, br + change * r, b1 + change
        side[X], side[Y], side[R], side[CONSTANT] = bx, by, br, b1
        for a in range(4):
            for b in range(4):
                system[a, b] = m[PLAIN, a, b]
            system[a, a] += stiffness * RIDGE[a] + rounding
        solve_positive_definite(system, side, np.int64(4))
        for a in range(4):
            maps[s, PARALLAX_ROW + a] = side[a]
    return freedom


@subroutine
def recentre(steps: Array, along: Array, state: Array) -> None:
    """In each frame, measure parallax from the mean plane of the tracks seen there, in units of their spread.

    Any plane and unit describe the same motion, but the prior expects these, and a camera that moves forward
    would run into a plane that stayed where it was.
    """
    size = steps.shape[2]
    m, weights, posterior_variance = np.empty((1, 4, 4)), np.empty((1, size)), np.empty(size, np.float32)
    for i in range(size):
        state[PREVIOUS, i] -= state[START, i]
        posterior_variance[i] = ONE / state[CURVATURE, i]
    for s in range(len(steps) - 1, -1, -1):
        unresolved = 0.0
        for i in range(size):
            weights[0, i] = steps[s, SEEN, i]
            unresolved += steps[s, SEEN, i] * posterior_variance[i]
        _moments(steps, along, s, weights, m)
        # The plane r = a x + b y + c by least squares, from centred moments. A ridge keeps few tracks from tilting it.
        count = m[0, CONSTANT, CONSTANT] + 1e-9
        sum_x, sum_y, sum_r = m[0, X, CONSTANT], m[0, Y, CONSTANT], m[0, R, CONSTANT]
        xx, xy, yy = m[0, X, X] - sum_x**2 / count, m[0, X, Y] - sum_x * sum_y / count, m[0, Y, Y] - sum_y**2 / count
        xr, yr, rr = (
            m[0, X, R] - sum_x * sum_r / count,
            m[0, Y, R] - sum_y * sum_r / count,
            m[0, R, R] - sum_r**2 / count,
        )
        xx, yy = xx + (xx + yy) / count + 1e-9, yy + (xx + yy) / count + 1e-9
        a, b = (xr * yy - yr * xy) / (xx * yy - xy * xy), (yr * xx - xr * xy) / (xx * yy - xy * xy)
        unit = np.float32(np.sqrt((count + 1) / (max(rr - a * xr - b * yr, 0.0) + unresolved + 1)))
        tilt_x, tilt_y, offset = np.float32(a), np.float32(b), np.float32((sum_r - a * sum_x - b * sum_y) / count)
        earlier = max(s - 1, 0)
        for i in range(size):
            ended = ONE - steps[s, SEEN, i]  # A track that has just ended is where its last step took it.
            x, y = (
                steps[s, X, i] + ended * steps[earlier, NEXT_X, i],
                steps[s, Y, i] + ended * steps[earlier, NEXT_Y, i],
            )
            along[s, PARALLAX, i] = unit * (along[s, PARALLAX, i] - tilt_x * x - tilt_y * y - offset)
        for i in range(size):
            state[START, i] += steps[s, SEEN, i] * (along[s, PARALLAX, i] - state[START, i])
    for i in range(size):
        state[PREVIOUS, i] += state[START, i]
