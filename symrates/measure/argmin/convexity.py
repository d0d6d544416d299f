"""A proof by convexity, for bounds whose parts keep their signs.

In the logs of their values, a product or a power is linear, and a sum, an exp or a log is a convex
curve. Tangents on both sides of a minimum leave no room below it, and z3 confirms this in exact
linear arithmetic. Where a curve bends the wrong way, as for a sum in a denominator, chords bound it
piece by piece. A step of any other kind is left free, so what is proved is true in every case.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp
import z3
from flint import arb, fmpq

from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.boxes import whole_space
from symrates.measure.argmin.curves import Curve, Exponential, LogOfSum, down, literal, up
from symrates.measure.argmin.evaluator import Evaluator, Point
from symrates.measure.argmin.forms import Form
from symrates.measure.argmin.intervals import ONE, ZERO
from symrates.measure.argmin.survey import Box
from symrates.measure.argmin.task import Task

#: How far to either side of a point the tangents touch, in logs.
_NEAR = [-1e-5, 1e-5]
#: Chords must be short near the minimum, and may grow with their distance from it.
_GRADED = [side * 1e-5 * 3**k for k in range(13) for side in (-1, 1)]
#: Where the lines leave room, more are laid, this many times.
_ROUNDS = 25
#: Ctrl-C waits for z3, so each of its turns is short.
_MILLISECONDS = 700


def proves(evaluator: Evaluator, best: Point | None, chords: bool) -> bool:
    """Whether `best` is shown to be optimal or, if it is None, that nothing is feasible."""
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set(ctrl_c=False, timeout=_MILLISECONDS)  # z3's own handler is not safe in threads
    solver.set("arith.solver", 2)  # its plain simplex method, which is the quicker one here
    with evaluator.precision():
        relaxation = _Relaxation(evaluator, chords)
        goal = relaxation.beating(best)
        if goal is None:
            return False
        solver.from_string("".join(f"(declare-const z{i} Real)" for i in relaxation.signs))
        laws = [goal, *relaxation.laws()]
        logs = relaxation.logs_at(best) if best else {}
        laws += relaxation.lines(logs, _GRADED if relaxation.has_chords else _NEAR)
    for _ in range(_ROUNDS if chords or not best else 1):
        evaluator.task.clock.check()
        solver.from_string("".join(f"(assert {law})" for law in laws))
        verdict = solver.check()
        if verdict != z3.sat:
            return verdict == z3.unsat
        model = solver.model()
        with evaluator.precision():
            logs = {int(z.name()[1:]): arb(fmpq(model[z].as_string())) for z in model.decls()}
            laws = [*relaxation.lines(logs, _NEAR[:1])]
        if not laws:
            break
    return False


def with_positive_bases(task: Task) -> Task:
    """Note each base of a power, such as 1 - x*y, that the conditions keep positive."""
    bases = []
    margins = [c.gts - c.lts for c in task.conditions if isinstance(c, sp.Lt | sp.Gt)]
    for power in sorted(task.bound.atoms(sp.Pow), key=sp.default_sort_key):
        base = power.base
        if base.is_Add and base.has(*task.symbols) and not base.is_positive:
            # Where a denominator is 0, the bound has no value.
            fails = (sp.Lt if power.exp.is_negative else sp.Le)(base, 0, evaluate=False)
            trial = replace(task, bound=sp.S.One, conditions=(*task.conditions, fails))
            # Rounded logs cannot show that x < 1/3 gives 3*x < 1.
            is_stated = any(
                (sp.together(base) / sp.together(margin)).is_positive for margin in margins
            )
            bases += [base] if is_stated or proves(Evaluator(trial), None, chords=False) else []
    return replace(task, positive=tuple(bases))


class _Relaxation:
    """`z7` is log|value| of step 7, for each step that has one sign at all tunings."""

    def __init__(self, evaluator: Evaluator, chords: bool) -> None:
        self.evaluator, self.program = evaluator, evaluator.program
        space = whole_space(evaluator)
        centre = [min(max(ONE, low), high) for low, high in space.ranges]
        is_filled = all(low <= high and high > ZERO for low, high in space.ranges)
        self.results = evaluator.survey(space, centre).results if is_filled else []
        self.signs = {
            i: form.sign
            for i, form in enumerate(self.results)
            if isinstance(form, Form) and form.sign and form.total
        }
        #: For each z, 1 if the proof needs it to be large, and -1 if it needs it to be small.
        self._needs: dict[int, set[int]] = defaultdict(set)
        self._chords = chords
        #: Each curve, and the z that is its x, less another z if there are two.
        self._curves: list[tuple[Curve, tuple[int, ...]]] = []

    @property
    def has_chords(self) -> bool:
        return any(curve.needs_chords for curve, _ in self._curves)

    def beating(self, best: Point | None) -> str | None:
        """The statement that the bound is lower than at `best`."""
        if best is None:
            return "true" if self.results else "false"
        bound, threshold = self.program.bound, best.threshold()
        sign = self.signs.get(bound)
        if sign == 1 and threshold <= ZERO:
            return "false"
        size = iv.log(iv.signed((threshold, threshold), sign or 1))
        if not sign or not size[0].is_finite():
            return None
        self._needs[bound].add(sign)
        return f"(< z{bound} {up(size[1])})" if sign > 0 else f"(> z{bound} {down(size[0])})"

    def logs_at(self, point: Point) -> dict[int, Any]:
        results = self.evaluator.survey(Box(point.coordinates)).results
        return {i: abs(iv.middle(results[i].range)).log() for i in self.signs if results[i]}

    def laws(self) -> Iterator[str]:
        """The conditions, the ranges and the linear steps. This also finds the curves."""
        if self.results:
            yield self._condition(self.program.condition)
        for i in reversed(self.signs):
            low, high = iv.log(iv.signed(self.results[i].range, self.signs[i]))
            yield from [f"(>= z{i} {down(low)})"] if abs(low) < 1e300 else []
            yield from [f"(<= z{i} {up(high)})"] if abs(high) < 1e300 else []
            inputs = self.program.steps[i].inputs
            if self.program.varies[i] and inputs and all(j in self.signs for j in inputs):
                yield from self._step(i)

    def lines(self, logs: dict[int, Any], offsets: list[float]) -> Iterator[str]:
        for curve, positions in self._curves:
            first, *others = (logs.get(i, ZERO) for i in positions)
            x = float(first - sum(others))
            yield from curve.lines([x + offset for offset in offsets] if not math.isnan(x) else [])

    def _pass_on(self, i: int, j: int, direction: int = 1) -> None:
        self._needs[j] |= {need * direction for need in self._needs[i]}

    def _step(self, i: int) -> list[str]:
        operation, inputs, _ = self.program.steps[i]
        a, b, sign = inputs[0], inputs[-1], self.signs[i]
        is_alike = self.signs[a] == self.signs[b] == sign
        if operation == "power":
            self._pass_on(i, a, self.signs[b])
            exponent = self._exponent(b)
            return [f"(= z{i} (* {exponent} z{a}))"] if exponent else []
        if operation == "exp":
            self._pass_on(i, a, self.signs[a])
            self._exponential(a, i, self.signs[a], -self.signs[a] in self._needs[i])
            return []
        if operation == "add" and not is_alike:
            larger, smaller = (a, b) if self.signs[a] == sign else (b, a)
            self._pass_on(i, larger)
            self._pass_on(i, smaller, -1)
            return self._sum(larger, i, smaller, 1 in self._needs[i])
        for j in inputs:
            self._pass_on(i, j, sign if operation in ("log", "log1p") else 1)
        if operation in ("log", "log1p"):
            self._exponential(i, a, sign, 1 in self._needs[i])
        if operation == "log1p" and self.signs[b] > 0:  # min(t, 1)/2 <= log(1 + t) <= t
            return [f"(<= z{i} z{b})", f"(or (>= z{i} (- z{b} 0.7)) (>= z{i} (- 0.7)))"]
        if operation == "add":
            return self._sum(i, a, b, -1 in self._needs[i])
        if operation == "larger" and is_alike:
            return [f"(= z{i} (ite ({'>' if sign > 0 else '<'} z{a} z{b}) z{a} z{b}))"]
        linear = {
            "negate": f"(= z{i} z{a})",
            "expm1": f"(= z{i} z{a})",
            "multiply": f"(= z{i} (+ z{a} z{b}))",
            "floor": f"({'<=' if sign > 0 else '>='} z{i} z{a})",
        }
        return [linear[operation]] if operation in linear else []

    def _exponential(self, x: int, y: int, sign: int, needs_chords: bool) -> None:
        term = f"z{y}" if sign > 0 else f"(- z{y})"
        self._curves.append((Exponential(f"z{x}", term, needs_chords and self._chords), (x,)))

    def _sum(self, total: int, a: int, b: int, needs_chords: bool) -> list[str]:
        curve = LogOfSum(f"(- z{b} z{a})", f"(- z{total} z{a})", needs_chords and self._chords)
        self._curves.append((curve, (b, a)))
        laws = [f"(> z{total} z{a})", f"(> z{total} z{b})"]
        at_most_twice = f"(or (<= z{total} (+ z{a} 0.7)) (<= z{total} (+ z{b} 0.7)))"
        return [*laws, at_most_twice] if needs_chords else laws

    def _exponent(self, position: int) -> str | None:
        step, (low, high) = self.program.steps[position], self.results[position].range
        if step.operation == "number" and getattr(step.detail, "is_Rational", False):
            return literal(fmpq(step.detail.p, step.detail.q))
        return literal(low.fmpq()) if low == high and 1e-300 < abs(low) < 1e300 else None

    def _condition(self, i: int) -> str:
        operation, inputs, relation = self.program.steps[i]
        if self.results[i] is not None:
            return str(self.results[i]).lower()
        if operation in ("all", "any"):
            parts = " ".join(map(self._condition, inputs))
            return f"({'and' if operation == 'all' else 'or'} {parts})"
        if any(self.signs.get(j) != 1 for j in inputs):
            return "true"
        for j, need in zip(inputs, (1, -1), strict=True):
            self._needs[j] |= {1, -1} if relation == "==" else {need}
        name = {"==": "=", "!=": "distinct"}.get(relation, relation)
        return f"({name} z{inputs[0]} z{inputs[1]})"
