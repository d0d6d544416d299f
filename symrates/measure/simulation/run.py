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
from symrates.measure.prediction import Source, exact_number, predict, problem_of, with_values
from symrates.measure.run_limits import checked_rls_runs, checked_seed
from symrates.measure.simulation import bound, exponents, plan
from symrates.measure.simulation.result import BoundRow, Simulation, SizeRow
from symrates.problem import Problem
from symrates.problem.reading import Reader
from symrates.rls.model import Model
from symrates.rls.risk import Risks, risks

#: A run costs as much as this many samples more than it has.
_OVERHEAD = 50_000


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
    timeout: float = 30,
) -> Simulation:
    """Measure the rate of exact RLS on a problem with known r and p, and judge the derived one.

    `problem` bounds the excess risk and tunes lambda. `set` gives r and p, even if the bound has
    only one of them. `beta` is a claim to test in place of the derived exponent. The sizes
    default to the powers of 2 from 2^10 to 2^20, or fewer where those are slow to solve.
    """
    grid, repeats = checked_rls_runs(sizes, repeats)
    seed, workers = checked_seed(seed), runs.Workers(jobs, scheduler)
    claimed = None if beta is None else float(exact_number(beta, "beta"))
    problem, r, p = _with_r_and_p(problem_of(problem), set or {})
    problem = bound.with_default_eta(problem)
    prediction = predict(problem, timeout)
    claimed = prediction.beta if claimed is None else claimed
    tuning = next(choice for x, choice in prediction.case.tuning.items() if x.name == "lambda")
    alpha = float(tuning.alpha or 0)

    model = Model(float(r), float(p))
    schedule = plan.make_plan(model, tuning, grid)
    constants = bound.true_constants(model)
    minima = bound.minima(problem, constants, schedule.sizes, model.p)
    # The last lambda is the bound's own. Where there is none, the derived one fills its place.
    tasks = [
        (size, [*lams, minima.at.get(size, lams)[0]], runs.generator(seed, size, repeat))
        for size, lams in zip(schedule.sizes, schedule.lams.tolist(), strict=True)
        for repeat in range(repeats)
    ]
    costs = [_OVERHEAD + task[0] for task in tasks]
    results = workers.map(partial(risks, model), tasks, costs, progress)
    table = np.reshape(results, (len(schedule.sizes), repeats, -1, len(Risks._fields)))

    found = exponents.measure(model, schedule, alpha, table[:, :, :-1])
    rows = tuple(_row(schedule, found, minima, index, part) for index, part in enumerate(table))
    verdict, reason = exponents.judge(found, claimed)
    return Simulation(
        problem=problem,
        case=prediction.case,
        r=r,
        p=p,
        constants=constants,
        seed=seed,
        repeats=repeats,
        rows=rows,
        alpha=alpha,
        lambda_factor=schedule.lambda_factor,
        beta=claimed,
        raw=found.raw,
        corrected=found.corrected,
        best=found.best,
        best_alpha=found.best_alpha,
        verdict=verdict,
        reason=reason,
        coverage=bound.coverage(rows, repeats, minima.eta),
        bound_note=minima.note,
    )


def _with_r_and_p(problem: Problem, given: Mapping[Any, Any]) -> tuple[Problem, sp.Expr, sp.Expr]:
    """The test problem needs both, though a bound may do without either."""
    if "lambda" not in {symbol.name for symbol in problem.tune}:
        raise InputError(
            "simulate takes a bound on the excess risk of RLS, which tunes lambda. For another "
            "estimator, use symrates.sweep from Python"
        )
    values = {Reader().symbol(key).name: entry for key, entry in given.items()}
    apart = {name: values.pop(name) for name in {"r", "p"} & values.keys() - problem.symbols.keys()}
    problem = with_values(problem, values)
    found = {name: exact_number(entry, "set", name) for name, entry in apart.items()}
    for name in {"r", "p"} & problem.symbols.keys():
        if (value := problem.evaluate(problem.symbols[name])).is_number:
            found[name] = value
    examples = {"r": "3/4", "p": "2"}
    if missing := [name for name in examples if name not in found]:
        options = " ".join(f"--set {name}={examples[name]}" for name in missing)
        raise InputError(f"the test problem needs {' and '.join(missing)}, as in {options}")
    for name, (least, most) in (("r", plan.R_RANGE), ("p", plan.P_RANGE)):
        if not least <= float(found[name]) <= most:
            raise InputError(f"set {name}: the test problem takes {name} from {least} to {most}")
    return problem, found["r"], found["p"]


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
