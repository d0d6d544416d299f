"""Which terms of the bound set the rate, and which conditions bind. This is a description only."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import starmap

import sympy as sp

from symrates.engine.answers import Solution, solid
from symrates.engine.context import Context
from symrates.engine.proposals import proposer_at
from symrates.engine.proposing.calculus import Calculus
from symrates.engine.proposing.relaxation import ROUGH, Relaxation
from symrates.engine.prover import Prover
from symrates.growth.forms import Form, Order, inverse, leaves_of
from symrates.growth.rows import equal, rows_of
from symrates.growth.terms import Terms
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.problem.nodes import conjuncts
from symrates.regions.space import NewAtoms
from symrates.results import Term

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
                terms |= {
                    f: names.of(context.problem.bound.written).get(f, ()) for f in fixed or tied
                }
                for row in (r for r in rows_of(relaxation.limits) if context.is_tuned(r.form)):
                    if _ties(calculus, calculus.at(row.form.without([ROUGH]), tuning), Form()):
                        sources.add(row.source)
    monomials = {context.notation.monomial(form): names for form, names in terms.items()}
    balance = [*starmap(Term, monomials.items())]
    balance.sort(key=lambda term: term.names)
    # From below, (1 - x)^n is relaxed to exp(-2*n*x), which is no term of the bound.
    if _has_stand_ins(context, answer.rate) or (not is_min and is_relaxed):
        balance = []
    binding = (f for f in context.problem.require if not sources.isdisjoint(conjuncts(f.value)))
    return tuple(balance), tuple(binding)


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
