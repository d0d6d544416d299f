"""Lower bounds with logs and exponentials, as an author proves them.

The kernel's refutation of such a bound is long. An author compares the tuned symbol with a
threshold: below it one term is large, and above it another. The kernel proves each such step.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import sympy as sp

from symrates.engine.explain.expansion import Expansion
from symrates.engine.explain.ground import Ground
from symrates.engine.explain.refutation import leaves_of
from symrates.engine.explain.view import total
from symrates.kernel.branch import Checked, Statement
from symrates.problem.model import Formula
from symrates.problem.nodes import conjuncts, node
from symrates.problem.operators import Lesssim, Ranged
from symrates.prose import (
    AT_LEAST,
    AT_MOST,
    GT,
    LE,
    Chain,
    Display,
    Paragraph,
    Words,
    chain,
    listed,
    words,
)


class Comparer:
    def __init__(self, ground: Ground, statement: Statement, expansion: Expansion) -> None:
        self._ground, self._problem = ground, ground.problem
        self._given, self._expansion = statement.given, expansion

    def by_threshold(self, part: sp.Expr) -> list[Paragraph]:
        """That the bound is at least a multiple of `part`; empty if no threshold shows it."""
        for x in self._problem.tune:
            rising, falling = self._sides(x)
            tuning = self._ground.case.tuning[x].order
            members = tuning.args[::-1] if isinstance(tuning, sp.Min | sp.Max) else ()
            # In an exponent, the tuning may have a constant to spare.
            marks = (mark * k for k in (1, sp.S.Half, 2) for mark in (*members, tuning))
            for mark in marks if rising and falling else ():
                below = self._step(falling, part, node(sp.Le, [x, mark]))
                if above := below and self._step(rising, part, node(sp.Gt, [x, mark])):
                    return [
                        Paragraph(below, given=(chain(x, LE, mark),)),
                        Paragraph(above, given=(chain(x, GT, mark),)),
                    ]
        return []

    def by_conditions(self, part: sp.Expr) -> list[Paragraph]:
        """The same, where the conditions keep the tuned symbols on one side of the tuning."""
        for term in self._expansion.terms if self._forced else ():
            value = self._problem.evaluate(term)
            forced = [entry for x, entry in self._forced.items() if value.has(x)]
            limits = [
                Lesssim(*c.parts[:: 1 if c.relations == (AT_MOST,) else -1]) for c, _ in forced
            ]
            given = (*self._ground.theorem.regime, *limits, node(sp.Eq, [value, value]))
            if (
                forced
                and self._ground.proof(Statement(given, Lesssim(part, value)))
                and self._is_term(value)
            ):
                used = dict.fromkeys(formula for _, formulas in forced for formula in formulas)
                shown = Display(self._chain([term], part), ".")
                text = words(
                    "from {} we get {}, so {}", listed(used), listed(c for c, _ in forced), shown
                )
                return [Paragraph(text)]
        return []

    @cached_property
    def _forced(self) -> dict[sp.Symbol, tuple[Chain, list[Formula]]]:
        """The tuned symbols that cannot pass the order of the tuning, and the conditions why."""
        found = {}
        for x in self._problem.tune if self._problem.require else ():
            mark = self._ground.case.tuning[x].order.as_coeff_Mul()[1]
            for relation, goal in ((AT_LEAST, Lesssim(mark, x)), (AT_MOST, Lesssim(x, mark))):
                if (
                    x not in found
                    and (checked := self._proof(goal))
                    and (used := self._used(checked))
                ):
                    found[x] = chain(x, relation, mark), used
        return found

    def _proof(self, goal: sp.Basic, *hypotheses: sp.Basic) -> Checked | None:
        return self._ground.proof(Statement(self._given + hypotheses, goal))

    def _is_term(self, value: sp.Expr, *hypotheses: sp.Basic) -> bool:
        is_below = Lesssim(value, self._problem.bound.value)
        return not self._expansion.given or self._proof(is_below, *hypotheses) is not None

    def _step(self, terms: Sequence[sp.Expr], part: sp.Expr, hypothesis: sp.Basic) -> Words:
        """The terms that are at least the part under the hypothesis, one alone if possible."""
        for chosen in dict.fromkeys([*((term,) for term in terms), tuple(terms)]):
            value = sp.Add(*map(self._problem.evaluate, chosen))
            given = (*self._given, hypothesis, *_exponentials(value))
            checked = self._ground.holds(Statement(given, Lesssim(part, value)))
            if checked and self._is_term(value, hypothesis):
                if used := self._used(checked):
                    return words(
                        "{} using {}.", Display(self._chain(chosen, part), ","), listed(used)
                    )
                return (Display(self._chain(chosen, part), "."),)
        return ()

    def _chain(self, terms: Sequence[sp.Expr], part: sp.Expr) -> Chain:
        letters = self._ground.letters
        name = letters.rate if part == self._ground.theorem.rate else part
        return chain(letters.bound, AT_LEAST, total(terms)).then(AT_LEAST, name)

    def _used(self, checked: Checked | bool) -> list[Formula]:
        if isinstance(checked, bool):
            return list(self._problem.require)
        sources = {row.source for leaf in leaves_of(self._ground, checked) for _, row in leaf.facts}
        return [f for f in self._problem.require if not sources.isdisjoint(conjuncts(f.value))]

    def _sides(self, x: sp.Symbol) -> tuple[list[sp.Expr], list[sp.Expr]]:
        """A guess at the terms that rise with x and at those that fall. No step rests on it."""
        slopes = {term: next(self._slopes(term, x), 0) for term in self._expansion.terms}
        return [t for t in slopes if slopes[t] > 0], [t for t in slopes if slopes[t] < 0]

    def _slopes(self, term: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
        problem, tuning = self._problem, self._ground.case.tuning
        value = problem.evaluate(term)
        for sample in () if value.has(Ranged) else map(sp.Float, (1.7, 0.6)):
            at = dict.fromkeys(problem.symbols.values(), sample)
            if problem.scale is not None:
                at[problem.scale_symbol] = sp.Float(1e3 if problem.scale_grows else 1e-3)
            with suppress(TypeError, ValueError):
                at |= {y: tuning[y].order.xreplace(at).evalf() for y in problem.tune}
                low, high = (value.xreplace(at | {x: at[x] * k}).evalf() for k in (1, 4))
                if at[x] > 0 and low > 0 and high > 0:
                    yield high - low


def _exponentials(term: sp.Expr) -> Iterator[sp.Basic]:
    """Name exp(-x*T) beside (1 - x)^T, so that the kernel puts the threshold into that exponent."""
    for power in sorted(term.atoms(sp.Pow), key=sp.default_sort_key):
        if power.base.is_Add and power.exp.free_symbols and 1 in power.base.args:
            yield node(sp.Eq, [sp.exp((power.base - 1) * power.exp)] * 2)
