"""Independent runs of an experiment, here or on workers.

Each run draws from a generator keyed by the seed, its size and its place among the repeats, and
computes with one BLAS thread. So a seed gives the same numbers wherever the runs are made.
"""

from __future__ import annotations

import contextlib
import math
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
import numpy as np

from symrates.blas import one_blas_thread
from symrates.errors import InputError
from symrates.measure.cluster import on_cluster
from symrates.measure.run_limits import MAX_JOBS, whole_number

T = TypeVar("T")
#: Results as they come, each with its place.
Finished = Generator[tuple[int, T], None, None]
#: Called after each run with the fraction of the work that is done.
Progress = Callable[[float], None]

#: joblib has one pool of processes, and a failure empties it. So threads take turns to use it.
_POOL = threading.RLock()


@dataclass(frozen=True)
class Workers:
    #: Processes on this machine; -1 for one a core.
    jobs: int = 1
    #: The address of a running Dask scheduler, to use in their place.
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs != -1:
            whole_number(self.jobs, "jobs", 1, MAX_JOBS)
        if self.scheduler is not None and not (isinstance(self.scheduler, str) and self.scheduler):
            raise InputError("scheduler must be an address, such as tcp://127.0.0.1:8786")
        if self.scheduler and self.jobs != 1:
            raise InputError("give jobs or a scheduler, not both: a cluster has its own workers")

    def map(
        self,
        task: Callable[..., T],
        arguments: Sequence[tuple[Any, ...]],
        costs: Sequence[float],
        progress: Progress | None,
    ) -> list[T]:
        """`task(*a)` for each of the arguments, in their order."""
        if self.scheduler:
            calls = [(index, task, row) for index, row in enumerate(arguments)]
            finished = on_cluster(self.scheduler, _remotely, calls)
        elif self.jobs == 1:
            finished = _here(task, arguments)
        else:
            finished = _in_processes(self.jobs, task, arguments)
        results: dict[int, T] = {}
        done, total = 0.0, math.fsum(costs)
        # Closing the generator, on Ctrl-C too, cancels the runs that remain.
        with contextlib.closing(finished):
            for index, result in finished:
                results[index] = result
                done += costs[index]
                if progress:
                    progress(1.0 if len(results) == len(arguments) else done / total)
        return [results[index] for index in range(len(arguments))]


def generator(seed: int, size: float, *place: int) -> np.random.Generator:
    bits = int(np.float64(size).view(np.uint64))
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(bits, *place)))


def _here(task: Callable[..., T], arguments: Sequence[tuple[Any, ...]]) -> Finished[T]:
    with one_blas_thread():
        for index, row in enumerate(arguments):
            yield index, task(*row)


def _remotely(index: int, task: Callable[..., T], row: tuple[Any, ...]) -> tuple[int, T]:
    with one_blas_thread():
        return index, task(*row)


def _in_processes(
    jobs: int, task: Callable[..., T], arguments: Sequence[tuple[Any, ...]]
) -> Finished[T]:
    # Ctrl-C reaches the whole process group. The workers ignore it, and this process stops them.
    ignoring = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    with _POOL, joblib.parallel_config("loky", **ignoring), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ tasks .*", UserWarning)  # that runs were cancelled
        parallel = joblib.Parallel(jobs, return_as="generator_unordered")
        yield from parallel(
            joblib.delayed(_remotely)(index, task, row) for index, row in enumerate(arguments)
        )
