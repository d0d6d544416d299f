"""Cases that cover the assumptions: find the optimum at a sample, prove it, and sample the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.context import both
from symrates.engine.exact.line import Line
from symrates.engine.exact.numerics import NoValue, Values, holds, samples
from symrates.engine.exact.second_opinion import disagrees
from symrates.engine.exact.several import Programme
from symrates.engine.exact.trial import Candidate, Trial
from symrates.engine.exact.writing import expression, size
from symrates.kernel.exact import assumed
from symrates.kernel.exact.optimum import Decision, Optimality, Proof
from symrates.kernel.exact.premises import Premises, denied
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node
from symrates.results import Exact

_MOST_CASES, _MOST_CANDIDATES, _TESTS, _FURTHER_SAMPLES = 16, 4, 3, 8


@dataclass(frozen=True)
class Optimum:
    when: sp.Basic
    #: None if no tuning is feasible.
    exact: Exact | None


class Covering:
    def __init__(self, problem: Problem, deadline: Deadline, also: Sequence[sp.Basic] = ()) -> None:
        """`also` are formulas whose symbols need values too."""
        self.problem, self.premises = problem, assumed(problem, deadline)
        self.assume = [formula.value for formula in problem.assume]
        trees = [problem.bound.value, *self.assume, *(f.value for f in problem.require), *also]
        found = set().union(*(tree.free_symbols for tree in trees)) - set(problem.tune)
        self.symbols: list[sp.Symbol] = sorted(found, key=str)
        #: Each is proved, even if the search ends early.
        self.optima: list[Optimum] = []

    def samples(self, region: Sequence[sp.Basic], seed: int = 0) -> Iterator[Values]:
        premises = self.premises.given(*region)
        return samples(self.symbols, [*self.assume, *region], premises, seed)

    def complete(self) -> bool:
        """Whether the optima that are found cover the assumptions."""
        if not self._is_promising():
            return False
        while len(self.optima) < _MOST_CASES:
            rest = next(self.premises.uncovered([optimum.when for optimum in self.optima]), None)
            if rest is None:
                self._tidy()
                return bool(self.optima)
            values = next(self.samples(rest[1]), None)
            if values is None or (optimum := self.optimum_at(values)) is None:
                return False
            self.optima.append(optimum)
        return False

    def extend(self) -> list[sp.Basic]:
        """Where the cover is not complete, add what other samples show. Returns what is left."""
        for values in islice(self.samples([], seed=1), _FURTHER_SAMPLES):
            is_new = not any(holds(optimum.when, values) for optimum in self.optima)
            if is_new and (optimum := self.optimum_at(values)):
                self.optima.append(optimum)
        self._tidy()
        regions = [optimum.when for optimum in self.optima]
        return [both(*self._irredundant(rest)) for _, rest in self.premises.uncovered(regions)]

    def _is_promising(self) -> bool:
        """Whether each of a few samples has a likely candidate. Proofs cost far more than this."""
        regions: list[list[sp.Basic]] = []
        for values in islice(self.samples([]), _FURTHER_SAMPLES):
            if not any(all(holds(note, values) for note in region) for region in regions):
                try:
                    found = self._candidates(values)
                    regions.append(found if isinstance(found, list) else next(found).trial.notes)
                except (Obstacle, NoValue, StopIteration):
                    return False
        return True

    def _candidates(self, values: Values) -> Iterator[Candidate] | list[sp.Basic]:
        """Those that the numbers bear out; or, if no tuning seems feasible, what may be why."""
        problem, trial = self.problem, Trial.at(self.premises, values)
        for condition in (c for formula in problem.require for c in conjuncts(formula.value)):
            if not condition.has(*problem.tune) and not holds(condition, values):
                return [denied(condition)]
        if len(problem.tune) == 1:
            line = Line(problem, trial)
            if not line.is_feasible:
                return line.obstruction()
            found = line.candidates()
        elif problem.tune:
            programme = Programme(problem, trial)
            if (notes := programme.obstruction()) is not None:
                return notes
            found = programme.candidates()
        else:
            found = iter([Candidate(trial, {}, problem.bound.value, True, [Decision()])])
        return (c for c in islice(found, _MOST_CANDIDATES) if not self._is_doubted(c, values))

    def optimum_at(self, values: Values) -> Optimum | None:
        with suppress(Obstacle, NoValue):
            if isinstance(found := self._candidates(values), list):
                return self._infeasible(found)
            return next(filter(None, map(self._proved, found)), None)
        return None

    def _infeasible(self, notes: list[sp.Basic]) -> Optimum | None:
        def is_void(region: Sequence[sp.Basic]) -> bool:
            required = (formula.value for formula in self.problem.require)
            return self.premises.given(both(*region)).given(*required).is_absurd()

        if not is_void(notes):
            return None
        for note in list(notes):
            fewer = [other for other in notes if other is not note]
            notes = fewer if is_void(fewer) else notes
        return Optimum(both(*notes), None)

    def _is_doubted(self, candidate: Candidate, values: Values) -> bool:
        return disagrees(
            self.problem, candidate.tuning, candidate.value, candidate.attained, values
        )

    def _proof(self, candidate: Candidate, premises: Premises) -> Proof | None:
        with suppress(Obstacle, Rejected):
            claim = Optimality(
                self.problem, premises, candidate.tuning, candidate.value, candidate.attained
            )
            claim.check_reached(candidate.inner)
            for argument in candidate.arguments:
                with suppress(Obstacle, Rejected):
                    claim.check_unbeaten(argument)
                    return Proof(argument, tuple(candidate.inner.items()))
        return None

    def _proof_on(self, candidate: Candidate, region: Sequence[sp.Basic]) -> Proof | None:
        """The numbers are asked first, since they refuse a wrong guess more quickly."""
        for values in islice(self.samples(region), _TESTS):
            if self._is_doubted(candidate, values):
                return None
        return self._proof(candidate, self.premises.given(both(*region)))

    def _proved(self, candidate: Candidate) -> Optimum | None:
        trial = candidate.trial
        if trial.is_eager and not self._proof(candidate, trial):
            return None
        region = self._irredundant([*dict.fromkeys(trial.notes)])
        if (proof := self._proof_on(candidate, region)) is None:
            return None
        # A condition may have served only to find the optimum.
        for note in reversed(region.copy()):
            fewer = [other for other in region if other is not note]
            outside = next(self.samples([*fewer, denied(note)]), None)
            if outside is not None and self._is_doubted(candidate, outside):
                continue
            if wider := self._proof_on(candidate, fewer):
                region, proof = fewer, wider
        with suppress(Obstacle):
            shorter = self._shortened(candidate, region)
            if size(shorter.value) < size(candidate.value) and (
                again := self._proof_on(shorter, region)
            ):
                candidate, proof = shorter, again
        exact = Exact(candidate.tuning, candidate.value, candidate.attained, proof)
        return Optimum(both(*region), exact)

    def _shortened(self, candidate: Candidate, region: Sequence[sp.Basic]) -> Candidate:
        """The value is written anew, since the condition of the case may settle a max in it."""
        trial = Trial.at(self.premises.given(*region), candidate.trial.values)
        return replace(candidate, value=expression(trial, trial.value(candidate.value)))

    def _irredundant(self, region: list[sp.Basic]) -> list[sp.Basic]:
        for note in list(region):
            fewer = [other for other in region if other is not note]
            if self.premises.given(*fewer).proves(note):
                region = fewer
        return region

    def _tidy(self) -> None:
        """Drop the cases that others cover, give each boundary to one case, and order them."""
        self.optima.sort(key=_place)
        for i in reversed(range(len(self.optima))):
            optimum, others = (
                self.optima[i],
                [o.when for o in self.optima if o is not self.optima[i]],
            )
            if others and next(self.premises.given(optimum.when).uncovered(others), None) is None:
                del self.optima[i]
                continue
            region = list(conjuncts(optimum.when))
            for j, note in enumerate(region):
                if getattr(note, "rel_op", "") in ("<=", ">="):
                    edge = self.premises.given(*region, node(sp.Eq, note.args))
                    if next(edge.uncovered(others), None) is None:
                        region[j] = node(sp.Lt if note.rel_op == "<=" else sp.Gt, note.args)
            self.optima[i] = replace(optimum, when=both(*region))


def _place(optimum: Optimum) -> tuple[bool, bool, int]:
    """An optimum inside the range comes before one at an end."""
    exact = optimum.exact
    if exact is None:
        return True, True, 0
    knots = getattr(exact.proof.argument, "knots", ())
    return False, not exact.attained, len(getattr(exact.proof.argument, "sides", ())) - len(knots)
