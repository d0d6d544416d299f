"""Derivation files, and the built-in cases, which are derivation files too."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.build import build_problem, check_keys, fix
from symrates.problem.cases import case_names, case_path
from symrates.problem.messages import Key, KeyedError, at, printable, suggestion
from symrates.problem.model import Problem
from symrates.problem.reading import Reader, check_escapes
from symrates.problem.toml_text import line_of, parse_toml

_ENTRIES = ("bound", "tune", "scale", "assume", "require", "keep", "define", "title")
_KEYS = (*_ENTRIES, "source", "claim", "latex", "format")
_FORMAT = 1


def load(name_or_path: str | os.PathLike[str], set: Mapping[Any, Any] | None = None) -> Problem:
    """Read a built-in case by its name, or a derivation file. `set` fixes symbols.

    A string that names a built-in case is that case; `./basic` or a Path is always a file.
    """
    name = printable(os.fspath(name_or_path))
    built_in = isinstance(name_or_path, str) and name in case_names()
    path = case_path(name) if built_in else Path(name_or_path)
    text = _read_text(path, name)
    try:
        problem = _problem(parse_toml(text, name))
    except KeyedError as error:
        line = line_of(error.key, text)
        raise InputError(f"{name}{f', line {line}' if line else ''}: {error}") from None
    problem = replace(problem, name=path.stem)
    return fix(problem, set) if set else problem


def _read_text(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"{name}: no such file") from None
        hint = suggestion(path.name, case_names(), "built-in cases")
        raise InputError(f"{name}: no such file or built-in case{hint}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{name}: a derivation file may have at most {limits.FILE_BYTES:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text: save the file as UTF-8") from None


def _problem(table: dict[str, Any]) -> Problem:
    if table.get("format", _FORMAT) != _FORMAT:
        raise KeyedError(("format",), f"this version of symrates reads format {_FORMAT} only")
    check_keys(table, _KEYS)
    _check_misplaced(table)
    for key, example in (("bound", '"h^2 + 1/(n*h)"'), ("tune", '["h"]')):
        if key not in table:
            raise KeyedError((key,), f"missing: add a line such as {key} = {example}")
    for key in ("title", "source"):
        if not isinstance(table.get(key, ""), str):
            raise KeyedError((key,), "expected text in quotes")
        with at(key):
            check_escapes(table.get(key, ""))
    problem = build_problem(
        **{key: table[key] for key in _ENTRIES if key in table}, claims=table.get("claim", ())
    )
    return replace(problem, source=table.get("source", ""), latex=_latex(table.get("latex", {})))


def _check_misplaced(table: dict[str, Any]) -> None:
    """In TOML, a line below a heading belongs to it: `require` there would be lost as a name."""
    claims = table.get("claim")
    headed: list[tuple[Key, Any]] = [((key,), table.get(key)) for key in ("define", "latex")]
    headed += [(("claim", i), c) for i, c in enumerate(claims if isinstance(claims, list) else [])]
    for place, entries in headed:
        for key in entries if isinstance(entries, dict) else ():
            if key in _ENTRIES and (key not in table or isinstance(entries[key], list)):
                raise KeyedError((*place, key), f"move {key} above the first [heading] of the file")


def _latex(table: Any) -> dict[str, str]:
    if not isinstance(table, dict):
        raise KeyedError(("latex",), "expected a table of names and their LaTeX")
    if not table:
        return {}
    from symrates.render.latex.symbols import checked_latex

    result = {}
    for name, latex in table.items():
        with at("latex", name):
            if not isinstance(latex, str) or not latex.isprintable():
                raise InputError("expected LaTeX in single quotes, such as '\\tau_0'")
            bare = latex.strip().strip("$")
            checked_latex(name, bare)
            result[Reader().symbol(name).name] = bare
    return result
