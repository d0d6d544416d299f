"""One BLAS thread for a block of work, safely from several Python threads."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_IN_CHARGE = threading.Lock()


@contextlib.contextmanager
def one_blas_thread(pools: ThreadpoolController | None = None) -> Iterator[None]:
    """Limit the `pools`, by default all that are loaded, unless another block is doing so.

    OpenBLAS has one limit for the whole process. A second thread would take the lowered limit for
    the original, and restore that for good. Nor can the last thread to leave restore it, since
    threadpoolctl ignores all but the thread that set it.
    """
    if not _IN_CHARGE.acquire(blocking=False):
        yield
        return
    try:
        with (pools or ThreadpoolController()).limit(limits=1):
            yield
    finally:
        _IN_CHARGE.release()
