"""That no tuning does better, or that none is admissible."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symrates.certificate import Cell, Program, Refutation
from symrates.growth.forms import Form, Order, rows_of
from symrates.prose import (
    AT_LEAST,
    EQUAL,
    Display,
    Powers,
    Words,
    capitalised,
    chain,
    listed,
    plural,
    sentences,
    words,
)
from symrates.render.proof.steps import (
    Fork,
    Step,
    absurdity,
    for_small,
    head,
    product_of,
    raised,
    steps_of,
)
from symrates.render.proof.terms import Vocabulary, is_tuned, range_of

#: Weights with more operations than this are left to the display.
_LONG_WEIGHT = 7


def lower_bound(vocabulary: Vocabulary, cell: Cell) -> Words:
    if len(cell.programs) == 1:
        parts = list(_refutation(vocabulary, cell.programs[0], cell.lower[0], cell.rate))
    else:
        parts = [("Along a subsequence, the tuning stays in one of the following ranges.",)]
        for program, refutation in zip(cell.programs, cell.lower, strict=True):
            parts.append(words("Suppose that {}.", vocabulary.statement(range_of(program))))
            if expansion := vocabulary.expansion(program):
                parts.append(words("Then {}", expansion))
            parts += _refutation(vocabulary, program, refutation, cell.rate)
    if cell.rate is not None and not isinstance(cell.rate, Form):
        letters = vocabulary.letters
        parts.append(words("Together these give {}.", chain(letters.bound, AT_LEAST, letters.rate)))
    return sentences(parts)


def _refutation(
    vocabulary: Vocabulary, program: Program, refutation: Refutation, rate: Order | None
) -> Iterator[Words]:
    steps = list(dict.fromkeys(steps_of(refutation)))
    if not steps:
        yield ("A condition is false for these parameters, whatever the tuning.",)
    for i, step in enumerate(steps):
        if isinstance(step, Fork):
            yield _fork(vocabulary, step)
        elif step.goals:
            earlier = [s for s in steps[:i] if isinstance(s, Step) and s.goals]
            again = any((len(s.goals) > 1) == (len(step.goals) > 1) for s in earlier)
            yield _mean(vocabulary, step, rate, again, len(program.terms))
        else:
            yield _impossible(vocabulary, step)


def _fork(vocabulary: Vocabulary, fork: Fork) -> Words:
    options = (vocabulary.statement(head(option)) for option in fork.choice.alternatives)
    either = words("either {}.", listed(options, ", or "))
    if fork.hypotheses:
        return words("If {}, then {}", vocabulary.statement(fork.hypotheses), either)
    if any(row.strict for row in rows_of([fork.choice])):
        return words("Along a subsequence, {}", either)
    return capitalised(either)


def _impossible(vocabulary: Vocabulary, step: Step) -> Words:
    reason = absurdity(vocabulary, step)
    if not step.hypotheses:
        is_supposed = any(row.role == "piece" for _, row in step.facts)
        verdict = "This is impossible" if is_supposed else "The conditions cannot be met"
        return words("{}: {}.", verdict, reason)
    return words("The case {} cannot occur: {}.", vocabulary.statement(step.hypotheses), reason)


def _mean(vocabulary: Vocabulary, step: Step, rate: Order | None, again: bool, terms: int) -> Words:
    """The bound is at least a mean of its terms, from which the facts remove the tuning."""
    root, letters = step.root or 1, vocabulary.letters
    factors = tuple(
        (vocabulary.monomial(row.left), vocabulary.exponent(weight, root))
        for weight, row in step.goals
    )
    mean, reached = step.mean_left, step.mean_left + product_of(step.facts)
    shown = chain(letters.bound, AT_LEAST, Powers(factors) if len(factors) > 1 else factors[0][0])
    shown = shown.then(EQUAL, vocabulary.monomial(mean, root))
    shown = shown.then(AT_LEAST, vocabulary.monomial(reached, root))
    if step.mean_right == rate:
        shown = shown.then(EQUAL if reached == rate else AT_LEAST, letters.rate)
    else:
        shown = shown.then(AT_LEAST, vocabulary.monomial(step.mean_right, root))
        if len(targets := dict.fromkeys(row.right for _, row in step.goals)) > 1:
            least = sp.Min(*map(vocabulary.monomial, targets), evaluate=False)
            shown = shown.then(AT_LEAST, least)

    opening: Words = ("keeping a single term,",)
    if len(factors) > 1:
        weights = listed(weight for _, weight in factors)
        tool = "with the weights" if again else "by the AM–GM inequality with the weights"
        opening = words(tool + " {},", weights)
        if any(sp.count_ops(weight) > _LONG_WEIGHT for _, weight in factors):
            opening = ("by the weighted AM–GM inequality,",)
    elif terms == 1:
        opening = ("we also have" if again else "we have",)
    elif again:
        opening = ("again from a single term,",)
    elif not is_tuned(vocabulary.problem, mean):
        opening = ("one term does not depend on the tuning:",)
    if step.hypotheses:
        opening = words("If {}, then {}", vocabulary.statement(step.hypotheses), opening)
        if len(factors) == 1:
            opening = words("If {}, then", vocabulary.statement(step.hypotheses))

    closing: Words = ()
    if any(weight != 1 or row not in step.hypotheses for weight, row in step.facts):
        closing = words("using {}{}.", raised(vocabulary, step), for_small(vocabulary, [step]))
    elif len(factors) > 1 and not step.facts and not again:
        tuned = [x for x in vocabulary.problem.tune if any(base.has(x) for base, _ in factors)]
        if tuned and not is_tuned(vocabulary.problem, mean):
            closing = words("in which {} {}.", listed(tuned), plural(tuned, "cancels", "cancel"))
    return sentences([capitalised(opening), (Display(shown, "," if closing else "."),), closing])
