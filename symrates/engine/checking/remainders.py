"""The verdict on the error in `main + O(error)`, which the order of the whole leaves open."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symrates.engine.checking.expansions import Expansion, expansion_of
from symrates.engine.checking.qualifiers import is_upper_bound
from symrates.engine.checking.rates import ONLY_PROVED, Hearing, Tuning, judge_order, worst
from symrates.engine.checking.scope import in_terms_of, widened
from symrates.engine.checking.tunings import judge_tuning
from symrates.obstacles import Obstacle
from symrates.problem.fixed_part import fixed_and_tuned
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import looks_negative, node, substituted
from symrates.problem.operators import BigO, BigTheta, UpToConstant
from symrates.prose import Reason
from symrates.results import Judgement


def judge_remainder(hearing: Hearing, key: str, tuning: Tuning) -> Iterator[Judgement]:
    """The main term is meant with its constants, so the optimum less that term is judged."""
    problem = hearing.problem
    try:
        expansion = expansion_of(problem, hearing.claim.statements[key].written)
        if hearing.meant.is_mixed or not all(expansion):
            return
        main, error = map(problem.evaluate, expansion)
        wider, named = widened(problem, hearing.claim, main + error)
        if hearing.is_dominated(main, error, in_terms_of(wider, key), named):
            return
        if key != "rate":
            text = "only the order of the {} is derived, and not the constant in its main term {}"
            raise Obstacle(Reason.of(text, key, main))
        yield from _Remainder(hearing, expansion).findings(tuning)
    except Obstacle as obstacle:
        yield hearing.finding("undecided", str(obstacle))


class _Remainder:
    def __init__(self, hearing: Hearing, expansion: Expansion) -> None:
        problem, _ = widened(hearing.problem, hearing.claim, sp.S.One)
        self.hearing, self.problem = hearing, problem
        self.main, self.error = map(problem.evaluate, expansion)
        self.stated = Formula(expansion.error, self.error)
        self.is_one_sided = is_upper_bound(expansion.error)
        # Beside a maximum, an O(...) limits how far it falls short of the main term.
        self.sign = -1 if problem.goal == "max" and self.is_one_sided else 1

    def findings(self, tuning: Tuning) -> Iterator[Judgement]:
        problem, gap = self.problem, self._gap(self.problem)
        is_vague = any(f.value.has(UpToConstant) for f in problem.require) and _subtracts(gap)
        if is_vague or (problem.hides_constants and not self._is_stated_firmly()):
            text = "the problem hides constants, so it does not tell whether the main term is {}"
            raise Obstacle(Reason.of(text, self.main))
        optima = []
        if problem.tune and _subtracts(gap):
            # Loaded here, since most claims need no exact optimum.
            from symrates.engine.exact.joining import optima as exact_optima

            optima = exact_optima(problem, self.hearing.deadline)
        if not (optima and all(optimum.exact for optimum in optima)):
            yield self._verdict(problem)
        else:
            for when, exact in ((o.when, o.exact) for o in optima if o.exact):
                value = Formula(exact.value, exact.value)
                assume = (*problem.assume, Formula(when, when))
                untuned = replace(problem, bound=value, tune=(), require=(), assume=assume)
                if self.hearing.applies_to(untuned):
                    yield self._verdict(untuned)
        if tuning:
            other = self._about(problem, self._at_least_the_error(gap))
            yield self._reported(judge_tuning(other, tuning, self.error), shows_rate=False)

    def _is_stated_firmly(self) -> bool:
        """Whether the terms of the bound outside any O(...) hold the main term."""
        firm = self.problem.evaluate(expansion_of(self.problem, self.problem.bound.written).main)
        return not _subtracts(self._gap(replace(self.problem, bound=Formula(firm, firm))))

    def _gap(self, problem: Problem) -> sp.Expr:
        fixed, tuned = fixed_and_tuned(problem)
        rest = sp.expand_mul(self.sign * (fixed - self.main))
        return rest + self.sign * tuned

    def _at_least_the_error(self, gap: sp.Expr) -> sp.Expr:
        """A gap may have either sign, but the engine takes only a positive bound."""
        is_signed = self.is_one_sided and (gap == 0 or _subtracts(gap))
        return node(sp.Max, [gap, self.error]) if is_signed else gap

    def _verdict(self, problem: Problem) -> Judgement:
        gap = self._gap(problem)
        if gap == 0 and self.is_one_sided:
            return self.hearing.finding("tight", "")
        found = self._against_the_error(problem, gap)
        if found.verdict != "undecided" or (capped := self._at_least_the_error(gap)) == gap:
            return found
        found = self._against_the_error(problem, capped)
        if found.verdict != "tight":
            return found
        # The claim is true. It is loose if the optimum beats the main term by more than the error.
        if not (problem.tune or problem.schedules):
            room = self._against_the_error(problem, node(sp.Max, [-gap, self.error]))
            if room.verdict == "false":
                better = Reason.of("the bound does better than the main term {}", self.main)
                return self.hearing.finding("loose", better)
            if room.verdict == "tight":
                return found
        return self.hearing.finding("undecided", ONLY_PROVED)

    def _against_the_error(self, problem: Problem, gap: sp.Expr) -> Judgement:
        return self._reported(judge_order(self._about(problem, gap), self.error))

    def _about(self, problem: Problem, gap: sp.Expr) -> Hearing:
        """The hearing in which the gap is the bound, and the error the claimed rate."""
        hearing = self.hearing
        goal = "min" if self.is_one_sided else problem.goal
        other = replace(problem, bound=Formula(gap, gap), goal=goal, cost=None)
        claim = replace(hearing.claim, rate=self.stated)
        return replace(hearing, claim=claim, derivation=hearing.derive(other, ())).about("rate")

    def _reported(self, findings: Iterator[Judgement], shows_rate: bool = True) -> Judgement:
        """The worst of them, as one about the whole claim."""
        found = worst(self.hearing.claim, findings)
        text, example = "apart from the main term {}, {}", found.counterexample
        if example:
            why = Reason.of(text, self.main, example.reason)
            main = self.main.subs(example.values)
            order = BigO if self.is_one_sided else BigTheta
            right = main + order(example.rate) if shows_rate and example.rate else None
            claimed = substituted(self.hearing.claim.statements["rate"].written, example.values)
            example = replace(example, reason=why, term=None, claimed=claimed, rate=right)
        is_remark = found.verdict in ("tight", "false")
        reason: str = found.reason if is_remark else Reason.of(text, self.main, found.reason)
        return Judgement(self.hearing.claim, found.verdict, example, reason)


def _subtracts(gap: sp.Expr) -> bool:
    return any(map(looks_negative, sp.Add.make_args(gap)))
