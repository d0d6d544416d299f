"""The inequalities of `recursion`, solved for the latest term. Nothing is estimated here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import Delay, Division, Drain, History, Recursion, Step
from symrates.kernel.recursion.kinds import scheduled as scheduled
from symrates.kernel.setting import conjuncts
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.operators import Index, Ranged, Sum, UpToConstant
from symrates.problem.plain import plain

#: A sum of `coefficient * term^power`, by term and power. The free part has the key FREE.
Powers: TypeAlias = dict[tuple[sp.Expr, sp.Expr], sp.Expr]
FREE = (sp.S.One, sp.S.One)


def sequence_terms(problem: Problem, tree: sp.Basic) -> set[AppliedUndef]:
    """The terms in it of sequences that are not schedules."""
    schedules = {schedule.func for schedule in problem.schedules}
    return {term for term in tree.atoms(AppliedUndef) if term.func not in schedules}


def recursion_of(problem: Problem) -> Recursion:
    relations = tuple(c for formula in problem.recursion for c in conjuncts(formula.value))
    return _read(relations, problem.index, frozenset(s.func for s in problem.schedules))


def has_rough_start(problem: Problem) -> bool:
    """Whether a start is known only up to a constant factor."""
    return any(formula.value.has(UpToConstant) for formula in problem.recursion)


def first_index(problem: Problem) -> sp.Expr:
    """The first index at which a schedule is used, or else at which the recursion holds."""
    recursion = recursion_of(problem) if problem.recursion else None
    if not isinstance(recursion, Step):
        sums = (x for x in problem.bound.value.atoms(Ranged) if x.low.is_Integer)
        return min((x.low for x in sums), default=sp.S.One if recursion else sp.S.Zero)
    terms = (x for c in recursion.coefficients for x in c.atoms(AppliedUndef))
    used = [recursion.at(term.args[0], recursion.first) for term in terms]
    return min((x for x in used if x.is_Integer), default=recursion.first + recursion.lag)


@lru_cache(maxsize=32)
def _read(
    relations: tuple[sp.Basic, ...], index: sp.Symbol | None, schedules: frozenset[object]
) -> Recursion:
    def terms_of(tree: sp.Basic) -> list[AppliedUndef]:
        return sorted((x for x in tree.atoms(AppliedUndef) if x.func not in schedules), key=str)

    for relation in relations:
        if not relation.is_Relational or relation.rel_op == "!=" or not terms_of(relation):
            raise Obstacle(f"{plain(relation)} is not an inequality between terms of a sequence")
    # That a term is not negative goes without saying.
    relations = tuple(c for c in relations if not _says_not_negative(c))
    running = [c for c in relations if any(x.has(index) for x in terms_of(c))] if index else []
    if index is None or len(running) != 1:
        raise Obstacle(
            f"the recursion has {len(running)} inequalities that run over the index, and the rules "
            "take one: combine them into one for a single potential"
        )
    (relation,) = running
    if isinstance(relation, UpToConstant):
        raise Obstacle(
            f"the constant that {plain(relation)} hides is multiplied at each step, and so sets "
            "the rate: write <=, with O(...) around the terms whose constant does not matter"
        )
    t = Index(index.name, real=True)
    small, large = relation.args[::-1] if relation.rel_op[0] == ">" else relation.args
    slack = (large - small).xreplace({index: t})
    terms = terms_of(slack)
    starts = [_start(c, terms_of(c)) for c in relations if c is not relation]
    if sums := [x for x in slack.atoms(Ranged) if terms_of(x)]:
        return _history(relation, t, slack, sums[0], starts)
    powers = _powers(slack, set(terms))
    shifts = [x.args[0] - t for x in terms]
    if not all(shift.is_Integer for shift in shifts):
        return _division(relation, t, powers, starts)
    if len({x.func for x in terms}) == 1 and max(shifts) - min(shifts) > 1:
        return _delay(relation, t, powers, starts)
    return _step(relation, t, powers, starts)


def _says_not_negative(relation: sp.Basic) -> bool:
    small, large = relation.args[::-1] if relation.rel_op[0] == ">" else relation.args
    return relation.rel_op in ("<=", ">=") and small == 0 and isinstance(large, AppliedUndef)


def _start(relation: sp.Basic, terms: list[AppliedUndef]) -> tuple[AppliedUndef, sp.Expr]:
    sides = {"<": [relation.args], ">": [relation.args[::-1]]}
    for term, value in sides.get(relation.rel_op[0], [relation.args, relation.args[::-1]]):
        if terms == [term] and term.args[0].is_Integer and not value.has(term):
            return term, value
    raise Obstacle(f"{plain(relation)} is not a start, such as {terms[0].func}(0) <= D")


def _powers(tree: sp.Expr, terms: set[AppliedUndef]) -> Powers:
    """The tree multiplied out in the terms alone."""
    if not tree.has(*terms):
        return {FREE: tree}
    if tree in terms:
        return {(tree, sp.S.One): sp.S.One}
    total: Powers = {}
    if tree.is_Add:
        for key, coefficient in (x for part in tree.args for x in _powers(part, terms).items()):
            total[key] = total.get(key, 0) + coefficient
        return {key: coefficient for key, coefficient in total.items() if coefficient != 0}
    if tree.is_Mul:
        for choice in product(*(_powers(factor, terms).items() for factor in tree.args)):
            keys = [key for key, _ in choice if key != FREE]
            if len({term for term, _ in keys}) > 1:
                raise Obstacle(f"no rule takes a product of two terms, as in {plain(tree)}")
            key = (keys[0][0], sp.Add(*(power for _, power in keys))) if keys else FREE
            total[key] = total.get(key, 0) + sp.Mul(*(c for _, c in choice))
        return total
    if tree.is_Pow and not tree.exp.has(*terms) and len(base := _powers(tree.base, terms)) == 1:
        (((term, power), coefficient),) = base.items()
        return {(term, power * tree.exp): coefficient**tree.exp}
    raise Obstacle(f"the rules take sums of powers of the terms, and {plain(tree)} is not one")


def _step(
    relation: sp.Basic, t: Index, powers: Powers, starts: list[tuple[AppliedUndef, sp.Expr]]
) -> Step:
    shifts = {term: term.args[0] - t for term, _ in powers.keys() - {FREE}}
    pairs = [(a, b) for a in shifts for b in shifts if a.func == b.func and shifts[a] > shifts[b]]
    if len(pairs) != 1 or shifts[pairs[0][0]] - shifts[pairs[0][1]] != 1:
        raise Obstacle(
            f"{plain(relation)} does not lead from one term of one sequence to the next: combine "
            "the sequences into one potential"
        )
    after, now = pairs[0]
    degrees = [k for term, k in powers if term == after and k.is_Rational and k > 0]
    degree = sp.S.One if 1 in degrees else min(degrees, default=sp.S.One)
    powers = {(x, k / degree if x.func == now.func else k): c for (x, k), c in powers.items()}
    divisor = -powers.get((after, sp.S.One), sp.S.Zero)
    is_equality = relation.rel_op == "=="
    if divisor == 0 or (divisor.is_negative and not is_equality):
        raise Obstacle(f"{plain(relation)} does not bound {plain(after)} itself from above")

    def moved(formula: sp.Expr) -> sp.Expr:
        return formula.xreplace({t: t - shifts[now]})

    rest = {key: moved(c / divisor) for key, c in powers.items() if key != (after, 1)}
    factor, noise = rest.pop((now, sp.S.One), sp.S.Zero), rest.pop(FREE, sp.S.Zero)
    divisor = moved(-divisor if divisor.is_negative else divisor)
    step = Step(
        now.func,
        t,
        sp.S.Zero,
        sp.S.One,
        factor,
        noise,
        divisor=divisor,
        degree=degree,
        lag=-shifts[now],
    )
    for (term, power), coefficient in rest.items():
        if power.has(t) or (step.pull != 0 if term.func == now.func else step.drain):
            raise Obstacle(
                f"{plain(relation)} may hold one other power of {now.func} and one other sequence, "
                "each to a fixed power"
            )
        if term.func == now.func:
            step = replace(step, pull=-coefficient, power=power, is_implicit=term == after)
        else:
            drain = Drain(term.func, shifts[term] - shifts[now], power, -coefficient)
            step = replace(step, drain=drain)
    if len(starts) > 1 or any(term.func != now.func for term, _ in starts):
        raise Obstacle(f"the recursion takes one start, a bound on a term of {now.func}")
    if starts:
        ((term, start),) = starts
        if start.is_negative:
            raise Obstacle(f"the start {plain(start)} is negative, and no sequence is")
        return replace(
            step, first=term.args[0], start=start**degree, has_start=True, is_equality=is_equality
        )
    return replace(step, first=_first_with_value(step.coefficients, t), is_equality=is_equality)


def _first_with_value(formulas: Sequence[sp.Expr], t: Index) -> sp.Expr:
    """With no start given, the steps begin where 1/t or log(log(t)) has a value."""
    for first in map(sp.Integer, range(3)):
        if not any(c.xreplace({t: first}).has(sp.zoo, sp.nan, sp.oo) for c in formulas):
            return first
    return sp.Integer(3)


def _delay(
    relation: sp.Basic, t: Index, powers: Powers, starts: list[tuple[AppliedUndef, sp.Expr]]
) -> Delay:
    noise = powers.pop(FREE, sp.S.Zero)
    latest = max((term for term, _ in powers), key=lambda term: term.args[0] - t)
    divisor, shift = -powers.pop((latest, sp.S.One), sp.S.Zero), latest.args[0] - t
    if any(power != 1 for _, power in powers) or not _bounds_above(relation, divisor):
        raise Obstacle(
            f"{plain(relation)} does not bound {plain(latest)} by multiples of earlier terms"
        )
    weights = {int(latest.args[0] - x.args[0]): c / divisor for (x, _), c in powers.items()}
    noise = (noise / divisor).xreplace({t: t + 1 - shift})
    indices = sorted(term.args[0] for term, _ in starts)
    if any(term.func != latest.func for term, _ in starts) or (
        indices and (len(set(indices)) < len(indices) or indices[-1] - indices[0] >= max(weights))
    ):
        raise Obstacle(f"the starts must be among the first {max(weights)} terms of {latest.func}")
    first = (
        indices[0] + max(weights) - 1 if starts else _first_with_value([noise], t) + max(weights)
    )
    return Delay(latest.func, t, first, tuple(weights.items()), noise, tuple(v for _, v in starts))


def _history(
    relation: sp.Basic,
    t: Index,
    slack: sp.Expr,
    total: Ranged,
    starts: list[tuple[AppliedUndef, sp.Expr]],
) -> History:
    refusal = Obstacle(
        f"{plain(relation)} does not bound a term by a multiple of a sum over all the terms before "
        "it"
    )
    weight, earlier = total.body.as_independent(AppliedUndef, as_Add=False)
    if not isinstance(total, Sum) or earlier.args != (total.index,) or not total.low.is_Integer:
        raise refusal
    latest, shift, marker = earlier.func(total.high + 1), total.high + 1 - t, sp.Function("S")(t)
    powers = _powers(slack.xreplace({total: marker}), {latest, marker})
    divisor = -powers.pop((latest, sp.S.One), sp.S.Zero)
    if (
        not (shift.is_Integer and _bounds_above(relation, divisor))
        or powers.keys() - {FREE} != {(marker, 1)}
        or any(c.has(AppliedUndef) for c in (divisor, *powers.values()))
        or [term for term, _ in starts] not in ([], [earlier.func(total.low)])
    ):
        raise refusal
    # A part of the weight that holds t belongs to the multiple.
    outer, weight = weight.as_independent(total.index, as_Add=False)
    if weight.has(t):
        raise refusal
    multiple, free = (
        (c / divisor).xreplace({t: t - shift})
        for c in (outer * powers[marker, sp.S.One], powers.get(FREE, sp.S.Zero))
    )
    weight = weight.xreplace({total.index: t})
    sums = Step(marker.func, t, total.low, sp.S.Zero, 1 + weight * multiple, weight * free)
    if starts:
        start = sums.at(weight, total.low) * starts[0][1]
        sums = replace(sums, first=total.low + 1, start=start, has_start=True)
    elif (first := _first_with_value([multiple, free], t)) > total.low or free == 0:
        sums = replace(sums, first=max(first, total.low + 1), start=sp.S.One)
    else:
        sums = replace(sums, has_start=True)
    return History(earlier.func, multiple, weight, free, sums)


def _bounds_above(relation: sp.Basic, divisor: sp.Expr) -> bool:
    return bool(divisor.is_positive or (divisor.is_negative and relation.rel_op == "=="))


def _division(
    relation: sp.Basic, n: Index, powers: Powers, starts: list[tuple[AppliedUndef, sp.Expr]]
) -> Division:
    work = powers.pop(FREE, sp.S.Zero)
    whole = next((term for term, _ in powers if term.args[0] == n), None)
    if whole is None or any(term.func != whole.func or power != 1 for term, power in powers):
        raise Obstacle(
            f"{plain(relation)} does not bound a term at {n} by multiples of earlier ones"
        )
    divisor = -powers.pop((whole, sp.S.One))
    if not _bounds_above(relation, divisor):
        raise Obstacle(f"{plain(relation)} does not bound {plain(whole)} from above")
    if any(term.func != whole.func for term, _ in starts):
        raise Obstacle(f"the base cases must be terms of {whole.func}")
    parts = tuple((term.args[0], count / divisor) for (term, _), count in powers.items())
    bases = tuple((term.args[0], value) for term, value in starts)
    return Division(whole.func, n, parts, work / divisor, bases)
