"""symrates derive"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import symrates
from symrates.cli.options import json_option, problem_options, timeout_option
from symrates.cli.output import print_result
from symrates.errors import Undecided

if TYPE_CHECKING:
    from symrates.problem.model import Problem


@click.command("derive")
@problem_options
@click.option("--plot", metavar="FILE", type=click.Path(), help="Draw to a .png, .pdf or .svg.")
@timeout_option
@json_option
def command(problem: Problem, plot: str | None, timeout: float, as_json: bool) -> None:
    """Find the best tuning and the rate of a bound, by case on its parameters.

    PROBLEM is a derivation file. Or name a built-in case, or give the bound inline:

    \b
      symrates derive --case improved --set p=2
      symrates derive --bound "h^(2*s) + 1/(n*h)" --tune h --scale n
    """
    if plot is not None:
        from symrates.render.phases import check_drawable

        check_drawable(problem, plot)
    try:
        derivation = symrates.derive(problem, timeout=timeout)
    except Undecided as error:
        if error.derivation is not None:
            print_result(error.derivation, as_json, error)
            if plot is not None and error.derivation.cases:
                symrates.plot(error.derivation, plot)
        raise
    print_result(derivation, as_json)
    if plot is not None:
        symrates.plot(derivation, plot)
