"""A formula with its macros expanded, and the way back to what the user wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from symrates.problem.messages import pointing

_COMMENT = re.compile(r"(\\.)|%.*")


class Refusal(Exception):
    """Why a formula cannot be read, and the offset in its expanded text at which that shows."""

    def __init__(self, reason: str, at: int) -> None:
        super().__init__(reason)
        self.at = at


@dataclass(frozen=True)
class Source:
    text: str
    #: The formula, or the whole file, as it was typed.
    typed: str
    #: For each character of `text`, the part of `typed` that it came from.
    origins: Sequence[tuple[int, int]]

    def origin(self, at: int) -> int:
        if at < len(self.origins):
            return self.origins[at][0]
        return self.origins[-1][1] if self.origins else 0

    def quoted(self, start: int, end: int) -> str:
        """What the user wrote for `text[start:end]`, on one line."""
        spans = self.origins[start:end]
        if not spans:
            return ""
        typed = self.typed[min(first for first, _ in spans) : max(last for _, last in spans)]
        typed = " ".join(_COMMENT.sub(r"\1", typed).split())
        # The part may start or end inside a macro's argument.
        unclosed = len(re.findall(r"(?<!\\)\{", typed)) - len(re.findall(r"(?<!\\)\}", typed))
        return "{" * -unclosed + typed + "}" * unclosed

    def explained(self, refusal: Refusal) -> str:
        """The reason, then the user's own line with a caret under the spot."""
        at = self.origin(refusal.at)
        start = self.typed.rfind("\n", 0, at) + 1
        line = self.typed[start:].partition("\n")[0]
        indent = min(len(line) - len(line.lstrip()), at - start)
        return pointing(str(refusal), line[indent:], at - start - indent)
