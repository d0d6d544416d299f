"""The kernel's monomials and rows, as the quantities and inequalities that a reader sees."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

import sympy as sp
from flint import fmpq

from symrates.engine.explain.ground import Ground
from symrates.errors import InputError
from symrates.growth.exponents import Exponent, has_epsilon
from symrates.growth.forms import Extreme, Form, Order, Variable, mapped
from symrates.growth.rows import Row
from symrates.growth.terms import Term, is_difference, sides
from symrates.kernel.branch import Branch, Hypotheses, Statement
from symrates.kernel.literal import Comparison
from symrates.obstacles import Obstacle
from symrates.problem.evaluate import Evaluator
from symrates.problem.nodes import node
from symrates.problem.operators import Index
from symrates.prose import (
    ALIKE,
    AT_LEAST,
    AT_MOST,
    FAR_ABOVE,
    FAR_BELOW,
    Chain,
    Quantity,
    Total,
    chain,
)
from symrates.regions.notation import polynomial_expression
from symrates.regions.space import SIGNS, NewAtoms, mirror

_OPERATORS = {signs: operator.replace("==", "=") for operator, signs in SIGNS.items()}


class View:
    """Writes what is known in one branch. A quantity may give way to a plainer one of its order."""

    def __init__(self, ground: Ground, branch: Branch) -> None:
        self.ground, self.branch, self.setting = ground, branch, ground.setting
        self.algebra, self.orders = branch.facts.algebra, branch.facts.orders
        self._shown = cache(self._show)

    @classmethod
    def of(cls, ground: Ground, like: Statement, hypotheses: Hypotheses = ()) -> View:
        """Where the conditions and the tuning of a statement hold. Its goal is not denied."""
        statement = Statement(like.given, sp.false, like.values)
        return cls(ground, Branch(ground.setting, ground.point.fork(), statement, hypotheses))

    @property
    def is_sound(self) -> bool:
        """Whether all that has been read so far holds on the whole ground."""
        return self.ground.lies_in(self.branch.point.cube)

    # Orders.

    def unfolded(self, form: Form) -> Order:
        """With each min and max that the kernel has named written out."""
        whole: Order = Form()
        for variable, exponent in form.items():
            factor: Order = Form.of(variable, exponent)
            if (
                variable in self._parts
                and variable not in self._logs
                and isinstance(exponent, fmpq)
            ):
                inner = mapped(self._parts[variable], self.unfolded)
                factor = mapped(inner, lambda f: f * exponent, reverses=exponent < 0)  # noqa: B023
            whole = mapped(whole, lambda f: mapped(factor, f.__add__))  # noqa: B023
        return whole

    def without_constant(self, form: Form) -> Form:
        """Without the factors that depend on the large constant of the tuning alone."""
        return form.only(lambda variable: variable.symbols - {self.setting.large})

    @property
    def parts(self) -> dict[Variable, Extreme]:
        """The mins and maxes that the kernel has named, but for those that stand for a log."""
        return {v: order for v, order in self._parts.items() if v not in self._logs}

    @property
    def _parts(self) -> dict[Variable, Extreme]:
        return {v: order for order, v in self.orders.unknowns.items() if v.kind == "part"}  # type: ignore[misc]

    @property
    def _logs(self) -> dict[Variable, Variable]:
        """The logs and rounded values of the problem, by the unknown that stands for their size."""
        return {
            unknown: variable
            for variable, size in reversed(self.orders.sizes.items())
            if variable.kind == "log" and len(size) == 1
            for unknown in size[0]
            if unknown.kind in ("part", "slow") and size[0] == Form.of(unknown)
        }

    @cached_property
    def _differences(self) -> dict[Variable, Form]:
        """The kernel clears the denominators of a difference. The author wrote `1 - Theta`."""
        problem = self.ground.problem
        found: dict[Variable, Form] = {}
        wholes = [formula.written for formula in (problem.bound, *problem.define.values())]
        trees = (t for whole in wholes for t in sp.preorder_traversal(whole) if t.is_Add)
        varying = (*self.setting.logs, *problem.define)
        trees = (tree for tree in trees if tree.has(*varying) and not tree.has(Index))
        for tree in () if self.algebra.values else trees:
            with suppress(Obstacle, NewAtoms, InputError):
                term = self.algebra.term(problem.evaluate(tree))
                sums = [v for v in term.form.varying if v.kind == "sum" and term.form[v] == 1]
                if len(sums) == 1 and term.sign > 0 and is_difference(sums[0].arguments):
                    written = Variable(Evaluator(problem.fixed).value(tree), "other")
                    found.setdefault(sums[0], Form.of(written) - term.form.varying.without(sums))
        return found

    @cached_property
    def _summands(self) -> dict[Form, sp.Expr]:
        """The terms of the bound that have an exponential, which the kernel takes apart."""
        found = {}
        for summand in sp.Add.make_args(self.ground.problem.bound.value):
            with suppress(Obstacle, NewAtoms):
                term = self.algebra.term(summand)
                if term.sign > 0 and len(size := self.orders.size(term)) == 1 and has_exp(size[0]):
                    found[size[0]] = summand
        return {} if self.algebra.values else found

    # Formulas.

    def _show(self, variable: Variable) -> Variable:
        if variable.kind not in ("part", "slow"):
            return variable
        if variable in self._logs:
            return self._logs[variable]
        if variable.kind == "part":
            return Variable(self.expression(self._parts[variable]), "other")
        inner = self.monomial(self.orders.inner[variable])
        return Variable(sp.log(1 + inner, evaluate=False), "other")

    def exponent(self, exponent: Exponent, root: int = 1) -> sp.Expr:
        """The kernel's epsilon, to the power `root`, is the reader's small number."""
        notation = self.setting.notation
        if not has_epsilon(exponent):
            return notation.exponent(exponent)
        generators = [*notation.generators[:-1], self.ground.letters.small ** sp.Rational(1, root)]
        above, below = (polynomial_expression(p, generators) for p in (exponent.num, exponent.den))
        return sp.factor_terms(sp.expand(above)) / sp.factor(below)

    def monomial(self, form: Form, root: int = 1) -> sp.Expr:
        if any(variable.kind == "sum" for variable in form):
            form = form.substitute(self._differences)
        form = sum((Form.of(self._shown(v), c) for v, c in form.items()), Form())
        small = {v: c for v, c in form.items() if has_epsilon(c)}
        powers = [v.quantity ** self.exponent(c, root) for v, c in small.items()]
        rest = self.setting.notation.monomial(form.without(small))
        return sp.Mul(rest, *powers) if powers else rest

    def summand(self, form: Form) -> sp.Expr:
        """A term of the bound, which may keep its constant factor."""
        return (
            self._summands[form]
            if has_exp(form) and form in self._summands
            else self.monomial(form)
        )

    def expression(self, order: Order) -> sp.Expr:
        """A maximum is written as a sum, which has the same order."""
        if isinstance(order, Form):
            return self.monomial(order)
        members = list(dict.fromkeys(map(self.expression, order.members)))
        return sp.Add(*members) if order.largest else node(sp.Min, members)

    def total(self, orders: Iterable[Order]) -> Quantity:
        return total(map(self.expression, orders))

    def inequality(self, row: Row, root: int = 1) -> Chain:
        """With what is tuned on the left."""
        small, large = self.monomial(row.left, root), self.monomial(row.right, root)
        if self.setting.is_tuned(row.right) > self.setting.is_tuned(row.left) or not row.left:
            return chain(large, FAR_ABOVE if row.strict else AT_LEAST, small)
        return chain(small, FAR_BELOW if row.strict else AT_MOST, large)

    def alike(self, first: Form, second: Form) -> Chain:
        """With the factor that the kernel took out of a difference put back."""
        factor = self._differences.get(next(iter(first)), Form()).only(lambda v: v.kind != "other")
        return chain(self.monomial(first - factor), ALIKE, self.monomial(second - factor))

    def comparison(self, comparison: Comparison) -> Chain:
        plus, minus = (self.setting.expression(*side) for side in sides(comparison.terms))
        if len(self.setting.varying(minus) & self.setting.tuned) > len(
            self.setting.varying(plus) & self.setting.tuned
        ) or not self.setting.varying(plus):
            return chain(minus, _OPERATORS[mirror(comparison.signs)], plus)
        return chain(plus, _OPERATORS[comparison.signs], minus)


def has_exp(form: Form) -> bool:
    return any(variable.kind == "exp" for variable in form)


def total(terms: Iterable[sp.Expr]) -> Quantity:
    distinct = tuple(dict.fromkeys(terms))
    return distinct[0] if len(distinct) == 1 else Total(distinct)


def variables_in(terms: Iterable[Term]) -> Iterator[Variable]:
    """Their quantities, each after those inside it."""
    for variable in (v for member in terms for v in member.form):
        yield from variables_in(variable.arguments)
        yield variable


def epsilon_root(exponents: Iterable[Exponent]) -> int:
    """The largest k such that the exponents are functions of epsilon^k; 0 if they have none."""
    polynomials = (p for e in exponents if has_epsilon(e) for p in (e.num, e.den))
    return math.gcd(*(int(powers[-1]) for p in polynomials for powers in p.monoms()))
