"""Keep the conditions that SymPy cancels: `sqrt(x - 1)^2` has no value below x = 1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.cancelled import Limit, cancelled, is_ordered
from symrates.problem.counts import counts, facts_on_counts
from symrates.problem.divisors import with_sides_of_poles
from symrates.problem.implied import with_implied_facts
from symrates.problem.messages import shown
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import (
    comparisons,
    is_condition,
    node,
    parts_of,
    substituted,
    symbols_in,
)
from symrates.problem.operators import Index, Inf, Integral, Ranged, Sup
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, may_hold, rules_out

#: The key in `Problem.doubts` under which `_Unstated` is kept, so that a file still opens.
_DOUBT = "a cancelled limit"


class _Unstated(InputError):
    """What was lost differs from term to term, and no condition on the tuning restores it."""


def with_domains(problem: Problem) -> Problem:
    """The evaluated problem, with those conditions and with the facts that it implies."""
    doubts = {key: doubt for key, doubt in problem.doubts.items() if key != _DOUBT}
    try:
        finished = _with_conditions(problem)
    except _Unstated as refusal:
        finished, doubts[_DOUBT] = with_implied_facts(problem), str(refusal)
    return finished if doubts == problem.doubts else replace(finished, doubts=doubts)


def lost_conditions(problem: Problem, tree: sp.Basic) -> list[sp.Basic]:
    """What a written tree needs to have a value, besides what its value needs."""
    found = []
    for limit in cancelled(problem.evaluator, tree):
        try:
            found += _conditions(problem, limit, tree)
        except _Unstated:
            if any(_is_tuned(problem, x) for x in (limit.argument, *limit.ranges)):
                raise _Unstated(
                    f"a log or a root cancels, and with it the condition "
                    f"{shown(plain(limit.condition))} on each term: write the simplified formula, "
                    "and state what it needs as a condition"
                ) from None
    return list(dict.fromkeys(found))


def _with_conditions(problem: Problem) -> Problem:
    """One on the tuning is required. Any other is assumed, unless `assume` rules it out."""
    for formula in problem.stated if problem.has(Sup | Inf) or problem.recursion else ():
        running = [problem.index] if formula in problem.recursion else []
        _refuse_powers_of_zero(problem, formula.written, running, set())
    _refuse_roots_before_zero(problem)
    of_cost = lost_conditions(problem, problem.cost.written) if problem.cost else []
    alternatives = [f for f in problem.require if f.written.has(sp.Or)]
    always = (f.written for f in (*problem.require, *problem.recursion) if f not in alternatives)
    trees = [problem.bound.written, *(c for tree in always for c in comparisons(tree))]
    lost = dict.fromkeys(c for tree in trees for c in lost_conditions(problem, tree))
    assume = tuple(_guarded(problem, f) for f in problem.assume)
    require = tuple(_guarded(problem, f) if f in alternatives else f for f in problem.require)
    known = [f.value for f in require]
    require += tuple(Formula(c, c) for c in lost if _is_tuned(problem, c) and c not in known)
    problem = with_sides_of_poles(replace(problem, assume=assume, require=require))
    problem = with_implied_facts(problem)
    for condition in (*lost, *of_cost):
        if _is_tuned(problem, condition) or not _may_fail(problem, condition):
            continue
        fact = (Formula(condition, condition),)
        if not rules_out(problem, facts_of(problem), condition):
            problem = replace(problem, assume=problem.assume + fact, implied=problem.implied + fact)
        elif condition in lost:  # a cost limits only the search for the cheapest tuning
            problem = replace(problem, require=problem.require + fact)
    return problem


def _refuse_powers_of_zero(
    problem: Problem, tree: sp.Basic, indices: list[sp.Symbol | None], seen: set[sp.Basic]
) -> None:
    """These indices are positive symbols though they start at 0, so SymPy makes 0^t vanish."""
    if tree in seen:
        return
    seen.add(tree)
    if isinstance(tree, Sup | Inf) and problem.evaluate(tree.low) == 0:
        _refuse_powers_of_zero(problem, tree.body, [*indices, tree.index], set())
    if tree.is_Pow and indices and problem.evaluate(tree.base) == 0:
        exponent = problem.evaluate(tree.exp)
        if exponent != 0 and exponent.xreplace(dict.fromkeys(indices, sp.S.Zero)) == 0:
            raise _Unstated(f"{shown(plain(tree))} is 0^0 at the index 0: write that term apart")
    meaning = problem.evaluator.meaning(tree)
    for part in tree.args if meaning is None else [meaning]:
        _refuse_powers_of_zero(problem, part, indices, seen)


def _refuse_roots_before_zero(problem: Problem) -> None:
    """The running index is a positive symbol, so SymPy writes sqrt(t^2) as t even from t = -2."""
    terms = (x for step in problem.recursion for x in step.value.atoms(AppliedUndef))
    if problem.index is None or not any(x.args[0].is_number and x.args[0] < 0 for x in terms):
        return
    signed = {problem.index: sp.Dummy(real=True)}
    steps = (problem.evaluator.written_out(step.written) for step in problem.recursion)
    for root in (x for step in steps for x in parts_of(step) if x.is_Pow):
        has_bars = problem.evaluate(substituted(root, signed)).has(sp.Max)
        if has_bars and not problem.evaluate(root).has(sp.Max):
            raise _Unstated(
                f"{shown(plain(root))} is taken at a negative index: shift the index to start at 0"
            )


def _guarded(problem: Problem, formula: Formula) -> Formula:
    """Each comparison with its own conditions, since under `or` one need not have a value."""
    lost = {c: lost_conditions(problem, c) for c in comparisons(formula.written)}

    def guarded(tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, sp.And | sp.Or):
            return node(tree.func, [*map(guarded, tree.args)])
        return node(sp.And, [*lost.get(tree, ()), problem.evaluate(tree)])

    return replace(formula, value=guarded(formula.written)) if any(lost.values()) else formula


def _conditions(problem: Problem, limit: Limit, tree: sp.Basic) -> list[sp.Basic]:
    """The limit with no index: at the ends of its ranges, unless one of them is empty."""
    limits, empty = [limit], []
    for whole in limit.ranges:
        first, last = _ends(problem, whole)
        none = node(sp.Lt, [last, first])
        if whole.is_discrete and _may_hold(problem, none):
            if not any(isinstance(x, Index) for x in symbols_in(none)):
                empty.append(none)
            elif any(whole.index in symbols_in(x.argument) for x in limits):
                raise _Unstated
        limits = [end for x in limits for end in _at_ends(x, whole, first, last)]
    found = [x.condition for x in limits if not _is_among_the_steps(problem, x, tree)]
    return [node(sp.Or, [c, *empty]) for c in found if _may_fail(problem, c)]


def _ends(problem: Problem, whole: Ranged) -> tuple[sp.Expr, sp.Expr]:
    """The first and the last value of the index."""
    integers = {x: sp.Dummy(integer=True) for x in counts(problem)}

    def rounded(end: sp.Expr, head: type) -> sp.Expr:
        is_reached = not whole.is_discrete or end.is_infinite or end.xreplace(integers).is_integer
        return end if is_reached else node(head, [end])

    return rounded(whole.low, sp.ceiling), rounded(whole.high, sp.floor)


def _at_ends(limit: Limit, whole: Ranged, first: sp.Expr, last: sp.Expr) -> Iterator[Limit]:
    """What is monotone in the index is least at an end."""
    argument, index = limit.argument, whole.index
    if index not in symbols_in(argument):
        yield limit
        return
    slope = sp.nan if argument.has(AppliedUndef, Ranged) else argument.diff(index)
    is_line = argument.is_polynomial(index) and not slope.has(index, sp.nan)
    if not (is_line or slope.is_positive or slope.is_negative):
        raise _Unstated
    ends = [first, last]
    if is_ordered(whole) and (slope.is_positive or slope.is_negative):
        ends = [first if slope.is_positive else last]
    for end in ends:
        least = argument.xreplace({index: end})
        if least.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I):
            raise _Unstated
        # One point does not count in an integral.
        yield Limit(least, limit.is_strict and not isinstance(whole, Integral))


def _is_among_the_steps(problem: Problem, limit: Limit, tree: sp.Basic) -> bool:
    """Whether the recursion states it. Of the other limits on each step, only a schedule's do."""
    argument, index = limit.argument, problem.index
    steps = (c for f in problem.recursion for c in comparisons(f.value) if c.rel_op in ("<=", ">="))
    if any(c.gts - c.lts == argument for c in steps):
        return True
    rest = argument.xreplace({x.func(index): sp.Dummy() for x in problem.schedules})
    is_size = index in (problem.scale_symbol, *problem.keep)
    is_step = is_condition(tree) and any(f.written.has(tree) for f in problem.recursion)
    if rest.has(AppliedUndef) or (index in symbols_in(rest) and (is_step or not is_size)):
        raise _Unstated
    return False


def _is_tuned(problem: Problem, tree: sp.Basic) -> bool:
    return not symbols_in(tree).isdisjoint(problem.tune) or tree.has(AppliedUndef)


def _may_fail(problem: Problem, condition: sp.Basic) -> bool:
    """One on the tuning is always kept. Others, such as `log(n) >= 0`, mostly go without saying."""
    return _is_tuned(problem, condition) or _may_hold(problem, node(sp.Not, [condition]))


def _may_hold(problem: Problem, condition: sp.Basic) -> bool:
    return may_hold(problem, [*facts_of(problem), *facts_on_counts(problem)], condition)
