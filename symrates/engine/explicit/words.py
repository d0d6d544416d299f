"""The proof of an explicit inequality, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symrates.engine.context import both
from symrates.engine.exact import words as on_exact
from symrates.kernel.explicit.enclosures import ClosedForm
from symrates.kernel.explicit.proof import Barrier, Proof, Stage, required
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, looks_negative
from symrates.prose import (
    EQUAL,
    GE,
    LE,
    Chain,
    Display,
    Letters,
    Paragraph,
    Words,
    capitalised,
    chain,
    displayed,
    listed,
    sentences,
    words,
)
from symrates.results import Case, Explicit

# A step that drops at most this many terms says what pays for them.
_FEW_DROPPED = 2


def paragraphs(
    problem: Problem, case: Case, opening: Words = (), *, brief: bool = False
) -> Sequence[Paragraph]:
    """The side that the tuning attains; then, unless `brief`, the side that no tuning beats."""
    if case.explicit is None:
        return ()
    proof, writer = case.explicit.proof, _Writer(problem, case.explicit)
    is_new = proof.optimum and not case.exact
    when = case.when if proof.stages else both(case.when, case.explicit.valid)
    optimal = replace(case, when=when, exact=proof.optimum)
    exactly = on_exact.paragraphs(problem, optimal) if is_new else ()
    if not proof.stages:
        return exactly
    attained = sentences([opening, *writer.attained(proof)])
    if brief or not (proof.barriers or proof.optimum):
        return [Paragraph(attained)]
    if proof.optimum:
        unbeaten = exactly[0].words if exactly else ("It is the exact optimum.",)
    else:
        unbeaten = sentences(writer.unbeaten(proof))
    first, second = ("Upper bound.", "Lower bound.")[:: 1 if problem.goal == "min" else -1]
    return [Paragraph(attained, (first,)), Paragraph(unbeaten, (second,))]


class _Writer:
    """What the statement has just said is not said again."""

    def __init__(self, problem: Problem, explicit: Explicit) -> None:
        self._problem, self._explicit, self._letter = problem, explicit, Letters.of(problem).bound
        self._better, self._worse = (LE, GE) if problem.goal == "min" else (GE, LE)

    def attained(self, proof: Proof) -> Iterator[Words]:
        yield from map(_closed_form, dict.fromkeys(proof.inner))
        stages, before = _merged(proof.stages), None
        for stage in stages:
            if stage.values:
                yield from self._tuned(stage, before, is_last=stage is stages[-1])
            elif before is None:
                yield from self._relaxed(stage, bool(proof.inner))
            elif stage.bound != before.bound:
                yield self._shortened(stage, before)
            before = stage

    def _shortened(self, stage: Stage, before: Stage) -> Words:
        change = sp.Add.make_args(before.bound - stage.bound)
        gained, dropped = sp.sift(change, looks_negative, binary=True)
        if self._problem.goal == "min" and gained and 0 < len(dropped) <= _FEW_DROPPED:
            how = "At the stated sizes also" if stage.given else "Moreover"
            step = Display(chain(sp.Add(*dropped), LE, -sp.Add(*gained)), ",")
            return words("{} {} which gives {}", how, step, self._claim(stage))
        how = "At the stated sizes the" if stage.given else "The"
        text = "{} smaller terms are at most multiples of the others, which gives {}"
        return words(text, how, self._claim(stage))

    def _claim(self, stage: Stage) -> Words:
        if stage.bound == self._explicit.sides(self._problem.goal)[0]:
            return ("the stated bound.",)
        return (Display(chain(self._letter, self._better, stage.bound), "."),)

    def _relaxed(self, stage: Stage, has_closed_forms: bool) -> Iterator[Words]:
        problem = self._problem
        is_new = {*stage.given} - {*required(problem)}
        if stage.bound == problem.bound.value and not has_closed_forms:
            if is_new and problem.require:
                yield words("The conditions hold if {}.", listed(stage.given))
        elif stage.given and problem.tune:
            met = "the conditions hold, and " if problem.require and is_new else ""
            text = "If {}, then {}bounding each term gives {}"
            yield words(text, listed(stage.given), met, self._claim(stage))
        else:
            yield words("Bounding each term gives {}", self._claim(stage))

    def _tuned(self, stage: Stage, before: Stage | None, *, is_last: bool) -> Iterator[Words]:
        is_stated = dict(stage.values) == self._explicit.tuning
        if not is_stated:
            yield words("Take {}.", listed(chain(x, EQUAL, value) for x, value in stage.values))
        choice = "the stated choice" if is_stated else "this choice"
        sizes = {*conjuncts(self._explicit.valid)}
        further = [c for c in stage.given if c.has(*self._problem.tune)]
        logs = [c for c in stage.given if c not in sizes and c not in further]
        if before.given if before else self._problem.require:
            proviso = words(", provided that {}", listed(further)) if further else ()
            when = " at the stated sizes" if len(further) < len(stage.given) else ""
            yield capitalised(words("{} meets the conditions{}{}.", choice, when, proviso))
            choice = "it"
        elif further:
            yield words("Suppose that {}.", listed(further))
        if logs and is_stated:
            yield words("At the stated sizes, {}.", listed(logs))
        if not stage.lemmas:
            yield words("Putting {} in gives {}", choice, self._claim(stage))
            return
        rows = [(chain(lemma.lhs, LE, lemma.rhs), ()) for lemma in stage.lemmas]
        has_members = any(value.has(sp.Min, sp.Max) for _, value in stage.values)
        how = "Comparing {} with its members gives {}" if has_members else "Putting {} in gives {}"
        yield words(how, choice, displayed(rows, "."))
        # The sum of the rows need not be written out if it is shortened next.
        if is_last or not is_stated:
            give = "Together these give" if len(rows) > 1 else "This gives"
            yield words("{} {}", give, self._claim(stage))

    def unbeaten(self, proof: Proof) -> Iterator[Words]:
        yield from map(_closed_form, dict.fromkeys(proof.outer))
        if self._problem.tune:
            yield (f"Consider any {'admissible ' * bool(self._problem.require)}choice.",)
        yield from map(self._barrier, proof.barriers)

    def _barrier(self, barrier: Barrier) -> Words:
        claim = chain(self._letter, self._worse, barrier.bound)
        helped = " and the conditions" * bool(self._problem.require and barrier.needs_conditions)
        if barrier.pivot:
            x, pivot = barrier.pivot
            rising = words("the terms that rise with {} are at least their values at that point", x)
            return words(
                "If {}, {}, and if {}, so are those that fall. {} those values add up to at least "
                "the right side of {}",
                chain(x, GE, pivot),
                rising,
                chain(x, LE, pivot),
                "On whichever side the conditions allow," if helped else "In either case",
                Display(claim, "."),
            )
        weights = listed(words("{} for {}", w, term) for term, w in barrier.weights)
        if barrier.cut:
            above, below = (chain(barrier.cut[0], way, barrier.cut[1]) for way in (GE, LE))
            return words(
                "If {}, use that in the AM–GM inequality with the weights {}. If {}, that limits "
                "{}, and the term with this logarithm{} the other member of {}",
                above,
                weights,
                below,
                self._problem.tune[0],
                f"{helped} give" if helped else " gives",
                Display(claim, "."),
            )
        if len(barrier.weights) > 1:
            text = "The AM–GM inequality with the weights {} gives {}"
            if helped:
                text = "The conditions and the AM–GM inequality, with the weights {}, give {}"
            return words(text, weights, Display(claim, "."))
        verb = "give" if helped else "gives"
        if barrier.weights and self._problem.goal == "min":
            return words("The term {}{} {} {}.", barrier.weights[0][0], helped, verb, claim)
        return words("The formula{} {} {}.", helped, verb, claim)


def _closed_form(step: ClosedForm) -> Words:
    bound: Chain = chain(step.node, LE if step.above else GE, step.formula)
    return ("By ", step.why, ", ", Display(bound, "."))


def _merged(stages: Sequence[Stage]) -> list[Stage]:
    """Of several stages in a row that only shorten the bound, the last."""
    kept: list[Stage] = []
    for stage in stages:
        if kept and not (stage.values or kept[-1].values):
            kept.pop()
        kept.append(stage)
    return kept
