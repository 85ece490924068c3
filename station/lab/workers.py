"""Independent tasks spread over the cores, with a progress bar."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from station.errors import StationError
from station.lab.cache import work_folder

Task = TypeVar("Task")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Lab:
    work: Path
    pool: ProcessPoolExecutor | None = None

    def map(self, title: str, function: Callable[[Task], Done], tasks: Sequence[Task]) -> list[Done]:
        results = self.pool.map(function, tasks) if self.pool else map(function, tasks)
        try:
            return list(track(results, title, len(tasks), console=Console(stderr=True), refresh_per_second=2))
        except BrokenExecutor as error:
            raise StationError("worker_died", "A worker was killed, perhaps for memory. Try fewer --jobs.") from error


@contextmanager
def open_lab(work: Path | None = None, jobs: int | None = None) -> Iterator[Lab]:
    """A work folder and one worker for each core, unless told otherwise."""
    jobs = jobs or len(os.sched_getaffinity(0))
    _one_thread()
    with work_folder(work) as folder:
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker) if jobs > 1 else None
        try:
            yield Lab(folder, pool)
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a long fit at once, and without a traceback
    _one_thread()


def _one_thread() -> None:
    """Sums in a fixed order make results the same for any number of workers."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch, which is imported later if at all
    threadpool_limits(1)
    cv2.setNumThreads(1)
