"""A task as a list of steps, each of which applies one operation to earlier steps."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, fmpq

from symrates.errors import InputError, Undecided
from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.special import Computed, Geometric, InverseGamma, PowerSum
from symrates.measure.argmin.task import Task

_UNARY = {sp.exp: "exp", sp.log: "log", sp.floor: "floor", InverseGamma: "inverse_gamma"}


class Step(NamedTuple):
    #: The method of `Survey` that carries it out.
    operation: str
    inputs: tuple[int, ...] = ()
    #: A symbol's axis, a number, a relation, a function, or a step that need not have a value.
    detail: Any = None


class Program:
    """Equal parts of the formulas share one step, which is known by its position."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.steps: list[Step] = []
        #: For each step, whether it depends on a symbol.
        self.varies: list[bool] = []
        self._positions: dict[Step, int] = {}
        self._compiled: dict[sp.Basic, int] = {
            x: self._step("symbol", detail=axis) for axis, x in enumerate(task.symbols)
        }
        self.condition = self._step("all", *map(self.compile, task.conditions))
        self.bound = self.compile(task.bound)
        self.positive = set(map(self.compile, task.positive))

    def computed_steps(self) -> list[int]:
        return [i for i, step in enumerate(self.steps) if step.operation == "computed"]

    def compile(self, node: sp.Basic) -> int:
        if node not in self._compiled:
            self._compiled[node] = self._translate(node)
        return self._compiled[node]

    def _step(self, operation: str, *inputs: int, detail: Any = None) -> int:
        step = Step(operation, inputs, detail)
        if step not in self._positions:
            self._positions[step] = len(self.steps)
            self.steps.append(step)
            self.varies.append(operation == "symbol" or any(self.varies[i] for i in inputs))
        return self._positions[step]

    def _chain(self, operation: str, inputs: Iterable[int]) -> int:
        """Constants come first, so that they combine into one."""
        return reduce(partial(self._step, operation), sorted(inputs, key=self.varies.__getitem__))

    def _negated(self, position: int) -> int:
        step = self.steps[position]
        return step.inputs[0] if step.operation == "negate" else self._step("negate", position)

    def _translate(self, node: sp.Basic) -> int:
        if node in self.task.values:
            value = self.task.values[node]
            if isinstance(value, sp.Basic):
                return self.compile(value)
            return self._step("number", detail=value)
        if node.is_Symbol:
            raise InputError(f"{node} has no value")
        if node in (sp.true, sp.false):
            return self._step("all" if node else "any")
        if not (node.args or isinstance(node, Computed)):
            return self._step("number", detail=node)
        if node.is_Relational:
            return self._comparison(node)
        if node.is_Add:
            return self._sum(node.args)
        if isinstance(node, sp.log) and node.args[0].is_Add and 1 in node.args[0].args:
            rest = [*node.args[0].args]
            rest.remove(1)
            return self._step("log1p", self.compile(node.args[0]), self._sum(rest))
        inputs = [self.compile(part) for part in node.args]
        if node.is_Mul:
            return self._chain("multiply", inputs)
        if node.is_Pow and self.varies[inputs[1]]:
            return self._step("varying_power", *inputs)
        if node.is_Pow:
            return self._step("power", *inputs)
        if isinstance(node, sp.And | sp.Or):
            return self._step("all" if isinstance(node, sp.And) else "any", *inputs)
        if isinstance(node, sp.Max):
            return self._chain("larger", inputs)
        if isinstance(node, sp.Min):
            return self._negated(self._chain("larger", map(self._negated, inputs)))
        if isinstance(node, sp.Abs):
            return self._step("larger", inputs[0], self._negated(inputs[0]))
        if isinstance(node, sp.ceiling):
            return self._negated(self._step("floor", self._negated(inputs[0])))
        if isinstance(node, Geometric):
            power = self.compile(sp.Pow(*node.args, evaluate=False))
            return self._step("geometric", *inputs, power)
        if isinstance(node, PowerSum):
            return self._step("power_sum", *inputs)
        if isinstance(node, Computed):
            return self._step("computed", *inputs, detail=node.compute)
        if node.func in _UNARY:
            return self._step(_UNARY[node.func], *inputs)
        raise Undecided(f"optimize cannot give a number for {node.func.__name__}")

    def _sum(self, terms: Iterable[sp.Expr]) -> int:
        """With one subtraction at most, since sums of one sign lose the least."""
        sides = _sides(terms)
        plus, minus = (self._chain("add", map(self.compile, s)) if s else None for s in sides)
        if minus is None:
            return self.compile(sp.S.Zero) if plus is None else plus
        if plus is None:
            return self._negated(minus)
        difference = self._step("add", plus, self._negated(minus))
        match sides:  # exp(z) - 1 keeps its sign however small z is
            case [sp.exp(args=[z])], [sp.S.One]:
                return self._step("expm1", difference, detail=self.compile(z))
            case [sp.S.One], [sp.exp(args=[z])]:
                less_one = self._step("expm1", self._negated(difference), detail=self.compile(z))
                return self._negated(less_one)
        return difference

    def _comparison(self, node: sp.Basic) -> int:
        left, right = node.args[::-1] if node.rel_op in (">", ">=") else node.args
        (a, b), (c, d) = _sides(sp.Add.make_args(left)), _sides(sp.Add.make_args(right))
        relation = node.rel_op.replace(">", "<")
        return self._step("compare", self._sum(a + d), self._sum(b + c), detail=relation)


def _sides(terms: Iterable[sp.Expr]) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The terms that are added, and those that are subtracted."""
    plus, minus = [], []
    for term in terms:
        number, factors = term.as_coeff_mul()
        if number < 0:
            factors = factors if number == -1 and factors else (-number, *factors)
            minus.append(sp.Mul(*factors, evaluate=False))
        elif number:
            plus.append(term)
    return plus, minus


def enclosed(number: Any) -> iv.Interval:
    """A SymPy number, an mpmath number or an interval, as an interval."""
    if isinstance(number, tuple):
        return number
    if not isinstance(number, sp.Basic) or number.is_Float:
        sign, mantissa, exponent, _ = number._mpf_
        return (arb(((-1) ** sign * int(mantissa), int(exponent))),) * 2
    if number.is_Rational:
        return iv.ends(arb(fmpq(number.p, number.q)))
    known = {sp.pi: arb.pi, sp.E: arb.const_e, sp.EulerGamma: arb.const_euler}
    if number not in known:
        raise InputError(f"{number} stands where a finite real number is needed")
    return iv.ends(known[number]())
