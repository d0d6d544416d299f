"""Problems from strings or SymPy objects: read the entries, settle signs, then give roles."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.problem import paper as papers
from symrates.problem.cases import case_names
from symrates.problem.entries import listed, read_entries, read_questions, read_values, split_names
from symrates.problem.euler import with_euler
from symrates.problem.even_powers import with_even_powers
from symrates.problem.hidden import with_hidden_constants
from symrates.problem.messages import KeyedError, closest, shown, suggestion
from symrates.problem.model import Problem, key_of
from symrates.problem.names import HYPERBOLIC
from symrates.problem.nodes import renamed
from symrates.problem.operators import BigO, Polylog
from symrates.problem.quantities import as_identifier, with_quantities
from symrates.problem.reading import Reader
from symrates.problem.roles import check_questions, check_roles, complete, measure
from symrates.problem.scopes import (
    with_names_in_scope,
    with_running_index,
    with_signed_indices,
    without_needless_arguments,
)
from symrates.problem.signs import with_infinity, with_signs

#: The keys of a derivation file that describe its problem.
KEYS = (
    *("bound", "tune", "scale", "assume", "require", "keep", "define", "title", "source", "claim"),
    *("latex", "goal", "cost", "target", "constant", "recursion", "paper", "eq"),
)
#: What may be asked of a problem that is already made.
_QUESTIONS = ("claims", "cost", "target")


def build_problem(bound: Any = None, **entries: Any) -> Problem:
    """A Problem from the entries of a derivation file, each a string or a SymPy object.

    Each key of a file is a keyword, and a single item may stand for a list. `set` fixes symbols, as
    `fix` does. `claim`, or `claims`, takes rates, or tables like a file's [[claim]].
    """
    return _beyond_doubt(assemble({"bound": bound, **entries}))


def assemble(given: Mapping[str, Any]) -> Problem:
    """What `build_problem` makes, before it refuses a problem with doubts."""
    entries = papers.read_entries(_with_identifiers(_by_keyword(given)))
    if entries.get("bound") is None:
        raise KeyedError(("bound",), 'missing: add a line such as bound = "h^2 + 1/(n*h)"')
    reader = Reader()
    problem = read_entries(reader, entries)
    paper = given.get("paper")
    problem = replace(
        problem,
        doubts={**entries.get("doubts", {}), **reader.doubts},
        paper=Path(paper).absolute() if isinstance(paper, str | os.PathLike) else None,
    )
    problem = without_needless_arguments(problem)
    if "e" not in reader.own and "e" not in map(str, entries.get("set") or ()):
        problem = with_euler(problem)
    measure(problem)
    problem = with_quantities(problem, reader.vocabulary.quantities)
    problem = with_names_in_scope(with_running_index(problem))
    problem = with_infinity(problem)
    check_roles(problem)
    _check_hyperbolic(problem, reader)
    problem = with_signed_indices(with_signs(with_hidden_constants(problem), reader.own))
    problem = with_even_powers(problem)
    return fix(problem, entries["set"]) if entries.get("set") else complete(problem)


def _check_hyperbolic(problem: Problem, reader: Reader) -> None:
    r"""The name that LaTeX makes of `\sinh(a)` would be unrelated to a plain `sinh(a)`."""
    for name in sorted(problem.quantities.keys() - {x.name for x in problem.define}):
        for function, held in reader.vocabulary.hyperbolic:
            if name.startswith(f"{function}_") and all(f"_{x}_" in f"{name}_" for x in held):
                raise InputError(
                    f"{problem.quantities[name]} in LaTeX is only a name, and in plain text a "
                    f"function: write {name}, or give --define '{name}={function}(...)'"
                )


def _by_keyword(given: Mapping[str, Any]) -> dict[str, Any]:
    for key in given:
        if key not in (*KEYS, "claims", "set", "format"):
            raise KeyedError((key,), f"unknown key{suggestion(key, (*KEYS, 'set'), 'keys')}")
    # A generator could be read only once.
    entries = {
        k: list(x) if isinstance(x, Iterator) else x for k, x in given.items() if k != "claim"
    }
    claims = [*listed(given.get("claims")), *listed(given.get("claim"))]
    entries["claims"] = [{"rate": c} if isinstance(c, str | sp.Expr) else c for c in claims]
    return entries


def _with_identifiers(entries: dict[str, Any]) -> dict[str, Any]:
    """Let `keep = "|S|"` name the quantity that a LaTeX formula holds."""
    for key in ("keep", "constant"):
        entries[key] = [as_identifier(name) for name in split_names(entries.get(key))]
    if isinstance(entries.get("set"), Mapping):
        entries["set"] = {as_identifier(name): value for name, value in entries["set"].items()}
    return entries


def as_problem(bound: Any = None, **entries: Any) -> Problem:
    """The Problem that a command works on.

    `bound` is a Problem, a built-in case's name, a derivation file's path, or what `build_problem`
    takes. The first three have their own entries, and take only set, claim, cost and target.
    """
    given = {key: entry for key, entry in entries.items() if not _is_blank(entry)}
    if _names_a_file(bound, given):
        from symrates.problem.files import load

        bound = load(bound)
    if not isinstance(bound, Problem):
        return build_problem(bound, **given)
    given = _by_keyword(given)
    values = given.pop("set", None)
    if own := [key for key in given if key not in _QUESTIONS]:
        raise InputError(
            f"a Problem has its own {own[0]}: only set=, claim=, cost= and target= may go with it"
        )
    bound = with_questions(bound, given)
    return _beyond_doubt(fix(bound, values) if values else bound)


def _is_blank(entry: Any) -> bool:
    return entry is None or (isinstance(entry, str | list | tuple | Mapping) and not entry)


def _names_a_file(bound: Any, given: Mapping[str, Any]) -> bool:
    """With `tune`, a word is a bound of one symbol, even if a built-in case has that name."""
    if isinstance(bound, os.PathLike):
        return True
    if not isinstance(bound, str) or "tune" in given:
        return False
    if bound.endswith(".toml") or bound in case_names():
        return True
    # A long word alone is a misspelt case, which `load` reports, and not a bound.
    is_alone = not given.keys() - {*_QUESTIONS, "claim", "set"}
    return is_alone and bool(re.fullmatch("[a-z-]{4,}", bound) and closest(bound, case_names()))


def _beyond_doubt(problem: Problem) -> Problem:
    for doubt in problem.doubts.values():
        raise InputError(doubt)
    return problem


def with_questions(problem: Problem, given: Mapping[str, Any]) -> Problem:
    """The problem with more claims, or with another cost or target."""
    if all(map(_is_blank, given.values())):
        return problem
    reader, known = Reader(), problem.symbols
    words = reader.vocabulary
    words.defined = {name.name for name in problem.define}
    words.functions = {f.name: len(f.args) for f in problem.functions}
    words.sequences = {schedule.name for schedule in problem.schedules}
    words.outside_bars = set(known)
    context = {
        "bound": "1",
        "paper": problem.paper,
        "goal": problem.goal,
        "define": {key_of(name): "1" for name in (*problem.define, *problem.functions)},
    }
    entries = papers.read_entries({**context, **given})
    asked = read_questions(reader, entries, len(problem.claims))
    problem = replace(
        problem,
        claims=(*problem.claims, *asked["claims"]),
        **{key: asked[key] for key in ("cost", "target") if asked[key] is not None},
        doubts={**problem.doubts, **reader.doubts},
    ).map_trees(lambda _, tree: renamed(tree, lambda x: known.get(x.name, x)))
    problem = without_needless_arguments(problem if "e" in known else with_euler(problem))
    measure(problem)
    problem = problem if "oo" in known else with_infinity(problem)
    check_questions(problem)
    _check_hyperbolic(problem, reader)
    for name in entries.get("quantities", {}).keys() - known.keys():
        if name.partition("_")[0] in HYPERBOLIC and problem.bound.value.has(sp.exp):
            typed = entries["quantities"][name]
            raise InputError(f"{typed} in LaTeX would be only a name here: type it as plain text")
    return complete(with_signed_indices(with_hidden_constants(problem)))


def fix(problem: Problem, values: Mapping[Any, Any]) -> Problem:
    """The problem with some symbols, or `define` names, set to exact numbers or expressions."""
    values, reader = _with_macros(problem, values), Reader()
    reader.vocabulary.functions = {f.name: len(f.args) for f in problem.functions}
    known = problem.symbols
    given = reader.at(("set",), partial(read_values, reader), values)
    settable = {x.name: x for value in given.values() for x in value.written.free_symbols} | known
    fixed = dict(problem.fixed)
    for name, formula in given.items():
        if name.name not in settable:
            others = sorted(known.keys() - {x.name for x in problem.tune})
            hint = suggestion(name.name, others, "symbols")
            raise KeyedError(("set",), f"the problem has no symbol {shown(name.name)}{hint}")
        if settable[name.name] in problem.tune:
            raise KeyedError(("set",), f"{name} is tuned, so it cannot be set as well")
        if formula.written.has(BigO, Polylog):
            raise KeyedError(("set", name.name), "a value must be exact: write out what it hides")
        fixed[settable[name.name]] = renamed(formula.written, lambda x: settable[x.name])
    for doubt in reader.doubts.values():
        raise InputError(doubt)
    own = {settable[x]: y for x, y in reader.own.items() if settable.get(x, y) != y}
    return complete(
        replace(
            problem,
            fixed=fixed,
            define={name: part for name, part in problem.define.items() if name not in fixed},
            keep=tuple(symbol for symbol in problem.keep if symbol not in fixed),
            own_symbols={**own, **problem.own_symbols},
            doubts={x: why for x, why in problem.doubts.items() if known.get(x) not in fixed},
        )
    )


def _with_macros(problem: Problem, values: Mapping[Any, Any]) -> Mapping[Any, Any]:
    if problem.paper is None or not values:
        return values
    return papers.read_entries({"bound": "1", "paper": problem.paper, "set": values})["set"]


def fix_each(problems: list[Problem], values: Mapping[Any, Any]) -> list[Problem]:
    """Fix each symbol in those problems that have it. One that none has is an error."""
    values, reader = _with_macros(problems[0], values), Reader()
    names = {key: reader.at(("set", str(key)), reader.symbol, key).name for key in values}
    if not names:
        return problems
    known = [problem.symbols for problem in problems]
    anywhere = {name for symbols in known for name in symbols}
    return [
        fix(problem, {k: values[k] for k, x in names.items() if x in symbols or x not in anywhere})
        for problem, symbols in zip(problems, known, strict=True)
    ]
