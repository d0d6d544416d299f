"""A time limit for numerical work, which also keeps Ctrl-C prompt."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from numbers import Real
from typing import TypeVar

from symrates.errors import InputError, Undecided

T = TypeVar("T")

#: What a derivation gets when the whole work has no limit.
_DERIVATION_SECONDS = 30.0


class TimeLimit:
    """With `seconds` None there is no limit. The end is on the wall clock, which workers share."""

    def __init__(self, seconds: float | None, advice: str) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
            raise InputError("the timeout must be a positive number of seconds")
        self._seconds, self._advice, self._start = seconds, advice, time.time()

    def check(self) -> None:
        if self._seconds is not None and time.time() - self._start >= self._seconds:
            raise Undecided(
                f"out of time after {self._seconds:.3g} s; raise the timeout, or {self._advice}"
            )

    def for_derivation(self) -> float:
        """The timeout to give `derive` now."""
        if self._seconds is None:
            return _DERIVATION_SECONDS
        self.check()
        return max(round(self._start + self._seconds - time.time(), 1), 0.1)

    def wait_for(self, call: Callable[[], T]) -> T:
        """The result of a long call into compiled code, such as LAPACK, that nothing can stop.

        It runs in a thread. On Ctrl-C or at the limit, that thread is left to finish unheard.
        """
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        while not future.done():
            self.check()
            thread.join(0.1)
        return future.result()
