"""A Kalman filter that weighs five explanations of each reading (a switching state-space model).

    z = level + swing + noise,    d level = rate (1 + season) dt + wander dW + jumps

The swing is movement that fades, and the rate reverts to the panel's. A reading is ordinary, a
one-off error, the first after work (the level fell), the first after a fault (it rose), or the
first after an upturn (the rate rose). Two Gaussian states are carried, "no jump" and "jump", so the
next reading can tell a lasting change from a one-off. The four rare events have tails of one shape,
so no size of jump settles that alone. An upturn shows only over several readings, so a
Shiryaev-Roberts sum of their `evidence` multiplies its odds. Each section also learns its own
`unrest`, which multiplies the variances. Time is in usual intervals between readings, and z in
typical steps.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from permway.arrays import Floats
from permway.compiled import compiled

GAP, COSINE, SINE, NEARBY_FALL, RECORDED = range(5)
"""Columns of the filter's inputs. A gap of zero starts a section."""
OUTPUTS = (
    "level",
    "swing",
    "rate",
    "variance",
    "rate_variance",
    "unrest",
    "work_now",
    "work",
    "above",
    "below",
)
"""`work_now` is the chance of work before a reading as known then; `work`, one reading later. The
two states lie `above` and `below` their mean, and the product of those is part of `variance`."""
FORGETTING, MOST_SURPRISE = 0.93, 9.0
RISE_SD, CLIP_SD, MOST_EVIDENCE = 1.5, 3.0, 1e4
"""The evidence is for readings `RISE_SD` too high. None counts for more than `CLIP_SD`."""
ORDINARY, ONE_OFF, WORK, FAULT, UPTURN = range(5)
STUDENT_15, STUDENT_3 = 0.39236, 0.36755  # the densities at zero, by degrees of freedom
PROBIT = 1.7  # the logistic function of this times x is close to the normal distribution function
LANES = 24
"""So many filters step together, each with its own dynamics or sections. A loop over the lanes
that has no branch and no `exp` then works on several of them in each instruction."""


class Dynamics(NamedTuple):
    """What the sections of a panel share. Sizes are SDs, and chances are per usual interval."""

    rate: float
    season_cosine: float
    season_sine: float
    work_nearby: float
    """What a fall in both adjoining sections adds to the log odds of work."""
    noise: float
    wander: float
    swing: float
    swing_time: float
    rate_spread: float
    rate_time: float
    steadiness: float
    """The panel counts as this many readings in a section's own unrest."""
    one_off_odds: float
    one_off_size: float
    work_odds: float
    record_odds: float
    """The odds that a recorded job changed the level."""
    work_fall: float
    work_spread: float
    rate_stays_odds: float
    """The odds that a section keeps its own rate after work, and does not go back to the pool's."""
    fault_odds: float
    fault_size: float
    upturn_odds: float
    upturn_size: float


def _by_lane(floats: str, whole: str = "", by_event: str = "") -> np.dtype[Any]:
    """A record of named quantities, each with an entry for every lane."""
    kinds = ((floats, float, LANES), (whole, int, LANES), (by_event, float, (5, LANES)))
    return np.dtype([(name, *kind) for names, *kind in kinds for name in names.split()])


_GAUSSIAN = "level swing rate ll lu lr uu ur rr weight"
"""A state's means, their covariances (u is the swing), and the chance that it is the right one."""
_STATE = _by_lane(f"{_GAUSSIAN} ordinary above")
_MIXTURE = _by_lane(f"{_GAUSSIAN} worked surprise jumped_before")
"""Weighted sums over the explanations that lead to one state."""
_MEMORY = "unrest squares seen evidence work_share"
_STEP = "reading gap growth fade revert excess total_odds"
_LANES = _by_lane(
    " ".join([*Dynamics._fields, "falls stays", _MEMORY, _STEP]), "pool row end", "odds size side"
)
_stage = compiled(inline="always")


def run_filter(z: Floats, inputs: Floats, p: Dynamics) -> tuple[Floats, Floats]:
    """The log density of each reading given the earlier ones, and `OUTPUTS` at each reading."""
    out = np.zeros((len(z), len(OUTPUTS)), np.float32)
    return _run(z, inputs, [p], out)[0], out


