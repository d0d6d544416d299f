"""An independent check of certificates. It uses nothing of the engine and searches for nothing.

For each case it confirms that the printed rate and tuning are those of the cells, that the cells
cover the printed condition, and that on each cell the witness meets every constraint and every
refutation is valid. What it takes on trust is the reduction of the bound to its programs.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from symrates.certificate import Cell, Link, Program, Refutation, Split, Substitution, Witness
from symrates.certificate.reading import Reader
from symrates.certificate.signs import Parameters, Rejected, Signs
from symrates.growth.exponents import ZERO
from symrates.growth.forms import (
    CONSTANT,
    FREE,
    LOG,
    LOG_FREE,
    SCALE,
    Choice,
    Constraint,
    Extreme,
    Form,
    Order,
    Row,
    Variable,
    is_void,
    leaves_of,
    rows_of,
)

if TYPE_CHECKING:
    from symrates.problem.model import Problem
    from symrates.results import Case, Derivation

_Values = Mapping[Variable, Form]


def verify(derivation: Derivation, seconds: float = 600) -> None:
    """Raise Rejected unless every case is proved and, if there is no gap, they cover `assume`."""
    checker = Checker(derivation.problem, derivation.cases, seconds)
    for case in derivation.cases:
        checker.verify(case)
    if not derivation.gaps:
        checker.verify_coverage()


class Checker:
    def __init__(self, problem: Problem, cases: Sequence[Case], seconds: float) -> None:
        self._problem = problem
        self._certificates = [case.certificate for case in cases if case.certificate]
        if not cases or len(self._certificates) < len(cases):
            raise Rejected("a certificate is missing")
        self._parameters = Parameters(self._certificates, seconds)

    def verify_coverage(self) -> None:
        cubes = [cube for c in self._certificates for cube in self._parameters.cubes(c.when)]
        self._parameters.confirm({}, cubes, "the cases leave some parameters out")

    def verify(self, case: Case) -> None:
        parameters, certificate = self._parameters, case.certificate
        assert certificate is not None
        reader = Reader(self._problem, parameters, case, certificate)
        regions = [cell.region for cell in certificate.cells]
        for cube in parameters.cubes(reader.when()):
            parameters.confirm(cube, regions, "the cells do not cover the case")
        for cell in certificate.cells:
            signs = self._signs_on(cell)
            orders = (order for order in (cell.rate, *cell.tuning.values()) if order)
            signs.confirm_defined(leaf for order in orders for leaf in leaves_of(order))
            _require(reader.agrees(signs, cell), "the answer is not the one that is proved")
            if case.outcome != "vanishing":
                _verify_lower(signs, cell, cell.rate if case.outcome == "rate" else None)
            if case.outcome != "infeasible":
                _verify_upper(signs, cell, case)

    def _signs_on(self, cell: Cell) -> Signs:
        whole = cell.region | cell.implied
        # One sign at a time is the slower way for easy regions, and the only way for hard ones.
        steps = [{f: s} for f, s in cell.implied.items()]
        known = dict(cell.region)
        for step in steps if self._parameters.reals.is_hard(whole) else [cell.implied]:
            self._parameters.confirm(known, [step], "a cell does not imply one of its signs")
            known |= step
        return Signs(self._parameters, whole)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Rejected(otherwise)


def _verify_lower(signs: Signs, cell: Cell, rate: Order | None) -> None:
    _require(len(cell.lower) == len(cell.programs) > 0, "a piece has no lower bound")
    for program, refutation in zip(cell.programs, cell.lower, strict=True):
        given = {*program.require, *program.facts, *program.axioms, *cell.regime}
        if rate is not None and not program.obstacle:
            given.update(_compare(_bound(program), rate, strict=True))
        _verify_refutation(signs, refutation, given)


def _verify_upper(signs: Signs, cell: Cell, case: Case) -> None:
    if cell.rate is None or cell.upper is None:
        raise Rejected("there is no upper bound")
    if case.outcome == "vanishing":
        free = (_above(form, SCALE) for form in leaves_of(cell.rate))
        _require(all(signs.below_zero(f, strictly=True) for f in free), "the infimum is not 0")
    if isinstance(cell.upper, Witness):
        _verify_witness(signs, cell, cell.upper, exactly=not case.up_to_constants)
    else:
        _verify_substitution(signs, cell, cell.upper, cell.rate)


def _verify_refutation(signs: Signs, refutation: Refutation, given: set[Constraint]) -> None:
    if isinstance(refutation, Split):
        alternatives, branches = refutation.choice.alternatives, refutation.branches
        is_exhaustive = refutation.choice in given and len(alternatives) == len(branches)
        _require(is_exhaustive, "a case split is not exhaustive")
        for branch, alternative in zip(branches, alternatives, strict=True):
            _verify_refutation(signs, branch, given | set(alternative))
        return
    weighted = refutation.weighted
    _require(all(row in given for _, row in weighted), "an inequality is used but was not given")
    _require(all(signs.first_positive([w], False) for w, _ in weighted), "a weight is negative")
    total = sum(((row.left - row.right) * weight for weight, row in weighted), Form())
    levels = Form({v: c for v, c in total.items() if v.height is not None})
    _require(signs.is_zero(total - levels), "the weights leave a symbol uncancelled")
    strict_weight = sum((weight for weight, row in weighted if row.strict), ZERO)
    is_strict = signs.first_positive([strict_weight], True)
    _require(signs.below_zero(-levels, strictly=not is_strict), "the sum is no contradiction")


def _verify_witness(signs: Signs, cell: Cell, witness: Witness, *, exactly: bool) -> None:
    program, rescaled = cell.programs[witness.piece], witness.values
    if program.obstacle or not isinstance(cell.rate, Form):
        raise Rejected("the witness is of no use")
    signs.confirm_defined(rescaled.values())
    orders = {variable: _above(form, CONSTANT) for variable, form in rescaled.items()}

    def met(constraint: Constraint, values: _Values, strictly: bool) -> bool:
        if isinstance(constraint, Choice):
            return any(all(met(c, values, strictly) for c in a) for a in constraint.alternatives)
        slack = (constraint.left - constraint.right).at(values)
        return signs.below_zero(slack, strictly=strictly or constraint.strict)

    tuned = (isinstance(t, Form) and signs.is_zero(orders[x] - t) for x, t in cell.tuning.items())
    _require(all(tuned), "the witness is not the tuning")
    terms = (Row(term.form, cell.rate) for term in program.terms)
    _require(all(met(row, orders, False) for row in terms), "a term exceeds the rate")
    feasible = (met(c, rescaled if exactly else orders, exactly) for c in program.require)
    _require(all(feasible), "the tuning breaks a condition")
    facts = (met(c, rescaled, False) for c in (*program.facts, *program.guards))
    _require(all(facts), "a part has the wrong order")
    ceiling = LOG_FREE if _above(cell.rate, SCALE) else LOG
    links = (_is_linked(signs, link, orders, rescaled, ceiling) for link in program.links)
    _require(all(links), "a log or an exponential has the wrong order")


def _is_linked(signs: Signs, link: Link, orders: _Values, rescaled: _Values, ceiling: int) -> bool:
    """Whether the outer side is the log of the inner side."""
    inner, outer = link.inner.at(orders), link.outer.at(orders)
    moved = link.outer.at(rescaled) if link.variable.kind == "exp" else outer

    def less(form: Form, height: int) -> Form:
        level = next(
            (v for v in form if v.height == height),
            Variable(link.variable.quantity, "level", height),
        )
        return form - Form.of(level)

    if signs.is_zero(inner):
        return signs.below_zero(moved, strictly=False) and (
            link.variable.kind == "exp" or signs.is_zero(outer)
        )
    if _above(inner, FREE):
        is_single = len(inner) == 1 and signs.is_zero(inner - Form.of(next(iter(inner))))
        return is_single and signs.below_zero(-less(outer, ceiling), strictly=True)
    return any(
        signs.is_zero(_above(inner, height))
        and signs.below_zero(-_above(inner, height - 1), strictly=True)
        and signs.is_zero(less(moved, height - 1))
        for height in (FREE, SCALE, LOG)
    )


def _verify_substitution(signs: Signs, cell: Cell, upper: Substitution, rate: Order) -> None:
    program = upper.program
    _require(not program.obstacle, "the substitution is of no use")
    _require(not any(map(is_void, [rate, *cell.tuning.values()])), "an order is empty")
    presumed = (row for row in rows_of(program.facts) if row.role not in ("part", "link"))
    _require(all(cell.tuning.keys().isdisjoint(r.form) for r in presumed), "the tuning is presumed")
    given = {*program.facts, *program.axioms, *cell.regime}
    for x, order in cell.tuning.items():
        given.update(_compare(Form.of(x), order), _compare(order, Form.of(x)))
    too_large = _either(_compare(rate, form, strict=True) for form in leaves_of(_bound(program)))
    _verify_refutation(signs, upper.attained, given | set(too_large))
    _verify_refutation(signs, upper.feasible, given | set(_fails(program.require)))


def _above(form: Form, height: int) -> Form:
    return Form({level: c for level, c in form.items() if (level.height or 0) > height})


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
