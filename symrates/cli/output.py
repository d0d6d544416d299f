"""What commands print: one JSON object, or text for a terminal or a pipe."""

from __future__ import annotations

import contextlib
import io
import json
import os
import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from symrates.cli import backstop
from symrates.errors import SymratesError, Undecided
from symrates.problem.messages import printable

if TYPE_CHECKING:
    from symrates.render.page import Page
    from symrates.results import Check, Comparison, Derivation


class OutputLost(SymratesError):
    pass


class _StandardOutput(io.FileIO):
    is_lost = False

    def write(self, data: Any) -> int:
        if self.is_lost:  # Python flushes once more as it exits
            return len(data)
        try:
            with backstop.writing():
                return super().write(data)
        except OSError as error:
            self.is_lost = True
            if isinstance(error, BrokenPipeError):
                raise
            raise OutputLost(f"cannot write to standard output: {error.strerror}") from None


def guard_standard_output() -> None:
    """Make a full or closed standard output an error of its own, apart from other OSErrors."""
    if sys.stdout is None:  # Nothing can be written to a descriptor that is open for reading.
        descriptor, encoding = os.open(os.devnull, os.O_RDONLY), "utf-8"
    elif id(sys.stdout) == id(sys.__stdout__) and not (os.name == "nt" and sys.stdout.isatty()):
        descriptor, encoding = sys.stdout.fileno(), sys.stdout.encoding
    else:
        return
    raw = _StandardOutput(descriptor, "w", closefd=False)
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), encoding, line_buffering=True)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def print_failure(cause: BaseException, status: int, as_json: bool) -> None:
    """On standard error, and as JSON. If those cannot be written, the status must still stand."""
    if isinstance(cause, click.ClickException):
        message = cause.format_message()
    elif status == backstop.INTERNAL_FAULT:
        message = f"a fault in symrates: {cause!r}"
    else:
        message = "interrupted" if status == backstop.INTERRUPTED else str(cause)
    with contextlib.suppress(OSError):
        if isinstance(cause, SymratesError):
            print_error(cause)
        elif isinstance(cause, click.ClickException):
            cause.show()
        elif cause.__traceback__ and status == backstop.INTERNAL_FAULT:
            sys.excepthook(type(cause), cause, cause.__traceback__)
        else:
            click.echo(message, err=True)
    if as_json:
        with contextlib.suppress(OSError, OutputLost):
            click.echo(json.dumps(error_json(message, status), indent=2))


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
