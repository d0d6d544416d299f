"""Sums, products, integrals and extremes at moderate sizes, by really adding them up.

A continuous range is cut into panels that shrink geometrically towards both of its ends. The body
is also evaluated on each panel as a whole, so that no narrow peak hides between the nodes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from flint import arb

Body = Callable[[arb], arb]
NO_VALUE, _ZERO = arb("nan"), arb(0)
#: A sum with more terms is an integral, but for some terms at each end.
_MOST_TERMS, _END_TERMS = 512, 16
_WIDEST, _TRUSTED, _HALVINGS = 4, 0.25, 24
#: The share of the total below which a panel does not count, and the error allowed for an extreme.
_NEGLIGIBLE, _ROUGH = 1e-4, 0.05
_GAUSS = ((0.5 - 0.15**0.5, 5 / 18), (0.5, 8 / 18), (0.5 + 0.15**0.5, 5 / 18))
_GOLDEN = (math.sqrt(5) - 1) / 2
#: (1/3)*3 must count as whole.
_NUDGE = 2.0**-200
_LARGEST_INDEX = 2.0**190


def floor(x: arb) -> arb:
    return (x + abs(x) * _NUDGE).floor()


def ceiling(x: arb) -> arb:
    return -floor(-x)


def whole(x: arb) -> int | None:
    """x rounded down, if that is known. FLINT aborts on an integer that would fill the memory."""
    found = floor(x + _NUDGE).unique_fmpz() if abs(x) < _LARGEST_INDEX else None
    return None if found is None else int(found)


def over_terms(kind: str, body: Body, low: arb, high: arb) -> arb:
    """Over the whole numbers of a finite range, one by one."""
    first, last = whole(ceiling(low)), whole(high)
    if first is None or last is None:
        return NO_VALUE
    return _gathered(kind, (body(arb(k)) for k in range(first, last + 1)))


def _gathered(kind: str, values: Iterable[arb]) -> arb:
    if kind in ("Sup", "Inf"):
        return reduce(arb.max if kind == "Sup" else arb.min, [*values] or [NO_VALUE])
    return math.prod(values, start=arb(1)) if kind == "Prod" else sum(values, arb(0))


def over_range(
    kind: str, body: Body, low: arb, high: arb, reach: float, beside: arb = _ZERO
) -> arb:
    """An end may be infinite. The panels go from exp(-reach) to exp(reach) away from an end.

    An integral need only be accurate in comparison with `beside`.
    """
    if kind in ("Sum", "Prod"):
        return _long(kind, body, low, high, reach)
    if kind == "Inf":
        return 1 / over_range("Sup", lambda t: 1 / body(t), low, high, reach)
    if not low < high:
        is_point = low == high
        return NO_VALUE if not is_point else body(low) if kind == "Sup" else arb(0)
    if low < 0:
        parts = [over_range(kind, lambda t: body(-t), arb(0) if high > 0 else -high, -low, reach)]
        parts += [over_range(kind, body, arb(0), high, reach)] if high > 0 else []
        return _gathered(kind, parts)
    return _Panels(kind == "Sup", body, low, high).value(reach, abs(beside))


def _long(kind: str, body: Body, low: arb, high: arb, reach: float) -> arb:
    if not high - low > _MOST_TERMS:
        return over_terms(kind, body, low, high)
    parts = []
    if low.is_finite():
        parts.append(over_terms(kind, body, low, ceiling(low) + _END_TERMS))
        low = ceiling(low) + _END_TERMS + 0.5
    if high.is_finite():
        parts.append(over_terms(kind, body, floor(high) - _END_TERMS, high))
        high = floor(high) - _END_TERMS - 0.5
    if kind == "Sum":
        ends = _gathered(kind, parts)
        return ends + over_range("Integral", body, low, high, reach, ends)
    log = over_range("Integral", lambda t: body(t).log(), low, high, reach)
    return _gathered(kind, [*parts, log.exp()])


def summit(hump: Callable[[float], arb], low: float, high: float) -> float:
    """The top of a single hump, by golden section. Further up it may have no value."""

    def height(u: float) -> arb:
        return value.mid() if (value := hump(u)).is_finite() else arb.neg_inf()

    inner = {u: height(u) for u in (high - (high - low) * _GOLDEN, low + (high - low) * _GOLDEN)}
    for _ in range(20):
        left, right = sorted(inner)
        if inner[right].is_finite() and inner[right] >= inner[left]:
            low, dropped, new = left, left, left + high - right
        else:
            high, dropped, new = right, right, low + right - left
        del inner[dropped]
        inner[new] = height(new)
    return max(inner, key=inner.__getitem__)


class _Panel(NamedTuple):
    start: float
    width: float
    #: Its contribution by the value in its middle, and the most that it can be.
    estimate: arb
    most: arb


class _Panels:
    """In a coordinate u that is the log of the distance from the nearer end."""

    def __init__(self, is_extreme: bool, body: Body, low: arb, high: arb) -> None:
        self._is_extreme, self._body, self._low, self._high = is_extreme, body, low, high
        self._kind = "Sup" if is_extreme else "Integral"

    def value(self, reach: float, beside: arb) -> arb:
        count = math.ceil(reach / _WIDEST)
        panels = [self._panel(k * _WIDEST, _WIDEST) for k in range(-count, count)]
        for _ in range(_HALVINGS):
            total = _gathered(self._kind, [beside, *(panel.estimate for panel in panels)])
            if not total.is_finite():
                return NO_VALUE
            finer = [new for panel in panels for new in self._refined(panel, total)]
            if len(finer) == len(panels):
                return self._from(panels, total)
            panels = finer
        return NO_VALUE

    def _place(self, u: float) -> tuple[arb, arb]:
        """The index, and how fast it moves with u."""
        distance = arb(u).exp()
        if not self._high.is_finite():
            return self._low + distance, distance
        length, share = self._high - self._low, distance / (1 + distance)
        return self._low + length * share, length * share * (1 - share)

    def _density(self, u: float) -> arb:
        t, speed = self._place(u)
        return self._body(t) if self._is_extreme else self._body(t) * speed

    def _panel(self, start: float, width: float) -> _Panel:
        left, right = self._place(start)[0], self._place(start + width)[0]
        middle, whole = self._density(start + width / 2), self._body(left.union(right))
        if self._is_extreme:
            return _Panel(start, width, middle, whole.upper())
        return _Panel(start, width, abs(middle) * width, whole.abs_upper() * (right - left))

    def _refined(self, panel: _Panel, total: arb) -> list[_Panel]:
        start, width, estimate, most = panel
        if self._is_extreme:
            is_known = most <= total * (3 if width <= 1 else 1 + _ROUGH)
        else:
            is_known = most <= total * _NEGLIGIBLE or (width <= 1 and most <= 4 * estimate)
        # A wide ball often has no value, though each of its points has one.
        if is_known or (width <= _TRUSTED and not most.is_finite()):
            return [panel]
        return [self._panel(start + k * width / 2, width / 2) for k in (0, 1)]

    def _from(self, panels: list[_Panel], total: arb) -> arb:
        if self._is_extreme:
            # What still rises at the last panel may rise for ever.
            inner = _gathered("Sup", (panel.estimate for panel in panels[1:-1]))
            ends = (self._density(u) for u in (2 * panels[0].start, 2 * panels[-1].start))
            is_reached = all(end <= inner * (1 + _ROUGH) for end in ends)
            closed = (self._body(end) for end in (self._low, self._high) if end.is_finite())
            start, width, *_ = max(panels, key=lambda panel: panel.estimate.mid())
            best = self._density(summit(self._density, start - width, start + 2 * width))
            top = _gathered("Sup", [total, *filter(arb.is_finite, [best, *closed])])
            return top * arb(1, _ROUGH) if is_reached else NO_VALUE
        if not all(panel.estimate <= total * _NEGLIGIBLE for panel in (panels[0], panels[-1])):
            return NO_VALUE
        terms = (
            self._density(panel.start + panel.width * node) * (weight * panel.width)
            for panel in panels
            if not panel.most <= total * _NEGLIGIBLE**2
            for node, weight in _GAUSS
        )
        return sum(terms, arb(0)) + total * arb(0, 20 * _NEGLIGIBLE)
