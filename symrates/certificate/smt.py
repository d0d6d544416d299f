"""Access to z3's decision procedure for polynomial inequalities."""

from __future__ import annotations

import math
import threading

import z3
from flint import fmpq_mpoly

_local = threading.local()


def nonlinear_solver() -> z3.Solver:
    # A context takes milliseconds to make and may serve one thread only.
    if not hasattr(_local, "tactic"):
        context = z3.Context()
        steps = (z3.Tactic(name, context) for name in ("simplify", "tseitin-cnf", "nlsat"))
        _local.tactic = z3.Then(*steps, ctx=context)
    return _local.tactic.solver()


def smt_text(polynomial: fmpq_mpoly) -> str:
    """A positive multiple of the polynomial. z3 reads text far faster than it builds terms."""
    names = polynomial.context().names()
    common = math.lcm(*(int(c.q) for c in polynomial.coeffs()))
    terms = []
    for powers, c in (polynomial * common).terms():
        symbols = "".join(f" {name}" * int(k) for name, k in zip(names, powers, strict=True))
        terms.append(f"(* 1 {c if c > 0 else f'(- {-c})'}{symbols})")
    return f"(+ 0 {' '.join(terms)})"
