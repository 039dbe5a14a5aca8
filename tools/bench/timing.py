"""One rule of timing for both sides. It imports nothing of ours, so the peers can use it.

`python -m bench.timing COMMAND...` runs a command, and prints its processor time and peak memory.
A process inherits its parent's peak, so the parent has to be as small as this.
"""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

T = TypeVar("T")
LEAST_S = 0.1


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result, and the median processor time of as many runs as fill `LEAST_S`.

    Processor time adds up every thread, so neither side gains from more cores.
    """
    seconds: list[float] = []
    while sum(seconds) < LEAST_S:
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, statistics.median(seconds)


def peak_gb(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def alone(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """The result from a fresh process, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result(), pool.submit(peak_gb).result()


if __name__ == "__main__":
    status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, peak_gb(resource.RUSAGE_CHILDREN))
    sys.exit(status)
