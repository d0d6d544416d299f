"""Expressions and conditions in the plain syntax of derivation files, so that they read back.

A `written` tree keeps its order. An evaluated one has no order worth keeping, so its sums and
products are arranged as a person would: `1 - r`, `2*p*r + 1`, `n^(-1/2)*log(n)`.
"""

from __future__ import annotations

from itertools import pairwise

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symrates.problem.chains import Chain, chained, link
from symrates.problem.gathering import gather
from symrates.problem.names import plain_name
from symrates.problem.operators import BY_HEAD, shown_arguments

# How tightly a piece of text holds together.
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_Text = tuple[str, int]

_WORDS = {sp.E: "exp(1)", sp.true: "true", sp.false: "false", sp.oo: "oo", -sp.oo: "-oo"}


def plain(formula: sp.Basic, *, written: bool | None = None) -> str:
    """The formula as a derivation file would state it.

    A tree shows by itself whether it is a written one, unless it happens to equal its evaluated
    form, as `1 + x` does. `written` settles that.
    """
    if written is None:
        written = not _is_evaluated(formula)
    if isinstance(formula, sp.Or):
        return " or ".join(plain(part, written=written) for part in formula.args)
    if isinstance(formula, sp.And | Relational):
        parts = formula.args if isinstance(formula, sp.And) else [formula]
        chains = chained(map(link, parts), rearrange=not written)
        return " and ".join(_chain(chain, written) for chain in chains)
    return _expression(formula, written)[0]


def _is_evaluated(tree: sp.Basic) -> bool:
    """Evaluation flattens sums and products, puts a number first and sorts the rest."""
    if tree.is_Add or tree.is_Mul:
        rest = tree.args[1:] if tree.args[0].is_Number else tree.args
        if tree.args[0] is tree.identity or any(a.is_Number or a.func is tree.func for a in rest):
            return False
        if any(a.compare(b) >= 0 for a, b in pairwise(rest)):
            return False
    return all(map(_is_evaluated, tree.args))


def _chain(chain: Chain, written: bool) -> str:
    if len(chain) == 1:
        text = plain(chain[0], written=written)
        return f"({text})" if isinstance(chain[0], sp.Or) else text
    return " ".join(
        part.replace("==", "=") if isinstance(part, str) else _expression(part, written)[0]
        for part in chain
    )


def _expression(tree: sp.Basic, written: bool) -> _Text:
    if tree.is_Symbol:
        return plain_name(tree.name), _ATOM
    if tree.is_Rational:
        if written and (decimal := _decimal(tree)):
            return decimal, _SUM if tree.p < 0 else _ATOM
        return str(tree), _SUM if tree.p < 0 else _ATOM if tree.q == 1 else _PRODUCT
    if tree.is_Add:
        return _sum(tree, written)
    if tree.is_Mul or tree.is_Pow:
        negative, piece = _product(tree, written)
        return (f"-{_within(piece, _PRODUCT)}", _SUM) if negative else piece
    if tree.func in BY_HEAD or isinstance(tree, AppliedUndef):
        name = BY_HEAD[tree.func].name if tree.func in BY_HEAD else plain_name(tree.name)
        arguments = ", ".join(_expression(arg, written)[0] for arg in shown_arguments(tree))
        return f"{name}({arguments})", _ATOM
    return _WORDS.get(tree) or str(tree), _ATOM


