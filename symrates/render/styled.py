"""A Page on a terminal: colour, rules, and long lines folded, never cut short."""

from __future__ import annotations

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from symrates.render.page import Bad, Fields, Good, Grid, Line, Page, Strong, spell

_STYLES: dict[type, str] = {Strong: "bold cyan", Good: "bold green", Bad: "bold red"}
_GUTTER = 3
_HANG = "  "


def styled(page: Page, *, greek: bool, console: Console | None = None) -> str:
    """The page with the escape codes that the console understands."""
    console = console or Console()
    with console.capture() as captured:
        for i, block in enumerate(page.fitted(console.width, greek)):
            if i:
                console.line()
            if isinstance(block, Grid):
                console.print(_grid(block, greek))
                continue
            if block.heading:
                console.print(_text(block.heading, greek, "bold"))
            if block.rows:
                indent = 2 if block.heading else 0
                console.print(Padding.indent(_fields(block, greek, console.width - indent), indent))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _text(line: Line, greek: bool, style: str = "") -> Text:
    """Users' words go in as Text, so they are never read as markup."""
    pieces = ((spell([piece], greek), _STYLES.get(type(piece), "")) for piece in line)
    return Text.assemble(*pieces, style=style, overflow="fold")


def _fields(block: Fields, greek: bool, width: int) -> Table:
    labels = [_text([label], greek, "dim") for label, _ in block.rows]
    label_width = min(max(label.cell_len for label in labels), width // 3)
    table = Table.grid(padding=(0, _GUTTER))
    table.add_column(overflow="fold", width=label_width)
    table.add_column(overflow="fold")
    for label, (_, line) in zip(labels, block.rows, strict=True):
        table.add_row(label, _folded(_text(line, greek), width - label_width - _GUTTER))
    return table


def _folded(text: Text, width: int) -> Text:
    """Break a long line after a space or a factor, outside as many brackets as it can be."""
    line, cuts = text.plain, [0]
    depths = _depths(line)
    while (room := max(width - (len(_HANG) if cuts[-1] else 0), 1)) < len(line) - cuts[-1]:
        end = cuts[-1] + room
        spots = [i for i in range(end - 2 * room // 3, end) if line[i] in " */"]
        cuts.append(
            max(spots, key=lambda i: (-depths[i], -" */".index(line[i]), i), default=end - 1) + 1
        )
    return Text(f"\n{_HANG}").join(text.divide(cuts[1:]))


def _depths(line: str) -> list[int]:
    """How deep in brackets each character is. Those of an exponent are the worst to break."""
    opened: list[int] = []
    depths = []
    for i, character in enumerate(line):
        if character == "(":
            opened.append(3 if line[i - 1 : i] == "^" else 1)
        elif character == ")" and opened:
            opened.pop()
        depths.append(sum(opened))
    return depths


def _grid(block: Grid, greek: bool) -> Table:
    headings, *rows = block.table()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
    for heading in headings:
        table.add_column(_text(heading, greek), overflow="fold")
    for label, *cells in rows:
        table.add_row(_text(label, greek, "dim"), *(_text(cell, greek) for cell in cells))
    return table
