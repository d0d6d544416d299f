"""A Page on a terminal: colour, rules, and long lines folded at spaces, never cut short."""

from __future__ import annotations

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from symrates.render.page import Bad, Fields, Good, Grid, Line, Page, Strong, spell

_STYLES: dict[type, str] = {Strong: "bold cyan", Good: "bold green", Bad: "bold red"}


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
                console.print(Padding.indent(_fields(block, greek), indent))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _text(line: Line, greek: bool, style: str = "") -> Text:
    """Users' words go in as Text, so they are never read as markup."""
    pieces = ((spell([piece], greek), _STYLES.get(type(piece), "")) for piece in line)
    return Text.assemble(*pieces, style=style, overflow="fold")


def _fields(block: Fields, greek: bool) -> Table:
    table = Table.grid(padding=(0, 3))
    table.add_column(overflow="fold", max_width=24)
    table.add_column(overflow="fold")
    for label, line in block.rows:
        table.add_row(_text([label], greek, "dim"), _text(line, greek))
    return table


def _grid(block: Grid, greek: bool) -> Table:
    headings, *rows = block.table()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
    for heading in headings:
        table.add_column(_text(heading, greek), overflow="fold")
    for label, *cells in rows:
        table.add_row(_text(label, greek, "dim"), *(_text(cell, greek) for cell in cells))
    return table
