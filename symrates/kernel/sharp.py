"""Leading constants, where the balance determines them.

Put `x = c * order` for each tuned symbol and keep the leading terms. What is left to minimise over
the c's is a geometric programme. If it has one term more than unknowns, the AM-GM weights are
unique, and at the optimum each term equals its share of its sum: linear equations in the logs.
That is the minimum of the bound itself if no tuning of another order attains the rate.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import sympy as sp

from symrates.growth.exponents import ZERO, Exponent
from symrates.growth.forms import LOG, SCALE, Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, term
from symrates.kernel.branch import Branch, Statement
from symrates.kernel.setting import Setting
from symrates.kernel.theorem import Theorem, feasible
from symrates.obstacles import Obstacle
from symrates.problem.evaluate import Evaluator
from symrates.problem.nodes import conjuncts
from symrates.problem.operators import Asymp, Lesssim
from symrates.regions.linear import cancelling_weights, solve
from symrates.regions.point import Point

_TOP = Variable(sp.Dummy("top"), "other")


def uniqueness(
    setting: Setting, rate: sp.Expr, orders: Mapping[sp.Expr, sp.Expr]
) -> list[Statement]:
    given = (*feasible(setting), Lesssim(setting.problem.bound.value, rate))
    return [Statement(given, Asymp(x, order)) for x, order in orders.items()]


class _Lead(NamedTuple):
    """A quantity is `sign * constant * order * (1 + o(1))`. The sign 0 means below every power."""

    order: Form
    sign: int
    constant: Form


def sharp_constants(
    setting: Setting, point: Point, theorem: Theorem
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """The constants of the rate and of the orders in `theorem.tuning`. Raises Obstacle."""
    problem = setting.problem
    if theorem.regime or problem.goal != "min" or problem.hides_constants or problem.up_to_logs:
        raise Obstacle("the constants are not known")
    unknown = {x: sp.Dummy(positive=True) for x in theorem.tuning}
    values = tuple((x, unknown[x] * order) for x, order in theorem.tuning.items())
    programme = _Programme(Branch(setting, point, Statement((), sp.false, values), ()), unknown)
    logs = programme.optimum(theorem.rate)
    written = setting.notation.monomial
    return written(logs[_TOP]), {x: written(logs[c]) for x, c in programme.unknowns.items()}


class _Programme:
    def __init__(self, branch: Branch, unknown: Mapping[sp.Expr, sp.Symbol]) -> None:
        self._algebra, self._point = branch.facts.algebra, branch.point
        self._setting = self._algebra.setting
        self.unknowns = {x: next(iter(self._algebra.term(c).form)) for x, c in unknown.items()}
        #: Each of these variables is the largest of some sums of constants.
        self._sums: dict[Variable, list[list[Form]]] = {}
        self._known: dict[Variable, _Lead] = {}

    def optimum(self, rate: sp.Expr) -> dict[Variable, Form]:
        point, sums = self._point, list(self._constraints(rate))
        terms = [form for members in sums for form in members]
        parts = dict.fromkeys(v for form in terms for v in form if v in self._sums)
        unknowns = [_TOP, *self.unknowns.values(), *parts]
        # A sum may stand for its own upper limit only where a larger value does harm.
        for variable in parts:
            own = [t - Form.of(variable) for s in self._sums[variable] for t in s]
            _require(
                all(point.sign(t[variable]) >= 0 for t in terms if variable in t and t not in own)
            )
        _require(len(terms) == len(unknowns))
        weights = cancelling_weights(point, terms, unknowns[1:], averaged=[0])
        total = sum((form * weight for form, weight in zip(terms, weights, strict=True)), Form())
        _require(all(point.sign(w) > 0 for w in weights) and total.keys().isdisjoint(unknowns[1:]))
        remaining = iter(weights)
        shares: list[Exponent] = []
        for members in sums:
            own_weights = [next(remaining) for _ in members]
            shares += [weight / sum(own_weights, ZERO) for weight in own_weights]
        logs_of_shares = (self._algebra.constant(share).logarithm for share in shares)
        equations = [form - share for form, share in zip(terms, logs_of_shares, strict=True)]
        logs = solve(point, equations, unknowns)
        _require(
            not any(e.substitute(logs) for e in equations) and point.are_defined(logs.values())
        )
        return logs

    def _constraints(self, rate: sp.Expr) -> Iterator[list[Form]]:
        """Sums of monomials in the c's that must not exceed 1."""
        problem = self._setting.problem
        value = self._with_names().value
        bound, order = (
            self._of(self._algebra.terms(e)) for e in (value(problem.bound.written), rate)
        )
        _require(bound.sign > 0 and not self._compare(bound.order - order.order))
        pending = [[bound.constant - order.constant - Form.of(_TOP)]]
        for condition in (c for f in problem.require for c in conjuncts(value(f.written))):
            _require(isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt))
            small, large = (
                self._of(self._algebra.terms(e)) for e in (condition.lts, condition.gts)
            )
            _require(large.sign > 0)
            if small.sign > 0 and (gap := self._compare(small.order - large.order)) >= 0:
                _require(not gap)
                pending.append([small.constant - large.constant])
        seen = set()
        while pending:
            yield (terms := pending.pop(0))
            for variable in dict.fromkeys(v for form in terms for v in form if v in self._sums):
                if variable not in seen:
                    seen.add(variable)
                    pending += [[t - Form.of(variable) for t in s] for s in self._sums[variable]]

    def _with_names(self) -> Evaluator:
        """Values in which each positive constant keeps its `define` name."""
        problem = self._setting.problem
        in_exponents = {
            x for f in problem.stated for p in f.written.atoms(sp.Pow) for x in p.exp.free_symbols
        }
        in_exponents |= {
            x
            for f in problem.define.values()
            for p in f.written.atoms(sp.Pow)
            for x in p.exp.free_symbols
        }
        names = {
            name: part.written for name, part in {**problem.define, **problem.functions}.items()
        }
        for name, part in problem.define.items():
            is_constant = not (self._setting.varying(part.value) or part.value.is_number)
            is_free = name not in in_exponents and not part.value.has(*problem.parameters)
            if is_constant and is_free and self._algebra.term(part.value).sign > 0:
                del names[name]
        return Evaluator({**names, **problem.fixed}, any_exponent=True)

    def _compare(self, form: Form) -> int:
        _require(form.is_known)
        return self._point.compare(form)

    def _of(self, terms: Terms, kind: str = "sum") -> _Lead:
        leads = [self._product(member) for member in terms]
        _require(kind != "min" or all(lead.sign for lead in leads))
        if not (leads := [lead for lead in leads if lead.sign]):
            return _Lead(Form(), 0, Form())
        choose = min if kind == "min" else max
        top = choose(leads, key=lambda lead: self._point.level(lead.order))
        tied = [lead for lead in leads if not self._compare(lead.order - top.order)]
        if len(tied) == 1:
            return top
        _require(kind != "min" and all(lead.sign == top.sign for lead in tied))
        constants = [lead.constant for lead in tied]
        groups = [self._collected(constants)] if kind == "sum" else [[c] for c in constants]
        if len(groups) == 1 and len(groups[0]) == 1:
            return top._replace(constant=groups[0][0])
        self._sums[variable := Variable(sp.Dummy(), "other")] = groups
        return top._replace(constant=Form.of(variable))

    def _collected(self, forms: list[Form]) -> list[Form]:
        """Terms that differ only in their known constants become one."""
        groups: dict[Form, list[Term]] = {}
        for form in forms:
            unknown = form.only(lambda v: v in self._sums or v in self.unknowns.values())
            groups.setdefault(unknown, []).append(term(form - unknown))
        return [u + self._algebra.summed(known).logarithm for u, known in groups.items()]

    def _product(self, whole: Term) -> _Lead:
        order, sign, constant = Form(), whole.sign, Form()
        for variable, exponent in whole.logarithm.items():
            if variable not in self._known:
                self._known[variable] = self._base(variable)
            lead = self._known[variable]
            if variable.kind == "exp" and not lead.sign:
                exponent = -exponent  # it is the reciprocal that is below every power
            _require(bool(lead.sign) or self._point.sign(exponent) > 0)
            sign *= lead.sign
            order, constant = order + lead.order * exponent, constant + lead.constant * exponent
        # A kept symbol may make up for a factor that is below every power of the scale.
        _require(bool(sign) or order.is_known)
        return _Lead(order, sign, constant)

    def _base(self, variable: Variable) -> _Lead:
        own, kind = Form.of(variable), variable.kind
        unit = _Lead(Form(), 1, Form())
        if kind in ("sum", "min", "max") and (variable.symbols or self._is_unknown(variable)):
            return self._of(variable.arguments, kind)
        if not self._is_unknown(variable):
            if not variable.symbols:
                return _Lead(Form(), 1, own)
            if not variable.arguments or (
                kind == "log" and self._setting.problem.scale_symbol not in variable.symbols
            ):
                return _Lead(own, 1, Form())
        _require(kind != "comparable" and SCALE in self._setting.levels)
        inner = self._of(variable.arguments)
        growth = self._compare(inner.order) if inner.sign else -1
        if kind in ("ceil", "floor") and growth > 0:
            return inner
        if kind in ("ceil", "exp") and growth < 0:
            return unit
        if kind == "exp" and self._compare(inner.order - self._setting.level(LOG)) > 0:
            return _Lead(Form(), 0, Form())
        _require(kind == "log")
        for height in (SCALE, LOG) if growth else ():
            if self._point.sign(power := inner.order.get(self._setting.levels[height], ZERO)):
                return _Lead(
                    self._setting.level(height - 1), 1, self._algebra.constant(power).logarithm
                )
        near = self._product(self._algebra.positive([*variable.arguments, -UNIT]))
        _require(bool(near.sign) and self._compare(near.order) < 0)
        return near

    def _is_unknown(self, variable: Variable) -> bool:
        inside = (v for argument in variable.arguments for v in argument.form)
        is_opaque = variable.kind == "comparable"
        return is_opaque or (
            bool(variable.arguments)
            and any(v in self.unknowns.values() or self._is_unknown(v) for v in inside)
        )


def _require(holds: bool) -> None:
    if not holds:
        raise Obstacle("the leading terms form no simple geometric programme")
