"""Recursions that lead from one term to the next."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import (
    Drain,
    Iteration,
    Spare,
    Step,
)
from symrates.kernel.recursion.reading.elimination import absorbed
from symrates.kernel.recursion.reading.powers import (
    FREE,
    Powers,
    Start,
    bounds_above,
    first_with_value,
    powers_of,
)
from symrates.obstacles import Obstacle
from symrates.problem.operators import Index
from symrates.problem.plain import plain


@dataclass(frozen=True)
class Given:
    """An inequality between two neighbouring terms, and what stands beside it."""

    relation: sp.Basic
    t: Index
    #: Its larger side less its smaller, and the terms of sequences in that.
    slack: sp.Expr
    terms: list[AppliedUndef]
    starts: list[Start]
    #: Whether a start is known only up to a constant factor.
    is_rough: bool
    #: For some sequences, a bound on every term: a formula, or the term before.
    limits: dict[object, sp.Expr]
    #: The sequences that the rest of the problem speaks of.
    asked: frozenset[object]
    #: The sequences that a link has taken out of the slack.
    linked: tuple[Spare, ...]


def one_step_of(given: Given) -> Step | Iteration:
    """The rules for a Step are uniform in kept symbols, so they come first where they apply."""
    iteration = None if given.limits or given.linked else _iteration(given)
    try:
        step = _started(_step(given), given.starts)
    except Obstacle:
        if iteration is None:
            raise
        return iteration
    is_pulled = step.pull.is_positive and (step.power - 1).is_positive and not step.is_implicit
    is_polynomial = step.factor == 0 or ((step.factor == 1 or is_pulled) and not step.is_equality)
    may_be_root = not (step.power.is_negative or (step.power - 1).is_positive)
    adds_a_root = step.pull.could_extract_minus_sign() and may_be_root
    has_rule = step.pull == 0 or step.noise != 0 or is_polynomial or adds_a_root
    return step if has_rule else iteration or step


def _step(given: Given) -> Step:
    relation, t = given.relation, given.t
    simple, rivals = _with_one_power(given.slack, given.terms, t)
    powers = powers_of(simple, set(given.terms))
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
    spares = tuple(x.changed(moved) for x in given.linked)
    step = replace(step, divisor=divisor, is_equality=is_equality, spares=spares)
    step, rest = absorbed(step, rest, given.asked, given.limits.keys())
    step = _with_limits(given, _with_further_terms(given, step, rest))
    if rivals and (step.drain is None or step.spares or step.divisor != 1):
        raise Obstacle(f"the rules take sums of powers, and {plain(relation)} is not one")
    return replace(step, drain=step.drain and replace(step.drain, rivals=rivals))


def _with_further_terms(given: Given, step: Step, rest: Powers) -> Step:
    """Each is a power of the sequence itself, the drain, or spare."""
    t = step.t
    others = [term.func for term, _ in rest if term.func != step.sequence]
    for (term, power), coefficient in rest.items():
        name, shift, limit = term.func, term.args[0] - t + step.lag, given.limits.get(term.func)
        is_spare = name in others and name not in given.asked and power.is_positive
        is_bounded = limit is not None and not limit.has(name)
        is_added = not coefficient.could_extract_minus_sign()
        if is_spare and is_bounded and is_added and others.count(name) == 1:
            noise = step.noise + coefficient * step.at(limit, t + shift) ** power
            step = replace(step, noise=noise, spares=(*step.spares, Spare(name, coefficient, True)))
        elif is_spare and (is_bounded or len(others) > 1):
            step = replace(step, spares=(*step.spares, Spare(name, -coefficient, is_bounded)))
        elif power.has(t) or (step.pull != 0 if name == step.sequence else step.drain):
            raise Obstacle(
                f"{plain(given.relation)} may hold one other power of {step.sequence}, and of the "
                "other sequences one that the bound speaks of, each to a fixed power"
            )
        elif name == step.sequence:
            step = replace(step, pull=-coefficient, power=power, is_implicit=shift == 1)
        else:
            step = replace(step, drain=Drain(name, shift, power, -coefficient, limit is not None))
    return step


def _with_limits(given: Given, step: Step) -> Step:
    """A limit that is not used may be left out only if the answer does not depend on it."""
    for name, limit in given.limits.items():
        if name == step.sequence and not limit.has(step.t) and not step.is_equality:
            step = replace(step, ceiling=limit**step.degree)
            continue
        if step.drain and step.drain.sequence == name:
            is_harmless = limit.has(name)
        else:
            is_harmless = name not in (step.sequence, *given.asked)
        if not is_harmless:
            raise Obstacle(f"no rule uses the bound {plain(limit)} on {name} beside the step")
    return step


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


def _started(step: Step, starts: list[Start]) -> Step:
    if len(starts) > 1 or any(term.func != step.sequence for term, _ in starts):
        raise Obstacle(f"the recursion takes one start, a bound on a term of {step.sequence}")
    if not starts:
        step = replace(step, first=max(first_with_value(step.coefficients, step.t), -step.lag))
        return step if step.ceiling is None else replace(step, start=step.ceiling, has_start=True)
    ((term, start),) = starts
    if start.is_negative:
        raise Obstacle(f"the start {plain(start)} is negative, and no sequence is")
    start = sp.Min(start**step.degree, *([] if step.ceiling is None else [step.ceiling]))
    return replace(step, first=term.args[0], start=start, has_start=True)


def _iteration(given: Given) -> Iteration | None:
    """If only two neighbouring terms depend on t, and one power of the later can be solved for."""
    relation, t, slack, starts = given.relation, given.t, given.slack, given.starts
    terms = slack.atoms(AppliedUndef)
    if len(terms) != 2 or len({term.func for term in terms}) > 1 or len(starts) > 1:
        return None
    now, after = sorted(terms, key=lambda term: term.args[0] - t)
    x, y = Index("x", positive=True), sp.Dummy(positive=True)
    free, moving = sp.expand_mul(slack.xreplace({now: x, after: y})).as_independent(y, as_Add=True)
    multiple, rest = sp.factor_terms(-moving).as_independent(y, as_Add=False)
    base, power = rest.as_base_exp()
    is_solved = base == y and not power.has(x) and bounds_above(relation, multiple * power)
    if not is_solved or (free + moving).has(t) or any(term.func != now.func for term, _ in starts):
        return None
    first, start = (starts[0][0].args[0], starts[0][1]) if starts else (sp.S.Zero, None)
    step, is_equality = (free / multiple) ** (1 / power), relation.rel_op == "=="
    size = sp.S.One if start is None else start
    return Iteration(now.func, x, step, first, None if given.is_rough else start, size, is_equality)
