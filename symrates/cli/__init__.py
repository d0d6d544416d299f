"""The command line: one module per command, each exposing `command`, imported when it runs."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any, NoReturn

import click

from symrates import __version__
from symrates.cli.output import error_json, print_error, print_json
from symrates.errors import SymratesError

# Each command's summary stands here, so that --help and completion import none of them.
_COMMANDS = {
    "derive": "Find the best tuning and the rate of a bound, by case.",
    "scan": "List the displays of a paper, and how each is read.",
    "check": "Judge each claim of a derivation file or a paper.",
    "compare": "Find where each of two bounds has the better rate.",
    "optimize": "Minimise the full bound at one finite size.",
    "fit": "Measure the rate in a table of your own results.",
    "diagnose": "Estimate the exponents r and p of a data set.",
    "simulate": "Measure the rate of exact RLS, and judge the derived one.",
    "report": "Write the result and its proof as a LaTeX appendix.",
    "list": "Name the built-in cases.",
    "new": "Write a commented derivation file to start from.",
}
# As shells report a process that SIGINT or SIGPIPE ended, and EX_SOFTWARE of sysexits.h.
_INTERRUPTED, _BROKEN_PIPE, _INTERNAL_FAULT = 130, 141, 70


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, import_module(f"symrates.cli.{name}").command if name else None, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = [*args]
        with _clean_exit(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # SymPy makes many objects that live to the end; searching them for cycles, as they are
        # made and again at exit, would take a fifth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with _clean_exit(ctx):
            return super().invoke(ctx)


@contextlib.contextmanager
def _clean_exit(ctx: click.Context) -> Iterator[None]:
    """End each failure with its own status, and under --json with one JSON object."""

    def end(message: str, status: int) -> NoReturn:
        if "--json" in ctx.meta["arguments"] and not ctx.meta.get("printed_json"):
            print_json(error_json(message, status))
        sys.exit(status)

    try:
        yield
    except click.exceptions.Exit:
        raise
    except SymratesError as error:
        if error is not ctx.meta.get("error_on_screen"):
            print_error(error)
        end(str(error), error.exit_status)
    except click.ClickException as error:
        error.show()
        end(error.format_message(), SymratesError.exit_status)
    except (KeyboardInterrupt, click.Abort):
        click.echo("interrupted", err=True)
        end("interrupted", _INTERRUPTED)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_BROKEN_PIPE)
    except Exception as error:
        # Python's own status, 1, would tell a script that a claim is false.
        sys.excepthook(type(error), error, error.__traceback__)
        end(f"a fault in symrates: {error!r}", _INTERNAL_FAULT)


@click.group(
    "symrates",
    cls=_Commands,
    commands={name: click.Command(name, short_help=text) for name, text in _COMMANDS.items()},
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Try: symrates derive --case improved",
)
@click.version_option(__version__, message="symrates %(version)s")
def main() -> None:
    """The best tuning and the rate of a bound, by case, with a checked proof."""
