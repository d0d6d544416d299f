"""symrates new"""

from __future__ import annotations

import shlex

import click

import symrates
from symrates.cli.options import json_option
from symrates.cli.output import print_json


@click.command("new")
@click.argument("file", type=click.Path(readable=False))
@json_option
def command(file: str, as_json: bool) -> None:
    """Write a commented derivation file to start from. FILE must not exist yet."""
    symrates.new(file)
    if as_json:
        print_json({"file": file})
    else:
        name = click.format_filename(file)
        click.echo(
            f"Wrote {name}. Put your bound in it, then run: symrates derive {shlex.quote(name)}"
        )
