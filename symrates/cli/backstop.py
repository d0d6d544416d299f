"""Ends a command at its time limit or on Ctrl-C, even inside a C library that never returns.

Python runs no signal handler and no other thread during such a call. So the command runs in a child
process, which is first asked to stop and then killed. Windows cannot fork: there a timer thread
does what it can.
"""

from __future__ import annotations

import contextlib
import math
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from symrates.errors import Undecided

#: Seconds after the time limit at which the command is asked to stop, and at which it is killed.
_ASK, _KILL = 1.3, 1.6
#: Seconds after Ctrl-C at which it is killed.
_PATIENCE = 0.7

#: Says why the command was ended, given whether it has printed anything.
Report = Callable[[BaseException, bool], object]
#: As shells report a process that SIGINT ended, and EX_SOFTWARE of sysexits.h.
INTERRUPTED, INTERNAL_FAULT = 130, 70


class TimeIsUp(BaseException):
    """Like KeyboardInterrupt, it passes every `except Exception`."""


class Crash(Exception):
    pass


#: Takes the command's news to whoever watches it. None if nobody does.
_tell: Callable[[str], None] | None = None


def limit(seconds: float) -> None:
    """Set the time limit, which counts from the start of the process."""
    if _tell:
        _tell(f"limit {seconds!r}")


@contextlib.contextmanager
def ending() -> Iterator[None]:
    """The command reports a failure itself, which the time limit must not cut short or repeat."""
    if _tell and hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    try:
        yield
    finally:
        if _tell:
            _tell("ending")


@contextlib.contextmanager
def writing() -> Iterator[None]:
    """Time spent waiting for a reader of the output, such as a pager, does not count."""
    if _tell:
        _tell("writing")
    try:
        yield
    finally:
        if _tell:
            _tell("written")


class _Watch:
    """What the watcher knows of the command."""

    def __init__(self) -> None:
        self.start, self.seconds = time.monotonic(), math.inf
        self.has_printed = self.has_reported = False
        self._writing_since: float | None = None

    def hear(self, news: str) -> None:
        word, _, number = news.partition(" ")
        if word == "limit":
            self.seconds = float(number)
        elif word == "ending":
            self.has_reported = True
        elif word == "writing":
            self.has_printed, self._writing_since = True, time.monotonic()
        elif self._writing_since is not None:
            self.start += time.monotonic() - self._writing_since
            self._writing_since = None

    def overtime(self) -> float:
        return (self._writing_since or time.monotonic()) - self.start - self.seconds


def watch(report: Report) -> None:
    """Return in a process that is being watched."""
    global _tell
    watched = _Watch()
    if not hasattr(os, "fork"):
        _tell = watched.hear
        threading.Thread(target=_watch_from_thread, args=(watched, report), daemon=True).start()
        return
    ours, theirs = socket.socketpair()
    # Neither process may meet a signal before it has its handler.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    child = os.fork()
    if child:
        theirs.close()
        _watch_from_parent(watched, report, child, ours, mask)
    ours.close()
    _tell = lambda news: theirs.sendall(f"{news}\n".encode())  # noqa: E731
    threading.Thread(target=_end_with_parent, args=(theirs,), daemon=True).start()
    signal.signal(signal.SIGALRM, _time_is_up)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt_once)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _time_is_up(*_: Any) -> NoReturn:
    raise TimeIsUp


def _interrupt_once(*_: Any) -> NoReturn:
    """A terminal signals both processes, and the parent passes its signal on."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def _end_with_parent(parent: socket.socket) -> None:
    with contextlib.suppress(OSError):
        parent.recv(1)
    os._exit(1)


def _watch_from_thread(watched: _Watch, report: Report) -> None:
    while watched.overtime() < _KILL:
        time.sleep(0.05)
    report(TimeIsUp(), watched.has_printed)
    os._exit(Undecided.exit_status)


def _watch_from_parent(
    watched: _Watch, report: Report, child: int, line: socket.socket, mask: Any
) -> NoReturn:
    interrupted = math.inf

    def pass_on(number: int, _: Any) -> None:
        nonlocal interrupted
        if number == signal.SIGINT:
            interrupted = min(interrupted, time.monotonic())
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    has_asked, is_open = False, True
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        if select.select([line] if is_open else [], [], [], 0.03 if is_open else 0.001)[0]:
            news = line.recv(1 << 16).decode().splitlines()
            is_open = bool(news)
            for item in news:
                watched.hear(item)
        is_interrupted = time.monotonic() > interrupted + _PATIENCE
        if is_interrupted or watched.overtime() > _KILL:
            os.kill(child, signal.SIGKILL)
            if not watched.has_reported:
                report(KeyboardInterrupt() if is_interrupted else TimeIsUp(), watched.has_printed)
            os._exit(INTERRUPTED if is_interrupted else Undecided.exit_status)
        if watched.overtime() > _ASK and not has_asked:
            has_asked = True
            os.kill(child, signal.SIGALRM)
    status = os.waitstatus_to_exitcode(ended[1])
    if -status in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE):
        report(Crash(signal.strsignal(-status)), watched.has_printed)
        status = INTERNAL_FAULT
    elif -status in (signal.SIGALRM, signal.SIGINT):  # Python had already begun to exit
        status = INTERRUPTED if -status == signal.SIGINT else Undecided.exit_status
    os._exit(status if status >= 0 else 128 - status)
