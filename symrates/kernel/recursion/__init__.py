"""The terms of sequences that obey a recursion, up to constant factors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symrates.growth.terms import Term
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def size_of(algebra: Algebra, node: sp.Expr) -> Term:
    raise Obstacle(f"no rule gives the order of {plain(node)}")
