"""The order of each kind of node from the orders of its pieces, and what a divergent one means."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symrates.growth.terms import NOUGHT, Term
from symrates.kernel.algebra import Algebra, UnknownSign
from symrates.kernel.ranged.classical import rewritten
from symrates.kernel.ranged.filters import filtered
from symrates.kernel.ranged.pieces import Piece, is_empty, order_of_limits
from symrates.kernel.ranged.products import size_of_product
from symrates.kernel.ranged.sizes import HUGE, greatest, least
from symrates.kernel.ranged.span import is_infinite, is_whole
from symrates.kernel.ranged.unrolled import size_of_geometric, size_of_unrolling
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import substituted
from symrates.problem.operators import Index, Inf, Integral, Prod, Ranged, Sum, Sup
from symrates.problem.plain import plain

# From this index on, even log(log(t)) is positive.
_LATE = 16


class NoRule(Obstacle):
    """Its message names the node, so an outer node leaves it as it is."""


def size_of(algebra: Algebra, node: Ranged) -> Term:
    try:
        size = _size(algebra, node)
    except UnknownSign:
        if not _has_endless_tail(algebra, node):
            raise
        size = HUGE
    except (Undefined, NoRule):
        raise
    except Obstacle as obstacle:
        raise NoRule(f"the order of {plain(node)} was not found: {obstacle}") from None
    if abs(size) == HUGE:
        reason = f"{plain(node)} {'is infinite' if isinstance(node, Sup | Inf) else 'diverges'}"
        raise Undefined(reason) if size.sign > 0 and _rules_out(algebra) else NoRule(reason)
    return size


def _has_endless_tail(algebra: Algebra, node: Ranged) -> bool:
    """Whether it diverges at its open end, so that no cut on the other limit hides that."""
    body, t, low, high = node.args
    with suppress(Obstacle):
        if isinstance(node, Sum) and high is sp.oo and algebra.setting.varying(low):
            return _size(algebra, Sum(body, t, _LATE, high)) == HUGE
        if isinstance(node, Integral) and low == 0 and high is not sp.oo:
            return _size(algebra, Integral(body, t, low, high / _LATE)) == HUGE
    return False


def _size(algebra: Algebra, node: Ranged) -> Term:
    if isinstance(node, Prod):
        return size_of_product(algebra, node)
    if other := rewritten(algebra, node) or filtered(algebra, node):
        return HUGE if other.formula is sp.oo else algebra.term(other.formula)
    piece = Piece(algebra, type(node), *node.args)
    if isinstance(node, Sum):
        for rule in (size_of_geometric, size_of_unrolling):
            if (size := rule(algebra, node)) is not None:
                return size
        pieces = _diagonals(algebra, node) or [piece]
        try:
            return _added(algebra, [size for piece in pieces for size in piece.sizes()])
        except Undefined:
            if len(node.atoms(Ranged)) > 1:  # the inner one says what is wrong
                raise
            raise Undefined(f"{plain(node)} has a term or a limit with no value") from None
    order = order_of_limits(algebra, node.low, node.high)
    if isinstance(node, Integral):
        limits = (node.low, node.high)[:: order or 1]
        piece = Piece(algebra, Integral, node.body, node.index, *limits)
        return _added(algebra, list(piece.sizes())) * order if order else NOUGHT
    if order < 0:
        raise Undefined(f"{plain(node)} has an empty range")
    if node.body.has(sp.floor, sp.ceiling) and order:
        raise Obstacle("its body is rounded")
    direction = 1 if isinstance(node, Sup) else -1
    found = [*piece.sizes(), *_at_jumps(piece, node)] if order else [piece.at(node.low)]
    sizes = [size * direction for size in found]
    sign = max(size.sign for size in sizes)
    best = [abs(size) for size in sizes if size.sign == sign]
    return (greatest if sign > 0 else least)(algebra, *best) * sign * direction if sign else NOUGHT


def _at_jumps(piece: Piece, node: Ranged) -> Iterator[Term]:
    """An inner sum gains a term at single points, which the open stretches between cuts leave out.

    If all inner ranges grow in one direction, each such value is also a limit from one side. So
    only the two ends are missing. Likewise 0^t is 1 at the end t = 0 alone.
    """
    inner = node.body.atoms(Ranged)
    bases = (x.base for x in node.body.atoms(sp.Pow) if x.exp.has(node.index))
    if any(not (x.is_positive or x.has(Index) or piece.algebra.term(x)) for x in bases):
        yield from _at_ends(piece, node)
    if not any(x.is_discrete and (x.low.has(Index) or x.high.has(Index)) for x in inner):
        return
    limits = (end for x in inner for end in (-x.low, x.high) if end.has(node.index))
    slopes = [limit.diff(node.index) for limit in limits]
    if not any(all((side * slope).is_positive for slope in slopes) for side in (1, -1)):
        raise Obstacle(f"its inner ranges must all widen with {node.index}, or all narrow")
    yield from _at_ends(piece, node) if slopes else ()


def _at_ends(piece: Piece, node: Ranged) -> Iterator[Term]:
    for end in (node.low, node.high):
        with suppress(Undefined):
            yield from () if is_infinite(end) else (piece.at(end),)


def _diagonals(algebra: Algebra, outer: Sum) -> list[Piece]:
    """A sum of g(i - j) over a square of side N is the sum of (N - |k|)*g(k), as in a variance."""
    inner, i, limits = outer.body, outer.index, outer.args[2:]
    is_square = isinstance(inner, Sum) and inner.args[2:] == limits
    if not is_square or not all(is_whole(algebra, end) for end in limits):
        return []
    k, side = Index("k", real=True), outer.high - outer.low + 1
    g = inner.body.xreplace({i: inner.index + k})
    if g.has(inner.index) or is_empty(algebra, *limits):
        return []
    off = dict.fromkeys((side - k) * substituted(g, {k: lag}) for lag in (k, -k))
    middle = Piece(algebra, Sum, side * g, k, sp.S.Zero, sp.S.Zero)
    return [middle, *(Piece(algebra, Sum, body, k, sp.S.One, side - 1) for body in off)]


def _added(algebra: Algebra, sizes: list[Term]) -> Term:
    signs = {size.sign for size in sizes if size}
    if len(signs) > 1:
        raise Obstacle("its body changes sign, so its parts may cancel")
    return greatest(algebra, *(abs(s) for s in sizes if s)) * signs.pop() if signs else NOUGHT


def _rules_out(algebra: Algebra) -> bool:
    """Whether a tuning at which something diverges is of no use. In min(sum, n), it may be."""
    problem = algebra.setting.problem
    if problem.goal == "max" and problem.bound.value.has(Ranged):
        return False
    conditions = (f.value for f in (*problem.require, *problem.assume))
    return all(map(_stays_infinite, [problem.bound.value, *conditions]))


def _stays_infinite(tree: sp.Basic, needs_sign: bool = False) -> bool:
    """Whether an endless sum or integral in it would make it infinite, or false.

    Under an exp or a max, minus infinity does neither.
    """
    holders = [part for part in tree.args if _may_diverge(part)]
    if not holders:
        return True
    if tree.is_Relational:
        small = {"<": tree.lhs, ">": tree.rhs}.get(tree.rel_op[0])
        is_kept = holders == [small]
    elif tree.is_Pow:
        is_kept = holders == [tree.base] and bool(tree.exp.is_positive)
    elif tree.is_Mul:
        others = (part for part in tree.args if part not in holders)
        is_kept = all(x.is_positive if needs_sign else not x.is_negative for x in others)
    else:
        is_kept = isinstance(tree, sp.Add | sp.Max | sp.And | sp.log | sp.exp | Sum | Integral)
    needs_sign |= isinstance(tree, sp.exp | sp.Max)
    return is_kept and all(_stays_infinite(part, needs_sign) for part in holders)


def _may_diverge(tree: sp.Basic) -> bool:
    return any(not node.is_discrete or node.has(sp.oo, -sp.oo) for node in tree.atoms(Ranged))
