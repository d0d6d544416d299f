"""The members of a chain, typed in LaTeX or in the plain syntax."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from symrates.errors import InputError
from symrates.problem.latex import calls
from symrates.problem.latex.layout import Node, Row, split, texts
from symrates.problem.latex.quantities import essence, latex_of, names_held
from symrates.problem.latex.ranges import Range, range_of, reach
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import ELEMENTARY, RANGED
from symrates.problem.latex.source import Refusal, Source
from symrates.problem.latex.symbols import held, letter_of, name_of
from symrates.problem.latex.text import call
from symrates.problem.latex.translate import Reader, refusals
from symrates.problem.paper import Translated
from symrates.problem.paper.negligible import with_negligible_term, with_small_exponents
from symrates.problem.spans import members, names_in

_GOALS = dict.fromkeys(("min", "inf", "argmin"), "min") | dict.fromkeys(
    ("max", "sup", "argmax"), "max"
)
REVERSED = str.maketrans("<>", "><")
ORDERS = ("O", "Theta", "Omega")


@dataclass(frozen=True)
class Extremum:
    r"""A member such as `\min_k {...}`, without the operator that names what to tune."""

    goal: str
    tune: tuple[str, ...]
    require: tuple[str, ...]
    body: Member
    #: Those of `tune` that the author takes to be whole numbers.
    whole: tuple[str, ...] = ()
    #: Whether the member is the best tuning, as an argmin is, and not the value there.
    is_tuning: bool = False


class Member(Protocol):
    @property
    def typed(self) -> str: ...

    @property
    def holds(self) -> set[str]:
        """Its symbols, known even if it cannot be read."""

    def read(self) -> str:
        """In the plain syntax."""

    def extremum(self) -> Extremum | None: ...


@dataclass(frozen=True)
class Chain:
    members: list[Member]
    #: Between the members: < <= = >= > <~ >~ ~, or := and =: for a definition.
    links: list[str]
    #: How many of the members may be the bound.
    reach: int

    def from_the_right(self) -> Chain:
        links = [link.translate(REVERSED) for link in reversed(self.links)]
        return Chain(self.members[::-1], links, len(self.members))


@dataclass(frozen=True)
class PlainMember:
    typed: str

    @property
    def holds(self) -> set[str]:
        with suppress(InputError):  # a quantity such as |S| may be tuned
            return names_in(self.typed) | names_in(with_identifiers(self.typed, set()))
        return names_in(self.typed)

    def read(self) -> str:
        return self.typed

    def extremum(self) -> Extremum | None:
        match = re.fullmatch(
            r"(min|max|inf|sup)_(\w+|\{.+?\})\s*([({].*[)}])", self.typed, re.DOTALL
        )
        if not match:
            return None
        clauses = [clause.strip() for clause in match[2].strip("{}").split(",")]
        sides = [members(clause)[0] for clause in clauses]
        tune = tuple(side[len(side) // 3] for side in sides)
        if not all(map(str.isidentifier, tune)):
            return None
        require = tuple(
            x for x in clauses if x not in tune and not re.fullmatch(r"\w+\s*>=?\s*0", x)
        )
        body = f"({match[3][1:-1]})" if match[3][0] + match[3][-1] == "{}" else match[3]
        return Extremum(_GOALS[match[1]], tune, require, PlainMember(body))


def with_identifiers(text: str, symbols: set[str]) -> str:
    """Plain text with names for its quantities. Bars around one of `symbols` are `abs`."""
    # These load SymPy, which `scan` does without.
    from symrates.problem.quantities import with_names
    from symrates.problem.vocabulary import Vocabulary

    return with_names(text, Vocabulary(outside_bars=symbols))[0]


@dataclass(frozen=True)
class LatexMember:
    row: Row
    source: Source
    scope: Scope
    #: The whole chain.
    around: Row
    #: The relation before it.
    link: Node | None = None
    #: The row as the author wrote it, if an operator has been taken out of `row`.
    whole: Row = ()

    @property
    def typed(self) -> str:
        row = self.whole or self.row
        return self.source.quoted(row[0].start, row[-1].end) if row else ""

    @property
    def holds(self) -> set[str]:
        return names_held(self.row, self.scope)

    def read(self) -> str:
        with refusals(self.source):
            reader = Reader(self.source, self.scope, self.row, self.around)
            if self.link:
                calls.check_implied_constant(reader, self.link)
            at = self.link.end if self.link else self.around[0].start
            value = with_negligible_term(reader, self.row) or reader.expression(self.row, at)
            if self.link and "log" in latex_of(self.link.script("_")):  # \lesssim_{\log}
                value = call("softO", value)
                value = call("Omega", value) if self.link.text in (r"\gtrsim", r"\gg") else value
            return Translated(value.text, f"${self.typed}$")

    def with_small_exponents(self) -> LatexMember:
        return replace(self, row=with_small_exponents(self.row))

    def extremum(self) -> Extremum | None:
        try:
            found = self._without_extremum(self.row)
        except Refusal:
            return None
        if found is None:
            return None
        operator, ranges, row = found
        body = replace(self, row=row, whole=self.whole or self.row)
        goal, tune = _GOALS[operator.text[1:]], tuple(x.index for x in ranges)
        typed = self.source.quoted(operator.start, operator.end)
        require = tuple(Translated(c, f"${typed}$") for x in ranges for c in x.conditions())
        whole = tuple(x.index for x in ranges if x.is_whole)
        inner = body.extremum()
        if inner and inner.goal == goal:
            return Extremum(
                goal, tune + inner.tune, require + inner.require, inner.body, whole + inner.whole
            )
        return Extremum(goal, tune, require, body, whole, operator.text.startswith(r"\arg"))

    def _without_extremum(self, row: Row) -> tuple[Node, list[Range], list[Node]] | None:
        """The member must grow with what the operator applies to, or it cannot be taken out."""
        grows = True
        for i, node in enumerate(row):
            before = row[i - 1] if i else None
            if node.text in ("+", "-"):
                grows = node.text == "+"
            elif grows and node.text[1:] in _GOALS and node.script("_"):
                ranges = self._ranges(node)
                end = reach(row, i) if node.text in RANGED else len(row)
                outside = held(row[:i]) | held(row[end:])
                if not ranges or any(x.index in outside for x in ranges):
                    return None
                return node, ranges, [*row[:i], *row[i + 1 :]]
            elif (
                node.text == "/"
                or node.text in ELEMENTARY
                or node.text in RANGED
                or calls.is_operator(node)
            ):
                grows = False
            elif grows and "-" not in texts(row) and (inner := _grows_with(node, before)):
                found = self._without_extremum(inner.inside or [])
                if found is None:
                    continue
                others = held([*row[:i], *row[i + 1 :]])
                if any(x.index in others for x in found[1]):
                    return None
                changed = replace(inner, inside=found[2])
                changed = changed if inner is node else replace(node, arguments=[changed])
                return *found[:2], [*row[:i], changed, *row[i + 1 :]]
        return None

    def _ranges(self, operator: Node) -> list[Range]:
        r"""In `\min_{h, k > 0}`, both symbols have the range."""
        reader = Reader(self.source, self.scope, operator.script("_"))
        below = operator.script("_")
        clauses = [list(below)] if r"\dots" in texts(below) else split(below, (",",))[0]
        ranges: list[Range] = []
        for clause in reversed(clauses):
            if calls.is_lone_name(clause) and ranges and name_of(clause[0]):
                ranges.append(replace(ranges[-1], index=str(name_of(clause[0]))))
            elif (found := range_of(reader, clause)) and not (found.low or "").startswith("-"):
                ranges.append(found)
            else:
                return []
        return ranges[::-1]


def is_same(first: Member, second: Member) -> bool:
    return standard_form(first) == standard_form(second)


def standard_form(member: Member) -> str:
    return essence(latex_of(member.row) if isinstance(member, LatexMember) else member.typed)


def _grows_with(node: Node, before: Node | None) -> Node | None:
    """The group with whose contents a bracket, an `O(...)` or a square root grows."""
    if node.scripts:
        return None
    if node.text == r"\sqrt":
        return node.arguments[0] if texts(node.arguments) == ["{"] else None
    name = letter_of(before) if before else None
    is_call = name and name.suggests_function() and name.letter not in ORDERS
    return node if (node.is_bracket() or node.text == "{") and not is_call else None