def log_densities(z: Floats, inputs: Floats, pools: Sequence[Dynamics]) -> Floats:
    """Those of `run_filter`, with a row for each of at most `LANES` sets of dynamics."""
    return _run(z, inputs, pools, np.zeros((0, len(OUTPUTS)), np.float32))


def _run(z: Floats, inputs: Floats, pools: Sequence[Dynamics], out: Floats) -> Floats:
    """Give each pool its share of the lanes, and each of those its share of the sections."""
    parts = LANES // len(pools)
    starts = np.append(np.flatnonzero(inputs[:, GAP] == 0), len(z))
    edges = starts[np.searchsorted(starts, np.linspace(0, len(z), parts + 1))]
    # The lanes that are left over repeat the work of others.
    pool, part = np.divmod(np.arange(LANES) % (len(pools) * parts), parts)
    lanes = np.zeros(1, _LANES)
    p = lanes[0]
    p["pool"], p["row"], p["end"] = pool, edges[part], edges[part + 1]
    for name, values in zip(Dynamics._fields, np.array(pools)[pool].T, strict=True):
        p[name] = values
    # Student's distribution function, 3 degrees: the share of work's law that lies below zero.
    angle = np.arctan(p["work_fall"] / p["work_spread"] / np.sqrt(3))
    p["falls"] = 0.5 + (angle + np.sin(2 * angle) / 2) / np.pi
    p["stays"] = p["rate_stays_odds"] / (1 + p["rate_stays_odds"])
    p["odds"][:WORK] = np.ones(LANES), p["one_off_odds"]
    p["size"][ONE_OFF:UPTURN] = p["one_off_size"], p["work_spread"], p["fault_size"]
    p["side"] = 1.0
    density = np.ones((len(pools), len(z)))
    states, mixtures = np.zeros(2, _STATE), np.zeros(2, _MIXTURE)
    _filter(
        z,
        inputs,
        lanes,
        states,
        mixtures,
        mixtures.view(float),
        np.diff(edges).max(),
        LANES,
        density,
        out,
    )
    return np.log(density, out=density)


# No fastmath: its rounding differs between compilations, and the search for dynamics magnifies it.
@compiled(error_model="numpy")
def _filter(
    z: Floats,
    inputs: Floats,
    lanes: Any,
    states: Any,
    mixtures: Any,
    sums: Floats,
    steps: int,
    count: int,
    density: Floats,
    out: Floats,
) -> None:
    """`sums` is `mixtures` as plain numbers, and `count` is `LANES`.

    With the constant itself, the compiler would unroll the loops and not vectorise them.
    """
    p = lanes[0]
    for _ in range(steps):
        for j in range(count):
            if p.row[j] < p.end[j]:
                _read(z, inputs, p, j, p.row[j])
        for i in range(len(sums)):
            sums[i] = 0.0
        for k in range(2):
            _predict(p, states[k], count)
            for event in range(5):
                _explain(p, states[k], k, event, mixtures[1 if event >= WORK else 0], count)
        for k in range(2):
            _merge(p, mixtures[k], mixtures[1 - k], states[k], count)
        for j in range(count):
            row = p.row[j]
            if row < p.end[j]:
                if p.gap[j] == 0:
                    _begin(p, states, j)
                else:
                    _remember(p, mixtures[0], mixtures[1], j, row, density, out)
                if len(out):
                    _report(p, states, j, row, out)
                p.row[j] = row + 1


@_stage
def _read(z: Floats, inputs: Floats, p: Any, j: int, row: int) -> None:
    """Take in a lane's next reading, and set the odds and sizes of the events before it."""
    d = inputs[row, GAP]
    g = d + p.season_cosine[j] * inputs[row, COSINE] + p.season_sine[j] * inputs[row, SINE]
    p.reading[j], p.gap[j], p.growth[j], p.excess[j] = z[row], d, g, 0.0
    p.fade[j], p.revert[j] = np.exp(-d / p.swing_time[j]), np.exp(-d / p.rate_time[j])
    work = p.work_odds[j] * d * np.exp(p.work_nearby[j] * inputs[row, NEARBY_FALL])
    work += p.record_odds[j] * inputs[row, RECORDED]
    fault, upturn = p.fault_odds[j] * d, p.upturn_odds[j] * d * (1 + p.evidence[j])
    p.odds[WORK, j], p.odds[FAULT, j], p.odds[UPTURN, j] = work, fault, upturn
    p.total_odds[j] = 1 + p.one_off_odds[j] + work + fault + upturn
    p.size[UPTURN, j] = p.upturn_size[j] * g


