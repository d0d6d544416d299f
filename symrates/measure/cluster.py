"""Calls on the user's Dask cluster, which may have no workers, or be lost on the way."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import queue
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from symrates.errors import InputError
from symrates.problem.messages import shown

T = TypeVar("T")

#: Seconds that the scheduler may take to answer, and between two checks on it.
ANSWER_SECONDS, CHECK_SECONDS = 10.0, 1.0
#: Seconds to wait for a worker, unless Dask's configuration has `symrates.worker-wait`.
WORKER_SECONDS = 15.0

_log = logging.getLogger("symrates")


def on_cluster(
    address: str, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]
) -> Generator[T, None, None]:
    """`function(*call)` for each call, as they finish. Closing the generator cancels the rest."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            'a scheduler needs Dask: install it with pip install "dask[distributed]"'
        ) from None
    name = shown(address)
    try:
        client = Client(address, timeout=ANSWER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {name}: {error}") from None
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        # The calls go first, since a cluster may start workers only when there is work.
        with _while_connected(name):
            futures = client.map(function, *zip(*calls, strict=True), pure=False)
            for future in futures:
                future.add_done_callback(done.put)
        for _ in futures:
            future = _next_done(done, client, name)
            with _while_connected(name):
                failure = future.exception(ANSWER_SECONDS)
                result: Any = None if failure else future.result()
            if isinstance(failure, KilledWorker):
                raise InputError(
                    f"Dask workers at {name} keep dying in one run: see their logs. They may lack "
                    "memory, or symrates itself"
                )
            if failure:  # the experiment's own
                raise failure.with_traceback(future.traceback())
            yield result
    finally:
        _close(client)


def _close(client: Any) -> None:
    """Closing cancels Dask's attempt to reconnect, which it would log with a traceback."""

    def is_news(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))

    log = logging.getLogger("distributed.client")
    log.addFilter(is_news)
    try:
        with contextlib.suppress(OSError):
            client.close(timeout=1)
    finally:
        log.removeFilter(is_news)


def _next_done(done: queue.SimpleQueue[Any], client: Any, name: str) -> Any:
    import dask.config

    patience = float(dask.config.get("symrates.worker-wait", WORKER_SECONDS))
    since: float | None = None
    while True:
        with contextlib.suppress(queue.Empty):
            return done.get(timeout=CHECK_SECONDS)
        with _while_connected(name):
            if client.status != "running":
                raise ConnectionError
            workers = client.nthreads(callback_timeout=ANSWER_SECONDS)
        if workers:
            since = None
        elif since is None:
            since = time.monotonic()
            _log.warning("The Dask scheduler at %s has no workers; waiting %g s.", name, patience)
        elif time.monotonic() - since > patience:
            raise InputError(
                f"the Dask scheduler at {name} has no workers: start one with `dask worker`, "
                "or set DASK_SYMRATES__WORKER_WAIT to wait for more seconds"
            )


@contextlib.contextmanager
def _while_connected(name: str) -> Generator[None, None, None]:
    from distributed.client import ClosedClientError

    try:
        yield
    except (OSError, CancelledError, ClosedClientError):
        raise InputError(f"the Dask scheduler at {name} was lost before the runs ended") from None
