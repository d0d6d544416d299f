"""The command line: one module per command, each exposing `command`, imported when it runs."""

from __future__ import annotations

import atexit
import contextlib
import copy
import gc
import io
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import click
from click.core import ParameterSource

from symrates import __version__
from symrates.cli import backstop
from symrates.cli.output import guard_standard_output, print_failure
from symrates.collector import PATIENCE
from symrates.errors import SymratesError, Undecided

# Each command's summary stands here, so that --help and completion import none of them.
_COMMANDS = {
    "derive": "Find the best tuning and the rate of a bound, by case.",
    "scan": "List the displays of a paper, and how each is read.",
    "check": "Judge each claim of a derivation file or a paper.",
    "compare": "Find where each of two bounds has the better rate.",
    "optimize": "Optimise the full bound at one finite size.",
    "fit": "Measure the rate in a table of your own results.",
    "diagnose": "Estimate the exponents r and p of a data set.",
    "simulate": "Measure the rate of exact RLS, and judge the derived one.",
    "report": "Write the result and its proof as a LaTeX appendix.",
    "list": "Name the built-in cases.",
    "new": "Write a commented derivation file to start from.",
}
#: These may take long with good reason, so only a --timeout that is typed limits all of their work.
_LONG_RUNNING = {"fit", "diagnose", "simulate", "report"}
#: As shells report a process that SIGPIPE ended.
_BROKEN_PIPE = 141


class _Commands(click.Group):
    def __call__(self, *args: Any, **options: Any) -> Any:
        """Run as a program. Given arguments of its own, it is part of someone else's process."""
        if not args and "args" not in options:
            guard_standard_output()
            backstop.watch(lambda cause, has_printed: _report(cause, sys.argv, has_printed))
        # On Windows, Click would take the formula h*n for a pattern of file names.
        return self.main(*args, **{"windows_expand_args": False, **options})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        if name is None:
            return name, None, rest
        command = copy.copy(import_module(f"symrates.cli.{name}").command)
        command.callback = _within_timeout(command.callback, name)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = [*args]
        with _clean_exit(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # What SymPy makes as it is imported lives to the end too, and need not be searched at exit.
        gc.set_threshold(PATIENCE)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with _clean_exit(ctx):
            return super().invoke(ctx)


def _within_timeout(callback: Callable[..., Any], name: str) -> Callable[..., Any]:
    def run(**options: Any) -> Any:
        source = click.get_current_context().get_parameter_source("timeout")
        is_typed = source is ParameterSource.COMMANDLINE
        if (options.get("timeout") or 0) > 0 and (is_typed or name not in _LONG_RUNNING):
            backstop.limit(options["timeout"])
        return callback(**options)

    return run


def _report(cause: BaseException, arguments: list[str], has_printed: bool) -> int:
    """Say why the command failed, under --json with one JSON object too. Return the status."""
    if isinstance(cause, backstop.TimeIsUp):
        cause = Undecided("out of time; raise the timeout")
    if isinstance(cause, SymratesError):
        status = cause.exit_status
    elif isinstance(cause, click.ClickException):
        status = SymratesError.exit_status
    elif isinstance(cause, KeyboardInterrupt | click.Abort):
        status = backstop.INTERRUPTED
    else:
        # Python's own status, 1, would tell a script that a claim is false.
        status = backstop.INTERNAL_FAULT
    print_failure(cause, status, as_json="--json" in arguments and not has_printed)
    return status


@contextlib.contextmanager
def _clean_exit(ctx: click.Context) -> Iterator[None]:
    """End each failure with its own status."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except BrokenPipeError:
        sys.exit(_BROKEN_PIPE)
    except (Exception, KeyboardInterrupt, backstop.TimeIsUp) as cause:
        with backstop.ending():
            if cause is ctx.meta.get("error_on_screen"):
                sys.exit(ctx.meta["error_on_screen"].exit_status)
            sys.exit(_report(cause, ctx.meta["arguments"], bool(ctx.meta.get("printed_json"))))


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
