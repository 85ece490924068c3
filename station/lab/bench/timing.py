"""A stopwatch. Every round gets fresh inputs, so that nothing cached on a signature is counted as speed."""

import time
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import msgspec
import numpy as np

# Given the round's number it prepares, untimed, and returns what is to be timed.
Step: TypeAlias = Callable[[int], Callable[[], object]]

_WARM_UP = 2  # rounds that load models and fill the processor's caches
_MEMORY_ROUNDS = 5
_MB = 1e6


class Timing(msgspec.Struct, frozen=True):
    group: str
    name: str
    rounds: int
    median_ms: float
    p99_ms: float
    memory_mb: float  # in this process, the most that a round allocates; for another process, its peak resident size
    cpu_ms: float | None = None  # the median of processor time, which other programs disturb less


def time_steps(group: str, steps: Mapping[str, Step], rounds: int) -> list[Timing]:
    """The steps take turns, so that a change in the machine's load or temperature falls on all alike."""
    wall: dict[str, list[float]] = {name: [] for name in steps}
    cpu: dict[str, list[float]] = {name: [] for name in steps}
    for turn in range(_WARM_UP + rounds):
        for name, step in steps.items():
            run = step(turn)
            cpu_start, start = time.process_time(), time.perf_counter()
            run()
            wall[name].append(time.perf_counter() - start)
            cpu[name].append(time.process_time() - cpu_start)
    return [
        timing(group, name, wall[name][_WARM_UP:], _allocated_mb(step, rounds), cpu[name][_WARM_UP:])
        for name, step in steps.items()
    ]


def timing(group: str, name: str, wall_s: Sequence[float], memory_mb: float, cpu_s: Sequence[float] = ()) -> Timing:
    median, p99 = (round(1000 * float(value), 3) for value in np.percentile(wall_s, [50, 99]))
    cpu_ms = round(1000 * float(np.median(cpu_s)), 3) if cpu_s else None
    return Timing(group, name, len(wall_s), median, p99, round(memory_mb, 1), cpu_ms)


def peak_resident_mb(pid: int) -> float:
    """Zero once the process has ended. A child's rusage would not do: it starts from its parent's size."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM:")) * 1024 / _MB


def processor_s(pid: int) -> float:
    """Python lacks clock_getcpuclockid; this is the number that it gives on Linux."""
    return time.clock_gettime(~pid << 3 | 2)


def _allocated_mb(step: Step, rounds: int) -> float:
    """In rounds of their own, since tracing slows them."""
    peak = 0
    for turn in range(min(rounds, _MEMORY_ROUNDS)):
        run = step(turn)
        tracemalloc.start()
        run()
        peak = max(peak, tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return peak / _MB
