"""Mathematical prose before it meets a terminal or LaTeX: sentences with formulas in them.

words("Since {}, we have {}", chain(h, AT_MOST, one), Display(chain(B, AT_LEAST, R), "."))
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, is_dataclass
from itertools import count
from typing import TypeAlias

import sympy as sp

from symrates.problem.model import Formula, Problem
from symrates.problem.plain import plain

# The relations of a chain, as ASCII text spells them.
EQUAL, LE, LT, GE, GT = "=", "<=", "<", ">=", ">"
ASYMPTOTIC, TENDS, ABOUT = "~=", "->", "about"
ALIKE, AT_MOST, AT_LEAST, FAR_BELOW, FAR_ABOVE = "~", "<~", ">~", "<<", ">>"
_MIRROR = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Letters:
    """The symbols that a proof adds to those of its problem."""

    bound: sp.Symbol
    rate: sp.Symbol
    #: A small positive exponent.
    small: sp.Symbol
    #: Stands for a long denominator of the exponents.
    denominator: sp.Symbol

    @classmethod
    def of(cls, problem: Problem, *used: sp.Symbol) -> Letters:
        taken = {
            *problem.symbols,
            *map(str, used),
            *(tex.lstrip("\\") for tex in problem.latex.values()),
        }
        taken |= {call.name for call in (*problem.functions, *problem.schedules)}

        def fresh(*names: str) -> sp.Symbol:
            numbered = (f"{names[0]}_{i}" for i in count())
            name = next(n for group in (names, numbered) for n in group if n not in taken)
            return sp.Symbol(name, positive=True)

        written = problem.bound.written
        bound = (
            written
            if written in problem.define and written not in used
            else fresh("B", "F", "G", "Phi")
        )
        rate, small = fresh("R", "rho", "psi", "Psi"), fresh("delta", "theta", "xi")
        return cls(bound, rate, small, fresh("D", "Delta", "Gamma"))


@dataclass(frozen=True)
class Total:
    """A sum whose terms keep their order."""

    terms: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class Powers:
    """A product of bases with their exponents, not multiplied out."""

    factors: tuple[tuple[sp.Expr, sp.Expr], ...]


#: A Formula is shown as the user wrote it.
Quantity: TypeAlias = sp.Basic | Formula | Total | Powers


@dataclass(frozen=True)
class Chain:
    parts: tuple[Quantity, ...]
    relations: tuple[str, ...]

    def then(self, relation: str, part: Quantity) -> Chain:
        """The chain one step longer, unless the step says nothing."""
        if part == self.parts[-1]:
            return self
        return Chain((*self.parts, part), (*self.relations, relation))

    def mirrored(self) -> Chain:
        """The same chain, read from its other end."""
        return Chain(self.parts[::-1], tuple(r.translate(_MIRROR) for r in self.relations[::-1]))


@dataclass(frozen=True)
class Display:
    """A formula on a line of its own, and the punctuation after it."""

    math: Quantity | Chain
    end: str = ""


@dataclass(frozen=True)
class Lines:
    """Several displayed statements, each with a remark that may be empty."""

    rows: tuple[tuple[Chain, Words], ...]
    end: str = "."


Piece: TypeAlias = str | Quantity | Chain | Display | Lines
Words: TypeAlias = tuple[Piece, ...]


@dataclass(frozen=True)
class Paragraph:
    words: Words
    #: Run in before the first word.
    heading: Words = ()
    #: The hypotheses of a sub-case. They hold in this paragraph alone.
    given: tuple[Chain | sp.Basic, ...] = ()
    #: Whether it shows that its sub-case cannot occur, so that it ends in something false.
    is_absurd: bool = False

    @property
    def text(self) -> Words:
        if self.given:
            return words("If {}, then {}", listed(self.given), self.words)
        return capitalised(self.words) if self.words else ()


def limit(problem: Problem) -> Chain | None:
    """`n -> oo`, or `epsilon -> 0`."""
    if (symbol := problem.scale_symbol) is None:
        return None
    return chain(symbol, TENDS, sp.oo if problem.scale == symbol else sp.S.Zero)


def displayed(rows: Sequence[tuple[Chain, Words]], end: str) -> Words:
    """A single statement stays in its sentence."""
    if len(rows) > 1:
        return (Lines(tuple(rows), end),)
    statement, remark = rows[0]
    return (*sentences([(statement,), remark]), end)


def chain(*links: Quantity | str) -> Chain:
    """From quantities and relations in turn."""
    return Chain(links[::2], links[1::2])  # type: ignore[arg-type]


def times(factor: sp.Expr, rest: sp.Expr) -> sp.Expr | Powers:
    """A product whose two factors stay apart."""
    if factor == 1 or rest == 1 or (factor.is_Symbol and sp.numer(rest) == 1 and _is_whole(rest)):
        return factor * rest
    first = factor.args if factor.is_Pow and _is_whole(factor) else (factor, sp.S.One)
    return Powers((first, (rest, sp.S.One)))


def _is_whole(monomial: sp.Expr) -> bool:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(monomial))
    return all(base.is_Symbol and exponent.is_Integer for base, exponent in powers)


def words(template: str, *fillers: Piece | Words) -> Words:
    """The template with a filler in place of each `{}`."""
    first, *rest = template.split("{}")
    pieces: list[Piece] = [first]
    for filler, text in zip(fillers, rest, strict=True):
        pieces += [*filler, text] if isinstance(filler, tuple) else [filler, text]
    return tuple(piece for piece in pieces if not isinstance(piece, str) or piece)


class Reason(str):
    """A message in plain text that keeps its formulas, so that an appendix can typeset them."""

    words: Words

    @classmethod
    def of(cls, template: str, *fillers: Piece | Words) -> Reason:
        """As `words`. A filler that is a Reason keeps its formulas too."""
        pieces = [part for piece in words(template, *fillers) for part in words_of(piece)]
        reason = cls("".join(map(_as_text, pieces)))
        reason.words = tuple(pieces)
        return reason

    def __str__(self) -> str:
        # So that `str(obstacle)` is still a Reason.
        return self


def words_of(piece: Piece) -> Words:
    return piece.words if isinstance(piece, Reason) else (piece,)


def where(condition: sp.Basic) -> Words:
    return () if condition is sp.true else (" where ", condition)


def _as_text(piece: Piece) -> str:
    if isinstance(piece, Chain):
        links = zip((*piece.relations, ""), piece.parts, strict=True)
        return " ".join(f"{_as_text(part)} {relation}" for relation, part in links).rstrip()
    if isinstance(piece, Total):
        return " + ".join(map(plain, piece.terms))
    return piece if isinstance(piece, str) else plain(getattr(piece, "written", piece))


def listed(items: Iterable[Piece | Words], conjunction: str = " and ") -> Words:
    """`a, b and c`."""
    members = list(items)
    template = ", ".join(["{}"] * (len(members) - 1))
    return words(conjunction.join(filter(None, [template, "{}" * bool(members)])), *members)


def sentences(parts: Iterable[Words]) -> Words:
    present = [part for part in parts if part]
    return words(" ".join(["{}"] * len(present)), *present)


def capitalised(sentence: Words) -> Words:
    first, *rest = sentence
    return (first[0].upper() + first[1:], *rest) if isinstance(first, str) else sentence


def length(math: object) -> int:
    """The symbols and numbers in the formulas of a text, or of any part of one."""
    if isinstance(math, sp.Basic):
        return sum(map(length, math.args)) or 1
    if isinstance(math, Formula):
        return length(math.written)
    if is_dataclass(math):
        math = tuple(vars(math).values())
    return sum(map(length, math)) if isinstance(math, tuple) else 0


def plural(items: Sequence[object], one: str, several: str) -> str:
    return one if len(items) == 1 else several
