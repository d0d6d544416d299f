"""symrates fit"""

from __future__ import annotations

import sys
from typing import Any

import click

import symrates
from symrates.cli.options import json_option, optional_problem_options, timeout_option
from symrates.cli.output import print_json, print_page
from symrates.render.figures.saving import figure_format


@click.command("fit")
@click.argument("table", type=click.Path(readable=False))
@click.option("--x", metavar="COLUMN", required=True, help="The column of sizes.")
@click.option("--y", metavar="COLUMN", required=True, help="The column of errors.")
@click.option("--by", metavar="COLUMN", help="Fit each value of this column apart.")
@click.option("--beta", metavar="B", help="The claimed exponent: error ~ size^-B.")
@click.option("--log-power", metavar="K", help="Allow for a factor log(size)^K.")
@click.option("--floor", metavar="VALUE|auto", help="Subtract or estimate an irreducible error.")
@click.option(
    "--reciprocal/--no-reciprocal",
    default=None,
    help="The size is 1/x, as for a step or a tolerance.",
)
@click.option("--confidence", default=0.95, show_default=True, help="Of the interval.")
@click.option("--decimal", metavar=".|,", help="The decimal mark, where 1,000 is ambiguous.")
@click.option("--plot", metavar="FILE", type=click.Path(), help="Draw to a .png, .pdf or .svg.")
@optional_problem_options
@timeout_option
@json_option
def command(table: str, plot: str | None, as_json: bool, **options: Any) -> None:
    """Measure the rate in a TABLE of sizes and errors, and judge it against --beta or a PROBLEM.

    A size may stand in many rows, one for each repeat. The status is 1 if a rate is violated.
    """
    from symrates.render.fit import page, to_json

    if plot is not None:
        figure_format(plot)
    result = symrates.fit(table, **options)
    if plot is not None:
        result.plot(plot)
    if as_json:
        print_json(to_json(result))
    else:
        print_page(page(result))
    if result.verdict == "violated":
        sys.exit(1)
