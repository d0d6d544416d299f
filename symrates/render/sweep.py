"""A Sweep as a Page, and the rows that it shares with a Simulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symrates.problem.plain import plain
from symrates.render.group import floor_row, orders_row
from symrates.render.page import Fields, Math, Page, Row, Strong, verdict_row

if TYPE_CHECKING:
    from symrates.measure.sweep import Sweep
    from symrates.results import Case


def page(sweep: Sweep) -> Page:
    measured = estimate(sweep.measured_beta, sweep.interval)
    rows = [
        claim_row(sweep.case, sweep.beta),
        ("measured", [Strong(measured), " at the derived tuning"]),
    ]
    if best := sweep.best:
        rows.append(
            ("best", [estimate(best.slope.beta, best.slope.interval), " at the best tuning"])
        )
    slope, floor = sweep.derived.slope, sweep.derived.rate.floor
    if not slope.curve.scatters:
        rows.append(orders_row(slope))
    if floor:
        rows.append(floor_row(floor))
    if slope.shape != "settling" and slope.window != (sweep.sizes[0], sweep.sizes[-1]):
        rows.append(("sizes", ["{:.6g} to {:.6g} were used".format(*slope.window)]))
    rows.append(verdict_row(sweep.verdict, sweep.reason))
    if sweep.derived.rate.may_have_floor:
        hint = 'floor=VALUE subtracts a known floor, which may be 0; floor="auto" estimates it'
        rows.append(("", [hint]))
    return Page([Fields(rows, ["Exponent of the error, ", Math("beta")])])


def estimate(value: float, interval: tuple[float, float]) -> str:
    return f"{value:.4f} +- {max(interval[1] - value, value - interval[0], 1e-4):.4f}"


def claim_row(case: Case, beta: float) -> Row:
    """The exponent under test."""
    derived, rate = float(case.beta or 0), Math(plain(case.rate))
    if beta == derived:
        return "derived", [f"{beta:.4f} from the rate ", rate]
    return "claimed", [f"{beta:.4f} in place of {derived:.4f} from the derived rate ", rate]
