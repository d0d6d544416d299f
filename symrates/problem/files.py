"""Derivation files, and the built-in cases, which are derivation files too."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.build import KEYS, assemble, fix
from symrates.problem.cases import case_names, case_path
from symrates.problem.entries import check_keys
from symrates.problem.messages import Key, KeyedError, at, printable, suggestion
from symrates.problem.model import Problem
from symrates.problem.reading import check_escapes
from symrates.problem.toml_text import escaped_command, line_of, parse_toml, with_plain_spaces

#: Keys that are misplaced below a heading. The others, such as `cost`, are good names for parts.
_NEVER_NAMES = ("bound", "tune", "scale", "assume", "require", "keep", "define", "title")
_GOALS = (("goal", "min"), ("goal", "max"))
_FORMAT = 1


def load(name_or_path: str | os.PathLike[str], set: Mapping[Any, Any] | None = None) -> Problem:
    """Read a built-in case by its name, or a derivation file. `set` fixes symbols.

    A string that names a built-in case is that case; `./basic` or a Path is always a file.
    """
    name = printable(os.fspath(name_or_path))
    built_in = isinstance(name_or_path, str) and name in case_names()
    path = case_path(name) if built_in else Path(name_or_path)
    text = with_plain_spaces(_read_text(path, name))
    try:
        entries = parse_toml(text, name)
    except InputError:
        if path.suffix in (".tex", ".md"):
            raise InputError(
                f"{name} is a paper: list its displays with `symrates scan {name}`, then name one "
                f"with --paper {name} --eq LABEL"
            ) from None
        raise
    try:
        problem = _problem(entries, path.parent)
    except KeyedError as error:
        line = line_of(error.key, text)
        raise InputError(f"{name}{f', line {line}' if line else ''}: {error}") from None
    doubts = {x: f"{name}: {why}" for x, why in problem.doubts.items()}
    if escape := escaped_command(text):
        doubts[""] = f"{name}, {escape}"
    problem = replace(problem, name=path.stem, doubts=doubts)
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


def _problem(table: dict[str, Any], folder: Path) -> Problem:
    if table.get("format", _FORMAT) != _FORMAT:
        raise KeyedError(("format",), f"this version of symrates reads format {_FORMAT} only")
    check_keys(table, (*KEYS, "format"))
    _check_misplaced(table)
    for key in ("title", "source", "paper"):
        if not isinstance(table.get(key, ""), str):
            raise KeyedError((key,), "expected text in quotes")
        with at(key):
            check_escapes(table.get(key, ""))
    problem = assemble(table | ({"paper": folder / table["paper"]} if "paper" in table else {}))
    used = {x for _, formula in problem.formulas() for x in formula.written.free_symbols}
    notes = [
        f"{name} stands under [define], where nothing uses it; as a key it goes above that heading."
        for name in problem.define
        if name.name in KEYS and name not in used
    ]
    return replace(problem, notes=(*problem.notes, *notes))


def _check_misplaced(table: dict[str, Any]) -> None:
    """In TOML, a line below a heading belongs to it: `require` there would be lost as a name."""
    claims = table.get("claim")
    headed: list[tuple[Key, Any]] = [((key,), table.get(key)) for key in ("define", "latex")]
    headed += [(("claim", i), c) for i, c in enumerate(claims if isinstance(claims, list) else [])]
    for place, entries in headed:
        for key in entries if isinstance(entries, dict) else ():
            is_value = isinstance(entries[key], list) or (key, entries[key]) in _GOALS
            if (key in _NEVER_NAMES and key not in table) or (key in KEYS and is_value):
                raise KeyedError((*place, key), f"move {key} above the first [heading] of the file")
