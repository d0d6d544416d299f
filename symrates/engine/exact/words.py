"""The proof of an exact optimum, as an author would write it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.exact.trial import Trial
from symrates.engine.exact.writing import expression, size
from symrates.kernel.exact import assumed
from symrates.kernel.exact.calculus import core, derivative, pieces
from symrates.kernel.exact.optimum import Slopes, Weights, between, conditions
from symrates.kernel.exact.premises import Premises
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.prose import (
    EQUAL,
    GE,
    GT,
    LE,
    LT,
    TENDS,
    Display,
    Letters,
    Paragraph,
    Total,
    Words,
    chain,
    listed,
    sentences,
    words,
)
from symrates.results import Case, Exact

_SECONDS = 60
_TRENDS = {1: "increases", -1: "decreases"}


def paragraphs(problem: Problem, case: Case) -> Sequence[Paragraph]:
    """The case is in the problem's internal symbols."""
    exact = case.exact
    if exact is None:
        return [Paragraph(words("The conditions on the tuning then contradict each other."))]
    premises = assumed(problem, Deadline(_SECONDS)).given(case.when)
    argument = exact.proof.argument
    if isinstance(argument, Slopes):
        text = _slopes(problem, premises, argument)
    elif isinstance(argument, Weights):
        text = _weights(problem, premises, exact, argument)
    else:
        is_min = problem.goal == "min"
        relation = ((LE, GE) if exact.attained else (LT, GT))[is_min]
        text = words(
            "Every admissible choice gives {}, as a decision procedure for polynomial inequalities "
            "over the reals confirms.",
            chain(Letters.of(problem).bound, relation, exact.value),
        )
    return [Paragraph(sentences([text, _conclusion(problem, exact)]))]


def _conclusion(problem: Problem, exact: Exact) -> Words:
    bound, relation = Letters.of(problem).bound, EQUAL if exact.attained else TENDS
    tuning = listed(chain(x, relation, y) for x, y in exact.tuning.items())
    value = chain(bound, relation, exact.value)
    kind = "admissible " * bool(problem.require)
    if exact.attained:
        return words(
            "The stated choice {}gives the stated value.", "is admissible and " * bool(kind)
        )
    return words("As {}{}, {}.", tuning, " through admissible values" if kind else "", value)


def _core(problem: Problem, within: Premises) -> tuple[sp.Expr, sp.Symbol, int, Words]:
    """The part of the bound that matters, its letter, its direction, and a sentence on it."""
    bound = Letters.of(problem).bound
    part, turn = core(within, problem.bound.value, problem.tune)
    if part is problem.bound.value:
        return part, bound, turn, ()
    name = problem.fresh_symbol("g", "f", "u", "phi")
    kind = "an increasing" if turn > 0 else "a decreasing"
    return (
        part,
        name,
        turn,
        words("The bound is {} function of {}.", kind, chain(name, EQUAL, part)),
    )


def _slopes(problem: Problem, premises: Premises, argument: Slopes) -> Words:
    (x,), knots = problem.tune, argument.knots
    insides = [between(premises, x, low, high) for low, high in pairwise(knots)]
    part, name, turn, opening = _core(problem, premises.given(*conditions(problem)))
    text = [opening if part != x else words("The bound {} with {}.", _TRENDS[turn], x)]
    if knots[0] != 0 or knots[-1] is not sp.oo:
        text.append(words("Every admissible choice has {}.", _range(x, knots[0], knots[-1], LE)))
    if part == x:
        return sentences(text)
    trends = []
    smooth = pieces(part, [x])
    for (low, high), direction, inside in zip(
        pairwise(knots), argument.directions, insides, strict=True
    ):
        if inside.is_absurd():
            continue
        where, rises = _range(x, low, high, LT), direction * turn > 0
        if len(smooth) == 1:
            sign = "at least" if rises else "at most"
            trends.append(words("{} {} for {}", sign, sp.S.Zero, where))
            continue
        active = [p.formula for p in smooth if not inside.given(*p.conditions).is_absurd()]
        shown = listed(dict.fromkeys(active), " or ")
        verb = "fall" if rises else "rise"
        text.append(
            words("For {}, {} equals {}, which does not {} with {}.", where, name, shown, verb, x)
        )
    if trends:
        inside = next(inside for inside in insides if not inside.is_absurd())
        slope = _short(inside, derivative(part, x))
        template = "The derivative of {} in {} is {} which is {}."
        text.append(words(template, name, x, Display(slope, ","), listed(trends)))
    if len(knots) > 3 or (len(knots) == 3 and argument.directions[0] != -_sense(problem)):
        text.append(words("So it is enough to compare the bound at the ends of these intervals."))
    return sentences(text)


def _sense(problem: Problem) -> int:
    return 1 if problem.goal == "min" else -1


def _range(x: sp.Symbol, low: sp.Expr, high: sp.Expr, relation: str) -> Words:
    if high is sp.oo:
        return (chain(x, GE if relation == LE else GT, low),)
    return (chain(x, relation, high) if low == 0 else chain(low, relation, x, relation, high),)


def _short(within: Premises, formula: sp.Expr) -> sp.Expr:
    trial = Trial.at(within, {})
    terms = [expression(trial, trial.value(term)) for term in sp.Add.make_args(formula)]
    return min(sp.Add(*terms), expression(trial, trial.value(formula)), key=size)


def _weighted(weight: sp.Expr, formula: sp.Expr) -> sp.Expr:
    return formula if weight == 1 else node(sp.Mul, [*sp.Mul.make_args(weight), formula])


def _relation(premises: Premises, multiplier: sp.Expr) -> str:
    """A multiplier that may be negative belongs to an equation."""
    return LE if premises.proves(node(sp.Ge, [multiplier, sp.S.Zero])) else EQUAL


def _weights(problem: Problem, premises: Premises, exact: Exact, argument: Weights) -> Words:
    part, name, turn, opening = _core(problem, premises.given(*conditions(problem)))
    least = turn * _sense(problem) * name
    least = -1 / least if argument.inverted else least
    pairs = (*argument.mean, *argument.sides)
    minorant = Total(tuple(_weighted(w, f) for w, f in pairs))
    whole = node(sp.Add, minorant.terms)
    text, subject = [opening], least
    if len(pairs) > 1 or part.has(sp.Max, sp.Min):
        if part.has(sp.Max, sp.Min):
            text.append(("A maximum is at least any weighted mean of its members.",))
        if argument.sides:
            sides = listed(chain(f, _relation(premises, w), sp.S.Zero) for w, f in argument.sides)
            text.append(words("An admissible choice has {}.", sides))
        text.append(words("So {}", Display(chain(least, GE, minorant), ".")))
        subject = "The right side"
    else:
        subject = words("The function {}", least)
    trial = Trial.at(premises, {})
    if not trial.symbols(trial.value(whole)) & set(problem.tune):
        constant = expression(trial, trial.value(whole))
        text.append(words("{} equals {}, whatever the tuning.", subject, constant))
        return sentences(text)
    variables = listed(sp.log(x) if argument.in_logs else x for x in problem.tune)
    where = "the stated choice" if exact.attained else "the stated limit"
    text.append(
        words("{} is convex in {}, and its gradient is 0 at {}.", subject, variables, where)
    )
    tie = words(", and there it equals {}", least) if subject == "The right side" else ()
    text.append(words("So it is least there{}.", tie))
    return sentences(text)
