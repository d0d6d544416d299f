"""One BLAS thread for a block of work, safely from several Python threads."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_IN_CHARGE = threading.Lock()


@lru_cache(maxsize=1)
def _pools(modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small solve, and only an import can add one."""
    return ThreadpoolController()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit every library that is loaded, unless another block is doing so.

    OpenBLAS has one limit for the whole process. A second thread would take the lowered limit for
    the original, and restore that for good. Nor can the last thread to leave restore it, since
    threadpoolctl ignores all but the thread that set it.
    """
    if not _IN_CHARGE.acquire(blocking=False):
        yield
        return
    try:
        with _pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        _IN_CHARGE.release()
