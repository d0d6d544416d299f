"""The worst case of a one-step recursion, over all sequences of non-negative numbers that obey it.

With constant coefficients a linear recursion has a closed form. A descent lemma telescopes. Any
other is run step by step.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.deadline import Deadline
from symrates.errors import InputError, Undecided
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.reading import recursion_of
from symrates.kernel.recursion.telescoped import telescoped_bound
from symrates.kernel.recursion.use import has_one_worst_sequence, last_indices, rises, uses
from symrates.measure.argmin.special import Geometric
from symrates.obstacles import Obstacle
from symrates.problem.messages import shown
from symrates.problem.nodes import comparisons, conjuncts, node, substituted
from symrates.problem.operators import Index, Inf, Ranged, Sum
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.exact.premises import Premises
    from symrates.measure.argmin.lowering import Lowering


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
            sp.Dummy(real=True),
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
                self._require_worst_term_by_term(formula.value, shown(plain(formula.written)))
            self._require_successors()

    # Where the worst case of each term may stand for it.

    def _require_worst_term_by_term(self, formula: sp.Basic, text: str) -> None:
        terms, unproved = formula.atoms(AppliedUndef), []

        def is_not_negative(part: sp.Expr) -> bool:
            if not (is_proved := self._is_part_not_negative(part)):
                unproved.append(part)
            return is_proved

        if not all(rises(x, terms, is_not_negative) for x in _to_keep_small(formula)):
            remedy = self._remedy(unproved[0]) if unproved else ""
            _refuse(f"{text} was not proved to rise with the sequence{remedy}")
        problem = self._lowering.problem
        if not (
            has_one_worst_sequence(problem, formula, self.sequence, lambda: self._step_rises)
            or self._idle is not None
        ):
            is_drawn = any(term.func != self.sequence for term in terms)
            remedy = "" if is_drawn else self._remedy(self.slope)
            _refuse(f"the terms of {text} may have different worst sequences{remedy}")

    @cached_property
    def _idle(self) -> sp.Expr | None:
        """Of the two parts of a telescoped descent lemma, one that is 0 in the worst case."""
        problem = self._lowering.problem
        is_free = not any(f.value.has(AppliedUndef) for f in problem.require)
        if not (self._drain and self.slope == 1 and self._is_not_negative(self.offset) and is_free):
            return None
        with suppress(Obstacle):
            step = recursion_of(problem)
            if isinstance(step, Step) and (
                both := telescoped_bound(problem, step, problem.bound.value)
            ):
                if self._is_not_negative(-step.at(both.gain, self.t)):
                    return both.total if (both.drawing.first - self.first).is_nonnegative else None
                if self._is_not_negative(step.at(both.gain, both.drawing.end - 1)):
                    return both.last
        return None

    def _require_rising_step(self, otherwise: str) -> None:
        if not self._step_rises:
            _refuse(otherwise + self._remedy(self.slope))

    @cached_property
    def _step_rises(self) -> bool:
        """For every term, or for those up to a start that no step exceeds."""
        at_the_start = self.step.xreplace({self.now: self.start})
        return self._is_not_negative(self.slope) or (
            self._is_not_negative(self.slope, self.start - self.now)
            and self._is_not_negative(self.start - at_the_start)
        )

    def _require_successors(self) -> None:
        """A term before the last must leave its successor at least 0, which may cap it."""
        problem, shift = self._lowering.problem, self._drain[1] if self._drain else sp.S.One
        lasts = set(last_indices(problem, self.sequence, shift))

        def goes_on(formula: sp.Basic) -> bool:
            return any(
                isinstance(x, Ranged)
                or not all(self._is_not_negative(x.args[0] - n) for n in lasts)
                for x in uses(problem, formula)
                if x.has(self.sequence)
            )

        conditions = (c for f in problem.require for c in conjuncts(f.value))
        early = [x for x in (problem.bound.value, *conditions) if goes_on(x)]
        if not early or self._step_rises or all(map(self._is_below_any_cap, early)):
            return
        step = self.step.xreplace({self.spent: sp.S.Zero})
        earlier = step.xreplace({self.now: sp.Dummy(positive=True), self.t: self.t - 1})
        if not (
            self._is_not_negative(step, self.start - self.now, self.first - self.t)
            and self._is_not_negative(step, earlier - self.now, self.t - 1 - self.first)
        ):
            _refuse(f"the worst term may leave the next one negative{self._remedy(self.slope)}")

    def _is_below_any_cap(self, formula: sp.Basic) -> bool:
        """Whether it is `r(k) <= M`, where a term just above M still leads on, through zeros.

        Then the condition fails with the cap wherever it fails without.
        """
        if (
            self.is_equality
            or self.slope.has(self.now)
            or not isinstance(formula, sp.Le | sp.Lt | sp.Ge | sp.Gt)
        ):
            return False
        if formula.lts.func != self.sequence:
            return False
        values = {self.t: formula.lts.args[0], self.now: formula.gts, self.spent: sp.S.Zero}
        return self._is_positive(self.step.xreplace(values)) and self._is_not_negative(self.offset)

    def _remedy(self, factor: sp.Expr) -> str:
        """The condition that keeps the factor at least 0, if the tuning can meet one."""
        if factor.has(self.now, self.spent, AppliedUndef):
            return ""
        where, opening = f" where {shown(plain(factor))} < 0", factor.xreplace({self.t: self.first})
        if (
            opening.has(Index)
            or not opening.has(*self._lowering.problem.tune)
            or self._is_not_negative(sp.S.NegativeOne, opening)
            or not self._is_not_negative(factor, opening)
        ):
            return "" if factor.is_number else where
        return f"{where}: add {plain(_not_negative(opening))} to require"

    def _is_not_negative(self, formula: sp.Expr, *given: sp.Expr) -> bool:
        """At every step that is used, and at which the `given` formulas are not negative."""
        facts = (node(sp.Ge, [x, sp.S.Zero]) for x in (*given, self.t - self.first, self.spent))
        return self._proves(formula, (*facts, self._step_is_used))

    def _is_positive(self, formula: sp.Expr) -> bool:
        """At every step that is used: its denial is absurd."""
        return self._is_not_negative(sp.S.NegativeOne, -formula)

    @cached_property
    def _step_is_used(self) -> sp.Basic:
        """That some term of the problem rests on step t."""
        problem, choices = self._lowering.problem, []
        terms = {x for f in (problem.bound, *problem.require) for x in f.value.atoms(AppliedUndef)}
        for term in sorted(terms, key=str):
            ahead = self._drain[1] if self._drain and term.func != self.sequence else 1
            last = term.args[0] - ahead
            ranges = sp.Tuple(*map(self._range_of, last.atoms(Index)))
            # The index of a sum may have the name of the step.
            names = {x: sp.Dummy(real=True) for x in (*last.atoms(Index), *ranges.atoms(Index))}
            is_earlier = node(sp.Le, [self.t, last.xreplace(names)])
            choices.append(sp.And(is_earlier, *ranges.xreplace(names)))
        return sp.Or(*choices) if choices else sp.true

    def _is_part_not_negative(self, part: sp.Expr) -> bool:
        """For every sequence, in the bound or in a condition."""
        factors = part.args if part.is_Mul else part.args[:1] if part.is_Pow else ()
        if factors and all(map(self._is_part_not_negative, factors)):
            return True
        ranges = (x for x in part.atoms(Ranged) if self._is_part_not_negative(x.body))
        unknowns = {x: sp.Dummy(real=True) for x in (*part.atoms(AppliedUndef), *ranges)}
        part = part.xreplace(unknowns)
        facts = [node(sp.Ge, [x, sp.S.Zero]) for x in unknowns.values()]
        return self._proves(part, [*facts, *map(self._range_of, part.atoms(Index))])

    def _range_of(self, index: Index) -> sp.Basic:
        """Several sums may share their index."""
        wholes = (x for f in self._lowering.problem.stated for x in f.value.atoms(Ranged))
        choices = [
            sp.And(
                sp.true if x.low == -sp.oo else node(sp.Le, [x.low, index]),
                sp.true if x.high == sp.oo else node(sp.Le, [index, x.high]),
            )
            for x in wholes
            if x.index == index
        ]
        return sp.Or(*choices) if choices else sp.true

    def _proves(self, formula: sp.Expr, facts: Iterable[sp.Basic]) -> bool:
        """That it is not negative at any feasible tuning."""
        goal = node(sp.Ge, [formula, sp.S.Zero])
        return bool(formula.is_nonnegative) or self._premises.given(*facts).proves(goal)

    @cached_property
    def _premises(self) -> Premises:
        from symrates.kernel.exact.premises import Premises

        lowering = self._lowering
        conditions = (c for f in lowering.problem.require for c in conjuncts(f.value))
        return Premises(Deadline(max(lowering.clock.left(), 1e-3))).given(
            *(node(sp.Eq, pair) for pair in lowering.values.items()),
            *(node(sp.Ge, [x, sp.S.One]) for x in lowering.whole),
            *(c for c in conditions if not c.has(AppliedUndef)),
        )

    # The recursion, and its terms.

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
        if self._drain and not self._is_not_negative(cost := -self.step.diff(self.spent)):
            _refuse(f"nothing bounds {self._drain[0]}{self._remedy(cost)}")
        if term == self._idle:
            return sp.S.Zero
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
        if ranged == self._idle:
            return sp.S.Zero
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
        if (count := self._lowering.number(steps)) is not None and count < 1:
            raise InputError(f"with these values, {shown(plain(ranged))} runs over no step")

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
        is_dear = (cost / weight).xreplace({t: Index("s", positive=True)}).is_positive
        if (
            isinstance(ranged, Inf)
            and self.slope == 1
            and (is_dear or self._is_positive(cost / weight))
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


def _not_negative(formula: sp.Expr) -> sp.Basic:
    """As a user would write it: `x < 1` for `1/(1 - x)`, and `2*x <= 1` for `x - 2*x^2`."""
    top, bottom = (
        sp.Mul(*(x for x in sp.Mul.make_args(side) if not x.is_positive))
        for side in sp.fraction(sp.factor_terms(formula))
    )
    is_strict = bottom != 1 and top.is_number
    formula = sp.expand_mul(top * bottom if is_strict else top / bottom)
    minus = sp.Add(*(-x for x in sp.Add.make_args(formula) if x.could_extract_minus_sign()))
    return node(sp.Lt if is_strict else sp.Le, [minus, formula + minus])


def _excess(relation: sp.Basic) -> sp.Expr:
    """What the relation keeps at or below 0."""
    return relation.rhs - relation.lhs if relation.rel_op[0] == ">" else relation.lhs - relation.rhs


def _to_keep_small(formula: sp.Basic) -> Iterator[sp.Expr]:
    """The bound itself, or the smaller side of each comparison that holds a term."""
    if isinstance(formula, sp.Expr):
        yield formula
        return
    for relation in (c for c in comparisons(formula) if c.has(AppliedUndef)):
        if relation.rel_op[0] not in "<>" or relation.gts.has(AppliedUndef):
            _refuse(f"{shown(plain(relation))} is not an upper limit on terms of the sequence")
        yield relation.lts
