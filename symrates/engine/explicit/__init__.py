"""The inequality with all its constants. Nothing here is trusted: `kernel.explicit` checks it.

construction.py   tries proposals for one case until the kernel accepts one
proposals.py      the step-size lemma on all terms, on the leading ones, or the case's own tuning
posynomials.py    bounds every other operator by powers of the tuned symbols
elimination.py    the step-size lemma
substitution.py   puts a tuning in, and finds the thresholds on the scale
barriers.py       the lower bound
draft.py          the terms of one attempt; sizes.py tells how they grow
optimum.py        the exact optimum, where it says more
numerics.py       the check on the original formula; running.py runs its recursion
claims.py         the proof of a claimed inequality; counterexamples.py refutes one
words.py          the proof in words
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.results import Case, Derivation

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
    if only_if_short:
        if len(cases) == 1 and _is_step_size_lemma(problem):
            found = _constructed(problem, cases[0], deadline, 1, quickly=True)
            cases = [found] if _is_short(found) else cases
        return replace(derivation, cases=tuple(cases))
    from symrates.engine.explicit.optimum import sharpened, with_optimum

    for i, case in enumerate(cases):
        # A short inequality that serves several cases is worth more than the optimum in each.
        if case.explicit and len(cases) > 1:
            continue
        if case.exact and case.exact.attained:
            cases[i] = with_optimum(problem, case, case.exact)
            continue
        found = _constructed(problem, case, deadline, 1 if i == len(cases) - 1 else _SHARE)
        if case.exact:
            cases[i] = with_optimum(problem, found, case.exact)
        else:
            cases[i] = sharpened(problem, found, deadline)
    return replace(derivation, cases=tuple(cases))


def _constructed(
    problem: Problem, case: Case, deadline: Deadline, share: float, *, quickly: bool = False
) -> Case:
    if reason := _why_none(problem, case):
        return replace(case, no_explicit=reason)
    # Loaded here, since most runs need no explicit inequality.
    from symrates.engine.explicit.construction import Construction

    try:
        own = Deadline(deadline.remaining() * share)
        construction = Construction(problem, case, own, quickly=quickly)
        return replace(case, explicit=own.run(construction.explicit))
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
    if case.rate is None:
        return "the case has no rate"
    return "" if case.certificate else "no tuning attains the optimum, which is only a limit"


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
