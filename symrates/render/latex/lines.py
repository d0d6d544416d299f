r"""Break a formula into lines that fit.

A part that fits on a line stays whole. One that does not is opened: a sum between its terms, a
product between its factors, a list at its commas. What TeX cannot break is first rewritten: a
fraction with a slash, a root as a power, and a power with a huge exponent as `\exp(e \log b)`.
The breaks are then chosen together, preferring few, shallow ones and even lines.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from symrates.render.latex.layout import (
    HALF,
    ONE,
    Atom,
    Call,
    Fraction,
    Node,
    Power,
    Product,
    Ranging,
    Row,
    Sum,
    product,
)
from symrates.render.latex.typeset import (
    JOINS,
    Style,
    Typesetter,
    call_signs,
    needs_brackets,
    open_log,
)
from symrates.render.latex.width import width_of

#: The em that a continuation line gives to its indent and its operator.
_MARGIN = 2.5
_LAST_RESORT = 30


@dataclass(frozen=True)
class _Piece:
    tex: str
    #: What joins it to the piece before, on the same line and at the start of a new one.
    joint: str = ""
    opening: str = ""
    #: How bad a break before it is.
    cost: int = _LAST_RESORT


def broken(node: Node, typesetter: Typesetter, width: float, lead: str = "") -> list[str]:
    """Lines of at most `width` em, the first of which starts with `lead`."""
    whole = f"{lead} {typesetter.tex(node)}".strip()
    if width_of(whole) <= width:
        return [whole]
    pieces = _Opener(typesetter, width - _MARGIN).opened(node, 1)
    if lead:
        pieces = [_Piece(lead), *_after(" ", "", 4, pieces)]
    return _lines(pieces, width)


def _after(joint: str, opening: str, cost: int, pieces: list[_Piece]) -> list[_Piece]:
    return [replace(pieces[0], joint=joint, opening=opening, cost=cost), *pieces[1:]]


class _Opener:
    def __init__(self, typesetter: Typesetter, room: float) -> None:
        self._typesetter = typesetter
        self._room = room

    def _fits(self, tex: str) -> bool:
        return width_of(tex) <= self._room

    def _pieces(self, node: Node, depth: int, bracket: bool = False) -> list[_Piece]:
        typeset = self._typesetter.bracketed if bracket else self._typesetter.tex
        if self._fits(tex := typeset(node, Style.DISPLAY)):
            return [_Piece(tex)]
        pieces = self.opened(node, depth + 1)
        return _enclosed("", "(", pieces, ")") if bracket else pieces

    def opened(self, node: Node, depth: int) -> list[_Piece]:
        pieces: list[_Piece] = []
        match node:
            case Sum(terms):
                for negative, term in terms:
                    sign = "-" if negative else "+"
                    inner = self._pieces(term, depth, isinstance(term, Sum))
                    if pieces:
                        pieces += _after(f" {sign} ", f"{sign} ", depth, inner)
                    else:
                        pieces = [replace(inner[0], tex="-" * negative + inner[0].tex), *inner[1:]]
            case Product(factors):
                for i, factor in enumerate(factors):
                    inner = self._factor(factor, factors[i + 1 : i + 2], depth)
                    joint = self._typesetter.joint(factors[i - 1], factor, inner[0].tex)
                    pieces += _after(joint, r"\times ", depth + 1, inner) if i else inner
            case Row(parts, joins):
                for join, part in zip(("", *joins), parts, strict=True):
                    inner = self._pieces(part, depth, needs_brackets(part, node))
                    word = JOINS.get(join)
                    pieces += _after(f" {word} ", f"{word} ", depth, inner) if join else inner
            case Fraction():
                pieces = self._fraction(node, depth)
            case Power():
                pieces = self._power(node, depth)
            case Call("sqrt", (argument,)):
                pieces = self._power(Power(argument, HALF), depth)
            case Call("factorial", (argument,)):
                pieces = _enclosed("", "(", self._pieces(argument, depth), ")!")
            case Call("binomial", (top, bottom)):
                rest = Sum(((False, top), (True, bottom)))
                above, *below = (Call("factorial", (x,)) for x in (top, bottom, rest))
                pieces = _enclosed(
                    "", "(", self._fraction(Fraction(above, product(below)), depth), ")"
                )
            case Ranging():
                head, tail = self._typesetter.range_signs(node)
                pieces = _enclosed(f"{head} ", "(", self._pieces(node.body, depth), f"){tail}")
            case Call(_, arguments):
                for argument in arguments:
                    if pieces:
                        pieces[-1] = replace(pieces[-1], tex=f"{pieces[-1].tex},")
                    inner = self._pieces(argument, depth)
                    pieces += _after(" ", "", depth, inner) if pieces else inner
                head, left, right = call_signs(node)
                pieces = _enclosed(head, left, pieces, right)
            case Atom(tex):
                pieces = self._atom(tex, depth)
        return pieces

    def _factor(self, factor: Node, after: tuple[Node, ...], depth: int) -> list[_Piece]:
        tex = self._typesetter.factor(factor, after[0] if after else None, Style.DISPLAY)
        if self._fits(tex):
            return [_Piece(tex)]
        return self._pieces(factor, depth, isinstance(factor, Sum | Fraction | Ranging))

    def _fraction(self, fraction: Fraction, depth: int) -> list[_Piece]:
        above, below = fraction.above, fraction.below
        if above != ONE and width_of(self._typesetter.tex(below)) < self._room / 2:
            return self.opened(product([Fraction(ONE, below), above]), depth)
        divisor = self._pieces(below, depth, bracket=not isinstance(below, Atom))
        # A log or a sum that ends the dividend must not reach over the slash.
        last = above.factors[-1] if isinstance(above, Product) else above
        is_loose = (
            isinstance(above, Sum | Fraction) or isinstance(last, Ranging) or bool(open_log(last))
        )
        dividend = self._pieces(above, depth, bracket=is_loose)
        return dividend + _after(r" \Big/ ", r"\Big/ ", depth, divisor)

    def _power(self, power: Power, depth: int) -> list[_Piece]:
        script = self._typesetter.script(power.exponent)
        if not self._fits(r"\Bigr)\quad" + script):
            logarithm = Call("log", (power.base,))
            return self.opened(Call("exp", (product([power.exponent, logarithm]),)), depth)
        *pieces, last = _enclosed("", "(", self.opened(power.base, depth + 1), ")")
        return [*pieces, replace(last, tex=last.tex + script)]

    def _atom(self, tex: str, depth: int) -> list[_Piece]:
        """A number too long for a line is written as a sum of blocks of digits."""
        block = max(int(self._room) - 8, 4)
        if not tex.isdigit() or len(tex) <= block:
            return [_Piece(tex)]
        terms: list[tuple[bool, Node]] = []
        for start in range(0, len(tex), block):
            digits, shift = str(int(tex[start : start + block])), max(len(tex) - start - block, 0)
            scale = [Power(Atom("10"), Atom(str(shift)))] * bool(shift)
            terms += [(False, product([Atom(digits), *scale]))] * (digits != "0")
        return _enclosed("", "(", self.opened(Sum(tuple(terms)), depth), ")")


def _enclosed(head: str, left: str, pieces: list[_Piece], right: str) -> list[_Piece]:
    r"""Brackets of a fixed size, since \left and \right cannot be on different lines."""
    return [_Piece(rf"{head}\Bigl{left}"), *pieces, _Piece(rf"\Bigr{right}")]


def _lines(pieces: list[_Piece], width: float) -> list[str]:
    joined = [width_of(piece.joint + piece.tex) for piece in pieces]
    # best[i]: the least cost of setting pieces[i:] from a new line, and where that line ends.
    best = [(0.0, len(pieces))] * (len(pieces) + 1)
    for start in reversed(range(len(pieces))):
        first = pieces[start]
        used = width_of(r"\quad " * bool(start) + first.opening + first.tex)
        choices = []
        for end in range(start + 1, len(pieces) + 1):
            penalty = 2 + pieces[end].cost if end < len(pieces) else 0
            choices.append((best[end][0] + penalty + (1 - used / width) ** 2, end))
            if end == len(pieces) or (used := used + joined[end]) > width:
                break
        best[start] = min(choices)
    lines, start = [], 0
    while start < len(pieces):
        first, *rest = pieces[start : best[start][1]]
        lines.append(first.opening + first.tex + "".join(p.joint + p.tex for p in rest))
        start = best[start][1]
    return lines
