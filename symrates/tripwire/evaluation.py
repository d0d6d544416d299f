"""A problem's formulas at one point, and whether what is seen there will last as the scale grows.

However large the scale, `log(log(n))` is still below 10000. So each evaluation records its
*leads*: by how much one term of a sum, one side of a condition or one argument of a min is ahead of
another. If a lead shrinks from one scale to the next, the order may yet flip, and nothing follows.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce

from flint import fmpq

from symrates.tripwire import sizes
from symrates.tripwire.ranges import enclosure
from symrates.tripwire.sizes import ONE, UNIT, NoValue, Number, Size, Unsure
from symrates.tripwire.trees import Node, Run

#: An interval for the log of a ratio, in the units of `sizes`.
Ratio = tuple[int, int]

_LITERAL = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
#: The signs of `left - right` at which a relation up to a constant may fail.
_FAILING = {"<~": (1,), ">~": (-1,), "~": (1, -1)}
_RELAXED = {"<": "<~", "<=": "<~", "==": "~", ">=": ">~", ">": ">~"}
#: Leads are cut off here, since a tower of exponentials is not known any better.
_LONGEST_LEAD = 1 << 20_000
_NOISE = UNIT // 10**7
#: The log of a small power of the least scale.
_POWER = UNIT << 990


def ratio(a: Size, b: Size) -> Ratio:
    return a.low - b.high, a.high - b.low


def diverges(ratios: Sequence[Ratio]) -> bool:
    """Whether a ratio grows at least like a small power of the log, over successive scales."""
    if ratios[-1][0] <= 30 * UNIT:
        return False
    if all(_POWER < low < _LONGEST_LEAD and high > sizes.OPEN // 2 for low, high in ratios):
        # Beside an endless sum there is no upper end, but no constant is as large as the lower.
        ratios = [(low, low) for low, _ in ratios]
    # A lower end may also rise because its interval narrows, so the lesser rise counts.
    steps = [min(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(ratios)]
    speeding_up = all(2 * b > 3 * a for a, b in itertools.pairwise(steps))
    return speeding_up and all(step > 5 * UNIT for step in steps)


class Evaluation:
    """Formulas at given values of the symbols, by name."""

    def __init__(self, values: Mapping[str, Number], record: bool = False) -> None:
        self.values = dict(values)
        self.leads: dict[tuple, int] | None = {} if record else None
        self._known: dict[Node, Number] = {}

    def changed(self, values: Mapping[str, Number]) -> Evaluation:
        """The evaluation with other values for some symbols. It reuses what is free of them."""
        other = Evaluation({**self.values, **values})
        other.leads = self.leads
        other._known = {x: v for x, v in self._known.items() if x.names.isdisjoint(values)}
        return other

    def within(self, index: str, value: Number) -> Evaluation:
        """The evaluation on one piece of a range. The pieces differ by scale, so no lead counts."""
        other = self.changed({index: value})
        other.leads = None
        return other

    def inner(self, body: Node) -> Number:
        """The body of a range. Having no value says nothing: a piece may hold no whole number."""
        try:
            return self(body)
        except NoValue:
            raise Unsure from None

    def may_diverge(self) -> bool:
        """Whether a sum or an integral that was evaluated has no upper end."""
        ranged = (x for node, x in self._known.items() if node.kind in ("Sum", "Integral"))
        return any(isinstance(x, Size) and x.high > sizes.OPEN // 2 for x in ranged)

    def __call__(self, node: Node) -> Number:
        if (value := self._known.get(node, node.number)) is None:
            value = self._known[node] = self._evaluate(node)
        return value

    def _evaluate(self, node: Node) -> Number:
        match node.kind:
            case "Symbol" if node.formula.name in self.values:
                return self.values[node.formula.name]
            case "Mul":
                return sizes.product(map(self, node.args))
            case "Pow":
                return self._power(node)
            case "Add":
                return sizes.add(self._terms(node))
            case "log":
                return self._log(node.args[0])
            case "exp":
                return sizes.exp(self._against_one(node, self(node.args[0])))
            case "Exp1":
                return sizes.exp(ONE)
            case "Pi":
                return Size(1, sizes.size(fmpq(333, 106)).low, sizes.size(fmpq(355, 113)).high)
            case "Max":
                return self._maximum(node, 1)
            case "Min":
                return sizes.negative(self._maximum(node, -1))
            case "ceiling":
                return sizes.ceiling(self._against_one(node, self(node.args[0])))
            case "floor":
                argument = self._against_one(node, self(node.args[0]))
                return sizes.negative(sizes.ceiling(sizes.negative(argument)))
            case "factorial":
                return sizes.factorial(self._against_one(node, self(node.args[0])))
            case "binomial":
                whole, part = self.compared(node.formula, [*map(self, node.args)])
                parts = part, sizes.add([whole, sizes.negative(part)])
                below = (sizes.power(sizes.factorial(x), -ONE) for x in parts)
                return sizes.product([sizes.factorial(whole), *below])
            case "Sum" | "Integral" | "Sup" | "Inf" if not node.args[0].has_range:
                return self._over_range(node)
            case _ if isinstance(node.formula, Run):
                return node.formula.enclose(node, self)
        raise Unsure

    def _over_range(self, node: Node) -> Number:
        body, index, low, high = node.args
        ends = [self(end) for end in (low, high) if end.kind != "Infinity"]
        self.compared(node.formula, [*ends, ONE])
        logs = (abs(x.low) for x in self.values.values() if isinstance(x, Size))

        def body_at(value: Number) -> Number:
            return self.within(index.formula.name, value).inner(body)

        if self.leads is not None:
            with suppress(ArithmeticError):
                self.changed({index.formula.name: ends[-1]})(body)
        top = ends[1] if len(ends) > 1 else None
        return enclosure(node.kind, body_at, ends[0], top, 4 * max(logs, default=0) + 50 * UNIT)

    def _terms(self, node: Node) -> list[Number]:
        return self.compared(node.formula, [*map(self, node.terms)])

    def _log(self, argument: Node) -> Number:
        self._against_one(argument, self(argument))
        return sizes.log_of_sum(self._terms(argument))

    def _power(self, node: Node) -> Number:
        base, exponent = map(self, node.args)
        if node.args[1].number is None and sizes.sign_of(base) != 1:
            if sizes.is_zero(base) and sizes.sign_of(exponent) == 1:
                return base
            # Whether (-1)^a has a value at a = 2, or 0^a at a = 0, is a matter of convention.
            raise Unsure
        if not isinstance(exponent, Size):
            return sizes.power(base, exponent)
        log = sizes.product([exponent, self._log(node.args[0])])
        return sizes.exp(self._against_one(node, log))

    def _maximum(self, node: Node, sign: int) -> Number:
        try:
            arguments = self.compared(node.formula, [*map(self, node.args)])
        except NoValue:
            # Authors write min(1/L, 1/sigma) and allow sigma = 0.
            raise Unsure from None
        return reduce(sizes.maximum, arguments if sign > 0 else map(sizes.negative, arguments))

    def _against_one(self, node: Node, value: Number) -> Number:
        return self.compared((node.formula, 1), [value, ONE])[0]

    def compared(self, place: object, values: list[Number]) -> list[Number]:
        """Record the leads among `values`, and that of the positive ones over the negative."""
        if self.leads is not None:
            found = {i: sizes.size(x) for i, x in enumerate(values) if not sizes.is_zero(x)}
            pairs = {(i, j): ratio(found[i], found[j]) for i, j in itertools.combinations(found, 2)}
            if balance := _balance(values):
                pairs[-1, -1] = balance
            for pair, (low, high) in pairs.items():
                lead = max(low, 0) + min(high, 0)
                self.leads[place, pair] = max(-_LONGEST_LEAD, min(_LONGEST_LEAD, lead))
        return values

    def difference(self, relation: Node) -> list[Number]:
        """The terms of `left - right`."""
        left, right = relation.args
        terms = [*map(self, left.terms), *map(sizes.negative, map(self, right.terms))]
        return self.compared(relation.formula, terms)


def _balance(terms: Sequence[Number]) -> Ratio | None:
    """The sum of the positive terms over that of the negative ones, if there are both."""
    found = [sizes.size(x) for x in terms if not sizes.is_zero(x)]
    up, down = ([x for x in found if x.sign == sign] for sign in (1, -1))
    if up and down and len(up) + len(down) == len(found):
        return ratio(sizes.total(up), sizes.total(down))
    return None


def holds(condition: Node, along: Sequence[Evaluation], relaxed: bool = False) -> bool | None:
    """Whether `condition` holds at all of these scales or at none; None if that is not certain.

    With `relaxed`, every relation is read up to a constant factor.
    """
    if condition.kind in ("BooleanTrue", "BooleanFalse"):
        return bool(condition.formula)
    if condition.kind in ("And", "Or"):
        decisive = condition.kind == "Or"
        parts = [holds(part, along, relaxed) for part in condition.args]
        return decisive if decisive in parts else None if None in parts else not decisive
    if not condition.formula.is_Relational:
        return None
    relation = condition.formula.rel_op
    relation = _RELAXED.get(relation, relation) if relaxed else relation
    differences = []
    for at in along:
        try:
            differences.append(at.difference(condition))
        except NoValue:
            pass
        except Unsure:
            return None
    if len(differences) < len(along):
        return None if differences else False
    signs = {*map(sizes.sign_of, map(sizes.add, differences))}
    sign = signs.pop()
    if sign is None or signs:
        return None
    if relation in _LITERAL:
        return _LITERAL[relation](sign, 0)
    if sign not in _FAILING[relation]:
        return True
    excess = [_balance([sizes.product([fmpq(sign), x]) for x in terms]) for terms in differences]
    return False if all(excess) and diverges([x for x in excess if x]) else None


def settled_side(left: Node, right: Node, along: Sequence[Evaluation]) -> int:
    """1 or -1 if `left/right` is one and the same constant above 1, or below it. Otherwise 0."""
    pairs = [(at(left), at(right)) for at in along]
    if {sizes.sign_of(x) for pair in pairs for x in pair} != {1}:
        return 0
    ends = [end for pair in pairs for end in ratio(*map(sizes.size, pair))]
    low, high = min(ends), max(ends)
    # Even 1/log(log(log(n))) changes by more than this share over the scales.
    if min(abs(low), abs(high)) < 100 * max(high - low, _NOISE):
        return 0
    return 1 if low > 0 else -1


def shrinking(earlier: Evaluation, later: Evaluation) -> set[tuple]:
    """The places at which a lead has shrunk or flipped."""
    before, after = earlier.leads or {}, later.leads or {}
    return {
        place
        for place, lead in before.items()
        if lead and after.get(place, 0) * (1 if lead > 0 else -1) < abs(lead) - _NOISE
    }
