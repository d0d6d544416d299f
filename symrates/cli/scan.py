"""symrates scan"""

from __future__ import annotations

import click

import symrates
from symrates.cli.options import json_option, timeout_option
from symrates.cli.output import print_json, print_page


@click.command("scan")
@click.argument("paper", type=click.Path())
@timeout_option
@json_option
def command(paper: str, timeout: float, as_json: bool) -> None:
    """List the displays of a .tex or .md file, and how each is read.

    Each entry starts with what --eq takes to name it. Of a chain, the last member with two terms
    is shown; `derive` takes the last one that holds a tuned symbol.
    """
    from symrates.render.scan import page, to_json

    result = symrates.scan(paper)
    if as_json:
        print_json(to_json(result))
    else:
        print_page(page(result))
