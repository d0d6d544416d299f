"""What the kernel proves."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Statement:
    """Once the scale is large, `assume` and the `given` conditions imply the `goal`.

    `values` is a tuning to put in. Where it names the large constant C, the statement is for every
    large enough C, and the scale and the factors in `<~` may depend on C.
    """

    given: tuple[sp.Basic, ...]
    goal: sp.Basic
    values: tuple[tuple[sp.Basic, sp.Expr], ...] = ()
