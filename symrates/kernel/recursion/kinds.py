"""The kinds of recursion that the rules take, each solved for its latest term."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef, UndefinedFunction

from symrates.obstacles import Obstacle
from symrates.problem.nodes import rebuilt, substituted
from symrates.problem.operators import Index, Inf, Sum
from symrates.problem.plain import plain


@dataclass(frozen=True)
class Drain:
    """The part `weight * sequence(t + shift)^power` that a descent lemma takes off."""

    sequence: UndefinedFunction
    shift: sp.Expr
    power: sp.Expr
    weight: sp.Expr
    #: Whether that sequence is known never to rise.
    falls: bool = False
    #: Further weights and powers. What is taken off has the order of the least of all these parts.
    rivals: tuple[tuple[sp.Expr, sp.Expr], ...] = ()


@dataclass(frozen=True)
class Spare:
    """A further sequence, which was put at 0 or at its bound. If `weight` is not negative, that is
    the worst case."""

    sequence: UndefinedFunction
    weight: sp.Expr
    is_bounded: bool
    #: The inequality that took it out, if one did, and what that needs to be at least 0.
    lemma: sp.Basic | None = None
    multiples: tuple[sp.Expr, ...] = ()
    #: A limit on its other side, which holds wherever the lemma is met with equality.
    implied: sp.Basic | None = None

    def changed(self, change: Callable[[sp.Expr], sp.Expr]) -> Spare:
        return replace(self, weight=change(self.weight), multiples=(*map(change, self.multiples),))


@dataclass(frozen=True)
class Step:
    """`r(t + 1) <= factor*r(t) - pull*r(t)^power - drain + noise`, for whole t from `first` on."""

    sequence: UndefinedFunction
    t: Index
    first: sp.Expr
    #: A bound on r(first).
    start: sp.Expr
    factor: sp.Expr
    noise: sp.Expr
    pull: sp.Expr = sp.S.Zero
    power: sp.Expr = sp.S.One
    #: Whether the pull is on r(t + 1) instead.
    is_implicit: bool = False
    drain: Drain | None = None
    #: The coefficient of r(t + 1) that the inequality was divided by. It must be positive.
    divisor: sp.Expr = sp.S.One
    is_equality: bool = False
    #: If none is given, the start is some constant, and 1 stands for it.
    has_start: bool = False
    #: The recursion is for this power of the sequence, which r and `start` then stand for.
    degree: sp.Expr = sp.S.One
    #: The user's own index is t plus this: 1 for an inequality from r(t - 1) to r(t).
    lag: sp.Expr = sp.S.Zero
    #: A bound on every term of r.
    ceiling: sp.Expr | None = None
    spares: tuple[Spare, ...] = ()
    #: Whether it only follows from the given step. Its worst cases then have just the same orders.
    is_relaxed: bool = False

    def at(self, formula: sp.Expr, index: sp.Expr | int) -> sp.Expr:
        return formula.xreplace({self.t: sp.S(index)})

    @property
    def coefficients(self) -> tuple[sp.Expr, ...]:
        return self.factor, self.noise, self.pull, self.drain.weight if self.drain else sp.S.Zero

    @property
    def is_open(self) -> bool:
        """Whether a schedule is still to be chosen."""
        return any(c.has(AppliedUndef) for c in (*self.coefficients, self.start, self.divisor))

    def with_schedules(self, values: Mapping[sp.Basic, sp.Expr]) -> Step:
        def put(formula: sp.Expr) -> sp.Expr:
            return scheduled(formula, values, evaluate=True)

        return replace(
            self,
            **{k: put(getattr(self, k)) for k in ("start", "factor", "noise", "pull", "divisor")},
            drain=self.drain and replace(self.drain, weight=put(self.drain.weight)),
            spares=tuple(x.changed(put) for x in self.spares),
        )


@dataclass(frozen=True)
class Iteration:
    """`r(t + 1) <= step`, at x = r(t), for whole t from `first` on."""

    sequence: UndefinedFunction
    x: Index
    step: sp.Expr
    first: sp.Expr
    #: An exact bound on r(first), if one is given.
    start: sp.Expr | None
    #: The order of that bound, which may be given without its constant. If there is none, 1.
    size: sp.Expr
    is_equality: bool
    #: Whether it is the recursion for 1/r.
    is_reciprocal: bool = False


@dataclass(frozen=True)
class Division:
    """`W(n) <= sum of count*W(part) + work`, for large n."""

    sequence: UndefinedFunction
    n: Index
    #: The argument of each smaller term, and its coefficient.
    parts: tuple[tuple[sp.Expr, sp.Expr], ...]
    work: sp.Expr
    #: The index of each base case that is given, and its bound.
    bases: tuple[tuple[sp.Expr, sp.Expr], ...]


@dataclass(frozen=True)
class Delay:
    """`r(t + 1) <= sum of weight*r(t + 1 - lag) + noise`, for whole t from `first` on."""

    sequence: UndefinedFunction
    t: Index
    first: sp.Expr
    #: Each lag, and its weight.
    weights: tuple[tuple[int, sp.Expr], ...]
    noise: sp.Expr
    #: The bounds on the first terms that are given.
    starts: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class History:
    """`r(t) <= multiple*S(t) + free`, where S(t) adds up `weight*r` over the earlier terms."""

    sequence: UndefinedFunction
    multiple: sp.Expr
    weight: sp.Expr
    free: sp.Expr
    #: What follows for S.
    sums: Step


Recursion: TypeAlias = Step | Iteration | Delay | Division | History


@dataclass(frozen=True)
class Drawing:
    """The sum or the least of `weight(t)*e(t + shift)^power`, over the steps `first <= t < end`."""

    is_sum: bool
    weight: sp.Expr
    power: sp.Expr
    first: sp.Expr
    end: sp.Expr


def drawing_of(step: Step, node: sp.Expr) -> Drawing:
    drain, t = step.drain, step.t
    if drain is not None and node.func == drain.sequence:
        index = node.args[0] - drain.shift
        if drain.falls:
            return Drawing(False, sp.S.One, sp.S.One, step.first, index + 1)
        return Drawing(True, sp.S.One, sp.S.One, index, index + 1)
    if drain is not None and isinstance(node, Sum | Inf) and not node.high.has(sp.oo):
        term = drain.sequence(t + drain.shift)
        weight, rest = node.body.xreplace({node.index: t + drain.shift}).as_independent(
            term, as_Add=False
        )
        base, power = rest.as_base_exp()
        if drain.falls and (isinstance(node, Sum) or weight.has(t)):
            raise Obstacle(
                f"of {drain.sequence}, which never rises, the rule takes the last or the least term"
            )
        if base == term and not (power.has(t) or weight.has(step.sequence, drain.sequence)):
            first = node.low - drain.shift
            # Nothing bounds a term before the first step, so it is not the least.
            is_early = isinstance(node, Inf) and (first - step.first).is_negative
            first = step.first if drain.falls or is_early else first
            return Drawing(isinstance(node, Sum), weight, power, first, node.high + 1 - drain.shift)
    raise Obstacle(
        f"no rule gives the order of {plain(node)}: the rules take a term of {step.sequence}, and "
        "a sum or an inf, over finitely many steps, of a sequence that the recursion takes off"
    )


def scheduled(
    tree: sp.Basic, values: Mapping[sp.Basic, sp.Expr], *, evaluate: bool = False
) -> sp.Basic:
    """The tree with its formula in place of each term of a schedule."""
    formulas = {x.func: (x.args[0], v) for x, v in values.items() if isinstance(x, AppliedUndef)}

    def put(node: sp.Basic) -> sp.Basic:
        if node.func not in formulas:
            return rebuilt(node, put)
        index, formula = formulas[node.func]
        return substituted(formula, {index: node.args[0]})

    if not evaluate:
        return put(tree)
    terms = [x for x in tree.atoms(AppliedUndef) if x.func in formulas]
    return tree.xreplace(
        {x: formulas[x.func][1].xreplace({formulas[x.func][0]: x.args[0]}) for x in terms}
    )
