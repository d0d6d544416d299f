"""Reads a case's printed formulas back, so that the checker checks what the user is told."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symrates.certificate import Cell, Certificate
from symrates.certificate.signs import Parameters, Rejected, Signs
from symrates.growth.exponents import ONE
from symrates.growth.forms import (
    LOG,
    LOG_LOG,
    SCALE,
    Extreme,
    Form,
    Order,
    Variable,
    leaves_of,
)
from symrates.problem.nodes import renamed

if TYPE_CHECKING:
    from symrates.problem.model import Problem
    from symrates.results import Case, Tuning


class Reader:
    def __init__(
        self, problem: Problem, parameters: Parameters, case: Case, certificate: Certificate
    ) -> None:
        self._parameters, self._case, self._certificate = parameters, case, certificate
        self._internal = {own: symbol for symbol, own in problem.own_symbols.items()}
        self._is_uniform = bool(problem.keep)
        orders = [o for cell in certificate.cells for o in (cell.rate, *cell.tuning.values()) if o]
        #: The log of each quantity that the answer may mention.
        self._logs = {v.quantity: Form.of(v) for o in orders for f in leaves_of(o) for v in f}
        self._levels = []
        if problem.scale is not None:
            quantity = problem.scale
            for height in (SCALE, LOG, LOG_LOG):
                fresh = Form.of(Variable(quantity, "level", height))
                self._levels.append(self._logs.setdefault(quantity, fresh))
                quantity = sp.log(quantity, evaluate=False)
            self._logs[problem.scale_symbol] = self._levels[0] * (
                ONE if problem.scale.is_Symbol else -ONE
            )

    def _own(self, node: sp.Basic) -> sp.Basic:
        return renamed(node, lambda x: self._internal.get(x, x)) if self._internal else node

    def when(self) -> sp.Basic:
        """The case's condition on the parameters."""
        has_regime = any(cell.regime for cell in self._certificate.cells)
        if not has_regime and self._own(self._case.when) != self._certificate.when:
            raise Rejected("the case's condition is not its certificate's")
        return self._certificate.when

    def agrees(self, signs: Signs, cell: Cell) -> bool:
        """Whether the case prints the cell's rate and tuning."""
        case = self._case
        if case.outcome != "rate" or case.rate is None or cell.rate is None:
            return case.outcome != "rate" and case.rate is None
        stated = {self._own(symbol): tuning for symbol, tuning in case.tuning.items()}
        if stated.keys() != {x.quantity for x in cell.tuning}:
            return False
        pairs = [(self._order(self._own(case.rate)), cell.rate)]
        # Beside an exponential, an order carries a constant; its exponents are checked below.
        if self._is_uniform or not any(
            e.variable.kind == "exp" for p in cell.programs for e in p.links
        ):
            pairs += [
                (self._order(self._own(stated[x.quantity].order)), o)
                for x, o in cell.tuning.items()
            ]
        if not self._is_uniform:
            pairs.append((self._powers(case.beta, case), cell.rate))
            pairs += [
                (self._powers(stated[x.quantity].alpha, stated[x.quantity]), o)
                for x, o in cell.tuning.items()
            ]
        return all(_is_same(signs, printed, proved) for printed, proved in pairs)

    def _powers(self, power: sp.Expr | None, logs: Case | Tuning) -> Order:
        if isinstance(power, sp.Min | sp.Max):
            return Extreme(
                isinstance(power, sp.Min), tuple(self._powers(m, logs) for m in power.args)
            )
        if power is None or logs.log_power is None or logs.loglog_power is None:
            raise Rejected("an exponent is missing")
        powers = (power, logs.log_power, logs.loglog_power)
        alpha, log, log_log = (self._parameters.exponent(self._own(p)) for p in powers)
        return self._levels[0] * -alpha + self._levels[1] * log + self._levels[2] * log_log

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
            return self._monomial(node.base) * self._parameters.exponent(node.exp)
        if isinstance(node, sp.exp):
            # SymPy writes exp(W)^c as exp(c*W).
            for quantity in (q for q in self._logs if isinstance(q, sp.exp)):
                power = sp.cancel(node.args[0] / quantity.args[0])
                if power.free_symbols <= self._parameters.generators.keys():
                    return self._logs[quantity] * self._parameters.exponent(power)
        raise Rejected(f"{node} is not in the certificate")


def _is_same(signs: Signs, printed: Order, proved: Order) -> bool:
    if isinstance(proved, Extreme):
        if not isinstance(printed, Extreme) or printed.largest != proved.largest:
            return False
        if set(printed.members) == set(proved.members):
            return True
        grid = [[_is_same(signs, a, b) for b in proved.members] for a in printed.members]
        return all(map(any, [*grid, *zip(*grid, strict=True)]))
    if isinstance(printed, Form):
        return printed == proved or signs.is_zero(printed - proved)
    return _selects(signs, printed, proved)


def _selects(signs: Signs, printed: Order, proved: Form) -> bool:
    """Whether a min or max of powers of the scale comes to the given one."""

    def at_most(order: Order, side: int) -> bool:
        if isinstance(order, Form):
            return signs.below_zero((order - proved) * (ONE * side), strictly=False)
        return (all if order.largest == (side > 0) else any)(
            at_most(m, side) for m in order.members
        )

    return at_most(printed, 1) and at_most(printed, -1)
