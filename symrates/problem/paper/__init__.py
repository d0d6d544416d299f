"""Reads papers, and the chains of inequalities in them, as the entries of a problem.

The modules, from the file to the problem:

    files.py, tex.py, markdown.py    a paper's files to its displays and comments (model.py)
    statements.py, locating.py       a display to its chains and remarks; a label to one chain
    linking.py, members.py           a statement to the members of a chain
    chains.py                        a chain to a bound, a goal and later members
    remarks.py, unread.py            what restricts the tuning; the guard on what is not read
    reasons.py, lemmas.py            whether the reason for a step restricts it
    facts.py, regions.py             the other remarks; where they leave a claim to be judged
    negligible.py, small_powers.py   a term o(...); an exponent with o(1) or epsilon
    recursions.py, sequences.py      a step of a sequence
    bounds.py, claims.py             what a display adds to a problem
    stated.py, corollaries.py        what one member claims; a display as a claim
    entries.py, dependence.py        all the entries of a problem, in the plain syntax
    listing.py                       `scan`
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symrates.problem.paper.listing import Scan

MARKDOWN = (".md", ".markdown", ".qmd", ".rmd", ".mdx")
SUFFIXES = (".tex", ".ltx", *MARKDOWN)
_LATEX = re.compile(r"\s*(\$.*\$|\\\[.*\\\]|\\\(.*\\\)|\\begin\{.*\})\s*", re.DOTALL)
_CHAIN = re.compile(r"[<>=~≤≥⩽⩾≦≧≲≳⪅⪆≍∼≪≫]|\b(min|max|inf|sup)_\S+\s*[({]")


class Translated(str):
    """A formula in the plain syntax that was read from LaTeX. `typed` is what the user wrote."""

    typed: str

    def __new__(cls, plain: str, typed: str) -> Translated:
        made = super().__new__(cls, plain)
        made.typed = typed
        return made


def is_latex(entry: Any) -> bool:
    return isinstance(entry, str) and bool(_LATEX.fullmatch(entry))


def is_plain_chain(entry: Any) -> bool:
    return isinstance(entry, str) and not is_latex(entry) and bool(_CHAIN.search(entry))


def read_entries(entries: dict[str, Any]) -> dict[str, Any]:
    """The entries with their paper, their LaTeX and any chain turned into the plain syntax."""
    has_paper = any(entries.get(key) is not None for key in ("paper", "eq"))
    if not (has_paper or is_plain_chain(entries.get("bound")) or _has_latex(entries, 4)):
        return entries
    from symrates.problem.paper.entries import Translation

    return Translation(entries).result()


def _has_latex(entry: Any, depth: int) -> bool:
    if depth and isinstance(entry, Mapping):
        return any(_has_latex(part, depth - 1) for pair in entry.items() for part in pair)
    if depth and isinstance(entry, list | tuple | set | frozenset):
        return any(_has_latex(part, depth - 1) for part in entry)
    return is_latex(entry)


def scan(paper: str | os.PathLike[str]) -> Scan:
    """The displays of a `.tex` or `.md` file, each with how it is read or why it is not."""
    from symrates.problem.paper.listing import scanned

    return scanned(paper)
