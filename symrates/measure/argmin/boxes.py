"""Interval branch and bound: split the tunings into boxes, and drop those that cannot do better."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from flint import arb

from symrates.measure.argmin import cuts
from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.cuts import along
from symrates.measure.argmin.evaluator import FAR, NEAR_ZERO, Evaluator, Point
from symrates.measure.argmin.intervals import INF, ONE, ZERO, Interval
from symrates.measure.argmin.multipliers import lagrangian_bound, narrowed
from symrates.measure.argmin.survey import Box, Empty, Survey, Switch
from symrates.measure.argmin.tail import Tail

#: Once the minimum is proved, this many more boxes may go to placing it more exactly.
_REFINING_BOXES = 400
#: At most this many boxes are split that lie so far out that the precision may fail there.
_OUTLYING_BOXES = 300
#: The relative width of the box that is left around a stationary point.
_VALLEY = 1e-6
#: A range is wide if its logs differ by more than this.
_WIDE = 2
#: Beyond this |log(x)|, a range without an end has its far end tried.
_REMOTE = 1e6


class _Entry(NamedTuple):
    #: No feasible point of the box has a lower bound than this.
    least: Any
    #: Falls, so that of boxes that tie the newest is taken first.
    serial: int
    survey: Survey
    #: How often each axis has been split.
    splits: tuple[int, ...]


class BranchAndBound:
    def __init__(self, evaluator: Evaluator, best: Point | None = None) -> None:
        self.evaluator, self.best = evaluator, best
        task = evaluator.task
        self._is_whole = [x in task.whole for x in task.symbols]
        self._spare = _REFINING_BOXES if self._is_whole.count(False) <= 1 else 0
        self._turns = self._outlying = 0
        self._heap: list[_Entry] = []
        self._serials = itertools.count(0, -1)
        #: The boxes that splitting cannot settle, each after its lower bound.
        self._aside: list[tuple[Any, Box]] = []
        #: Whether a box beyond `FAR` is among them.
        self.left_the_range = False
        #: A point next to which the bound falls without limit, and the axis along which it does.
        self.pole: tuple[Point, int] | None = None
        self._tail = Tail(task) if len(task.symbols) == 1 else None
        self._at = lru_cache(maxsize=256)(self._survey_point)
        with evaluator.precision():
            self._add(whole_space(evaluator), -INF, (0,) * len(task.symbols))

    def proves(self, point: Point | None) -> bool:
        """Whether a point no worse than `best` is optimal or, for None, nothing is feasible."""
        least = min([low for low, _ in self._aside] + [e.least for e in self._heap[:1]] + [INF])
        with self.evaluator.precision():
            return bool(least >= (point.threshold() if point else INF))

    def doubt(self, point: Point | None) -> list[Any] | None:
        """A place where more work would not complete the proof: the least extreme one."""
        with self.evaluator.precision():
            limit = point.threshold() if point else INF
            boxes = [box for least, box in self._aside if not least >= limit]
            centres = [[*map(_centre, box.ranges, self._is_whole)] for box in boxes]
            return min(centres, key=lambda xs: sum(abs(float(x.log())) for x in xs), default=None)

    def run(self, boxes: int) -> bool:
        """Work on at most this many boxes. Return whether the work is done."""
        for _ in range(boxes):
            self.evaluator.task.clock.check()
            with self.evaluator.precision():
                if not self._heap or self.pole or self._is_beaten(self._heap[0].least):
                    return True
                if self.best and self._heap[0].least >= self.best.threshold():
                    if not self._spare:
                        return True
                    self._spare -= 1
                entry = self._next()
                for box, axis in list(self._parts(entry)):
                    splits = tuple(n + (i == axis) for i, n in enumerate(entry.splits))
                    self._add(box, entry.least, splits)
        return False

    def _next(self) -> _Entry:
        """Mostly the box with the least lower bound.

        Those may be boxes that no splitting settles, so in a long run the largest gets turns too.
        """
        self._turns += 1
        if self._turns < 100 or self._turns % (4 + len(self._heap) // 32):
            return heapq.heappop(self._heap)
        limit = self.best.threshold() if self.best else INF
        depths = [sum(entry.splits) if entry.least < limit else math.inf for entry in self._heap]
        largest = self._heap.pop(depths.index(min(depths)))
        heapq.heapify(self._heap)
        return largest

    def offer(self, point: Point | None) -> None:
        if not self.evaluator.better(point, self.best):
            return
        # With several real symbols `best` has been polished, which a slight gain must not undo.
        if (
            point
            and self.best
            and self._is_whole.count(False) > 1
            and not point.gains_on(self.best)
        ):
            return
        self.best = point

    def _is_beaten(self, least: Any) -> bool:
        """A box that ties is kept until `best` looks like a local minimum."""
        if self.best is None:
            return False
        value = self.best.value[1]
        is_at_rest = self.best.rank[0] < 3 or len(self._is_whole) > 1
        return (
            least >= self.evaluator.below(value)
            if is_at_rest
            else self.evaluator.below(least) > value
        )

    def _survey_point(self, *coordinates: Interval) -> Survey:
        return self.evaluator.survey(Box(coordinates))

    def _try(self, box: Box) -> None:
        """Settle a box that is one point."""
        survey = self._at(*box.ranges)
        self.offer(self.evaluator.point_of(survey))
        if survey.feasible is not False and survey.bound:
            self._aside.append((survey.bound.range[0], box))

    def _add(self, box: Box, least: Any, splits: tuple[int, ...]) -> None:
        if any(low > high or not (low < INF and high > ZERO) for low, high in box.ranges):
            return
        free = _free_axes(box)
        if not free:
            self._try(box)
            return
        if len(free) == 1:
            box = box._replace(assumed={})
        centre = [*map(_centre, box.ranges, self._is_whole)]
        try:
            survey = self.evaluator.survey(box, centre)
        except Empty:
            return
        if survey.feasible is False or survey.bound is None:
            return
        least = max(least, survey.bound.range[0])
        if self._tail and box.ranges[0][1] == INF:
            least = max(least, self._tail.least(box.ranges[0][0]))
        if self._is_beaten(least):
            return
        if len(free) > 1 or self._is_whole[free[0]]:
            smaller = narrowed(survey, self._is_whole)
            if any(map(_has_shrunk, box.ranges, smaller.ranges)):
                self._add(smaller, least, splits)
                return
        if len(free) > 1:
            least = max(least, lagrangian_bound(survey))
        if least < INF and not self._is_beaten(least):
            heapq.heappush(self._heap, _Entry(least, next(self._serials), survey, splits))

    def _parts(self, entry: _Entry) -> Iterator[tuple[Box, int | None]]:
        """Boxes that take this one's place, each with the axis along which it was cut."""
        survey, box = entry.survey, entry.survey.box
        free = _free_axes(box)
        self._try_centre(survey)
        if survey.feasible and survey.bound:
            for axis in free:
                if direction := survey.bound.direction(axis):
                    end = box.ranges[axis][direction < 0]
                    if ZERO < end < INF:
                        yield along(box, axis, (end, end)), axis
                        return
                    if len(free) == 1:
                        self._try_limit(entry, axis)
                        return
        if len(free) == 1 and not self._is_whole[free[0]] and _is_bounded(box.ranges[free[0]]):
            parts = self._cut(entry, free[0])
        else:
            parts = self._branches(survey) if len(free) > 1 else None
        if parts is not None:
            yield from ((part, None) for part in parts)
            return
        axes = [axis for axis in free if self._can_split(box.ranges[axis], axis)]
        self._outlying += (is_outlying := self._is_outlying(survey))
        if not axes or (is_outlying and self._outlying > _OUTLYING_BOXES):
            self._aside.append((entry.least, box))
            self.left_the_range |= not axes and not all(map(_is_bounded, box.ranges))
            return
        axis = _axis_to_split(survey, axes, entry.splits)
        yield from ((along(box, axis, half), axis) for half in self._halves(survey, axis))

    def _is_outlying(self, survey: Survey) -> bool:
        usual = max(map(abs, self.best.logs())) if self.best and self.best.rank[0] != 2 else 0
        return any(abs(x.log()) > self.evaluator.bits / 2 + 2 * usual for x in survey.centre)

    def _try_centre(self, survey: Survey) -> None:
        ranges = survey.box.ranges
        if any(
            not _is_bounded(span) and abs(x.log()) > _REMOTE
            for span, x in zip(ranges, survey.centre, strict=True)
        ):
            far = [_far_end(span, x) for span, x in zip(ranges, survey.centre, strict=True)]
            self.offer(self.evaluator.point([(x, x) for x in far]))
        if survey.bound and not (self.best and survey.bound.centre[0] >= self.best.value[1]):
            self.offer(self.evaluator.point_of(self._at(*((x, x) for x in survey.centre))))

    def _try_limit(self, entry: _Entry, axis: int) -> None:
        """The bound falls all the way to an open end, so only what lies beyond `FAR` is left."""
        box, bound = entry.survey.box, entry.survey.bound
        assert bound is not None
        end, tail = (
            (NEAR_ZERO, (ZERO, NEAR_ZERO)) if bound.direction(axis) > 0 else (FAR, (FAR, INF))
        )
        point = along(box, axis, (end, end))
        self.offer(self.evaluator.point(point.ranges))
        beyond = self.evaluator.survey(along(box, axis, tail), [x for x, _ in point.ranges]).bound
        self._aside.append((max(entry.least, beyond.range[0] if beyond else -INF), point))

    def _cut(self, entry: _Entry, axis: int) -> list[Box] | None:
        """The parts of a bounded box with one free symbol, if it has a place to be cut at."""
        survey, box, bound = entry.survey, entry.survey.box, entry.survey.bound
        assert bound is not None

        def survey_at(x: Any) -> Survey:
            return self._at(*along(box, axis, (x, x)).ranges)

        steps, is_small = survey.program.steps, _width(box.ranges[axis]) < 4 * _VALLEY
        is_smooth = all(steps[position].operation == "compare" for position in survey.switches)
        # A stationary point comes first, since it may rule out the edges of the conditions.
        if is_smooth and bound.continuous and not (is_small or bound.direction(axis)):
            if bound.slopes[axis] == iv.NOUGHT:
                if survey.feasible:
                    self._try(along(box, axis, (survey.centre[axis],) * 2))
                    return []
            elif (parts := self._cut_at_valley(box, axis, survey_at, bool(bound.sign))) is not None:
                return parts
        for switch in survey.switches.values():
            if (
                switch.gap.direction(axis)
                and (parts := self._cut_at_switch(box, axis, switch, survey_at)) is not None
            ):
                return parts
        is_plain = survey.feasible and bound.continuous
        if is_small and is_plain and self.best and entry.least >= self.best.threshold():
            self._aside.append((entry.least, box))
            return []
        return None

    def _cut_at_valley(
        self, box: Box, axis: int, survey_at: Callable[[Any], Survey], has_sign: bool
    ) -> list[Box] | None:
        low, high = span = box.ranges[axis]
        slope = cuts.slope_function(axis, survey_at, has_sign)
        if cuts.side(slope, low) not in (-1, 0) or cuts.side(slope, high) not in (0, 1):
            return None
        ends = [x for x in span if not cuts.side(slope, x)]
        # A minimum of 0 shows only at the root itself. Any other is flat enough to need less.
        resolution = arb(2.0**-64) if has_sign else self.evaluator.resolution
        x = ends[0] if ends else cuts.root(slope, span, resolution)
        if [cuts.side(slope, end) for end in cuts.around(x, _VALLEY)] != [-1, 1]:
            return None
        place = iv.meet(cuts.around(x, resolution), span)
        self.offer(self.evaluator.point(along(box, axis, place).ranges))
        left, right = iv.meet(cuts.around(x, _VALLEY), span)
        spans = (low, left), (left, right), (right, high)
        return [along(box, axis, part) for part in spans if part[0] < part[1]]

    def _cut_at_switch(
        self, box: Box, axis: int, switch: Switch, survey_at: Callable[[Any], Survey]
    ) -> list[Box] | None:
        """The gap is strictly monotone, so its signs at a few points decide it everywhere."""
        gap, direction = cuts.gap_function(switch, survey_at), switch.gap.direction(axis)
        low, high = span = box.ranges[axis]

        def decided(part: Interval, side: int) -> Box:
            facts = {**box.facts, switch.position: switch.choices[side > 0]}
            return along(box, axis, part)._replace(facts=facts)

        first, last = cuts.side(gap, low), cuts.side(gap, high)
        if first is None or last is None:
            return None
        if first == direction or last == -direction:
            return [decided(span, direction if first == direction else -direction)]
        resolution = self.evaluator.resolution
        x = low if not first else high if not last else cuts.root(gap, span, resolution)
        left, right = place = cuts.around(x, resolution)
        parts = []
        for edge, part, side in (
            (left, (low, left), -direction),
            (right, (right, high), direction),
        ):
            if low <= edge <= high:
                if cuts.side(gap, edge) != side:
                    return None
                parts.append(decided(part, side))
                self._look_for_pole(
                    survey_at(edge), along(box, axis, place), axis, side * direction
                )
        self._try(along(box, axis, place))
        return parts

    def _look_for_pole(self, beside: Survey, root: Box, axis: int, side: int) -> None:
        """A root counts as one point, unless the bound has no value there and plunges beside it."""
        point, bound = self.evaluator.point_of(beside), beside.bound
        if not (point and bound) or self._at(*root.ranges).bound:
            return
        slope = iv.signed(bound.gradient()[axis], side)
        surely, possibly = (
            s * self.evaluator.resolution > 1e-20 * abs(point.value[0]) for s in slope
        )
        if possibly:
            around = self.evaluator.survey(root, [x for x, _ in point.coordinates]).bound
            least = around.range[0] if around else -INF
            self._aside.append((least, root))
            # Beside a mere hole, such as that of log(x)/(x - 1), the slope is only vague.
            if least == -INF and surely:
                self.pole = point, axis

    def _branches(self, survey: Survey) -> list[Box] | None:
        """The box once for each way that a switch can go, where the box is small enough."""
        box, steps = survey.box, survey.program.steps

        def assuming(position: int, choices: Any) -> list[Box]:
            return [box._replace(assumed={**box.assumed, position: c}) for c in choices]

        for position in survey.open_conditions(survey.program.condition):
            if steps[position].operation == "any":
                return assuming(position, steps[position].inputs)
        is_small = all(_width(span) < _WIDE for span in box.ranges)
        for position, switch in survey.switches.items():
            if steps[position].operation == "floor" or (
                is_small and steps[position].operation == "larger"
            ):
                return assuming(position, switch.choices)
        return None

    def _can_split(self, span: Interval, axis: int) -> bool:
        low, high = span
        if low >= FAR or high <= NEAR_ZERO:
            return False
        if self._is_whole[axis] and high - low < 2**64:
            return True
        return (
            bool(high > low * (1 + 2**16 * self.evaluator.resolution * (1 + abs(high.log()))))
            or high == INF
        )

    def _halves(self, survey: Survey, axis: int) -> tuple[Interval, Interval]:
        low, high = span = survey.box.ranges[axis]
        x = _split_point(span)
        if self.best and survey.size == 1 and _is_bounded(span):
            # Beside the best point, boxes must shrink in step with their distance from it.
            near, far = (abs(end.log() - self.best.coordinates[0][0].log()) for end in span)
            near, far, start, sign = (near, far, low, 1) if near < far else (far, near, high, -1)
            if not low < self.best.coordinates[0][0] < high and _VALLEY / 2 < near < far / 16:
                x = (start * (sign * ((near * far).sqrt() - near)).exp()).mid()
        if not self._is_whole[axis]:
            return (low, x), (x, high)
        x = iv.floor(x)
        return (low, x), (iv.ceil((x + 1).lower()), high)


