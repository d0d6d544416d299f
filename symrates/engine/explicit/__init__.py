"""The inequality with all its constants. Nothing here is trusted: `kernel.explicit` checks it.

construction.py   tries proposals for one case until the kernel accepts one
proposals.py      the step-size lemma on all terms, on the leading ones, or the case's own tuning
posynomials.py    bounds every other operator by powers of the tuned symbols
elimination.py    the step-size lemma
substitution.py   puts a tuning in, and finds the thresholds on the scale
barriers.py       the lower bound
draft.py          the terms of one attempt; sizes.py tells how they grow
numerics.py       the check on the original formula
claims.py         a claimed inequality: its proof, or a counterexample
words.py          the proof in words
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.results import Case, Derivation, Explicit

_SHORT_TERMS, _SHORT_CONDITIONS, _SHORT_TEXT = 3, 2, 80
# The share of the time that is left which one case may take, unless it is the last.
_SHARE = 0.5


def with_explicit(
    derivation: Derivation, deadline: Deadline, *, only_if_short: bool = False
) -> Derivation:
    """Each case with its explicit inequality, or else with the reason why it has none.

    With `only_if_short`, only a step-size lemma of a line gets one, and no reason is given.
    """
    problem, cases = derivation.problem, list(derivation.cases)
    if only_if_short and not (len(cases) == 1 and _is_step_size_lemma(problem)):
        return derivation
    for i, case in enumerate(cases):
        share = 1 if i == len(cases) - 1 else _SHARE
        found = _with_explicit(problem, case, deadline, share, only_if_short)
        cases[i] = case if only_if_short and not _is_short(found) else found
    return replace(derivation, cases=tuple(cases))


def _with_explicit(
    problem: Problem, case: Case, deadline: Deadline, share: float, quickly: bool
) -> Case:
    if case.exact and case.exact.attained:
        best = Explicit(sp.true, case.exact.tuning, case.exact.value, case.exact.value)
        return case if quickly else replace(case, explicit=best)
    if reason := _why_none(problem, case):
        return replace(case, no_explicit=reason)
    # Loaded here, since most runs need no explicit inequality.
    from symrates.engine.explicit.construction import Construction

    try:
        own = Deadline(deadline.remaining() * share)
        return replace(case, explicit=Construction(problem, case, own, quickly=quickly).explicit())
    except Obstacle as obstacle:
        return replace(case, no_explicit=str(obstacle))
    except RecursionError:
        return replace(case, no_explicit="the formula at the tuning is nested too deeply")
    except TimeoutError:
        return replace(case, no_explicit=deadline.message)


def _why_none(problem: Problem, case: Case) -> str:
    if problem.hides_constants:
        return "O(...) hides a constant; give that constant a name"
    if problem.up_to_logs:
        return "the bound is given only up to logs"
    if case.up_to_constants:
        return "a condition that binds is given only up to a constant; write it with <= or >="
    return "the case has no rate" if case.rate is None else ""


def _is_step_size_lemma(problem: Problem) -> bool:
    """Whether a few powers of one tuned symbol are summed, under a few bounds on it."""
    if len(problem.tune) != 1 or problem.recursion or problem.goal != "min" or problem.cost:
        return False
    (x,) = problem.tune

    def is_power(tree: sp.Expr) -> bool:
        factors = (f.as_base_exp() for f in sp.Mul.make_args(tree) if f.has(x))
        return all(
            base.has(x) and not exponent.has(x) and (base == x or (base.is_Mul and is_power(base)))
            for base, exponent in factors
        )

    terms = sp.Add.make_args(problem.bound.value)
    conditions = [c for f in problem.require for c in sp.And.make_args(f.value)]
    return (
        1 < len(terms) <= _SHORT_TERMS
        and len(conditions) <= _SHORT_CONDITIONS
        and all(map(is_power, terms))
        and all(c.is_Relational and all(map(is_power, c.args)) for c in conditions)
    )


def _is_short(case: Case) -> bool:
    if (explicit := case.explicit) is None:
        return False
    formulas = (explicit.valid, explicit.upper, explicit.lower, *explicit.tuning.values())
    return all(f is None or len(plain(f)) <= _SHORT_TEXT for f in formulas)
