"""A refutation read forwards: a list of steps, each one product of inequalities.

The certificate supposes every term to be below the rate, and adds up weighted rows to something
false. The reader is told instead that the weighted mean of those terms is at least the rate.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sympy as sp

from symrates.certificate import Contradiction, Refutation
from symrates.growth.exponents import ONE, ZERO, Exponent, RationalFunction
from symrates.growth.forms import Choice, Constraint, Form, Row, rows_of
from symrates.prose import (
    AT_MOST,
    FAR_BELOW,
    Words,
    chain,
    listed,
    words,
)
from symrates.render.proof.terms import Vocabulary, epsilon_root

Alternative = tuple[Constraint, ...]
Weighted = tuple[tuple[Exponent, Row], ...]


@dataclass(frozen=True)
class Fork:
    """A distinction of cases that the reader has to see."""

    hypotheses: tuple[Constraint, ...]
    choice: Choice


@dataclass(frozen=True)
class Step:
    hypotheses: tuple[Constraint, ...]
    #: What was supposed for a contradiction, with weights that sum to 1. Empty if the hypotheses
    #: are contradictory by themselves.
    goals: Weighted
    facts: Weighted

    @property
    def root(self) -> int:
        weighted = self.goals + self.facts
        return epsilon_root(e for w, row in weighted for e in (w, *row.form.values()))

    @property
    def mean_left(self) -> Form:
        return sum((row.left * weight for weight, row in self.goals), Form())

    @property
    def mean_right(self) -> Form:
        return sum((row.right * weight for weight, row in self.goals), Form())


def product_of(facts: Weighted) -> Form:
    """The facts, multiplied, say that this is bounded."""
    return sum((row.form * weight for weight, row in facts), Form())


def head(alternative: Alternative) -> Alternative:
    """What sets an alternative apart. For a log, one row follows from the other."""
    links = [c for c in alternative if isinstance(c, Row) and c.role == "link"]
    if links:
        return (min(links, key=lambda row: any(v.kind == "exp" for v in row.form)),)
    telling = (c for c in alternative if isinstance(c, Choice) or c.form or c.strict)
    return tuple(telling) or alternative


def steps_of(refutation: Refutation, taken: tuple[Alternative, ...] = ()) -> Iterator[Fork | Step]:
    """A split on the goal only goes through the terms of a sum, so it needs no hypothesis."""
    if isinstance(refutation, Contradiction):
        used = {row for weight, row in refutation.weighted if weight}
        needed = (option for option in taken if not used.isdisjoint(rows_of(option)))
        yield _step(refutation, tuple(c for option in needed for c in head(option)))
        return
    choice = refutation.choice
    is_goal = all(row.role == "goal" for row in rows_of([choice]))
    if not is_goal:
        yield Fork(tuple(c for option in taken for c in head(option)), choice)
    for alternative, branch in zip(choice.alternatives, refutation.branches, strict=True):
        yield from steps_of(branch, taken if is_goal else (*taken, alternative))


def _step(contradiction: Contradiction, hypotheses: tuple[Constraint, ...]) -> Step:
    used = [(weight, row) for weight, row in contradiction.weighted if weight]
    unit = sum((weight for weight, row in used if row.role == "goal"), ZERO)
    if not unit:
        # Any common factor will do, so take one that leaves no denominators.
        whole = (w for w, _ in used if all(_is_polynomial(other / w) for other, _ in used))
        unit = next(whole, ONE)
    scaled = [(weight / unit, row) for weight, row in used]
    goals = tuple(entry for entry in scaled if entry[1].role == "goal")
    return Step(hypotheses, goals, tuple(entry for entry in scaled if entry[1].role != "goal"))


def _is_polynomial(exponent: Exponent) -> bool:
    return not isinstance(exponent, RationalFunction) or exponent.den.is_one()


def raised(vocabulary: Vocabulary, step: Step) -> Words:
    """The facts of a step, each with the power to which it is raised."""
    root = step.root or 1
    return listed(
        (vocabulary.inequality([row], root),)
        if weight == ONE
        else words(
            "{} (to the power {})",
            vocabulary.inequality([row], root),
            vocabulary.exponent(weight, root),
        )
        for weight, row in step.facts
    )


def for_small(vocabulary: Vocabulary, steps: Iterable[Step]) -> Words:
    """The proviso of the facts that compare a log with a small power."""
    positive = sp.Gt(vocabulary.letters.small, 0, evaluate=False)
    return words(", for small {}", positive) if any(step.root for step in steps) else ()


def absurdity(vocabulary: Vocabulary, step: Step) -> Words:
    """Why the facts of a step without a goal cannot all hold."""
    if len(step.facts) == 1:
        only = vocabulary.inequality([step.facts[0][1]], step.root or 1)
        return words("{} is false{}", only, for_small(vocabulary, [step]))
    product = product_of(step.facts)
    false = chain(
        vocabulary.monomial(product, step.root or 1),
        FAR_BELOW if any(row.strict for _, row in step.facts) else AT_MOST,
        vocabulary.monomial(Form()),
    )
    text = "multiplying {} gives {}, which is false{}"
    return words(text, raised(vocabulary, step), false, for_small(vocabulary, [step]))
