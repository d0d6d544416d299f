"""The worst case of a one-step recursion, over all sequences of non-negative numbers that obey it.

With constant coefficients a linear recursion has a closed form. A descent lemma telescopes. Any
other is run step by step.
"""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING, NoReturn

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError, Undecided
from symrates.kernel.setting import conjuncts
from symrates.measure.argmin.special import Geometric
from symrates.problem.messages import shown
from symrates.problem.model import Formula
from symrates.problem.nodes import comparisons, node, substituted
from symrates.problem.operators import Index, Inf, Prod, Ranged, Sum
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.measure.argmin.lowering import Lowering

_ORDERS = (sp.Lt, sp.Le, sp.Gt, sp.Ge)


def _refuse(reason: str) -> NoReturn:
    raise Undecided(f"optimize cannot run this recursion: {reason}; derive may give its rate")


class Recursion:
    """`r(t + 1) <= step` from `r(first) <= start`, where `step` holds `now` in place of r(t).

    In a descent lemma it also holds `spent`, in place of the second sequence.
    """

    def __init__(self, lowering: Lowering) -> None:
        self._lowering, problem = lowering, lowering.problem
        self.t, self.now, self.spent = (
            Index("t", real=True),
            sp.Dummy("r", positive=True),
            sp.Dummy(),
        )
        relations = [c for formula in problem.recursion for c in comparisons(formula.value)]
        running = [c for c in relations if problem.index and c.has(problem.index)]
        if len(running) != 1:
            _refuse("it takes one inequality from one term to the next")
        self.is_equality = running[0].rel_op == "=="
        self._read_step(substituted(_excess(running[0]), {problem.index: self.t}))
        self._read_start([c for c in relations if c not in running])
        if self.is_equality and not self.starts_exactly:
            self._require_rising_step("a smaller start may do worse")
        if not (self.is_equality and self.starts_exactly and self._drain is None):
            for formula in (problem.bound, *problem.require):
                self._require_one_worst_sequence(formula)

    def _require_one_worst_sequence(self, formula: Formula) -> None:
        text = shown(plain(formula.written))
        if not _rises(formula.value):
            _refuse(f"{text} does not plainly rise with the sequence")
        # A sum is at its worst only if all its terms are, and a sup once one of them is.
        ranges = formula.value.atoms(Sum, Prod, Inf)
        is_several = len(formula.value.atoms(AppliedUndef)) > 1
        if is_several or any(x.has(self.sequence) for x in ranges):
            apart = f"the terms of {text} may have different worst sequences"
            if self._drain and formula.value.has(self._drain[0]):
                _refuse(apart)
            self._require_rising_step(apart)

    def _require_rising_step(self, otherwise: str) -> None:
        """Then the sequence that meets each step with equality lies above all others."""
        if self.slope.has(self.now):
            _refuse(otherwise)
        problem, values = self._lowering.problem, self._lowering.values
        ranges = {self.t: self.first + sp.Dummy(nonnegative=True)}
        limits = (c for f in problem.require for c in conjuncts(f.value) if isinstance(c, _ORDERS))
        for condition, x in product(limits, problem.tune):
            rest, own = _excess(condition).xreplace(values).as_independent(x, as_Add=True)
            if (own / x).is_number and (own / x).is_positive and rest.is_number:
                ranges[x] = -rest * x / own / (1 + sp.Dummy(nonnegative=True))
        if not sp.factor(self.slope.xreplace(values).xreplace(ranges)).is_nonnegative:
            _refuse(f"{otherwise}, unless require keeps {shown(plain(self.slope))} at least 0")

    def _read_step(self, excess: sp.Expr) -> None:
        shifts = {term: term.args[0] - self.t for term in excess.atoms(AppliedUndef)}
        if not all(shift.is_Integer for shift in shifts.values()):
            _refuse("one that divides its argument has no number until its base cases have one")
        pairs = [
            (a, b)
            for a in shifts
            for b in shifts
            if a.func == b.func and shifts[a] == shifts[b] + 1
        ]
        others = set(shifts) - {*pairs[0]} if pairs else set()
        if len(pairs) != 1 or len(others) > 1 or any(x.func == pairs[0][0].func for x in others):
            _refuse("it takes one inequality from one term to the next")
        (following, current), after = pairs[0], sp.Dummy()
        names = {following: after, current: self.now} | dict.fromkeys(others, self.spent)
        excess = excess.xreplace(names).xreplace({self.t: self.t - shifts[current]})
        weight = excess.diff(after)
        if weight.has(after, self.now, self.spent) or not (weight.is_positive or self.is_equality):
            _refuse(f"it does not bound {plain(following)} from above")
        self.sequence, self.step = current.func, -excess.xreplace({after: sp.S.Zero}) / weight
        #: The second sequence, and by how much its index is ahead.
        self._drain = next(((x.func, shifts[x] - shifts[current]) for x in others), None)
        self.slope = self.step.diff(self.now)
        self.offset = self.step.xreplace({self.now: sp.S.Zero, self.spent: sp.S.Zero})

    def _read_start(self, relations: list[sp.Basic]) -> None:
        starts = []
        for relation in relations:
            term, value = relation.args[::-1] if relation.rel_op in (">", ">=") else relation.args
            if term.func != self.sequence or value.has(AppliedUndef) or not term.args[0].is_Integer:
                _refuse(f"it has no use for {shown(plain(relation))}")
            starts.append((term.args[0], value, isinstance(relation, sp.Eq)))
        if not starts:
            raise InputError(
                f"the recursion has no number until it has a start, such as {self.sequence}(0) <= 1"
            )
        if len(starts) > 1:
            _refuse("it takes one starting value")
        self.first, self.start, self.starts_exactly = starts[0]

    def term(self, term: AppliedUndef) -> sp.Expr:
        """The largest value that a term can have."""
        if term.func != self.sequence:
            _refuse(f"it takes {term.func} only under a sum or an inf over the steps")
        lowering, steps = self._lowering, term.args[0] - self.first
        count = lowering.number(steps)
        if count is not None and (count < 0 or count % 1):
            raise InputError(f"with these values, {plain(term)} is not a term of the sequence")
        if self._drain and self.step.diff(self.spent).is_nonpositive is not True:
            _refuse(f"nothing bounds {self._drain[0]}")
        if self.starts_exactly and count == 1:
            values = {self.t: self.first, self.now: self.start, self.spent: sp.S.Zero}
            return lowering(self.step.xreplace(values))
        if not (self.slope.has(self.now, self.t) or self.offset.has(self.t)):
            factor = self._factor()
            worst = _power(factor, steps) * self.start + self.offset * Geometric(factor, steps)
            return lowering(_positive_part(worst) if not self.offset.is_nonnegative else worst)
        from symrates.measure.argmin.running import as_computed

        return as_computed(self, lowering, lowering(steps))

    def telescoped(self, ranged: Ranged) -> sp.Expr | None:
        """The largest sum or infimum of the second sequence; None if this is not about that one."""
        if self._drain is None or not ranged.body.has(self._drain[0]):
            return None
        (sequence, ahead), t = self._drain, self.t
        cost = -self.step.diff(self.spent)
        body = substituted(ranged.body, {ranged.index: t + ahead})
        weight = body.xreplace({sequence(t + ahead): sp.S.One})
        if (
            ranged.low != self.first + ahead
            or weight * sequence(t + ahead) != body
            or weight.has(AppliedUndef)
            or (cost + self.slope).has(self.now, self.spent)
        ):
            _refuse(f"{shown(plain(ranged))} does not run over the steps of a linear descent lemma")
        if self.starts_exactly:
            self._require_rising_step("the start cannot be lowered")
        last = ranged.high - ahead
        steps = last + 1 - self.first

        def budget(end: sp.Expr) -> sp.Expr:
            return self.start + Sum(self.offset, t, self.first, end)

        if (
            isinstance(ranged, Sum)
            and self.slope == 1
            and not (price := sp.cancel(cost / weight)).has(t)
        ):
            return budget(last) / _positive_part(price)
        if isinstance(ranged, Inf) and not (self.step + weight).has(t):
            # The worst sequence is constant, and leaves r at 0 after the last step.
            left = _power(self._factor(), steps) * self.start / Geometric(self._factor(), steps)
            return weight * (left + self.offset) / _positive_part(cost)
        if (
            isinstance(ranged, Inf)
            and self.slope == 1
            and (cost / weight).xreplace({t: Index("s", positive=True)}).is_positive
        ):
            # Here r may reach 0 sooner.
            k = Index("k", real=True)
            return Inf(budget(k) / Sum(cost / weight, t, self.first, k), k, self.first, last)
        _refuse(f"it cannot telescope {shown(plain(ranged))}")

    def _factor(self) -> sp.Expr:
        """Where the slope is negative, the worst sequence is 0 before each step."""
        return self.slope if self.is_equality else _positive_part(self.slope)


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return sp.S.One if base == 1 else sp.Pow(base, exponent, evaluate=False)


def _positive_part(value: sp.Expr) -> sp.Expr:
    """As a divisor, it leaves the quotient without a value where `value` is not positive."""
    return value if value.is_nonnegative else node(sp.Max, [value, sp.S.Zero])


def _excess(relation: sp.Basic) -> sp.Expr:
    """What the relation keeps at or below 0."""
    return relation.rhs - relation.lhs if relation.rel_op[0] == ">" else relation.lhs - relation.rhs


def _rises(tree: sp.Basic) -> bool:
    """Whether larger terms make a formula larger, or a condition harder to meet."""
    if isinstance(tree, AppliedUndef) or not tree.has(AppliedUndef):
        return True
    if tree.is_Relational:
        return tree.rel_op[0] in "<>" and _rises(tree.lts) and not tree.gts.has(AppliedUndef)
    if tree.is_Pow:
        return bool(tree.exp.is_positive) and not tree.exp.has(AppliedUndef) and _rises(tree.base)
    if tree.is_Mul and tree.could_extract_minus_sign():
        return False
    return all(map(_rises, tree.args))
