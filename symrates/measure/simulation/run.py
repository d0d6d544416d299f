"""From a problem and its r and p to a `Simulation`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from symrates.errors import InputError
from symrates.measure import runs
from symrates.measure.curve import Floats
from symrates.measure.prediction import (
    exact_number,
    lambda_tuning,
    predict,
    with_values,
)
from symrates.measure.run_limits import checked_rls_runs, checked_seed
from symrates.measure.simulation import bound, exponents, plan, scope
from symrates.measure.simulation.result import BoundRow, Simulation, SizeRow
from symrates.measure.source import Source, problem_of
from symrates.measure.time_limit import TimeLimit
from symrates.problem import Problem
from symrates.problem.reading import Reader
from symrates.rls.model import Model
from symrates.rls.risk import Risks, risks

#: The fixed cost of a run, in samples. It weighs the runs in the progress bar.
_OVERHEAD = 50_000
_EXAMPLES = {"r": "3/4", "p": "2"}


def simulate(
    problem: Source,
    *,
    set: Mapping[Any, Any] | None = None,
    beta: Any = None,
    sizes: Iterable[int] | None = None,
    repeats: int = 16,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: runs.Progress | None = None,
    timeout: float | None = None,
) -> Simulation:
    """Measure the rate of exact RLS on a problem with known r and p, and judge the derived one.

    `problem` bounds the excess risk and tunes lambda. `set` gives r and p, even if the bound has
    only one of them. `beta` is a claim to test in place of the derived exponent. The sizes
    default to the powers of 2 from 2^10 to 2^20, or fewer where those are slow to solve.
    `timeout` limits the whole call; without it, the derivation alone is limited to 30 seconds.
    """
    limit = TimeLimit(timeout, "take fewer repeats or smaller sizes")
    grid, repeats = checked_rls_runs(sizes, repeats)
    seed, workers = checked_seed(seed), runs.Workers(jobs, scheduler)
    claimed = None if beta is None else float(exact_number(beta, "beta"))
    problem, r, p = _with_r_and_p(problem_of(problem), set or {})
    problem = bound.with_default_eta(problem)
    prediction = predict(problem, limit.for_derivation(), has_floor=True)
    scope.require_modelled(problem, prediction, float(r))
    if p is None:
        raise _needs(["p"])
    tuning = lambda_tuning(prediction.case)

    model = Model(float(r), float(p))
    schedule = plan.make_plan(model, tuning, grid)
    constants = bound.true_constants(model)
    minima = bound.minima(problem, constants, schedule.sizes, model.p, limit)
    # The last lambda is the bound's own. Where there is none, the derived one fills its place.
    tasks = [
        (size, [*lams, minima.at.get(size, lams)[0]], runs.generator(seed, size, repeat))
        for size, lams in zip(schedule.sizes, schedule.lams.tolist(), strict=True)
        for repeat in range(repeats)
    ]
    costs = [_OVERHEAD + task[0] for task in tasks]
    results = workers.map(partial(risks, model, check=limit.check), tasks, costs, progress)
    table = np.reshape(results, (len(schedule.sizes), repeats, -1, len(Risks._fields)))

    found = exponents.measure(model, schedule, prediction, table[:, :, :-1])
    rows = tuple(_row(schedule, found, minima, index, part) for index, part in enumerate(table))
    tested = prediction.beta if claimed is None else claimed
    logs = None if problem.up_to_logs else (prediction.log_power, prediction.loglog_power)
    finding = exponents.judge(found, tested, logs)
    if claimed is None:
        finding = scope.in_scope(finding, problem, tested, found.corrected.value)
    return Simulation(
        problem=problem,
        case=prediction.case,
        r=r,
        p=p,
        constants=constants,
        seed=seed,
        repeats=repeats,
        rows=rows,
        alpha=float(tuning.alpha or 0),
        lambda_factor=schedule.lambda_factor,
        beta=tested,
        raw=found.raw,
        log_free=found.log_free,
        corrected=found.corrected,
        best=found.best,
        best_alpha=found.best_alpha,
        verdict=finding.verdict,
        reason=finding.reason,
        coverage=bound.coverage(rows, repeats, minima.eta, scope.understated(problem, constants)),
        bound_note=minima.note,
    )


def _with_r_and_p(
    problem: Problem, given: Mapping[Any, Any]
) -> tuple[Problem, sp.Expr, sp.Expr | None]:
    """The test problem needs both, though a bound may do without either.

    For a bound without p, a missing p is None: it may turn out that no p would suit the bound.
    """
    scope.require_rls(problem)
    values = {Reader().symbol(key).name: entry for key, entry in given.items()}
    apart = {name: values.pop(name) for name in {"r", "p"} & values.keys() - problem.symbols.keys()}
    problem = with_values(problem, values)
    found = {name: exact_number(entry, "set", name) for name, entry in apart.items()}
    for name in {"r", "p"} & problem.symbols.keys():
        if (value := problem.evaluate(problem.symbols[name])).is_number:
            found[name] = value
    if "r" not in found or ("p" not in found and "p" in problem.symbols):
        raise _needs([name for name in _EXAMPLES if name not in found])
    for name, (least, most) in (("r", plan.R_RANGE), ("p", plan.P_RANGE)):
        if name in found and not least <= float(found[name]) <= most:
            raise InputError(f"set {name}: the test problem takes {name} from {least} to {most}")
    return problem, found["r"], found.get("p")


def _needs(missing: list[str]) -> InputError:
    options = " ".join(f"--set {name}={_EXAMPLES[name]}" for name in missing)
    return InputError(f"the test problem needs {' and '.join(missing)}, as in {options}")


def _row(
    schedule: plan.Plan, found: exponents.Exponents, minima: bound.Minima, index: int, table: Floats
) -> SizeRow:
    size, exact = schedule.sizes[index], table[..., 0]
    means = exponents.controlled(table).mean(axis=0).tolist()
    low, high = np.quantile(exact[:, 0], [0.1, 0.9]).tolist()
    at_minimum = None
    if size in minima.at:
        lam, value = minima.at[size]
        at_minimum = BoundRow(lam, value, means[-1], int(np.sum(exact[:, -1] <= value)))
    return SizeRow(
        size=size,
        lam=float(schedule.lams[index, 0]),
        risk=means[0],
        spread=(low, high),
        best_lam=float(found.best_lams[index]),
        best_risk=float(found.best_risks[index]),
        bound=at_minimum,
    )
