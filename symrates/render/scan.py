"""The displays of a paper, for a person and as JSON."""

from __future__ import annotations

from typing import Any

from symrates.problem.paper.listing import Listed, Scan
from symrates.render.page import Bad, Fields, Page, Pasteable, Row


def page(scan: Scan) -> Page:
    read = sum(display.read is not None for display in scan.displays)
    rows: list[Row] = [("displays", [f"{scan.count}, of which {read} can be read"])]
    rows += [("not read", [sentence]) for sentence in scan.unread]
    if read:
        rows.append(("next", [f"symrates derive --paper {scan.paper} --eq LABEL --tune SYMBOL"]))
    return Page([*map(_fields, scan.displays), Fields(rows, [scan.paper])])


def _fields(display: Listed) -> Fields:
    heading = [f"{display.eq}   ({display.file}, line {display.line})"]
    if display.read is None:
        cause, *excerpt = (display.error or "").split("\n")
        rows: list[Row] = [("error", [Bad(cause)]), *(("", [line[4:]]) for line in excerpt)]
        return Fields(rows, heading)
    rows = [("read", [Pasteable(display.read)])]
    rows += [("symbols", [Pasteable(", ".join(display.symbols))])] if display.symbols else []
    for i, (name, typed) in enumerate(display.quantities.items()):
        rows.append(("" if i else "where", [f"{name} is {typed}"]))
    return Fields(rows, heading)


def to_json(scan: Scan) -> dict[str, Any]:
    """A display has either `read` or `error`."""
    displays = [dict(vars(display)) for display in scan.displays]
    for display in displays:
        del display["error" if display["error"] is None else "read"]
    return {"paper": scan.paper, "displays": displays, "unread": [*scan.unread]}
