"""symrates derive"""

from __future__ import annotations

import shutil
import sys
from typing import TYPE_CHECKING

import click

import symrates
from symrates.cli.options import json_option, problem_options, timeout_option
from symrates.cli.output import error_json, print_json, print_result, prints_greek
from symrates.errors import Undecided

if TYPE_CHECKING:
    from symrates.problem.model import Problem
    from symrates.results import Derivation


@click.command("derive")
@problem_options
@click.option("--plot", metavar="FILE", type=click.Path(), help="Draw to a .png, .pdf or .svg.")
@click.option("--proof", is_flag=True, help="Print the proof of each case.")
@click.option("--explicit", is_flag=True, help="Add the inequality with all its constants.")
@timeout_option
@json_option
def command(
    problem: Problem, plot: str | None, proof: bool, explicit: bool, timeout: float, as_json: bool
) -> None:
    """Find the best tuning and the rate of a bound, by case on its parameters.

    PROBLEM is a derivation file. Or name a built-in case, or give the bound inline:

    \b
      symrates derive --case improved --set p=2
      symrates derive --bound "h^(2*s) + 1/(n*h)" --tune h --scale n
    """
    if plot is not None:
        from symrates.render.figures.phases import check_drawable

        check_drawable(problem, plot)
    try:
        derivation = symrates.derive(
            problem, explicit=explicit or (not as_json and "short"), timeout=timeout
        )
    except Undecided as error:
        if error.derivation is not None:
            _print(error.derivation, proof, as_json, error)
            if plot is not None and error.derivation.cases:
                symrates.plot(error.derivation, plot)
        raise
    _print(derivation, proof, as_json)
    if plot is not None:
        symrates.plot(derivation, plot)


def _print(
    derivation: Derivation, proof: bool, as_json: bool, error: Undecided | None = None
) -> None:
    if not (proof and derivation.cases):
        print_result(derivation, as_json, error)
        return
    from symrates.render.json import to_json
    from symrates.render.proof.terminal import case_proofs, proof_text

    if as_json:
        data = to_json(derivation)
        for case, text in zip(data["cases"], case_proofs(derivation), strict=True):
            case["proof"] = text
        print_json(data | (error_json(str(error), error.exit_status) if error else {}))
        return
    print_result(derivation, as_json, error)
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 100
    click.echo("\n" + proof_text(derivation, greek=prints_greek(), width=width))
