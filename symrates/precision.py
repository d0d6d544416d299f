"""The working precision of Arb, safely from several threads."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

import flint

_TURN = threading.RLock()


@contextlib.contextmanager
def precision(bits: int) -> Iterator[None]:
    """python-flint has one precision for all threads, so they take turns: keep each turn short."""
    with _TURN, flint.ctx.workprec(bits):
        yield