@_stage
def _predict(p: Any, s: Any, count: int) -> None:
    """Carry a state over the gap. Levels are taken from the new reading, to keep squares small."""
    for j in range(count):
        g, a, f, unrest, pool_rate = p.growth[j], p.fade[j], p.revert[j], p.unrest[j], p.rate[j]
        rate, lr, ur, rr = s.rate[j], s.lr[j], s.ur[j], s.rr[j]
        s.level[j] = level = s.level[j] + g * rate - p.reading[j]
        s.swing[j] = swing = a * s.swing[j]
        s.rate[j] = pool_rate + f * (rate - pool_rate)
        s.ll[j] = ll = s.ll[j] + g * (2 * lr + g * rr) + unrest * p.wander[j] ** 2 * p.gap[j]
        s.lu[j] = lu = a * (s.lu[j] + g * ur)
        s.lr[j], s.ur[j] = f * (lr + g * rr), a * f * ur
        s.uu[j] = uu = a * a * s.uu[j] + unrest * p.swing[j] ** 2 * (1 - a * a)
        s.rr[j] = f * f * rr + unrest * p.rate_spread[j] ** 2 * (1 - f * f)
        s.ordinary[j] = ordinary = ll + 2 * lu + uu + unrest * p.noise[j] ** 2
        s.above[j] = -(level + swing) / np.sqrt(ordinary)
    for j in range(count):
        above = s.above[j]
        p.excess[j] += s.weight[j] * min(max(above, -CLIP_SD), CLIP_SD)
        # Work can only lower a section, and a fault or an upturn only raise it.
        down = 1 / (1 + np.exp(min(PROBIT * above, 50.0)))
        p.side[WORK, j] = down / p.falls[j]
        p.side[FAULT, j] = p.side[UPTURN, j] = 2 * (1 - down) + 1e-20


@_stage
def _explain(p: Any, s: Any, k: int, event: int, m: Any, count: int) -> None:
    """Kalman's update of state `k` if `event` explains the reading, added to the mixture `m`."""
    work, lasting, upturn = 1.0 * (event == WORK), 1.0 * (event >= WORK), 1.0 * (event == UPTURN)
    for j in range(count):
        level, swing, ordinary = s.level[j] - work * p.work_fall[j], s.swing[j], s.ordinary[j]
        error, extra = -level - swing, p.size[event, j] ** 2
        inverse = 1 / (ordinary + extra)
        square = error * error * inverse
        w = s.weight[j] * p.odds[event, j] * p.side[event, j] * np.sqrt(inverse)
        if event == ORDINARY:
            w *= STUDENT_15 / (1 + square * (1 / 15)) ** 8
        else:
            stretch = 1 + square * (1 / 3)
            w *= STUDENT_3 / stretch**2
            # A jump from the tail is taken whole, and does not leak into the rate.
            extra *= stretch
            inverse = 1 / (ordinary + extra)
        g, pool_rate, stays = p.growth[j], p.rate[j], 1 - work * (1 - p.stays[j])
        turn = upturn / g if g > 0 else 0.0  # the rate's jump for each unit of the level's
        ll, lr = s.ll[j] + lasting * extra, s.lr[j] + turn * extra
        lu, uu, ur = s.lu[j], s.uu[j], s.ur[j]
        cl, cu, cr = ll + lu, lu + uu, lr + ur
        x, u = level + cl * inverse * error, swing + cu * inverse * error
        own_rate = s.rate[j] + cr * inverse * error - pool_rate
        r = pool_rate + stays * own_rate
        rr = s.rr[j] + turn * turn * extra + stays * (1 - stays) * own_rate * own_rate
        m.level[j] += w * x
        m.swing[j] += w * u
        m.rate[j] += w * r
        m.ll[j] += w * (ll - cl * cl * inverse + x * x)
        m.lu[j] += w * (lu - cl * cu * inverse + x * u)
        m.lr[j] += w * (lr - cl * cr * inverse + x * r)
        m.uu[j] += w * (uu - cu * cu * inverse + u * u)
        m.ur[j] += w * (ur - cu * cr * inverse + u * r)
        m.rr[j] += w * (rr - cr * cr * inverse + r * r)
        m.weight[j] += w
        m.worked[j] += w * work
        m.surprise[j] += w * (1 - work) * min(s.above[j] ** 2, MOST_SURPRISE)
        m.jumped_before[j] += w * k


