"""The derivation file that `new` writes."""

from __future__ import annotations

import os
from pathlib import Path

from symrates.errors import InputError

_STARTER = r"""# A bound for symrates to minimise. Replace the example with your own, then run
#     symrates derive FILE    for the best tuning and the rate
#     symrates check FILE     to judge the claims at the end
#
# Formulas use + - * / ^ ( ) and sqrt log exp min max ceil floor abs pi. A product needs its *.
# Sums and integrals are written as sum(1/i^2, i, 1, oo) and integral(1/t, t, h, 1).
# LaTeX works too, in single quotes and dollar signs: '$h^{2s} + \frac{1}{n h^d}$'.

title = "Kernel density estimation"

# What goes to infinity. For a symbol that goes to 0, write "1/epsilon".
# Leave this line out to get the answer in all its symbols.
scale = "n"

# The symbols that you may choose.
tune = ["h"]

# What to minimise: an error, a regret or a cost.
bound = "bias^2 + variance"

# Facts about the symbols that are not tuned. Each is positive unless you say otherwise.
assume = ["s > 0", "d >= 1"]

# Side conditions on the tuning. <= is literal; <~ holds up to a constant factor.
require = ["h <= 1"]

# Constants such as L are left out of the rate. Keep them to see how it depends on them.
# keep = ["L"]

# Other questions:
# goal   = "max"        # maximise, for a lower bound
# cost   = "n/h"        # among the tunings that keep the rate, take the cheapest
# target = "epsilon"    # also give the least n at which the bound is at most epsilon

# Named parts of the bound, in any order. The lines above must stay above this heading.
# A part may take arguments: "N(x)" = "x^(-d)".
[define]
bias     = "L * h^s"
variance = "1 / (n * h^d)"

# What you believe the answer is; only `check` reads it. Repeat the block for each case.
[[claim]]
when   = "s > 0"
rate   = "n^(-2*s/(2*s + d))"
tuning = { h = "n^(-1/(2*s + d))" }
"""


def new(path: str | os.PathLike[str]) -> Path:
    """Write a commented derivation file at `path`, where nothing may exist yet."""
    target = Path(path)
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(_STARTER)
    except FileExistsError:
        raise InputError(f"{target} already exists: choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None
    return target
