"""The vehicle-track kernel beside `solve_ivp`, on the same equations from the same start.

A bogie crosses a dipped joint in a settlement, on rough rail, and its wheels lift off. The peer has
sparse matrices and SciPy's default relative tolerance. Both sides set up the track and filter the
result. The ratio of errors is that of the peaks, ours over the peer's, in the channel
where they differ most.
"""

from collections.abc import Iterator

import numpy as np

from bench.result import REPEATS, SEED, Result
from bench.timing import alone, timed
from permway.simulate.vehicle_track.passage import Passage
from permway.simulate.vehicle_track.plain import solve_plainly
from permway.simulate.vehicle_track.sensor import Sensor
from permway.simulate.vehicle_track.solver import Numerics, simulate
from permway.simulate.vehicle_track.surface import Dip, Settlement, roughness

PEER = "scipy solve_ivp (RK23)"


def results(scale: float) -> Iterator[Result]:
    duration_s = min(0.4, 0.05 + 0.4 * scale)
    passage = Passage(160, (Dip(2.1, 5), Settlement(3, 20, 4)), roughness(SEED))
    case = passage, duration_s, Sensor(), Numerics(lead_in_s=0)
    simulate(*case)  # compiles the kernel
    _, gb = alone(simulate, *case)
    _, tenth_s = timed(lambda: simulate(passage, duration_s / 10, *case[2:]))
    for _ in range(REPEATS):
        records, ours_s = timed(lambda: simulate(*case))
        theirs, peer_s = timed(lambda: solve_plainly(*case))
        parts = records.axle_box_m_s2, records.bogie_m_s2, records.body_m_s2, records.contact_n
        ours = np.column_stack([part[0] for part in parts])
        ratios = np.abs(ours).max(axis=0) / np.abs(theirs).max(axis=0)
        worst = float(ratios[np.abs(ratios - 1).argmax()])
        yield Result("vehicle_track", PEER, ours_s, peer_s, worst, gb, ours_s / tenth_s)