def whole_space(evaluator: Evaluator) -> Box:
    """All tunings, less those that a condition such as `x <= 10` rules out."""
    task, steps = evaluator.task, evaluator.program.steps
    ranges = [(ONE, INF) if x in task.whole else iv.POSITIVE for x in task.symbols]
    survey = evaluator.survey(Box(tuple(ranges)), [ONE] * len(ranges))
    for position in survey.open_conditions(evaluator.program.condition) if ranges[1:] else ():
        _, sides, relation = steps[position]
        if relation not in ("<", "<=") or not (switch := survey.switches.get(position)):
            continue
        for symbol, limit in (sides, sides[::-1]):
            if steps[symbol].operation == "symbol" and not evaluator.program.varies[limit]:
                axis, (low, high) = steps[symbol].detail, survey.results[limit].range
                if task.symbols[axis] in task.whole:
                    low, high = iv.ceil(low), iv.floor(high)
                allowed = (ZERO, high) if symbol == switch.sides[0] else (low, INF)
                ranges[axis] = iv.meet(ranges[axis], allowed)
    return Box(tuple(ranges))


def _free_axes(box: Box) -> list[int]:
    return [axis for axis, (low, high) in enumerate(box.ranges) if low < high]


def _is_bounded(span: Interval) -> bool:
    return span[0] > ZERO and span[1] < INF


