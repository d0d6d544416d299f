"""Find the minimum, and prove it where one of the two proofs can."""

from __future__ import annotations

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING

from symrates.measure.argmin.boxes import BranchAndBound
from symrates.measure.argmin.evaluator import Evaluator, Point, as_mpf
from symrates.measure.argmin.finishing import Method, Minimum, at_pole, finished, with_limit
from symrates.measure.argmin.task import OutOfTime, Task
from symrates.measure.argmin.whole_numbers import WholeNumbers

if TYPE_CHECKING:
    import mpmath as mp
    import sympy as sp

    from symrates.measure.argmin.search import Found, Search

#: Branch and bound works on this many boxes for each second of the time limit, which takes about a
#: tenth of it. A count, unlike a time, gives the same answer on every machine.
_BOXES_A_SECOND = 200
#: With at most one real symbol, boxes cost less and more are allowed, by this factor.
_CHEAPER = 4
_FEWEST_BOXES = 500
#: With several real symbols, a better point is polished after this many boxes.
_ROUND = 250


def minimise(task: Task, brief: bool = False) -> Minimum:
    """With `brief`, a point will do, so little goes into a proof."""
    boxes = 0 if brief else int(min(task.clock.seconds, 1e6) * _BOXES_A_SECOND)
    wholes = WholeNumbers(task)
    solver, out_of_time = _Solver(wholes.task, max(boxes, _FEWEST_BOXES)), False
    try:
        solver.run()
    except OutOfTime:
        out_of_time = True
    is_computed = bool(solver.evaluator.program.computed_steps())
    method = "search" if is_computed else solver.method
    minimum = solver.pole or finished(solver.evaluator, solver.best, solver.flat, method)
    return wholes.restored(minimum)._replace(
        is_computed=is_computed,
        out_of_time=out_of_time or (method == "search" and task.clock.left() < 0),
        left_the_range=solver.left_the_range,
        doubt=solver.doubt,
    )


class _Solver:
    def __init__(self, task: Task, boxes: int) -> None:
        self.task, self.evaluator, self._boxes = task, Evaluator(task), boxes
        self.best: Point | None = None
        self.flat = self.left_the_range = False
        self.pole: Minimum | None = None
        self.doubt: dict[sp.Symbol, mp.mpf] = {}
        self.method: Method = "search"

    @cached_property
    def _search(self) -> Search:
        """Its import of SciPy takes longer than most proofs with one symbol."""
        from symrates.measure.argmin.search import Search

        return Search(self.evaluator)

    def run(self) -> None:
        task, program = self.task, self.evaluator.program
        if not task.symbols:
            with self.evaluator.precision():
                self.best, self.method = self.evaluator.point(()), "evaluation"
        elif any(program.varies[i] for i in program.computed_steps()):
            self._take(self._search.everywhere())
        elif len(task.symbols) - len(task.whole) <= 1:
            if not self._by_boxes():
                self._by_convexity()
        else:
            from symrates.measure.argmin.convexity import with_positive_bases

            if task.conditions and not program.computed_steps():
                self.evaluator = Evaluator(with_positive_bases(task))
            self._take(self._search.downhill([0.0] * len(task.symbols)))
            if not self._by_convexity(chords=False):
                self._take(self._search.everywhere())
                if not self._by_convexity():
                    self._by_boxes()

    def _take(self, found: Found | None) -> bool:
        with self.evaluator.precision():
            if not (found and (self.best is None or found.point.gains_on(self.best))):
                return False
        self.best, self.flat = found
        return True

    def _by_convexity(self, chords: bool = True) -> bool:
        from symrates.measure.argmin.convexity import proves

        if proves(self.evaluator, with_limit(self.evaluator, self.best), chords):
            self.method = "convexity"
        return self.method == "convexity"

    def _by_boxes(self) -> bool:
        boxes = BranchAndBound(self.evaluator, self.best)
        polishes = len(self.task.symbols) - len(self.task.whole) > 1
        has_searched = polishes
        for turn in range(self._boxes * (1 if polishes else _CHEAPER) // _ROUND):
            try:
                is_done = boxes.run(_ROUND)
            finally:
                changed, self.best = boxes.best is not self.best, boxes.best
            if boxes.pole:
                self.pole = at_pole(self.evaluator, *boxes.pole)
                return True
            if changed and polishes and self.best:
                self._polish(self.best)
                boxes.best = self.best
            target = with_limit(self.evaluator, self.best)
            if boxes.proves(target):
                self.method = "intervals"
                if polishes:
                    break
            elif not has_searched and (is_done or turn):
                # The boxes with the least lower bounds need not hold the best points.
                has_searched = True
                if self._take(self._search.everywhere()):
                    boxes.best = self.best
            if is_done:
                break
        self.left_the_range = boxes.left_the_range
        if place := boxes.doubt(with_limit(self.evaluator, self.best)):
            self.doubt = {x: as_mpf((v, v)) for x, v in zip(self.task.symbols, place, strict=True)}
        return self.method == "intervals"

    def _polish(self, point: Point) -> None:
        self.flat = False
        with contextlib.suppress(OutOfTime):
            found = self._search.downhill(point.logs())
            with self.evaluator.precision():
                if found and not point.gains_on(found.point):
                    self.best, self.flat = found
