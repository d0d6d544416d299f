"""A bound to minimise, with the roles of its symbols."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp


@dataclass(frozen=True)
class Formula:
    """An expression or a condition, in two views.

    `written` is unevaluated and in the user's order, with `define` names and `--set` symbols left
    as symbols. Its nodes are Add, Mul, Pow, log, exp, Min, Max, ceiling, floor, Symbol, Rational
    and pi: `a - b` is `Add(a, Mul(-1, b))`, `a/b` is `Mul(a, Pow(b, -1))`, `sqrt(a)` is
    `Pow(a, 1/2)`. Conditions add the six relationals, And, Or, true and false; a chain is an And.

    `value` has the names substituted and its arithmetic evaluated. Min, Max and relationals stay
    unevaluated unless their arguments are all numbers.
    """

    written: sp.Basic
    value: sp.Basic
    from_latex: bool = False


@dataclass(frozen=True)
class Claim:
    """What someone says the answer is. `derive` never reads it."""

    when: Formula
    rate: Formula
    tuning: Mapping[sp.Symbol, Formula] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    """Minimise `bound` over `tune` subject to `require`, as `scale` goes to infinity."""

    bound: Formula
    tune: tuple[sp.Symbol, ...]
    #: A symbol `n`, or `1/epsilon` for a symbol that goes to 0. Only `keep` allows None.
    scale: sp.Expr | None
    keep: tuple[sp.Symbol, ...] = ()
    assume: tuple[Formula, ...] = ()
    require: tuple[Formula, ...] = ()
    #: Named parts, in the user's order.
    define: Mapping[sp.Symbol, Formula] = field(default_factory=dict)
    #: Symbols fixed by `--set`, with their exact values.
    fixed: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    #: Symbols that stand in the exponent of a power; the answer splits into cases on them.
    parameters: tuple[sp.Symbol, ...] = ()
    #: All other symbols. The factors hidden in a rate may depend on them.
    constants: tuple[sp.Symbol, ...] = ()
    title: str = ""
    source: str = ""
    #: The file's stem or the built-in case's name; empty for an inline problem.
    name: str = ""
    #: The user's own LaTeX for some symbols, by name.
    latex: Mapping[str, str] = field(default_factory=dict)

    @property
    def scale_symbol(self) -> sp.Symbol | None:
        return None if self.scale is None else next(iter(self.scale.free_symbols))
