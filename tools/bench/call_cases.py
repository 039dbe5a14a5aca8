"""The documented Python calls, in a form that today's library and the last release can both run.

Each case makes an input of size `n`, and returns the work to time. It imports for itself, since the
release lacks some of the names.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import permway

Work = Callable[[], object]
CASES: dict[str, tuple[Callable[[int], Work], int, str]] = {}
"""By name: the case, its large size, and the unit of that."""
SEED, STEP_M = 11, 0.25
VEHICLE = "simulate.vehicle_track"
FOLDER = tempfile.TemporaryDirectory()


def case(name: str, size: int, unit: str) -> Callable[[Callable[[int], Work]], None]:
    return lambda prepare: CASES.update({name: (prepare, size, unit)})


def named(path: str) -> Any:
    """The library's object at that path, or an error if this copy of the library lacks it."""
    module, _, name = f"permway.{path}".rpartition(".")
    return getattr(import_module(module), name)


def line(sections: int) -> Any:
    return permway.simulate_line("tram", sections, SEED).panel


def runs(km: int, count: int = 1) -> Any:
    return named("simulate.runs.simulate_runs")(1000 * km, count, seed=SEED).runs


@case("simulate_line", 3000, "sections")
def _simulate_line(n: int) -> Work:
    return lambda: line(n)


@case("Panel.from_frame", 10_000, "sections")
def _from_frame(n: int) -> Work:
    frame = line(n).to_frame()
    return lambda: permway.Panel.from_frame(frame)


@case("auto, with intervals", 2000, "sections")
def _predict(n: int) -> Work:
    panel = line(n)
    day = panel.clock.from_numbers(panel.time.max() + 180)
    return lambda: permway.forecaster("auto").fit(panel).predict(day)


@case("backtest and scores", 2000, "sections")
def _backtest(n: int) -> Work:
    panel = line(n)
    return lambda: permway.backtest(panel, ["linear", "gm11"], jobs=1).scores()


@case("compare_errors", 20_000, "cases")
def _compare_errors(n: int) -> Work:
    compare, losses = named("evaluate.compare_errors"), np.random.default_rng(SEED).random((2, n))
    return lambda: compare(*losses, np.arange(n) // 20)


@case("plan_work", 2000, "sections")
def _plan_work(n: int) -> Work:
    plan, panel = named("plan.planner.plan_work"), line(n)
    return lambda: plan(panel, 4.0).sections


@case("plan_work, two channels", 2000, "sections")
def _plan_channels(n: int) -> Work:
    named("plan.channels.Channel")
    plan, panel = named("plan.planner.plan_work"), line(n)
    return lambda: plan(panel, {"value": 4.0, "alignment_sd_mm": 3.0}).sections


@case("read_work_log", 10_000, "jobs")
def _read_work_log(n: int) -> Work:
    read, panel, path = (
        named("plan.work_log.read_work_log"),
        line(100),
        Path(FOLDER.name, "log.csv"),
    )
    start_m = np.arange(n) % 4000
    days = pd.Timestamp("2021-03-01") + pd.to_timedelta(np.arange(n) % 900, "D")
    jobs = {"from_m": start_m, "to_m": start_m + 300, "date": days, "type": "tamping"}
    pd.DataFrame(jobs).to_csv(path, index=False)
    return lambda: read(path, panel)


@case("simulate_runs", 100, "km")
def _simulate_runs(n: int) -> Work:
    return lambda: runs(n)


@case("irregularities and section_statistics", 200, "km")
def _statistics(n: int) -> Work:
    (run,), irregularities = runs(n), named("geometry.parameters.irregularities")
    return lambda: named("geometry.sections.section_statistics")(irregularities(run))


@case("quality_indices", 200, "km")
def _indices(n: int) -> Work:
    (run,) = runs(n)
    return lambda: named("geometry.indices.quality_indices")(run)


@case("find_peaks", 200, "km")
def _find_peaks(n: int) -> Work:
    (run,), limits = runs(n), named("geometry.limits.fra_limits")(4)
    return lambda: named("geometry.peaks.find_peaks")(run, limits)


@case("PeakRegister, three runs", 100, "km")
def _register(n: int) -> Work:
    new, limits = named("geometry.register.PeakRegister"), named("geometry.limits.fra_limits")(5)
    survey = runs(n, 3)

    def work() -> object:
        register = new(limits)
        for run in survey:
            register.add(run)
        return register.to_frame()

    return work


@case("align", 200, "km")
def _align(n: int) -> Work:
    reference, run = runs(n, 2)
    return lambda: named("geometry.align.align")(run, reference).apply(run)


@case("band_pass, mid_chord, restore, twist and warp", 200, "km")
def _filters(n: int) -> Work:
    level = runs(n)[0]["level_left"]
    lengths_m = {"chords.mid_chord": 10, "chords.restore": 10, "twist.twist": 3, "twist.warp": 19}

    def work() -> None:
        named("geometry.bands.band_pass")(level, STEP_M)
        for name, length_m in lengths_m.items():
            named(f"geometry.{name}")(level, STEP_M, length_m)

    return work


def passages(count: int) -> list[Any]:
    dip, new = named(f"{VEHICLE}.surface.Dip"), named(f"{VEHICLE}.passage.Passage")
    return [new(speed, (dip(9.0, 4.0),)) for speed in np.linspace(60, 160, count)]


@case("simulate, vehicle and track", 20, "passages")
def _vehicle(n: int) -> Work:
    return lambda: named(f"{VEHICLE}.solver.simulate")(passages(n), 1.2)


@case("DefectFinder.predict", 40, "runs")
def _finder(n: int) -> Work:
    """The runs cross a dip, a settlement, both and neither, in turn."""
    dip, settlement = (named(f"{VEHICLE}.surface.{name}") for name in ("Dip", "Settlement"))
    defects = [(dip(9.0, 4.0),), (settlement(12.0, 40.0, 6.0),)]
    defects += [defects[0] + defects[1], ()]
    runs = [replace(each, defects=defects[k % 4]) for k, each in enumerate(passages(n))]
    finder, sensor = named("diagnose.axle_box.DefectFinder")(), named(f"{VEHICLE}.sensor.Sensor")
    records = named(f"{VEHICLE}.solver.simulate")(runs, 1.2, sensor(2500, noise_m_s2=0.5))
    speeds = [each.speed_kmh for each in runs]
    return lambda: finder.predict(records.axle_box_m_s2, 2500, speeds, 40)


@case("rail_images", 200, "pictures")
def _rail_images(n: int) -> Work:
    return lambda: named("simulate.rail_images.rail_images")(n, seed=SEED)


@case("FolderClassifier, fit and classify", 100, "pictures")
def _folder_classifier(n: int) -> Work:
    from PIL import Image

    folder = Path(tempfile.mkdtemp(dir=FOLDER.name))
    for k, image in enumerate(named("simulate.rail_images.rail_images")(n, seed=SEED).images):
        (folder / "ab"[k % 2]).mkdir(exist_ok=True)
        Image.fromarray(image).save(folder / "ab"[k % 2] / f"{k}.jpg")
    return lambda: named("diagnose.images.folder.FolderClassifier")(folder).classify(folder)
