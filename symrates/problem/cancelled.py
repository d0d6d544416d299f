"""What may not be negative for a written tree to have a value, and is gone from its value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.evaluate import Evaluator
from symrates.problem.nodes import is_log_or_root, node, symbols_in
from symrates.problem.operators import Integral, Ranged
from symrates.problem.plain import plain


class Limit(NamedTuple):
    """`argument >= 0`, or `> 0`, at each index of some ranges."""

    argument: sp.Expr
    is_strict: bool = False
    #: The sums and the like around it, innermost first. Only their indices and limits count.
    ranges: tuple[Ranged, ...] = ()

    @property
    def condition(self) -> sp.Basic:
        return node(sp.Gt if self.is_strict else sp.Ge, [self.argument, sp.S.Zero])

    def within(self, whole: Ranged) -> Limit:
        return self._replace(ranges=(*self.ranges, whole.func(sp.S.One, *whole.args[1:])))

    def follows_from(self, other: Limit) -> bool:
        """Indices go by their names, since their signs may differ."""
        return (
            other.is_strict >= self.is_strict
            and _names(other.ranges) == _names(self.ranges[: len(other.ranges)])
            and plain(other.argument) == plain(self.argument)
        )


def cancelled(evaluator: Evaluator, tree: sp.Basic) -> list[Limit]:
    """The limits of its parts that its value, as u for `sqrt(u)^2`, has lost."""
    standing = _standing(evaluator.value(tree))
    lost = (x for x in _of_parts(evaluator, tree, {}) if x not in standing)
    unsure = [x for x in lost if not (_holds_by_signs(x) or any(map(x.follows_from, standing)))]
    return [x for x in unsure if x.is_strict or x._replace(is_strict=True) not in unsure]


def _of_parts(
    evaluator: Evaluator, tree: sp.Basic, known: dict[sp.Basic, dict[Limit, None]]
) -> dict[Limit, None]:
    """The limits that stand in the value of some part, in the order written."""
    if tree not in known:
        if (meaning := evaluator.meaning(tree)) is not None:
            found = [*_of_parts(evaluator, meaning, known)]
        elif isinstance(tree, Ranged):
            whole = evaluator.with_own_index(tree)
            body, _, low, high = (_of_parts(evaluator, part, known) for part in whole.args)
            found = [*low, *high, *(x.within(evaluator.value(tree)) for x in body)]
        else:
            found = [x for part in tree.args for x in _of_parts(evaluator, part, known)]
        if isinstance(tree, sp.Pow | sp.log | sp.factorial | sp.binomial | Ranged):
            found += _standing(evaluator.value(tree))
        known[tree] = dict.fromkeys(found)
    return known[tree]


@sp.cacheit
def _standing(value: sp.Basic) -> tuple[Limit, ...]:
    if isinstance(value, Ranged):
        found = [*_standing(value.low), *_standing(value.high)]
        found += [x.within(value) for x in _standing(value.body)]
    else:
        found = [x for part in value.args for x in _standing(part)]
    own = (x for x in _own(value) if not (x.argument.is_Atom and x.argument.is_positive))
    return tuple(dict.fromkeys([*found, *own]))


def _own(value: sp.Basic) -> Iterator[Limit]:
    if is_log_or_root(value) or isinstance(value, sp.factorial):
        yield Limit(value.args[0], isinstance(value, sp.log))
    elif isinstance(value, sp.binomial) and not value.args[1].is_Integer:
        yield from (Limit(value.args[1]), Limit(value.args[0] - value.args[1]))
    elif isinstance(value, Ranged) and {value.low, value.high} & {sp.oo, -sp.oo}:
        yield Limit(value**2)  # that is, it converges


def _holds_by_signs(limit: Limit) -> bool:
    """Whether the ranges make it true, as they do `t + x >= 0` from t = 0 on."""
    terms = limit.argument.atoms(AppliedUndef)
    sides = [limit.argument.xreplace({term: sp.Dummy(positive=True) for term in terms})]
    for whole in limit.ranges:
        if whole.index in symbols_in(sides[0]) and is_ordered(whole):
            step = sp.Dummy(nonnegative=True)
            ends = whole.low + step, whole.high - step
            finite = [end for end in ends if not end.has(sp.oo, -sp.oo)]
            sides += [side.xreplace({whole.index: end}) for side in sides for end in finite]
    return any(x.is_positive if limit.is_strict else x.is_nonnegative for x in sides)


def is_ordered(whole: Ranged) -> bool:
    """Whether no index lies below `low`. Only an integral runs backwards."""
    return not isinstance(whole, Integral) or bool((whole.high - whole.low).is_extended_nonnegative)


def _names(ranges: tuple[Ranged, ...]) -> list[object]:
    return [(x.is_discrete, *map(plain, x.args[1:])) for x in ranges]
