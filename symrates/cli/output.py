"""What commands print: one JSON object, or text for a terminal or a pipe."""

from __future__ import annotations

import json
import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from symrates.errors import SymratesError, Undecided
from symrates.problem.messages import printable

if TYPE_CHECKING:
    from symrates.render.page import Page
    from symrates.results import Check, Comparison, Derivation


def print_json(data: Mapping[str, Any]) -> None:
    """Print the command's one JSON object. An error raised after this adds no second one."""
    click.get_current_context().meta["printed_json"] = True
    click.echo(json.dumps(data, indent=2))


def print_page(page: Page) -> None:
    """Styled and fitted to the width on a terminal; plain in a pipe."""
    greek = prints_greek()
    if sys.stdout.isatty():
        from symrates.render.styled import styled

        click.echo(styled(page, greek=greek))
    else:
        click.echo(page.text(greek=greek))


def print_error(error: SymratesError) -> None:
    word = "not decided" if isinstance(error, Undecided) else "error"
    message = str(error) if str(error).startswith(word) else f"{word}: {error}"
    # The lines after the first point at a spot in a formula, so they must stay as they are.
    cause, *excerpt = map(printable, message.split("\n"))
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        cause = textwrap.fill(
            cause, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
        )
    rest = "\n".join([cause, *excerpt])[len(word) :]
    click.echo(click.style(word, fg="red", bold=True) + rest, err=True)


def print_result(
    result: Derivation | Check | Comparison, as_json: bool, error: SymratesError | None = None
) -> None:
    """Print a result, which is partial if `error` cut it short."""
    if as_json:
        from symrates.render.json import to_json

        print_json(to_json(result) | (error_json(str(error), error.exit_status) if error else {}))
    else:
        from symrates.render.terminal import page

        print_page(page(result))
        if sys.stdout.isatty() and sys.stderr.isatty():  # the page has named the gaps
            click.get_current_context().meta["error_on_screen"] = error


def error_json(message: str, status: int) -> dict[str, Any]:
    return {"error": message, "status": status}


def prints_greek() -> bool:
    return (sys.stdout.encoding or "").lower().startswith("utf")
