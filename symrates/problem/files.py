"""Derivation files, and the built-in cases, which are derivation files too."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.build import build_problem, check_keys, fix
from symrates.problem.cases import case_names, case_path
from symrates.problem.messages import Key, KeyedError, at, pointing, shown, suggestion
from symrates.problem.model import Problem
from symrates.problem.reading import Reader

_ENTRIES = ("bound", "tune", "scale", "assume", "require", "keep", "define", "title")
_KEYS = (*_ENTRIES, "source", "claim", "latex", "format")
_FORMAT = 1


def load(name_or_path: str | os.PathLike[str], set: Mapping[Any, Any] | None = None) -> Problem:
    """Read a built-in case by its name, or a derivation file. `set` fixes symbols.

    A string that names a built-in case is that case; `./basic` or a Path is always a file.
    """
    name = os.fspath(name_or_path)
    built_in = isinstance(name_or_path, str) and name in case_names()
    path = case_path(name) if built_in else Path(name)
    text = _read_text(path)
    try:
        problem = _problem(_parse_toml(text, name))
    except KeyedError as error:
        line = _line_of(error.key, text)
        raise InputError(f"{shown(name)}{f', line {line}' if line else ''}: {error}") from None
    problem = replace(problem, name=path.stem)
    return fix(problem, set) if set else problem


def _read_text(path: Path) -> str:
    name = shown(str(path))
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
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text: save the file as UTF-8") from None


def _parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{shown(name)}, {_toml_fault(str(error), text)}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{shown(name)}: lists nest too deeply, or a number is too long") from None


def _toml_fault(message: str, text: str) -> str:
    cause, _, where = message.rpartition(" (at ")
    lines = text.split("\n")
    place = re.match(r"line (\d+), column (\d+)", where)
    row, column = (int(place[1]), int(place[2]) - 1) if place else (len(lines), len(lines[-1]))
    line = lines[row - 1].rstrip("\r")
    if re.search("Unescaped|hex value|Escaped char", cause):
        column = max(line.rfind("\\", 0, column + 1), 0)
        cause = "a backslash in double quotes is an escape: put LaTeX in single quotes, '$...$'"
    elif line[column : column + 1] in tuple("“”‘’„"):
        cause = 'these are curly quotes: use straight ones, "..."'
    elif line[column : column + 1].isspace() and not line[column].isascii():
        cause = "this is a special space, as word processors make: type an ordinary one"
    elif "Cannot overwrite" in cause or "Cannot declare" in cause:
        cause = "this key or heading is given twice; each claim starts with [[claim]]"
    elif cause.startswith("Illegal character") or cause == "Unterminated string":
        cause = (
            'the closing quote is missing; a formula of several lines goes in """triple quotes"""'
        )
    elif cause == "Unclosed array":
        cause = "a comma or the closing ] of the list is missing"
    elif re.match(r"""\s*[^\s="'#]*[^\x00-\x7f][^\s=]*\s*=""", line):
        cause = 'a key with such letters needs quotes, as in "λ" = ...'
    elif cause == "Invalid value" or re.match(r"[^=]*=\s*[-+\d]", line):
        cause = 'names and formulas go in quotes, as in scale = "n"'
    else:
        cause = f"not valid TOML: {shown(cause)}"
    return f"line {row}: {pointing(cause, line, min(column, len(line)))}"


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
    result = {}
    for name, latex in table.items():
        with at("latex", name):
            if not isinstance(latex, str) or not latex.isprintable():
                raise InputError("expected LaTeX in single quotes, such as '\\tau_0'")
            result[Reader().symbol(name).name] = latex.strip().strip("$")
    return result


def _line_of(key: Key, text: str) -> int | None:
    """The line of an entry. tomllib keeps no positions, so follow the key through the text."""
    position, found = 0, None
    for previous, part in zip(("", *key), key, strict=False):
        if isinstance(part, str):
            name = re.escape(part)
            pattern, skip = (
                rf"""^[ \t]*\[+[ \t]*{name}[ \t]*\]|(?:^|[{{,])[ \t]*["']?{name}["']?[ \t]*=""",
                0,
            )
        elif previous == "claim":
            pattern, skip = r"^[ \t]*\[\[[ \t]*claim", part
        else:
            pattern, skip = r"""#.*|("{3}[^"]*"{3}|"[^"]*"|'[^']*')""", part
        matches = re.compile(pattern, re.MULTILINE).finditer(text, position)
        starts = [match.start() for match in matches if not match[0].startswith("#")]
        if len(starts) <= skip:
            break
        found = position = starts[skip]
    return None if found is None else text.count("\n", 0, found) + 1
