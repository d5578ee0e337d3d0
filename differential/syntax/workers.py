"""Share work among cores. Parsing holds the GIL, so that takes processes."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

WORTH_A_PROCESS = 150_000  # Bytes to parse. Less is done sooner than a process can start and report.
MOST_PROCESSES = 8  # Beyond this, the one process that gathers the results is the limit.
BATCHES_A_PROCESS = 8  # Enough to even out the load, and few enough to cost nothing.

_work: Callable[[int], Any]


def map_weighted(work: Callable[[int], Result], weights: dict[int, int]) -> dict[int, Result]:
    """`work` for each key of `weights`, in their order."""
    # Only on Linux is a fork both safe and free of copying; elsewhere the work is done here.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    processes = min(cores, MOST_PROCESSES, len(weights), sum(weights.values()) // WORTH_A_PROCESS)
    done = _in_processes(work, weights, processes) if processes > 1 else {}
    return {key: done[key] if key in done else work(key) for key in weights}


def _in_processes(work: Callable[[int], Result], weights: dict[int, int], processes: int) -> dict[int, Result]:
    """Whatever gets done. A machine that refuses a process, or kills one, only makes the run slower."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    heaviest = sorted(weights, key=lambda key: -weights[key])
    count = processes * BATCHES_A_PROCESS
    done: dict[int, Result] = {}
    if current_process().daemon:
        return done
    try:
        with ProcessPoolExecutor(processes, get_context("fork"), _adopt, (work,)) as pool:
            for batch in pool.map(_run, [heaviest[start::count] for start in range(count)]):
                done.update(batch)
    except (OSError, NotImplementedError, BrokenProcessPool):
        pass
    return done


def _adopt(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report.


def _run(keys: list[int]) -> dict[int, Any]:
    return {key: _work(key) for key in keys}
