"""The proof of an explicit inequality, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symrates.engine.exact import words as on_exact
from symrates.kernel.explicit.enclosures import ClosedForm
from symrates.kernel.explicit.proof import Barrier, Proof, Stage, required
from symrates.problem.model import Problem
from symrates.prose import (
    EQUAL,
    GE,
    LE,
    Chain,
    Display,
    Letters,
    Paragraph,
    Words,
    chain,
    displayed,
    listed,
    sentences,
    words,
)
from symrates.results import Case


def paragraphs(problem: Problem, case: Case) -> Sequence[Paragraph]:
    """The side that the tuning attains, then the side that no tuning beats, if there is one."""
    if case.explicit is None:
        return ()
    proof, writer = case.explicit.proof, _Writer(problem)
    is_new = proof.optimum and not case.exact
    exactly = on_exact.paragraphs(problem, replace(case, exact=proof.optimum)) if is_new else ()
    if not proof.stages:
        return exactly
    first, second = ("Upper bound.", "Lower bound.")[:: 1 if problem.goal == "min" else -1]
    found = [Paragraph(sentences(writer.attained(proof)), (first,))]
    if proof.barriers:
        found.append(Paragraph(sentences(writer.unbeaten(proof)), (second,)))
    elif proof.optimum:
        text = exactly[0].words if exactly else ("It is the exact optimum.",)
        found.append(Paragraph(text, (second,)))
    return found


class _Writer:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._letter = problem, Letters.of(problem).bound
        self._better, self._worse = (LE, GE) if problem.goal == "min" else (GE, LE)

    def attained(self, proof: Proof) -> Iterator[Words]:
        yield from map(_closed_form, dict.fromkeys(proof.inner))
        stages, before = _merged(proof.stages), None
        for i, stage in enumerate(stages, 1):
            if stage.values:
                yield from self._tuned(stage, before, is_last=not any(s.values for s in stages[i:]))
            elif before is None:
                yield from self._relaxed(stage, bool(proof.inner))
            elif stage.bound != before.bound:
                how = "With the conditions above, the" if stage.given else "The"
                yield words(
                    f"{how} smaller terms are at most multiples of the others, which gives {{}}",
                    self._claim(stage),
                )
            before = stage

    def _claim(self, stage: Stage) -> Display:
        return Display(chain(self._letter, self._better, stage.bound), ".")

    def _relaxed(self, stage: Stage, has_closed_forms: bool) -> Iterator[Words]:
        problem = self._problem
        is_new = {*stage.given} - {*required(problem)}
        if stage.bound == problem.bound.value and not has_closed_forms:
            if is_new and problem.require:
                yield words("The conditions hold if {}.", listed(stage.given))
        elif stage.given and problem.tune:
            met = "the conditions hold, and " if problem.require and is_new else ""
            yield words(
                f"If {{}}, then {met}bounding each term gives {{}}",
                listed(stage.given),
                self._claim(stage),
            )
        else:
            yield words("Bounding each term gives {}", self._claim(stage))

    def _tuned(self, stage: Stage, before: Stage | None, *, is_last: bool) -> Iterator[Words]:
        choices = listed(chain(x, EQUAL, value) for x, value in stage.values)
        yield words("Take {}.", choices)
        had_conditions = bool(before.given if before else self._problem.require)
        if stage.given and had_conditions:
            since = "since" if is_last else "provided that"
            yield words(f"This meets the conditions, {since} {{}}.", listed(stage.given))
        elif stage.given:
            yield words("Recall that {}.", listed(stage.given))
        elif had_conditions:
            yield ("This meets the conditions.",)
        if not stage.lemmas:
            yield words("Putting it in and bounding each term gives {}", self._claim(stage))
            return
        rows = [(chain(lemma.lhs, LE, lemma.rhs), ()) for lemma in stage.lemmas]
        if any(value.has(sp.Min, sp.Max) for _, value in stage.values):
            how = "Each term is monotone in {}, so the members of this choice bound it: {}"
        else:
            how = "At this value of {}, {}"
        yield words(how, stage.values[0][0], displayed(rows, "."))
        yield words("Hence {}", self._claim(stage))

    def unbeaten(self, proof: Proof) -> Iterator[Words]:
        yield from map(_closed_form, dict.fromkeys(proof.outer))
        if self._problem.tune:
            yield ("Consider any feasible tuning.",)
        yield from map(self._barrier, proof.barriers)

    def _barrier(self, barrier: Barrier) -> Words:
        claim = chain(self._letter, self._worse, barrier.bound)
        helped = " and the conditions" if self._problem.require else ""
        if barrier.pivot:
            x, pivot = barrier.pivot
            return words(
                "Where {}, the terms that rise with {} are at least their values at that point; "
                "where {}, so are those that fall. Hence {}",
                chain(x, GE, pivot),
                x,
                chain(x, LE, pivot),
                Display(claim, "."),
            )
        if len(barrier.weights) > 1:
            weights = listed(words("{} for {}", w, term) for term, w in barrier.weights)
            also = " and with the conditions" if helped else ""
            return words(
                f"The inequality of the means, with the weights {{}}{also}, gives {{}}",
                weights,
                Display(claim, "."),
            )
        if barrier.weights and self._problem.goal == "min":
            verb = "give" if helped else "alone gives"
            return words(f"The term {{}}{helped} {verb} {{}}.", barrier.weights[0][0], claim)
        return words(f"The formula{helped} {'give' if helped else 'gives'} {{}}.", claim)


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
