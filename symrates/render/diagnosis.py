"""A Diagnosis as a Page and as JSON."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import Any

from symrates.measure.diagnosis.rate import CASE, SATURATION
from symrates.measure.diagnosis.result import Diagnosis, Interval, SizeRow
from symrates.measure.prediction import lambda_tuning
from symrates.problem.messages import shown
from symrates.problem.plain import plain
from symrates.render.page import Bad, Fields, Grid, Math, Page, Row, Strong
from symrates.render.rows import account_json, account_rows

#: The page names this many columns. JSON names them all.
_NAMED_COLUMNS = 8
#: A prediction that misses by this share is marked.
_FAR_OFF = 0.3


def to_json(diagnosis: Diagnosis) -> dict[str, Any]:
    case = diagnosis.case
    return {
        "r": diagnosis.r,
        "r_interval": _finite(diagnosis.r_interval),
        "r_reason": diagnosis.r_reason or None,
        "p": diagnosis.p,
        "p_interval": diagnosis.p_interval,
        "p_reason": diagnosis.p_reason or None,
        "beta": diagnosis.beta,
        "beta_interval": diagnosis.beta_interval,
        "alpha": diagnosis.alpha,
        "case": case and {"when": plain(case.when), "beta": plain(case.beta)},
        "lambda": diagnosis.lam,
        "size": diagnosis.size,
        "floor": diagnosis.floor,
        "variance": diagnosis.variance,
        "curve": [asdict(row) for row in diagnosis.curve],
        "curve_error": diagnosis.curve_error,
        "fresh_rows": diagnosis.fresh_rows,
        "kernel": {"name": diagnosis.kernel, **diagnosis.settings},
        "standardized": diagnosis.standardized,
        "notes": diagnosis.notes,
        "columns": diagnosis.columns,
        "columns_left_out": dict(diagnosis.left_out),
        "sample": diagnosis.sample,
        "seed": diagnosis.seed,
        **account_json(diagnosis.rows, diagnosis.skipped),
    }


def _finite(interval: Interval | None) -> list[float | None] | None:
    return None if interval is None else [end if end < math.inf else None for end in interval]


def page(diagnosis: Diagnosis) -> Page:
    return Page(
        [
            _data(diagnosis),
            _estimates(diagnosis),
            _rate(diagnosis),
            _curve(diagnosis),
            _table(diagnosis.curve),
        ]
    )


def _data(diagnosis: Diagnosis) -> Fields:
    settings = "".join(f", {name} = {value:g}" for name, value in diagnosis.settings.items())
    scaling = ", on standardized inputs" if diagnosis.standardized else ""
    rows: list[Row] = [("kernel", [diagnosis.kernel + settings + scaling])]
    if diagnosis.columns and diagnosis.kernel != "precomputed":
        rows.append(("inputs", [_listed([*diagnosis.columns])]))
    for reason in dict.fromkeys(diagnosis.left_out.values()):
        names = [name for name, why in diagnosis.left_out.items() if why == reason]
        rows.append(("left out", [f"{_listed(names)}: {'each ' * (len(names) > 1)}{reason}"]))
    rows += account_rows(diagnosis.rows, diagnosis.skipped, diagnosis.path)
    if diagnosis.sample < diagnosis.rows:
        rows.append(("sample", [f"{diagnosis.sample:,} of them at random, seed {diagnosis.seed}"]))
    rows += [("note", [note]) for note in diagnosis.notes]
    return Fields(rows)


def _digits(number: float, count: int) -> str:
    text = f"{number:#.{count}g}"
    return f"{float(text):,.0f}" if 10 ** (count - 1) <= float(text) < 1e7 else text


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMED_COLUMNS
    return ", ".join(map(shown, names[:_NAMED_COLUMNS])) + (f" and {more:,} more" * (more > 0))


def _estimate(name: str, value: float | None, interval: Interval | None, reason: str) -> list[str]:
    if value is None or interval is None:
        return [Bad(reason)]
    low, high = interval
    span = f"{low:.2f} to {high:.2f}" if high < math.inf else f"from {low:.2f} up"
    return [Strong(f"{name} = {value:.2f}"), f", 95% interval {span}"]


def _estimates(diagnosis: Diagnosis) -> Fields:
    rows: list[Row] = [
        ("eigenvalues", _estimate("p", diagnosis.p, diagnosis.p_interval, diagnosis.p_reason)),
        ("target", _estimate("r", diagnosis.r, diagnosis.r_interval, diagnosis.r_reason)),
    ]
    return Fields(rows, ["Decay and smoothness"])


def _rate(diagnosis: Diagnosis) -> Fields:
    heading, case = [f"The rate of the {CASE} bound, which RLS may beat"], diagnosis.case
    if case is None:
        return Fields([(Bad("none"), ["the bound needs both r and p"])], heading)
    formulas = [
        Math(plain(case.rate)),
        " at ",
        Math(f"lambda ~ {plain(lambda_tuning(case).order)}"),
    ]
    rows: list[Row] = [("derived", [*formulas, ", for ", Math(plain(case.when))])]
    if (diagnosis.r or 0) > SATURATION:
        rows.append(
            ("", ["taken at ", Math("r = 1"), ": RLS gains nothing from a smoother target"])
        )
    rows += [
        ("risk", _estimate("beta", diagnosis.beta, diagnosis.beta_interval, "")),
        ("tuning", [Strong(f"lambda ~ ell^(-{diagnosis.alpha:.2f})")]),
    ]
    return Fields(rows, heading)


def _curve(diagnosis: Diagnosis) -> Fields:
    best = [Strong(f"lambda = {diagnosis.lam:.1e}"), f" for {diagnosis.size:,} rows"]
    best.append(f"; in KernelRidge, alpha = {_digits(diagnosis.lam * diagnosis.size, 2)}")
    rows: list[Row] = [("best", best), ("variance of y", [_digits(diagnosis.variance, 3)])]
    if diagnosis.floor is not None:
        is_seen = diagnosis.floor > diagnosis.curve[-1].predicted / 100
        level = f"about {_digits(diagnosis.floor, 2)}" if is_seen else "none seen"
        rows.append(("floor", [f"{level}, if r and p hold at every size"]))
    where = "rows outside the sample" if diagnosis.fresh_rows else "the same rows"
    rows += [
        ("measured", [f"by exact RLS on subsamples of {where}, each tested on the rest"]),
        ("predicted", [_agreement(diagnosis.curve_error)]),
    ]
    return Fields(rows, ["Mean squared test error"])


def _agreement(error: float) -> str:
    if error < _FAR_OFF:
        return f"within {math.ceil(100 * error)}% of that"
    return Bad(f"off by up to a factor of {_digits(1 + error, 2)}")


def _table(curve: tuple[SizeRow, ...]) -> Grid:
    def cells(row: SizeRow) -> tuple[str, str, str]:
        found = "-"
        if row.measured is not None and row.standard_error is not None:
            found = f"{_digits(row.measured, 3)} +- {_digits(2 * row.standard_error, 2)}"
        return f"{row.lam:.1e}", _digits(row.predicted, 3), found

    headings = Math("lambda"), "predicted", "measured"
    columns = [
        Fields([(f"{row.size:,}", [cells(row)[place]]) for row in curve], [heading])
        for place, heading in enumerate(headings)
    ]
    return Grid(columns, corner=["rows"])
