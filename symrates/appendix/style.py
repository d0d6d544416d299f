"""How an appendix fits into its paper: its length, its width and its theorem environment."""

from __future__ import annotations

import re
from dataclasses import dataclass

from symrates.errors import InputError
from symrates.problem.messages import printable

#: The em that a line has in the standard classes at 12 pt, and in document.tex.j2.
FRAGMENT_WIDTH, DOCUMENT_WIDTH = 32.5, 38.5
_NARROWEST, _WIDEST = 18, 50
#: What a list inside a theorem takes from the line.
_INDENT = 2.5
_NAMES = {
    "th[a-z]*m": "Theorem",
    "prop": "Proposition",
    "cor": "Corollary",
    "lem": "Lemma",
    "claim": "Claim",
    "fact": "Fact",
}


@dataclass(frozen=True)
class Style:
    brief: bool
    #: Of a line, in em.
    width: float
    environment: str
    #: What the text calls a statement in that environment.
    name: str

    @classmethod
    def of(cls, brief: bool, width: float, theorem: str | None) -> Style:
        if not _NARROWEST <= width <= _WIDEST:
            raise InputError(
                f"--width is the width of a line in em, from {_NARROWEST} to {_WIDEST}; "
                "a page of two columns has about 23"
            )
        theorem = ("corollary" if brief else "proposition") if theorem is None else theorem
        names = [name for part, name in _NAMES.items() if re.search(part, theorem.lower())]
        if not (names and re.fullmatch("[A-Za-z]+", theorem)):
            raise InputError(
                f"--theorem {printable(theorem)}: name an environment such as theorem, "
                "proposition, corollary, lemma, thm, prop, cor or lem"
            )
        return cls(brief, width, theorem, names[0])

    @property
    def formula_width(self) -> float:
        return self.width - _INDENT

    @property
    def inches(self) -> float:
        """Of a line, with the type of the standalone document."""
        return self.width * (10 if self.has_two_columns else 10.95) / 72.27

    @property
    def has_two_columns(self) -> bool:
        return self.width <= _WIDEST / 2
