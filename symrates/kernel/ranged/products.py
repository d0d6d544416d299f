"""Products."""

from __future__ import annotations

import sympy as sp

from symrates.growth.terms import Term
from symrates.kernel.algebra import Algebra
from symrates.problem.nodes import node
from symrates.problem.operators import Ranged, Sum


def size_of_product(algebra: Algebra, whole: Ranged) -> Term:
    logs = Sum(node(sp.log, [whole.body]), *whole.args[1:])
    return algebra.exp([algebra.term(logs)])
