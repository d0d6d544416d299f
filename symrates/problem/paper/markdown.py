"""Finds the formulas of a Markdown file, as GitHub, Pandoc, Quarto and MyST write them."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt

from symrates.problem.latex.macros import Unexpandable
from symrates.problem.latex.stream import Stream, Token
from symrates.problem.paper.model import Comment, File, Paper
from symrates.problem.paper.tex import ENVIRONMENT, OPTIONS, Walker

_DEFINER = (
    r"\\(?:(?:re)?newcommand|providecommand|def|DeclareMathOperator|DeclarePairedDelimiter)\b"
)
#: Any character that does not start an empty line.
_RUNS_ON = r"(?:(?!\n[ \t]*\n).)"
#: The same, if it opens no other formula either.
_INSIDE = r"(?:(?!\n[ \t]*\n|(?<!\\)\\[\[(]).)"
_PIECES = re.compile(
    rf"""
      \x01(?P<fenced>[^\x02]*)\x02
    | <!--(?P<comment>.*?)(?:-->|\Z)
    | \$`(?P<ticked>[^`\n]+)`\$
    | (?<!`)(?P<ticks>`+)(?!`){_RUNS_ON}{{1,500}}?(?<!`)(?P=ticks)(?!`)
    | \$\$(?P<dollars>(?:(?!\$\$)[^\x01]){{1,20000}}?)\$\$
      (?:[ \t]*(?:\{{\s*\#(?P<quarto>[\w:.-]+)[^}}\n]*\}}|\((?P<myst>[\w:.-]+)\)(?=[ \t]*$)))?
    | (?P<slashes>\\\\?)\[(?P<brackets>{_INSIDE}{{1,5000}}?)(?P=slashes)\]
    | (?P<environment>\\begin\{{(?P<name>{ENVIRONMENT})\}}.{{1,20000}}?\\end\{{(?P=name)\}})
    | (?P<slash>\\\\?)\((?P<round>{_INSIDE}{{1,1000}}?)(?P=slash)\)
    | (?P<definition>{_DEFINER})
    | \\.
    | \$(?!\d[^$]*\s\$)(?P<inline>(?:\\.|(?!\n[ \t]*\n)[^$\\\x01]){{1,2000}})\$(?![\d$])
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DISPLAYED = ("fenced", "dollars", "brackets", "environment")
_PROSE_DIRECTIVE = re.compile(r"\{(prf:|note|admonition|tip|warning|important|exercise|solution)")


def read_markdown(main: File) -> Paper:
    text, labels = _without_blocks(main.text)
    text = re.sub(r"\\(?=_[{\\]|\*)", " ", text)  # escapes for Markdown's sake, as in x\_{t}^\*
    file = File(main.name, re.sub("[\x01\x02]", " ", text))
    walker = Walker(file)
    walker.expander.lenient = True
    at = 0
    while piece := _PIECES.search(text, at):
        at = piece.end()
        kind = next((k for k in (*_DISPLAYED, "ticked", "round", "inline") if piece[k]), None)
        if kind in _DISPLAYED or (kind and re.search(_DEFINER, piece[kind])):
            own = piece["quarto"] or piece["myst"] or labels.get(file.line(piece.start()))
            stream = Stream(file.text, *piece.span(kind))
            opening = Token("", piece.start(), piece.start(kind))
            walker.display(opening, stream, file, "", (own,) if own else ())
        elif kind:
            walker.inline(file, piece.start(), at, piece.span(kind))
        elif piece["definition"]:
            at = max(at, _define(walker, Stream(file.text, piece.start())))
        elif options := OPTIONS.fullmatch(piece["comment"] or ""):
            walker.paper.comments.append(Comment(file, piece.start(), options[1].strip()))
    walker.paper.macros = walker.expander.snapshot()
    return walker.paper


def _define(walker: Walker, stream: Stream) -> int:
    """Take a definition that stands in the text, and return where it ends."""
    try:
        if token := stream.next():
            walker.expander.step(token, stream)
    except Unexpandable:
        return 0
    return stream.last_end


def _without_blocks(text: str) -> tuple[str, dict[int, str]]:
    """The text with code and quotation marks blanked, and the labels of fences by line.

    Offsets stay as they are. A fence of mathematics starts with \\x01 and ends with \\x02.
    """
    lines = re.sub("[\x01\x02]", " ", text).split("\n")
    labels = {}
    # Indented text is left alone: admonitions and list items hold mathematics there.
    parser = MarkdownIt("commonmark").disable(["inline", "code", "html_block"])
    for block in parser.parse(text):
        first, last = block.map or (0, 0)
        if block.type == "blockquote_open":
            for i in range(first, last):
                lines[i] = re.sub(r"^(\s*)>", r"\1 ", lines[i])
        elif block.type == "fence":
            is_math = block.info.strip() in ("math", "{math}")
            keeps = is_math or _PROSE_DIRECTIVE.match(block.info.strip())
            for i in range(first, last):
                option = re.match(r"\s*:(\w+):\s*(\S*)", lines[i])
                if option and option[1] in ("label", "name"):
                    labels[first + 1] = option[2]
                if not keeps or option or i == first or lines[i].strip().startswith(block.markup):
                    lines[i] = " " * len(lines[i])
            if is_math and last - 1 > first and lines[last - 1].isspace():
                lines[first] = "\x01" + lines[first][1:]
                lines[last - 1] = "\x02" + lines[last - 1][1:]
    return "\n".join(lines), labels
