"""`compare`: where each of two bounds has the better rate."""

from __future__ import annotations

from itertools import product
from typing import Literal, TypeAlias

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.ranking import Ranking
from symrates.engine.context import Context, both, within_context
from symrates.engine.derive import DEFAULT_TIMEOUT, answered, reason_for
from symrates.engine.domain import restrict
from symrates.errors import InputError, Undecided
from symrates.growth.exponents import Cube, Junction
from symrates.obstacles import Obstacle
from symrates.problem import as_problem
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import renamed
from symrates.problem.plain import plain
from symrates.prose import Reason
from symrates.regions.point import Point
from symrates.regions.shapes import irredundant, is_thin, union
from symrates.regions.space import intersection
from symrates.results import Case, Comparison, Derivation, Region, in_own_symbols

_Better: TypeAlias = Literal["first", "second", "equal", "neither"]
_RANKS = {"vanishing": 0, "unbounded": 0, "rate": 1, "infeasible": 2}
_BY_EXCESS: dict[tuple[bool, bool], _Better] = {
    (False, False): "equal",
    (False, True): "first",
    (True, False): "second",
    (True, True): "neither",
}


def compare(first: Problem, second: Problem, *, timeout: float = DEFAULT_TIMEOUT) -> Comparison:
    """Compare the best rates of two problems wherever the assumptions of both hold.

    Symbols with the same name are the same symbol, and the two scales are the same quantity.
    """
    if not (isinstance(first, Problem) and isinstance(second, Problem)):
        raise InputError("compare takes two Problems, as symrates.load and build_problem give")
    first, second = as_problem(first), as_problem(second)
    if first.goal != second.goal:
        raise InputError("one of the problems asks for a maximum, and the other for a minimum")
    deadline = Deadline(timeout)
    try:
        comparison = deadline.run(lambda: _compare(first, second, deadline))
    except TimeoutError:
        raise Undecided(deadline.message) from None
    except Obstacle as obstacle:
        raise Undecided(str(obstacle)) from None
    return in_own_symbols(comparison, {**second.own_symbols, **first.own_symbols})


def _compare(first: Problem, second: Problem, deadline: Deadline) -> Comparison:
    derivations = answered(first, deadline, 0.4), answered(second, deadline, 0.7)
    for label, derivation in zip(("first", "second"), derivations, strict=True):
        if reason := reason_for(derivation):
            raise Undecided(f"the {label} bound is {reason}")
    common = _Common(first, second)
    regions = within_context(common.problem, deadline, lambda c: _regions(c, common, *derivations))
    return Comparison(*derivations, regions)


class _Common:
    """The symbols and assumptions that two problems share."""

    def __init__(self, first: Problem, second: Problem) -> None:
        self._symbols = {**second.symbols, **first.symbols}
        self._symbols |= {
            n: x for n, x in second.symbols.items() if x.is_positive and n in first.symbols
        }
        self._scale: dict[sp.Basic, sp.Expr] = {}
        if first.scale is not None and second.scale is not None and first.scale != second.scale:
            (ours,), (theirs,) = first.scale.free_symbols, second.scale.free_symbols
            if theirs.name in first.symbols or ours.name in second.symbols:
                raise InputError(
                    f"the scales {plain(first.scale)} and {plain(second.scale)} differ"
                )
            self._scale[theirs] = first.scale if second.scale.is_Symbol else 1 / first.scale
        scale = first.scale if first.scale is not None else second.scale
        keep = tuple(dict.fromkeys(map(self.shared, first.keep + second.keep)))
        for problem in (first, second):
            varying = {x.name for x in (*keep, *(scale.free_symbols if scale is not None else ()))}
            if hidden := varying & {x.name for x in problem.constants + problem.parameters}:
                raise InputError(f"only one of the problems keeps {hidden.pop()}: keep it in both")
        for problem, other in ((first, second), (second, first)):
            settled = {x.name: problem.evaluate(x) for x in (*problem.fixed, *problem.define)}
            moving = {problem.scale_symbol, *problem.keep}
            regimes = {name for name, value in settled.items() if value.free_symbols & moving}
            clash = settled.keys() & {x.name for x in other.parameters + other.keep}
            if clash := clash | regimes & {x.name for x in other.constants}:
                raise InputError(f"{clash.pop()} has a value in only one of the problems")
        assume = dict.fromkeys(self.shared(f.value) for f in first.assume + second.assume)
        self.problem = Problem(
            bound=Formula(sp.S.One, sp.S.One),
            tune=(),
            scale=scale,
            keep=keep,
            goal=first.goal,
            assume=tuple(Formula(condition, condition) for condition in assume),
            parameters=tuple(dict.fromkeys(map(self.shared, first.parameters + second.parameters))),
        )

    def shared(self, tree: sp.Basic) -> sp.Basic:
        return renamed(tree, lambda x: self._scale.get(x, self._symbols.get(x.name, x)))


def _regions(context: Context, common: _Common, *derivations: Derivation) -> tuple[Region, ...]:
    if not restrict(context):
        raise InputError("no values meet the assumptions of both problems")
    sampler = context.sampler
    found: dict[tuple[_Better, sp.Expr | None, sp.Expr | None, sp.Basic], list[Cube]] = {}
    for cases in product(*(derivation.cases for derivation in derivations)):
        parts = [context.split_when(common.shared(case.when)) for case in cases]
        inside = Junction(True, tuple(region for region, _ in parts))
        regime = [condition for _, conditions in parts for condition in conditions]
        rates = [None if case.rate is None else common.shared(case.rate) for case in cases]
        done: list[Cube] = []
        for point in sampler.explore(inside, done):
            better = _better(context, point, cases, rates, regime)
            done.append(
                cube := irredundant(sampler, intersection(point.cube, point.cube_in(inside)))
            )
            if better is not None:
                key = better, rates[0], rates[1], both(*regime)
                found.setdefault(key, []).append(cube)
    regions = []
    for key in sorted(found, key=lambda key: not all(map(is_thin, found[key]))):
        others = [
            c
            for other, cubes in found.items()
            if other != key and other[::3] == key[::3]
            for c in cubes
        ]
        if all(context.space.reals.is_empty(cube, others) for cube in found[key]):
            found[key] = []
    for (better, first, second, regime_condition), cubes in found.items():
        if cubes:
            when = both(context.notation.region(union(sampler, cubes)), regime_condition)
            regions.append(Region(when, better, first, second))
    return tuple(regions)


def _better(
    context: Context,
    point: Point,
    cases: tuple[Case, ...],
    rates: list[sp.Expr | None],
    regime: list[sp.Basic],
) -> _Better | None:
    """None if the two cases hold for no common values of the kept symbols."""
    ranking = Ranking(context, point, both(*regime))
    if regime and ranking.is_void():
        return None
    first, second = rates
    if first is None or second is None:
        a, b = (_RANKS[case.outcome] for case in cases)
        if "vanishing" in (case.outcome for case in cases):
            for rate in filter(None, rates):
                if not ranking.is_positive(rate):
                    raise Obstacle(Reason.of("{} was not shown to be positive", rate))
        return _BY_EXCESS[a > b, b > a]
    pairs = [(first, second)] * 2
    if any(case.up_to_logs for case in cases):
        pairs = [*ranking.in_powers(first, second)][:: 1 if ranking.goal == "min" else -1]
    return _BY_EXCESS[bool(ranking.worse(*pairs[0])), bool(ranking.worse(*pairs[1][::-1]))]
