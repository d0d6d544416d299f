r"""SymPy trees arranged as they will stand on the page.

A `written` tree keeps its order. An evaluated one is put in the order of the problem's symbols,
with its powers gathered as a person would: `n^(-a)*log(n)^a` becomes `(log n / n)^a`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symrates.problem.chains import Chain, chained, link, mirrored
from symrates.problem.gathering import gather
from symrates.problem.operators import BY_HEAD, Ranged, shown_arguments


@dataclass(frozen=True)
class Atom:
    tex: str
    #: The name of the symbol; empty for a number.
    name: str = ""


@dataclass(frozen=True)
class Sum:
    #: Each term, after whether it is subtracted. A lone negative is a Sum too.
    terms: tuple[tuple[bool, Node], ...]


@dataclass(frozen=True)
class Product:
    factors: tuple[Node, ...]


@dataclass(frozen=True)
class Fraction:
    above: Node
    below: Node


@dataclass(frozen=True)
class Power:
    base: Node
    exponent: Node


@dataclass(frozen=True)
class Call:
    #: "sqrt", the name of an operator, or "" for a sequence or a function of the user's.
    function: str
    arguments: tuple[Node, ...]
    #: The LaTeX of the user's function.
    head: str = ""


@dataclass(frozen=True)
class Ranging:
    """A sum, a product, an integral, a supremum or an infimum."""

    operator: str
    body: Node
    index: Node
    low: Node
    high: Node


@dataclass(frozen=True)
class Row:
    """A chain of comparisons, or conditions joined by `and` or `or`."""

    parts: tuple[Node, ...]
    joins: tuple[str, ...]


Node = Atom | Sum | Product | Fraction | Power | Call | Ranging | Row
ONE = Atom("1")
HALF = Fraction(ONE, Atom("2"))

_CONSTANTS = {
    sp.pi: r"\pi",
    sp.E: r"\mathrm{e}",
    sp.oo: r"\infty",
    sp.true: r"\text{true}",
    sp.false: r"\text{false}",
}


def product(factors: Sequence[Node]) -> Node:
    flat = [f for x in factors for f in (x.factors if isinstance(x, Product) else (x,))]
    return Product(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ONE


def _fraction(above: Sequence[Node], below: Sequence[Node]) -> Node:
    return Fraction(product(above), product(below)) if below else product(above)


def _signed(negative: bool, node: Node) -> Node:
    return Sum(((True, node),)) if negative else node


def _number(number: sp.Rational) -> Node:
    below = [Atom(str(number.q))] if number.q != 1 else []
    return _fraction([Atom(str(abs(number.p)))], below)


class AsWritten:
    """Lays a tree out in the order of its arguments."""

    def __init__(self, symbol: Callable[[str], str]) -> None:
        self._symbol = symbol

    def node(self, tree: sp.Basic) -> Node:
        if tree.is_Symbol:
            return Atom(self._symbol(tree.name), tree.name)
        if tree in _CONSTANTS:
            return Atom(_CONSTANTS[tree])
        if tree is sp.S.NegativeInfinity:
            return _signed(True, self.node(sp.oo))
        if tree.is_Add:
            return Sum(tuple(self._terms(tree)))
        if tree.is_Rational or tree.is_Mul or tree.is_Pow:
            return _signed(*self._term(tree))
        if isinstance(tree, Ranged):
            return Ranging(BY_HEAD[tree.func].name, *map(self.node, tree.args))
        if tree.func in BY_HEAD:
            return Call(BY_HEAD[tree.func].name, tuple(map(self.node, shown_arguments(tree))))
        if isinstance(tree, AppliedUndef):
            return Call("", tuple(map(self.node, tree.args)), self._symbol(tree.name))
        if isinstance(tree, sp.Or):
            return _joined("or", [self.node(part) for part in tree.args])
        if isinstance(tree, sp.And | Relational):
            return self._conjunction(tree.args if isinstance(tree, sp.And) else (tree,))
        if isinstance(tree, sp.Not):
            return self.node(tree.to_nnf())
        return Atom(sp.latex(tree))

    def _terms(self, total: sp.Add) -> list[tuple[bool, Node]]:
        return [self._term(term) for term in total.args]

    def _term(self, term: sp.Expr) -> tuple[bool, Node]:
        """The sign, and the rest."""
        factors = list(sp.Mul.make_args(term))
        coefficient = factors.pop(0) if factors[0].is_Rational else sp.S.One
        rest = self._product(abs(coefficient), factors) if factors else _number(coefficient)
        return coefficient.p < 0, rest

    def _product(self, coefficient: sp.Rational, factors: list[sp.Expr]) -> Node:
        """Each run of divisors goes under the factors before it: a*b/c*d is (ab/c) d."""
        done: list[Node] = []
        above: list[Node] = []
        below: list[Node] = []
        if coefficient != 1:
            (above if coefficient.q == 1 else done).append(_number(coefficient))
        for factor in factors:
            if factor.is_Pow and factor.exp is sp.S.NegativeOne:
                below.append(self.node(factor.base))
                continue
            if below:
                done.append(_fraction(above, below))
                above, below = [], []
            above.append(self._power(*factor.args) if factor.is_Pow else self.node(factor))
        if below and not above and len(done) == 1 and coefficient.q != 1:
            return _fraction([Atom(str(coefficient.p))], [Atom(str(coefficient.q)), *below])
        return product([*done, _fraction(above, below)])

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Node:
        return self._raised(self.node(base), exponent)

    def _raised(self, base: Node, exponent: sp.Expr) -> Node:
        if exponent is sp.S.Half:
            return Call("sqrt", (base,))
        return Power(base, self.node(exponent))

    def _conjunction(self, conditions: Sequence[sp.Basic]) -> Node:
        chains = chained(map(self._link, conditions), rearrange=True)
        return _joined("and", [_row([*map(self.node, c[::2])], c[1::2]) for c in chains])

    def _link(self, condition: sp.Basic) -> Chain:
        return link(condition)


def _row(parts: Sequence[Node], joins: Sequence[str]) -> Node:
    return Row(tuple(parts), tuple(joins)) if joins else parts[0]


def _joined(word: str, parts: list[Node]) -> Node:
    return _row(parts, [word] * (len(parts) - 1))


class Arranged(AsWritten):
    """Lays an evaluated expression out, with symbols in the order of the given names."""

    def __init__(self, symbol: Callable[[str], str], order: Sequence[str]) -> None:
        super().__init__(symbol)
        self._places = {name: place for place, name in enumerate(dict.fromkeys(order))}

    def _rank(self, tree: sp.Basic) -> list[tuple[int, str]]:
        names = (symbol.name for symbol in tree.free_symbols)
        return sorted((self._places.get(name, len(self._places)), name) for name in names)

    def _link(self, condition: sp.Basic) -> Chain:
        chain = link(condition)
        return mirrored(chain) if len(chain) > 1 and chain[0].is_number else chain

    def _terms(self, total: sp.Add) -> list[tuple[bool, Node]]:
        """Highest degree first and numbers last, but opening with a positive term: 1 - r."""
        ordered = sorted(total.args, key=lambda t: (t.is_number, -_degree(t), self._rank(t)))
        terms = [self._term(term) for term in ordered]
        otherwise = len(terms) - 1 if ordered[-1].is_number else 0
        first = next((i for i, (negative, _) in enumerate(terms) if not negative), otherwise)
        return [terms[first], *terms[:first], *terms[first + 1 :]]

    def _product(self, coefficient: sp.Rational, factors: list[sp.Expr]) -> Node:
        factors = sorted(factors, key=lambda f: self._factor_rank(f.base if f.is_Pow else f))
        coefficient, powers = gather(coefficient, factors)
        gathered = []
        for base, exponent, (first, *others) in powers:
            is_root = bool(others) or exponent is sp.S.Half
            rank = self._factor_rank(first.base if first.is_Pow else first)[0]
            gathered.append((max(rank, is_root), is_root, self.node(base), exponent))
        gathered.sort(key=lambda factor: factor[:2])
        return self._monomial(coefficient, [factor[2:] for factor in gathered])

    def _raised(self, base: Node, exponent: sp.Expr) -> Node:
        """A sum in an exponent goes over the denominator that its terms share: -(r+1)/2."""
        if exponent.is_Add:
            content, rest = exponent.primitive()
            if content.q > 1 and sum(t.as_coeff_Mul()[0].q > 1 for t in exponent.args) > 1:
                negative = all(term.as_coeff_Mul()[0].p < 0 for term in rest.args)
                total = self.node(-rest if negative else rest)
                return Power(base, _signed(negative, self._monomial(content, [(total, sp.S.One)])))
        return super()._raised(base, exponent)

    def _factor_rank(self, base: sp.Expr) -> tuple:
        """Numbers, symbols, brackets, functions (log n before log log n), then sums."""
        if base.is_number and not base.is_Function:
            return 0, not base.is_Rational, []
        kind = (
            1 if base.is_Symbol else 3 if base.is_Function else 4 if isinstance(base, Ranged) else 2
        )
        return kind, base.count(sp.log) if kind == 3 else 0, self._rank(base)

    def _monomial(self, coefficient: sp.Rational, powers: list[tuple[Node, sp.Expr]]) -> Node:
        """Negative numeric powers go below the line, unless nothing would be left above it."""
        negative = [bool(exponent.is_Rational and exponent < 0) for _, exponent in powers]
        is_busy = any(not (exponent.is_Rational or exponent.is_Symbol) for _, exponent in powers)
        divides = coefficient != 1 or any(exponent == -1 for _, exponent in powers)
        divides = divides or not (all(negative) or is_busy)
        above = [Atom(str(coefficient.p))] * (coefficient.p != 1)
        below = [Atom(str(coefficient.q))] * (coefficient.q != 1)
        sides: tuple[list[Node], list[Node]] = [*above], [*below]
        for (base, exponent), is_negative in zip(powers, negative, strict=True):
            down = divides and is_negative
            power = -exponent if down else exponent
            sides[down].append(base if power == 1 else self._raised(base, power))
        if is_busy and below and sides[1] == below:
            return product([_number(coefficient), *sides[0][len(above) :]])
        return _fraction(*sides)


def _degree(term: sp.Expr) -> int:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    return sum(int(e) for base, e in powers if base.is_Symbol and e.is_Integer and e > 0)
