"""Where a bound's ingredients come from: tail bounds, effective dimensions, limits of rates.

Formulas are strings in the plain syntax, or SymPy expressions; results are SymPy expressions.
"""

from symrates.theory.dimension import Dimension, effective_dimension
from symrates.theory.limits import Limit, limit_of_beta
from symrates.theory.tails import (
    bernstein_tail,
    confidence_constant,
    deviation,
    mcdiarmid_tail,
    split_roots,
)

__all__ = [
    "Dimension",
    "Limit",
    "bernstein_tail",
    "confidence_constant",
    "deviation",
    "effective_dimension",
    "limit_of_beta",
    "mcdiarmid_tail",
    "split_roots",
]
