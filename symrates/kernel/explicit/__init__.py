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
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symrates.deadline import Deadline
from symrates.growth.exponents import Cube
from symrates.kernel import theorem
from symrates.kernel.branch import Statement
from symrates.kernel.exact import verify_exact
from symrates.kernel.explicit.proof import Checker, Proof, at_every_size
from symrates.kernel.setting import Setting
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node, substituted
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
            checker = None
            for point in Sampler(setting.space).explore(EVERYWHERE, done):
                checker = (
                    checker.at(point) if checker else Checker(setting, point, thorough=thorough)
                )
                if not (point.fork().lies_in(setting.space.assume) and test(checker)):
                    return False
                done.append(point.cube)
            # The sampler only proposes points. This proves that their cells leave nothing out.
            return setting.space.reals.is_empty(EVERYWHERE, done, insist=True)
        except NewAtoms as missing:
            deadline.remaining()
            atoms += missing.atoms
        except Obstacle:
            return False


def region_of(problem: Problem, when: sp.Basic, valid: sp.Basic) -> list[sp.Basic]:
    """The condition of a case, with what `valid` says of the parameters alone."""
    return [when, *(c for c in conjuncts(valid) if c.free_symbols <= {*problem.parameters})]


def order_statements(
    setting: Setting, case: Case, valid: sp.Basic, attained: sp.Expr | None
) -> list[Statement]:
    """Every large scale meets `valid`; and last, the attained side has the order of the rate.

    `attained` is None for the exact optimum, which has that order anyway.
    """
    names = {name: part.value for name, part in setting.problem.define.items()}
    regime = tuple(filter(setting.varying, conjuncts(case.when)))
    goals = [*conjuncts(valid)]
    goals += [] if attained is None else [theorem.no_worse(setting, attained, case.rate)]
    return [Statement(regime, substituted(goal, names)) for goal in goals]


def verify_explicit(problem: Problem, case: Case, seconds: float = 600) -> None:
    """Raise Rejected unless the case's explicit inequality, if it has one, is proved.

    Its `order_statements` are left to the checker of the rates.
    """
    if (explicit := case.explicit) is None:
        return
    proof, valid = explicit.proof, explicit.valid
    attained, unbeaten = explicit.sides(problem.goal)
    if not isinstance(proof, Proof) or attained is None:
        raise Rejected("the explicit inequality has no proof")
    if problem.hides_constants or problem.up_to_logs:
        raise Rejected("the problem hides constants")
    if optimum := proof.optimum:
        when = case.when if proof.stages else node(sp.And, [case.when, valid])
        verify_exact(problem, replace(case, when=when, exact=optimum), seconds)
    if not proof.stages:
        if not (optimum and optimum.attained) or (explicit.tuning, attained, unbeaten) != (
            (optimum.tuning, optimum.value, optimum.value)
        ):
            raise Rejected("the explicit inequality is not the exact optimum")
        return
    limits = [barrier.bound for barrier in proof.barriers] + ([optimum.value] if optimum else [])
    if unbeaten != best_of(problem, limits):
        raise Rejected("the side that no tuning beats is not the one that is proved")

    def test(checker: Checker) -> bool:
        return checker.attains(proof.stages, valid, explicit.tuning, attained) and all(
            checker.bars(barrier, valid) for barrier in proof.barriers
        )

    if not on_every_cell(problem, region_of(problem, case.when, valid), test, Deadline(seconds)):
        raise Rejected("the explicit inequality does not follow from its proof")


def best_of(problem: Problem, limits: Sequence[sp.Expr]) -> sp.Expr | None:
    """The strongest of some bounds that no tuning beats."""
    return node(sp.Max if problem.goal == "min" else sp.Min, limits) if limits else None
