"""Options that commands share.

    @click.command()
    @problem_options       # PROBLEM, --case, --bound ..., --set  ->  problem
    @timeout_option        # --timeout                            ->  timeout
    @json_option           # --json                               ->  as_json
    def command(problem, timeout, as_json): ...

A command prints through `symrates.cli.output`. It lets a SymratesError pass: the shell prints it,
as JSON too, and exits with its status. For status 1 it calls `sys.exit(1)` after printing.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

import symrates
from symrates.errors import InputError
from symrates.problem.cases import case_names, case_path
from symrates.problem.messages import shown

if TYPE_CHECKING:
    from symrates.problem.model import Problem

Callback = Callable[..., Any]


def _complete_case(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in case_names() if name.startswith(start)]


def _complete_problem(
    ctx: click.Context, param: click.Parameter, start: str
) -> list[CompletionItem]:
    files = [CompletionItem(start, type="file")]
    if not start or "/" in start or any(p.name.startswith(start) for p in Path().iterdir()):
        return files
    return _complete_case(ctx, param, start) or files


def _repeatable(flag: str, metavar: str, text: str, *name: str, **more: Any) -> Callback:
    return click.option(flag, *name, metavar=metavar, multiple=True, help=text, **more)


_INLINE = ("tune", "scale", "assume", "require", "keep", "define")
_PROBLEM_OPTIONS = (
    _repeatable("--case", "NAME", "A built-in case.", "cases", shell_complete=_complete_case),
    _repeatable("--bound", "EXPR", "The bound to minimise, in place of a file.", "bounds"),
    _repeatable("--tune", "X", "A symbol chosen to minimise the bound. Repeatable."),
    _repeatable("--scale", "N", "The symbol that goes to infinity, or 1/epsilon."),
    _repeatable("--assume", "COND", "A fact about symbols that are not tuned. Repeatable."),
    _repeatable("--require", "COND", "A side condition on the tuning. Repeatable."),
    _repeatable("--keep", "K", "A symbol in which the answer is uniform. Repeatable."),
    _repeatable("--define", "NAME=EXPR", "A named part of the bound. Repeatable."),
    _repeatable("--set", "NAME=VALUE", "Fix a symbol, exactly: r=3/4. Repeatable.", "settings"),
)
_HOW = "give a derivation file, --case NAME, or --bound EXPR --tune X --scale N"

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def _seconds(ctx: click.Context, param: click.Parameter, seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise click.BadParameter("give a positive number of seconds")
    return seconds


timeout_option = click.option(
    "--timeout",
    type=float,
    default=30,
    callback=_seconds,
    metavar="SECONDS",
    show_default=True,
    help="Stop with status 3 after this long.",
)


def _sizes(ctx: click.Context, param: click.Parameter, text: str | None) -> list[float] | None:
    """A list, or FIRST..LAST with about one size for each doubling."""
    if text is None:
        return None
    try:
        if ".." not in text:
            return [float(part) for part in text.split(",")]
        first, last = map(float, text.split(".."))
        steps = min(max(2, round(math.log2(last / first))), 60)
        return [round(first * (last / first) ** (step / steps)) for step in range(steps + 1)]
    except (ValueError, ArithmeticError):
        raise click.BadParameter(
            "expected a range, as in 1e3..1e8, or a list: 500,2000,8000"
        ) from None


sizes_option = click.option(
    "--sizes", metavar="SIZES", callback=_sizes, help="To simulate: 1e3..1e8, or 500,2000,8000."
)


def problem_options(callback: Callback) -> Callback:
    """Exactly one problem, passed as `problem`."""
    return _with_problems(callback, "[PROBLEM]", lambda found: {"problem": _single(found)})


def optional_problem_options(callback: Callback) -> Callback:
    """At most one problem, passed as `problem`, which is None if there is none."""
    return _with_problems(
        callback, "[PROBLEM]", lambda found: {"problem": _single(found) if found else None}
    )


def problems_options(callback: Callback) -> Callback:
    """One or more problems, passed as `problems` in the order of the command line."""
    return _with_problems(callback, "[PROBLEM]...", lambda found: {"problems": _some(found)})


def settings_apart(callback: Callback) -> Callback:
    """Above a problem's options: pass --set on as `values`, and leave the problem as it is."""

    @functools.wraps(callback)
    def run(settings: tuple[str, ...], **options: Any) -> Any:
        return callback(settings=(), values=pairs("--set", settings), **options)

    return run


def _some(problems: list[Problem]) -> list[Problem]:
    if not problems:
        raise InputError(f"no problem is given: {_HOW}")
    return problems


def _single(problems: list[Problem]) -> Problem:
    if len(_some(problems)) > 1:
        raise InputError(f"this command takes one problem, not {len(problems)}: {_HOW}")
    return problems[0]


def _with_problems(
    callback: Callback, metavar: str, select: Callable[[list[Problem]], dict[str, Any]]
) -> Callback:
    @functools.wraps(callback)
    def run(**options: Any) -> Any:
        inline = {key: options.pop(key) for key in _INLINE}
        problems = _read(options.pop("paths"), options.pop("cases"), options.pop("bounds"), inline)
        problems = _fixed(problems, pairs("--set", options.pop("settings")))
        return callback(**select(problems), **options)

    paths = click.argument("paths", metavar=metavar, nargs=-1, shell_complete=_complete_problem)
    decorated: Callback = run
    for option in (*reversed(_PROBLEM_OPTIONS), paths):
        decorated = option(decorated)
    return decorated


def _read(
    paths: Iterable[str], cases: Iterable[str], bounds: Iterable[str], inline: dict[str, Any]
) -> list[Problem]:
    if not bounds and (stray := [key for key, value in inline.items() if value]):
        raise InputError(f"--{stray[0]} goes with --bound; a file or a case has its own")
    if bounds and not inline["tune"]:
        raise InputError("--bound needs --tune, the symbol to choose")
    if len(inline["scale"]) > 1:
        raise InputError("--scale is given twice: list the other symbols with --keep")
    inline["scale"] = inline["scale"][0] if inline["scale"] else None
    inline["define"] = pairs("--define", inline["define"])

    found = [(word, symrates.load(Path(word) if Path(word).is_file() else word)) for word in paths]
    found += [(word, symrates.load(case_path(word))) for word in cases]
    found += [(word, symrates.build_problem(word, **inline)) for word in bounds]
    # Click keeps no order between different options and arguments.
    words = [w.partition("=")[2] if w.startswith("--") else w for w in _arguments()]
    found.sort(key=lambda item: words.index(item[0]) if item[0] in words else 0)
    return [problem for _, problem in found]


def _arguments() -> list[str]:
    return click.get_current_context().meta.get("arguments", [])


def _fixed(problems: list[Problem], values: dict[str, str]) -> list[Problem]:
    if not values:
        return problems
    if not problems:
        raise InputError(f"--set needs a problem: {_HOW}")
    from symrates.problem.build import fix_each

    return fix_each(problems, values)


def pairs(flag: str, entries: Iterable[str]) -> dict[str, str]:
    """The entries of a repeatable NAME=VALUE option."""
    values: dict[str, str] = {}
    for entry in entries:
        name, equals, value = (part.strip() for part in entry.partition("="))
        if not (name and equals and value):
            raise InputError(f"{flag} {shown(entry)}: expected NAME=VALUE, such as r=3/4")
        if values.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {shown(name)} two values")
    return values
