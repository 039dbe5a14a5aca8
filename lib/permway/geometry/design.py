"""The design cant or curvature, estimated from the recording itself.

By design, cant and curvature are constant on straights and circular curves, and change linearly
through transitions. A filter cannot take that shape out: each corner holds short waves, and shows
as a defect. So a chain of straight lines is fitted. Its corners minimise the squared error plus a
penalty for each line (optimal partitioning), and its heights then come from least squares.
"""

import numpy as np
from scipy import ndimage
from scipy.linalg import solve_banded

from permway.arrays import Floats, Ints, divide, group_line, robust_sd
from permway.compiled import compiled
from permway.geometry.bands import bridge

BLOCK_M = 5.0
SHORTEST_BLOCKS = 4
LONGEST_BLOCKS = 80
"""A longer element is cut in two, which does no harm and keeps the search linear in length."""
PENALTY = 40.0
"""The price of a corner, in variances of the irregularity."""
DEFECT_BLOCKS = 7
"""The window of the median that hides defects. They may be up to half as long."""


def design_line(values: Floats, step_m: float, chord_m: float = 0.0) -> Floats:
    """The chain of straight lines under a channel of cant, or of alignment on this chord."""
    filled, gaps = bridge(values)
    size = max(1, round(BLOCK_M / step_m))
    blocks = len(filled) // size
    if blocks < 2 * SHORTEST_BLOCKS:
        return np.full(len(filled), np.median(filled))
    means = filled[: blocks * size].reshape(blocks, size).mean(axis=1)
    measured = gaps[: blocks * size].reshape(blocks, size).sum(axis=1) < size
    # Second differences are zero on a straight line. Over 15 m they hold six times the variance.
    rough = (means[6:] - 2 * means[3:-3] + means[:-6])[measured[3:-3]]
    variance = robust_sd(rough) ** 2 / 6 if len(rough) else 0.0
    variance = max(variance, 0.01)
    means = _without_defects(means, variance)
    corners, heights = _chain(means, variance, SHORTEST_BLOCKS)
    # The first and last lines run on to the ends of the run.
    at = corners * size + (size - 1) / 2
    for end, inner, sample in ((0, 1, 0), (-1, -2, len(filled) - 1)):
        heights[end] += (heights[inner] - heights[end]) * (sample - at[end]) / (at[inner] - at[end])
        at[end] = sample
    return seen_by_chord(np.interp(np.arange(len(filled)), at, heights), step_m, chord_m)


def seen_by_chord(values: Floats, step_m: float, chord_m: float) -> Floats:
    """A chord averages the curvature along its length, with most weight at its middle."""
    reach = int(chord_m / 2 / step_m)
    if reach == 0:
        return values
    weights = 1 - np.abs(np.arange(-reach, reach + 1)) * step_m / (chord_m / 2)
    return np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")


def design_twist(values: Floats, step_m: float, window_m: float = 50.0) -> Floats:
    """The constant twist of each transition, by a running median, which keeps steps sharp."""
    stride = max(1, round(1.0 / step_m))
    coarse = bridge(values)[0][::stride]
    size = round(window_m / step_m / stride) | 1
    return np.repeat(ndimage.median_filter(coarse, size, mode="reflect"), stride)[: len(values)]


def _without_defects(y: Floats, variance: float) -> Floats:
    """Flatten short, deep bumps, which least squares would take for a part of the design."""
    smooth = ndimage.median_filter(y, DEFECT_BLOCKS, mode="mirror")
    coarse = np.interp(np.arange(len(y)), *_chain(smooth, variance, 2 * SHORTEST_BLOCKS))
    # A median does not see a bump on a steep ramp, so take the ramp out first.
    smooth = coarse + ndimage.median_filter(y - coarse, DEFECT_BLOCKS, mode="mirror")
    return np.where((y - smooth) ** 2 > 9 * variance, smooth, y)


def _chain(y: Floats, variance: float, shortest: int) -> tuple[Floats, Floats]:
    corners = _corners(y, _partition(y, PENALTY * variance, shortest, LONGEST_BLOCKS))
    return corners, _heights(y, corners)


def _partition(y: Floats, penalty: float, shortest: int, longest: int) -> Ints:
    """Where each line starts, for the least sum of squared errors and penalties."""
    counts = np.arange(longest, 0.0, -1)
    # The lines that would start before the first point cost infinitely much.
    cost = np.r_[np.full(longest - 1, np.inf), 0.0, np.zeros(len(y))]
    per_spread = 12 / np.maximum(counts**3 - counts, 1)
    sums, length = np.zeros((3, len(cost))), np.zeros(len(y) + 1, int)
    _best_lines(y, penalty, shortest, counts, per_spread, *sums, np.empty(longest), cost, length)
    starts = [len(y) - length[-1]]
    while starts[-1] > 0:
        starts.append(starts[-1] - length[starts[-1]])
    return np.array(starts[::-1])


@compiled(error_model="numpy", fastmath={"nnan", "nsz"})
def _best_lines(
    y: Floats,
    penalty: float,
    shortest: int,
    counts: Floats,
    per_spread: Floats,
    total: Floats,
    squares: Floats,
    moment: Floats,
    trial: Floats,
    cost: Floats,
    length: Ints,
) -> None:
    """For each number of points, their least `cost` and the `length` of their last line.

    Each start keeps its own sums, so that the lines of all the `counts` are tried at once.
    """
    longest = len(counts)
    for n in range(len(y)):
        value = y[n]
        for k in range(longest):
            start = n + k
            total[start] += value
            squares[start] += value * value
            moment[start] += total[start]
            tilt = moment[start] - total[start] * (counts[k] + 1) / 2
            explained = total[start] ** 2 / counts[k] + tilt * tilt * per_spread[k]
            trial[k] = cost[start] + (squares[start] - explained) + penalty
        least, best = np.inf, 0
        for k in range(longest - shortest + 1):
            least = min(least, trial[k])
        while trial[best] > least:
            best += 1
        cost[n + longest], length[n + 1] = least, longest - best


def _corners(y: Floats, starts: Ints) -> Floats:
    """Where neighbouring lines meet, in blocks, kept near the cut between them."""
    x = np.arange(len(y), dtype=float)
    line = np.searchsorted(starts, x, "right") - 1
    intercept, slope = group_line(line, x, y, len(starts))
    cuts = starts[1:] - 0.5
    meet = divide(-np.diff(intercept), np.diff(slope), np.inf)
    lengths = np.diff(np.r_[starts, len(y)])
    room = 0.35 * np.minimum(lengths[:-1], lengths[1:])
    return np.r_[0.0, meet.clip(cuts - room, cuts + room), len(y) - 1.0]


def _heights(y: Floats, corners: Floats) -> Floats:
    """Least-squares heights at the corners. Each point touches two, so the system is banded."""
    x = np.arange(len(y), dtype=float)
    n = len(corners)
    left = (np.searchsorted(corners, x, "right") - 1).clip(0, n - 2)
    share = (x - corners[left]) / np.diff(corners)[left]
    beside = np.bincount(left, share * (1 - share), n)
    diagonal = np.bincount(left, (1 - share) ** 2, n) + np.bincount(left + 1, share**2, n)
    right = np.bincount(left, (1 - share) * y, n) + np.bincount(left + 1, share * y, n)
    return solve_banded((1, 1), np.array([np.roll(beside, 1), diagonal, beside]), right)
