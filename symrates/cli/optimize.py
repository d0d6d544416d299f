"""symrates optimize"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

import symrates
from symrates.cli.options import Callback, _pairs, json_option, problem_options, timeout_option
from symrates.cli.output import print_json, print_page

if TYPE_CHECKING:
    from symrates.problem import Problem


def _settings_apart(callback: Callback) -> Callback:
    """Hand --set on as `values`: `optimize` keeps the size out of the formulas."""

    @functools.wraps(callback)
    def run(settings: tuple[str, ...], **options: Any) -> Any:
        return callback(settings=(), values=_pairs("--set", settings), **options)

    return run


@click.command("optimize")
@_settings_apart
@problem_options
@click.option("--no-rule", is_flag=True, help="Leave out the asymptotic rule.")
@timeout_option
@json_option
def command(
    problem: Problem, values: dict[str, str], no_rule: bool, timeout: float, as_json: bool
) -> None:
    """Minimise the full bound at one size, under its conditions taken literally.

    Give the size and every constant with --set, as in --set n=1e6 --set s=2. --timeout limits
    only the derivation of the asymptotic rule, without which the optimum is still printed.
    """
    from symrates.render.optimum import page, to_json

    optimum = symrates.optimize(problem, set=values, timeout=0 if no_rule else timeout)
    if as_json:
        print_json(to_json(optimum))
    else:
        print_page(page(optimum))
