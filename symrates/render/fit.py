"""A Fit as a Page and as JSON."""

from __future__ import annotations

import math
from typing import Any

from symrates.measure.fitting import Fit, Group
from symrates.measure.table.rows import Skipped
from symrates.render.page import Bad, Fields, Math, Page, Row, Strong, verdict_row

#: The page names this many rows for each reason. JSON names them all.
_NAMED_ROWS = 12


def to_json(fit: Fit) -> dict[str, Any]:
    groups = [_group_json(group) for group in fit.groups]
    single = groups[0] if len(groups) == 1 else {"measured_beta": None, "interval": None}
    return {
        **{key: value for key, value in single.items() if key != "name"},
        "verdict": fit.verdict,
        "beta": fit.claim.beta,
        "log_power": fit.claim.log_power,
        "loglog_power": fit.claim.loglog_power,
        "size": fit.size,
        "rows_used": sum(group.rows for group in fit.groups),
        "rows_skipped": sum(len(skipped.rows) for skipped in fit.skipped),
        "skipped": [{"reason": skipped.reason, "lines": skipped.rows} for skipped in fit.skipped],
        **({"groups": groups} if fit.groups[0].name else {}),
    }


def _group_json(group: Group) -> dict[str, Any]:
    slope, floor = group.slope, group.floor
    return {
        "name": group.name,
        "measured_beta": group.measured_beta,
        "interval": slope and [end if math.isfinite(end) else None for end in slope.interval],
        "verdict": group.verdict,
        "reason": group.reason or None,
        "confidence": slope and slope.confidence,
        "shape": slope and slope.shape,
        "early_beta": slope and slope.early,
        "late_beta": slope and slope.late,
        "window": slope and slope.window,
        "floor": floor and floor.value,
        "floor_margin": floor and floor.margin,
        "rows_used": group.rows,
    }


def page(fit: Fit) -> Page:
    claim = fit.claim
    model = [f"{fit.error} ~ {_bracketed(fit.size)}", Math("^-beta")]
    logs = {f"log({fit.size})": claim.log_power, f"log(log({fit.size}))": claim.loglog_power}
    model += [f" * {log}^{power:.4g}" for log, power in logs.items() if power]
    rows: list[Row] = [("model", model)]
    if claim.case is not None:
        from symrates.problem.plain import plain

        rows.append(
            ("derived", [Math(f"beta = {claim.beta:.4g}"), " from ", Math(plain(claim.case.rate))])
        )
    elif claim.beta is not None:
        rows.append(("claimed", [Math(f"beta = {claim.beta:.4g}")]))
    used, left = sum(g.rows for g in fit.groups), sum(len(s.rows) for s in fit.skipped)
    rows.append(("rows", [f"{used:,} used", *([", ", Bad(f"{left:,} skipped")] if left else [])]))
    rows += [("", [_skipped(skipped, "line" if fit.path else "row")]) for skipped in fit.skipped]
    return Page([Fields(rows), *map(_group, fit.groups)])


def _bracketed(name: str) -> str:
    return name if name.isidentifier() else f"({name})"


def _skipped(skipped: Skipped, noun: str) -> str:
    named = ", ".join(map(str, skipped.rows[:_NAMED_ROWS]))
    more = len(skipped.rows) - _NAMED_ROWS
    plural, rest = "s" * (len(skipped.rows) > 1), f" and {more:,} more" if more > 0 else ""
    return f"{noun}{plural} {named}{rest}: {skipped.reason}"


def _group(group: Group) -> Fields:
    rows: list[Row] = []
    if slope := group.slope:
        (low, high), (first, last) = slope.interval, slope.window
        interval = f", {100 * slope.confidence:g}% interval {low:.4f} to {high:.4f}"
        rows.append(("measured", [Strong(f"beta = {slope.beta:.4f}"), interval]))
        settled = "; the curve bends at smaller ones" if first > slope.curve.sizes[0] else ""
        rows.append(("sizes", [f"{first:.6g} to {last:.6g}{settled}"]))
    if floor := group.floor:
        text = f"{floor.value:.4g}, subtracted"
        if floor.margin:
            text = f"{floor.value:.4g} +- {floor.margin:.2g}, estimated"
        if floor.value < floor.margin:
            text = f"none seen; at most {floor.value + floor.margin:.2g}"
        rows.append(("floor", [text]))
    if group.verdict:
        rows.append(verdict_row(group.verdict, group.reason))
    if slope and slope.shape == "floor" and not floor:
        rows.append(("", ["--floor VALUE subtracts a known floor, and --floor auto estimates it"]))
    return Fields(rows, [group.name] if group.name else ())
