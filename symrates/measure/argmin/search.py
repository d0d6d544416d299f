"""The search, which proves nothing: choose pieces to descend in, and polish their best minima."""

from __future__ import annotations

import contextlib
import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import floor, inf, prod
from typing import NamedTuple

import mpmath as mp
import sympy as sp

from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.descent import SLACK, Landscape, Sample
from symrates.measure.argmin.evaluator import Evaluator, Point
from symrates.measure.argmin.pieces import WHOLE_LIMIT, Piece, at_most_zero, branches_of
from symrates.measure.argmin.polish import polish
from symrates.measure.argmin.program import enclosed
from symrates.measure.argmin.survey import EQUAL
from symrates.measure.argmin.task import OutOfTime

#: Up to this many pieces are all visited. Of more, those next to the best one so far are.
MAX_PIECES = 32
#: Branch and bound visits at most this many ranges of whole numbers.
MAX_RANGES = 200
VALLEYS = 5
#: Points whose bounds agree to this are told apart by polishing, up to MAX_TIES of them.
TIE, MAX_TIES = 1e-6, 4

Range = tuple[float, float]


class Candidate(NamedTuple):
    point: Sample
    piece: Piece


class Found(NamedTuple):
    point: Point
    #: Other points nearby give the same bound.
    flat: bool


class Search:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._whole = evaluator, Piece.of(evaluator.task)

    def downhill(self, logs: Sequence[float]) -> Found | None:
        """The local minimum below a point."""
        return self._best(_nearby_minima(self._whole, [Landscape(self._whole).ranked(logs)]))

    def everywhere(self) -> Found | None:
        """The best of the local minima that are found from samples at all scales."""
        whole = self._whole
        branches = [range(len(branches_of(switch))) for switch in whole.switches]
        if prod(map(len, branches)) <= MAX_PIECES:
            return self._best(_minima([whole.choose(choices) for choices in product(*branches)]))
        return self._best(_nearby_minima(whole, Landscape(whole).local_minima(2 * VALLEYS)))

    def _best(self, candidates: Iterable[Candidate]) -> Found | None:
        found: list[Found] = []
        gathered: list[Candidate] = []
        try:
            for candidate in candidates:
                gathered.append(candidate)
        except OutOfTime:
            if not gathered:
                raise
        for sample, piece in _distinct(gathered):
            if not found:
                leader = sample
            elif leader.beats(sample, by=TIE) or len(found) == MAX_TIES:
                break
            if minimum := self._polished(piece, sample):
                found.append(minimum)
        return min(found, key=lambda f: (f.point.value[1], f.point.rank[1]), default=None)

    def _polished(self, piece: Piece, sample: Sample) -> Found | None:
        if piece.is_computed:
            point = self._point([*map(mp.mpf, sample.logs)], 2 * SLACK)
            return point and Found(point, flat=False)
        with contextlib.suppress(OutOfTime):
            # Conditions such as a <= b <= a leave no room for a margin.
            for has_margins in (True, False):
                logs, flat = polish(piece, sample.logs, has_margins)
                if point := self._point(logs, EQUAL):
                    return Found(point, flat)
        point = self._point([*map(mp.mpf, sample.logs)], 0)
        return point and Found(point, flat=False)

    def _point(self, logs: Sequence[mp.mpf], slack: float) -> Point | None:
        task = self._evaluator.task
        with self._evaluator.precision():
            xs = [enclosed(u)[0].exp().mid() for u in logs]
            xs = [
                iv.floor((x + 0.5).mid()) if symbol in task.whole else x
                for symbol, x in zip(task.symbols, xs, strict=True)
            ]
            return self._evaluator.point([(x, x) for x in xs], slack) if min(xs) > 0 else None


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """The feasible candidates, best first. Of those that tie, the nearest to x = 1 leads."""
    kept: list[Candidate] = []
    for point, piece in sorted(candidates, key=lambda c: sum(map(abs, c.point.logs))):
        repeated = any(
            piece.aliases == other.piece.aliases
            and not point.beats(other.point, by=TIE)
            and not other.point.beats(point, by=TIE)
            for other in kept
        )
        if not point.violation and not repeated:
            kept.append(Candidate(point, piece))
    return sorted(kept, key=lambda c: c.point)


def _nearby_minima(whole: Piece, starts: list[Sample]) -> Iterator[Candidate]:
    """From each start, descend in its piece, and go on to its neighbours while they gain."""
    branches = [range(len(branches_of(switch))) for switch in whole.switches]
    seen = set()
    for best in sorted(starts):
        queue, base = [Landscape(whole).choices_at(best.logs)], None
        while queue:
            choices = queue.pop()
            if choices in seen:
                continue
            seen.add(choices)
            for candidate in _minima([whole.choose(choices)], best.logs):
                yield candidate
                if base is None or candidate.point.beats(best, by=1e-9):
                    best, base = candidate.point, choices
                    queue = [
                        (*base[:i], other, *base[i + 1 :])
                        for i, options in enumerate(branches)
                        for other in options
                    ]


