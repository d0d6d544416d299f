"""The measured rate of one group of rows, as a Page and as JSON."""

from __future__ import annotations

import math
from typing import Any

from symrates.measure.curve import Estimate
from symrates.measure.rate import Group
from symrates.measure.slope import Slope
from symrates.render.page import Fields, Page, Row, Strong, verdict_row


def page(group: Group) -> Page:
    return Page([fields(group)])


def to_json(group: Group) -> dict[str, Any]:
    slope, floor = group.slope, group.floor
    return {
        "name": group.name,
        "measured_beta": group.measured_beta,
        "interval": slope and [end if math.isfinite(end) else None for end in slope.interval],
        "verdict": group.verdict,
        "reason": group.reason or None,
        "confidence": slope and slope.confidence,
        "shape": slope and slope.shape,
        "sizes": slope and slope.curve.sizes.tolist(),
        "orders": group.orders,
        "early_beta": slope and slope.early,
        "late_beta": slope and slope.late,
        "window": slope and slope.window,
        "floor": floor and floor.value,
        "floor_margin": floor and floor.margin,
        "rows_used": group.rows,
    }


def fields(group: Group, reciprocal: bool = False) -> Fields:
    """With `reciprocal`, the sizes are shown as the steps that the table holds."""
    rows = _slope_rows(group.slope, reciprocal) if group.slope else []
    if group.floor:
        rows.append(floor_row(group.floor))
    if group.verdict:
        rows.append(verdict_row(group.verdict, group.reason))
    if group.may_have_floor:
        hint = "--floor VALUE subtracts a known floor, which may be 0; --floor auto estimates it"
        rows.append(("", [hint]))
    return Fields(rows, [group.name] if group.name else ())


def orders_row(slope: Slope) -> Row:
    return "orders", [", ".join(f"{order:z.2f}" for order in slope.orders)]


def floor_row(floor: Estimate) -> Row:
    if not floor.margin:
        return "floor", [f"{floor.value:.4g}, subtracted"]
    if floor.value < floor.margin:
        return "floor", [f"none seen; at most {floor.value + floor.margin:.2g}"]
    return "floor", [f"{floor.value:.4g} +- {floor.margin:.2g}, estimated"]


def _slope_rows(slope: Slope, reciprocal: bool) -> list[Row]:
    (low, high), (first, last) = slope.interval, slope.window
    interval = f", {100 * slope.confidence:g}% interval {low:z.4f} to {high:z.4f}"
    if slope.shape == "settling":
        interval = f", where the orders tend; between {low:.4f} and {high:.4f}"
    rows: list[Row] = [("measured", [Strong(f"beta = {slope.beta:z.4f}"), interval])]
    if not slope.curve.scatters:
        rows.append(orders_row(slope))
    label, coarser, finer = "sizes", "smaller", "larger"
    notes = ""
    if reciprocal:
        label, coarser, finer = "steps", finer, coarser
    if slope.shape == "settling":  # The orders above are those of every size.
        first = slope.curve.sizes[0]
    if first > slope.curve.sizes[0]:
        notes += f"; the curve bends at {coarser} ones"
    if slope.meets_round_off:
        notes += f"; at {finer} ones the error stalls near {slope.curve.means.min():.0e}, "
        notes += "which is taken for round-off"
    ends = (1 / first, 1 / last) if reciprocal else (first, last)
    return [*rows, (label, ["{:.6g} to {:.6g}".format(*ends) + notes])]
