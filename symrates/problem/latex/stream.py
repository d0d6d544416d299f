"""The tokens of one TeX text, from pylatexenc, with room to push an expansion back in front."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from symrates.errors import InputError
from symrates.problem.latex.source import Source

#: Tokens of one argument or display, and that the macros of one formula may produce.
MAX_TOKENS = 60_000
PARAGRAPH = "\n\n"
_ORDINARY = frozenset(string.ascii_letters + string.digits + "{}()[]|+-*/=<>^_&,.")
_INTERNAL_NAME = re.compile(r"\\[a-zA-Z@]+")


class Token(NamedTuple):
    text: str
    #: Where it was typed. What a macro produced has the place of the macro's call.
    start: int
    end: int
    #: True for a command that keeps its standard meaning, whatever is defined later.
    standard: bool = False


class Stream:
    def __init__(self, text: str, start: int = 0, end: int | None = None) -> None:
        self.text = text
        self.at = start
        self.end = len(text) if end is None else end
        #: Tokens to come before the text goes on, last first.
        self.pending: list[Token] = []
        #: Where the argument that was read last ends.
        self.last_end = 0
        self._read_in_vain = 0
        #: Whether @ is a letter, as in a package.
        self.internal = False
        #: The text of each comment passed so far, by its offset.
        self.comments: dict[int, str] = {}
        self._walker = LatexWalker(text, latex_context=LatexContextDb())
        self._state = self._walker.make_parsing_state()

    def push(self, tokens: Sequence[Token]) -> None:
        self.pending.extend(reversed(tokens))

    def next(self) -> Token | None:
        if self.pending:
            return self.pending.pop()
        while self.at < self.end:
            start = self.at
            character = self.text[start]
            if character in _ORDINARY or (
                character == " " and self.text[start + 1 : start + 2].strip()
            ):
                self.at += 1  # most characters need no parser
                return Token(character, start, start + 1)
            try:
                token = self._walker.get_token(start, environments=False, parsing_state=self._state)
            except LatexWalkerEndOfStream:
                if self.text[start:].strip():
                    self.at = self.end
                    return Token("\\", self.end - 1, self.end)
                break
            if token.pre_space:
                self.at = token.pos
                return Token(" ", start, start + 1)
            self.at = min(token.pos + token.len, self.end)
            if token.tok == "comment":
                self.comments[start] = token.arg
                continue
            text = self._command(token.arg, start) if token.tok == "macro" else token.arg
            return Token(text, start, start + len(text))
        self.at = self.end
        return None

    def _command(self, name: str, start: int) -> str:
        """pylatexenc takes any alphabet for a name's letters; TeX takes ASCII and, at times, @."""
        if self.internal and (whole := _INTERNAL_NAME.match(self.text, start)):
            text = whole[0]
        elif name.isascii():
            return "\\" + name
        else:
            text = "\\" + (re.split("[^a-zA-Z]", name)[0] or name[0])
        if text[1:] != name:
            self.at = start + len(text)
        return text

    def solid(self) -> Token | None:
        """The next token that is not a space."""
        while (token := self.next()) and token.text == " ":
            pass
        return token

    def peek(self) -> str:
        if token := self.solid():
            self.pending.append(token)
        return token.text if token else ""

    def accept(self, text: str) -> Token | None:
        return self.next() if self.peek() == text else None

    def until(self, closer: Sequence[str]) -> list[Token]:
        """The tokens before `closer`, which is dropped. It counts only outside braces."""
        tokens: list[Token] = []
        depth = 0
        while len(tokens) < MAX_TOKENS and (token := self.next()):
            tokens.append(token)
            ends = depth == ("{" in closer) and token.text == closer[-1]
            if ends and [t.text for t in tokens[-len(closer) :]] == [*closer]:
                self.last_end = token.end
                return tokens[: -len(closer)]
            depth += (token.text == "{") - (token.text == "}")
            if depth < 0:
                break
        self._give_back(tokens)
        raise Unclosed(closer[-1])

    def _give_back(self, tokens: list[Token]) -> None:
        self._read_in_vain += len(tokens)
        if self._read_in_vain > 3 * MAX_TOKENS + len(self.text):
            line = self.text.count("\n", 0, tokens[0].start) + 1
            raise InputError(f"too many arguments are never closed, such as the one on line {line}")
        self.push(tokens)

    def argument(self) -> list[Token]:
        """One token, or what stands between braces."""
        if self.peek() in ("", "}"):
            raise Unclosed("an argument")
        token = self.pending.pop()
        self.last_end = token.end
        return self.until("}") if token.text == "{" else [token]

    def optional(self, opening: str = "[", closing: str = "]") -> list[Token] | None:
        return self.until(closing) if self.accept(opening) else None

    def word(self) -> str:
        """An argument as text, such as the name of an environment."""
        return spelt(self.argument()).strip()


class Unclosed(Exception):
    """Something that a command needs is missing. The argument says what."""


def spelt(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def joined(tokens: Iterable[Token], typed: str) -> Source:
    """The tokens as text. A space parts letters that were not typed side by side."""
    pieces: list[str] = []
    origins: list[tuple[int, int]] = []
    previous = Token("", 0, 0)
    for token in tokens:
        text = token.text
        if text[0].isalnum() and previous.text[-1:].isalpha() and _are_apart(previous, token):
            pieces.append(" ")
            origins.append((token.start, token.end))
        pieces.append(text)
        origins += [(token.start, token.end)] * len(text)
        previous = token
    return Source("".join(pieces), typed, origins)


def _are_apart(previous: Token, token: Token) -> bool:
    """Only what was typed as one run, in the text or in one macro, may spell a word."""
    if previous.text[0] == "\\":
        return token.text.isalpha() or previous.end != token.start
    return previous.start != token.start and token.end - previous.start != 2