def _minima(pieces: list[Piece], start: Sequence[float] = ()) -> Iterator[Candidate]:
    """The local minima of some pieces: all that are found, or those below `start`."""

    def descents(piece: Piece, start: Sequence[float]) -> list[Sample]:
        landscape = Landscape(piece)
        return [landscape.descend(start)] if start else landscape.local_minima(VALLEYS)

    ranges = [_whole_range(node) for node in pieces[0].roundings]
    roots = []
    for piece in pieces:
        if not ranges:
            yield from (Candidate(point, piece) for point in descents(piece, start))
            continue
        unrounded = min(descents(piece.rounded([None] * len(ranges)), start))
        if piece.is_computed and len(ranges) <= 2 and (near := _rounded_nearby(piece, unrounded)):
            yield from near
            continue
        relaxed = Landscape(_relaxed(piece, ranges))
        # Few samples of the relaxed piece are feasible, so start where the unrounded one ends too.
        points = [relaxed.descend([*unrounded.logs, *[0.5] * len(ranges)])]
        points += [] if start else relaxed.local_minima(VALLEYS)
        roots += _distinct([Candidate(point, piece) for point in points])
    yield from _branch_and_bound(roots, ranges)


def _rounded_nearby(piece: Piece, unrounded: Sample) -> list[Candidate]:
    """The feasible minima at the whole numbers next to a point: the quick way for a slow piece."""
    values = Landscape(piece).reals_at(unrounded.logs, [node.args[0] for node in piece.roundings])
    options = [
        range(floor(v) - 1, floor(v) + 3) if abs(v) < WHOLE_LIMIT else [None] for v in values
    ]
    leaves = (piece.rounded(wholes) for wholes in product(*options))
    ends = (Candidate(Landscape(leaf).descend(unrounded.logs), leaf) for leaf in leaves)
    return [end for end in ends if not end.point.violation]


def _whole_range(node: sp.Expr) -> Range:
    return (int(isinstance(node, sp.ceiling)) if node.args[0].is_positive else -inf), inf


def _relaxed(piece: Piece, ranges: Sequence[Range]) -> Piece:
    """The piece with ceil(a) as a + t and floor(a) as a - t, for any t in [0, 1]."""
    aliases, walls, symbols = dict(piece.aliases), list(piece.walls), list(piece.symbols)
    for i, (node, (low, high)) in enumerate(zip(piece.roundings, ranges, strict=True)):
        exp_t = sp.Dummy(f"t{i}", dummy_index=i, positive=True)
        symbols.append(exp_t)
        aliases[node] = node.args[0] + sp.log(exp_t) * (1 if isinstance(node, sp.ceiling) else -1)
        limits = [1 - exp_t, exp_t - sp.E]
        limits += [int(low) - aliases[node]] if low > -inf else []
        limits += [aliases[node] - int(high)] if high < inf else []
        walls += map(at_most_zero, limits)
    return replace(piece, aliases=aliases, walls=tuple(walls), symbols=tuple(symbols))


def _branch_and_bound(roots: list[Candidate], widest: list[Range]) -> Iterator[Candidate]:
    """Split the ranges of the roundings until no relaxed minimum beats the best true one."""
    heap = sorted((root.point, i, widest) for i, root in enumerate(roots))
    best, tried = Sample(inf, 1, inf, ()), set()
    for _ in range(MAX_RANGES):
        if not heap or not heap[0][0].beats(best, by=1e-9):
            return
        lower, root, ranges = heapq.heappop(heap)
        piece = roots[root].piece
        relaxed = _relaxed(piece, ranges)
        values = Landscape(relaxed).reals_at(lower.logs, piece.roundings)
        wholes = tuple(round(v) if abs(v) < WHOLE_LIMIT else None for v in values)
        if (root, wholes) not in tried:
            tried.add((root, wholes))
            leaf = piece.rounded(wholes)
            point = Landscape(leaf).descend(lower.logs[: len(piece.symbols)])
            yield Candidate(point, leaf)
            best = min(best, point)
        gaps = [
            abs(value - whole) if whole is not None and low < high else -1
            for value, whole, (low, high) in zip(values, wholes, ranges, strict=True)
        ]
        i = gaps.index(max(gaps))
        if gaps[i] < 0:
            continue
        low, high = ranges[i]
        cut = min(max(floor(values[i]), low), high - 1)
        for part in ((low, cut), (cut + 1, high)):
            narrower = [*ranges[:i], part, *ranges[i + 1 :]]
            point = Landscape(_relaxed(piece, narrower)).descend(lower.logs)
            if not point.violation:
                heapq.heappush(heap, (point, root, narrower))
