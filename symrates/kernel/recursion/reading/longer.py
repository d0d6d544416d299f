"""Recursions that reach further back than one term."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import (
    Delay,
    Division,
    History,
    Step,
)
from symrates.kernel.recursion.reading.powers import (
    FREE,
    Powers,
    Start,
    bounds_above,
    first_with_value,
    powers_of,
)
from symrates.obstacles import Obstacle
from symrates.problem.operators import Index, Ranged, Sum
from symrates.problem.plain import plain


def delay_of(relation: sp.Basic, t: Index, powers: Powers, starts: list[Start]) -> Delay:
    noise = powers.pop(FREE, sp.S.Zero)
    latest = max((term for term, _ in powers), key=lambda term: term.args[0] - t)
    divisor, shift = -powers.pop((latest, sp.S.One), sp.S.Zero), latest.args[0] - t
    if any(power != 1 for _, power in powers) or not bounds_above(relation, divisor):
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
    first = indices[0] + max(weights) - 1 if starts else first_with_value([noise], t) + max(weights)
    return Delay(latest.func, t, first, tuple(weights.items()), noise, tuple(v for _, v in starts))


def history_of(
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
    powers = powers_of(slack, {latest, marker})
    divisor = -powers.pop((latest, sp.S.One), sp.S.Zero)
    if (
        not (shift.is_Integer and bounds_above(relation, divisor))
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
    # The user's index starts at 0, so an inequality for r(n + 1) says nothing of r(0).
    elif (first := max(first_with_value([multiple, free], t), shift)) > total.low or free == 0:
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


def division_of(relation: sp.Basic, n: Index, powers: Powers, starts: list[Start]) -> Division:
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
    if not bounds_above(relation, divisor):
        raise Obstacle(f"{plain(relation)} does not bound {plain(whole)} from above")
    if any(term.func != whole.func for term, _ in starts):
        raise Obstacle(f"the base cases must be terms of {whole.func}")
    parts = tuple((term.args[0], count / divisor) for (term, _), count in powers.items())
    bases = tuple((term.args[0], value) for term, value in starts)
    return Division(whole.func, n, parts, work / divisor, bases)
