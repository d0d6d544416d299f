"""Which terms of the bound set the rate, and which conditions bind. This is a description only."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from typing import TypeAlias

import sympy as sp

from symrates.engine.answers import Solution, solid
from symrates.engine.context import Context
from symrates.engine.proposals import proposer_at
from symrates.engine.proposing.calculus import Calculus
from symrates.engine.proposing.relaxation import ROUGH, Relaxation
from symrates.engine.prover import Prover
from symrates.growth.forms import Form, Order, Variable, inverse, leaves_of
from symrates.growth.rows import equal, rows_of
from symrates.growth.terms import Terms
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.problem.nodes import (
    conjuncts,
    parts_of,
    subtracts,
)
from symrates.regions.space import NewAtoms
from symrates.results import Term

Tuning: TypeAlias = Mapping[Variable, Order]
_MOST_CELLS, _MOST_TERMS = 3, 400


def balance_and_binding(
    context: Context, group: Sequence[Solution]
) -> tuple[tuple[Term, ...], tuple[Formula, ...]]:
    terms: dict[Form, tuple[str, ...]] = {}
    sources, is_relaxed = set(), False
    answer, is_min = group[0].answer, context.problem.goal == "min"
    assert answer.rate is not None
    for solution in solid(group)[:_MOST_CELLS]:
        prover = solution.prover or Prover(context, solution.point.fork())
        proposer = proposer_at(context, prover, answer.regime)
        calculus, tuning = proposer.calculus, dict(answer.tuning)
        for piece in proposer.pieces:
            with suppress(Obstacle, NewAtoms):
                relaxation = Relaxation(calculus, piece)
                is_relaxed |= bool(calculus.originals)
                objective = relaxation.objective or Form()
                forms = leaves_of(objective if is_min else inverse(objective))
                tied = [f for f in forms if _ties(calculus, calculus.at(f, tuning), answer.rate)]
                fixed = [f for f in tied if not (context.is_tuned(f) or context.is_uniform)]
                names = _Names(context, calculus, relaxation, piece.facts.algebra.terms)
                named = names.of(context.problem.bound.written)
                terms |= {_unrelaxed(calculus, f, tuning): named.get(f, ()) for f in fixed or tied}
                for row in (r for r in rows_of(relaxation.limits) if context.is_tuned(r.form)):
                    if _binds(calculus, row.form.without([ROUGH]), tuning):
                        sources.add(row.source)
    monomials = {_as_in_the_bound(context, f): names for f, names in terms.items()}
    balance = [*starmap(Term, monomials.items())]
    balance.sort(key=lambda term: term.names)
    # From below, (1 - x)^n is relaxed to exp(-2*n*x), which is no term of the bound.
    if _has_stand_ins(context, answer.rate) or (not is_min and is_relaxed):
        balance = []
    binding = (f for f in context.problem.require if not sources.isdisjoint(conjuncts(f.value)))
    return tuple(balance), tuple(binding)


def _binds(calculus: Calculus, ratio: Form, tuning: Tuning) -> bool:
    """As x tends to 0, the ratio exp(x) in `exp(x) <= 1 + 2*x` is near 1 whatever x is."""
    exponents = {v: calculus.at(v.arguments[0].form, tuning) for v in ratio if v.kind == "exp"}
    idle = [
        v
        for v, exponent in exponents.items()
        if calculus.dominates(Form(), exponent) and not _ties(calculus, exponent, Form())
    ]
    is_tuned = calculus.context.is_tuned(ratio.without(idle))
    return bool(is_tuned) and _ties(calculus, calculus.at(ratio, tuning), Form())


def _unrelaxed(calculus: Calculus, form: Form, tuning: Tuning) -> Form:
    """`(1 - x)^n` for its estimate `exp(-n*x)`, and x for the `x*exp(x)` of `exp(x) - 1`."""
    context = calculus.context
    differences = (x for x in parts_of(context.problem.bound.value) if subtracts(x))
    cancelling = {
        term.as_independent(*context.problem.tune, as_Add=False)[1]
        for difference in differences
        for term in difference.args
    }
    for variable in [v for v in form if v.kind == "exp"]:
        exponential = context.notation.monomial(Form.of(variable, form[variable]))
        if exponential in cancelling and context.is_tuned(rest := form.without([variable])):
            exponent = calculus.at(variable.arguments[0].form, tuning)
            form = rest if calculus.dominates(Form(), exponent) else form
    return form.substitute(calculus.originals)


def _as_in_the_bound(context: Context, form: Form) -> sp.Expr:
    """With the bound's own `log(k)` and `(1 + x)^n` for the estimates `log(k + 2)`, `exp(n*x)`."""
    monomial, bound = context.notation.monomial(form), context.problem.bound.value

    def tuned(tree: sp.Expr, head: type) -> list[sp.Expr]:
        return [x for x in tree.atoms(head) if x.has(*context.problem.tune)]

    def core(value: sp.Expr) -> sp.Expr:
        """Without the constant terms, factors and powers inside its logs."""
        if isinstance(value, sp.log):
            base, exponent = (inside := core(value.args[0])).as_base_exp()
            is_fixed = exponent.is_number and exponent.is_positive
            return sp.log(base if is_fixed else inside, evaluate=False)
        if value.is_Add or value.is_Mul:
            return value.func(*(core(x) for x in value.args if context.varying(x)))
        return value

    own = {}
    for log in tuned(monomial, sp.log):
        if len(alike := [x for x in tuned(bound, sp.log) if core(x) == core(log)]) == 1:
            own[log] = alike[0]
    powers = [x for x in tuned(bound, sp.Pow) if context.varying(x.exp)] + tuned(bound, sp.exp)
    factors = (x for term in sp.Add.make_args(bound) for x in sp.Mul.make_args(term))
    estimates = tuned(monomial, sp.exp)
    if len(powers) == len(estimates) == 1 and powers[0].is_Pow and powers[0] in factors:
        own[estimates[0]] = powers[0]
    return monomial.xreplace(own)


