"""Where the built-in cases are. This loads no SymPy, so that shell completion is quick."""

from __future__ import annotations

import tomllib
from pathlib import Path

from symrates.data import data_folder
from symrates.errors import InputError
from symrates.problem.messages import shown, suggestion


def _paths() -> dict[str, Path]:
    return {path.stem: path for path in data_folder("derivations").glob("*.toml")}


def case_names() -> list[str]:
    """The names of the built-in cases."""
    return sorted(_paths())


def case_titles() -> dict[str, str]:
    tables = {name: tomllib.loads(path.read_text("utf-8")) for name, path in _paths().items()}
    return {name: tables[name].get("title", "") for name in sorted(tables)}


def case_path(name: str) -> Path:
    paths = _paths()
    if name not in paths:
        hint = suggestion(name, sorted(paths), "built-in cases")
        raise InputError(f"there is no built-in case {shown(name)}{hint}")
    return paths[name]
