"""A Simulation as a Page and as JSON."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from symrates.measure.prediction import lambda_tuning
from symrates.measure.simulation.result import Coverage, Exponent, Simulation, SizeRow
from symrates.problem.plain import plain
from symrates.render.json import problem_json
from symrates.render.page import Bad, Fields, Good, Grid, Math, Page, Row, Strong, verdict_row
from symrates.render.sweep import claim_row, estimate

_LAMBDA = Math("lambda")
_COLUMNS: dict[str, Callable[[SizeRow], float | None]] = {
    "lambda": lambda row: row.lam,
    "risk": lambda row: row.risk,
    "best lambda": lambda row: row.best_lam,
    "best risk": lambda row: row.best_risk,
    "min B": lambda row: row.bound.value if row.bound else None,
}


def to_json(simulation: Simulation) -> dict[str, Any]:
    best_alpha = simulation.best_alpha
    return {
        "verdict": simulation.verdict,
        "reason": simulation.reason,
        "beta": simulation.beta,
        "derived_beta": plain(simulation.case.beta),
        "measured_beta": simulation.measured_beta,
        "interval": simulation.corrected.interval,
        "raw_beta": simulation.raw_beta,
        "raw_interval": simulation.raw.interval,
        "log_free_beta": simulation.log_free and simulation.log_free.value,
        "advantage": simulation.advantage,
        "best_beta": simulation.best.value,
        "best_interval": simulation.best.interval,
        "alpha": simulation.alpha,
        "best_alpha": best_alpha and best_alpha.value,
        "best_alpha_interval": best_alpha and best_alpha.interval,
        "lambda_factor": simulation.lambda_factor,
        "coverage": simulation.coverage and asdict(simulation.coverage),
        "bound_note": simulation.bound_note or None,
        "r": plain(simulation.r),
        "p": plain(simulation.p),
        "constants": dict(simulation.constants),
        "seed": simulation.seed,
        "repeats": simulation.repeats,
        "sizes": [asdict(row) for row in simulation.rows],
        "problem": problem_json(simulation.problem),
    }


def page(simulation: Simulation) -> Page:
    rate = [
        claim_row(simulation.case, simulation.beta),
        ("corrected", [Strong(_estimate(simulation.corrected)), " at the derived ", _LAMBDA]),
        *_uncorrected(simulation),
        ("best", [_estimate(simulation.best), " at the best ", _LAMBDA, ", corrected"]),
        verdict_row(simulation.verdict, simulation.reason),
    ]
    return Page(
        [
            _setting(simulation),
            _table(simulation),
            _bound(simulation),
            _tuning(simulation),
            Fields(rate, ["Exponent of the excess risk, ", Math("beta")]),
        ]
    )


def _uncorrected(simulation: Simulation) -> list[Row]:
    raw, drift = _estimate(simulation.raw), " before the finite-size drift is removed"
    if simulation.log_free is None:
        return [("raw", [raw, drift])]
    return [
        ("log-free", [_estimate(simulation.log_free), drift]),
        ("raw", [raw, " before the rate's log factor is divided out"]),
    ]


def _estimate(exponent: Exponent) -> str:
    return estimate(exponent.value, exponent.interval)


def _setting(simulation: Simulation) -> Fields:
    problem = simulation.problem
    truth = ", ".join(f"{name} = {value:g}" for name, value in simulation.constants.items())
    rows: list[Row] = [
        ("problem", [Math(f"r = {plain(simulation.r)}, p = {plain(simulation.p)}")]),
        ("constants", [Math(truth)]),
    ]
    if own := [f"{x} = {plain(v)}" for x, v in problem.fixed.items() if x.name not in ("r", "p")]:
        rows.append(("in the bound", [Math(", ".join(own))]))
    rows.append(("runs", [f"{simulation.repeats} at each size, seed {simulation.seed}"]))
    return Fields(rows, [problem.title or problem.name or "Regularized least squares"])


def _table(simulation: Simulation) -> Grid:
    columns = []
    for heading, read in _COLUMNS.items():
        cells = {f"{row.size:,}": read(row) for row in simulation.rows}
        if any(cells.values()):
            rows = [(size, [f"{v:.2e}" if v else "-"]) for size, v in cells.items()]
            columns.append(Fields(rows, [Math(heading)]))
    return Grid(columns, corner=["size"])


def _tuning(simulation: Simulation) -> Fields:
    choice = lambda_tuning(simulation.case)
    best = simulation.best_alpha
    rows: list[Row] = [
        ("derived", [f"{simulation.alpha:.4f} from ", Math(f"lambda ~ {plain(choice.order)}")]),
        ("best", [_estimate(best) if best else "not measured: the risk has no clear minimum"]),
    ]
    if simulation.lambda_factor > 1:
        note = f" is {simulation.lambda_factor:.3g} times its order, so that it can be solved"
        rows.append(("note", [_LAMBDA, note]))
    return Fields(rows, ["Exponent of ", _LAMBDA, ", ", Math("alpha")])


def _bound(simulation: Simulation) -> Fields:
    coverage, note = simulation.coverage, simulation.bound_note
    if coverage is None:
        return Fields([(Bad("not evaluated"), [note])], ["The full bound B"])
    rows: list[Row] = [
        ("read as", ["a bound on the risk, which is the squared L2 error"]),
        ("held", _held(coverage)),
        ("B", [f"{_span(coverage.bound_to_risk)} times the risk"]),
        ("risk", [f"{_span(coverage.risk_to_best)} times that of the best ", _LAMBDA]),
    ]
    if note:
        rows.append(("left out", [note]))
    return Fields(rows, ["The full bound B, at the ", _LAMBDA, " that minimises it"])


def _held(coverage: Coverage) -> list[str]:
    count = f"in {coverage.held:,} of {coverage.runs:,} runs"
    if coverage.understated:
        names = Math(", ".join(coverage.understated))
        return [count, "; nothing is promised, with ", names, " set below the problem's own"]
    if coverage.promised is None:
        return [count]
    promise = Math(f"1 - eta = {coverage.promised:.10g}")
    if coverage.broken:
        return [Bad(count), ": too seldom for ", promise]
    return [Good(count), ", against ", promise]


def _span(ends: tuple[float, float]) -> str:
    low, high = (f"{end:,.0f}" if 100 <= end < 1e6 else f"{end:.3g}" for end in ends)
    return low if low == high else f"{low} to {high}"
