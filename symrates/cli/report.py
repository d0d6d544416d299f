"""symrates report"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

import symrates
from symrates.cli.options import (
    json_option,
    pairs,
    problems_options,
    settings_apart,
    sizes_option,
)
from symrates.cli.output import print_json
from symrates.errors import Undecided
from symrates.problem.messages import printable

if TYPE_CHECKING:
    from symrates.appendix.findings import Findings
    from symrates.problem import Problem


@click.command("report")
@settings_apart
@problems_options
@click.option(
    "-o", "--output", required=True, metavar="FILE", type=click.Path(), help="A .tex or a .pdf."
)
@click.option("--fragment", is_flag=True, help="Write a file to \\input, with no preamble.")
@click.option("--brief", is_flag=True, help="Only a corollary and the proof of its upper bound.")
@click.option("--width", type=float, metavar="EM", help="Of a line: about 23 in two columns.")
@click.option("--theorem", metavar="NAME", help="The environment of the result, such as lemma.")
@click.option("--templates", metavar="DIR", type=click.Path(), help="Templates of your own.")
@click.option("--figures/--no-figures", default=True, help="Include pictures (the default).")
@click.option("--simulate", is_flag=True, help="Add a numerical check against exact RLS.")
@click.option(
    "--at", multiple=True, metavar="NAME=VALUE", help="Simulate here; r=3/4 and p=2 by default."
)
@sizes_option
@click.option("--seed", default=0, metavar="S", show_default=True, help="Of the simulation.")
@click.option("--jobs", default=1, metavar="J", show_default=True, help="Its processes.")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="For all problems; else 30 s for each."
)
@json_option
def command(
    problems: list[Problem],
    values: dict[str, str],
    at: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Write an appendix in LaTeX: each bound, its rate by case, the proof and the claims.

    The appendix is written whatever it finds. The exit status is then 1 if a claim is false or a
    rate is violated, and otherwise 3 if something is undecided.

    \b
      symrates report my-bound.toml -o appendix.tex --fragment
      symrates report basic improved --simulate -o talk.pdf
    """
    report = symrates.report(problems, set=values, at=pairs("--at", at), **options)
    if as_json:
        files = [str(path) for path in report.files]
        print_json({"files": files, "problems": [*map(_json, report.findings)]})
    else:
        click.echo("\n".join(printable(f"wrote {path}") for path in report.files))
    for number, findings in enumerate(report.findings, 1):
        name = findings.derivation.problem.name or f"problem {number}"
        for remark in _remarks(findings):
            click.echo(printable(f"{name}: {remark}"), err=True)
    if any(findings.is_refuted for findings in report.findings):
        sys.exit(1)
    if not all(findings.is_complete for findings in report.findings):
        sys.exit(Undecided.exit_status)


def _remarks(findings: Findings) -> list[str]:
    """What the author must know before pasting the appendix in."""
    from symrates.engine.derive import reason_for

    remarks = [*filter(None, [reason_for(findings.derivation)])]
    remarks += [
        f"claim {number} is {claim.verdict}"
        for number, claim in enumerate(findings.claims, 1)
        if claim.verdict != "tight"
    ]
    if findings.simulation and findings.simulation.verdict in ("violated", "inconclusive"):
        remarks.append(f"simulation: {findings.simulation.verdict}: {findings.simulation.reason}")
    return remarks


def _json(findings: Findings) -> dict[str, Any]:
    from symrates.render.json import to_json
    from symrates.results import Check

    data = to_json(Check(findings.derivation, findings.claims))
    if findings.simulation:
        from symrates.render import simulation

        data["simulation"] = simulation.to_json(findings.simulation)
    return data
