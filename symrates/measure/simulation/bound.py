"""The full bound with the test problem's true constants, and how often it held."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

import sympy as sp
from scipy.special import bdtrc

from symrates.errors import InputError, SymratesError
from symrates.measure.optimum import optimize
from symrates.measure.simulation.plan import solvable
from symrates.measure.simulation.result import Coverage, SizeRow
from symrates.measure.time_limit import TimeLimit
from symrates.problem import Problem, fix
from symrates.rls.model import Model

DEFAULT_ETA = 0.05
#: A bound that keeps its promise is called broken with at most this probability.
_FALSE_ALARMS = 0.001


@dataclass(frozen=True)
class Minima:
    """For each size at which RLS can be solved at the argmin of the bound: lambda and the bound."""

    at: Mapping[int, tuple[float, float]]
    eta: float | None = None
    #: Why sizes are missing.
    note: str = ""


def true_constants(model: Model) -> dict[str, float]:
    """Rounded up to six digits, so that they stay valid and are the same on every machine."""
    rounding = Context(prec=6, rounding=ROUND_CEILING)
    return {name: float(rounding.create_decimal(v)) for name, v in model.constants().items()}


def with_default_eta(problem: Problem) -> Problem:
    """eta is set before the derivation, since the sign of `log(1/eta)` depends on it."""
    if any(symbol.name == "eta" for symbol in (*problem.constants, *problem.keep)):
        with contextlib.suppress(InputError):  # `minima` reports an assumption against it
            return fix(problem, {"eta": repr(DEFAULT_ETA)})
    return problem


def minima(
    problem: Problem,
    constants: Mapping[str, float],
    sizes: Sequence[int],
    p: float,
    limit: TimeLimit,
) -> Minima:
    if problem.hides_constants or problem.up_to_logs:
        return Minima(
            {}, note="it hides its constants in an O(...) or a polylog, so it has no value"
        )
    formulas = [problem.bound.value, *(side.value for side in problem.require)]
    free = {symbol.name for formula in formulas for symbol in formula.free_symbols}
    scale = str(problem.scale_symbol)
    free -= {scale, *(symbol.name for symbol in problem.tune)}
    known = {**constants, "eta": DEFAULT_ETA}
    if unset := sorted(free - known.keys()):
        options = " ".join(f"--set {name}=..." for name in unset)
        return Minima({}, note=f"it has no value until you set {', '.join(unset)}: add {options}")
    found, skipped = {}, {}
    try:
        problem = fix(problem, {name: repr(known[name]) for name in sorted(free)})
        for size in sizes:
            limit.check()
            value = size if problem.scale_grows else sp.Rational(1, size)
            optimum = optimize(problem, set={scale: value}, rule=False)
            (least, most), minimum = solvable(size, p), float(optimum.bound or 0)
            if optimum.outcome == "infeasible":
                skipped[size] = "no lambda meets its conditions"
            elif optimum.outcome != "minimum" or not 0 < minimum < 1e300:
                skipped[size] = "it has no positive minimum"
            elif not least <= optimum.tuning["lambda"] <= most:
                skipped[size] = "its best lambda is too extreme to solve"
            else:
                found[size] = optimum.tuning["lambda"], minimum
    except SymratesError as error:
        limit.check()
        values = ", ".join(f"{name} = {known[name]:g}" for name in sorted(free))
        return Minima({}, note=f"with {values}: {error}" if values else str(error))
    return Minima(found, _eta(problem), _note(skipped, len(sizes)))


def _eta(problem: Problem) -> float | None:
    value = problem.evaluate(problem.symbols["eta"]) if "eta" in problem.symbols else None
    return float(value) if value is not None and value.is_number and 0 < value < 1 else None


def _note(skipped: Mapping[int, str], count: int) -> str:
    notes = []
    for reason in dict.fromkeys(skipped.values()):
        sizes = [f"{size:,}" for size in skipped if skipped[size] == reason]
        where = "every size" if len(sizes) == count else "size " + " and ".join(sizes)
        notes.append(f"at {where}, {reason}")
    return "; ".join(notes)


def coverage(
    rows: Sequence[SizeRow], repeats: int, eta: float | None, understated: Sequence[str]
) -> Coverage | None:
    pairs = [(row.bound, row.best_risk) for row in rows if row.bound]
    if not pairs:
        return None
    ratios = [bound.value / bound.risk for bound, _ in pairs]
    losses = [bound.risk / best for bound, best in pairs]
    failures = [repeats - bound.held for bound, _ in pairs]
    runs = repeats * len(pairs)
    # The chance of so many failures, at the worst size or in all, if each has the probability eta.
    chance = 1.0
    if eta is not None:
        at_one_size = len(pairs) * bdtrc(max(failures) - 1, repeats, eta)
        chance = 2 * min(at_one_size, bdtrc(sum(failures) - 1, runs, eta))
    return Coverage(
        held=runs - sum(failures),
        runs=runs,
        promised=None if eta is None else 1 - eta,
        broken=bool(chance < _FALSE_ALARMS) and not understated,
        understated=tuple(understated),
        bound_to_risk=(min(ratios), max(ratios)),
        risk_to_best=(min(losses), max(losses)),
    )
