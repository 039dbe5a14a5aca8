"""Learn the filter's dynamics from a panel: the mode of the posterior under wide priors.

The search is Berndt, Hall, Hall and Hausman's: the outer product of the readings' scores stands in
for the curvature, so a few steps are enough.
"""

from collections.abc import Collection

import numpy as np

from permway.arrays import Floats
from permway.forecast.auto.switching import (
    COSINE,
    GAP,
    NEARBY_FALL,
    RECORDED,
    SINE,
    Dynamics,
    log_densities,
)

# Centre and SD of each prior, in typical steps and usual intervals. They say only that noise is
# about one step, and that jumps are rare and several steps large. All but the first four are on
# the logarithm.
PRIORS = {
    "rate": (0.0, 2.0),
    "season_cosine": (0.0, 0.2),
    "season_sine": (0.0, 0.2),
    "work_nearby": (2.0, 2.0),
    "noise": (0.6, 1.5),
    "wander": (0.3, 1.5),
    "swing": (0.5, 1.5),
    "swing_time": (3.0, 0.7),
    "rate_spread": (0.2, 1.5),
    "rate_time": (50.0, 1.5),
    "steadiness": (8.0, 1.0),
    "one_off_odds": (0.01, 1.5),
    "one_off_size": (5.0, 0.5),
    "work_odds": (0.01, 2.0),
    "record_odds": (5.0, 2.0),
    "work_fall": (8.0, 0.3),
    "work_spread": (4.0, 0.5),
    "rate_stays_odds": (4.0, 1.5),
    "fault_odds": (0.01, 1.5),
    "fault_size": (5.0, 0.5),
    "upturn_odds": (0.005, 1.0),
    "upturn_size": (1.0, 0.7),
}
SIGNED = 4
NUDGE, LONGEST_STEP, SETTLED = 1e-5, 1.0, 2.0
CLEAR_JUMP = 5.0  # in typical steps
NEVER = 1e-30
JUMPS = ("one_off_odds", "work_odds", "record_odds", "fault_odds", "upturn_odds")
READS = {
    "season_cosine": COSINE,
    "season_sine": SINE,
    "work_nearby": NEARBY_FALL,
    "record_odds": RECORDED,
}
"""Parameters that do nothing where a column of the inputs is all zero."""


def learn_dynamics(
    z: Floats,
    inputs: Floats,
    max_readings: int,
    steps: int,
    never: Collection[str] = (),
    start: Dynamics | None = None,
) -> Dynamics:
    """Fit on evenly spread sections that hold about `max_readings` readings.

    `never` names the odds that are held at zero. With all of `JUMPS` every reading is ordinary,
    and the filter is a plain Kalman filter. The search begins at `start`, or else at the priors.
    """
    section = np.cumsum(inputs[:, GAP] == 0) - 1
    share = min(max_readings / len(z), 1.0)
    chosen = np.ceil((section + 1) * share) > np.ceil(section * share)
    # Nothing shows yet whether a jump at a section's last reading lasts, so it teaches nothing.
    last = (np.roll(inputs[:, GAP], -1) == 0) & (inputs[:, GAP] > 0)
    step = np.diff(z, prepend=z[0])
    chosen &= ~(last & (np.abs(step) > CLEAR_JUMP * np.maximum(inputs[:, GAP], 1)))
    z, inputs = z[chosen], inputs[chosen]
    centre, sd = np.array([PRIORS[name] for name in Dynamics._fields]).T
    centre[SIGNED:] = np.log(centre[SIGNED:])

    def dynamics(x: Floats) -> Dynamics:
        found = Dynamics(*x[:SIGNED].tolist(), *np.exp(x[SIGNED:]).tolist())
        return found._replace(**dict.fromkeys(never, NEVER))

    def tried(points: Floats) -> tuple[Floats, Floats]:
        """For each point, the log density of each reading, and the log posterior."""
        density = log_densities(z, inputs, [dynamics(point) for point in points])
        return density, density.sum(axis=1) - np.sum(((points - centre) / sd) ** 2, axis=1) / 2

    x, later = centre.copy(), np.flatnonzero(inputs[:, GAP] > 0)
    idle = {*never, *(name for name, column in READS.items() if not inputs[:, column].any())}
    free = np.array([name not in idle for name in Dynamics._fields])
    if start is not None:
        x = np.where(free, [*start[:SIGNED], *np.log(start[SIGNED:])], x)
    elif len(later):
        x[0] = np.median((z[later] - z[later - 1]) / inputs[later, GAP])
    for _ in range(steps):
        density, (height, *_) = tried(np.vstack([x, x + NUDGE * np.eye(len(x))[free]]))
        scores = np.zeros((len(x), len(z)))
        scores[free] = (density[1:] - density[0]) / NUDGE
        slope = scores.sum(axis=1) - (x - centre) / sd**2
        curvature = scores @ scores.T + np.diag(1 / sd**2)
        # Damping turns a step that overshoots towards the slope.
        moves = [np.linalg.solve(curvature + d * np.eye(len(x)), slope) for d in (0, 10, 100)]
        moves = [np.clip(move, -LONGEST_STEP, LONGEST_STEP) for move in moves]
        tries = x + np.array([*moves, moves[0] / 4, 2 * moves[1]])
        heights = tried(tries)[1]
        gain = heights.max() - height
        if gain > 0:
            x = tries[heights.argmax()]
        if gain < SETTLED:
            break
    return dynamics(x.round(5))
