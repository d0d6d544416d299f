"""The sizes that a witness gives to the tuning and to the parts of the bound, made simple.

The certificate's values need only work. A reader also wants no large constant that nothing needs,
and for `min(x, n)` the size `n` rather than some larger one that is still small enough.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from symrates.certificate import Cell, Witness
from symrates.growth.exponents import ONE
from symrates.growth.forms import CONSTANT, Constraint, Form, Row, Variable, rows_of
from symrates.problem.model import Problem
from symrates.prose import ALIKE, AT_LEAST, AT_MOST
from symrates.render.proof.signs import CaseSigns
from symrates.render.proof.terms import lone, range_of, size_of, variables_of

Values = Mapping[Variable, Form]
_PARTS = ("part", "difference")


def order_of(form: Form) -> Form:
    """Without its power of the large constant."""
    return form.without([v for v in form if v.height == CONSTANT])


def _at(form: Form, values: Values) -> Form:
    return form.substitute({v: values.get(v, Form()) for v in form if v.height is None})


class Sizes:
    def __init__(
        self, problem: Problem, signs: CaseSigns, cell: Cell, witness: Witness, *, loosely: bool
    ) -> None:
        """With `loosely`, the conditions need hold only up to constant factors."""
        self._problem, self._signs, self._cell, self._loosely = problem, signs, cell, loosely
        self.program = cell.programs[witness.piece]
        self._values = self._rescaled(witness.values)
        self._exact: set[Variable] = set()
        for variable in reversed(variables_of(self.program)):
            if variable.kind in _PARTS:
                self._tighten(variable)

    def of(self, form: Form) -> Form:
        """The size of a monomial, with its power of the large constant."""
        return _at(form, self._values)

    def of_ratio(self, row: Row) -> Form:
        """The size of the smaller side over the larger."""
        size = self.of(row.form)
        return order_of(size) if self._loosely and row.role == "require" else size

    def rows_met(self, constraints: Iterable[Constraint]) -> Iterator[Row]:
        for c in constraints:
            if isinstance(c, Row):
                yield c
            else:
                met = (o for o in c.alternatives if self._meet(o, self._values))
                yield from self.rows_met(next(met, ()))

    def relation(self, variable: Variable) -> str:
        """How a quantity compares with its size. Some are only estimated, on the safe side."""
        program, sides = self.program, set()
        if variable.kind in _PARTS and variable not in self._exact:
            rows = rows_of(self._definition(variable))
            sides = {AT_MOST if lone(row.right) is variable else AT_LEAST for row in rows}
        elif variable.kind == "exp" and order_of(self.of(Form.of(variable))):
            forms = [term.form for term in program.terms]
            forms += [row.form for row in rows_of([*program.require, *program.facts])]
            for form in (form for form in forms if variable in form):
                harmful = self._signs.is_positive(self._cell, form[variable])
                sides.add(AT_MOST if harmful else AT_LEAST)
        return sides.pop() if len(sides) == 1 else ALIKE

    def _meet(self, constraints: Iterable[Constraint], values: Values) -> bool:
        return all(
            self._meets(c, values)
            if isinstance(c, Row)
            else any(self._meet(option, values) for option in c.alternatives)
            for c in constraints
        )

    def _meets(self, row: Row, values: Values) -> bool:
        slack = _at(row.form, values)
        if row.role == "require" and self._loosely:
            return self._signs.is_bounded(self._cell, order_of(slack), strictly=False)
        strictly = row.strict or row.role == "require"
        return self._signs.is_bounded(self._cell, slack, strictly=strictly)

    def _rescaled(self, values: Values) -> Values:
        """With no large constant, or else with the simplest powers of it that serve."""
        program, tuning = self.program, self._cell.tuning
        conditions = [*program.require, *program.guards, *range_of(program)]
        powers = [(v, e) for x in tuning for v, e in values[x].items() if v.height == CONSTANT]
        stretches = [(v, sign / e) for v, e in powers for sign in (ONE, -ONE)]
        stretches = [(v, k) for v, k in stretches if self._signs.is_positive(self._cell, ONE / k)]
        for level, stretch in [*((v, 0 * ONE) for v, _ in powers[:1]), *stretches]:
            changed = {v: f.substitute({level: Form.of(level, stretch)}) for v, f in values.items()}
            if self._meet(conditions, changed):
                return changed
        return values

    def _definition(self, variable: Variable) -> list[Constraint]:
        """Where a row compares two parts, it defines the outer one."""

        def is_own(row: Row) -> bool:
            ends = [v for v in map(lone, (row.left, row.right)) if v and v.kind in _PARTS]
            outer = max(ends, key=lambda v: size_of(self._problem, v), default=None)
            return row.role == "part" and outer is variable

        constraints = [*self.program.facts, *self.program.guards]
        return [c for c in constraints if all(map(is_own, rows_of([c])))]

    def _tighten(self, variable: Variable) -> None:
        """Give a part the size of one of its members, if that keeps to its definition."""
        definition, own = self._definition(variable), Form.of(variable)
        if (relation := self.relation(variable)) == ALIKE:
            return
        for row in rows_of(definition):
            member = row.left if relation == AT_MOST else row.right
            changed = {**self._values, variable: self.of(member)}
            gain = (changed[variable] - self.of(own)) * (ONE if relation == AT_MOST else -ONE)
            is_safe = self._signs.is_bounded(self._cell, gain, strictly=False)
            if is_safe and self._meet(definition, changed):
                self._values = changed
                if variable.kind == "difference" and all(self.relation(v) == ALIKE for v in member):
                    self._exact.add(variable)
                return
