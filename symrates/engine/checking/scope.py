"""What a claim is about: the constants that it names, and the region that it speaks of."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import sympy as sp

from symrates.kernel.exact.premises import denied
from symrates.problem.exponent_counts import NAMES_OF_COUNTS, counts_in_exponents
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import (
    at_least,
    comparisons,
    conjuncts,
    node,
    parts_of,
    plus_and_minus,
)
from symrates.problem.numbers import sign_of
from symrates.problem.operators import MIRRORED, UpToConstant
from symrates.problem.signs import signed_symbols, without_infinity
from symrates.prose import Reason, chain

_OUTSIDE = (
    "{} reaches outside the range of the problem, where {}; the claim was judged only inside it"
)
_ORDERINGS = ("<", "<=", ">", ">=")


def _outside_exponents(tree: sp.Basic) -> set[sp.Symbol]:
    if tree.is_Symbol or isinstance(tree, sp.exp):
        return {tree} if tree.is_Symbol else set()
    members = tree.args[:1] if tree.is_Pow else tree.args
    return set().union(*(_outside_exponents(member) for member in members))


def own_symbols(problem: Problem) -> set[sp.Symbol | None]:
    """All but the constants that a claim brings with it."""
    roles = (problem.tune, problem.keep, problem.parameters, problem.constants)
    return {problem.scale_symbol, problem.target, problem.index}.union(*roles)


def parameters_in_factors(problem: Problem, rate: sp.Expr) -> set[sp.Symbol]:
    """The parameters that stand as s does in s*n^(-s) or 2^s*n^(-s), and not in (L/n)^s."""
    parameters = set(problem.parameters)
    factors = (f for term in sp.Add.make_args(rate) for f in sp.Mul.make_args(term))
    alone = [f.free_symbols for f in factors if f.free_symbols <= parameters]
    return (parameters & _outside_exponents(rate)).union(*alone)


def provisos(problem: Problem, formulas: list[sp.Expr]) -> list[list[sp.Basic]]:
    """What an author takes for granted: a scale of at least 1, and no division by 0."""
    sizes: list[list[sp.Basic]] = []
    if problem.scale is not None:
        relations = (sp.Ge, sp.Gt) if problem.scale_grows else (sp.Le, sp.Lt)
        sizes = [[node(relation, [problem.scale_symbol, sp.S.One])] for relation in relations]
    divisors = _has_value(formulas)
    return [*sizes, *([*divisors, *size] for size in ([], *sizes) if divisors)]


def _has_value(formulas: list[sp.Expr]) -> list[sp.Basic]:
    """That each difference which divides, as b - a does in 1/(b - a)^2, is not 0."""
    powers = {p for formula in formulas for p in formula.atoms(sp.Pow) if p.exp.is_negative}
    divisors = {p.base for p in powers if p.base.is_Add and p.base.is_zero is None}
    return [node(sp.Ne, plus_and_minus(d)) for d in sorted(divisors, key=str)]


def counts_too_small(problem: Problem, values: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Basic]:
    """That each count is at least 1, or 2 under a log, if the values break one of these limits."""
    counts = [x for x in (*problem.keep, *problem.constants) if x.name in {*NAMES_OF_COUNTS, "d"}]
    steps = counts_in_exponents(problem)
    counts += [x for x in problem.parameters if x in steps and x.name in NAMES_OF_COUNTS]
    least = {x: sp.Integer(2 if problem.bound.value.has(sp.log(x)) else 1) for x in counts}
    # A value may be a function of something that goes to infinity.
    far = {x: v.subs(dict.fromkeys(v.free_symbols, 1e9)) for x, v in values.items() if x in least}
    is_broken = any((least[x] - value).is_positive for x, value in far.items())
    return [node(sp.Ge, [x, limit]) for x, limit in least.items() if is_broken]


def factors_too_small(claim: Claim, values: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Basic]:
    """That b > a if the claim's factor b - a is negative at the values; K >= 2 if log(K) is 0."""
    parts = [x for formula in claim.statements.values() for x in parts_of(formula.value)]
    arguments = dict.fromkeys(x.args[0] for x in parts if isinstance(x, sp.log))
    doubled = [at_least(x, 2) for x in arguments if (x.xreplace(values) - 1).is_nonpositive]
    factors = dict.fromkeys(f.as_base_exp()[0] for x in parts if x.is_Mul for f in x.args)
    negative = (x for x in factors if x.is_Add and x.xreplace(values).is_negative)
    return [*(node(sp.Gt, plus_and_minus(x)) for x in negative), *doubled]


def _named(tree: sp.Basic, moving: set[sp.Symbol | None]) -> set[sp.Symbol]:
    """A constant in an exponent is named if, as in 2^sigma, the power is itself a constant."""
    if tree.is_Symbol or not tree.free_symbols & moving:
        return tree.free_symbols
    members = tree.args[:1] if tree.is_Pow else tree.args
    return set().union(*(_named(member, moving) for member in members))


