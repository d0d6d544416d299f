"""A Sweep as a Page, and the rows that it shares with a Simulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symrates.problem.plain import plain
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
    rows.append(verdict_row(sweep.verdict, sweep.reason))
    return Page([Fields(rows, ["Exponent of the error, ", Math("beta")])])


def estimate(value: float, interval: tuple[float, float]) -> str:
    return f"{value:.4f} +- {max((interval[1] - interval[0]) / 2, 1e-4):.4f}"


def claim_row(case: Case, beta: float) -> Row:
    """The exponent under test."""
    derived, rate = float(case.beta or 0), Math(plain(case.rate))
    if beta == derived:
        return "derived", [f"{beta:.4f} from the rate ", rate]
    return "claimed", [f"{beta:.4f} in place of {derived:.4f} from the derived rate ", rate]
