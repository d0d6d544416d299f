"""symrates list"""

from __future__ import annotations

import click

from symrates.cli.options import json_option
from symrates.cli.output import print_json, print_page
from symrates.problem.cases import case_titles
from symrates.render.page import Fields, Page


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """Name the built-in cases. Any command takes one as --case NAME."""
    titles = case_titles()
    if as_json:
        print_json({"cases": [{"name": name, "title": title} for name, title in titles.items()]})
    else:
        print_page(Page([Fields([(name, [title]) for name, title in titles.items()])]))
