"""That a tuning made of powers and logs of the scale attains the rate, by putting it in."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symrates.certificate import Cell, Witness
from symrates.growth.forms import (
    CONSTANT,
    ESCAPE,
    FREE,
    Form,
    leaves_of,
    rows_of,
)
from symrates.prose import (
    ALIKE,
    AT_MOST,
    EQUAL,
    TENDS,
    Chain,
    Powers,
    Words,
    chain,
    displayed,
    listed,
    sentences,
    times,
    words,
)
from symrates.render.proof.signs import CaseSigns
from symrates.render.proof.terms import Vocabulary, range_of
from symrates.render.proof.values import Sizes, order_of
from symrates.results import Case


def substitution(
    vocabulary: Vocabulary, signs: CaseSigns, case: Case, cell: Cell, witness: Witness
) -> Words:
    return _Substitution(vocabulary, signs, case, cell, witness).words()


def free_symbol(cell: Cell) -> sp.Expr:
    """Where the infimum is 0: the quantity that grows while the scale stands still."""
    levels = (v for leaf in leaves_of(cell.rate or Form()) for v in leaf if v.height)
    top = max(levels, key=lambda level: level.height or 0)
    return top.quantity if top.height == FREE else top.quantity.args[0]


def _escapes(form: Form) -> bool:
    return any((v.height or 0) >= ESCAPE for v in form)


class _Substitution:
    def __init__(
        self, vocabulary: Vocabulary, signs: CaseSigns, case: Case, cell: Cell, witness: Witness
    ) -> None:
        self._vocabulary, self._case, self._cell = vocabulary, case, cell
        self._sizes = Sizes(vocabulary.problem, signs, cell, witness, loosely=case.up_to_constants)
        self._program = self._sizes.program
        levels = (v for x in cell.tuning for v in self._sizes.of(Form.of(x)))
        self._large = next((v for v in levels if v.height == CONSTANT), None)

    def _order(self, form: Form) -> Form:
        return order_of(self._sizes.of(form))

    def words(self) -> Words:
        parts = [self._choice()]
        if len(self._cell.programs) > 1:
            statement = self._vocabulary.statement(range_of(self._program))
            parts.append(words("As {}, {}", statement, self._vocabulary.expansion(self._program)))
        parts += [self._parts("Then", ("log", "exp", "part")), *self._outgrowing()]
        parts += [self._conditions(), self._parts("For the same reason", ("difference",))]
        return sentences([*parts, self._terms()])

    def _choice(self) -> Words:
        choices = []
        for x in self._cell.tuning:
            order = self._vocabulary.monomial(self._order(Form.of(x)))
            stated = self._case.tuning.get(x.quantity)
            if stated and not isinstance(stated.order, sp.Min | sp.Max):
                order = stated.order  # with the constant that an exponential needs
            factor = self._vocabulary.monomial(self._sizes.of(Form.of(x)) - self._order(Form.of(x)))
            choices.append(chain(x.quantity, EQUAL, times(factor, order)))
        sentence = words("Take {}", listed(choices))
        if self._large:
            sentence += words(", where {} is a large constant", self._large.quantity)
        if self._case.outcome == "vanishing":
            free = chain(free_symbol(self._cell), TENDS, sp.oo)
            sentence += words(", and let {} with all else fixed", free)
        return (*sentence, ".")

    def _parts(self, opening: str, kinds: tuple[str, ...]) -> Words:
        """The sizes of those that stand in a term or a condition."""
        monomial, program = self._vocabulary.monomial, self._program
        forms = [term.form for term in program.terms] + [r.form for r in rows_of(program.require)]
        sizes = [
            chain(monomial(Form.of(v)), self._sizes.relation(v), monomial(order))
            for v in dict.fromkeys(v for form in forms for v in form)
            if v.kind in kinds and not _escapes(order := self._order(Form.of(v)))
        ]
        return words(opening + " {}.", listed(sizes)) if sizes else ()

    def _outgrowing(self) -> Iterator[Words]:
        monomial = self._vocabulary.monomial
        for link in self._program.links:
            if _escapes(self._order(Form.of(link.variable))):
                argument = link.variable.quantity.args[0]
                size = chain(argument, ALIKE, monomial(self._order(link.outer)))
                yield words(
                    "As {}, the exponential {} outgrows every power.", size, monomial(link.inner)
                )

    def _compared(self, form: Form) -> str:
        estimated = any(self._sizes.relation(v) != ALIKE for v in form)
        return AT_MOST if estimated else ALIKE

    def _eventually(self) -> Words:
        problem = self._vocabulary.problem
        growing = free_symbol(self._cell) if self._case.outcome == "vanishing" else problem.scale
        large = words("for all large {}", growing)
        if not isinstance(growing, sp.Symbol):
            large = words("for all small {}", problem.scale_symbol)
        if self._large:
            return words("{}, provided that {} is large enough", large, self._large.quantity)
        return large

    def _conditions(self) -> Words:
        vocabulary, program = self._vocabulary, self._program
        guards = [row for row in self._sizes.rows_met(program.guards) if row.role == "guard"]
        ratios = {
            row.form: chain(
                vocabulary.monomial(row.form),
                self._compared(row.form),
                self._with_constant(self._sizes.of_ratio(row)),
            )
            for row in [*self._sizes.rows_met(program.require), *guards]
            if not row.form.is_known and [v.kind for v in row.form] != ["tuned"]
        }
        require = vocabulary.problem.require
        if not require and not ratios:
            return ()
        subject = words("the condition {} holds", require[0]) if len(require) == 1 else ()
        subject = subject or (("the conditions hold" if require else "nothing cancels"),)
        verdict = words("{} {}", subject, self._eventually())
        if self._case.up_to_constants:
            verdict = words("{} up to constant factors", subject)
        if not ratios:
            return words("With this choice {}.", verdict)
        lines = displayed([(ratio, ()) for ratio in ratios.values()], ",")
        return words("With this choice {} so {}.", lines, verdict)

    def _with_constant(self, form: Form) -> sp.Expr | Powers:
        order = order_of(form)
        return times(*map(self._vocabulary.monomial, (form - order, order)))

    def _terms(self) -> Words:
        vocabulary, letters = self._vocabulary, self._vocabulary.letters
        forms = list(dict.fromkeys(term.form for term in self._program.terms))
        rate = next(leaves_of(self._cell.rate or Form()))
        vanishes = self._case.outcome == "vanishing"
        rows: list[tuple[Chain, Words]] = []
        for form in forms:
            value = self._order(form)
            size = times(vocabulary.monomial(value - rate), letters.rate)
            size = vocabulary.monomial(value) if vanishes else size
            rows.append((chain(vocabulary.monomial(form), self._compared(form), size), ()))
        if not rows:
            return ()
        if vanishes:
            falls = chain(letters.bound, TENDS, sp.S.Zero)
            return words("Term by term, {} so {}.", displayed(rows, ","), falls)
        attained = chain(letters.bound, AT_MOST, letters.rate)
        if all(line.parts[1] == letters.rate for line, _ in rows):
            subject = {1: "The bound is", 2: "Both terms are"}.get(len(rows), "All terms are")
            if all(line.relations == (ALIKE,) for line, _ in rows):
                return words(subject + " then of order {}.", letters.rate)
            return words(subject + " then at most of order {}.", letters.rate)
        text = "Term by term, {} In this case every factor before {} is bounded, so {}."
        if self._case.when is sp.true:
            text = text.replace("In this case every", "Every")
        return words(text, displayed(rows, "."), letters.rate, attained)
