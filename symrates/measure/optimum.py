"""`optimize`: the tuning that makes the full bound least, or greatest, at one finite size.

Nothing here is asymptotic: constants count, and conditions are taken literally. The engine is asked
only for the rule to show beside the optimum, and the optimum stands whatever it answers.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import mpmath as mp
import sympy as sp
from sympy.core.relational import Relational

import symrates
from symrates.deadline import Deadline
from symrates.display import Displayed
from symrates.errors import InputError, SymratesError, Undecided
from symrates.kernel.questions import problems_for
from symrates.measure.argmin.finishing import DIGITS, Method, Minimum
from symrates.measure.argmin.task import Clock, OutOfTime
from symrates.measure.numeric import Number, Values, as_number
from symrates.measure.setting import FINISHING_SECONDS, Setting, by_name, is_literal, settle
from symrates.problem import as_problem, averages, large_logs, poles
from symrates.problem.model import Problem
from symrates.problem.nodes import comparisons
from symrates.problem.plain import plain
from symrates.results import Case

DEFAULT_TIMEOUT = 10
#: Sides of a condition that agree to this, relatively, bind.
BINDING = 1e-9
#: An average below this counts as having no terms.
_VANISHED = 1e-6
#: However short the timeout, the optimum gets this many seconds.
_LEAST_SECONDS = 1.0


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
    #: Where terms without a tuned symbol set the rate, that of the others.
    excess: sp.Expr | None = None


@dataclass(frozen=True)
class Optimum(Displayed, renderer="optimum", brief="outcome tuning bound proved"):
    """Numbers are floats, or mpmath numbers where they are beyond the range of floats."""

    problem: Problem
    #: The values of the scale and of all else that was set, by name.
    values: Mapping[str, Number]
    #: "unattained": the bound keeps improving as a tuned symbol goes to 0 or to infinity.
    outcome: Literal["minimum", "maximum", "unattained", "infeasible"]
    #: By name; empty if infeasible. If unattained, the limits, of which some are 0 or inf.
    tuning: Mapping[str, Number] = field(default_factory=dict)
    #: The optimum; if unattained, the limit where it can be seen.
    bound: Number | None = None
    #: Empty if a term is negative.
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
    #: What establishes the outcome.
    method: Method = "search"
    #: Why it is only a "search".
    no_proof: str = ""
    #: The tuned symbols that were taken as whole numbers, since they count terms or steps.
    whole: tuple[str, ...] = ()
    #: The digits with which to copy the tuning.
    digits: int = DIGITS

    @property
    def proved(self) -> bool:
        """Whether no tuning does better by a relative 1e-9 or, if infeasible, none is feasible."""
        return self.method != "search"


def optimize(
    bound: Any = None, *, timeout: float = DEFAULT_TIMEOUT, rule: bool = True, **entries: Any
) -> Optimum:
    """Optimise the full bound, with every symbol that is not tuned given a value by `set`.

    `bound` is a Problem, or a formula with `tune=`, `scale=` and so on as for `derive`. When
    `timeout` seconds are over, the best tuning so far is returned with `proved` false. `rule=False`
    leaves out the asymptotic rule, and so does `timeout=0`, which keeps the default time limit.

    >>> best = optimize("h^2 + 2/(n*h)", tune="h", scale="n", set={"n": 1000})
    >>> best.tuning, best.proved
    ({'h': 0.1}, True)
    """
    if not 0 <= timeout < math.inf:
        raise InputError("the timeout must be a number of seconds that is not negative")
    deadline = Clock(timeout)
    clock = Clock(max(timeout or DEFAULT_TIMEOUT, _LEAST_SECONDS))
    given = entries.pop("set", None)

    def solved() -> tuple[Setting, Optimum]:
        setting = settle(as_problem(bound, **entries), given or {}, clock)
        return setting, _optimum(setting)

    try:
        # SymPy never looks at the clock, as when it writes out nested sums.
        setting, optimum = Deadline(clock.seconds + FINISHING_SECONDS).run(solved)
    except (OutOfTime, TimeoutError):
        raise Undecided(
            f"out of time after {clock.seconds:g} s, before any tuning was found; raise the timeout"
        ) from None
    if not (rule and timeout and optimum.tuning and setting.values):
        return optimum
    try:
        deadline.check()
        return replace(optimum, rule=_rule(setting, deadline))
    except (OutOfTime, TimeoutError):
        return replace(optimum, no_rule=f"out of time after {timeout:g} s; raise the timeout")
    except SymratesError as error:
        return replace(optimum, no_rule=str(error).removeprefix("not decided: "))


def _optimum(setting: Setting) -> Optimum:
    problem = setting.problem
    sign = -1 if problem.goal == "max" else 1
    found = setting.minimise(problem.bound.value, setting.conditions, sign)
    optimum = Optimum(
        problem,
        setting.numbers(),
        "infeasible",
        method=found.method,
        no_proof=_why_unproved(found, setting.clock) if found.method == "search" else "",
        whole=tuple(x.name for x in problem.tune if x in setting.lowering.whole),
    )
    if found.place is None:
        _check_infeasible(setting, found)
        with contextlib.suppress(OutOfTime):
            return replace(optimum, feasible_from=_feasible_from(setting))
        return optimum
    if found.pole is not None:
        raise InputError(
            f"the bound {'falls' if sign > 0 else 'rises'} without limit near {found.pole} = "
            f"{mp.nstr(found.tuning[found.pole], 6)}, where a denominator or the argument of a log "
            "vanishes: add a condition to require that keeps it away from 0"
        )
    for zero in large_logs.zeros_of(problem):
        there = setting.evaluate([zero.factor], found.place)[0]
        if (there if zero.is_iterated else abs(there)) < float(large_logs.NEAR):
            raise large_logs.ambiguity(zero)
    for average in averages.unlimited(problem):
        if (condition := average.condition(started=True)) is not None:
            is_met, total = setting.evaluate([condition, average.total], found.place)
            if not is_met and total < _VANISHED:
                raise averages.emptiness(average, condition)
    for base in poles.crossable(problem):
        if not found.attained or setting.evaluate([base], found.place)[0] < 0:
            raise poles.ambiguity([base])
    optimum = replace(
        optimum,
        outcome="unattained",
        tuning={x.name: as_number(value) for x, value in found.tuning.items()},
        bound=None if found.bound is None else as_number(sign * found.bound),
    )
    if not found.attained:
        return optimum
    sides = [c for f in problem.require for c in comparisons(f.written)]
    return replace(
        optimum,
        outcome="minimum" if sign > 0 else "maximum",
        shares=_shares(setting, found.place),
        binding=tuple(c for c in sides if _binds(setting, c, found)),
        unique=not found.flat,
        digits=found.digits,
    )


def _why_unproved(found: Minimum, clock: Clock) -> str:
    if found.is_computed:
        return "a sum, an integral, a supremum or a recursion was computed in floats"
    if found.out_of_time:
        return f"out of time after {clock.seconds:g} s; raise the timeout"
    if not found.attained and found.bound is None:
        return "the bound changes too slowly to show its limit"
    if found.doubt:
        place = ", ".join(f"{x} {_roughly(value)}" for x, value in found.doubt.items())
        return f"intervals cannot rule out {place}; a condition that excludes it may allow a proof"
    return "some tunings could not be ruled out; a larger timeout allows more work"


def _roughly(value: mp.mpf) -> str:
    if not 1e-300 < value < 1e300:
        return "> 1e300" if value > 1 else "< 1e-300"
    return f"near {float(value):.3g}"


def _binds(setting: Setting, comparison: Relational, found: Minimum) -> bool:
    problem = setting.problem
    left, right = setting.evaluate([*map(problem.evaluate, comparison.args)], found.place)
    tuned = problem.evaluator.outline(comparison).symbols & set(problem.tune)
    closeness = 1e-6 if found.is_computed else BINDING
    return bool(tuned) and abs(left - right) <= closeness * (abs(right) or 1)


def _shares(setting: Setting, place: Values) -> tuple[Share, ...]:
    terms = [*_terms(setting, setting.problem.bound.written, place)]
    sizes = setting.evaluate([*map(setting.problem.evaluate, terms)], place)
    total = mp.fsum(sizes)
    if not (0 < total < mp.inf and all(size >= 0 for size in sizes)):
        return ()
    pairs = zip(terms, sizes, strict=True)
    return tuple(Share(term, as_number(size), float(size / total)) for term, size in pairs)


def _terms(setting: Setting, tree: sp.Expr, place: Values) -> Iterator[sp.Expr]:
    """The terms of the sum that drives a written tree: A and S for `c*(A + S)^2`."""
    problem = setting.problem

    def value(part: sp.Expr) -> mp.mpf:
        return setting.evaluate([problem.evaluate(part)], place)[0]

    if tree.is_Add:
        for term in tree.args:
            yield from _terms(setting, term, place) if term.is_Add else [term]
        return
    if isinstance(tree, sp.Min | sp.Max):
        pick = min if isinstance(tree, sp.Min) else max
        yield from _terms(setting, pick(tree.args, key=value), place)
        return
    inner: Sequence[sp.Expr] = []
    if tree not in problem.fixed and (meaning := problem.evaluator.meaning(tree)) is not None:
        inner = [meaning]
    elif tree.is_Pow and value(tree.exp) > 0:
        inner = [tree.base]
    elif tree.is_Mul:
        inner = [f for f in tree.args if problem.evaluate(f).has(*problem.tune)]
    # The sum in 1 + h of (1 + h)/(n*h) does not drive it alone.
    parts = [*_terms(setting, inner[0], place)] if len(inner) == 1 else []
    yield from parts if len(parts) > 1 else [tree]


def _check_infeasible(setting: Setting, found: Minimum) -> None:
    """Raise if "infeasible" would blame the conditions for something else."""
    problem = setting.problem
    if found.out_of_time:
        raise OutOfTime
    if found.left_the_range:
        raise Undecided("no tuning with |log| below 1e29 is feasible, and the search ends there")
    if (
        not found.is_total
        and setting.minimise(sp.S.One, setting.conditions, brief=True).place is not None
    ):
        where = "any tuning" if found.method != "search" else "any tuning that was tried"
        raise InputError(
            f"with these values, {plain(problem.bound.written)} has no real value"
            f"{f' at {where}' if problem.tune else ''}: look for a log or a root of a negative "
            "number, or a sum that diverges"
        )


def _feasible_from(setting: Setting) -> Number | None:
    """The next size that is feasible, or else the last one: a minimum with the size tuned too."""
    problem, size = setting.problem, setting.problem.scale_symbol
    if problem.scale is None or size not in setting.values or problem.recursion:
        return None
    if not any(condition.has(size) for condition in setting.conditions):
        return None
    facts = [f.value for f in problem.assume if f.value.free_symbols <= setting.values.keys()]
    now = sp.Dummy(positive=True)
    values = {x: value for x, value in setting.values.items() if x != size}
    values[now] = problem.scale.xreplace({size: setting.values[size]})
    # This is only a hint, so it must not hold up the answer.
    clock = Clock(min(setting.clock.left(), 3))
    freed = Setting(replace(problem, tune=(*problem.tune, size)), values, clock)
    for sign, side in ((1, sp.Ge), (-1, sp.Le)):
        limit = side(problem.scale, now, evaluate=False)
        conditions = [*setting.conditions, *filter(is_literal, facts), limit]
        found = freed.minimise(problem.scale**sign, conditions, brief=True)
        if found.out_of_time:
            return None
        if found.place and 0 < found.tuning[size] < mp.inf:
            return as_number(found.tuning[size])
    return None


def _rule(setting: Setting, clock: Clock) -> Rule:
    problem = setting.problem

    def value(formula: sp.Basic) -> Any:
        return setting.evaluate([formula], by_name(formula, setting.values))[0]

    def case_of(problem: Problem) -> Case | None:
        cases = symrates.derive(problem, timeout=max(clock.left(), 1e-3)).cases
        return next((case for case in cases if value(case.when)), None)

    case = case_of(problem)
    if case is None or case.rate is None:
        raise SymratesError(
            "in the limit, no tuning is feasible or the bound has no positive optimum"
        )
    if not case.tuning and problem.tune:
        raise SymratesError("in the limit, the optimum is only approached")
    tuned = case
    if case.excess is not None:
        # The terms with no tuned symbol hide the others, which alone give the sharp constants.
        with contextlib.suppress(Undecided):
            rest = case_of(next(problems_for("excess", problem, sp.true, case.rate)))
            tuned = rest if rest and rest.sharp else case
    sharp = tuned.sharp if tuned.sharp and value(tuned.sharp.when) else None
    formulas = {
        x.name: choice.order * (sharp.tuning.get(x, 1) if sharp else 1)
        for x, choice in tuned.tuning.items()
    }
    tuning = {name: value(formula) for name, formula in formulas.items()}
    bound = mp.nan
    if all(x > 0 for x in tuning.values()):
        place = {x: formulas[x.name] for x in problem.tune}
        place |= {x: sp.ceiling(place[x], evaluate=False) for x in setting.lowering.whole}
        for formula in formulas.values():
            place |= by_name(formula, setting.values)
        *truths, bound = setting.evaluate([*setting.conditions, problem.bound.value], place)
        bound = bound if all(truths) else mp.nan
    return Rule(
        formulas,
        case.rate,
        sharp is not None,
        {name: as_number(value) for name, value in tuning.items()},
        None if mp.isnan(bound) else as_number(bound),
        case.excess,
    )
