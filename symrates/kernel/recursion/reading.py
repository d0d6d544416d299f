"""The inequalities of `recursion`, solved for the latest term. Nothing is estimated here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import (
    Delay,
    Division,
    Drain,
    History,
    Iteration,
    Recursion,
    Spare,
    Step,
)
from symrates.kernel.setting import conjuncts
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.operators import Index, Ranged, Sum, UpToConstant
from symrates.problem.plain import plain

#: A sum of `coefficient * term^power`, by term and power. The free part has the key FREE.
Powers: TypeAlias = dict[tuple[sp.Expr, sp.Expr], sp.Expr]
FREE = (sp.S.One, sp.S.One)
#: A term at a fixed index, and its bound.
Start: TypeAlias = tuple[AppliedUndef, sp.Expr]


def sequence_terms(problem: Problem, tree: sp.Basic) -> set[AppliedUndef]:
    """The terms in it of sequences that are not schedules."""
    schedules = {schedule.func for schedule in problem.schedules}
    return {term for term in tree.atoms(AppliedUndef) if term.func not in schedules}


def recursion_of(problem: Problem) -> Recursion:
    relations = tuple(c for formula in problem.recursion for c in conjuncts(formula.value))
    formulas = (problem.bound, *problem.require, *filter(None, [problem.cost]))
    asked = frozenset(x.func for f in formulas for x in f.value.atoms(AppliedUndef))
    return _read(relations, problem.index, frozenset(s.func for s in problem.schedules), asked)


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
    relations: tuple[sp.Basic, ...],
    index: sp.Symbol | None,
    schedules: frozenset[object],
    asked: frozenset[object],
) -> Recursion:
    """`asked` are the sequences that the rest of the problem speaks of."""

    def terms_of(tree: sp.Basic) -> list[AppliedUndef]:
        return sorted((x for x in tree.atoms(AppliedUndef) if x.func not in schedules), key=str)

    for relation in relations:
        if not relation.is_Relational or relation.rel_op == "!=" or not terms_of(relation):
            raise Obstacle(f"{plain(relation)} is not an inequality between terms of a sequence")
    # That a term is not negative goes without saying.
    relations = tuple(c for c in relations if not _says_not_negative(c))
    running = [c for c in relations if any(x.has(index) for x in terms_of(c))] if index else []
    asides = [c for c in running if len(running) > 1 and _is_aside(c, index, terms_of(c))]
    if index is None or len(running) - len(asides) != 1:
        raise Obstacle(
            f"the recursion has {len(running)} inequalities that run over the index, and the rules "
            "take one: combine them into one for a single potential"
        )
    (relation,) = (c for c in running if c not in asides)
    if isinstance(relation, UpToConstant):
        raise Obstacle(
            f"the constant that {plain(relation)} hides is multiplied at each step, and so sets "
            "the rate: write <=, with O(...) around the terms whose constant does not matter"
        )
    t = Index(index.name, real=True)
    small, large = _without_root(*_sides(relation))
    slack = (large - small).xreplace({index: t})
    terms = terms_of(slack)
    starts = [_start(c, terms_of(c)) for c in relations if c not in running]
    shifts = [x.args[0] - t for x in terms]
    is_alone = len({x.func for x in terms}) == 1
    if sums := [x for x in slack.atoms(Ranged) if terms_of(x)]:
        other: Recursion = _history(relation, t, slack, sums[0], starts)
    elif not all(shift.is_Integer for shift in shifts):
        other = _division(relation, t, _powers(slack, set(terms)), starts)
    elif is_alone and max(shifts) - min(shifts) > 1:
        other = _delay(relation, t, _powers(slack, set(terms)), starts)
    else:
        is_rough = any(isinstance(c, UpToConstant) for c in relations)
        iteration = None if asides else _iteration(relation, t, slack, starts, is_rough=is_rough)
        limits = {a.func: b.xreplace({index: t}) for a, b in map(_sides, asides)}
        try:
            simple, rivals = _with_one_power(slack, terms, t)
            step = _step(relation, t, _powers(simple, set(terms)), starts, limits, asked)
            if rivals and (step.drain is None or step.spares or step.divisor != 1):
                raise Obstacle(f"the rules take sums of powers, and {plain(relation)} is not one")
            step = replace(step, drain=step.drain and replace(step.drain, rivals=rivals))
        except Obstacle:
            if iteration is None:
                raise
            return iteration
        if len(limits) < len(asides):
            raise Obstacle("beside the step, the rules take one more inequality for each sequence")
        return iteration if iteration and not _has_own_rule(step) else step
    if asides:
        raise Obstacle(f"no rule uses {plain(asides[0])} beside {plain(relation)}")
    return other


def _sides(relation: sp.Basic) -> tuple[sp.Expr, sp.Expr]:
    """The smaller side first."""
    small, large = relation.args[::-1] if relation.rel_op[0] == ">" else relation.args
    return small, large


def _without_root(small: sp.Expr, large: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """`r(t) <= c*sqrt(r(t) - r(t + 1))`, with both sides squared."""
    (a, term), (b, root) = (x.as_independent(AppliedUndef, as_Add=False) for x in (small, large))
    (term, k), (gap, power) = term.as_base_exp(), root.as_base_exp()
    is_root = gap.is_Add and power.is_positive and not power.is_Integer
    if is_root and isinstance(term, AppliedUndef) and (a / b).is_positive and b.is_positive:
        return (a / b) ** (1 / power) * term ** (k / power), gap
    return small, large


def _says_not_negative(relation: sp.Basic) -> bool:
    small, large = _sides(relation)
    return relation.rel_op in ("<=", ">=") and small == 0 and isinstance(large, AppliedUndef)


def _is_aside(relation: sp.Basic, index: sp.Symbol | None, terms: list[AppliedUndef]) -> bool:
    """Whether it is `u(t) <= f(t)`, or says that a sequence never rises."""
    small, large = _sides(relation)
    if relation.rel_op not in ("<=", ">=") or small not in terms:
        return False
    if large in terms:
        return large.func == small.func and small.args[0] - large.args[0] == 1
    return small.args == (index,) and not large.has(AppliedUndef)


def _start(relation: sp.Basic, terms: list[AppliedUndef]) -> Start:
    is_ordered = relation.rel_op[0] in "<>"
    for term, value in [_sides(relation)] if is_ordered else [relation.args, relation.args[::-1]]:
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


def _with_one_power(
    slack: sp.Expr, terms: list[AppliedUndef], t: Index
) -> tuple[sp.Expr, tuple[tuple[sp.Expr, sp.Expr], ...]]:
    """With one member in place of `min(a*e, b*e^2)` or `e^2/(a + b*e)`; and the other members."""
    for part in sp.Add.make_args(slack):
        inner = [term for term in terms if part.has(term)]
        if len(inner) != 1 or sum(term.func == inner[0].func for term in terms) > 1:
            continue
        (e,), rivals = inner, []
        for factor in (x for x in sp.Mul.make_args(part) if x.has(e)):
            if isinstance(factor, sp.Min):
                rivals = [-part / factor * member for member in factor.args]
            elif factor.is_Pow and factor.exp == -1 and factor.base.is_Add:
                rivals = [-part / factor / member for member in factor.base.args]
        pairs = [rival.as_coeff_exponent(e) for rival in rivals]
        is_alone = not (slack - part).has(e)
        if pairs and is_alone and not any(x.has(t, AppliedUndef) for pair in pairs for x in pair):
            return slack - part - rivals[0], tuple(pairs[1:])
    return slack, ()


def _step(
    relation: sp.Basic,
    t: Index,
    powers: Powers,
    starts: list[Start],
    limits: dict[object, sp.Expr],
    asked: frozenset[object],
) -> Step:
    """`limits` holds a bound on every term of some sequences: a formula, or the term before."""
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
    step = Step(now.func, t, sp.S.Zero, sp.S.One, factor, noise, degree=degree, lag=-shifts[now])
    divisor = moved(-divisor if divisor.is_negative else divisor)
    step = replace(step, divisor=divisor, is_equality=is_equality)
    others = [term.func for term, _ in rest if term.func != now.func]
    for (term, power), coefficient in rest.items():
        name, shift, limit = term.func, shifts[term] - shifts[now], limits.get(term.func)
        is_spare = name in others and name not in asked and power.is_positive
        is_bounded = limit is not None and not limit.has(name)
        is_added = not coefficient.could_extract_minus_sign()
        if is_spare and is_bounded and is_added and others.count(name) == 1:
            noise = step.noise + coefficient * step.at(limit, t + shift) ** power
            step = replace(step, noise=noise, spares=(*step.spares, Spare(name, coefficient, True)))
        elif is_spare and (is_bounded or len(others) > 1):
            step = replace(step, spares=(*step.spares, Spare(name, -coefficient, is_bounded)))
        elif power.has(t) or (step.pull != 0 if name == now.func else step.drain):
            raise Obstacle(
                f"{plain(relation)} may hold one other power of {now.func}, and of the other "
                "sequences one that the bound speaks of, each to a fixed power"
            )
        elif name == now.func:
            step = replace(step, pull=-coefficient, power=power, is_implicit=term == after)
        else:
            step = replace(step, drain=Drain(name, shift, power, -coefficient, limit is not None))
    for name, limit in limits.items():
        is_on_drain = step.drain is not None and step.drain.sequence == name
        if name == now.func and not limit.has(t) and not is_equality:
            step = replace(step, ceiling=limit**degree)
        elif not limit.has(name) if is_on_drain else name in (now.func, *asked):
            raise Obstacle(f"no rule uses the bound {plain(limit)} on {name} beside the step")
    return _started(step, starts)


def _started(step: Step, starts: list[Start]) -> Step:
    if len(starts) > 1 or any(term.func != step.sequence for term, _ in starts):
        raise Obstacle(f"the recursion takes one start, a bound on a term of {step.sequence}")
    if not starts:
        step = replace(step, first=_first_with_value(step.coefficients, step.t))
        return step if step.ceiling is None else replace(step, start=step.ceiling, has_start=True)
    ((term, start),) = starts
    if start.is_negative:
        raise Obstacle(f"the start {plain(start)} is negative, and no sequence is")
    start = sp.Min(start**step.degree, *([] if step.ceiling is None else [step.ceiling]))
    return replace(step, first=term.args[0], start=start, has_start=True)


def _has_own_rule(step: Step) -> bool:
    """Those rules are uniform in kept symbols, which the one for an iteration is not."""
    return (
        step.pull == 0
        or step.noise != 0
        or step.factor == 0
        or (step.factor == 1 and not step.is_equality)
    )


def _iteration(
    relation: sp.Basic, t: Index, slack: sp.Expr, starts: list[Start], *, is_rough: bool
) -> Iteration | None:
    """If only two neighbouring terms depend on t, and one power of the later can be solved for."""
    terms = slack.atoms(AppliedUndef)
    if len(terms) != 2 or len({term.func for term in terms}) > 1 or len(starts) > 1:
        return None
    now, after = sorted(terms, key=lambda term: term.args[0] - t)
    x, y = Index("x", positive=True), sp.Dummy(positive=True)
    free, moving = sp.expand_mul(slack.xreplace({now: x, after: y})).as_independent(y, as_Add=True)
    multiple, rest = sp.factor_terms(-moving).as_independent(y, as_Add=False)
    base, power = rest.as_base_exp()
    is_solved = base == y and not power.has(x) and _bounds_above(relation, multiple * power)
    if not is_solved or (free + moving).has(t) or any(term.func != now.func for term, _ in starts):
        return None
    first, start = (starts[0][0].args[0], starts[0][1]) if starts else (sp.S.Zero, None)
    step, is_equality = (free / multiple) ** (1 / power), relation.rel_op == "=="
    return Iteration(now.func, x, step, first, None if is_rough else start, is_equality)


def _first_with_value(formulas: Sequence[sp.Expr], t: Index) -> sp.Expr:
    """With no start given, the steps begin where 1/t or log(log(t)) has a value."""
    for first in map(sp.Integer, range(3)):
        if not any(c.xreplace({t: first}).has(sp.zoo, sp.nan, sp.oo) for c in formulas):
            return first
    return sp.Integer(3)


def _delay(relation: sp.Basic, t: Index, powers: Powers, starts: list[Start]) -> Delay:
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
    starts: list[Start],
) -> History:
    refusal = Obstacle(
        f"{plain(relation)} does not bound a term by a multiple of a sum over all the terms before "
        "it"
    )
    marker = sp.Function("S")(t)
    slack, total = slack.xreplace({total: marker}), _by_term(total)
    weight, earlier = total.body.as_independent(AppliedUndef, as_Add=False)
    if not isinstance(total, Sum) or earlier.args != (total.index,) or not total.low.is_Integer:
        raise refusal
    latest, shift = earlier.func(total.high + 1), total.high + 1 - t
    powers = _powers(slack, {latest, marker})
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


def _by_term(total: Ranged) -> Ranged:
    """The same sum over the index of its terms: that of `W(k - 1) + W(n - k)` is of `2*W(k)`."""
    k, parts, ranges = total.index, [], set()
    for part in sp.Add.make_args(sp.expand_mul(total.body)):
        terms = [*part.atoms(AppliedUndef)]
        shift, rest = terms[0].args[0].as_independent(k, as_Add=True) if terms else (0, 0)
        if len(terms) != 1 or rest not in (k, -k):
            return total
        side = 1 if rest == k else -1
        parts.append(part.xreplace({k: side * (k - shift)}))
        ranges.add(tuple(side * end + shift for end in (total.low, total.high)[::side]))
    body = sp.factor_terms(sp.Add(*parts))
    return total.func(body, k, *ranges.pop()) if len(ranges) == 1 else total


def _bounds_above(relation: sp.Basic, divisor: sp.Expr) -> bool:
    return bool(divisor.is_positive or (divisor.is_negative and relation.rel_op == "=="))


def _division(relation: sp.Basic, n: Index, powers: Powers, starts: list[Start]) -> Division:
    multiples = [term.args[0] / n for term, _ in powers.keys() - {FREE}]
    if (widest := max([1, *(x for x in multiples if x.is_Integer)])) > 1:  # as in W(2*n) <= ...
        shrunk = {n: n / widest}
        powers = {(x.xreplace(shrunk), k): c.xreplace(shrunk) for (x, k), c in powers.items()}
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
