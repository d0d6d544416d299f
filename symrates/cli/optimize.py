"""symrates optimize"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import symrates
from symrates.cli.options import json_option, problem_options, settings_apart, timeout_option
from symrates.cli.output import print_json, print_page

if TYPE_CHECKING:
    from symrates.problem import Problem


@click.command("optimize")
@settings_apart
@problem_options
@click.option("--no-rule", is_flag=True, help="Leave out the asymptotic rule.")
@timeout_option
@json_option
def command(
    problem: Problem, values: dict[str, str], no_rule: bool, timeout: float, as_json: bool
) -> None:
    """Optimise the full bound at one size, under its conditions taken literally.

    Give the size and every constant with --set, as in --set n=1e6 --set s=2. At --timeout, the best
    tuning so far is printed as not proved.
    """
    from symrates.render.optimum import page, to_json

    optimum = symrates.optimize(problem, set=values, timeout=timeout, rule=not no_rule)
    if as_json:
        print_json(to_json(optimum))
    else:
        print_page(page(optimum))
