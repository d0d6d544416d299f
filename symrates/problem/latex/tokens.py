"""A row of nodes to the tokens of grammar.lark. Each operand of operands.py is one token."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lark import Token

from symrates.problem.latex import ambiguities
from symrates.problem.latex.advice import why_not
from symrates.problem.latex.calls import check_implied_constant
from symrates.problem.latex.layout import Node, Row, Script, split, texts
from symrates.problem.latex.names import Name
from symrates.problem.latex.operands import operand_at
from symrates.problem.latex.signs import ELEMENTARY
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import letter_of
from symrates.problem.latex.text import call

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

_FIXED = {
    **{sign: ("SIGN", sign) for sign in "+-"},
    **dict.fromkeys(("*", r"\cdot", r"\times"), ("TIMES", "*")),
    **{digit: ("DIGIT", digit) for digit in "0123456789."},
    **{sign: ("RELATION", sign) for sign in "<>="},
    **dict.fromkeys(",;", ("COMMA", ",")),
    "{,}": ("DIGIT", ","),
    "/": ("SLASH", "/"),
    r"\over": ("OVER", "/"),
    r"\wedge": ("LATTICE", "min"),
    r"\vee": ("LATTICE", "max"),
    r"\le": ("RELATION", "<="),
    r"\ge": ("RELATION", ">="),
    r"\lesssim": ("RELATION", "<~"),
    r"\gtrsim": ("RELATION", ">~"),
    r"\asymp": ("RELATION", "~"),
    r"\ne": ("RELATION", "!="),
    ":=": ("RELATION", "="),
    r"\in": ("RELATION", "in"),
    r"\land": ("AND", "and"),
    r"\lor": ("OR", "or"),
    r"\infty": ("INFINITY", ""),
}
_FUNCTIONS = {name: name[1:] for name in ELEMENTARY} | {r"\sup": "max", r"\inf": "min"}
_MARKS = (["*"], [r"\star"], [r"\prime"])
_MISSING = r"an argument in braces is missing here, as in \frac{a}{b} or n^{-1}"


def _token(kind: str, value: object, start: int, end: int) -> Token:
    return Token(kind, value, start_pos=start, end_pos=end)


class Scanner:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def row(self, row: Row) -> Iterator[Token]:
        halves, choose = split(row, (r"\choose",))
        if len(choose) == 1:
            value = call("binomial", *(self.reader.expression(x, choose[0].start) for x in halves))
            yield _token("VALUE", value, row[0].start, row[-1].end)
            return
        i = 0
        while i < len(row):
            node, word = row[i], letter_of(row[i])
            if word and word.font and str(word) in ("and", "or"):
                yield _token(word.letter.upper(), word.letter, node.start, node.end)
            elif operand := operand_at(self.reader, row, i):
                i = operand.after - 1
                kind = "NAME" if isinstance(operand.meaning, Name) else "VALUE"
                yield _token(kind, operand.meaning, node.start, row[i].end)
                yield from self._scripts(operand.scripts)
            else:
                if node.text in (r"\log", r"\lg"):
                    ambiguities.check_log(self.reader, row, i)
                yield from self._node(node)
            i += 1

    def _node(self, node: Node) -> Iterator[Token]:
        start, end = node.start, node.core_end
        if node.text in (r"\underbrace", r"\overbrace") and node.arguments:
            # A brace drawn under a sum groups it as visibly as brackets do.
            yield _token("LBRACE", "{", start, start + 1)
            yield from self.row(node.arguments[0].row)
            yield _token("RBRACE", "labelled", node.end - 1, node.end)
            yield from self._scripts(node.scripts[1:])
            return
        if node.inside is not None and not node.text.startswith(r"\begin"):
            opener, closer = ("LBRACE", "RBRACE") if node.text == "{" else ("OPEN", "CLOSE")
            yield _token(opener, node.text, start, start + 1)
            yield from self.row(node.inside)
            yield _token(closer, node.closing, end - 1, end)
        elif node.text in _FUNCTIONS:
            yield _token("FUNCTION", _FUNCTIONS[node.text], start, end)
        elif node.text in (r"\frac", r"\sqrt"):
            yield from self._command(node)
        elif node.text in _FIXED:
            yield _token(*_FIXED[node.text], start, end)
            if _FIXED[node.text][0] == "RELATION":
                check_implied_constant(self.reader, node)
                return
        else:
            raise Refusal(why_not(node, self.reader.source), start)
        yield from self._scripts(node.scripts, has_base=node.text == r"\log")

    def _command(self, node: Node) -> Iterator[Token]:
        arguments, is_root = node.arguments, node.text == r"\sqrt"
        has_degree = is_root and texts(arguments[:1]) == ["["]
        if len(arguments) < 2 - (is_root and not has_degree):
            raise Refusal(_MISSING, node.end)
        if not is_root:
            ambiguities.check_fraction(self.reader, node)
        yield _token(node.text[1:].upper(), "", node.start, node.start + 1)
        if has_degree:
            yield from self.row(arguments[:1])
        for argument in arguments[has_degree:]:
            if is_root and argument.text == "(" and argument.closing:  # as if in braces
                argument = Node("{", argument.start, argument.end, [argument], "}")
            yield from self._argument(argument, node.end)

    def _argument(self, node: Node | None, at: int) -> Iterator[Token]:
        if node is None:
            raise Refusal("the formula ends too early", at)
        is_sign = node.text in _FIXED and not node.text.isdigit()
        if is_sign or node.text in ELEMENTARY or (node.closing and node.text != "{"):
            raise Refusal(f"{_MISSING}: it needs braces", node.start)
        yield from self.row([node])

    def _scripts(self, scripts: Sequence[Script], has_base: bool = False) -> Iterator[Token]:
        for mark, start, end, argument in scripts:
            is_power = mark == "^" and not (argument and texts(argument.row) in _MARKS)
            if mark == "!":
                yield _token("FACTORIAL", mark, start, end)
            elif is_power or (mark == "_" and has_base):
                yield _token("CARET" if is_power else "BASE", mark, start, start + 1)
                yield from self._argument(argument, end)
            else:
                raise Refusal("only a symbol takes a subscript, prime or star", start)
