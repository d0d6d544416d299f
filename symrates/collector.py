"""A search makes many objects that live until it ends. Looking for cycles among them as often as
Python does by default takes a fifth of its time.
"""

from __future__ import annotations

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: How many new objects there may be before Python looks.
PATIENCE = 100_000
_OWNER = threading.Lock()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """The setting is the whole process's, so only the first of several searches changes it."""
    if not _OWNER.acquire(blocking=False):
        yield
        return
    usual = gc.get_threshold()[0]
    try:
        gc.set_threshold(usual and max(usual, PATIENCE))
        yield
    finally:
        gc.set_threshold(usual)
        _OWNER.release()
