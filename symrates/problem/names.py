"""Which words may name a symbol in the plain syntax."""

from __future__ import annotations

import re

from symrates.problem.pasted import respelt

#: The functions whose names no symbol may have. The others, such as `sum` and `O`, are functions
#: only before a bracket.
CALLS = frozenset({"log", "ln", "exp", "sqrt", "min", "max", "ceil", "floor"})
RESERVED = CALLS | {"pi", "true", "false", "and", "or"}
#: Functions that the readers write out. A function or a sequence of the user's hides one.
HYPERBOLIC = {
    "cosh": "(exp({x}) + exp(-{x}))/2",
    "sinh": "(exp({x}) - exp(-{x}))/2",
    "tanh": "(1 - exp(-2*{x}))/(1 + exp(-2*{x}))",
}
#: The longest argument of one, in characters. Each level of nesting doubles it.
HYPERBOLIC_ARGUMENT = 300


def plain_name(name: str) -> str:
    r"""A name for any SymPy symbol: `λ` and `\lambda` are `lambda`, and `h_{1}` is `h_1`."""
    if not (name.isascii() and name.isidentifier()):
        name = "_".join(re.findall(r"[A-Za-z0-9]+", respelt(name)[0]))
    return name if name[:1].isalpha() and name not in RESERVED else f"x_{name}"
