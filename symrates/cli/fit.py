"""symrates fit"""

from __future__ import annotations

import functools
import json
import os
import sys
from typing import TYPE_CHECKING, Any

import click

import symrates
from symrates.cli.options import (
    Callback,
    json_option,
    optional_problem_options,
    pairs,
    timeout_option,
)
from symrates.cli.output import print_json, print_page
from symrates.errors import InputError
from symrates.problem.messages import shown
from symrates.render.figures.saving import figure_format
from symrates.render.files import write_atomically
from symrates.render.page import Page

if TYPE_CHECKING:
    from symrates.measure.fitting import Fit
    from symrates.measure.model.result import ModelFit

#: With --model, these options describe the problem that --save writes.
_ROLES = ("tune", "scale", "require")


def _table_options_apart(callback: Callback) -> Callback:
    """Take from the problem's options those that here speak of the table or of the model."""

    @functools.wraps(callback)
    def run(**options: Any) -> Any:
        def take(name: str) -> tuple[str, ...]:
            entries, options[name] = options[name], ()
            return entries

        has_model = options["model"] is not None
        apart = {
            "columns": {} if options["bounds"] else pairs("--define", take("define")),
            "constants": pairs("--set", take("settings")) if has_model else {},
            "roles": {name: take(name) for name in _ROLES} if has_model else {},
        }
        return callback(**options, **apart)

    return run


@click.command("fit")
@click.argument("table", type=click.Path(readable=False))
@click.option("--x", metavar="COLUMN", help="The column of sizes or steps.")
@click.option("--y", metavar="COLUMN", required=True, help="The column of errors.")
@click.option("--by", metavar="COLUMN", help="Fit each value of this column apart.")
@click.option("--where", metavar="COND", multiple=True, help="Use only these rows. Repeatable.")
@click.option("--beta", metavar="B", help="The claimed exponent: error ~ size^-B.")
@click.option("--log-power", metavar="K", help="Allow for a factor log(size)^K.")
@click.option("--floor", metavar="VALUE|auto", help="Subtract or estimate an irreducible error.")
@click.option(
    "--reciprocal/--no-reciprocal",
    default=None,
    help="The size is 1/x, as for a step. The default if no x exceeds 1.",
)
@click.option("--model", metavar="FORMULA", help="Fit the constants of this formula.")
@click.option("--at", metavar="NAME=VALUE", multiple=True, help="Predict here. Repeatable.")
@click.option(
    "--save",
    metavar="FILE",
    type=click.Path(),
    help="Write the fitted model as a new derivation file, with --tune and --scale.",
)
@click.option("--confidence", default=0.95, show_default=True, help="Of the interval.")
@click.option("--decimal", metavar=".|,", help="The decimal mark, where 1,000 is ambiguous.")
@click.option("--plot", metavar="FILE", type=click.Path(), help="Draw to a .png, .pdf or .svg.")
@_table_options_apart
@optional_problem_options
@timeout_option
@json_option
def command(
    table: str,
    columns: dict[str, str],
    constants: dict[str, str],
    roles: dict[str, tuple[str, ...]],
    at: tuple[str, ...],
    save: str | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure the rate in a TABLE of sizes and errors, and judge it against --beta or a PROBLEM.

    A size may stand in many rows, one for each repeat. The status is 1 if a rate is violated.

    With --model, fit the constants and exponents of a formula instead:

    \b
        symrates fit runs.csv --y loss --model "E + A/N^alpha + B/D^beta" --define "D=C/(6*N)"
    """
    point = pairs("--at", at)
    if options["model"] is None and (point or save):
        raise InputError(f"{'--at' if point else '--save'} needs --model")
    if options["model"] is None and options["x"] is None:
        raise InputError("name the column of sizes with --x, or give a formula with --model")
    _check_saving(save, roles)
    if plot is not None:
        figure_format(plot)
    result: Any = symrates.fit(table, define=columns, set=constants, **options)
    if options["model"] is None:
        data, page = _rate_output(result)
    else:
        data, page = _model_output(result, point)
    draft = _derivation_file(result, roles) if save else ""
    if plot is not None:
        result.plot(plot)
    if save:
        write_atomically(save, draft)
    if as_json:
        print_json(data)
    else:
        print_page(page)
    if data.get("verdict") == "violated":
        sys.exit(1)


def _rate_output(result: Fit) -> tuple[dict[str, Any], Page]:
    from symrates.render.fit import page, to_json

    return to_json(result), page(result)


def _model_output(result: ModelFit, point: dict[str, str]) -> tuple[dict[str, Any], Page]:
    from symrates.render.model import page, to_json

    prediction = result.predict(point) if point else None
    blocks = [*page(result).blocks, *(page(prediction).blocks if prediction else ())]
    return to_json(result, prediction), Page(blocks)


def _check_saving(path: str | None, roles: dict[str, tuple[str, ...]]) -> None:
    if path is None:
        if stray := [name for name, entries in roles.items() if entries]:
            raise InputError(f"with --model, --{stray[0]} needs --save FILE")
    elif not roles["tune"] or len(roles["scale"]) != 1:
        raise InputError("--save needs --tune, the size to choose, and one --scale, the budget")
    elif os.path.exists(path):
        raise InputError(f"{shown(path)} already exists: choose another name")


def _derivation_file(result: ModelFit, roles: dict[str, tuple[str, ...]]) -> str:
    entries = result.entries(roles["tune"], roles["scale"][0], roles["require"])
    symrates.build_problem(**entries)  # so that only a file that can be read is written
    define = entries.pop("define", {})

    def lines(table: dict[str, Any]) -> str:  # JSON's strings and lists are TOML's too
        return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in table.items())

    return lines(entries) + (f"\n[define]\n{lines(define)}" if define else "")
