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
from symrates.problem.paper import is_latex, is_plain_chain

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


#: Entries that only an inline problem takes, since a file has its own.
_INLINE = (
    *("tune", "scale", "assume", "require", "keep", "define"),
    *("goal", "constant", "recursion", "paper"),
)
#: Entries that any problem takes.
_QUESTIONS = ("cost", "target")
#: For each option that makes a claim, its key in a [[claim]].
_CLAIMED = {
    "claim": "rate",
    "at_most": "at_most",
    "value": "value",
    "claim_cost": "cost",
    "complexity": "complexity",
    "excess": "excess",
}
_ONCE = ("scale", "goal", "paper", "cost", "target", "when")
_PROBLEM_OPTIONS = (
    _repeatable("--case", "NAME", "A built-in case.", "cases", shell_complete=_complete_case),
    _repeatable("--bound", "EXPR", "The bound, or a chain, in place of a file.", "bounds"),
    _repeatable(
        "--paper", "FILE", "A .tex or .md file, for its displays and macros.", type=click.Path()
    ),
    _repeatable("--eq", "LABEL", "The display of --paper that holds the bound.", "displays"),
    _repeatable("--tune", "X", "A symbol or a schedule to choose. Repeatable."),
    _repeatable("--scale", "N", "The symbol that goes to infinity, or 1/epsilon."),
    _repeatable("--assume", "COND", "A fact about symbols that are not tuned. Repeatable."),
    _repeatable("--require", "COND", "A side condition on the tuning. Repeatable."),
    _repeatable("--keep", "K", "A symbol in which the answer is uniform. Repeatable."),
    _repeatable("--define", "NAME=EXPR", "A named part of the bound. Repeatable."),
    _repeatable("--constant", "C", "A constant, whatever it looks like. Repeatable."),
    _repeatable("--recursion", "COND", "A step or a start of a sequence. Repeatable."),
    _repeatable("--goal", "min|max", "Minimise the bound (the default), or maximise it."),
    _repeatable("--cost", "EXPR", "Among the tunings that keep the rate, minimise this."),
    _repeatable("--target", "NAME", "Give the least scale at which the bound is at most this."),
    _repeatable("--claim", "RATE", "Claim this rate. Repeatable."),
    _repeatable("--at-most", "EXPR", "Claim this inequality, with every constant counted."),
    _repeatable("--value", "EXPR", "Claim this exact optimum."),
    _repeatable("--claim-cost", "EXPR", "Claim this order of the least --cost."),
    _repeatable("--complexity", "EXPR", "Claim this order of the scale that reaches --target."),
    _repeatable("--excess", "RATE", "Claim this rate of the terms with a tuned symbol."),
    _repeatable(
        "--when", "COND", "Where the claims of the command line, or else of the chain, hold."
    ),
    _repeatable("--tuning", "NAME=EXPR", "The tuning that they claim. Repeatable."),
    _repeatable("--set", "NAME=VALUE", "Fix a symbol, exactly: r=3/4. Repeatable.", "settings"),
)
_HOW = "give a derivation file, --case NAME, --bound EXPR --tune X, or --paper FILE --eq LABEL"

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


def problem_from_words(words: list[str], paper: Any) -> Problem:
    """The problem that some options state about a paper. They may name no other file."""
    command: click.Command = click.command(add_help_option=False)(_with_options(lambda: None))
    try:
        options = command.make_context("symrates", list(words)).params
    except click.ClickException as error:
        raise InputError(shown(error.format_message())) from None
    if options["paths"]:
        stray = shown(str(options["paths"][0]))
        raise InputError(f"{stray} is no option; quote a value that has spaces, and name no file")
    if options["cases"] or options["paper"]:
        raise InputError("only options about this paper may stand here: no --case or --paper")
    return _single(_problems(options | {"paper": (paper,)}, words))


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
        context = click.get_current_context()
        problems = _problems(options, context.meta.get("arguments", []), metavar.endswith("..."))
        return callback(**select(problems), **options)

    return _with_options(run, metavar)


def _with_options(callback: Callback, metavar: str = "") -> Callback:
    paths = click.argument("paths", metavar=metavar, nargs=-1, shell_complete=_complete_problem)
    for option in (*reversed(_PROBLEM_OPTIONS), paths):
        callback = option(callback)
    return callback


def _problems(
    options: dict[str, Any], arguments: list[str], several: bool = False
) -> list[Problem]:
    """Take the problem's options out of `options`, and read the problems that they state."""
    for key in _ONCE:
        if len(options[key]) > 1:
            hint = ": list the other symbols with --keep" * (key == "scale")
            raise InputError(f"--{key} is given twice{hint}")
        options[key] = options[key][0] if options[key] else None
    inline = {key: options.pop(key) for key in _INLINE}
    inline["define"] = pairs("--define", inline["define"])
    paths, cases, bounds, displays = map(options.pop, ("paths", "cases", "bounds", "displays"))
    is_chain = not (paths or cases) and all(is_latex(x) or is_plain_chain(x) for x in bounds)
    questions = {key: options.pop(key) for key in _QUESTIONS}
    questions["claims"] = _claims(options, is_chain and bool(bounds or displays))
    values = pairs("--set", options.pop("settings"))
    if displays and inline["paper"] is None:
        raise InputError("--eq needs --paper, the file that holds the display")
    if not (bounds or displays) and inline["paper"] is not None:
        raise InputError("--paper needs --eq LABEL or --bound; `symrates scan` lists the labels")
    if not (bounds or displays) and (stray := [key for key, value in inline.items() if value]):
        raise InputError(f"--{stray[0]} goes with --bound; a file or a case has its own")
    if not (paths or cases or bounds or displays):
        if values or any(questions.values()):
            raise InputError(
                f"{'--set' if values else 'a claim, cost or target'} needs a problem: {_HOW}"
            )
        return []

    from symrates.problem.build import as_problem, assemble, fix_each, with_questions

    files = [(word, Path(word) if Path(word).is_file() else word) for word in paths]
    files += [(word, case_path(word)) for word in cases]
    found = [(word, with_questions(symrates.load(file), questions)) for word, file in files]
    entries = {key: entry for key, entry in (inline | questions).items() if entry}
    if several or not (len(bounds) == len(displays) == 1):
        found += [(word, assemble({"bound": word, **entries})) for word in bounds]
        found += [(word, assemble({"eq": word, **entries})) for word in displays]
    else:  # the display is a recursion, say, and the bound is made of its terms
        found.append((bounds[0], assemble({"bound": bounds[0], "eq": displays[0], **entries})))
    # Click keeps no order between different options and arguments.
    words = [w.partition("=")[2] if w.startswith("--") else w for w in arguments]
    found.sort(key=lambda item: words.index(item[0]) if item[0] in words else 0)
    return [as_problem(x) for x in fix_each([problem for _, problem in found], values)]


def _claims(options: dict[str, Any], is_chain: bool) -> list[dict[str, Any]]:
    """One claim for each claiming option, all with the same --when and --tuning."""
    shared = {"when": options.pop("when"), "tuning": pairs("--tuning", options.pop("tuning"))}
    shared = {key: entry for key, entry in shared.items() if entry}
    claims = [{key: text, **shared} for name, key in _CLAIMED.items() for text in options.pop(name)]
    if claims or not shared:
        return claims
    if not is_chain:
        raise InputError(f"--{next(iter(shared))} goes with a claim, such as --claim RATE")
    return [shared]  # for the claims of the chain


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
