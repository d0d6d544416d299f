"""What an earlier section has said already, so that a later one can refer to it."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp

from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import conjuncts
from symrates.prose import length

if TYPE_CHECKING:
    from symrates.appendix.sections import Section

#: Formulas with fewer symbols than this are written again, which is easier on the reader.
_WORTH_A_REFERENCE = 15


@dataclass(frozen=True)
class SharedFormulas:
    #: Of the earlier section.
    key: str
    #: The names that it defines by the same formulas.
    names: tuple[sp.Expr, ...]
    has_bound: bool


@dataclass(frozen=True)
class SharedInequality:
    key: str
    #: What the sizes must meet besides.
    conditions: tuple[sp.Basic, ...]


def definitions(problem: Problem) -> dict[sp.Expr, Formula]:
    return {**problem.define, **problem.functions}


def shared_formulas(section: Section, earlier: Sequence[Section]) -> SharedFormulas | None:
    """With the section that spares most. A reference never leads to another reference."""
    own, best, most = definitions(section.problem), None, _WORTH_A_REFERENCE - 1
    for other in (s for s in earlier if _has_same_notation(section, s)):
        names = _defined_alike(section.problem, other.problem, restated=own)
        if other.shared_formulas:
            names = [name for name in names if name not in other.shared_formulas.names]
        bound = section.problem.bound.written
        has_bound = (
            bound == other.problem.bound.written
            and len(names) == len(definitions(other.problem))
            and not (other.shared_formulas and other.shared_formulas.has_bound)
        )
        spared = length(tuple(own[name] for name in names)) + length(bound) * has_bound
        if spared > most:
            best, most = SharedFormulas(other.key, tuple(names), has_bound), spared
    return best


def shared_inequality(section: Section, earlier: Sequence[Section]) -> SharedInequality | None:
    """Where each case has the tuning and the attained side of that section's, and only those."""
    if not (own := _one_sided(section)):
        return None
    for other in (s for s in earlier if _has_same_notation(section, s)):
        theirs = _one_sided(other)
        if other.shared_inequality or [*own] != [*theirs] or section.shorthand != other.shorthand:
            continue
        # A name must stand for the same formula in both statements.
        named = {*definitions(section.problem), *definitions(other.problem)}
        unlike = named - {*_defined_alike(section.problem, other.problem)}
        formulas = (f for key, sizes in theirs.items() for f in (*key, *sizes))
        if any(sp.Tuple(formula).has(*unlike) for formula in formulas):
            continue
        more = {tuple(c for c in own[key] if c not in theirs[key]) for key in own}
        is_alike = bool(section.problem.require) == bool(other.problem.require)
        if is_alike and len(more) == 1 and all({*theirs[key]} <= {*own[key]} for key in own):
            return SharedInequality(other.key, more.pop())
    return None


def _one_sided(section: Section) -> dict[tuple[sp.Basic, ...], tuple[sp.Basic, ...]]:
    """For each case, its inequality and the sizes for it. Empty if any states more than that."""
    found = {}
    for _, case, argument in section.sharpened:
        if not case.explicit or argument.exact or section.is_readable(argument):
            return {}
        attained = case.explicit.sides(section.problem.goal)[0]
        tuning = (part for pair in case.explicit.tuning.items() for part in pair)
        found[case.when, attained, *tuning] = tuple(conjuncts(case.explicit.valid))
    return found if section.rated else {}


def _defined_alike(problem: Problem, other: Problem, restated: Container = ()) -> list[sp.Expr]:
    """By the same formula, in which no name has another meaning there, unless it is `restated`."""
    own, theirs = definitions(problem), definitions(other)
    alike = [x for x in own if x in theirs and own[x].written == theirs[x].written]
    for _ in theirs:
        changed = (x for x in theirs if x not in alike and x not in restated)
        unlike = [x if x.is_Symbol else x.func for x in changed]
        alike = [x for x in alike if not theirs[x].written.has(*unlike)]
    return alike


def _has_same_notation(section: Section, other: Section) -> bool:
    return (
        section.proof.letters.bound == other.proof.letters.bound
        and section.problem.latex == other.problem.latex
        and section.problem.fixed == other.problem.fixed
        and section.problem.goal == other.problem.goal
    )
