"""A bound to minimise, with the roles of its symbols."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symrates.problem.evaluate import Evaluator
from symrates.problem.messages import Key
from symrates.problem.nodes import Packed, packed, unpacked


class Typeset:
    """Shown as mathematics in a notebook."""

    def _repr_markdown_(self) -> str:
        from symrates.render.notebook import markdown

        return markdown(self)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Formula:
    """An expression or a condition, in two views.

    `written` is unevaluated and in the user's order, with `define` names and `--set` symbols left
    as symbols. Its nodes are Add, Mul, Pow, log, exp, Min, Max, ceiling, floor, Symbol, Rational
    and pi: `a - b` is `Add(a, Mul(-1, b))`, `a/b` is `Mul(a, Pow(b, -1))`, `sqrt(a)` is
    `Pow(a, 1/2)`. Conditions add the six relationals, And, Or, true and false; a chain is an And.

    `value` has the names substituted and its arithmetic evaluated. Min, Max and relationals stay
    unevaluated unless their arguments are all numbers. `exp(1)` is SymPy's E there. A claim or an
    unused name that has no value at the `--set` values has the value nan.
    """

    written: sp.Basic
    value: sp.Basic
    from_latex: bool = False
    #: The user's text; empty if the formula was not given as text.
    text: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        # SymPy evaluates and sorts a tree as it copies or unpickles it.
        return _formula, (packed(self.written), packed(self.value), self.from_latex, self.text)


def _formula(written: Packed, value: Packed, from_latex: bool, text: str) -> Formula:
    return Formula(unpacked(written), unpacked(value), from_latex, text)


@dataclass(frozen=True)
class Claim:
    """What someone says the answer is. `derive` never reads it."""

    when: Formula
    rate: Formula
    tuning: Mapping[sp.Symbol, Formula] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem(Typeset):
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
    #: The caller's own SymPy symbols, for those internal symbols that differ from them.
    own_symbols: Mapping[sp.Symbol, sp.Symbol] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: entry for name, entry in vars(self).items() if name != "evaluator"}

    @property
    def scale_symbol(self) -> sp.Symbol | None:
        return None if self.scale is None else next(iter(self.scale.free_symbols))

    @cached_property
    def symbols(self) -> dict[str, sp.Symbol]:
        """Every symbol and `define` name of the problem and its claims, by name."""
        trees = [formula.written for _, formula in self.formulas()]
        trees += [
            *self.define,
            *self.fixed,
            *self.fixed.values(),
            *self.keep,
            self.scale or sp.S.One,
        ]
        return {symbol.name: symbol for tree in trees for symbol in tree.free_symbols}

    @cached_property
    def evaluator(self) -> Evaluator:
        written = {name: part.written for name, part in self.define.items()}
        # A size that is set may be a large exponent, as in (1 - mu*gamma)^T.
        return Evaluator({**written, **self.fixed}, any_exponent=bool(self.fixed))

    def evaluate(self, node: sp.Basic) -> sp.Basic:
        """The `value` view of any part of a `written` tree; memoised."""
        return self.evaluator.value(node)

    def fresh_symbol(self, *names: str) -> sp.Symbol:
        """A symbol with the first of the names that the problem does not use."""
        taken = self.symbols
        numbered = (f"{names[0]}_{i}" for i in range(len(taken) + 1))
        return sp.Symbol(next(x for x in (*names, *numbered) if x not in taken), positive=True)

    def map_formulas(self, change: Callable[[Key, Formula], Formula]) -> Problem:
        """The problem with `change(key, formula)` in place of each formula."""
        return replace(
            self,
            define={x: change(("define", x.name), part) for x, part in self.define.items()},
            bound=change(("bound",), self.bound),
            assume=tuple(change(("assume", i), fact) for i, fact in enumerate(self.assume)),
            require=tuple(change(("require", i), side) for i, side in enumerate(self.require)),
            claims=tuple(
                Claim(
                    change(("claim", i, "when"), claim.when),
                    change(("claim", i, "rate"), claim.rate),
                    {x: change(("claim", i, "tuning", x.name), f) for x, f in claim.tuning.items()},
                )
                for i, claim in enumerate(self.claims)
            ),
        )

    def formulas(self) -> list[tuple[Key, Formula]]:
        """Every formula, with its place in a derivation file."""
        found: dict[Key, Formula] = {}
        self.map_formulas(found.setdefault)
        return list(found.items())
