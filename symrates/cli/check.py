"""symrates check"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

import symrates
from symrates.cli.options import json_option, problem_options, timeout_option
from symrates.cli.output import print_result
from symrates.errors import Undecided

if TYPE_CHECKING:
    from symrates.problem.model import Problem


@click.command("check")
@problem_options
@timeout_option
@json_option
def command(problem: Problem, timeout: float, as_json: bool) -> None:
    """Judge each [[claim]] of a derivation file as tight, loose or false.

    The exit status is 1 if a claim is false, and otherwise 3 if one is undecided.
    """
    result = symrates.check(problem, timeout=timeout)
    print_result(result, as_json)
    verdicts = {judgement.verdict for judgement in result.claims}
    if "false" in verdicts:
        sys.exit(1)
    if "undecided" in verdicts:
        sys.exit(Undecided.exit_status)
