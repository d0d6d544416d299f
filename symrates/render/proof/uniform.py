"""That a min/max tuning attains a uniform rate: each term against a term of the rate."""

from __future__ import annotations

import sympy as sp

from symrates.certificate import Cell, Refutation, Substitution
from symrates.growth.forms import Constraint, Extreme, Form, Row
from symrates.prose import (
    ALIKE,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    TENDS,
    Chain,
    Words,
    chain,
    displayed,
    listed,
    sentences,
    times,
    words,
)
from symrates.render.proof.steps import Step, absurdity, for_small, product_of, steps_of
from symrates.render.proof.terms import Vocabulary, is_tuned, lone
from symrates.render.proof.upper import free_symbol
from symrates.results import Case


def uniform_substitution(
    vocabulary: Vocabulary, case: Case, cell: Cell, upper: Substitution
) -> Words:
    letters, writer = vocabulary.letters, _Comparisons(vocabulary, case, cell)
    choices = (
        chain(x.quantity, EQUAL, vocabulary.notation.order(o)) for x, o in cell.tuning.items()
    )
    parts = [words("Take {}.", listed(choices))]
    if len(cell.programs) > 1 or upper.program.terms != cell.programs[0].terms:
        where = "Where each difference has the order of its larger side, {}"
        parts.append(words(where, vocabulary.expansion(upper.program)))
    parts.append(writer.shown("Term by term,", upper.attained))
    if case.outcome == "vanishing":
        falls, free = chain(letters.bound, TENDS, sp.S.Zero), chain(free_symbol(cell), TENDS, sp.oo)
        parts.append(words("Hence {} as {}.", falls, free))
    else:
        parts.append(words("Hence {}.", chain(letters.bound, AT_MOST, letters.rate)))
    if feasible := writer.shown("As for the conditions,", upper.feasible):
        parts.append(feasible)
        if case.up_to_constants:
            parts.append(("So they hold up to constant factors.",))
        else:
            parts.append(
                ("Constant factors in the tuning change no order, and make them hold exactly.",)
            )
    return sentences(parts)


class _Comparisons:
    def __init__(self, vocabulary: Vocabulary, case: Case, cell: Cell) -> None:
        self._vocabulary, self._cell = vocabulary, cell
        self._rate = cell.rate if case.outcome == "rate" else None

    def shown(self, opening: str, refutation: Refutation) -> Words:
        vocabulary = self._vocabulary
        steps = [step for step in dict.fromkeys(steps_of(refutation)) if isinstance(step, Step)]
        proved = [step for step in steps if step.goals]
        rows = tuple(dict.fromkeys((self._chain(step), self._remark(step)) for step in proved))
        facts = dict.fromkeys(
            vocabulary.inequality([row], step.root or 1)
            for step in proved
            for _, row in step.facts
            if row.role != "tuning" and row not in step.hypotheses
        )
        parts: list[Words] = []
        if rows:
            parts.append(words(opening + " {}", displayed(rows, "," if facts else ".")))
        if facts:
            parts.append(words("using {}{}.", listed(facts), for_small(vocabulary, proved)))
        if any(len(step.hypotheses) > 1 for step in proved):
            parts.append(("For each left-hand side, one of the alternatives applies.",))
        if any(len(step.goals) > 1 for step in proved):
            parts.append(("A geometric mean is at most its largest factor.",))
        for step in steps:
            if not step.goals:
                where = vocabulary.statement(step.hypotheses)
                parts.append(
                    words("The case {} cannot occur: {}.", where, absurdity(vocabulary, step))
                )
        return sentences(parts)

    def _chain(self, step: Step) -> Chain:
        """The term, then the term with the tuning put in, then what it is compared with."""
        monomial, root = self._vocabulary.monomial, step.root or 1
        term, target = step.mean_right, step.mean_left
        tuning = tuple(entry for entry in step.facts if entry[1].role == "tuning")
        substituted, rate = product_of(tuning), self._vocabulary.letters.rate
        is_exact = all(isinstance(order, Form) for order in self._cell.tuning.values())
        if is_tuned(self._vocabulary.problem, target):  # a condition that limits it from below
            if not is_tuned(self._vocabulary.problem, term):
                value = monomial(target + substituted, root)
                shown = chain(monomial(target, root))
                if not is_tuned(self._vocabulary.problem, target + substituted):
                    shown = shown.then(ALIKE if is_exact else AT_LEAST, value)
                return shown.then(AT_LEAST, monomial(term, root))
            term, target = term - target, Form()
        value, relation = term - substituted, ALIKE if is_exact else AT_MOST
        if is_tuned(self._vocabulary.problem, value):  # other facts finish the substitution
            value, relation = target, AT_MOST
        if self._rate and target == self._rate and not any(v.kind == "part" for v in value):
            return chain(monomial(term), relation, times(monomial(value - target, root), rate))
        shown = chain(monomial(term, root)).then(relation, monomial(value, root))
        shown = shown.then(AT_MOST, monomial(target, root))
        if not shown.relations:
            return chain(
                shown.parts[0], AT_MOST, rate if self._is_rate_term(target) else shown.parts[0]
            )
        return shown

    def _is_rate_term(self, form: Form) -> bool:
        rate = self._rate
        return isinstance(rate, Extreme) and rate.largest and form in rate.members

    def _remark(self, step: Step) -> Words:
        if hypotheses := self._hypotheses(step):
            return words("if {}", hypotheses)
        entries = [
            self._vocabulary.inequality([row])
            for _, row in step.facts
            if row.role == "tuning" and self._entry(row)
        ]
        shown = self._chain(step).parts
        is_new = entries and entries[0].parts != shown[:2]
        return words("as {}", listed(entries)) if is_new else ()

    def _hypotheses(self, step: Step) -> Words:
        """Of an alternative with several rows, those that the step uses."""
        used = [row for _, row in step.facts if row in step.hypotheses]
        return listed(self._entry(row) or self._vocabulary.inequality([row]) for row in used)

    def _entry(self, constraint: Constraint) -> Chain | None:
        """`x = entry`, if the row compares a tuned symbol with an entry of its min or max."""
        if isinstance(constraint, Row) and constraint.role == "tuning":
            sides = constraint.left, constraint.right
            for one, other in (sides, sides[::-1]):
                order = self._cell.tuning.get(lone(one))  # type: ignore[arg-type]
                if isinstance(order, Extreme) and other in order.members:
                    return chain(
                        self._vocabulary.monomial(one), EQUAL, self._vocabulary.monomial(other)
                    )
        return None
