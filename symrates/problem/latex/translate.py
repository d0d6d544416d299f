r"""LaTeX, as papers type it, to the plain syntax.

    \frac{\log^2 n}{nh^d} \vee h^{2s}    ->    max(log(n)^2/(n*h^d), h^(2*s))
    r \in (0, 1],\ p > 1                 ->    0 < r <= 1 and p > 1

Where a careful reader could take a formula in two ways, it is refused with both readings.
macros.py expands it, layout.py pairs its brackets, operands.py finds its symbols, calls and sums,
tokens.py feeds grammar.lark, and expressions.py and conditions.py write the result.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache

from lark import Lark, UnexpectedToken

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.latex import calls
from symrates.problem.latex.conditions import condition, is_condition
from symrates.problem.latex.definitions import Macros
from symrates.problem.latex.expressions import Expressions, Parsed
from symrates.problem.latex.layout import BARS, Node, Row, laid_out, rows_within, texts
from symrates.problem.latex.macros import expanded
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.source import Refusal, Source
from symrates.problem.latex.symbols import (
    held,
    held_in_scripts,
    increment_at,
    indices_of,
    name_of,
    powers_of,
)
from symrates.problem.latex.text import Plain
from symrates.problem.latex.tokens import Scanner
from symrates.problem.messages import shown


def latex_to_plain(typed: str, defined: Collection[str] = ()) -> str:
    """The plain syntax of an expression, a condition or a name, given without dollar signs.

    `defined` holds the problem's `define` names, which may be written with arguments.
    """
    return translated(source_of(typed), Scope({name: set() for name in defined}))


def source_of(typed: str, macros: Macros | None = None) -> Source:
    if len(typed) > limits.FORMULA_CHARACTERS:
        raise InputError(f"the formula is longer than {limits.FORMULA_CHARACTERS:,} characters")
    return expanded(typed, macros)


def translated(source: Source, scope: Scope) -> str:
    with refusals(source):
        row = without_punctuation(laid_out(source.text))
        return Reader(source, scope, row).formula(row)


@contextmanager
def refusals(source: Source) -> Iterator[None]:
    """Turn a refusal into an error that points at what the user wrote."""
    try:
        yield
    except Refusal as refusal:
        raise InputError(source.explained(refusal)) from None
    except RecursionError:
        raise InputError("the formula is nested too deeply") from None


def without_punctuation(row: list[Node]) -> list[Node]:
    """Without the full stop or comma of the sentence around the formula."""
    return row[:-1] if row and row[-1].text in (",", ".", ";") and not row[-1].scripts else row


class Reader:
    """Reads the parts of one formula. `around` is the whole chain that it stands in."""

    def __init__(self, source: Source, scope: Scope, row: Row, around: Row = ()) -> None:
        self.source, self.scope = source, scope
        self.start = row[0].start if row else 0
        #: The symbols that stand somewhere with no bracket after them, so are numbers.
        self.bare = set(_bare_names(row))
        #: The names that stand somewhere before a bracket that can only hold arguments.
        self.called: set[str] = set()
        #: The symbols that stand somewhere outside bars.
        self.unbarred = held([node for node in row if node.text not in BARS])
        #: The symbols that stand somewhere other than alone in a superscript.
        self.beside_powers: set[str] = set()
        #: The symbols over which its sums range.
        self.indices: set[str] = set()
        #: The symbols that stand in a subscript.
        self.subscripts: set[str] = set()
        #: The bold symbols that have been read as numbers.
        self.vectors: set[str] = set()
        self.has_exponential = False
        #: Whether Delta stands somewhere other than before t or x.
        self.has_lone_delta = False
        #: For each symbol, how it first looked and how it was typed.
        self.shapes: dict[str, tuple[object, str]] = {}
        self._survey(around or row)

    def _survey(self, whole: Row) -> None:
        for row in rows_within(whole):
            for i, node in enumerate(row):
                if node.scripts:
                    self.subscripts |= held_in_scripts(node)
                if (name := name_of(node)) is None:
                    self.indices.update(indices_of(node))
                    continue
                inside = bracket.inside if (bracket := calls.bracket_after(row, i)) else None
                is_size = bracket and not bracket.scripts and texts(inside or []) == ["|"]
                if inside and (calls.is_list(inside) or calls.is_lone_name(inside) or is_size):
                    self.called.add(str(name))
                if len(row) > 1 or self.source.text[: node.start].rstrip("{ ")[-1:] != "^":
                    self.beside_powers.add(str(name))
                self.has_lone_delta |= str(name) == "Delta" and not increment_at(row, i)
                self.has_exponential |= str(name) == "e" and bool(powers_of(node))

    def doubt(self, reason: str, at: int) -> None:
        """Refuse, or leave that for later and read on."""
        if self.scope.doubts is None:
            raise Refusal(reason, at)
        self.scope.doubts.append(self.source.explained(Refusal(reason, at)))

    def formula(self, row: Row) -> str:
        tree, expressions = self._parse(row, self.start), Expressions(self)
        return condition(tree, expressions) if is_condition(tree) else expressions.read(tree).text

    def expression(self, row: Row, at: int) -> Plain:
        """`at` is the place to blame if the row is empty."""
        return Expressions(self).read(self._parse(row, at))

    def _parse(self, row: Row, at: int) -> Parsed:
        if not row:
            raise Refusal("the formula is empty", at)
        parser = _parser().parse_interactive("")
        token = None
        try:
            for token in Scanner(self).row(row):
                parser.feed_token(token)
            return parser.feed_eof(token)
        except UnexpectedToken as error:
            if error.token.type == "$END":
                raise Refusal("the formula ends too early", row[-1].end) from None
            start = error.token.start_pos or 0
            typed = shown(self.source.quoted(start, error.token.end_pos or 0))
            reason = f"a symbol, a number or a bracket is missing before {typed}"
            raise Refusal(reason, start) from None


def _bare_names(row: Row) -> Iterator[str]:
    """The symbols of the arithmetic itself: not those in a norm, a subscript or an accent."""
    for i, node in enumerate(row):
        name = name_of(node)
        if name and not calls.bracket_after(row, i):
            yield str(name)
        if name:
            parts = [script.argument.row for script in powers_of(node) if script.argument]
        else:
            is_opaque = node.text in (*BARS, r"\langle") or node.words or node.script("_")
            parts = [] if is_opaque else [*node.parts()]
        for part in parts:
            yield from _bare_names(part)


@cache
def _parser() -> Lark:
    return Lark.open_from_package(
        "symrates.problem.latex", "grammar.lark", parser="lalr", lexer="basic"
    )
