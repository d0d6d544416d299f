"""The variables of one run. The same quantity has the same variable in every program."""

from __future__ import annotations

import sympy as sp

from symrates.growth.exponents import ONE
from symrates.growth.forms import (
    CONSTANT,
    ESCAPE,
    FREE,
    LOG,
    LOG_FREE,
    LOG_LOG,
    SCALE,
    Form,
    Kind,
    Variable,
)
from symrates.problem.model import Problem


class Variables:
    def __init__(self, problem: Problem) -> None:
        # Without a scale, a counterexample still needs something that goes to infinity.
        self.scale = (
            problem.scale if problem.scale is not None else problem.fresh_symbol("t", "x", "u")
        )
        free = problem.fresh_symbol("K", "Z", "Q")
        log = sp.log(self.scale, evaluate=False)
        quantities = {
            CONSTANT: problem.fresh_symbol("C", "c"),
            LOG_LOG: sp.log(log, evaluate=False),
            LOG: log,
            SCALE: self.scale,
            LOG_FREE: sp.log(free, evaluate=False),
            FREE: free,
        }
        self.levels = {h: Variable(q, "level", h) for h, q in quantities.items()}
        self.tuned = tuple(Variable(symbol, "tuned") for symbol in problem.tune)
        self.kept = tuple(Variable(symbol, "kept") for symbol in problem.keep)
        #: The log of each symbol that a rate may depend on.
        self.logs = {v.quantity: Form.of(v) for v in (*self.tuned, *self.kept)}
        if problem.scale is not None:
            self.logs[problem.scale_symbol] = self.level(SCALE) * (
                ONE if problem.scale.is_Symbol else -ONE
            )
        self._others: dict[tuple[Kind, sp.Expr], Variable] = {}

    def level(self, height: int) -> Form:
        return Form.of(self.levels[height])

    def named(self, quantity: sp.Expr, kind: Kind) -> Variable:
        return self._others.setdefault((kind, quantity), Variable(quantity, kind))

    def find(self, quantity: sp.Expr, kind: Kind) -> Variable | None:
        return self._others.get((kind, quantity))

    def escape(self, variable: Variable, index: int) -> Form:
        """The level at which the inner side of a link outgrows everything else."""
        made = Variable(variable.quantity, "level", ESCAPE + index)
        key = sp.Tuple(variable.quantity, index)
        return Form.of(self._others.setdefault(("level", key), made))