@_stage
def _merge(p: Any, m: Any, other: Any, s: Any, count: int) -> None:
    """Set a state to the one Gaussian that has its mixture's mean and covariance."""
    for j in range(count):
        mass = m.weight[j]
        share = 1 / mass
        x, u, r = m.level[j] * share, m.swing[j] * share, m.rate[j] * share
        s.level[j], s.swing[j], s.rate[j] = x + p.reading[j], u, r
        s.ll[j] = m.ll[j] * share - x * x
        s.lu[j] = m.lu[j] * share - x * u
        s.lr[j] = m.lr[j] * share - x * r
        s.uu[j] = m.uu[j] * share - u * u
        s.ur[j] = m.ur[j] * share - u * r
        s.rr[j] = m.rr[j] * share - r * r
        s.weight[j] = mass / (mass + other.weight[j])


@_stage
def _begin(p: Any, states: Any, j: int) -> None:
    """Start a section from its first reading, in place of what the other stages made of it."""
    uu = p.swing[j] ** 2
    for k in range(2):
        s = states[k]
        s.level[j], s.swing[j], s.rate[j], s.weight[j] = p.reading[j], 0.0, p.rate[j], 1.0 - k
        s.ll[j], s.lu[j], s.uu[j] = p.noise[j] ** 2 + uu, -uu, uu
        s.lr[j], s.ur[j], s.rr[j] = 0.0, 0.0, p.rate_spread[j] ** 2
    p.unrest[j] = 1.0
    p.squares[j] = p.seen[j] = p.evidence[j] = p.work_share[j] = 0.0


@_stage
def _remember(p: Any, calm: Any, jump: Any, j: int, row: int, density: Floats, out: Floats) -> None:
    """What the reading says of work before it, of an upturn, and of the section's unrest."""
    total = calm.weight[j] + jump.weight[j]
    density[p.pool[j], row] = total / p.total_odds[j]
    worked = jump.worked[j] / total
    if len(out):
        out[row - 1, 7] = p.work_share[j] * (calm.jumped_before[j] + jump.jumped_before[j]) / total
        out[row, 6] = out[row, 7] = worked
    p.work_share[j] = worked * total / jump.weight[j]
    evidence = (1 + p.evidence[j]) * np.exp(RISE_SD * (p.excess[j] - RISE_SD / 2))
    p.evidence[j] = min(evidence, MOST_EVIDENCE)
    surprise, steadiness = (calm.surprise[j] + jump.surprise[j]) / total, p.steadiness[j]
    p.squares[j] = squares = FORGETTING * p.squares[j] + p.unrest[j] * surprise
    p.seen[j] = seen = FORGETTING * p.seen[j] + 1 - worked
    p.unrest[j] = (steadiness + squares) / (steadiness + seen)


@_stage
def _report(p: Any, states: Any, j: int, row: int, out: Floats) -> None:
    """Write the rest of `OUTPUTS`, from the mixture of the two states."""
    calm, jump = states[0], states[1]
    apart = calm.level[j] + calm.swing[j] - jump.level[j] - jump.swing[j]
    calm_above, jump_above = jump.weight[j] * apart, -calm.weight[j] * apart
    out[row, 3], out[row, 5] = -calm_above * jump_above, p.unrest[j]
    out[row, 8] = max(calm_above, jump_above)
    out[row, 9] = max(apart, -apart) - out[row, 8]
    for k in range(2):
        s = states[k]
        weight = s.weight[j]
        out[row, 0] += weight * s.level[j]
        out[row, 1] += weight * s.swing[j]
        out[row, 2] += weight * s.rate[j]
        out[row, 3] += weight * (s.ll[j] + 2 * s.lu[j] + s.uu[j])
        out[row, 4] += weight * s.rr[j]
