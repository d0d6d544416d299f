"""The sentences and formulas of `text` in LaTeX, with nothing wider than the page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp

from symrates.problem.model import Formula
from symrates.prose import (
    ABOUT,
    ALIKE,
    ASYMPTOTIC,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    FAR_ABOVE,
    FAR_BELOW,
    TENDS,
    Chain,
    Display,
    Lines,
    Paragraph,
    Piece,
    Powers,
    Quantity,
    Total,
    Words,
    listed,
    words,
)
from symrates.render.latex.layout import Node, Power, Row, Sum, product
from symrates.render.latex.notation import LINE_WIDTH, Notation
from symrates.render.latex.text import escape
from symrates.render.latex.typeset import needs_brackets
from symrates.render.latex.width import width_of

_RELATIONS = {
    EQUAL: "=",
    "<=": r"\le",
    "<": "<",
    ">=": r"\ge",
    ">": ">",
    "!=": r"\ne",
    ASYMPTOTIC: r"\sim",
    ALIKE: r"\asymp",
    AT_MOST: r"\lesssim",
    AT_LEAST: r"\gtrsim",
    FAR_BELOW: r"\ll",
    FAR_ABOVE: r"\gg",
    TENDS: r"\to",
    ABOUT: r"\approx",
}
#: Widths in em. A wider formula leaves its sentence for a line of its own.
_INLINE, _GUTTER, _HANGING = 17.0, 2.0, 8.0
#: In a proof, a display that is no wider than this, and not tall, stays in its sentence.
_SLIGHT = 12.0
_TALL = re.compile(r"\\left|\\frac\{[^}]*\\frac")
_KEPT_TOGETHER = 5


class Prose(Notation):
    """A problem's notation, which also sets chains, sentences and paragraphs."""

    #: The em that a display may take.
    width = LINE_WIDTH
    #: A symbol, and the sum that it stands for in everything but the user's own formulas.
    abbreviation: tuple[sp.Symbol, sp.Expr] | None = None

    def _node(self, formula: Any) -> Node:
        if isinstance(formula, Total):
            nodes = map(self._node, formula.terms)
            return Sum(
                tuple(
                    x.terms[0] if isinstance(x, Sum) and len(x.terms) == 1 else (False, x)
                    for x in nodes
                )
            )
        if isinstance(formula, Powers):
            return product([self._raised(*factor) for factor in formula.factors])
        if isinstance(formula, Node):
            return formula
        if isinstance(formula, Formula) and formula.written is formula.value and not formula.text:
            formula = formula.value  # the engine made it, so it has no order to keep
        node = super()._node(formula)
        if self.abbreviation is None or isinstance(formula, Formula):
            return node
        symbol, long = self.abbreviation
        return _replaced(node, super()._node(long), super()._node(symbol))

    def _raised(self, base: sp.Expr, exponent: sp.Expr) -> Node:
        return self._node(base) if exponent == 1 else Power(self._node(base), self._node(exponent))

    def tex(self, math: Quantity | Chain, *, inline: bool = False) -> str:
        if not isinstance(math, Chain):
            return self.math(math, inline=inline)
        signs = ["", *(f" {_RELATIONS[relation]} " for relation in math.relations)]
        return "".join(
            sign + self.math(part, inline=inline)
            for sign, part in zip(signs, math.parts, strict=True)
        )

    def paragraph(self, paragraph: Paragraph) -> str:
        text = (part for piece in paragraph.text for part in self._run_in(piece))
        heading, body = self.words(paragraph.heading), self.words(text)
        if heading and r"\begin" not in heading:
            heading = rf"\emph{{{heading}}}"
        return f"{heading}\n{body}".strip()

    def _run_in(self, piece: Piece) -> Words:
        if isinstance(piece, Display) and isinstance(piece.math, Chain):
            tex = self.tex(piece.math, inline=True)
            if width_of(tex) <= min(_SLIGHT, self.width / 2) and not _TALL.search(tex):
                return piece.math, piece.end
        return (piece,)

    def words(self, pieces: Iterable[Piece]) -> str:
        """Text is escaped. A formula that is displayed takes the punctuation after it along."""
        pending, tex = list(pieces)[::-1], ""
        while pending:
            piece = pending.pop()
            if isinstance(piece, str):
                tex += " " * piece.startswith(" ") + escape(piece)
                tex += " " * (piece.endswith(" ") and not piece.isspace())
                continue
            if not isinstance(piece, Display | Lines):
                if clauses := self._clauses(piece):
                    pending += reversed(clauses)
                    continue
                if width_of(inline := self.tex(piece, inline=True)) <= min(
                    _INLINE, 0.7 * self.width
                ):
                    tex += f"${inline}$"
                    continue
                piece = _taken_out(piece, pending)
            block = self._table(piece) if isinstance(piece, Lines) else self._display(piece)
            tex = f"{tex.rstrip()}\n{block}\n"
        return re.sub(r"(\\end\{\w+\*\})\s+", "\\1\n", tex).strip()

    def _clauses(self, math: Any) -> Words:
        """A condition's `and` and `or` as words of the sentence, between which a line may end."""
        node = None if isinstance(math, Chain) else self._node(math)
        if not (isinstance(node, Row) and node.joins[0] in ("and", "or")):
            return ()
        parts = (words("({})", x) if needs_brackets(x, node) else x for x in node.parts)
        return listed(parts, f" {node.joins[0]} ")

    def _display(self, display: Display) -> str:
        if not isinstance(display.math, Chain):
            return self.display(display.math, end=display.end, width=self.width)
        if width_of(whole := self.tex(display.math)) <= self.width:
            return _environment("equation*", [whole + display.end])
        *lines, last = self._broken(display.math, self._hang([display.math]))
        return _environment("align*", [*lines, last + display.end])

    def _hang(self, chains: Iterable[Chain]) -> float | None:
        """The room left of the relations, if the first parts are short enough to stand there."""
        widest = _widest(self.math(chain.parts[0]) for chain in chains)
        return widest if widest <= min(_HANGING, self.width / 3) else None

    def _broken(self, chain: Chain, hang: float | None) -> list[str]:
        """The lines of an alignment."""
        lead = "" if hang is None else self.math(chain.parts[0])
        room = self.width - (hang or 0)
        lines = [] if lead else _indented(self.lines(chain.parts[0], width=room))
        indent = "" if lead else r"\quad "
        for relation, part in zip(chain.relations, chain.parts[1:], strict=True):
            start, *rest = self.lines(part, _RELATIONS[relation], width=room - width_of(indent))
            if lines and not rest and width_of(f"{lines[-1]} {start}") <= room:
                lines[-1] += f" {start}"
            else:
                lines += [indent + line for line in _indented([start, *rest])]
        return [f"{lead} &{lines[0]}".lstrip(), *(f"&{line}" for line in lines[1:])]

    def _table(self, block: Lines) -> str:
        """As many statements side by side as fit, aligned on their first relations."""
        ends = [","] * (len(block.rows) - 1) + [block.end]
        lefts = [self.math(chain.parts[0]) for chain, _ in block.rows]
        rights = [self.tex(c).removeprefix(x) for (c, _), x in zip(block.rows, lefts, strict=True)]
        remarks = [self._remark(remark) for _, remark in block.rows]
        cells = [
            f"{left} &{right.lstrip()}" + (f" && {remark}" if remark else "") + end
            for left, right, remark, end in zip(lefts, rights, remarks, ends, strict=True)
        ]
        for columns in [1] if any(remarks) else _column_counts(len(cells)):
            widths = [
                _widest(part[i::columns])
                for part in (lefts, rights, remarks)
                for i in range(columns)
            ]
            if sum(widths) + _GUTTER * (columns - 1 + any(remarks)) <= self.width:
                rows = [" & ".join(cells[i : i + columns]) for i in range(0, len(cells), columns)]
                if len(rows) == 1:
                    row = r" \qquad ".join(cell.replace("&", "") for cell in cells)
                    return _environment("equation*", [row])
                return _environment("align*", rows)
        lines: list[str] = []
        hang = None if any(remarks) else self._hang(chain for chain, _ in block.rows)
        for (chain, remark), end in zip(block.rows, ends, strict=True):
            lines += self._broken(chain, hang)
            for piece in remark:
                for tex in self._remark_lines(piece):
                    if width_of(lines[-1] + r"\quad " + tex) > self.width:
                        lines.append(r"&\quad ")
                    lines[-1] += r" \quad " * (piece is remark[0]) + tex
            lines[-1] += end
        return _environment("align*", lines)

    def _remark(self, remark: Words) -> str:
        return "".join(_text(x) if isinstance(x, str) else self.tex(x) for x in remark)

    def _remark_lines(self, piece: Piece) -> list[str]:
        if isinstance(piece, Chain):
            return [line.removeprefix("&") for line in self._broken(piece, None)]
        return [self._remark((piece,))]


