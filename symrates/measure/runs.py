"""Independent runs of an experiment, here or on workers.

Each run draws from a generator keyed by the seed, its size and its place among the repeats, and
computes with one BLAS thread. So a seed gives the same numbers wherever the runs are made.
"""

from __future__ import annotations

import contextlib
import math
import signal
import warnings
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from symrates.errors import InputError
from symrates.measure.run_limits import MAX_JOBS, whole_number
from symrates.problem.messages import shown

T = TypeVar("T")
#: Results as they come, each with its place.
Finished = Generator[tuple[int, T], None, None]
#: Called after each run with the fraction of the work that is done.
Progress = Callable[[float], None]

_CONNECT_SECONDS = 10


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
            finished = _on_cluster(self.scheduler, task, arguments)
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
    with threadpool_limits(1):
        for index, row in enumerate(arguments):
            yield index, task(*row)


def _remotely(index: int, task: Callable[..., T], row: tuple[Any, ...]) -> tuple[int, T]:
    with threadpool_limits(1):
        return index, task(*row)


def _in_processes(
    jobs: int, task: Callable[..., T], arguments: Sequence[tuple[Any, ...]]
) -> Finished[T]:
    # Ctrl-C reaches the whole process group. This process stops the workers.
    with (
        joblib.parallel_config(
            "loky", initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
        ),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", r"\d+ tasks .*", UserWarning)  # that runs were cancelled
        parallel = joblib.Parallel(jobs, return_as="generator_unordered")
        yield from parallel(
            joblib.delayed(_remotely)(index, task, row) for index, row in enumerate(arguments)
        )


def _on_cluster(
    address: str, task: Callable[..., T], arguments: Sequence[tuple[Any, ...]]
) -> Finished[T]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError(
            'a scheduler needs Dask: install it with pip install "dask[distributed]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {shown(address)}: {error}") from None
    with client:
        futures = [
            client.submit(_remotely, index, task, row, pure=False)
            for index, row in enumerate(arguments)
        ]
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
