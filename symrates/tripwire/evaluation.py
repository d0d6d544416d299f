"""A problem's formulas at one point, and whether what is seen there will last as the scale grows.

However large the scale, `log(log(n))` is still below 10000. So each evaluation records its
*leads*: by how much one term of a sum, one side of a condition or one argument of a min is ahead of
another. If a lead shrinks from one scale to the next, the order may yet flip, and nothing follows.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Mapping, Sequence
from functools import reduce

import sympy as sp
from flint import fmpq

from symrates.tripwire import sizes
from symrates.tripwire.sizes import ONE, UNIT, NoValue, Number, Size, Unsure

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


def ratio(a: Size, b: Size) -> Ratio:
    return a.low - b.high, a.high - b.low


def diverges(ratios: Sequence[Ratio]) -> bool:
    """Whether a ratio grows at least like a small power of the log, over successive scales."""
    # A lower end may also rise because its interval narrows, so the lesser rise counts.
    steps = [min(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(ratios)]
    speeding_up = all(2 * b > 3 * a for a, b in itertools.pairwise(steps))
    return ratios[-1][0] > 30 * UNIT and speeding_up and all(step > 5 * UNIT for step in steps)


@sp.cacheit
def names_in(node: sp.Basic) -> frozenset[str]:
    if node.is_Symbol:
        return frozenset([node.name])
    return frozenset().union(*map(names_in, node.args))


@sp.cacheit
def names_in_exponents(node: sp.Basic) -> frozenset[str]:
    return frozenset().union(*(names_in(power.exp) for power in node.atoms(sp.Pow, sp.exp)))


class Evaluation:
    """Formulas at given values of the symbols, by name."""

    def __init__(self, values: Mapping[str, Number], record: bool = False) -> None:
        self.values = dict(values)
        self.leads: dict[tuple, int] | None = {} if record else None
        self._known: dict[sp.Basic, Number] = {}
        #: An evaluation that differs from this one only in some symbols, and their names.
        self._neighbour: tuple[Evaluation, frozenset[str]] | None = None

    def changed(self, values: Mapping[str, Number]) -> Evaluation:
        """The evaluation with other values for some symbols. It reuses what is free of them."""
        other = Evaluation({**self.values, **values})
        first, names = self._neighbour or (self, frozenset())
        other.leads, other._neighbour = self.leads, (first, names.union(values))
        return other

    def __call__(self, node: sp.Basic) -> Number:
        value = self._known.get(node)
        if value is None:
            value = self._known[node] = self._evaluate(node)
        return value

    def _evaluate(self, node: sp.Basic) -> Number:
        if self._neighbour and self._neighbour[1].isdisjoint(names_in(node)):
            return self._neighbour[0](node)
        if node.is_Symbol and node.name in self.values:
            return self.values[node.name]
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if node.is_Mul:
            return sizes.product([self(factor) for factor in node.args])
        if node.is_Add:
            return sizes.add(self._terms(node))
        if node.is_Pow:
            return self._power(node)
        match type(node).__name__:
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
        raise Unsure

    def _terms(self, node: sp.Basic) -> list[Number]:
        return self._compared(node, [self(term) for term in sp.Add.make_args(node)])

    def _log(self, argument: sp.Basic) -> Number:
        self._against_one(argument, self(argument))
        return sizes.log_of_sum(self._terms(argument))

    def _power(self, node: sp.Basic) -> Number:
        base, exponent = self(node.base), self(node.exp)
        if not node.exp.is_Rational and sizes.sign_of(base) != 1:
            if sizes.is_zero(base) and sizes.sign_of(exponent) == 1:
                return base
            # Whether (-1)^a has a value at a = 2, or 0^a at a = 0, is a matter of convention.
            raise Unsure
        if not isinstance(exponent, Size):
            return sizes.power(base, exponent)
        return sizes.exp(self._against_one(node, sizes.product([exponent, self._log(node.base)])))

    def _maximum(self, node: sp.Basic, sign: int) -> Number:
        try:
            arguments = self._compared(node, [self(argument) for argument in node.args])
        except NoValue:
            # Authors write min(1/L, 1/sigma) and allow sigma = 0.
            raise Unsure from None
        return reduce(sizes.maximum, arguments if sign > 0 else map(sizes.negative, arguments))

    def _against_one(self, node: sp.Basic, value: Number) -> Number:
        return self._compared((node, 1), [value, ONE])[0]

    def _compared(self, place: object, values: list[Number]) -> list[Number]:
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

    def difference(self, relation: sp.Basic) -> list[Number]:
        """The terms of `left - right`."""
        left, right = ([self(term) for term in sp.Add.make_args(side)] for side in relation.args)
        return self._compared(relation, left + [sizes.negative(term) for term in right])


def _balance(terms: Sequence[Number]) -> Ratio | None:
    """The sum of the positive terms over that of the negative ones, if there are both."""
    found = [sizes.size(x) for x in terms if not sizes.is_zero(x)]
    up, down = ([x for x in found if x.sign == sign] for sign in (1, -1))
    if up and down and len(up) + len(down) == len(found):
        return ratio(sizes.total(up), sizes.total(down))
    return None


def holds(condition: sp.Basic, along: Sequence[Evaluation], relaxed: bool = False) -> bool | None:
    """Whether `condition` holds at all of these scales or at none; None if that is not certain.

    With `relaxed`, every relation is read up to a constant factor.
    """
    if condition is sp.true or condition is sp.false:
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        decisive = isinstance(condition, sp.Or)
        parts = [holds(part, along, relaxed) for part in condition.args]
        return decisive if decisive in parts else None if None in parts else not decisive
    if not condition.is_Relational:
        return None
    relation = _RELAXED.get(condition.rel_op, condition.rel_op) if relaxed else condition.rel_op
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
    signs = {sizes.sign_of(sizes.add(terms)) for terms in differences}
    sign = signs.pop()
    if sign is None or signs:
        return None
    if relation in _LITERAL:
        return _LITERAL[relation](sign, 0)
    if sign not in _FAILING[relation]:
        return True
    excess = [_balance([sizes.product([fmpq(sign), x]) for x in terms]) for terms in differences]
    return False if all(excess) and diverges([x for x in excess if x]) else None


def shrinking(earlier: Evaluation, later: Evaluation) -> set[tuple]:
    """The places at which a lead has shrunk or flipped."""
    before, after = earlier.leads or {}, later.leads or {}
    return {
        place
        for place, lead in before.items()
        if lead and after.get(place, 0) * (1 if lead > 0 else -1) < abs(lead) - _NOISE
    }
