"""Bounds that no feasible tuning beats."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

import sympy as sp
from flint import fmpq

from symrates.engine.explicit.draft import Draft, Task, root
from symrates.engine.explicit.numerics import Evaluation, Values, log_of
from symrates.engine.explicit.posynomials import Shell, log_multiple
from symrates.engine.explicit.proposals import Proposal
from symrates.growth.forms import Variable
from symrates.growth.terms import Term, Terms, collected, number, product, scaled
from symrates.kernel.explicit.lemmas import FALLING, RISING, holds_quantity, replaced, trend
from symrates.kernel.explicit.means import Mean
from symrates.kernel.explicit.proof import Barrier, Tuning, at_pivot
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.prose import length
from symrates.regions.space import NewAtoms

# A mean whose weights have a larger denominator gets its factor to two decimals.
_LARGEST_DENOMINATOR = 5
_MULTIPLES = (fmpq(1), fmpq(1, 2), fmpq(2), fmpq(1, 4), fmpq(4), fmpq(1, 16))
# A further barrier must gain this much at some point, as the log of a factor.
_WORTHWHILE = 1.0
_FEW_TERMS = 4


class _Below(NamedTuple):
    """A monomial below the core, and the terms of which it is a mean, with their weights."""

    least: Term
    weights: tuple[tuple[sp.Expr, sp.Expr], ...]
    #: Whether the tuned symbols cancel in that mean, so that no condition is needed.
    cancels: bool


class Barriers:
    def __init__(self, task: Task, valid: sp.Basic, proposal: Proposal) -> None:
        self._task, self._attained = task, proposal.stages[-1].bound
        self._is_large = not (valid is sp.true or task.problem.keep or proposal.is_uniform)
        self._outer, self.enclosure = task.checker.outer(valid)
        self._draft = draft = Draft(task, self._outer.given)
        self._shell, self._core = Shell.of(draft, self._outer.bound)
        if any(v.kind == "sum" and draft.is_tuned(v) for t in self._core for v in t.form):
            opened = draft.algebra.expanded(self._core)
            if len(opened) <= _FEW_TERMS and all(member.sign > 0 for member in opened):
                self._core = opened
        if self._shell == Shell() and task.problem.tune:
            flat = tuple(t for t in self._core if not draft.is_tuned(t))
            self._shell, self._core = Shell(flat), tuple(t for t in self._core if t not in flat)
        self._joined = draft.like_terms_joined(self._core)
        self._missed: list[Term] = []
        #: Whether each term of the attained bound has its barrier.
        self.is_complete = True

    def by_means(self) -> Iterator[Barrier]:
        """Each term of the attained bound that is a geometric mean of the terms of the problem."""
        draft = self._draft
        if not self._task.problem.tune:
            yield Barrier(draft.formula(*draft.algebra.terms(self._outer.bound)))
            return
        barriers: dict[Term, Barrier] = {}
        for monomial in self._wanted():
            if (found := self._as_mean(draft, monomial)) is None:
                self._missed.append(monomial)
            elif found.least not in barriers:
                yield barriers.setdefault(found.least, self._barrier(found))
        # Beyond a threshold, a term of no higher order than a barrier is not worth a search.
        self.is_complete = all(
            self._is_large and any(draft.sizes.is_bounded(term / least) for least in barriers)
            for term in self._missed
        )

    def by_flat_terms(self) -> Iterator[Barrier]:
        if self._shell.flat and self._task.problem.goal == "min":
            yield Barrier(self._draft.formula(*self._shell.flat))

    def by_logs(self) -> Iterator[Barrier]:
        """For a term such as log(x)/x, which neither rises nor falls.

        Either its log is at least a multiple of that of the scale, or else its power is large.
        """
        draft, problem = self._draft, self._task.problem
        if len(problem.tune) != 1 or problem.goal != "min" or problem.keep or not problem.scale:
            return
        (x,) = draft.setting.logs[problem.tune[0]]
        for member in (t for t in self._core if trend(draft.algebra, t, x) == RISING | FALLING):
            if len(logs := self._tuned_logs(member)) == 1:
                with suppress(Obstacle):
                    yield from self._around_log(member, logs[0], x)

    def without_logs(self) -> Iterator[Barrier]:
        """Smaller by a log: the conditions may keep the log of a tuned symbol above a number."""
        for monomial in self._missed if any(map(self._tuned_logs, self._core)) else ():
            power = monomial.form.only(lambda v: v.kind != "log" or not v.symbols)
            if found := self._as_mean(self._draft, Term(monomial.coefficient, power)):
                yield self._barrier(found)

    def _tuned_logs(self, member: Term) -> list[Variable]:
        return [v for v in member.form if v.kind == "log" and self._draft.is_tuned(v)]

    def _around_log(self, member: Term, log: Variable, x: Variable) -> Iterator[Barrier]:
        draft, (y,) = self._draft, log.arguments
        k, scale = log_multiple(draft, y, above=False)
        (log_scale,) = draft.algebra.log(scale).form
        level = draft.algebra.constant(k) * Term.of(log_scale)
        cut = log.quantity, draft.formula(level)
        above, below = (
            Draft(self._task, (*self._outer.given, node(way, cut))) for way in (sp.Ge, sp.Le)
        )
        # Below the cut, each term of the log's argument is at most that power of the scale.
        power = Term(member.coefficient, member.form.without([log]))
        ends = (root(t / scale**k, x) for t in draft.algebra.expanded([y]) if x in t.form)
        larges = (self._as_mean(below, replaced(draft.algebra, power, x, end)) for end in ends)
        wanted = (replaced(draft.algebra, t, log_scale, level) for t in self._missed)
        means = (self._as_mean(above, monomial) for monomial in wanted)
        if (large := next(filter(None, larges), None)) and (
            mean := next(filter(None, means), None)
        ):
            smaller = draft.algebra.extreme([mean.least, large.least], False)
            yield Barrier(self._shell.around(draft, [smaller]), weights=mean.weights, cut=cut)

    def _as_mean(self, known: Draft, monomial: Term) -> _Below | None:
        for core in dict.fromkeys([self._joined, self._core]):
            if all(t.sign > 0 for t in (monomial, *core)) and (found := known.mean(monomial, core)):
                pairs = zip(core, found.weights, strict=True)
                exponent = known.setting.notation.exponent
                weights = tuple((known.formula(t), exponent(w)) for t, w in pairs if w)
                powers = zip(core, found.weights, strict=True)
                cancels = not known.is_tuned(product(t**w for t, w in powers if w))
                return _Below(monomial / _factor(found), weights, cancels)
        return None

    def _barrier(self, found: _Below) -> Barrier:
        bound = self._shell.around(self._draft, [found.least])
        return Barrier(bound, weights=found.weights, needs_conditions=not found.cancels)

    def _wanted(self) -> list[Term]:
        """The terms in the core of the attained bound. Beyond a threshold, the leading ones."""
        draft, shell = self._draft, self._shell
        flat = {t.form for t in shell.flat}
        terms = [t for t in draft.algebra.terms(self._attained) if t.form not in flat]
        terms = [abs(t / shell.factor) ** (1 / shell.power) for t in terms]
        if len(terms) == len(terms[0].form if terms else ()) == 1:
            ((bracket, c),) = terms[0].form.items()
            if bracket.kind == "sum" and c == 1 and bracket not in draft.named:
                terms = list(bracket.arguments)
        terms = [leaf for member in terms for leaf in _members(member)]
        if len(terms) < _FEW_TERMS or not self._is_large:
            return terms
        return [t for t in terms if not any(draft.sizes.vanishes(t / other) for other in terms)]

    def by_pivots(
        self,
        tuning: Tuning,
        proved: Sequence[Barrier],
        points: Sequence[Values],
        is_proved: Callable[[Barrier], bool],
    ) -> Iterator[Barrier]:
        """Of the barriers from each pivot, those that gain most at the points, one by one."""
        problem = self._task.problem
        if len(problem.tune) != 1 or problem.goal != "min" or not points:
            return
        logs = {b: self._logs(b, points) for b in self._from_pivots(tuning)}
        # Where there is no barrier yet, any is better, but not by an infinite amount.
        best = [x - 50 for x in self._logs(Barrier(self._attained), points)]
        for barrier in proved:
            best = list(map(max, best, self._logs(barrier, points)))
        while logs:
            gains = {
                b: [max(0, x - y) for x, y in zip(own, best, strict=True) if y > -math.inf] or [0]
                for b, own in logs.items()
            }
            worthwhile = [b for b in gains if max(gains[b]) >= _WORTHWHILE]
            if not worthwhile:
                return
            # A barrier that is much longer than the attained bound must gain more than any other.
            enough = max(sum(gains[b]) for b in worthwhile) - _WORTHWHILE * len(points)
            short = [
                b
                for b in worthwhile
                if length(b.bound) <= 2 * length(self._attained) and sum(gains[b]) >= enough
            ]
            choice = max(short or worthwhile, key=lambda b: sum(gain**2 for gain in gains[b]))
            own = logs.pop(choice)
            if is_proved(choice):
                best = list(map(max, best, own))
                yield choice
                if not problem.keep:
                    return

    def without_the_weak(
        self, proved: Sequence[Barrier], points: Sequence[Values]
    ) -> list[Barrier]:
        """Without each barrier from a pivot that gains little on the others at any point."""
        logs = {barrier: self._logs(barrier, points) for barrier in proved}
        for barrier in sorted((b for b in proved if b.pivot), key=lambda b: -sp.count_ops(b.bound)):
            others = [own for other, own in logs.items() if other != barrier]
            columns = zip(logs[barrier], *others, strict=True)
            if others and all(x <= max(rest) + _WORTHWHILE for x, *rest in columns):
                del logs[barrier]
        return list(logs)

    def _logs(self, barrier: Barrier, points: Sequence[Values]) -> list[float]:
        return [log_of(Evaluation(self._task.problem, values)(barrier.bound)) for values in points]

    def _from_pivots(self, tuning: Tuning) -> Iterator[Barrier]:
        draft, (x,) = self._draft, self._task.problem.tune
        (variable,) = draft.setting.logs[x]
        terms = draft.algebra.terms(self._outer.bound)
        choices = (tuning[x], self._task.case.tuning[x].order)
        centres = [c for t in map(draft.algebra.term, choices) for c in (*_members(t), t)]
        # Where a term that is a power of x reaches a term of the attained bound.
        for moving in (
            t for t in terms if [v for v in t.form if holds_quantity(v, variable)] == [variable]
        ):
            with suppress(Obstacle):
                centres += [
                    root(moving / level, variable) for level in draft.algebra.terms(self._attained)
                ]
        # Where x stands in a log, a root of its order changes that by a constant factor only.
        with suppress(Obstacle):
            power = draft.sizes.growth(Term.of(variable))[0]
            centres += [draft.algebra.term(self._task.problem.scale) ** (power / k) for k in (2, 4)]
        for pivot in dict.fromkeys(centre * k for centre in centres for k in _MULTIPLES):
            with suppress(Obstacle, NewAtoms):
                draft.hoped.clear()
                sums = list(at_pivot(draft, terms, x, draft.formula(pivot)))
                if all(sums) and not any(draft.hoped.values()):
                    yield Barrier(self._least(sums), (x, draft.formula(pivot)))

    def _least(self, sums: Sequence[Terms]) -> sp.Expr:
        draft = self._draft
        for small, large in permutations(sums, 2):
            if draft.shares.pay(collected([*large, *scaled(small, -1)]), strict=False):
                return draft.formula(*small)
        return draft.formula(draft.algebra.extreme([*map(draft.algebra.positive, sums)], False))


def _factor(mean: Mean) -> Term:
    """The monomial is at most this multiple of the sum of which it is a mean."""
    factor = mean.exact
    if all(isinstance(w, fmpq) and w.q <= _LARGEST_DENOMINATOR for w in mean.weights):
        factor *= product(number(w) ** w for w in mean.weights if w)
    elif all(isinstance(w, fmpq) for w in mean.weights):
        gain = math.prod(float(w) ** -float(w) for w in mean.weights if w)
        factor /= number(fmpq(math.floor(gain * 100), 100))
    if not factor.form and factor.coefficient.q > 10**6:
        return number(fmpq((factor.coefficient * 100).ceil(), 100))
    return factor


def _members(value: Term) -> list[Term]:
    """The monomials of which it is a min or a max."""
    extremes = [v for v in value.form if v.kind in ("min", "max")]
    if not extremes:
        return [value]
    c = value.form[extremes[0]]
    rest = value / Term.of(extremes[0]) ** c
    return [leaf for member in extremes[0].arguments for leaf in _members(member**c * rest)]
