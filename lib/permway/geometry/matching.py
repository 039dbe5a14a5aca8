"""Find each window of a run in a reference, by normalised cross-correlation.

    r(k) = sum a(i) b(i + k) / sqrt(sum a(i)^2 * sum b(i + k)^2)

The best lag k has the greatest sum of r^2 over the channels, so a channel that tamping has wiped
clean adds little, and the gauge can carry the match alone. The windows are taken in order along
the track. Each is sought near the last, and over the whole reach only when that fails.
"""

import numpy as np

from permway.arrays import Bools, Floats, Ints
from permway.compiled import compiled

SHORT_M, LONG_M = 1.25, 4.75
"""The two moving averages of a signature. Their difference passes about 2 to 10 m."""
LEAST_CORRELATION = 0.6
"""A window of 100 m has some 60 degrees of freedom, which puts this five SDs above chance."""
AGREEING = 3
"""Windows in a row that must agree. With fewer, one feature could account for them all."""
MOST_STRETCH = 0.02


def signature(values: Floats, step_m: float) -> Floats:
    """The short waves of a channel, which tell one place from another; 0 where not measured.

    Long waves and design ramps look alike in many places. Clipping keeps one large defect from
    matching any other.
    """
    short, long = (2 * round((length / step_m - 1) / 2) + 1 for length in (SHORT_M, LONG_M))
    long = max(long, short + 2)
    waves = short_waves(np.ascontiguousarray(values, np.float32), short, long)
    sample = np.abs(waves[:: 1 + len(waves) // 20_000])
    sample = sample[sample > 0]
    # Waves under a micrometre are rounding error, as on a channel that holds only the design.
    if not len(sample) or (usual := np.median(sample)) < 1e-3:
        return np.zeros_like(waves)
    return np.clip(waves, -4 * usual, 4 * usual, out=waves)


@compiled(error_model="numpy", fastmath={"arcp"})
def short_waves(values: Floats, short: int, long: int) -> Floats:
    """A centred moving average less a longer one; 0 where that reaches a gap or an end."""
    waves = np.zeros(len(values), np.float32)
    margin = (long - short) // 2
    inner = outer = 0.0
    unbroken = 0
    for i in range(len(values)):
        if np.isnan(values[i]):
            inner = outer = 0.0
            unbroken = 0
            continue
        unbroken += 1
        outer += np.float64(values[i]) - (values[i - long] if unbroken > long else 0.0)
        if unbroken > margin:
            leaving = values[i - margin - short] if unbroken > margin + short else 0.0
            inner += np.float64(values[i - margin]) - leaving
        if unbroken >= long:
            waves[i - long // 2] = np.float32(inner / short) - np.float32(outer / long)
    return waves


@compiled(fastmath=True)
def correlations(window: Floats, reference: Floats, first: int, count: int) -> Floats:
    """The correlation of one channel's window with the reference from `first` on, at each lag."""
    size = len(window)
    result = np.zeros(count)
    own = theirs = 0.0
    for i in range(size):
        own += window[i] * window[i]
        theirs += reference[first + i] * reference[first + i]
    for lag in range(count if own > 0 else 0):
        other = reference[first + lag : first + lag + size]
        # The running sum is not exact, so next to nothing counts as nothing.
        if theirs > 1e-4 * own:
            product = np.float32(0)
            for i in range(size):
                product += window[i] * other[i]
            result[lag] = product / np.sqrt(own * theirs)
        if lag + 1 < count:
            theirs += reference[first + lag + size] ** 2 - other[0] ** 2
    return result


@compiled()
def _best(
    run: Floats, start: int, size: int, reference: Floats, at: int, reach: int, signless: Bools
) -> tuple[float, float]:
    """Where near `at` a window starts in the reference, and the best channel's correlation."""
    first, last = max(at - reach, 0), min(at + reach, reference.shape[1] - size)
    count = last - first + 1
    if count < 3:
        return np.nan, 0.0
    total, highest = np.zeros(count), np.zeros(count)
    for channel in range(len(run)):
        r = correlations(run[channel][start : start + size], reference[channel], first, count)
        for lag in range(count):
            good = abs(r[lag]) if signless[channel] else max(r[lag], 0.0)
            total[lag] += good * good
            highest[lag] = max(highest[lag], good)
    # Of equal peaks, as on evenly jointed rail, the nearest wins.
    k = np.argmax(total * (1 - 1e-4 * np.abs(np.arange(first, last + 1) - at)))
    if k == 0 or k == count - 1:
        return np.nan, 0.0
    bend = total[k - 1] - 2 * total[k] + total[k + 1]
    between = 0.5 * (total[k - 1] - total[k + 1]) / bend if bend < 0 else 0.0
    return first + k + min(max(between, -1.0), 1.0), min(highest[k], 1.0)


@compiled()
def follow(
    run: Floats,
    reference: Floats,
    starts: Ints,
    size: int,
    origin: int,
    reach: int,
    signless: Bools,
) -> tuple[Floats, Floats]:
    """Each window's shift in samples (NaN if it was not found), and its correlation.

    Both arrays hold a signature in each row. By chainage alone, sample 0 of the run is sample
    `origin` of the reference. A match counts only among `AGREEING` windows in a row.
    """
    found, correlation = np.full(len(starts), np.nan), np.zeros(len(starts))
    shift = found.copy()
    known, streak, near = 0.0, 0, max(size // 25, 4)
    for w, start in enumerate(starts):
        expected, r = origin + start + round(known), 0.0
        if streak >= AGREEING:
            at, r = _best(run, start, size, reference, expected, near, signless)
        if r < LEAST_CORRELATION:
            at, r = _best(run, start, size, reference, expected, reach, signless)
        correlation[w] = r
        if r < LEAST_CORRELATION:
            streak = 0
            continue
        found[w] = at - origin - start
        agrees = streak > 0 and (
            abs(found[w] - found[w - 1]) <= 1 + MOST_STRETCH * (start - starts[w - 1])
        )
        streak = streak + 1 if agrees else 1
        if streak >= AGREEING:
            shift[w + 1 - AGREEING : w + 1] = found[w + 1 - AGREEING : w + 1]
            known = found[w]
    return shift, correlation