def _taken_out(math: Quantity | Chain, pending: list[Piece]) -> Display | Lines:
    """A formula as a display, with the rest of its list and the punctuation from the stack."""
    rows: list[Any] = [math]
    while (
        isinstance(math, Chain)
        and len(pending) > 1
        and pending[-1] in (", ", " and ")
        and isinstance(pending[-2], Chain)
    ):
        rows.append(pending[-2])
        del pending[-2:]
    after = str(pending.pop()) if pending and isinstance(pending[-1], str) else ""
    pending.append(rest := after.lstrip(".,:;)"))
    end = after.removesuffix(rest)
    return Lines(tuple((row, ()) for row in rows), end) if len(rows) > 1 else Display(math, end)


def _replaced(tree: Any, old: Node, new: Node) -> Any:
    if tree == old:
        return new
    if isinstance(tree, tuple):
        return tuple(_replaced(member, old, new) for member in tree)
    if isinstance(tree, Node):
        return type(tree)(*(_replaced(member, old, new) for member in vars(tree).values()))
    return tree


def _text(text: str) -> str:
    return rf"\text{{{text}}}"


def _indented(lines: Sequence[str]) -> list[str]:
    return [lines[0], *(rf"\quad {line}" for line in lines[1:])]


def _widest(cells: Iterable[str]) -> float:
    return max(map(width_of, cells), default=0)


def _column_counts(cells: int) -> list[int]:
    return [2, 1] if cells in (2, 4) else [3, 2, 1]


def _environment(name: str, lines: Sequence[str]) -> str:
    """A page may end inside a long block, but not next to its first or last line."""
    body = lines[0]
    for i, line in enumerate(lines[1:], 1):
        may_break = len(lines) > _KEPT_TOGETHER and 1 < i < len(lines) - 1
        body += r" \displaybreak[0]" * may_break + f" \\\\\n  {line}"
    return f"\\begin{{{name}}}\n  {body}\n\\end{{{name}}}"
