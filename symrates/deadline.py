"""The time limit of one call."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from symrates.collector import seldom_collecting
from symrates.errors import InputError

T = TypeVar("T")
# A call that is this late is interrupted, and again at this interval if it catches the error.
_GRACE_SECONDS, _REPEAT_SECONDS = 0.6, 0.2
_STARTING = threading.Lock()


def start(thread: threading.Thread) -> None:
    """Start a thread from code that a deadline may interrupt.

    A thread that is being started has its parent's id. An error meant for the parent could end
    it, and the parent would wait for it for ever.
    """
    with _STARTING:
        thread.start()


class Deadline:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise InputError("the timeout must be a positive number of seconds")
        self.seconds = seconds
        self._start = time.monotonic()
        self._end = self._start + seconds

    @contextmanager
    def renewed(self, seconds: float) -> Iterator[None]:
        """That many seconds from now, for work that was put off. Then it is as it was."""
        before = dict(vars(self))
        vars(self).update(vars(Deadline(seconds)))
        try:
            yield
        finally:
            vars(self).update(before)

    @property
    def message(self) -> str:
        return f"out of time after {self.seconds:g} s; raise the timeout, or set a parameter"

    def allow(self, share: float) -> None:
        """Move the end to this share of the whole time."""
        self._end = self._start + share * self.seconds

    def hold_back(self, share: float) -> Callable[[], None]:
        """Give up a share of what is left, until the function that is returned is called."""
        end = self._end
        self._end -= self.remaining() * share
        return lambda: setattr(self, "_end", end)

    def remaining(self) -> float:
        """The seconds that are left. Raises TimeoutError if there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    def run(self, call: Callable[[], T]) -> T:
        """The result of `call`, in which TimeoutError is raised once it overruns the whole time.

        This ends work that never asks what remains, such as SymPy's. It works in any thread, but
        cannot end a call into C.
        """
        alarm = _Alarm(self._start + self.seconds + _GRACE_SECONDS)
        with seldom_collecting():
            try:
                start(alarm)
                return call()
            finally:
                # Python delivers such an error only at a call or a loop, so this line always runs.
                alarm.is_set = False
                alarm.cancel()


class _Alarm(threading.Thread):
    def __init__(self, moment: float) -> None:
        super().__init__(name="symrates-deadline", daemon=True)
        self.is_set = True
        self._moment, self._watched = moment, ctypes.c_ulong(threading.get_ident())
        self._cancelled, self._ringing = threading.Event(), threading.Lock()

    def run(self) -> None:
        wait = min(self._moment - time.monotonic(), threading.TIMEOUT_MAX)
        while self.is_set and not self._cancelled.wait(wait):
            with self._ringing, _STARTING:
                if self.is_set:
                    error = ctypes.py_object(TimeoutError)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self._watched, error)
            wait = _REPEAT_SECONDS

    def cancel(self) -> None:
        """An error that is already on its way arrives here, and none comes later."""
        with self._ringing:
            self._cancelled.set()