def widened(problem: Problem, claim: Claim, rate: sp.Expr) -> tuple[Problem, tuple[sp.Symbol, ...]]:
    """The problem in which a claimed rate is judged, and the constants that the rate names.

    A constant that `when` ties to the scale, the target or a kept symbol is kept.
    """
    constants = set(problem.constants) - set(problem.hidden)
    moving = {*problem.keep, problem.scale_symbol, problem.target}
    ties = [c.free_symbols for c in comparisons(claim.when.value)]
    kept: set[sp.Symbol] = set()
    for _ in ties:
        kept = constants & set().union(*(tie for tie in ties if tie & (moving | kept)))
    named = constants & _named(rate, moving) - kept
    if problem.scale is None:
        kept, named = kept | named, set()
    # To the rate the target is a constant, on which its hidden factor must not depend.
    known = [Formula(c, c) for c in conjuncts(claim.when.value) if problem.target not in c.atoms()]
    wider = replace(
        problem,
        keep=(*problem.keep, *sorted(kept, key=str)),
        constants=tuple(x for x in problem.constants if x not in kept),
        assume=(*problem.assume, *known) if kept else problem.assume,
    )
    return wider if kept else problem, tuple(sorted(named, key=str))


def in_terms_of(problem: Problem, key: str) -> Problem:
    """The problem with the limit in which a statement is meant: a complexity is in the target."""
    if key != "complexity" or problem.target is None:
        return problem
    assume = tuple(f for f in problem.assume if not f.value.has(problem.scale_symbol))
    if problem.keep:
        return replace(problem, keep=(*problem.keep, problem.target), assume=assume)
    return replace(problem, scale=1 / problem.target, assume=assume)


def overreach(problem: Problem, claim: Claim, is_met: Callable[[list[sp.Basic]], bool]) -> str:
    """A sentence, if `when` gives a symbol a limit that lies outside its assumed range.

    `is_met` tells whether some values may meet all of some conditions.
    """
    assumed = [c for formula in problem.assume for c in conjuncts(formula.value)]
    when = without_infinity(claim.when.value)
    for comparison in comparisons(claim.when.written):
        if -sp.oo in comparison.args:
            for symbol in (side for side in comparison.args if side.is_positive):
                return Reason.of(_OUTSIDE, comparison, chain(symbol, ">", sp.S.Zero))
    for comparison in comparisons(when):
        for weakened in _weakened(problem, comparison, assumed, when, is_met):
            return Reason.of(_OUTSIDE, comparison, weakened)
        for symbol, relation, limit in _limit(comparison):
            known = [entry[1:] for c in assumed for entry in _limit(c) if entry[0] == symbol]
            known += [(">", sp.S.Zero)] if symbol.is_positive else []
            for other, end in known:
                # A strict limit may lie on an open end of the range.
                closed = other + "=" if relation in ("<", ">") and other in ("<", ">") else other
                if (
                    relation != "!="
                    and other[0] in "<>"
                    and not sp.Rel(sign_of(limit - end) or 0, 0, closed)
                ):
                    return Reason.of(_OUTSIDE, comparison, chain(symbol, other, end))
    return ""


def _weakened(
    problem: Problem,
    comparison: sp.Basic,
    assumed: list[sp.Basic],
    when: sp.Basic,
    is_met: Callable[[list[sp.Basic]], bool],
) -> Iterator[sp.Basic]:
    """The limits that a comparison of several symbols moves out, as s >= d/2 does s >= d."""
    if len(comparison.free_symbols) < 2 or comparison.rel_op not in _ORDERINGS:
        return
    for symbol in signed_symbols([comparison], problem.evaluator):
        if symbol.is_positive:
            yield node(sp.Gt, [symbol, sp.S.Zero])
    for limit in assumed:
        is_ordering = getattr(limit, "rel_op", None) in _ORDERINGS
        if is_ordering and limit.free_symbols == comparison.free_symbols:
            others = [c for c in assumed if c is not limit]
            is_idle = not is_met([*assumed, denied(comparison)])
            if is_idle and is_met([*others, when, denied(limit)]):
                yield limit


def _limit(comparison: sp.Basic) -> Iterator[tuple[sp.Symbol, str, sp.Expr]]:
    """A comparison that is linear in a single symbol, solved for it."""
    is_literal = comparison.is_Relational and not isinstance(comparison, UpToConstant)
    if is_literal and len(comparison.free_symbols) == 1:
        (symbol,) = comparison.free_symbols
        offset, term = (comparison.lhs - comparison.rhs).as_independent(symbol, as_Add=True)
        if (slope := term / symbol).is_number and slope:
            relation = comparison.rel_op if slope > 0 else MIRRORED[comparison.rel_op]
            yield symbol, relation, -offset / slope
