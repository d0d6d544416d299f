"""A bound to optimise, with the roles of its symbols."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import Path
from types import UnionType
from typing import Any, Literal

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.evaluate import Evaluator
from symrates.problem.messages import Key, at
from symrates.problem.nodes import symbols_in
from symrates.problem.operators import Index
from symrates.problem.pickling import reduced
from symrates.problem.plain import plain

#: What a claim may state, each with its key in a file.
STATEMENTS = ("rate", "at_most", "value", "cost", "complexity", "excess")
#: Those in which every constant counts.
LITERAL = ("at_most", "value")


class Typeset:
    """Shown as mathematics in a notebook."""

    def _repr_markdown_(self) -> str:
        from symrates.render.notebook import markdown

        return markdown(self)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Formula:
    """An expression or a condition, in two views.

    `written` is unevaluated and in the user's order, with `define` names and `--set` symbols left
    as they are. Its nodes are Add, Mul, Pow, those of `operators.OPERATORS`, applied functions,
    Symbol, Rational and pi: `a - b` is `Add(a, Mul(-1, b))`, `a/b` is `Mul(a, Pow(b, -1))`,
    `sqrt(a)` is `Pow(a, 1/2)` and `log(x, b)` is `log(x)/log(b)`. Conditions add the relations of
    `operators.RELATIONS`, And, Or, true and false; a chain is an And.

    `value` has the names substituted and its arithmetic evaluated. Min, Max and literal relations
    stay unevaluated unless their arguments are all numbers. `abs(x)` is `Max(x, -x)`, `exp(1)` is
    E, `O(x)` is a multiple of x, and the only applied functions are the terms of sequences. A
    claim or an unused name that has no value at the `--set` values has the value nan.
    """

    written: sp.Basic
    value: sp.Basic
    from_latex: bool = False
    #: The user's text; empty if the formula was not given as text.
    text: str = ""

    __reduce__ = reduced


def formulas_of(*trees: sp.Basic) -> tuple[Formula, ...]:
    """Formulas that nobody has typed, and that are their own values."""
    return tuple(Formula(tree, tree) for tree in trees)


@dataclass(frozen=True)
class Caveat:
    """How a claim differs from what its author wrote. The verdict repeats it."""

    text: str
    #: The verdicts that it turns into `undecided`. With none, it is a remark on a true claim.
    voids: tuple[str, ...] = ()
    #: The statements that it is about.
    keys: tuple[str, ...] = STATEMENTS
    #: If given, it applies only where some case has this outcome.
    outcome: str | None = None
    #: It leaves a claim false that the optimum has beaten, or whose failure lasts at every scale.
    unless: Literal["beaten", "lasting"] | None = None
    #: It leaves a rate true if the tuning keeps one of these products bounded. Symbols go by name.
    unless_bounded: tuple[sp.Expr, ...] = ()


@dataclass(frozen=True)
class Leading:
    r"""That a rate is meant with its leading constant, as in `\min_x ... \sim \sqrt{2n}`."""

    #: Whether it is said of the optimum, and not only of some tuning.
    is_of_the_optimum: bool
    #: The relative error that the rounding of a decimal allows.
    rounding: sp.Rational = sp.S.Zero


@dataclass(frozen=True)
class Claim:
    """What someone says the answer is. `derive` never reads it."""

    when: Formula
    rate: Formula | None = None
    #: By tuned symbol or schedule.
    tuning: Mapping[sp.Expr, Formula] = field(default_factory=dict)
    #: An inequality, every constant counted. Under goal "max" it is a lower bound.
    at_most: Formula | None = None
    #: The exact optimum.
    value: Formula | None = None
    cost: Formula | None = None
    complexity: Formula | None = None
    excess: Formula | None = None
    caveats: tuple[Caveat, ...] = ()
    leading: Leading | None = None

    @property
    def statements(self) -> dict[str, Formula]:
        """What it states, by key."""
        return {key: getattr(self, key) for key in STATEMENTS if getattr(self, key) is not None}

    def map_formulas(self, change: Callable[[Key, Formula], Formula]) -> Claim:
        return Claim(
            when=change(("when",), self.when),
            caveats=self.caveats,
            leading=self.leading,
            **{key: change((key,), formula) for key, formula in self.statements.items()},
            tuning={x: change(("tuning", key_of(x)), f) for x, f in self.tuning.items()},
        )


def key_of(name: sp.Expr) -> str:
    """A symbol, a schedule or a function, as the key of a table: `h`, `gamma(t)`."""
    return name.name if name.is_Symbol else plain(name)


@dataclass(frozen=True)
class Problem(Typeset):
    """Optimise `bound` over `tune` subject to `require`, as `scale` goes to infinity."""

    bound: Formula
    tune: tuple[sp.Symbol, ...]
    #: A symbol `n`, or `1/epsilon` for a symbol that goes to 0.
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
    goal: Literal["min", "max"] = "min"
    #: Among the tunings that keep the rate, the one that makes this least is wanted.
    cost: Formula | None = None
    #: The accuracy at which to give the least scale. It has no other role.
    target: sp.Symbol | None = None
    #: The `define` names that take arguments, keyed as `N(x)` with an Index for each.
    functions: Mapping[AppliedUndef, Formula] = field(default_factory=dict)
    recursion: tuple[Formula, ...] = ()
    #: The running index of the recursion and the schedules. It may be the scale, or be kept.
    index: sp.Symbol | None = None
    #: The tuned schedules, such as gamma(t).
    schedules: tuple[AppliedUndef, ...] = ()
    #: The factors in `O(...)` that may change the answer. They are constants or parameters too.
    hidden: tuple[sp.Symbol, ...] = ()
    #: Whether the problem has an `O(...)`, so that no constant of its answer is known.
    hides_constants: bool = False
    #: Whether it has `softO` or `polylog`, so that only the powers of its answer are known.
    up_to_logs: bool = False
    #: Whether `keep` was filled in, because the user named neither a scale nor kept symbols.
    keeps_all: bool = False
    #: The symbols that the user listed under `constant`.
    declared_constant: tuple[sp.Symbol, ...] = ()
    #: What was assumed for the user, since the bound makes sense only so. It ends `assume` too.
    implied: tuple[Formula, ...] = ()
    #: What was required for the user, so that no divisor changes sign. It is in `require` too.
    sides_of_poles: tuple[Formula, ...] = ()
    #: Factors under a root that may be negative, so that the root has a value only at a zero.
    signed_factors: tuple[sp.Expr, ...] = ()
    #: The symbols that stand for a norm, an expectation or a call: as written, by name.
    quantities: Mapping[str, str] = field(default_factory=dict)
    #: Sentences on how the input was read, which every answer prints.
    notes: tuple[str, ...] = ()
    #: Those of the notes that say why a member of a chain is no claim.
    unjudged: tuple[str, ...] = ()
    #: Why the input has a second reading, by the symbol at fault or else by "". A file with a doubt
    #: still opens, and `as_problem` refuses to pass it on.
    doubts: Mapping[str, str] = field(default_factory=dict)
    #: The file whose macros and labels serve the LaTeX formulas.
    paper: Path | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def scale_symbol(self) -> sp.Symbol | None:
        return None if self.scale is None else next(iter(symbols_in(self.scale)))

    @property
    def scale_grows(self) -> bool:
        """Whether the scale's symbol tends to infinity, as n does, and not to 0, as in 1/eps."""
        return isinstance(self.scale, sp.Symbol)

    @cached_property
    def symbols(self) -> dict[str, sp.Symbol]:
        """Every symbol and `define` name of the problem and its claims, by name."""
        trees = [formula.written for _, formula in self.formulas()]
        trees += [
            *self.define,
            *self.fixed,
            *self.fixed.values(),
            *self.keep,
            *self.constants,
            *self.parameters,
            *self.schedules,
            self.scale or sp.S.One,
            self.target or sp.S.One,
        ]
        return {x.name: x for tree in trees for x in symbols_in(tree) if not isinstance(x, Index)}

    @cached_property
    def _heads(self) -> set[type]:
        pending = [formula.written for _, formula in self.formulas()]
        for tree in pending:
            pending += tree.args
        return {*map(type, pending)}

    def has(self, head: type | UnionType) -> bool:
        """Whether such a node is written in some formula. Most steps of reading need a rare one."""
        return any(issubclass(own, head) for own in self._heads)

    @property
    def positive(self) -> tuple[sp.Symbol, ...]:
        """The symbols of the problem that are taken as positive, by name."""
        roles = {self.scale_symbol, *self.tune, *self.keep, *self.parameters, *self.constants}
        return tuple(
            sorted((x for x in roles if x is not None and x.is_positive), key=lambda x: x.name)
        )

    @property
    def stated(self) -> tuple[Formula, ...]:
        """The formulas that make up the question, without its assumptions and claims."""
        return (self.bound, *self.require, *self.recursion, *([self.cost] if self.cost else []))

    @cached_property
    def evaluator(self) -> Evaluator:
        written = {name: part.written for name, part in {**self.define, **self.functions}.items()}
        # A size that is set may be a large exponent, as in (1 - mu*gamma)^T.
        return Evaluator(
            {**written, **self.fixed}, bool(self.fixed), self.tune, self.signed_factors
        )

    def evaluate(self, node: sp.Basic) -> sp.Basic:
        """The `value` view of any part of a `written` tree; memoised."""
        return self.evaluator.value(node)

    def fresh_symbol(self, *names: str) -> sp.Symbol:
        """A symbol with the first of the names that the problem does not use."""
        taken = self.symbols
        numbered = (f"{names[0]}_{i}" for i in range(len(taken) + 1))
        return sp.Symbol(next(x for x in (*names, *numbered) if x not in taken), positive=True)

    @property
    def large_constant(self) -> sp.Symbol:
        """The C of "for a large constant C", under a name that the problem does not use."""
        return self.fresh_symbol("C", "K", "Z")

    @property
    def endless(self) -> sp.Symbol:
        """The Q of a tuning that keeps the bound below 1/Q, for every Q."""
        return self.fresh_symbol("Q", "U", "Y")

    def map_formulas(self, change: Callable[[Key, Formula], Formula]) -> Problem:
        """The problem with `change(key, formula)` in place of each formula."""
        entries = {
            "define": {x: change(("define", x.name), part) for x, part in self.define.items()},
            "functions": {f: change(("define", key_of(f)), x) for f, x in self.functions.items()},
            "bound": change(("bound",), self.bound),
            "assume": tuple(change(("assume", i), fact) for i, fact in enumerate(self.assume)),
            "require": tuple(change(("require", i), side) for i, side in enumerate(self.require)),
            "recursion": tuple(change(("recursion", i), x) for i, x in enumerate(self.recursion)),
            "cost": self.cost and change(("cost",), self.cost),
            "claims": tuple(
                claim.map_formulas(partial(_within, change, ("claim", i)))
                for i, claim in enumerate(self.claims)
            ),
        }
        # A problem that stays the same keeps what it has worked out.
        is_same = all(entry == getattr(self, name) for name, entry in entries.items())
        return self if is_same else replace(self, **entries)  # type: ignore[arg-type]

    def map_trees(self, change: Callable[[Key, sp.Basic], sp.Basic]) -> Problem:
        """The problem with `change(key, tree)` in place of each written tree."""

        def changed(key: Key, formula: Formula) -> Formula:
            with at(*key):
                written = change(key, formula.written)
            return formula if written is formula.written else replace(formula, written=written)

        return self.map_formulas(changed)

    def symbols_in(self, *formulas: Formula) -> set[sp.Symbol]:
        """The free symbols of some formulas, with the names written out."""
        return set().union(*(self.evaluator.outline(f.written).symbols for f in formulas))

    def formulas(self) -> list[tuple[Key, Formula]]:
        """Every formula, with its place in a derivation file."""
        found: dict[Key, Formula] = {}
        self.map_formulas(found.setdefault)
        return list(found.items())


def _within(change: Callable[[Key, Formula], Formula], place: Key, key: Key, f: Formula) -> Formula:
    return change((*place, *key), f)