def _has_stand_ins(context: Context, rate: Order) -> bool:
    """A power such as q(x)^n is relaxed to terms that miss an exponential rate by far."""

    def bases(formula: sp.Expr) -> list[sp.Expr]:
        powers = (power.as_base_exp() for power in formula.atoms(sp.Pow, sp.exp))
        return [base for base, exponent in powers if context.varying(exponent)]

    terms = sp.Add.make_args(context.notation.order(rate))
    is_tuned = any(base.has(*context.problem.tune) for base in bases(context.problem.bound.value))
    return is_tuned and all(map(bases, terms))


def _ties(calculus: Calculus, first: Order, second: Order) -> bool:
    """Whether the two have the same order, for some values of the kept symbols."""
    first, second = calculus.order(first), calculus.order(second)
    if isinstance(first, Form) and isinstance(second, Form) and (first - second).is_known:
        return not calculus.point.level(first - second)
    return not calculus.refutes(equal(first, second, "goal"))


class _Names:
    """The `define` names that each monomial of the bound comes from, outermost first."""

    def __init__(
        self,
        context: Context,
        calculus: Calculus,
        relaxation: Relaxation,
        read: Callable[[sp.Expr], Terms],
    ) -> None:
        self._context, self._calculus, self._relaxation, self._read = (
            context,
            calculus,
            relaxation,
            read,
        )
        self._known: dict[sp.Basic, dict[Form, tuple[str, ...]]] = {}

    def of(self, tree: sp.Basic) -> dict[Form, tuple[str, ...]]:
        if tree not in self._known:
            self._known[tree] = self._find(tree) if self._context.problem.define else {}
        return self._known[tree]

    def _find(self, tree: sp.Basic) -> dict[Form, tuple[str, ...]]:
        problem, point = self._context.problem, self._calculus.point
        if not self._context.varying(problem.evaluate(tree)):
            return {Form(): ()}
        if tree in problem.define:
            return {f: (tree.name, *n) for f, n in self.of(problem.define[tree].written).items()}
        if tree.is_Add or isinstance(tree, sp.Max | sp.Min):
            return {f: n for member in reversed(tree.args) for f, n in self.of(member).items()}
        if tree.is_Mul:
            total: dict[Form, tuple[str, ...]] = {Form(): ()}
            for factor in tree.args:
                is_named = self._is_tuned(factor) or not self._is_tuned(tree)
                pairs = [(f, n, g, m) for f, n in total.items() for g, m in self.of(factor).items()]
                total = {
                    f + g: tuple(dict.fromkeys(n + m * is_named))
                    for f, n, g, m in reversed(pairs[:_MOST_TERMS])
                }
            return total
        if tree.is_Pow and not self._context.varying(power := problem.evaluate(tree.exp)):
            return {f * point.exponent(power): n for f, n in self.of(tree.base).items()}
        whole = self._relaxation.above(map(abs, self._read(problem.evaluate(tree))))
        return dict.fromkeys(map(self._calculus.bare, leaves_of(whole)), ())

    def _is_tuned(self, tree: sp.Basic) -> bool:
        return bool(
            self._context.varying(self._context.problem.evaluate(tree)) & self._context.tuned
        )
