"""The only door to z3: SMT-LIB text goes in, and plain numbers come out.

z3's objects may be touched by one thread only, their finalisers swallow Ctrl-C, and a long check
cannot be left from Python. So each z3 context lives in a thread of its own. The caller waits for
that thread, and can stop waiting at any moment.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from flint import fmpq

from symrates.deadline import start
from symrates.regions.roots import RootOf

# A step of z3 takes about a microsecond, but it counts none inside its arithmetic of large numbers.
# A question is dropped once it has taken this long, and this much longer for each step allowed.
_LEAST_SECONDS, _SECONDS_PER_STEP = 1.0, 2e-6
# On Windows a wait cannot be interrupted, so it is cut into short ones.
_WAIT_SECONDS = 0.2


class Unknown(Exception):
    """z3 used up its steps or its time."""


def is_unsatisfiable(names: Sequence[str], assertions: str, steps: int) -> bool:
    """Whether no real values of `names` meet the assertions. True is a proof.

    `assertions` is a run of `(assert ...)` about polynomials. The answer is False too if z3 needs
    more than `steps` of its resource units. Answers are remembered.
    """
    return _is_unsatisfiable(tuple(names), assertions, steps)


@lru_cache(maxsize=4096)
def _is_unsatisfiable(names: tuple[str, ...], assertions: str, steps: int) -> bool:
    seconds = _LEAST_SECONDS + steps * _SECONDS_PER_STEP
    try:
        # CPU time, so that a busy machine changes no answer.
        question = _Question(names, assertions, steps, wants_values=False)
        return _ask(question, seconds, time.process_time) is None
    except Unknown:
        return False


def solution(
    names: Sequence[str], assertions: str, seconds: float, *, steps: int = 0, afresh: bool = False
) -> list[fmpq | RootOf] | None:
    """Real values of `names` that meet the assertions; None proves that there are none.

    Raises Unknown after `seconds`, or after `steps` unless that is 0. Which values z3 finds depends
    on all that it was asked before, unless it starts `afresh`, which costs milliseconds.
    """
    return _ask(_Question(tuple(names), assertions, steps, True), seconds, time.monotonic, afresh)


class _Question(NamedTuple):
    names: tuple[str, ...]
    assertions: str
    steps: int
    wants_values: bool


class _Worker:
    """A thread that owns a z3 context."""

    def __init__(self) -> None:
        self.questions: SimpleQueue[_Question | None] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()
        self._context: Any = None
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._serve, name="symrates-z3", daemon=True)
        start(self._thread)

    def dismiss(self) -> None:
        self.questions.put(None)
        start(threading.Thread(target=self._interrupt, name="symrates-z3-stop", daemon=True))

    def _interrupt(self) -> None:
        """Again and again, since z3 forgets an interruption that comes just before a check."""
        while self._thread.is_alive():
            with self._lock, suppress(Exception):
                if self._context is not None:
                    self._context.interrupt()
            self._thread.join(_WAIT_SECONDS)

    def _serve(self) -> None:
        try:
            import z3

            self._context = z3.Context()
            self._answer_all(z3)
        except Exception as error:
            # The error's traceback would carry z3's objects into another thread.
            self.answers.put(RuntimeError(f"z3 failed: {error}"))
        with self._lock:
            self._context = None

    def _answer_all(self, z3: Any) -> None:
        context = self._context
        tactics = (z3.Tactic(name, context) for name in ("simplify", "tseitin-cnf", "nlsat"))
        solver = z3.Then(*tactics, ctx=context).solver()
        solver.set("ctrl_c", False)
        declared: dict[str, Any] = {}
        steps = 0
        while (question := self.questions.get()) is not None:
            for name in question.names:
                if name not in declared:
                    solver.from_string(f"(declare-const {name} Real)")
                    declared[name] = z3.Real(name, context)
            if question.steps != steps:
                solver.set("rlimit", steps := question.steps)
            solver.push()
            solver.from_string(question.assertions)
            verdict = solver.check()
            if verdict == z3.sat:
                wanted = question.names if question.wants_values else ()
                model: Any = solver.model() if wanted else None
                self.answers.put([_plain(z3, model.eval(declared[n], True)) for n in wanted])
            else:
                self.answers.put(None if verdict == z3.unsat else Unknown())
            solver.pop()


def _plain(z3: Any, value: Any) -> fmpq | RootOf:
    if z3.is_rational_value(value):
        return fmpq(value.as_string())
    return RootOf(tuple(c.as_long() for c in value.poly()), value.index() - 1)


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def _ask(
    question: _Question, seconds: float, clock: Callable[[], float], afresh: bool = False
) -> list[Any] | None:
    try:
        worker = _Worker() if afresh else _idle.pop()
    except IndexError:
        worker = _Worker()
    end = clock() + seconds
    is_reusable = False
    try:
        worker.questions.put(question)
        answer = _wait(worker, end, clock)
        is_reusable = not (afresh or isinstance(answer, RuntimeError))
    finally:
        if is_reusable:
            _idle.append(worker)
        else:
            worker.dismiss()
    if isinstance(answer, Exception):
        raise answer
    return answer


def _wait(worker: _Worker, end: float, clock: Callable[[], float]) -> Any:
    while (left := end - clock()) > 0:
        try:
            return worker.answers.get(timeout=min(left, _WAIT_SECONDS))
        except Empty:
            continue
    raise Unknown
