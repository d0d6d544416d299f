"""Markdown with mathematics that Jupyter's MathJax typesets: text, tables, and any Page."""

from __future__ import annotations

import re
from collections.abc import Sequence

from symrates.errors import InputError
from symrates.problem.messages import printable
from symrates.problem.model import Formula, Problem
from symrates.problem.syntax import parse
from symrates.render.latex.notation import Notation
from symrates.render.page import Bad, Fields, Good, Grid, Line, Math, Page, Pasteable, Strong, spell

#: Characters that would end a table cell or open an HTML tag, and commands that print them.
_SPELT_OUT = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt "}
#: What may stand between the expressions of a formula on a Page.
_LINKS = {
    "<=": r"\le",
    ">=": r"\ge",
    "!=": r"\ne",
    "~=": r"\approx",
    "<~": r"\lesssim",
    ">~": r"\gtrsim",
    "->": r"\to",
    "+-": r"\pm",
    "~": r"\asymp",
    "=": "=",
    "<": "<",
    ">": ">",
    ",": r",\ ",
    " and ": r"\text{ and }",
    " or ": r"\text{ or }",
}
_LINK = re.compile("|".join(map(re.escape, _LINKS)))
_DECIMAL = re.compile(r"(?<![\w.])(?:(\d+\.\d*)|(\d+)(?=e[-+]?\d))(?:e([-+]?\d+))?")


def text(words: str) -> str:
    """Text that is neither Markdown, HTML nor mathematics.

    MathJax searches the rendered page, so an entity alone would not hide a dollar sign from it;
    but it pairs no delimiters across elements.
    """

    def hidden(match: re.Match[str]) -> str:
        entity = f"&#{ord(match[0])};"
        return f"<span>{entity}</span>" if match[0] in "$\\" else entity

    return re.sub(r"[\\`*_{}\[\]<>#|$&~!]", hidden, re.sub(" +", " ", printable(words)))


def math(tex: str) -> str:
    safe = re.sub(r"\\\||[|<>]", lambda match: _SPELT_OUT[match[0]], tex).strip()
    return rf"$\displaystyle {safe}$"


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table without its empty columns."""
    used = [i for i in range(len(heads)) if any(row[i] for row in rows)]
    lines = [heads, [":--"] * len(heads), *rows] if used else []
    return "\n".join(f"| {' | '.join(line[i] for i in used)} |" for line in lines)


def page_markdown(page: Page, problem: Problem | None = None) -> str:
    """Each block as a table. Symbols are written as in the `problem`."""
    notation = Notation.of(problem) if isinstance(problem, Problem) else Notation()

    def line(pieces: Line) -> str:
        return "".join(_piece(piece, notation) for piece in pieces).strip()

    def fields(block: Fields) -> str:
        heading = line(block.heading)
        rows = [[line([label]), line(pieces)] for label, pieces in block.rows]
        return "\n\n".join(filter(None, [heading and f"#### {heading}", table(["", ""], rows)]))

    blocks = []
    for block in page.fitted(width=160, greek=True):
        if isinstance(block, Grid):
            heads, *rows = ([line(cell) for cell in row] for row in block.table())
            blocks.append(table(heads, rows))
        else:
            blocks.append(fields(block))
    return "\n\n".join(filter(None, blocks))


def _piece(piece: str, notation: Notation) -> str:
    # A lone word in bold is a verdict, not a symbol.
    is_word = isinstance(piece, Strong) and re.fullmatch("[a-z]{4,}", spell([piece], greek=True))
    if isinstance(piece, Math | Pasteable) and not is_word and (tex := _formula(piece, notation)):
        return " " * piece.startswith(" ") + math(tex) + " " * piece.endswith(" ")
    words = text(spell([piece], greek=True).replace("+-", "±"))
    return f"<b>{words}</b>" if isinstance(piece, Strong | Good | Bad) else words


def _formula(source: str, notation: Notation) -> str | None:
    """LaTeX for expressions joined by relations and commas. None if it is not all mathematics."""
    parts, start = [], 0
    try:
        for link in _LINK.finditer(source):
            before = source[start : link.start()]
            if before.count("(") == before.count(")"):
                parts += [_expression(before, notation), _LINKS[link[0]]]
                start = link.end()
        return " ".join([*parts, _expression(source[start:], notation)]).strip()
    except InputError:
        return None


def _expression(source: str, notation: Notation) -> str:
    """The parser would turn 0.75 into 3/4, so each decimal passes through it as a name."""
    decimals: dict[str, str] = {}

    def named(number: re.Match[str]) -> str:
        power = rf" \times 10^{{{int(number[3])}}}" if number[3] else ""
        digits = (number[1] or number[2]) + power
        is_factor, is_base = source[: number.start()][-1:] == "*", source[number.end() :][:1] == "^"
        bracketed = is_factor or (is_base and power)
        decimals[name := f"Decimal{len(decimals)}x"] = f"({digits})" if bracketed else digits
        return name

    if not source.strip():
        return ""
    spelt = re.sub(r"\b(infinity|inf)\b(?!\()", "infty", _DECIMAL.sub(named, source))
    tree = parse(spelt, condition=bool(re.search("[<>=]", spelt)))
    tex = notation.math(Formula(tree, tree))
    for name, digits in decimals.items():
        tex = tex.replace(notation.symbol(name), f"{{{digits}}}")
    return tex
