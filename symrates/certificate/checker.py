"""An independent check of certificates. It imports nothing from the engine and searches for nothing.

For each case it confirms that the printed rate and tuning are those of the cells, that the cells
cover the printed condition, and that on each cell the witness meets every constraint and every
refutation is valid. Each step comes down to signs of polynomials, which z3 confirms on the whole
cell. What it takes on trust is the reduction of the bound to its programs.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from symrates.certificate import (
    Cell,
    Contradiction,
    Link,
    Program,
    Refutation,
    Substitution,
    Witness,
)
from symrates.certificate.exponents import ZERO
from symrates.certificate.inequalities import (
    CONSTANT,
    ESCAPE,
    LOG,
    LOG_FREE,
    LOG_LOG,
    SCALE,
    Choice,
    Constraint,
    Extreme,
    Form,
    Order,
    Row,
    Variable,
    leaves_of,
)
from symrates.certificate.reading import Reader
from symrates.certificate.signs import Judge, Rejected, all_of, one_of

if TYPE_CHECKING:
    from symrates.problem.model import Problem
    from symrates.results import Case, Derivation

__all__ = ["Rejected", "verify", "verify_case", "verify_coverage"]


def verify(derivation: Derivation, seconds: float = 60) -> None:
    """Raise Rejected unless every case is proved and, if there is no gap, they cover `assume`."""
    for case in derivation.cases:
        verify_case(derivation.problem, case, seconds)
    if not derivation.gaps:
        verify_coverage(derivation.cases, seconds)


def verify_coverage(cases: Sequence[Case], seconds: float) -> None:
    certificates = [case.certificate for case in cases if case.certificate]
    if not certificates:
        raise Rejected("there is no case")
    judge = Judge(certificates[0], seconds)
    whens = [judge.condition(certificate.when) for certificate in certificates]
    judge.confirm("true", [one_of(whens)], "the cases leave some parameters out")


def verify_case(problem: Problem, case: Case, seconds: float) -> None:
    if (certificate := case.certificate) is None:
        raise Rejected("a case has no certificate")
    judge = Judge(certificate, seconds)
    reader = Reader(problem, judge, certificate)
    regions = [judge.region(cell.region) for cell in certificate.cells]
    judge.confirm(reader.when(case), [one_of(regions)], "the cells do not cover the case")
    for cell, region in zip(certificate.cells, regions, strict=True):
        _Cell(judge, cell, case).verify(region, reader)


class _Cell:
    def __init__(self, judge: Judge, cell: Cell, case: Case) -> None:
        self._judge, self._cell, self._case = judge, cell, case

    def verify(self, region: str, reader: Reader) -> None:
        judge, cell, outcome = self._judge, self._cell, self._case.outcome
        claims = list(reader.agreement(self._case, cell))
        if outcome != "vanishing":
            if len(cell.lower) != len(cell.programs):
                raise Rejected("a piece has no lower bound")
            for program, refutation in zip(cell.programs, cell.lower, strict=True):
                given = [*program.require, *program.facts, *program.axioms, *cell.regime]
                if outcome == "rate" and cell.rate is not None and not program.obstacle:
                    given += _compare(_bound(program), cell.rate, strict=True)
                claims += self._refuted(refutation, set(given))
        if outcome != "infeasible":
            if cell.rate is None or cell.upper is None:
                raise Rejected("there is no upper bound")
            if outcome == "vanishing":
                free = [
                    f.without([v for v in f if (v.height or 0) < LOG_FREE])
                    for f in leaves_of(cell.rate)
                ]
                claims += [judge.below_zero(form, strictly=True) for form in free]
            if isinstance(cell.upper, Witness):
                claims += self._witnessed(cell.upper, cell.rate)
            else:
                claims += self._substituted(cell.upper, cell.rate)
        judge.confirm(region, claims, "an inequality fails somewhere in a cell")

    def _refuted(self, refutation: Refutation, given: set[Constraint]) -> list[str]:
        if not isinstance(refutation, Contradiction):
            alternatives = refutation.choice.alternatives
            if refutation.choice not in given or len(alternatives) != len(refutation.branches):
                raise Rejected("a case split is not exhaustive")
            pairs = zip(refutation.branches, alternatives, strict=True)
            return [c for branch, rows in pairs for c in self._refuted(branch, given | set(rows))]
        judge, weighted = self._judge, refutation.weighted
        if any(row not in given for _, row in weighted):
            raise Rejected("a refutation uses an inequality that it was not given")
        total = sum(((row.left - row.right) * weight for weight, row in weighted), Form())
        unknowns = [variable for variable in total if variable.height is None]
        levels = -total.without(unknowns)
        strict = sum((weight for weight, row in weighted if row.strict), ZERO)
        tie = all_of(
            [judge.below_zero(levels, strictly=False), judge.first_positive([strict], True)]
        )
        return [
            *(judge.first_positive([weight], False) for weight, _ in weighted),
            *(judge.vanishes(total[variable]) for variable in unknowns),
            one_of([tie, judge.below_zero(levels, strictly=True)]),
        ]

    def _witnessed(self, witness: Witness, rate: Order) -> list[str]:
        judge, program = self._judge, self._cell.programs[witness.piece]
        if program.obstacle or not isinstance(rate, Form):
            raise Rejected("the witness is of no use")
        rescaled = witness.values
        orders = {v: f.without([u for u in f if u.height == CONSTANT]) for v, f in rescaled.items()}

        def met(constraint: Constraint, values: dict[Variable, Form], strictly: bool) -> str:
            if isinstance(constraint, Choice):
                options = constraint.alternatives
                return one_of(
                    all_of(met(c, values, strictly) for c in option) for option in options
                )
            slack = _at(constraint.left - constraint.right, values)
            return judge.below_zero(slack, strictly=strictly or constraint.strict)

        exact = not self._case.up_to_constants
        return [
            *(
                judge.is_zero(_at(Form.of(x), orders) - order)
                for x, order in self._cell.tuning.items()
                if isinstance(order, Form)
            ),
            *(met(Row(term.form, rate), orders, False) for term in program.terms),
            *(met(c, dict(rescaled) if exact else orders, exact) for c in program.require),
            *(met(c, dict(rescaled), False) for c in (*program.facts, *program.guards)),
            *(self._linked(link, orders, dict(rescaled)) for link in program.links),
        ]

    def _linked(
        self, link: Link, orders: dict[Variable, Form], rescaled: dict[Variable, Form]
    ) -> str:
        """The outer side must be the log of the inner side."""
        judge, is_log = self._judge, link.variable.kind == "log"
        inner, outer = _at(link.inner, orders), _at(link.outer, orders if is_log else rescaled)
        bounded = judge.is_zero(outer) if is_log else judge.below_zero(outer, strictly=False)
        options = [all_of([judge.is_zero(inner), bounded])]
        for level, exponent in inner.items():
            height = level.height or 0
            if height >= ESCAPE:
                top = max(
                    (
                        v.height or 0
                        for form in orders.values()
                        for v in form
                        if (v.height or 0) < ESCAPE
                    ),
                    default=SCALE,
                )
                floor = LOG_FREE if top >= LOG_FREE else LOG
                above = outer.without([v for v in outer if v.height == CONSTANT])
                beyond = judge.exceeds_level(above, floor)
                options.append(all_of([judge.is_zero(inner - Form.of(level)), beyond]))
            elif height not in (LOG_LOG, LOG_FREE):
                higher = Form({v: c for v, c in inner.items() if (v.height or 0) > height})
                leads = [judge.is_zero(higher), judge.first_positive([exponent], True)]
                options.append(all_of([*leads, judge.is_level(outer, height - 1)]))
        return one_of(options)

    def _substituted(self, upper: Substitution, rate: Order) -> list[str]:
        program = upper.program
        if program.obstacle:
            raise Rejected("the substitution is of no use")
        given = {*program.facts, *program.axioms, *self._cell.regime}
        for x, order in self._cell.tuning.items():
            given.update(_compare(Form.of(x), order), _compare(order, Form.of(x)))
        too_large = _either(
            _compare(rate, form, strict=True) for form in leaves_of(_bound(program))
        )
        claims = self._refuted(upper.attained, given | set(too_large))
        return claims + self._refuted(upper.feasible, given | set(_fails(program.require)))


def _at(form: Form, values: dict[Variable, Form]) -> Form:
    return form.substitute({v: values.get(v, Form()) for v in form if v.height is None})


def _bound(program: Program) -> Order:
    return Extreme(True, tuple(dict.fromkeys(term.form for term in program.terms)))


def _either(options: Iterable[list[Constraint]]) -> list[Constraint]:
    alternatives = tuple(map(tuple, options))
    return list(alternatives[0]) if len(alternatives) == 1 else [Choice(alternatives)]


def _compare(small: Order, large: Order, strict: bool = False) -> list[Constraint]:
    """Constraints that mean `small <= large`."""
    if isinstance(large, Extreme):
        parts = [_compare(small, member, strict) for member in large.members]
        return _either(parts) if large.largest else list(chain(*parts))
    if isinstance(small, Extreme):
        parts = [_compare(member, large, strict) for member in small.members]
        return list(chain(*parts)) if small.largest else _either(parts)
    return [Row(small, large, strict)]


def _fails(constraints: Iterable[Constraint]) -> list[Constraint]:
    options: list[list[Constraint]] = []
    for c in constraints:
        if isinstance(c, Row):
            options.append([Row(c.right, c.left, not c.strict)])
        else:
            options.append([failure for option in c.alternatives for failure in _fails(option)])
    return _either(options)
