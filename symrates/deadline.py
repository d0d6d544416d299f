"""The time limit of one call."""

from __future__ import annotations

import time

from symrates.errors import InputError


class Deadline:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise InputError("the timeout must be a positive number of seconds")
        self.seconds = seconds
        self._start = time.monotonic()
        self._end = self._start + seconds

    @property
    def message(self) -> str:
        return f"out of time after {self.seconds:g} s; raise the timeout, or set a parameter"

    def allow(self, share: float) -> None:
        """Move the end to this share of the whole time."""
        self._end = self._start + share * self.seconds

    def remaining(self) -> float:
        """The seconds that are left. Raises TimeoutError if there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left
