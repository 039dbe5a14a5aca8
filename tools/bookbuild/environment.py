"""The environment that pages run in, in the build and in its verification alike."""

import os
from pathlib import Path

from permway import settings

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "_build"
EXECUTED = BUILD / "pages"

# Results can differ in the fifth digit between thread counts, so every page gets one thread.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)

# By default glibc hands a network's tensors back to the system after every step, and then takes
# them again. That can be a quarter of a page's time. Other C libraries ignore these variables.
MALLOC_VARIABLES = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    "MALLOC_TOP_PAD_": str(64 * 2**20),
}


def prepare() -> None:
    """Set the variables that every page's process inherits."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    os.environ.update(MALLOC_VARIABLES)
    os.environ.setdefault("PERMWAY_CACHE", str(BUILD / "cache"))
    # Pages run in their own folders, where a relative path would mean another place.
    os.environ["PERMWAY_CACHE"] = str(settings.results_cache())
    os.environ["PERMWAY_DATA"] = str(settings.downloads())
    if mirror := settings.mirror():
        os.environ["PERMWAY_DATA_MIRROR"] = str(mirror)
    # Matplotlib lists the fonts on first use and says so, which must not land in a page.
    import matplotlib.font_manager  # noqa: F401


def jobs() -> int:
    """How many pages run at once. A page that trains a network can take 2 GB.

    With one more than the cores, no core is idle while a page waits for another's cached result.
    """
    return int(os.environ.get("PERMWAY_JOBS") or min((os.cpu_count() or 1) + 1, 4))
