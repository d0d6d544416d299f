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


def without_links(
    slack: sp.Expr, links: Sequence[sp.Basic], t: Index, kept: Set[object], schedules: Set[object]
) -> tuple[sp.Expr, tuple[Spare, ...]]:
    """The step with the limit from each link, such as `g(t) <= rho*e(t) + b`, in place of its term.

    A limit that is not negative restricts no other sequence, and the term may reach it. So nothing
    is lost, provided that the weight of the term has the right sign. `kept` sequences stay.
    """

    def powers(tree: sp.Expr) -> Powers:
        return powers_of(tree, {x for x in tree.atoms(AppliedUndef) if x.func not in schedules})

    step, pending, spares = powers(slack), list(links), []
    while pending:
        choices = (
            (link, key, side)
            for link in pending
            for key, side in _limited(link, powers(_slack_of(link)), t)
            if key[0].func not in kept
            and sum(term.func == key[0].func for term, _ in step) == 1
            and not any(other.has(key[0].func) for other in pending if other != link)
        )
        if (choice := next(choices, None)) is None:
            raise Obstacle(
                f"no rule uses {plain(pending[0])} beside the step: it must limit a sequence that "
                "stands once in the step and not in the bound, by a sum of positive terms"
            )
        link, (term, power), side = choice
        parts = powers(_slack_of(link))
        scale = -parts.pop((term, power))
        limit = {key: c / scale for key, c in parts.items()}
        ((own, own_power),) = (key for key in step if key[0].func == term.func)
        if not (own_power / power).is_positive:
            raise Obstacle(f"the powers of {term.func} must be positive")
        weight, moved = step.pop((own, own_power)), {t: t + own.args[0] - term.args[0]}
        put = weight * _added(limit).xreplace(moved) ** (own_power / power)
        # Multiplied out, so that the sign of a weight is not needed to read a factor.
        put_in = {key: sp.expand_mul(c) for key, c in powers(put).items()}
        step = powers(_added(step) + _added(put_in))
        multiples = tuple(c.xreplace(moved) for c in limit.values())
        weight = sp.S.Zero if link.rel_op == "==" else side * weight  # an equation leaves no choice
        spares.append(Spare(term.func, weight, side > 0, link, multiples))
        pending.remove(link)
    return _added(step), tuple(spares)


def _slack_of(link: sp.Basic) -> sp.Expr:
    return link.lhs - link.rhs if link.rel_op[0] == ">" else link.rhs - link.lhs


def _added(powers: Powers) -> sp.Expr:
    return sp.Add(*(c * term**power for (term, power), c in powers.items()))


def _limited(
    link: sp.Basic, powers: Powers, t: Index
) -> Iterator[tuple[tuple[sp.Expr, sp.Expr], int]]:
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
