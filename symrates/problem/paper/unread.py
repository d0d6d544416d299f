"""The guard behind remarks.py: no stretch of a display that is left unread may limit the tuning."""

from __future__ import annotations

import re

from symrates.errors import InputError
from symrates.problem.latex.layout import asides, laid_out_between
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import INEQUALITIES, STANDARD
from symrates.problem.latex.symbols import held
from symrates.problem.latex.translate import refusals
from symrates.problem.messages import shown
from symrates.problem.paper.locating import Located

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[a-zA-Z]{2,}|\S")
#: What has letters or signs, but says nothing.
_SILENT = re.compile(r"\\(label|eqref|ref|cite|begin|end)\s*\{[^{}]*\}")
_IN_A_GAP = re.compile(r"\\(tag|eqno)")


def check_unread(located: Located, scope: Scope) -> None:
    source = located.source
    for start, end in _unread(located):
        text = _SILENT.sub("", source.text[start:end])
        tokens = _TOKEN.findall(text)
        if INEQUALITIES.isdisjoint(STANDARD.get(x, x) for x in tokens):
            continue
        # Words such as "then" hold no h.
        symbols = " ".join(x for x in tokens if not (len(x) > 3 and x.isalpha()))
        symbols = re.sub(r" ?([_^]) ?", r"\1", _IN_A_GAP.sub("", symbols))
        with refusals(source):
            holds = held(laid_out_between(symbols, 0, len(symbols)))
        if scope.holds_tuned(holds | {x.lstrip("\\") for x in tokens}):
            raise InputError(
                f"{shown(source.quoted(start, end))} may restrict the tuning, and cannot be read; "
                "put its formula between dollar signs, or give the bound with --bound and the "
                "condition with --require"
            )


def _unread(located: Located) -> list[tuple[int, int]]:
    """The stretches that belong to no statement. A remark comes after the statement it lies in."""
    marks = bytearray(b"?" * len(located.source.text))

    def mark(start: int, end: int, sign: bytes) -> None:
        marks[start:end] = sign * (end - start)

    for statement in located.siblings:
        for node in statement.nodes:
            mark(node.start, node.end, b".")
        for _, remark in asides(statement.nodes):
            mark(remark.start, remark.end, b"?")
    return [stretch.span() for stretch in re.finditer(rb"\?+", marks)]
