"""The exact optimum as one side of an explicit inequality, or as both."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.kernel.explicit.proof import Proof
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.prose import length
from symrates.results import Case, Exact, Explicit

# The exact optimum is sought for a bound with at most this many tuned symbols, and this length.
_MOST_EXACT, _LONGEST_EXACT = 2, 30
# It takes the place of an inequality that is shorter by at most this many symbols and numbers.
_LONGER_EXACT = 2
# Up to this length it does so in any case.
_SHORT_EXACT = 14


def sharpened(problem: Problem, case: Case, deadline: Deadline) -> Case:
    """With the exact optimum, if one formula gives it at every large scale and it says more."""
    explicit = case.explicit
    is_sharp = explicit and explicit.upper == explicit.lower
    is_sought = 0 < len(problem.tune) <= _MOST_EXACT and not (
        problem.keeps_all or problem.cost or case.rate is None
    )
    if is_sharp or not is_sought or length(problem.bound.value) > _LONGEST_EXACT:
        return case
    from symrates.engine.exact.joining import optimum_once_large

    found = optimum_once_large(problem, case, deadline)
    if found is None or found.exact is None:
        return case
    if found.when is sp.true:
        return with_optimum(problem, case, found.exact)
    # Two sides for every size are worth more than the optimum beyond a threshold.
    is_uniform = explicit and explicit.valid is sp.true and None not in explicit.sides(problem.goal)
    if is_uniform or not _serves_both_sides(problem, case, found.exact):
        return case
    from symrates.engine.explicit.construction import Construction

    with suppress(Obstacle, TimeoutError):
        orders = Construction(problem, case, deadline).orders(found.when)
        return _on_both_sides(case, Proof(optimum=found.exact, orders=orders), found.when)
    return case


def _serves_both_sides(problem: Problem, case: Case, optimum: Exact) -> bool:
    """Whether it is attained, and is short or else the only side that no tuning beats."""
    attained, unbeaten = case.explicit.sides(problem.goal) if case.explicit else (None, None)
    longest = max(length(attained) + _LONGER_EXACT, _SHORT_EXACT)
    is_wanted = case.exact or unbeaten is None or length(optimum.value) <= longest
    return bool(optimum.attained and is_wanted)


def _on_both_sides(case: Case, proof: Proof, valid: sp.Basic = sp.true) -> Case:
    assert proof.optimum is not None
    value = proof.optimum.value
    best = Explicit(valid, proof.optimum.tuning, value, value, proof)
    return replace(case, explicit=best, no_explicit="")


def with_optimum(problem: Problem, case: Case, optimum: Exact) -> Case:
    """On both sides, or if it is only a limit, as the side that no tuning beats."""
    if _serves_both_sides(problem, case, optimum):
        return _on_both_sides(case, Proof(optimum=optimum))
    if (explicit := case.explicit) is None or optimum.attained:
        return case
    attained, value = explicit.sides(problem.goal)[0], optimum.value
    proof = replace(explicit.proof, barriers=(), outer=(), optimum=optimum)
    upper, lower = (attained, value) if problem.goal == "min" else (value, attained)
    return replace(case, explicit=replace(explicit, upper=upper, lower=lower, proof=proof))
