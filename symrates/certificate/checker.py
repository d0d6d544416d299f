"""The check of a derivation against its problem. It uses nothing of the engine.

What each case prints is turned into statements about the problem's formulas. The kernel checks
their proofs on each cell, and the cells must cover the case. `balance`, `binding` and
`up_to_constants` only describe the optimum. No statement rests on them, and none is checked.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy as sp
from flint import fmpq

from symrates.certificate import Cell, Certificate
from symrates.certificate.further import (
    is_outrun,
    verify_questions,
    verify_ranges,
    verify_sharp_constants,
)
from symrates.deadline import Deadline
from symrates.growth.exponents import ONE, ZERO, Cube, Exponent, Junction
from symrates.growth.forms import LOG, LOG_LOG, SCALE
from symrates.kernel.branch import Checked, Kernel, Statement
from symrates.kernel.exact import verify_exact, verify_exact_coverage
from symrates.kernel.setting import Setting
from symrates.kernel.theorem import Theorem, statements
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node, power, product
from symrates.regions.algebraic import in_one_field
from symrates.regions.point import Point
from symrates.regions.space import NewAtoms, intersection
from symrates.results import Case, Derivation, Tuning, in_problem_symbols

#: `assume` is contradictory.
VOID = Statement((), sp.false)


def verify(derivation: Derivation, seconds: float = 600) -> None:
    """Raise Rejected unless every case is proved and, if there is no gap, they cover `assume`."""
    try:
        Deadline(seconds).run(
            partial(_verify, in_problem_symbols(derivation), seconds, is_whole=True)
        )
    except (Obstacle, NewAtoms) as failure:
        raise Rejected(f"the proof does not fit the problem: {failure}") from None


def _verify(derivation: Derivation, seconds: float, *, is_whole: bool = False) -> None:
    for case in derivation.cases:
        if (case.rate is None) == (case.outcome == "rate"):
            raise Rejected("the outcome does not go with the rate")
        if case.rate is not None and derivation.problem.up_to_logs and not case.up_to_logs:
            raise Rejected("the bound is given only up to logs, and the case does not say so")
        if case.complexity is not None and is_outrun(derivation, case):
            raise Rejected("another case may reach the target at a smaller scale")
        verify_exact(derivation.problem, case, seconds)
    if derivation.cases and all(case.certificate is None for case in derivation.cases):
        # The exact optimum is the whole proof.
        for case in derivation.cases:
            _verify_explicit(derivation.problem, case, seconds)
        if is_whole and not derivation.gaps:
            verify_exact_coverage(derivation.problem, derivation.cases, seconds)
        return
    checker = Checker.of(derivation, seconds)
    wholes = [case.as_certified() for case in derivation.cases]
    for case, whole in zip(derivation.cases, wholes, strict=True):
        if not {*conjuncts(whole.when)} <= {*conjuncts(case.when)}:
            raise Rejected("the proof is about another case")
        checker.verify(whole)
        verify_ranges(checker, whole)
        _verify_explicit(derivation.problem, case, seconds)
        verify_sharp_constants(checker, whole)
        verify_questions(checker, whole, partial(_verify, seconds=seconds))
    if is_whole and not derivation.gaps:
        checker.verify_coverage(wholes)
        if wholes != list(derivation.cases):
            verify_exact_coverage(derivation.problem, derivation.cases, seconds)


def _verify_explicit(problem: Problem, case: Case, seconds: float) -> None:
    """The inequality, that every large scale meets its conditions, and that it keeps the rate."""
    if (explicit := case.explicit) is None:
        return
    # Loaded here, since most runs have no explicit inequality.
    from symrates.kernel.explicit import order_statements, verify_explicit

    verify_explicit(problem, case, seconds)
    if explicit.proof.stages or explicit.valid is not sp.true:
        case = case.as_certified()
        orders = replace(case, certificate=explicit.proof.orders)
        checker = Checker.of(Derivation(problem, (orders,)), seconds)
        attained = explicit.sides(problem.goal)[0] if explicit.proof.stages else None
        claimed = order_statements(checker.setting, case, explicit.valid, attained)
        checker.verify_on(case.when, _certificate(orders).cells, claimed)


def one_of(regimes: Sequence[Sequence[sp.Basic]]) -> Statement:
    return Statement((), node(sp.Or, [node(sp.And, regime) for regime in regimes]))


class Checker:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @classmethod
    def of(cls, derivation: Derivation, seconds: float = 600) -> Checker:
        """A checker that has seen nothing of how the derivation was found."""
        certificates = [_certificate(case) for case in derivation.cases]
        if not certificates:
            raise Rejected("there is no case")
        first = certificates[0]
        checker = cls(Setting(derivation.problem, first.atoms, Deadline(seconds), first.named))
        if any(c.atoms != checker.setting.space.atoms for c in certificates):
            raise Rejected("the proof is about other parameters")
        checker.setting.space.exclude([checker._proved(cell, [VOID]) for cell in first.excluded])
        return checker

    def theorem(self, case: Case) -> Theorem:
        large = self.setting.large
        tuning = {
            x: product([choice.order, power(large, choice.rescaling)])
            if choice.rescaling
            else choice.order
            for x, choice in case.tuning.items()
        }
        regime = tuple(filter(self.setting.varying, conjuncts(case.when)))
        tuning = tuning if case.outcome == "rate" else dict(_certificate(case).approach)
        return Theorem(case.outcome, case.rate, tuning, regime, case.optimal)

    def verify(self, case: Case) -> None:
        """The rate and the tuning."""
        self.verify_on(
            case.when, _certificate(case).cells, statements(self.setting, self.theorem(case))
        )
        self._verify_exponents(case.rate, case.beta, case)
        for choice in case.tuning.values():
            self._verify_exponents(choice.order, choice.alpha, choice)

    def verify_on(
        self, when: sp.Basic, cells: Sequence[Cell], claimed: Sequence[Statement]
    ) -> None:
        regions = [self._proved(cell, claimed) for cell in cells]
        self._confirm(self._region(when), regions, "the cells do not cover the case")

    def verify_coverage(self, cases: Sequence[Case]) -> None:
        regions: list[Cube] = []
        printed: dict[tuple[sp.Basic, ...], list[Cube]] = {}
        for case in cases:
            printed.setdefault(self.theorem(case).regime, []).extend(self._region(case.when))
        regions += printed.get((), [])
        for cell in (cell for case in cases for cell in _certificate(case).cells):
            if cell.regimes:
                whole = Cell(cell.point, cell.region, cell.regimes[1:])
                inside = [self._proved(whole, [one_of(cell.regimes[0])])]
                for regime in cell.regimes[0]:
                    inside = [intersection(a, b) for a in inside for b in printed.get(regime, [])]
                regions += (cube for cube in inside if all(cube.values()))
        self._confirm([{}], regions, "the cases leave some parameters out")

    def steps(self, case: Case, cell: Cell) -> list[tuple[Statement, Checked]]:
        """Each statement of the case with its checked proof on one cell, for a printed proof."""
        kernel = Kernel(self.setting, self.point(cell))
        pairs = zip(statements(self.setting, self.theorem(case)), cell.proofs, strict=True)
        return [(s, kernel.check(kernel.point, s, proof)) for s, proof in pairs]

    def point(self, cell: Cell) -> Point:
        return Point(self.setting.space, in_one_field(cell.point))

    def cube(self, cell: Cell) -> Cube:
        space, cube = self.setting.space, {}
        for terms, signs in cell.region:
            polynomial = space.ring.from_dict({powers: fmpq(p, q) for powers, p, q in terms})
            unit, factors = space.factorise(space.polynomial(polynomial))
            if unit < 0 or [multiplicity for _, multiplicity in factors] != [1]:
                raise Rejected("a cell is not described by irreducible polynomials")
            cube[factors[0][0]] = signs
        return cube

    def _proved(self, cell: Cell, claimed: Sequence[Statement]) -> Cube:
        """The region of the cell, once the statements are seen to hold on all of it."""
        kernel, region = Kernel(self.setting, self.point(cell)), self.cube(cell)
        if len(claimed) != len(cell.proofs) or not kernel.point.lies_in(self.setting.space.assume):
            raise Rejected("the proof is about another problem")
        needed = intersection(*map(kernel.verify, claimed, cell.proofs))
        self._confirm([region], [needed], "a cell does not imply one of its signs")
        return region

    def _region(self, when: sp.Basic) -> list[Cube]:
        space = self.setting.space
        fixed = (c for c in conjuncts(when) if not self.setting.varying(c))
        return space.cubes(Junction(True, tuple(map(space.condition, fixed))))

    def _confirm(self, inside: Sequence[Cube], within: Sequence[Cube], otherwise: str) -> None:
        reals = self.setting.space.reals
        if not all(reals.is_empty(cube, within, insist=True) for cube in inside):
            raise Rejected(otherwise)

    def _verify_exponents(
        self, order: sp.Expr | None, minus: sp.Expr | None, logs: Case | Tuning
    ) -> None:
        """The printed exponents are those of the printed order."""
        if order is None or minus is None:
            return
        if isinstance(minus, sp.Min | sp.Max):
            if not isinstance(order, sp.Max if isinstance(minus, sp.Min) else sp.Min):
                raise Rejected("the exponents are not those of the order")
            for member, exponent in zip(order.args, minus.args, strict=True):
                self._verify_exponents(member, exponent, logs)
            return
        setting = self.setting
        printed = (SCALE, -1, minus), (LOG, 1, logs.log_power), (LOG_LOG, 1, logs.loglog_power)
        for height, sign, exponent in printed:
            gap = self._degree(order, height) - setting.space.exponent(exponent) * sign
            # SymPy may have written 2^a*3^a as 6^a in just one of the two.
            if gap and sp.powsimp(sp.numer(setting.notation.exponent(gap)).expand()) != 0:
                raise Rejected("the exponents are not those of the order")

    def _degree(self, order: sp.Expr, height: int) -> Exponent:
        """The power of a level in a product. log(n/log(n)) counts as log(n)."""
        setting = self.setting
        if not setting.varying(order):
            return ZERO
        if order.is_Mul:
            return sum((self._degree(factor, height) for factor in order.args), ZERO)
        if order.is_Pow:
            return self._degree(order.base, height) * setting.space.exponent(order.exp)
        if order.is_Symbol:
            return setting.logs[order].get(setting.levels[height], ZERO)
        if not isinstance(order, sp.log):
            raise Rejected("the order is no product of powers of the scale and its logs")
        if height == SCALE:
            return ZERO
        leads = height == LOG or not self._degree(order.args[0], SCALE)
        return ONE if leads and self._degree(order.args[0], height + 1) else ZERO


def _certificate(case: Case) -> Certificate:
    if case.certificate is None:
        raise Rejected("a certificate is missing")
    return case.certificate