def _width(span: Interval) -> float:
    return float((span[1] / span[0]).log()) if _is_bounded(span) else math.inf


def _has_shrunk(before: Interval, after: Interval) -> bool:
    """By enough to be worth another look. A sliver along an edge is not."""
    if after[0] >= after[1]:
        return bool(before[0] < before[1])
    return _VALLEY < _width(after) < _width(before) / 2


def _far_end(span: Interval, centre: Any) -> Any:
    if _is_bounded(span) or abs(centre.log()) < _REMOTE:
        return centre
    return FAR if centre > ONE else NEAR_ZERO


def _centre(span: Interval, is_whole: bool) -> Any:
    """On a range with one end, that end, so that all offsets have one sign."""
    low, high = span
    if not _is_bounded(span):
        return low if low > ZERO else high if high < INF else ONE
    x = min(max((low * high).sqrt().mid(), low), high)
    return iv.floor(x) if is_whole else x


def _split_point(span: Interval) -> Any:
    """The middle of the logs; of a very wide range, the middle of the logs' own magnitudes."""
    low, high = span
    if low < ONE < high:
        return ONE if _width(span) > _WIDE else _centre(span, False)
    inner, outer = sorted(abs(float(end)) for end in iv.log(span))
    if outer < 16 * inner + 16:
        return _centre(span, False)
    if outer == math.inf:
        size = 4 * inner + 2 if inner < _REMOTE else inner**2
    else:
        size = math.sqrt((inner + 1) * outer)
    exponent = min(round(size / math.log(2)), 2**100)
    return arb((1, exponent if low >= ONE else -exponent))


def _axis_to_split(survey: Survey, axes: list[int], splits: tuple[int, ...]) -> int:
    """Wide axes take turns. Of narrow ones, take that along which the slopes vary most."""
    widths = {axis: _width(survey.box.ranges[axis]) for axis in axes}
    forms = [survey.bound, *survey.walls, *(switch.gap for switch in survey.switches.values())]

    def spread(axis: int) -> float:
        slopes = [(float(f.slopes[axis][0]), float(f.slopes[axis][1])) for f in forms if f]
        return widths[axis] * sum(high - low + abs(high + low) / 20 for low, high in slopes)

    if wide := [axis for axis in axes if widths[axis] > _WIDE]:
        return min(wide if max(splits) % 4 else axes, key=splits.__getitem__)
    if all(f and f.continuous for f in forms) and all(spread(axis) < math.inf for axis in axes):
        return max(axes, key=lambda axis: (spread(axis), widths[axis]))
    return max(axes, key=widths.__getitem__)
