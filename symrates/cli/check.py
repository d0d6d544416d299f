"""symrates check"""

from __future__ import annotations

import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import symrates
from symrates.cli.options import Callback, json_option, problem_options, timeout_option
from symrates.cli.output import print_result
from symrates.errors import InputError, Undecided
from symrates.problem.paper import SUFFIXES

if TYPE_CHECKING:
    from symrates.problem.model import Problem
    from symrates.results import Check


def _or_paper(callback: Callback) -> Callback:
    """Above a problem's options: a paper alone stands for the problems in its comments."""

    @functools.wraps(callback)
    def run(timeout: float, as_json: bool, **options: Any) -> None:
        paths = options["paths"]
        if len(paths) == 1 and Path(paths[0]).suffix.lower() in SUFFIXES and not options["paper"]:
            options["paths"], options["paper"] = (), paths
        given = {key for key, value in options.items() if value}
        if len(options["paper"]) != 1 or given & {"displays", "bounds"}:
            callback(timeout=timeout, as_json=as_json, **options)
        elif given != {"paper"}:
            raise InputError(
                "a paper's comments hold their own options; to check one display, add --eq LABEL"
            )
        else:
            from symrates.cli.comments import check_comments

            sys.exit(check_comments(options["paper"][0], timeout, as_json))

    return run


def exit_status(result: Check) -> int:
    verdicts = {judgement.verdict for judgement in result.claims}
    return 1 if "false" in verdicts else Undecided.exit_status if "undecided" in verdicts else 0


@click.command("check")
@_or_paper
@problem_options
@timeout_option
@json_option
def command(problem: Problem, timeout: float, as_json: bool) -> None:
    """Judge each claim as tight, loose or false.

    The claims are those of a derivation file, of --claim, and the members of a chain that follow
    its bound. If PROBLEM is a .tex or .md file, each of its `% symrates: OPTIONS` comments is run.

    The exit status is 1 if a claim is false, and otherwise 3 if one is undecided.
    """
    result = symrates.check(problem, timeout=timeout)
    print_result(result, as_json)
    sys.exit(exit_status(result))
