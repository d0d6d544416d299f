"""What a case asserts, as the sentences of a theorem. Each starts in lower case."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import node
from symrates.prose import (
    ABOUT,
    ALIKE,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    GE,
    LE,
    TENDS,
    Chain,
    Display,
    Letters,
    Words,
    chain,
    listed,
    sentences,
    words,
)
from symrates.render.gathering import with_decimal_factors
from symrates.results import Case, Tuning


def choices(problem: Problem, tuning: Mapping[sp.Expr, Tuning | Formula]) -> list[Chain]:
    """`x ~ order`, but `x = value` where the constant matters, as it does in an exponent."""
    powers = (power for f in problem.stated for power in f.value.atoms(sp.Pow, sp.exp))
    varying = {*problem.tune, *problem.keep, problem.scale_symbol}
    exponentials = [power for power in powers if power.exp.free_symbols & varying]
    found = []
    for x, choice in tuning.items():
        is_exact = not x.is_Symbol or any(power.has(x) for power in exponentials)
        if isinstance(choice, Tuning):
            is_exact = (is_exact or choice.has_constants) and not choice.rescaling
        value = choice.order if isinstance(choice, Tuning) else choice
        found.append(chain(x, EQUAL if is_exact else ALIKE, value))
    return found


def extremum(problem: Problem, letters: Letters) -> Words:
    """`the infimum of B over all admissible h`, or `B` if nothing is tuned."""
    if not (tuned := (*problem.tune, *problem.schedules)):
        return (letters.bound,)
    name = "infimum" if problem.goal == "min" else "supremum"
    kind = "admissible " * bool(problem.require)
    return words("the {} of {} over all {}{}", name, letters.bound, kind, listed(tuned))


def without_rate(problem: Problem, case: Case, letters: Letters) -> Words:
    if case.outcome == "infeasible":
        return ("no choice is admissible." if problem.tune else "the conditions fail.",)
    value = "zero" if case.outcome == "vanishing" else "infinite"
    return words("{} is {}.", extremum(problem, letters), value)


def attainment(problem: Problem, case: Case, letters: Letters) -> Words:
    """The half of the answer that most papers need."""
    relation = AT_MOST if problem.goal == "min" else AT_LEAST
    shown = Display(chain(letters.bound, relation, letters.rate, EQUAL, case.rate), ".")
    if not case.tuning:
        return (shown,)
    kind = "an admissible" if problem.require else "a"
    return words("{} choice with {} gives {}", kind, listed(choices(problem, case.tuning)), shown)


def further(problem: Problem, case: Case, letters: Letters) -> Words:
    """Whole sentences on the exponent, the excess, the cost and the complexity."""
    found = []
    if case.exponent is not None:
        text = "The logarithm of {} is asymptotic to {}."
        found.append(words(text, extremum(problem, letters), case.exponent))
    if case.excess is not None:
        text = "The tuned terms of {} alone have the optimal order {}, at the same choice."
        found.append(words(text, letters.bound, case.excess))
    if case.cost is not None and problem.cost is not None:
        text = (
            "Among the choices that attain the rate, this one has the least order of the cost, {}."
        )
        found.append(words(text, chain(problem.cost, ALIKE, case.cost)))
    if case.complexity is not None and problem.scale is not None:
        is_always = case.complexity_when is sp.true
        opening = ("The",) if is_always else words("If {}, the", case.complexity_when)
        reached = chain(letters.bound, AT_MOST, problem.target)
        shown = chain(problem.scale, ALIKE, case.complexity)
        if not problem.keep:
            opening = (
                words("As {}, the", chain(problem.target, TENDS, sp.S.Zero))
                if is_always
                else opening
            )
        found.append(
            words("{} least {} that allows {} is {}.", opening, problem.scale, reached, shown)
        )
    return sentences(found)


def inequality(problem: Problem, case: Case, letters: Letters, *, brief: bool = False) -> Words:
    """With `brief`, only the side that the tuning proves."""
    explicit, is_min = case.explicit, problem.goal == "min"
    assert explicit is not None
    reached, unbeaten = explicit.sides(problem.goal)
    ours, theirs = (LE, GE)[:: 1 if is_min else -1]
    text = words("for {}, ", _thresholds(explicit.valid)) if explicit.valid is not sp.true else ()
    has_both = reached is not None and unbeaten is not None and not brief
    is_best = reached == unbeaten and bool(explicit.tuning)
    if reached is not None:
        if explicit.tuning:
            verb = "is admissible and gives" if problem.require else "gives"
            text += words("the choice {} {} ", _values(explicit.tuning), verb)
        else:
            text += ("we have ",)
        shown = chain(letters.bound, EQUAL if is_best else ours, reached)
        text += (Display(shown, "," if has_both or is_best else "."),)
    choice = "admissible choice" if problem.require else "choice"
    if is_best:
        text += words(" and no {} does better.", choice)
    elif has_both or reached is None:
        subject = f"every {choice} gives" if explicit.tuning else "also"
        shown = chain(letters.bound, theirs, unbeaten)
        text += words("{}{} {}", " and " * has_both, subject, Display(shown, "."))
    return text + _in_decimals({**explicit.tuning, **({letters.bound: reached} if is_best else {})})


def _in_decimals(values: Mapping[sp.Expr, sp.Expr]) -> Words:
    """A further sentence, if nobody can read a size from the exact numbers."""
    trees = ((x, with_decimal_factors(value)) for x, value in values.items())
    rows = [chain(x, ABOUT, Formula(tree, tree)) for x, tree in trees if tree.has(sp.Float)]
    return words(" In decimals, {}.", listed(rows)) if rows else ()


def exact_optimum(problem: Problem, case: Case, letters: Letters) -> Words:
    if (exact := case.exact) is None:
        return without_rate(problem, case, letters)
    text = words("{} is exactly {}", extremum(problem, letters), exact.value)
    if not exact.tuning:
        return (*text, ".")
    if exact.attained:
        text += words(", and it is attained at {}.", _values(exact.tuning))
        return text + _in_decimals({**exact.tuning, letters.bound: exact.value})
    return text + words(", which is approached as {}.", _values(exact.tuning, TENDS))


def _thresholds(valid: sp.Basic) -> Words:
    """Several lower limits on one symbol are one maximum."""
    limits: dict[sp.Basic, list[sp.Expr]] = {}
    for condition in valid.args if isinstance(valid, sp.And) else [valid]:
        is_limit = isinstance(condition, sp.Ge) and condition.lhs.is_Symbol
        limits.setdefault(condition.lhs if is_limit else condition, []).extend(
            [condition.rhs] if is_limit else []
        )
    return listed(chain(x, GE, node(sp.Max, ends)) if ends else x for x, ends in limits.items())


def _values(tuning: Mapping[sp.Expr, sp.Expr], relation: str = EQUAL) -> Words:
    return listed(chain(x, relation, value) for x, value in tuning.items())
