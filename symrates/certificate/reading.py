"""Reads a case's printed formulas back, so that the checker checks what the user is told."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy as sp

from symrates.certificate import Cell, Certificate
from symrates.certificate.exponents import ONE
from symrates.certificate.inequalities import (
    LOG,
    LOG_LOG,
    SCALE,
    Extreme,
    Form,
    Order,
    Variable,
    leaves_of,
)
from symrates.certificate.signs import Judge, Rejected, all_of, one_of
from symrates.problem.nodes import renamed

if TYPE_CHECKING:
    from symrates.problem.model import Problem
    from symrates.results import Case, Tuning


class Reader:
    def __init__(self, problem: Problem, judge: Judge, certificate: Certificate) -> None:
        self._judge, self._certificate = judge, certificate
        self._internal = {own: symbol for symbol, own in problem.own_symbols.items()}
        self._is_uniform = bool(problem.keep)
        orders = [o for cell in certificate.cells for o in (cell.rate, *cell.tuning.values()) if o]
        #: The log of each quantity that the answer may mention.
        self._logs = {v.quantity: Form.of(v) for o in orders for leaf in leaves_of(o) for v in leaf}
        self._levels: dict[int, Form] = {}
        if problem.scale is not None:
            log = sp.log(problem.scale, evaluate=False)
            for height, quantity in (
                (SCALE, problem.scale),
                (LOG, log),
                (LOG_LOG, sp.log(log, evaluate=False)),
            ):
                fresh = Form.of(Variable(quantity, "level", height))
                self._levels[height] = self._logs.setdefault(quantity, fresh)
            self._logs[problem.scale_symbol] = self._levels[SCALE] * (
                ONE if problem.scale.is_Symbol else -ONE
            )

    def _own(self, node: sp.Basic) -> sp.Basic:
        return renamed(node, lambda x: self._internal.get(x, x)) if self._internal else node

    def when(self, case: Case) -> str:
        when = self._certificate.when
        has_regime = any(cell.regime for cell in self._certificate.cells)
        if not has_regime and self._own(case.when) != when:
            raise Rejected("the case's condition is not its certificate's")
        return self._judge.condition(when)

    def agreement(self, case: Case, cell: Cell) -> Iterator[str]:
        """Statements that the case prints the cell's rate and tuning."""
        if case.outcome != "rate":
            if case.rate is not None:
                raise Rejected(f"a case that is {case.outcome} has a rate")
            return
        if case.rate is None or cell.rate is None or len(case.tuning) != len(cell.tuning):
            raise Rejected("the rate or the tuning is missing")
        yield self._same(self._order(self._own(case.rate)), cell.rate)
        if not self._is_uniform:
            yield self._same(self._powers(case.beta, case), cell.rate)
        stated = {self._own(symbol): tuning for symbol, tuning in case.tuning.items()}
        has_factor = any(link.variable.kind == "exp" for p in cell.programs for link in p.links)
        for x, order in cell.tuning.items():
            tuning = stated[x.quantity]
            if self._is_uniform or not has_factor:
                yield self._same(self._order(self._own(tuning.order)), order)
            if not self._is_uniform:
                yield self._same(self._powers(tuning.alpha, tuning), order)

    def _powers(self, power: sp.Expr | None, logs: Case | Tuning) -> Order:
        if isinstance(power, sp.Min | sp.Max):
            return Extreme(
                isinstance(power, sp.Min), tuple(self._powers(m, logs) for m in power.args)
            )
        if power is None or logs.log_power is None or logs.loglog_power is None:
            raise Rejected("an exponent is missing")
        alpha, log, log_log = (
            self._judge.exponent(self._own(p)) for p in (power, logs.log_power, logs.loglog_power)
        )
        return (
            self._levels[SCALE] * -alpha + self._levels[LOG] * log + self._levels[LOG_LOG] * log_log
        )

    def _order(self, node: sp.Expr) -> Order:
        if node not in self._logs and isinstance(node, sp.Add | sp.Max | sp.Min):
            return Extreme(not isinstance(node, sp.Min), tuple(map(self._order, node.args)))
        return self._monomial(node)

    def _monomial(self, node: sp.Expr) -> Form:
        if node in self._logs:
            return self._logs[node]
        if node.is_Mul or node == 1:
            return sum(map(self._monomial, node.args), Form())
        if node.is_Pow:
            return self._monomial(node.base) * self._judge.exponent(node.exp)
        if isinstance(node, sp.exp):
            # SymPy writes exp(W)^c as exp(c*W).
            for quantity, log in self._logs.items():
                power = (
                    sp.cancel(node.args[0] / quantity.args[0])
                    if isinstance(quantity, sp.exp)
                    else node
                )
                if power.free_symbols <= set(self._certificate.generators):
                    return log * self._judge.exponent(power)
        raise Rejected(f"{node} is not in the certificate")

    def _same(self, printed: Order, proved: Order) -> str:
        judge = self._judge
        if isinstance(proved, Extreme):
            if not isinstance(printed, Extreme) or printed.largest != proved.largest:
                return "false"
            grid = [[self._same(a, b) for b in proved.members] for a in printed.members]
            return all_of(map(one_of, [*grid, *zip(*grid, strict=True)]))
        if isinstance(printed, Form):
            return judge.is_zero(printed - proved)
        if not all(leaf.is_known for leaf in (*leaves_of(printed), proved)):
            return "false"
        return all_of([self._at_most(printed, proved, 1), self._at_most(printed, proved, -1)])

    def _at_most(self, order: Order, limit: Form, side: int) -> str:
        if isinstance(order, Form):
            return self._judge.below_zero((order - limit) * (ONE * side), strictly=False)
        members = (self._at_most(member, limit, side) for member in order.members)
        return all_of(members) if order.largest == (side > 0) else one_of(members)
