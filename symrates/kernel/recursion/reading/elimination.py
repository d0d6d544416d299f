"""Further sequences that are taken out of a step, by a second inequality or by Young's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import Spare, Step
from symrates.kernel.recursion.reading.powers import FREE, Powers, powers_of
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Index
from symrates.problem.plain import plain

#: A term and its power.
_Key = tuple[sp.Expr, sp.Expr]


def without_links(
    slack: sp.Expr, links: Sequence[sp.Basic], t: Index, kept: Set[object], schedules: Set[object]
) -> tuple[sp.Expr, tuple[Spare, ...]]:
    """The step with the limit from each link, such as `g(t) <= rho*e(t) + b`, in place of its term.

    A limit that is not negative restricts no other sequence, and the term may reach it. So nothing
    is lost, provided that the weight of the term has the right sign. `kept` sequences stay.
    A limit on the other side is then met too, if each of its terms lies on that side.
    """

    def powers(tree: sp.Expr) -> Powers:
        return powers_of(tree, {x for x in tree.atoms(AppliedUndef) if x.func not in schedules})

    def limit_of(link: sp.Basic, key: _Key) -> Powers:
        parts = powers(_slack_of(link))
        scale = -parts.pop(key)
        return {other: c / scale for other, c in parts.items()}

    def choices() -> Iterator[tuple[sp.Basic, _Key, int, sp.Basic | None]]:
        """A link, what it limits and on which side; and the link on its other side, if any."""
        limited = [(x, *y) for x in pending for y in _limited(x, powers(_slack_of(x)), t)]
        for link, key, side in limited:
            weights = [c for (term, _), c in step.items() if term.func == key[0].func]
            others = [x for x in pending if x != link and x.has(key[0].func)]
            if key[0].func in kept or len(weights) != 1:
                continue
            if not others:
                yield link, key, side, None
            elif (
                len(others) == 1
                and (others[0], key, -side) in limited
                and (side > 0) == _looks_added(weights[0], t)
                and not any(x.rel_op == "==" or x.has(*schedules) for x in (link, *others))
            ):
                yield link, key, side, others[0]

    step, pending, spares = powers(slack), list(links), []
    while pending:
        # What looks like the other side of one sequence may be the only limit on another.
        if (choice := min(choices(), key=lambda x: x[3] is not None, default=None)) is None:
            raise Obstacle(
                f"no rule uses {plain(pending[0])} beside the step: it must limit a sequence that "
                "stands once in the step and not in the bound, by a sum of positive terms"
            )
        link, (term, power), side, far = choice
        limit = limit_of(link, (term, power))
        ((own, own_power),) = (key for key in step if key[0].func == term.func)
        if not (own_power / power).is_positive:
            raise Obstacle(f"the powers of {term.func} must be positive")
        weight, moved = step.pop((own, own_power)), {t: t + own.args[0] - term.args[0]}
        put = weight * _added(limit).xreplace(moved) ** (own_power / power)
        # Multiplied out, so that the sign of a weight is not needed to read a factor.
        put_in = {key: sp.expand_mul(c) for key, c in powers(put).items()}
        step = powers(_added(step) + _added(put_in))
        multiples = [*limit.values()]
        if far is not None:
            other = limit_of(far, (term, power))
            multiples += [side * (limit.get(k, 0) - other.get(k, 0)) for k in limit | other]
        weight = sp.S.Zero if link.rel_op == "==" else side * weight  # an equation leaves no choice
        is_bounded = side > 0 or far is not None
        multiples = [c.xreplace(moved) for c in multiples]
        spares.append(Spare(term.func, weight, is_bounded, link, tuple(multiples), far))
        pending = [x for x in pending if x not in (link, far)]
    return _added(step), tuple(spares)


def _slack_of(link: sp.Basic) -> sp.Expr:
    return link.lhs - link.rhs if link.rel_op[0] == ">" else link.rhs - link.lhs


def _added(powers: Powers) -> sp.Expr:
    return sp.Add(*(c * term**power for (term, power), c in powers.items()))


def _limited(link: sp.Basic, powers: Powers, t: Index) -> Iterator[tuple[_Key, int]]:
    """Each power that stands alone on its side: with 1 if it is the smaller, and else -1."""
    for side in (1, -1):
        for key, own in powers.items():
            others = [side * c for other, c in powers.items() if other != key]
            is_once = key != FREE and sum(term == key[0] for term, _ in powers) == 1
            # A schedule may be any, so what holds one must have its sign by its form.
            if (
                is_once
                and (-side * own).is_positive
                and not any(_looks_added(-c, t) for c in others)
                and all(_looks_added(c, t) for c in others if c.has(AppliedUndef))
            ):
                yield key, side


def _looks_added(coefficient: sp.Expr, t: Index) -> bool:
    """By its form. That only chooses a rule: the signs that one needs are proved at each step."""
    positive = {x: sp.Dummy(positive=True) for x in (t, *coefficient.atoms(AppliedUndef))}
    return bool(coefficient.xreplace(positive).is_nonnegative)


def absorbed(
    step: Step, rest: Powers, asked: Set[object], limited: Set[object]
) -> tuple[Step, Powers]:
    """By Young's inequality, `a*y^p <= s*y + K` for p < 1, with equality at one y.

    Where the step takes off `c*y` and y is spare, s = c loses nothing. If the bound speaks of y,
    s = c/2 keeps every order: for a sequence that obeys the new linear step, a fixed share of r
    obeys the old one, with y at the point of equality for s = c plus a fixed share of its own.
    """
    rest = dict(rest)
    for term in dict.fromkeys(x for x, _ in rest if x.func not in (step.sequence, *limited)):
        powers = [k for x, k in rest if x == term]
        if len(powers) != 2 or step.is_equality or not all(k.is_Rational and k > 0 for k in powers):
            continue
        low, high = sorted(powers)
        a, c, p = rest[term, low], -rest[term, high], low / high
        if not _looks_added(a, step.t) or _looks_added(-c, step.t):
            continue
        is_asked = term.func in asked
        is_linear = all(x.func != step.sequence for x, _ in rest)
        if is_asked and not (is_linear and _looks_added(step.noise, step.t)):
            continue
        share = c / 2 if is_asked else c
        excess = (1 - p) * a * (p * a / sp.factor_terms(share)) ** (p / (1 - p))
        e = step.at(term, step.t + step.lag)
        lemma = node(sp.Le, [a * e**low, share * e**high + excess])
        del rest[term, low]
        if is_asked:
            rest[term, high] = -share
            spare = Spare(term.func, c, False, lemma, (a, step.noise))
        else:
            del rest[term, high]
            spare = Spare(term.func, c, False, lemma, (a,))
        step = replace(step, noise=step.noise + excess, spares=(*step.spares, spare))
        step = replace(step, is_relaxed=step.is_relaxed or is_asked)
    return step, rest
