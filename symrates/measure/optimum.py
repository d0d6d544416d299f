"""`optimize`: the tuning that minimises the full bound at one finite size.

Nothing here is asymptotic: constants count, and conditions are taken literally. The engine is asked
only for the rule to show beside the optimum, and the optimum stands whatever it answers.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import mpmath as mp
import sympy as sp
from sympy.core.relational import Relational

import symrates
from symrates.errors import InputError, SymratesError, Undecided
from symrates.measure.argmin.pieces import LOG_LIMIT, MAX_DIGITS
from symrates.measure.argmin.search import Minimum, minimise
from symrates.measure.numeric import Number, Values, as_number, evaluate, holds
from symrates.measure.setting import Setting, by_name, settle
from symrates.problem import Problem, as_problem
from symrates.problem.nodes import comparisons
from symrates.problem.plain import plain

#: Sides of a condition that agree to this, relatively, bind.
BINDING = 1e-9


@dataclass(frozen=True)
class Share:
    """One term of the bound's outermost sum, as the user wrote it."""

    term: sp.Expr
    value: Number
    #: The term over the sum.
    share: float


@dataclass(frozen=True)
class Rule:
    """The asymptotic rule, evaluated at the given size."""

    #: In the scale and the kept symbols; with their leading constants if `sharp`.
    formulas: Mapping[str, sp.Expr]
    rate: sp.Expr
    sharp: bool
    tuning: Mapping[str, Number]
    #: The full bound at that tuning; None where the tuning breaks a condition.
    bound: Number | None


@dataclass(frozen=True)
class Optimum:
    """Numbers are floats, or mpmath numbers where they are beyond the range of floats."""

    problem: Problem
    #: The values of the scale and of all else that was set, by name.
    values: Mapping[str, Number]
    #: "unattained": the bound keeps falling as a tuned symbol goes to 0 or to infinity.
    outcome: Literal["minimum", "unattained", "infeasible"]
    #: By name; empty if infeasible. If unattained, the limits, of which some are 0 or inf.
    tuning: Mapping[str, Number] = field(default_factory=dict)
    #: The minimum; if unattained, the infimum where the search shows it.
    bound: Number | None = None
    shares: tuple[Share, ...] = ()
    #: The comparisons in `require`, as written, whose sides meet at the tuning.
    binding: tuple[Relational, ...] = ()
    #: False if other tunings nearby give the same bound.
    unique: bool = True
    #: If infeasible: the nearest value of the scale's symbol at which some tuning is feasible.
    feasible_from: Number | None = None
    rule: Rule | None = None
    #: Why there is no `rule`.
    no_rule: str = ""

    def __str__(self) -> str:
        from symrates.render.optimum import page

        return page(self).text()


def optimize(bound: Any, *, timeout: float = 10, **entries: Any) -> Optimum:
    """Minimise the full bound, with every symbol that is not tuned given a value by `set`.

    `bound` is a Problem, or a formula with `tune=`, `scale=` and so on as for `derive`. `timeout`
    limits the derivation of the asymptotic rule; 0 leaves the rule out.

    >>> optimize("h^2 + 2/(n*h)", tune="h", scale="n", set={"n": 1000}).tuning
    {'h': 0.1}
    """
    given = entries.pop("set", None)
    with mp.workdps(MAX_DIGITS):
        setting = settle(as_problem(bound, **entries), given or {})
        problem, values = setting.problem, setting.values
        conditions = [condition.value for condition in problem.require]
        found = minimise(problem.bound.value, conditions, problem.tune, values)
        if found is None:
            size = _feasible_from(setting)
            return Optimum(problem, setting.numbers(), "infeasible", feasible_from=size)
        optimum = _unattained(setting, found) if found.escaped else _attained(setting, found)
        try:
            return replace(optimum, rule=_rule(setting, timeout)) if timeout else optimum
        except SymratesError as error:
            return replace(optimum, no_rule=str(error).removeprefix("not decided: "))


def _attained(setting: Setting, found: Minimum) -> Optimum:
    problem = setting.problem
    for x in problem.tune if found.bound < 0 else ():
        if all(abs(_nudged(problem, found, x, step)) < 0.01 for step in (-1e-9, 1e-9)):
            raise InputError(
                f"the bound falls without limit near {x} = {mp.nstr(found.values[x], 6)}, where a "
                "denominator vanishes: add a condition to require that keeps it positive"
            )

    def value(written: sp.Basic) -> mp.mpf:
        return evaluate(problem.evaluate(written), found.values)

    def binds(comparison: Relational) -> bool:
        left, right = map(value, comparison.args)
        tuned = problem.evaluator.outline(comparison).symbols & set(problem.tune)
        return bool(tuned) and abs(left - right) <= BINDING * (abs(right) or 1)

    terms = list(_terms(problem, problem.bound.written, found.values))
    sizes = [value(term) for term in terms]
    total = mp.fsum(sizes) or mp.nan
    return Optimum(
        problem,
        setting.numbers(),
        "minimum",
        tuning={x.name: as_number(found.values[x]) for x in problem.tune},
        bound=as_number(found.bound),
        shares=tuple(
            Share(term, as_number(size), float(size / total))
            for term, size in zip(terms, sizes, strict=True)
        ),
        binding=tuple(c for f in problem.require for c in comparisons(f.written) if binds(c)),
        unique=not found.flat,
    )


