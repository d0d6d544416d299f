"""Choose the pieces to descend in, and take the best of their polished minima."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import floor, inf, prod
from typing import NamedTuple

import mpmath as mp
import sympy as sp

from symrates.measure.argmin.descent import Landscape, Point
from symrates.measure.argmin.pieces import LOG_LIMIT, MAX_DIGITS, WHOLE_LIMIT, Piece, at_most_zero
from symrates.measure.argmin.polish import polish
from symrates.measure.numeric import MPMATH, Values, evaluate, holds, walk

#: Up to this many pieces are all visited. Of more, those next to the best one so far are.
MAX_PIECES = 32
#: Branch and bound visits at most this many ranges of whole numbers.
MAX_RANGES = 200
VALLEYS = 5
#: Points whose bounds agree to this are told apart by polishing, up to MAX_TIES of them.
TIE, MAX_TIES = 1e-6, 4
#: By how much, relatively, the answer may miss a `<=` or an `=`.
TOLERANCE = 1e-11

Range = tuple[float, float]


class Candidate(NamedTuple):
    point: Point
    piece: Piece


class Minimum(NamedTuple):
    #: The values of all symbols, given and found.
    values: Values
    bound: mp.mpf
    #: Other points nearby give the same bound.
    flat: bool
    #: The bound is still falling at the edge of the search.
    escaped: bool


def minimise(
    bound: sp.Expr, conditions: Sequence[sp.Basic], symbols: Sequence[sp.Symbol], values: Values
) -> Minimum | None:
    """The least value of `bound`, or None if no feasible point is found."""
    whole = Piece(bound, tuple(conditions), tuple(symbols), values)
    if not symbols:
        return _verified(whole, [], flat=False)
    with mp.workdps(MAX_DIGITS):
        candidates = _distinct(list(_candidates(whole)))
    minima: list[Minimum] = []
    for point, piece in candidates:
        if not minima:
            leader = point
        elif leader.beats(point, by=TIE) or len(minima) == MAX_TIES:
            break
        polished = polish(piece, point.logs)
        found = _verified(whole, *polished) or _verified(whole, point.logs, flat=False)
        if found:
            minima.append(found)
    return min(minima, key=lambda m: (m.bound, m.escaped), default=None)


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


def _candidates(whole: Piece) -> Iterator[Candidate]:
    branches = [range(len(switch.args)) for switch in whole.switches]
    if prod(map(len, branches)) <= MAX_PIECES:
        yield from _minima([whole.choose(choices) for choices in product(*branches)])
        return
    seen = set()
    for best in sorted(Landscape(whole).local_minima(2 * VALLEYS)):
        queue, base = [whole.choices_at(best.logs)], None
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

    def descents(piece: Piece, start: Sequence[float]) -> list[Point]:
        landscape = Landscape(piece)
        return [landscape.descend(start)] if start else landscape.local_minima(VALLEYS)

    ranges = [_whole_range(node) for node in pieces[0].roundings]
    roots = []
    for piece in pieces:
        if not ranges:
            yield from (Candidate(point, piece) for point in descents(piece, start))
            continue
        relaxed = Landscape(_relaxed(piece, ranges))
        # Few samples of the relaxed piece are feasible, so start where the unrounded one ends too.
        unrounded = min(descents(piece.rounded([None] * len(ranges)), start))
        points = [relaxed.descend([*unrounded.logs, *[0.5] * len(ranges)])]
        points += [] if start else relaxed.local_minima(VALLEYS)
        roots += _distinct([Candidate(point, piece) for point in points])
    yield from _branch_and_bound(roots, ranges)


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
    best, tried = Point(inf, 1, inf, ()), set()
    for _ in range(MAX_RANGES):
        if not heap or not heap[0][0].beats(best, by=1e-9):
            return
        lower, root, ranges = heapq.heappop(heap)
        piece = roots[root].piece
        relaxed = _relaxed(piece, ranges)
        known = dict(relaxed.at(lower.logs))
        values = [walk(node, known, MPMATH, relaxed.aliases) for node in piece.roundings]
        wholes = tuple(int(mp.nint(v)) if abs(v) < WHOLE_LIMIT else None for v in values)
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


def _verified(whole: Piece, logs: Sequence[float], flat: bool) -> Minimum | None:
    """The point, tidied, if the problem as stated has a value there and its conditions hold."""

    def bound_at(values: Values, tolerance: float) -> mp.mpf:
        feasible = all(holds(condition, values, tolerance) for condition in whole.conditions)
        return evaluate(whole.bound, values) if feasible else mp.nan

    with mp.workdps(2 * MAX_DIGITS):
        values = whole.at(logs)
        bound = bound_at(values, TOLERANCE)
        escaped = any(abs(u) >= LOG_LIMIT / 2 for u in logs)
        for x in () if escaped else whole.symbols:
            # Prefer 1 to 0.999999999999996, and a whole number where it does as well.
            short = mp.mpf(mp.nstr(values[x], 12))
            options = [(short, 1e-12)] if abs(short / values[x] - 1) < 1e-14 else []
            if whole.roundings and flat:
                options += [(mp.ceil(values[x]), 0), (mp.floor(values[x]), 0)]
            for option, loss in options:
                tidy = {**values, x: option}
                value = bound_at(tidy, TOLERANCE) if option else mp.nan
                if value <= bound + loss * abs(bound) or (mp.isnan(bound) and not mp.isnan(value)):
                    values, bound = tidy, value
                    break
    return None if mp.isnan(bound) else Minimum(values, bound, flat, escaped)
