"""Comparisons that share a side, joined into chains: `1/2 <= r` and `r <= 1` is `1/2 <= r <= 1`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symrates.problem.operators import MIRRORED

#: Sides with a relation between each two, or one condition that is no comparison.
Chain = list[Any]


def link(condition: sp.Basic) -> Chain:
    if isinstance(condition, Relational):
        return [condition.lhs, condition.rel_op, condition.rhs]
    return [condition]


def mirrored(chain: Chain) -> Chain:
    return [MIRRORED[part] if isinstance(part, str) else part for part in reversed(chain)]


def chained(links: Iterable[Chain], *, rearrange: bool) -> list[Chain]:
    """With `rearrange`, comparisons may be turned round or swapped to make a chain."""
    chains: list[Chain] = []
    for chain in links:
        for i, earlier in enumerate(chains):
            if longer := _joined(earlier, chain, rearrange):
                chains[i] = longer
                break
        else:
            chains.append(chain)
    return chains


def _joined(first: Chain, second: Chain, rearrange: bool) -> Chain | None:
    if any(len(chain) == 1 or chain[1][0] not in "<>" for chain in (first, second)):
        return None
    orders = [(first, second)] if first[1][0] == second[1][0] else []
    if rearrange:
        low, high = (chain if chain[1][0] == "<" else mirrored(chain) for chain in (first, second))
        orders += [(low, high), (high, low)]
    for left, right in orders:
        if left[-1] == right[0] and right[0].free_symbols:
            return left + right[1:]
    return None
