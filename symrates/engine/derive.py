"""`derive`: the best tuning and the rate of a bound, by case, each with a verified certificate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.context import Context
from symrates.engine.embellishing import embellished
from symrates.engine.exact import with_exact
from symrates.engine.explicit import with_explicit
from symrates.engine.questions import with_questions
from symrates.engine.rates import derivation_of, out_of_time
from symrates.engine.readings import Reading, before_poles, with_full_averages, with_large_logs
from symrates.errors import Undecided
from symrates.problem import as_problem
from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.results import Derivation, in_own_symbols

DEFAULT_TIMEOUT = 30.0
_LONGEST_REGION = 120


def derive(
    bound: Any = None,
    *,
    explicit: bool | Literal["short"] = False,
    timeout: float = DEFAULT_TIMEOUT,
    **entries: Any,
) -> Derivation:
    """Optimise a bound over its tuned symbols, by case on its parameters.

    `bound` is a Problem, the name of a built-in case or a file, or else a string or a SymPy
    expression that comes with the entries of a derivation file, such as `tune` and `scale`.
    `explicit` adds the inequality with all its constants; "short" does so only where it is short.

    Raises Undecided, with the cases proved so far, if any region is left without a whole proof.
    """
    problem, deadline = as_problem(bound, **entries), Deadline(timeout)
    try:
        derivation = in_own_symbols(deadline.run(lambda: answered(problem, deadline, 1, explicit)))
    except TimeoutError:
        derivation = out_of_time(problem, deadline)
    if reason := reason_for(derivation):
        raise Undecided(reason, derivation)
    return derivation


def answered(
    problem: Problem,
    deadline: Deadline,
    share: float = 1,
    explicit: bool | Literal["short"] = False,
    readings: Sequence[Reading] = (with_full_averages, with_large_logs),
) -> Derivation:
    """The rates, and all that goes with them, in the problem's internal symbols.

    The search for rates may take this share of the time that is left.
    """
    answer = partial(before_poles, lambda p, part: _answered(p, deadline, part, explicit))
    for reading in readings:
        answer = partial(reading, answer)
    return answer(problem, share)


def _answered(
    problem: Problem, deadline: Deadline, share: float, explicit: bool | Literal["short"]
) -> Derivation:
    def completed(context: Context, found: Derivation) -> Derivation:
        return embellished(context, with_questions(found, deadline))

    def rates() -> Derivation:
        found = derivation_of(problem, deadline, share=share, then=completed)
        # A short inequality serves a whole case, however the exact optimum then splits it.
        is_wanted = explicit == "short" or (explicit and problem.keeps_all)
        return with_explicit(found, deadline, only_if_short=True) if is_wanted else found

    found = with_exact(problem, rates, deadline)
    return with_explicit(found, deadline) if explicit is True else found


def reason_for(derivation: Derivation) -> str:
    """What keeps it from being a whole answer; empty if nothing does."""
    open_ = [("not decided", gap.when, gap.reason) for gap in derivation.gaps]
    open_ += [("half decided", c.when, c.doubt) for c in derivation.cases if not c.optimal]
    if not open_:
        return ""
    state, when, reason = open_[0]
    is_worth_naming = when is not sp.true and len(plain(when)) <= _LONGEST_REGION
    return f"{state}{f' where {plain(when)}' if is_worth_naming else ''}: {reason}"
