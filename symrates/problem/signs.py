"""Which symbols `assume` lets be zero or negative. All others are positive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import sympy as sp
from sympy.core.relational import Relational

from symrates.errors import InputError
from symrates.problem.evaluate import Evaluator
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import (
    comparisons,
    is_condition,
    negated,
    node,
    rebuilt,
    renamed,
    symbols_in,
)
from symrates.problem.operators import MIRRORED

_OO = sp.Symbol("oo", positive=True)


def with_signs(problem: Problem, own: Mapping[str, sp.Symbol]) -> Problem:
    """Make real the symbols that `assume`, or the caller's own assumptions, let be non-positive."""
    _refuse_negative_tunings(problem)
    always = {*problem.tune, *problem.define, problem.scale_symbol, problem.index, problem.target}
    stated = []
    for name, theirs in own.items():
        symbol = sp.Symbol(name, positive=True)
        if theirs.is_positive or (symbol in always and not theirs.is_nonpositive):
            always.add(symbol)
        elif symbol in always:
            raise InputError(f"{name} must be positive, but its SymPy symbol is not")
        elif theirs.is_nonnegative or theirs.is_nonpositive:
            lower = sp.Eq if theirs.is_zero else sp.Ge
            upper = sp.Lt if theirs.is_negative else sp.Le
            fact = node(lower if theirs.is_nonnegative else upper, [symbol, sp.S.Zero])
            stated.append(Formula(fact, fact))
    if stated:
        problem = replace(problem, assume=(*problem.assume, *stated))
    signed = signed_symbols((fact.written for fact in problem.assume), problem.evaluator) - always
    real = {symbol.name: sp.Symbol(symbol.name, real=True) for symbol in signed}

    def internal(symbol: sp.Symbol) -> sp.Symbol:
        return real.get(symbol.name, symbol)

    if real:
        problem = replace(
            problem.map_trees(lambda _, tree: renamed(tree, internal)),
            keep=tuple(map(internal, problem.keep)),
            declared_constant=tuple(map(internal, problem.declared_constant)),
        )
    # In a claim's `when`, -oo < s may reach outside the range of s, which `check` must see.
    problem = problem.map_trees(lambda key, x: x if key[0] == "claim" else without_infinity(x))
    pairs = [(internal(sp.Symbol(name, positive=True)), theirs) for name, theirs in own.items()]
    differing = {ours: theirs for ours, theirs in pairs if ours != theirs}
    return replace(problem, own_symbols=differing) if differing else problem


def _refuse_negative_tunings(problem: Problem) -> None:
    """`x > -3` asks for negative x too, where the optimum over positive x would be wrong."""
    conditions = [fact.written for fact in (*problem.require, *problem.assume)]
    limits = list(_limits(conditions, problem.evaluator))
    negative = [x for x, sign, limit in limits if sign[0] == ">" and limit.is_extended_negative]
    for symbol, sign, limit in limits:
        if symbol in problem.tune and sign in ("<", "<=", "==") and limit.is_extended_nonpositive:
            raise InputError(
                f"{symbol} is required to be 0 or negative, but tuned symbols are positive; "
                f"change its sign, or shift it so that its range starts at 0"
            )
    negative += [size.args[0] for condition in conditions for size in condition.atoms(sp.Abs)]
    for symbol in (x for x in negative if x in problem.tune):
        raise InputError(
            f"{symbol} has a negative lower limit, but tuned symbols are positive; "
            f"shift {symbol} so that its range starts at 0"
        )


def with_infinity(problem: Problem) -> Problem:
    """`oo` is infinity if it stands only as in `-oo < s < oo`. Otherwise it is a symbol."""
    if "oo" not in problem.symbols:
        return problem

    def read(tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, Relational) and tree.rel_op in ("<", "<=", ">", ">="):
            spelt = {_OO: sp.oo, negated(_OO): -sp.oo}
            changed = node(tree.func, [spelt.get(side, side) for side in tree.args])
            return changed if _always_holds(changed) and changed.free_symbols else tree
        return rebuilt(tree, read) if is_condition(tree) else tree

    changed = problem.map_trees(lambda _, tree: read(tree))
    return problem if "oo" in changed.symbols or _OO in problem.tune else changed


