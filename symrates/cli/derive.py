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
@timeout_option
@json_option
def command(problem: Problem, timeout: float, as_json: bool) -> None:
    """Find the best tuning and the rate of a bound, by case on its parameters.

    PROBLEM is a derivation file. Or name a built-in case, or give the bound inline:

    \b
      symrates derive --case improved --set p=2
      symrates derive --bound "h^(2*s) + 1/(n*h)" --tune h --scale n
    """
    try:
        derivation = symrates.derive(problem, timeout=timeout)
    except Undecided as error:
        if error.derivation is not None:
            print_result(error.derivation, as_json, error)
        raise
    print_result(derivation, as_json)
