r"""Claims that give away any small power: `x^{1/3 + \epsilon}` and `n^{-1/2 + o(1)}`."""

from __future__ import annotations

import sympy as sp

from symrates.problem.latex.text import symbols_in
from symrates.problem.model import Caveat, Problem
from symrates.problem.paper.chains import CONSTANT
from symrates.problem.paper.negligible import SMALL_EXPONENT
from symrates.problem.paper.stated import ORDER, Stated, as_typed, new_symbols, symbol_in, value_in
from symrates.problem.plain import plain


def for_small_exponents(claim: Stated, problem: Problem) -> Stated:
    r"""In `\ll x^{1/3 + \epsilon}`, epsilon is as small as one likes, and changes by the line."""
    formula, epsilon = claim.get("rate"), problem.symbols.get("epsilon")
    if formula is None or "epsilon" not in symbols_in(formula) or epsilon not in problem.parameters:
        return claim
    powers = value_in(formula, problem).atoms(sp.Pow)
    slopes = [x.exp.diff(epsilon) for x in powers if x.exp.has(epsilon)]
    if not all(x.is_number and (x > 0) == (problem.goal == "min") for x in slopes):
        return claim
    text = "but epsilon may change from line to line; --define epsilon=0 judges the powers"
    return claim.changed(Caveat(text, ("false",), ("rate",)))


def up_to_small_powers(formula: str, problem: Problem, is_two_sided: bool) -> Stated | None:
    """With o(1) or a new epsilon in its exponent, a claim holds if it does so up to logs."""
    small = [x for x in new_symbols(formula, problem) if not CONSTANT.fullmatch(x)]
    if small not in (["epsilon"], [SMALL_EXPONENT]) or ORDER.search(formula.removeprefix("O(")):
        return None
    value = value_in(formula[1:] if formula.startswith("O(") else formula, problem)
    epsilon, scale = symbol_in(value, small[0]), problem.scale_symbol
    main = value.subs(epsilon, 0)
    if scale is None or main.is_zero or main.has(sp.zoo, sp.nan):
        return None
    slope = sp.expand(sp.expand_log(sp.log(sp.powsimp(value / main)), force=True))
    slope = sp.cancel(slope / (epsilon * sp.log(scale)))
    # x^(1 - epsilon) as an upper bound says that some power is saved.
    is_weaker = (problem.goal == "min") == problem.scale_grows
    if not (slope.is_number and slope) or (epsilon.name == "epsilon" and (slope > 0) != is_weaker):
        return None
    soft = f"softO({plain(main)})"
    side = "Omega" * (problem.goal == "max")
    order = "Theta" if is_two_sided and small == [SMALL_EXPONENT] else side
    claim = Stated(rate=as_typed(f"{order}({soft})" if order else soft, formula))
    bound = problem.bound.value
    exponents = [x.exp for x in bound.atoms(sp.Pow, sp.exp)]
    if any(x.has(*problem.tune, problem.scale_symbol) for x in exponents):
        text = "but that is up to logs, and the claim allows any small power"
        return claim.changed(Caveat(text, ("false",)))
    return claim
