"""symrates compare"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import symrates
from symrates.cli.options import json_option, problems_options, timeout_option
from symrates.cli.output import print_result
from symrates.errors import InputError

if TYPE_CHECKING:
    from symrates.problem.model import Problem


@click.command("compare")
@problems_options
@timeout_option
@json_option
def command(problems: list[Problem], timeout: float, as_json: bool) -> None:
    """Find where each of two bounds has the better rate.

    Each PROBLEM is a derivation file or a built-in case. Or give --bound twice:

    \b
      symrates compare basic improved
      symrates compare --bound "h + 1/(n*h)" --bound "h^s + 1/(n*h)" --tune h --scale n
    """
    if len(problems) != 2:
        raise InputError(f"compare takes two problems, not {len(problems)}")
    print_result(symrates.compare(*problems, timeout=timeout), as_json)
