"""A Fit as a Page and as JSON."""

from __future__ import annotations

from typing import Any

from symrates.measure.fitting import Fit
from symrates.render import group
from symrates.render.page import Fields, Line, Math, Page, Row
from symrates.render.rows import account_json, account_rows


def to_json(fit: Fit) -> dict[str, Any]:
    groups = [group.to_json(entry) for entry in fit.groups]
    single = groups[0] if len(groups) == 1 else {"measured_beta": None, "interval": None}
    return {
        **{key: value for key, value in single.items() if key != "name"},
        "verdict": fit.verdict,
        "beta": fit.claim.beta,
        "log_power": fit.claim.log_power,
        "loglog_power": fit.claim.loglog_power,
        "size": fit.size,
        **account_json(sum(entry.rows for entry in fit.groups), fit.skipped),
        **({"groups": groups} if fit.groups[0].name else {}),
    }


def page(fit: Fit) -> Page:
    claim = fit.claim
    rows: list[Row] = [("model", _law(fit))]
    if claim.case is not None:
        from symrates.problem.plain import plain

        rows.append(
            ("derived", [Math(f"beta = {claim.beta:.4g}"), " from ", Math(plain(claim.case.rate))])
        )
    elif claim.beta is not None:
        rows.append(("claimed", [Math(f"beta = {claim.beta:.4g}")]))
    rows += account_rows(sum(entry.rows for entry in fit.groups), fit.skipped, fit.path)
    return Page([Fields(rows), *(group.fields(entry, fit.reciprocal) for entry in fit.groups)])


def _law(fit: Fit) -> Line:
    x, sign = (fit.size.removeprefix("1/"), "") if fit.reciprocal else (fit.size, "-")
    powers = {
        f"log({fit.size})": fit.claim.log_power,
        f"log(log({fit.size}))": fit.claim.loglog_power,
    }
    logs = "".join(f" * {log}^{power:.4g}" for log, power in powers.items() if power)
    if x.isascii() and x.isidentifier():
        return [f"{fit.error} ", Math(f"~ {x}^{sign}beta{logs}")]
    return [f"{fit.error} ~ ({x})^{sign}", Math("beta"), logs]