def _always_holds(comparison: Relational) -> bool:
    low, high = comparison.args if comparison.rel_op[0] == "<" else comparison.args[::-1]
    is_order = comparison.rel_op[0] in "<>" and low is not sp.oo and high is not -sp.oo
    return is_order and (low is -sp.oo or high is sp.oo)


def without_infinity(tree: sp.Basic) -> sp.Basic:
    """Every value is finite, so once the signs are known `-oo < s < oo` says nothing more."""
    if isinstance(tree, Relational) and {sp.oo, -sp.oo} & {*tree.args}:
        if not _always_holds(tree):
            raise InputError("values are finite, so this never holds")
        return sp.true
    if not isinstance(tree, sp.And | sp.Or) or not tree.has(sp.oo, -sp.oo):
        return tree
    parts = [part for part in map(without_infinity, tree.args) if part is not sp.true]
    is_true = not parts or (isinstance(tree, sp.Or) and len(parts) < len(tree.args))
    return sp.true if is_true else node(tree.func, parts)


def signed_symbols(assume: Iterable[sp.Basic], evaluator: Evaluator) -> set[sp.Symbol]:
    """The symbols that `s >= 0`, `2*a + 1 > 0`, `a < 0`, `a > -b` or `abs(a) < 1` let be negative.

    `s > k` and `a + b > 0` do not. The trees are on positive symbols.
    """
    assume = list(assume)
    limits = _limits(assume, evaluator)
    in_bars = {size.args[0] for fact in assume for size in fact.atoms(sp.Abs)}
    return {x for x in in_bars if x.is_Symbol} | {
        symbol for symbol, relation, limit in limits if _reaches_zero(relation, limit)
    }


def _limits(
    conditions: Iterable[sp.Basic], evaluator: Evaluator
) -> Iterator[tuple[sp.Symbol, str, sp.Expr]]:
    """Each comparison that can be read as `a*symbol relation limit`, for a number a > 0."""
    for comparison in (c for condition in conditions for c in comparisons(condition)):
        try:
            left, right = map(evaluator.value, comparison.args)
        except InputError:
            continue  # such as sqrt(-a) < 1; it is evaluated again once the signs are known
        relation = comparison.rel_op
        if {left, right} & {sp.oo, -sp.oo}:
            if -sp.oo in (left, right):
                yield from ((side, ">", -sp.oo) for side in (left, right) if side.is_Symbol)
            continue
        is_solved = left.is_Symbol and right.is_Rational
        if len(symbols_in(left) | symbols_in(right)) == 1 and not is_solved:
            left, right = left - right, sp.S.Zero
            readings = [(left, relation, right), (-left, MIRRORED[relation], right)]
        else:
            readings = [(left, relation, right), (right, MIRRORED[relation], left)]
        for side, relation, other in readings:
            if line := _rising_line(side):
                symbol, offset = line
                yield symbol, relation, other - offset if offset else other


def _rising_line(side: sp.Expr) -> tuple[sp.Symbol, sp.Expr] | None:
    """(x, b) if the side is a*x + b for numbers a > 0 and b."""
    if side.is_Symbol:
        return (side, sp.S.Zero) if side.is_positive else None
    terms = [term for term in sp.Add.make_args(side) if not term.is_number]
    if len(terms) != 1:
        return None
    factors = [factor for factor in sp.Mul.make_args(terms[0]) if not factor.is_number]
    if len(factors) == 1 and factors[0].is_Symbol and terms[0].is_positive:
        return factors[0], side - terms[0]
    return None


def _reaches_zero(relation: str, limit: sp.Expr) -> bool:
    if relation == "!=" or (relation == ">" and limit is sp.S.Zero):
        return False
    return bool(limit.is_extended_nonpositive)
