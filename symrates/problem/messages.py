"""The parts of a helpful error: its place, a caret under the spot, a likely spelling."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from symrates.errors import InputError

#: A path into a derivation file, such as ("claim", 0, "rate").
Key = tuple[str | int, ...]

_EXCERPT = 70


class KeyedError(InputError):
    """A fault in one entry of a problem. The file reader turns the key into a line number."""

    def __init__(self, key: Key, cause: str) -> None:
        super().__init__(key, cause)
        self.key, self.cause = key, cause

    def __str__(self) -> str:
        return f"{label(self.key)}: {self.cause}"


def label(key: Key) -> str:
    return " ".join(str(part + 1) if isinstance(part, int) else shown(part) for part in key)


@contextmanager
def at(*key: str | int) -> Iterator[None]:
    """Give a place to errors that have none yet."""
    try:
        yield
    except KeyedError:
        raise
    except InputError as error:
        raise KeyedError(key, str(error)) from None


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, one character for each of `text`."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def shown(text: str) -> str:
    """A user's word, short and safe to quote."""
    return printable(text) if len(text) <= _EXCERPT else printable(text[:_EXCERPT]) + "..."


def pointing(cause: str, text: str, position: int) -> str:
    """The cause, then the text around `position` with a caret under it."""
    start = max(0, min(position - _EXCERPT // 2, len(text) - _EXCERPT))
    before = "..." if start else ""
    after = "..." if start + _EXCERPT < len(text) else ""
    excerpt = before + printable(text[start : start + _EXCERPT]) + after
    return f"{cause}\n    {excerpt}\n    {' ' * (len(before) + position - start)}^"


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower()[:_EXCERPT], by_lower, n=1)
    return by_lower[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str], kind: str) -> str:
    """The end of a sentence about an unknown word: the nearest choice, or else all of them."""
    choices = list(choices)
    if match := closest(word, choices):
        return f"; did you mean {match}?"
    return f"; the {kind} are {', '.join(choices[:20])}" if choices else ""