def _decimal(number: sp.Rational) -> str | None:
    """The decimal that a long fraction was surely typed as: 477.826 for 238913/500."""
    places = len(str(number))
    if number.q == 1 or abs(number.p) < 100 or 10**places % number.q:
        return None
    whole, rest = divmod(abs(number.p) * 10**places // number.q, 10**places)
    text = f"{'-' * (number.p < 0)}{whole}.{rest:0{places}}".rstrip("0")
    return text if len(text) < places else None


def _within(piece: _Text, tightness: int) -> str:
    return piece[0] if piece[1] >= tightness else f"({piece[0]})"


def _sum(tree: sp.Add, written: bool) -> _Text:
    terms = [(term, *_product(term, written)) for term in tree.args]
    if not written:
        terms.sort(key=lambda term: (term[1], *_prominence(term[0]), term[2][0]))
    text = "".join(
        f" {'-' if negative else '+'} {_within(piece, _PRODUCT)}" for _, negative, piece in terms
    )
    return text[3:] if text[1] == "+" else f"-{text[3:]}", _SUM


def _prominence(term: sp.Expr) -> tuple[bool, int, bool]:
    """Higher degree first, then terms with a coefficient, and the number last: `2*s + d + 1`."""
    pairs = [(f.base, f.exp) if f.is_Pow else (f, sp.S.One) for f in sp.Mul.make_args(term)]
    degree = sum(int(power) for base, power in pairs if base.is_Symbol and power.is_Integer)
    return bool(term.is_Number), -degree, term.as_coeff_Mul()[0] in (1, -1)


def _product(tree: sp.Expr, written: bool) -> tuple[bool, _Text]:
    """The sign, and the text of the rest."""
    factors = list(sp.Mul.make_args(tree))
    coefficient = factors.pop(0) if factors[0].is_Rational else sp.S.One
    if not factors:
        return coefficient.p < 0, _expression(abs(coefficient), written)
    if written:
        return coefficient.p < 0, _as_written(abs(coefficient), factors)
    return coefficient.p < 0, _as_fraction(abs(coefficient), factors)


def _as_written(coefficient: sp.Rational, factors: list[sp.Expr]) -> _Text:
    pieces = [] if coefficient == 1 else [("*", _expression(coefficient, True))]
    for factor in factors:
        if factor.is_Pow and factor.exp is sp.S.NegativeOne:
            pieces.append(("/", _expression(factor.base, True)))
        else:
            pieces.append(("*", _factor(factor, True)))
    if pieces[0][0] == "/":
        pieces.insert(0, ("*", ("1", _ATOM)))
    if len(pieces) == 1:
        return pieces[0][1]
    rest = "".join(operator + _within(piece, _POWER) for operator, piece in pieces[1:])
    return _within(pieces[0][1], _PRODUCT) + rest, _PRODUCT


def _as_fraction(coefficient: sp.Rational, factors: list[sp.Expr]) -> _Text:
    """Whole negative powers go below the line, and so do square roots under something."""
    coefficient, powers = gather(coefficient, factors, symbolic=False)
    factors = [
        sp.Pow(base, exponent, evaluate=False) if others else first
        for base, exponent, (first, *others) in powers
    ]
    above, below = [], []
    has_numerator = any(not (f.is_Pow and f.exp.as_coeff_Mul()[0].is_negative) for f in factors)
    for factor in sorted(factors, key=_rank):
        power = factor.exp if factor.is_Pow else sp.S.One
        if power.is_Rational and power.p < 0 and (power.q == 1 or has_numerator):
            below.append(_power(factor.base, -power, False))
        else:
            above.append(_factor(factor, False))
    if coefficient.p != 1 or not above:
        above.insert(0, (str(coefficient.p), _ATOM))
    if coefficient.q != 1:
        below.insert(0, (str(coefficient.q), _ATOM))
    if not below:
        return _times(above)
    return f"{_within(_times(above), _PRODUCT)}/{_within(_times(below), _POWER)}", _PRODUCT


def _rank(factor: sp.Expr) -> tuple[int, str]:
    """Numbers, then symbols by name, then brackets, then functions."""
    base = factor.base if factor.is_Pow else factor
    if base.is_Symbol:
        return 1, base.name
    return 0 if base.is_number else 3 if base.is_Function else 2, ""


def _times(pieces: list[_Text]) -> _Text:
    if len(pieces) == 1:
        return pieces[0]
    return "*".join(_within(piece, _POWER) for piece in pieces), _PRODUCT


def _factor(factor: sp.Expr, written: bool) -> _Text:
    return (
        _power(factor.base, factor.exp, written) if factor.is_Pow else _expression(factor, written)
    )


def _power(base: sp.Expr, exponent: sp.Expr, written: bool) -> _Text:
    lower = _expression(base, written)
    if exponent is sp.S.One:
        return lower
    if exponent is sp.S.Half:
        return f"sqrt({lower[0]})", _ATOM
    return f"{_within(lower, _ATOM)}^{_within(_expression(exponent, written), _ATOM)}", _POWER
