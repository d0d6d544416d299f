"""That a tuning made of powers and logs of the scale attains the rate, by putting it in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import sympy as sp

from symrates.certificate import Cell, Witness
from symrates.certificate.exponents import ONE
from symrates.certificate.inequalities import (
    CONSTANT,
    ESCAPE,
    FREE,
    Constraint,
    Form,
    Row,
    Variable,
    leaves_of,
    rows_of,
)
from symrates.render.proof_signs import CaseSigns
from symrates.render.proof_terms import Vocabulary, lone, range_of, size_of, variables_of
from symrates.render.proof_text import (
    ALIKE,
    AT_LEAST,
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
from symrates.results import Case

Values = Mapping[Variable, Form]


def substitution(
    vocabulary: Vocabulary, signs: CaseSigns, case: Case, cell: Cell, witness: Witness
) -> Words:
    return _Substitution(vocabulary, signs, case, cell, witness).words()


def free_symbol(cell: Cell) -> sp.Expr:
    """Where the infimum is 0: the quantity that grows while the scale stands still."""
    levels = (v for leaf in leaves_of(cell.rate or Form()) for v in leaf if v.height)
    top = max(levels, key=lambda level: level.height or 0)
    return top.quantity if top.height == FREE else top.quantity.args[0]


def _at(form: Form, values: Values) -> Form:
    return form.substitute({v: values.get(v, Form()) for v in form if v.height is None})


def _constant(form: Form) -> Variable | None:
    return next((v for v in form if v.height == CONSTANT), None)


def _order(form: Form) -> Form:
    return form.without([v for v in form if v.height == CONSTANT])


def _escapes(form: Form) -> bool:
    return any((v.height or 0) >= ESCAPE for v in form)


class _Substitution:
    def __init__(
        self, vocabulary: Vocabulary, signs: CaseSigns, case: Case, cell: Cell, witness: Witness
    ) -> None:
        self._vocabulary, self._signs, self._case, self._cell = vocabulary, signs, case, cell
        self._program = cell.programs[witness.piece]
        self._piece = range_of(self._program)
        self._orders = {v: _order(form) for v, form in witness.values.items()}
        self._values = self._rescaled(witness.values)
        self._large = next(filter(None, (_constant(self._values[x]) for x in cell.tuning)), None)

    def _rescaled(self, values: Values) -> Values:
        """Without the large constant if no condition needs it, or else with its simplest power."""
        program = self._program
        if all(
            self._meets(c, self._orders) for c in (*program.require, *program.guards, *self._piece)
        ):
            return self._orders
        for x in self._cell.tuning:
            if (level := _constant(values[x])) is not None:
                for power in (values[x][level], -values[x][level]):
                    if self._signs.is_positive(self._cell, power):
                        root = {level: Form.of(level, ONE / power)}
                        return {v: form.substitute(root) for v, form in values.items()}
        return values

    def _meets(self, constraint: Constraint, values: Values) -> bool:
        if not isinstance(constraint, Row):
            return any(all(self._meets(c, values) for c in o) for o in constraint.alternatives)
        exact = constraint.role == "require" and not self._case.up_to_constants
        strictly = constraint.strict or exact or constraint.role == "piece"
        return self._signs.is_bounded(self._cell, _at(constraint.form, values), strictly=strictly)

    def _rows_met(self, constraints: Iterable[Constraint]) -> Iterator[Row]:
        for c in constraints:
            if isinstance(c, Row):
                yield c
            else:
                met = (o for o in c.alternatives if all(self._meets(m, self._values) for m in o))
                yield from self._rows_met(next(met, ()))

    def words(self) -> Words:
        parts = [self._choice()]
        if len(self._cell.programs) > 1:
            statement = self._vocabulary.statement(self._piece)
            parts.append(words("As {}, {}", statement, self._vocabulary.expansion(self._program)))
        parts += [self._sizes("Then", ("log", "exp", "part")), *self._outgrowing()]
        parts += [self._conditions(), self._sizes("For the same reason", ("difference",))]
        return sentences([*parts, self._terms()])

    def _choice(self) -> Words:
        choices = []
        for x in self._cell.tuning:
            order = self._vocabulary.monomial(self._orders[x])
            stated = self._case.tuning.get(x.quantity)
            if stated and not isinstance(stated.order, sp.Min | sp.Max):
                order = stated.order  # with the constant that an exponential needs
            factor = self._vocabulary.monomial(self._values[x] - self._orders[x])
            choices.append(chain(x.quantity, EQUAL, times(factor, order)))
        sentence = words("Take {}", listed(choices))
        if self._large:
            sentence += words(", where {} is a large constant", self._large.quantity)
        if self._case.outcome == "vanishing":
            free = chain(free_symbol(self._cell), TENDS, sp.oo)
            sentence += words(", and let {} with all else fixed", free)
        return (*sentence, ".")

    def _relation(self, variable: Variable) -> str:
        """How a quantity compares with its value. Some are only estimated, on the safe side."""
        program, problem = self._program, self._vocabulary.problem
        sides = set()
        if variable.kind == "part":
            for row in rows_of(program.facts):
                ends = [v for v in map(lone, (row.left, row.right)) if v and v.kind == "part"]
                owner = max(ends, key=lambda v: size_of(problem, v), default=None)
                if row.role == "part" and owner is variable:
                    sides.add(AT_MOST if lone(row.right) is variable else AT_LEAST)
        elif variable.kind == "exp" and self._orders.get(variable):
            forms = [t.form for t in program.terms] + [r.form for r in rows_of(program.require)]
            forms += [row.form for row in rows_of(program.facts)]
            for form in (form for form in forms if variable in form):
                harmful = self._signs.is_positive(self._cell, form[variable])
                sides.add(AT_MOST if harmful else AT_LEAST)
        return sides.pop() if len(sides) == 1 else ALIKE

    def _sizes(self, opening: str, kinds: tuple[str, ...]) -> Words:
        monomial = self._vocabulary.monomial
        sizes = [
            chain(monomial(Form.of(v)), self._relation(v), monomial(order))
            for v in reversed(variables_of(self._program))
            if v.kind in kinds and not _escapes(order := _at(Form.of(v), self._orders))
        ]
        return words(opening + " {}.", listed(sizes)) if sizes else ()

    def _outgrowing(self) -> Iterator[Words]:
        monomial = self._vocabulary.monomial
        for link in self._program.links:
            if _escapes(self._orders.get(link.variable, Form())):
                argument = link.variable.quantity.args[0]
                size = chain(argument, ALIKE, monomial(_at(link.outer, self._orders)))
                yield words(
                    "As {}, the exponential {} outgrows every power.", size, monomial(link.inner)
                )

    def _compared(self, form: Form) -> str:
        estimated = any(self._relation(v) != ALIKE for v in form)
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
        guards = [row for row in self._rows_met(program.guards) if row.role == "guard"]
        ratios = {
            row.form: chain(
                vocabulary.monomial(row.form),
                self._compared(row.form),
                self._with_constant(_at(row.form, self._values)),
            )
            for row in [*self._rows_met(program.require), *guards]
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
        order = _order(form)
        return times(*map(self._vocabulary.monomial, (form - order, order)))

    def _terms(self) -> Words:
        vocabulary, letters = self._vocabulary, self._vocabulary.letters
        forms = list(dict.fromkeys(term.form for term in self._program.terms))
        rate = next(leaves_of(self._cell.rate or Form()))
        vanishes = self._case.outcome == "vanishing"
        rows: list[tuple[Chain, Words]] = []
        for form in forms:
            value = _at(form, self._orders)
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