def _terms(problem: Problem, tree: sp.Expr, values: Values) -> Iterator[sp.Expr]:
    """The terms of the sum that drives a written tree: A and S for `c*(A + S)^2`."""
    if tree.is_Add:
        for term in tree.args:
            yield from _terms(problem, term, values) if term.is_Add else [term]
        return
    inner = []
    if tree in problem.define:
        inner = [problem.define[tree].written]
    elif isinstance(tree, sp.Min | sp.Max):
        pick = min if isinstance(tree, sp.Min) else max
        branch = pick(tree.args, key=lambda part: evaluate(problem.evaluate(part), values))
        yield from _terms(problem, branch, values)
        return
    elif tree.is_Pow and evaluate(problem.evaluate(tree.exp), values) > 0:
        inner = [tree.base]
    elif tree.is_Mul:
        inner = [f for f in tree.args if problem.evaluate(f).has(*problem.tune)]
    sums = [terms for part in inner if len(terms := list(_terms(problem, part, values))) > 1]
    yield from sums[0] if len(sums) == 1 else [tree]


def _unattained(setting: Setting, found: Minimum) -> Optimum:
    problem = setting.problem
    far = [x for x in problem.tune if abs(mp.log(found.values[x])) > LOG_LIMIT / 1000]
    limits = {x: mp.inf if found.values[x] > 1 else mp.mpf(0) for x in far}
    infimum: Number | None = None
    if all(abs(_nudged(problem, found, x, 1e-30) - 1) * LOG_LIMIT < 1e-35 for x in far):
        infimum = as_number(found.bound)
    elif abs(found.bound) < mp.exp(-LOG_LIMIT / 1000):
        infimum = 0.0
    tuning = {x.name: as_number(limits.get(x, found.values[x])) for x in problem.tune}
    return Optimum(problem, setting.numbers(), "unattained", tuning, infimum)


def _nudged(problem: Problem, found: Minimum, symbol: sp.Symbol, step: float) -> mp.mpf:
    """The factor by which the bound changes when one symbol moves by a relative step."""
    moved = {**found.values, symbol: found.values[symbol] * mp.exp(step)}
    return evaluate(problem.bound.value, moved) / found.bound if found.bound else mp.nan


def _feasible_from(setting: Setting) -> Number | None:
    """The next size that is feasible, or else the last one: a minimum with the size tuned too."""
    problem, size = setting.problem, setting.problem.scale_symbol
    conditions = [condition.value for condition in problem.require]
    if minimise(sp.S.One, conditions, problem.tune, setting.values):
        raise InputError(
            f"with these values, {plain(problem.bound.written)} has no real value at any tuning "
            "that was tried: look for a log or a root of a negative number"
        )
    if problem.scale is None or size not in setting.values:
        return None
    others = {x: value for x, value in setting.values.items() if x != size}
    known = {size, *others}
    conditions += [fact.value for fact in problem.assume if fact.value.free_symbols <= known]
    now = sp.Dummy(positive=True)
    others[now] = evaluate(problem.scale, setting.values)
    for cost, side in ((problem.scale, sp.Ge), (1 / problem.scale, sp.Le)):
        limit = side(problem.scale, now, evaluate=False)
        found = minimise(cost, [*conditions, limit], [*problem.tune, size], others)
        if found and any(abs(mp.log(found.values[x])) > 0.99 * LOG_LIMIT for x in problem.tune):
            raise Undecided(
                f"no tuning with |log| below {LOG_LIMIT:g} is feasible, and the search ends there"
            )
        if found and abs(mp.log(found.values[size])) < LOG_LIMIT / 2:
            return as_number(found.values[size])
    return None


def _rule(setting: Setting, timeout: float) -> Rule:
    problem, values = setting.problem, setting.values

    def known(formula: sp.Basic) -> Values:
        return by_name(formula, values)

    cases = symrates.derive(problem, timeout=timeout).cases
    case = next((case for case in cases if holds(case.when, known(case.when))), None)
    if case is None or case.rate is None:
        raise SymratesError(
            "in the limit, no tuning is feasible or the bound has no positive infimum"
        )
    sharp = case.sharp if case.sharp and holds(case.sharp.when, known(case.sharp.when)) else None
    formulas = {
        x.name: choice.order * (sharp.tuning.get(x, 1) if sharp else 1)
        for x, choice in case.tuning.items()
    }
    tuning = {name: evaluate(formula, known(formula)) for name, formula in formulas.items()}
    point = {**values, **{x: tuning[x.name] for x in problem.tune}}
    feasible = all(x > 0 for x in tuning.values()) and all(
        holds(condition.value, point) for condition in problem.require
    )
    bound = evaluate(problem.bound.value, point) if feasible else mp.nan
    return Rule(
        formulas,
        case.rate,
        sharp is not None,
        {name: as_number(value) for name, value in tuning.items()},
        None if mp.isnan(bound) else as_number(bound),
    )
