"""The symbols of one problem, the space of its parameters, and its positive quantities."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial

import sympy as sp

from symrates.deadline import Deadline
from symrates.growth.exponents import ONE, Cube
from symrates.growth.forms import (
    CONSTANT,
    FINITE,
    LOG,
    LOG_LOG,
    NAMED,
    SCALE,
    Form,
    Kind,
    Variable,
)
from symrates.growth.terms import Term, Terms, symbols_of
from symrates.obstacles import Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node, power, symbols_in
from symrates.problem.operators import Index, UpToConstant
from symrates.regions.notation import Notation
from symrates.regions.space import Space

_HEADS = {"min": sp.Min, "max": sp.Max, "ceil": sp.ceiling, "floor": sp.floor}


def without_logs(condition: sp.Basic) -> sp.Basic:
    """`log(a) + 2*log(b) <= 0` as `a*b^2 <= 1`, which needs the sign of neither log."""
    if isinstance(condition, sp.And | sp.Or):
        return node(condition.func, [*map(without_logs, condition.args)])
    if not condition.is_Relational or isinstance(condition, UpToConstant):
        return condition
    powers: tuple[list[sp.Expr], list[sp.Expr]] = [], []
    for side, formula in enumerate(condition.args):
        for member in (m for m in sp.Add.make_args(formula) if m is not sp.S.Zero):
            multiple, log = member.as_coeff_Mul()
            if not (isinstance(log, sp.log) and log.args[0].is_positive and multiple.is_Rational):
                return condition
            powers[side if multiple > 0 else 1 - side].append(power(log.args[0], abs(multiple)))
    return node(condition.func, [sp.Mul(*f) for f in powers]) if any(powers) else condition


def _log_of(level: Variable) -> sp.Expr:
    return sp.log(level.quantity, evaluate=False)


def _in_order(terms: Terms) -> Terms:
    """A certificate names rows by their place, which must not depend on what was read before."""
    entries = (sorted(t.form.items(), key=lambda entry: _name(entry[0])) for t in terms)
    ordered = (Term(t.coefficient, Form(e)) for t, e in zip(terms, entries, strict=True))
    return tuple(sorted(ordered, key=_spelling))


def _name(variable: Variable) -> str:
    if variable.arguments:
        return f"{variable.kind}({','.join(map(_spelling, variable.arguments))})"
    return str(variable.height or getattr(variable.quantity, "name", variable.quantity))


def _spelling(member: Term) -> str:
    return "*".join(f"{_name(v)}^{c}" for v, c in member.form.items()) + f"*{member.coefficient}"


class AnyStep(Index):
    """It prints as the running index, but differs from the index of every sum."""

    __slots__ = ()


class Setting:
    def __init__(
        self,
        problem: Problem,
        atoms: Iterable[sp.Expr],
        deadline: Deadline,
        named: Iterable[sp.Symbol] = (),
    ) -> None:
        """`named` are constants of which no hidden factor may depend, though "large" may."""
        self.problem, self.deadline, self.named = problem, deadline, tuple(named)
        if not {*self.named} <= {*problem.constants}:
            raise Rejected("only a constant can be fixed while the scale grows")
        #: The large constant in a tuning.
        self.large = problem.large_constant
        #: Where the infimum is 0, a tuning that depends on this symbol keeps below 1/free.
        self.free = problem.endless
        #: Any step of a schedule.
        self.step = AnyStep(problem.index.name if problem.index else "t", positive=True)
        self.tuned = frozenset(problem.tune)
        self.levels = self._levels()
        #: The log of each symbol that is not a constant.
        self.logs = {
            x: Form.of(Variable(x, "tuned" if x in self.tuned else "kept", None, frozenset([x])))
            for x in (*problem.tune, *problem.keep, *self.named, self.free, self.step)
        }
        self.logs[self.large] = self.level(CONSTANT)
        if problem.scale is not None:
            grows = ONE if problem.scale_grows else -ONE
            self.logs[problem.scale_symbol] = self.level(SCALE) * grows
        self.varying = cache(self._varying)
        self._variables: dict[object, Variable] = {}
        #: For each tuning, the formulas whose reading asks for no sign, so that it serves anywhere.
        self.readings: dict[object, dict[sp.Basic, Term]] = {}
        #: For each point, the proofs checked there, each with the parameters at which it holds.
        self.verified: dict[object, dict[object, Cube]] = {}

        assume = [c for formula in problem.assume for c in conjuncts(without_logs(formula.value))]
        #: What `assume` says of the scale and the kept symbols.
        self.assumed = tuple(c for c in assume if self.varying(c))
        #: What it says of constants alone, of which `a <~ b` says nothing.
        self.fixed = tuple(c for c in assume if not (self.varying(c) or c.has(UpToConstant)))
        self.space = Space([*problem.parameters, *atoms], self.fixed, deadline)
        self.notation = Notation(self.space)

    def _levels(self) -> dict[int, Variable]:
        scale, large = self.problem.scale, frozenset([self.large])
        levels = {
            CONSTANT: Variable(self.large, "level", CONSTANT, large),
            FINITE: Variable(lambda: sp.Function("f")(self.large), "level", FINITE, large),
            NAMED: Variable(
                lambda: sp.Function("g")(self.large, *self.named), "level", NAMED, large
            ),
        }
        if scale is None:
            return levels
        levels[SCALE] = Variable(scale, "level", SCALE, symbols_in(scale))
        for height in (LOG, LOG_LOG):
            log = partial(_log_of, levels[height + 1])
            levels[height] = Variable(log, "level", height, symbols_in(scale))
        return levels

    def level(self, height: int) -> Form:
        return Form.of(self.levels[height])

    def _varying(self, tree: sp.Basic) -> frozenset[sp.Symbol]:
        """The symbols in it that are not constants."""
        if tree.is_Symbol:
            return frozenset([tree] if tree in self.logs else [])
        return frozenset().union(*map(self.varying, tree.args))

    def is_tuned(self, form: Form) -> bool:
        return not self.tuned.isdisjoint(form.symbols)

    def atom(self, quantity: sp.Expr, kind: Kind, arguments: Terms = ()) -> Term:
        """A positive quantity that stands as it is written."""
        key = (kind, quantity, arguments)
        if key not in self._variables:
            # A term of a sequence depends on symbols that do not stand in it.
            symbols = self.varying(quantity) | symbols_of(arguments)
            self._variables[key] = Variable(quantity, kind, None, symbols, _in_order(arguments))
        return Term.of(self._variables[key])

    def sign_marker(self, symbol: sp.Symbol) -> Terms:
        """For a kept symbol of any sign, a difference that has its sign and says no more."""
        key = "sign", symbol
        for side, quantity in ((1, symbol), (-1, sp.S.Zero)):
            self._variables.setdefault(
                (key, side), Variable(quantity, "kept", None, frozenset([symbol]))
            )
        return tuple(Term.of(self._variables[key, side]) * side for side in (1, -1))

    def applied(self, kind: Kind, *arguments: Term) -> Term:
        """An operator on some terms. The caller has shown that its value is positive."""
        key = (kind, frozenset(arguments))
        if key not in self._variables:
            arguments = _in_order(arguments)
            quantity = partial(self._quantity, kind, arguments)
            self._variables[key] = Variable(quantity, kind, None, symbols_of(arguments), arguments)
        return Term.of(self._variables[key])

    def expression(self, *terms: Term) -> sp.Expr:
        """The sum of the terms, in SymPy."""
        return sp.Add(
            *(
                sp.Rational(int(t.coefficient.p), int(t.coefficient.q))
                * self.notation.monomial(t.form)
                for t in terms
            )
        )

    def _quantity(self, kind: Kind, arguments: Terms) -> sp.Expr:
        if kind in _HEADS:
            return node(_HEADS[kind], [self.expression(argument) for argument in arguments])
        if kind == "exp":
            # exp(n*log(2)) reads better as 2^n.
            (exponent,) = arguments
            logs = [v for v, c in exponent.form.items() if v.kind == "log" and c == 1]
            if len(logs) == 1 and len(exponent.form) > 1:
                rest = self.expression(exponent / Term.of(logs[0]))
                return power(self.expression(*logs[0].arguments), rest)
        whole = self.expression(*arguments)
        if kind == "sum":
            return whole
        return sp.log(whole, evaluate=False) if kind == "log" else sp.exp(whole)
