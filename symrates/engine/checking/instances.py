"""Counterexamples: numbers for the parameters, and a function of the scale for each kept symbol.

Numerical evaluation suggests one. It counts only once the kernel has proved, for those very
values, that `assume` holds and that the claim fails.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice, product

import sympy as sp
from flint import fmpq

from symrates.engine.checking.scope import own_symbols
from symrates.engine.context import Context, within_context
from symrates.engine.prover import Prover
from symrates.growth.exponents import Junction
from symrates.kernel.branch import Statement
from symrates.obstacles import Obstacle
from symrates.problem.counts import counts
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import exponents_in, node, parts_of, substituted
from symrates.problem.operators import Lesssim
from symrates.regions.algebraic import exact_value
from symrates.regions.point import Point
from symrates.tripwire import sizes
from symrates.tripwire.evaluation import Evaluation, holds, ratio
from symrates.tripwire.paths import Growth
from symrates.tripwire.trees import Node, tree_of

_ONE = fmpq(1)
_LEVELS = [Growth(fmpq(*c)) for c in ((1,), (2,), (1, 2), (3,), (1, 4), (3, 4), (16,), (1, 16))]
_MOVES = [
    Growth(fmpq(*c), fmpq(*power) * side, fmpq(log) * side)
    for c in ((1,), (1, 2), (2,))
    for power, log in (((1,), 0), ((1, 2), 0), ((2,), 0), ((0,), 1), ((1, 4), 0), ((5,), 0))
    for side in (1, -1)
]
_ROUND = 4
_NUDGES = [sp.Rational(*k) for k in ((4, 1), (7, 5), (19, 10))]
_MOST_PATHS, _MOST_PROOFS, _LARGEST_LOG = 1500, 6, 30
# The log of the scale at which paths are tried; a named constant moves while the scale is far out.
_LOGS, _NAMED_LOGS, _FAR = (10**3, 10**6), (20, 200), 10**9


@dataclass(frozen=True)
class Instance:
    context: Context
    #: The value of every symbol but the scale and the tuned ones.
    numbers: Mapping[sp.Symbol, sp.Expr]
    #: Those that matter.
    values: Mapping[sp.Symbol, sp.Expr]

    def for_all(self, constants: frozenset[sp.Symbol]) -> Instance:
        """Without values for these, so that what it shows holds for all of theirs."""
        numbers, values = (
            {x: value for x, value in given.items() if x not in constants}
            for given in (self.numbers, self.values)
        )
        return Instance(self.context, numbers, values)

    def at(self, formula: sp.Expr) -> sp.Expr:
        try:
            return sp.powdenest(formula.subs(self.values), force=True)
        except ValueError:  # SymPy refuses min(1, 1/0), which is then shown as it stands
            return substituted(formula, self.values)

    def shows(self, goal: sp.Basic, given: Sequence[sp.Basic] = ()) -> bool:
        """Whether the kernel proves the statement at these values."""
        statement = Statement(
            tuple(substituted(c, self.numbers) for c in given), substituted(goal, self.numbers)
        )
        problem = self.context.problem
        scale = problem.scale if problem.scale is not None else _own_scale(problem)
        # The problem's symbols stay in sight, so that the large constant keeps its name.
        names = Formula(sp.Add(*problem.symbols.values()), sp.S.One)

        def run(context: Context) -> bool:
            return all(Prover(context, point).prove(statement) for point in context.points({}))

        try:
            return within_context(Problem(names, (), scale), self.context.deadline, run)
        except Obstacle:
            return False

    def outgrows(self, large: sp.Expr, small: sp.Expr) -> bool:
        """Whether large/small is unbounded."""
        has_values = node(sp.And, [node(sp.Gt, [large, sp.S.Zero]), node(sp.Eq, [small, small])])
        return self.shows(has_values) and self.shows(sp.false, [Lesssim(large, small)])

    def breaks(self, condition: sp.Basic) -> bool:
        return self.shows(sp.false, [condition])


def _own_scale(problem: Problem) -> sp.Symbol:
    """Without a scale, a counterexample still needs something that goes to infinity."""
    return problem.fresh_symbol("t", "x", "u")


class Instances:
    """The search on one cell of the parameters, and in one regime of the kept symbols."""

    def __init__(self, context: Context, point: Point, when: sp.Basic) -> None:
        inside, regime = context.split_when(when)
        self._context, self._conditions = context, [*context.assumed, *regime]
        self._region = node(sp.And, [when, *context.fixed, *context.assumed])
        problem, atoms = context.problem, context.space.atoms
        simplest = context.sampler.simplest(point, Junction(True, (point.cube, inside)))
        exact = zip(atoms, map(exact_value, simplest.coordinates), strict=True)
        others = (x for x in problem.symbols.values() if x not in context.logs)
        self._exact = dict.fromkeys(others, sp.S.One) | {a: c for a, c in exact if a.is_Symbol}
        self._numbers, self._counts = self._exact, counts(problem)
        degrees = (zip(atoms, f.polynomial.degrees(), strict=False) for f in point.cube)
        decisive = {x for pairs in degrees for atom, k in pairs if k for x in atom.free_symbols}
        self._shown = decisive | set(problem.parameters) | when.free_symbols
        self._scale = problem.scale if problem.scale is not None else _own_scale(problem)
        #: For a symbol that is to tend to 1, as a discount does, the path is that of 1 less it.
        self._mirrored: dict[sp.Symbol, sp.Expr] = {}

    def _tree(self, formula: sp.Basic) -> Node:
        return tree_of(formula.xreplace(self._mirrored))

    def where_outgrows(self, large: sp.Expr, small: sp.Expr) -> Instance | None:
        def is_promising(end: int, along: Sequence[Evaluation]) -> bool:
            pairs = [(at(self._tree(large)), at(self._tree(small))) for at in along]
            if any(sizes.is_zero(x) for pair in pairs for x in pair):
                return not any(sizes.is_zero(pair[0]) for pair in pairs)
            first, second = (ratio(*map(sizes.size, pair)) for pair in pairs)
            return second[end] - first[0] > sizes.UNIT // 4

        def fails(instance: Instance) -> bool:
            return instance.outgrows(large, small)

        # The enclosure of log(1 + n^d) is wide once d is a power, so its upper end gets a try too.
        exponents = (e for log in sp.Tuple(large, small).atoms(sp.log) for e in exponents_in(log))
        is_wide = any(map(self._context.varying, exponents))
        found = (
            self._proved(partial(is_promising, end), fails, large, small)
            for end in range(1 + is_wide)
        )
        if instance := next(filter(None, found), None):
            return instance
        moving = (*self._context.problem.keep, *self._context.named)
        discounts = {x: 1 - x for x in moving if 1 - x in (*parts_of(large), *parts_of(small))}
        if self._mirrored or not discounts:
            return None
        self._mirrored = discounts
        try:
            return self.where_outgrows(large, small)
        finally:
            self._mirrored = {}

    def where_broken(self, condition: sp.Basic) -> Instance | None:
        def is_promising(along: Sequence[Evaluation]) -> bool:
            return not holds(tree_of(condition), along)

        return self._proved(is_promising, lambda i: i.breaks(condition), condition)

    def any(self) -> Instance | None:
        return self._proved(lambda _: True, lambda _: True)

    def _proved(
        self,
        is_promising: Callable[[Sequence[Evaluation]], bool],
        fails: Callable[[Instance], bool],
        *formulas: sp.Basic,
    ) -> Instance | None:
        """One that serves whatever the claim's own constants are, or else shows their values."""
        used = sp.Tuple(self._region, *formulas).free_symbols
        strangers = frozenset(used & self._exact.keys() - own_symbols(self._context.problem))
        first = None
        for instance in islice(filter(fails, self._candidates(is_promising)), _MOST_PROOFS):
            if not strangers:
                return instance
            general = instance.for_all(strangers)
            if general.shows(self._region) and fails(general):
                return general
            shown = {x: instance.numbers[x] for x in sorted(strangers, key=str)}
            first = first or replace(instance, values={**instance.values, **shown})
        return first

    def _candidates(
        self, is_promising: Callable[[Sequence[Evaluation]], bool]
    ) -> Iterator[Instance]:
        """Rounder numbers come first. They may leave the cell, but each instance is proved."""
        exact = self._exact
        rounded = {x: _rounded(value) for x, value in exact.items()}
        choices = [rounded, exact] if rounded != exact else [exact]
        if not all(atom.is_Symbol for atom in self._context.space.atoms):
            # The point gives an atom such as log(1 - a) a value of its own, so it may mislead.
            inside = sorted(self._shown & exact.keys(), key=str)[:3]
            choices += [exact | {x: exact[x] * k} for k in _NUDGES for x in inside]
        for numbers in (whole for choice in choices for whole in self._with_whole_counts(choice)):
            self._numbers = numbers
            yield from self._along_paths(is_promising)

    def _with_whole_counts(self, numbers: dict[sp.Symbol, sp.Expr]) -> Iterator[dict]:
        """The rate of a sum is derived for a whole number of terms, so no other refutes a claim."""
        broken = [x for x in self._counts if x in numbers and not numbers[x].is_Integer]
        for head in (sp.floor, sp.ceiling)[: 1 + bool(broken)]:
            whole = {x: head(numbers[x]) for x in broken}
            if all(value > 0 for x, value in whole.items() if x.is_positive):
                yield numbers | whole

    def _along_paths(
        self, is_promising: Callable[[Sequence[Evaluation]], bool]
    ) -> Iterator[Instance]:
        context = self._context
        moving, limits = [*context.problem.keep, *context.named], self._limits()

        def passes(path: Mapping[sp.Symbol, Growth]) -> bool:
            context.deadline.remaining()
            steady = (
                g for x, g in path.items() if x in self._counts and not (g.power or g.log_power)
            )
            if any(growth.factor.q > 1 for growth in steady):
                return False
            along = [self._evaluation(path, step) for step in (0, 1)]
            if any(holds(condition, along) is False for condition in limits):
                return False
            try:
                return not moving or is_promising(along)
            except ArithmeticError:
                return not any(growth.log_power for growth in path.values())

        if not self._is_computable():
            return
        paths = islice(self._paths(moving, limits), _MOST_PATHS)
        for path in islice(filter(passes, paths), _MOST_PROOFS):
            kept = {x: self._function(x, growth) for x, growth in path.items()}
            shown = {x: c for x, c in self._numbers.items() if x in self._shown}
            instance = Instance(context, self._numbers | kept, shown | kept)
            # The point gives an atom such as 2^a a value of its own, so `when` too needs a proof.
            if instance.shows(self._region):
                yield instance

    def _limits(self) -> list[Node]:
        positive = (node(sp.Gt, [x, sp.S.Zero]) for x in self._mirrored.values())
        return [*map(self._tree, self._conditions), *map(tree_of, positive)]

    def _is_computable(self) -> bool:
        """Whether the numbers can be put in. SymPy would set out to compute 2^(2^(2^5))."""
        at = Evaluation({x.name: _rational(c) for x, c in self._numbers.items()})
        try:
            values = [at(tree_of(atom)) for atom in self._context.space.atoms]
        except ArithmeticError:
            return False
        return all(
            sizes.is_zero(v) or sizes.size(v).high < _LARGEST_LOG * sizes.UNIT for v in values
        )

    def _paths(
        self, moving: Sequence[sp.Symbol], limits: Sequence[Node]
    ) -> Iterator[dict[sp.Symbol, Growth]]:
        """From a start at which `assume` holds: one symbol moves, then two, then all at random."""
        rng = random.Random(0)

        def drawn(pool: Sequence[Growth]) -> dict[sp.Symbol, Growth]:
            return {x: rng.choice(pool) for x in moving}

        def faults(path: Mapping[sp.Symbol, Growth]) -> int:
            along = [self._evaluation(path, 1)]
            return sum(holds(condition, along) is False for condition in limits)

        starts = [dict.fromkeys(moving, level) for level in _LEVELS]
        start = min([*starts, *(drawn(_LEVELS) for _ in range(30 * bool(moving)))], key=faults)
        yield start
        yield from ({**start, x: move} for move in _MOVES + _LEVELS for x in moving)
        pairs = product(product(_MOVES[:4], repeat=2), combinations(moving, 2))
        yield from ({**start, x: a, y: b} for (a, b), (x, y) in pairs)
        while len(moving) > 1:
            yield drawn(_MOVES[:12] * 2 + _MOVES + _LEVELS)

    def _evaluation(self, path: Mapping[sp.Symbol, Growth], step: int) -> Evaluation:
        named = self._context.named
        is_named = any(path[x].power or path[x].log_power for x in named)
        log = _FAR if is_named else _LOGS[step]
        (scale,) = self._scale.free_symbols
        values: dict[str, sizes.Number] = {x.name: _rational(c) for x, c in self._numbers.items()}
        values |= {x.name: g.at(_NAMED_LOGS[step] if x in named else log) for x, g in path.items()}
        values[scale.name] = Growth(power=_ONE if self._scale.is_Symbol else -_ONE).at(log)
        return Evaluation(values)

    def _function(self, symbol: sp.Symbol, growth: Growth) -> sp.Expr:
        base = self._context.large if symbol in self._context.named else self._scale
        factor, power, log_power = map(exact_value, growth)
        value = factor * base**power * sp.log(base) ** log_power
        return 1 - value if symbol in self._mirrored else value


def _rounded(value: sp.Expr) -> sp.Expr:
    is_long = value.is_Rational and value.q > 100
    return (value.limit_denominator(_ROUND) or value) if is_long else value


def _rational(value: sp.Expr) -> fmpq:
    close = value if value.is_Rational else sp.Rational(value.evalf(30))
    return fmpq(close.p, close.q)
