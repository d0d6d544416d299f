"""symrates diagnose"""

from __future__ import annotations

from typing import Any

import click

import symrates
from symrates.cli.options import json_option
from symrates.cli.output import print_json, print_page
from symrates.render.figures.saving import figure_format


@click.command("diagnose")
@click.argument("table", type=click.Path(readable=False))
@click.option("--y", metavar="COLUMN", required=True, help="The column of targets.")
@click.option(
    "--x", metavar="COLUMN", multiple=True, help="An input, in place of all others. Repeatable."
)
@click.option(
    "--kernel",
    default="rbf",
    metavar="K",
    show_default=True,
    help="As in scikit-learn: rbf, laplacian, poly, linear, cosine, chi2, precomputed, ...",
)
@click.option("--gamma", type=float, metavar="G", help="Of the kernel; by default, from the data.")
@click.option("--degree", type=int, metavar="D", help="Of the kernel poly; by default 3.")
@click.option("--coef0", type=float, metavar="C", help="Of poly and sigmoid; by default 1.")
@click.option("--standardize", is_flag=True, help="Give each input mean 0 and variance 1.")
@click.option(
    "--sample", default=2000, metavar="N", show_default=True, help="Estimate from so many rows."
)
@click.option("--seed", default=0, metavar="S", show_default=True, help="Fixes the subsamples.")
@click.option("--decimal", metavar=".|,", help="The decimal mark, where 1,000 is ambiguous.")
@click.option("--plot", metavar="FILE", type=click.Path(), help="Draw to a .png, .pdf or .svg.")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Stop with status 3 after this long."
)
@json_option
def command(
    table: str, x: tuple[str, ...], plot: str | None, as_json: bool, **options: Any
) -> None:
    """Estimate the smoothness r and the eigenvalue decay p of the data in a TABLE.

    They give the rate of regularized least squares, its best lambda and its learning curve, which
    is held against exact RLS on subsamples.
    """
    if plot is not None:
        figure_format(plot)
    diagnosis = symrates.diagnose(table, x=x or None, **options)
    from symrates.render.diagnosis import page, to_json

    if plot is not None:
        diagnosis.plot(plot)
    if as_json:
        print_json(to_json(diagnosis))
    else:
        print_page(page(diagnosis))
