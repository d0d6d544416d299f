"""A given tuning, put into a stage: its conditions become thresholds, and its bound a short sum."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from flint import fmpq

from symrates.engine.explicit.draft import Draft, Task, nice_above
from symrates.engine.explicit.elimination import shortenings
from symrates.engine.explicit.posynomials import Shell, System, log_multiple
from symrates.growth.exponents import NEGATIVE, NULL, ONE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, collected, is_difference, number, sides
from symrates.kernel.explicit.lemmas import quantities
from symrates.kernel.explicit.means import Small
from symrates.kernel.explicit.proof import Stage, Tuning
from symrates.obstacles import Obstacle
from symrates.problem.nodes import conjuncts, node, substituted

_HALF = fmpq(1, 2)
_MOST_TERMS, _MOST_LEMMAS = 40, 4
# These are opened wherever they stand, and the others only as factors of a term.
_WITHIN = ("min", "max", "ceil", "floor")


def _is_log_of_difference(x: Variable) -> bool:
    return x.kind == "log" and any(is_difference(v.arguments) for v in x.arguments[0].form)


class Substitution:
    def __init__(
        self, task: Task, before: Stage, tuning: Tuning, is_small: Callable[[sp.Expr], bool]
    ) -> None:
        """`is_small` tells whether a formula is within a constant factor of the rate, or better."""
        self._task, self._before, self._tuning, self._is_small = task, before, tuning, is_small
        self.draft = draft = Draft(task, (), tuning)
        self._has_thresholds = task.problem.scale is not None and not task.problem.keep
        #: Monomials that must be at most 1, and conditions of other shapes.
        self.limits: list[Small] = []
        self.others: list[sp.Basic] = []
        self._logs: list[sp.Basic] = []
        for x in task.problem.tune:
            if draft.algebra.term(x).sign <= 0:
                raise Obstacle(f"the tuning gives {x} no positive value")
        for condition in (c for whole in before.given for c in conjuncts(whole)):
            self._require(condition)
        draft.algebra.terms(before.bound)
        self._note_hopes()
        self._needed = list(self.limits)

    def _require(self, condition: sp.Basic) -> None:
        draft = self.draft
        if condition.has(draft.setting.step):
            # It must hold at every step, so no threshold can stand for it.
            return
        if not condition.is_Relational or condition.rel_op == "!=":
            if not self._task.checker.entails((), [condition], self._tuning):
                self.others.append(substituted(condition, self._tuning))
            return
        for gap, strict in draft.literal_signs(condition):
            signs = len(draft.point.cube)
            holds = draft.excludes(gap, NEGATIVE | NULL * strict)
            if holds and signs == len(draft.point.cube):
                continue
            # What holds only at these parameters still needs its threshold.
            limit = draft.positivity(gap, strict)
            if draft.sizes.vanishes(limit.term) or not (
                holds or self._task.checker.entails((), [condition], self._tuning)
            ):
                self.limits += draft.apart(limit)

    def _note_hopes(self) -> None:
        """Without thresholds, a quantity that can at worst be 0 is left to the kernel."""
        gaps = [gap for gap, is_open in self.draft.hoped.items() if is_open or self._has_thresholds]
        hopes = map(self.draft.positivity, gaps)
        self.limits += [hope for hope in hopes if hope not in self.limits]

    def _fewest(self, limits: list[Small]) -> list[Small]:
        """From the scale 3 on, its log exceeds 1, which may settle several thresholds at once."""
        draft, kept = self.draft, self.draft.needed(limits)
        scale = draft.algebra.term(draft.problem.scale or sp.S.One)
        logs = (v for s in kept for v in s.term.form if v.kind == "log" and v.arguments == (scale,))
        if (log := next(logs, None)) is None:
            return kept
        start = [Small(number(3) / scale), Small(UNIT / Term.of(log))]
        fewer = [s for s in kept if not draft.implies(start, s)]
        if len(fewer) + 1 < len(kept):
            return [start[0], *(s for s in draft.needed([start[0], *fewer]) if s != start[0])]
        # The reader must be told that the log is positive, even if the others imply it.
        powers = [s for s in kept if not any(v.arguments for v in s.term.form)]
        above_one = Small(UNIT / scale, strict=True)
        return kept if draft.implies(powers, above_one) else [above_one, *kept]

    def _given(self, limits: list[Small]) -> tuple[sp.Basic, ...]:
        return (*map(self.draft.condition, limits), *self.others)

    def as_written(self) -> list[Stage]:
        """The formula itself at the tuning. A min in an exponent stays, so it serves every cell."""
        (stage,) = self.as_it_stands()
        return [replace(stage, bound=substituted(self._before.bound, self._tuning))]

    def as_it_stands(self) -> list[Stage]:
        """The bound at the tuning, with nothing simplified."""
        limits = self._fewest(self._needed)
        bound = self.draft.formula(*self.draft.algebra.terms(self._before.bound))
        return [Stage(tuple(self._tuning.items()), self._given(limits), bound)]

    def simplified(self, *, inside_logs: bool = True) -> list[Stage]:
        """A sum of simple terms. Unless `inside_logs`, a min or max in a log stays."""
        draft, self._inside_logs = self.draft, inside_logs
        if self._task.problem.goal == "max" and not self._has_thresholds:
            raise Obstacle("there is nothing to simplify")
        shell, core = Shell.of(Draft(self._task, self._before.given), self._before.bound)
        written, core = list(map(draft.formula, core)), draft.algebra.terms(draft.formula(*core))
        if is_difference(core):
            core = (draft.algebra.summed(core),)
        if any(member.sign < 0 for member in core):
            raise Obstacle("the bound is negative")
        terms = collected(leaf for member in core for leaf in self._leaves(member))
        lemmas = self._term_by_term(written)
        sums = [terms, *self._absorbed(terms)]
        if self._has_thresholds:
            # Otherwise these concern a member of a min or max, and hold where it is the chosen one.
            self._note_hopes()
        limits = self._fewest(self.limits)
        sums += shortenings(draft, System(sums[-1], limits))
        given = self._given(limits)
        stages = [Stage((), given, shell.around(draft, terms)) for terms in sums]
        stages[0] = Stage(
            tuple(self._tuning.items()), (*given, *self._logs), stages[0].bound, lemmas
        )
        if self._logs and len(stages) == 1:
            stages.append(Stage((), given, stages[0].bound))
        return stages

    def _term_by_term(self, written: list[sp.Expr]) -> tuple[sp.Basic, ...]:
        """What each of a few positive terms is at most, for the printed proof."""
        draft = self.draft
        values = {term: draft.algebra.terms(term) for term in written}
        if not 1 < len(values) <= _MOST_LEMMAS or any(map(is_difference, values.values())):
            return ()
        above = {
            term: collected(leaf for member in members for leaf in self._leaves(member))
            for term, members in values.items()
            if term.has(*self._tuning) and all(member.sign > 0 for member in members)
        }
        return tuple(node(sp.Le, [term, draft.formula(*sum_)]) for term, sum_ in above.items())

    def _leaves(self, p: Term) -> list[Term]:
        """Simpler terms whose sum is at least p, and of its order."""
        draft = self.draft
        inner = (v for v in quantities([p]) if v.kind in _WITHIN or _is_log_of_difference(v))
        for x in dict.fromkeys([*p.form, *(inner if self._inside_logs else ())]):
            if x.arguments and x.symbols and x not in draft.named:
                with suppress(Obstacle):
                    if (bound := self._opened(p, x)) is not None:
                        found = [leaf for member in bound for leaf in self._leaves(member)]
                        if len(found) <= _MOST_TERMS:
                            return found
        return [p]

    def _opened(self, p: Term, x: Variable) -> Terms | None:
        draft, problem = self.draft, self._task.problem
        is_moving = self._has_thresholds and problem.scale_symbol in x.symbols
        if _is_log_of_difference(x) and x not in p.form:
            # (1 - u)^T <= exp(-u*T)
            options = [bound.terms for bound in draft.shares.bounds(p, x)]
            return next((o for o in options if self._is_small(draft.formula(*o))), None)
        if x.kind == "exp" or (x.kind == "log" and not is_moving):
            return None
        if x.kind == "log" or (x.kind == "sum" and is_difference(x.arguments)):
            rises, rest = draft.point.peek(p.form[x]) > 0, p / Term(ONE, Form.of(x, p.form[x]))
            value = is_moving and (self._of_log if x.kind == "log" else self._of_difference)(
                x, rises
            )
            return (rest * value ** p.form[x],) if value else None
        if x.kind == "sum" and not (is_moving or p.form[x] == 1):
            return None
        options = [bound.terms for bound in draft.shares.bounds(p, x)]
        if len(options) == 1:
            return options[0]
        if self._has_thresholds:
            with suppress(Obstacle):
                best = min(options, key=draft.sizes.rank, default=None)
                if best and all(draft.sizes.is_bounded(t / p) for t in best):
                    return best
        return next((o for o in options if self._is_small(draft.formula(*o))), None)

    def _of_difference(self, x: Variable, above: bool) -> Term | None:
        plus, minus = map(self.draft.algebra.positive, sides(x.arguments))
        if not self.draft.sizes.vanishes(minus / plus):
            return None
        self.limits += [] if above else [Small(minus / plus * 2)]
        return plus if above else plus * _HALF

    def _of_log(self, x: Variable, above: bool) -> Term | None:
        draft, (y,) = self.draft, x.arguments
        k, scale = log_multiple(draft, y, above)
        if y == scale:
            return None
        self.limits.append(Small((y / scale**k) ** (1 if above else -1)))
        bound = draft.algebra.constant(k) * draft.algebra.log(scale)
        lemma = node(sp.Le if above else sp.Ge, [x.quantity, draft.formula(bound)])
        self._logs += [] if lemma in self._logs else [lemma]
        return bound

    def _absorbed(self, terms: Terms) -> Iterator[Terms]:
        """From some scale on, the terms of a lower power are counted with a leading one.

        A term that is lower by a log alone stays, for its threshold would be astronomical.
        """
        draft = self.draft
        if not self._has_thresholds:
            return
        try:
            leading, *rest = sorted(
                terms, key=lambda t: (draft.sizes.rank([t]), -len(t.form)), reverse=True
            )
        except Obstacle:
            return
        kept, unit, total = [], Term(ONE, leading.form), leading.coefficient
        for p in rest:
            if not draft.sizes.vanishes_as_a_power(p / unit):
                kept.append(p)
                continue
            found = draft.mean(p, [unit], self.limits)
            if found and found.factor is not None and found.factor <= 4 * max(p.coefficient, ONE):
                total += nice_above(found.factor)
            else:
                share = min(p.coefficient, leading.coefficient)
                self.limits.append(Small(p / (unit * share)))
                total += share
        if len(kept) < len(rest):
            yield (unit * total, *kept)
