"""Inequalities with all their constants, at every size. docs/explicit.md lists the lemmas.

proof.py        what an explicit inequality asserts, and the check of its stages
enclosures.py   closed forms in place of sums, integrals and sequences
known.py        the conditions, and the signs that follow from them
shares.py       one sum of terms against another
lemmas.py       bounds on a term by one of its quantities
definitions.py  monomial facts about sums, logs and exponentials
means.py        the weighted inequality of the means
numbers.py      rational bounds on numbers
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from symrates.deadline import Deadline
from symrates.growth.exponents import Cube
from symrates.kernel.exact import verify_exact
from symrates.kernel.explicit.known import Known
from symrates.kernel.explicit.proof import Checker, Proof, at_every_size, no_worse
from symrates.kernel.setting import Setting, conjuncts
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.regions.sampling import EVERYWHERE, Sampler
from symrates.regions.space import NewAtoms

if TYPE_CHECKING:
    from symrates.results import Case


def on_every_cell(
    problem: Problem,
    conditions: Sequence[sp.Basic],
    test: Callable[[Checker], bool],
    deadline: Deadline,
    *,
    thorough: bool = True,
) -> bool:
    """Whether the test succeeds at all parameters that `assume` and the conditions allow."""
    exact, atoms = at_every_size(problem, *conditions), list[sp.Expr]()
    while True:
        try:
            setting, done = Setting(exact, atoms, deadline), list[Cube]()
            for point in Sampler(setting.space).explore(EVERYWHERE, done):
                if not test(Checker(setting, point, thorough=thorough)):
                    return False
                done.append(point.cube)
            return setting.space.reals.is_empty(EVERYWHERE, done, insist=True)
        except NewAtoms as missing:
            deadline.remaining()
            atoms += missing.atoms
        except Obstacle:
            return False


def region_of(problem: Problem, when: sp.Basic, valid: sp.Basic) -> list[sp.Basic]:
    """The condition of a case, with what `valid` says of the parameters alone."""
    return [when, *(c for c in conjuncts(valid) if c.free_symbols <= {*problem.parameters})]


def verify_explicit(
    problem: Problem, case: Case, deadline: Deadline | None = None, *, thorough: bool = True
) -> None:
    """Raise Rejected unless the case's explicit inequality, if it has one, is proved."""
    if (explicit := case.explicit) is None:
        return
    if (exact := case.exact) is not None and exact.attained and explicit.proof is None:
        if (explicit.tuning, explicit.upper, explicit.lower) != (exact.tuning, *[exact.value] * 2):
            raise Rejected("the explicit inequality is not the exact optimum")
        verify_exact(problem, case)
        return
    proof, valid = explicit.proof, explicit.valid
    attained, unbeaten = (explicit.upper, explicit.lower)[:: 1 if problem.goal == "min" else -1]
    if (
        not isinstance(proof, Proof)
        or attained is None
        or (unbeaten is not None and not proof.barriers)
    ):
        raise Rejected("the explicit inequality has no proof")
    if problem.hides_constants or problem.up_to_logs:
        raise Rejected("the problem hides constants")

    applies = []

    def test(checker: Checker) -> bool:
        applies.append(not Known(checker.setting, checker.point.fork(), [valid]).is_void)
        if not checker.attains(proof.stages, valid, explicit.tuning, attained):
            return False
        if unbeaten is None:
            return True
        best = node(sp.Max if problem.goal == "min" else sp.Min, [b.bound for b in proof.barriers])
        return all(checker.bars(barrier, valid) for barrier in proof.barriers) and (
            best == unbeaten or checker.entails([valid], [no_worse(problem, unbeaten, best)])
        )

    region = region_of(problem, case.when, valid)
    if not on_every_cell(problem, region, test, deadline or Deadline(600), thorough=thorough):
        raise Rejected("the explicit inequality does not follow from its proof")
    if not any(applies):
        raise Rejected("the explicit inequality holds at no size")
