"""What a member after the bound claims: an inequality, a value or an order, from which side."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.text import symbols_in
from symrates.problem.messages import shown
from symrates.problem.model import Caveat, Leading, Problem
from symrates.problem.nodes import renamed
from symrates.problem.paper import Translated
from symrates.problem.paper.chains import CONSTANT, Later
from symrates.problem.paper.members import with_identifiers
from symrates.problem.reading import Reader
from symrates.problem.spans import outside_brackets

ORDER = re.compile(r"\b(O|softO|Theta|Omega|polylog)\(")
#: How the LaTeX reader gives 1 + o(1), and how it is typed.
_NEAR_ONE, _SMALL = r"\bTheta\(1\)", re.compile(r"(?<![a-zA-Z\\])o\s*(\\[a-zA-Z]+)?\s*\(\s*1")
_DECIMAL = re.compile(r"(\d+)\.(\d+)")
_GENERIC = ("C", "c", "const")


class Stated(dict[str, Any]):
    """The table of a claim, with what its verdict must add."""

    caveats: tuple[Caveat, ...] = ()
    leading: Leading | None = None

    def changed(self, *caveats: Caveat, **entries: Any) -> Stated:
        made = Stated(self, **entries)
        made.caveats, made.leading = (*self.caveats, *caveats), self.leading
        return made


def only_the_order(why: str) -> Caveat:
    return Caveat(f"only the order was judged, since {why}", keys=("rate",))


def check_symbols(formula: str, problem: Problem, scope: Scope) -> None:
    if foreign := sorted(x for x in new_symbols(formula, problem) if not CONSTANT.fullmatch(x)):
        typed = scope.named[foreign[0]].typed if foreign[0] in scope.named else foreign[0]
        raise InputError(f"the bound has no {shown(typed)}")


def new_symbols(formula: str, problem: Problem) -> set[str]:
    known = set(problem.symbols)
    return symbols_in(with_identifiers(formula, known)) - known


def claim_of(later: Later, formula: str, problem: Problem, hides_constants: bool) -> Stated:
    """`formula` is the member as it is read, and the bound `hides_constants` if ≲ leads to it."""
    is_near_one = _is_near_one(formula)
    if is_near_one and (leading := _without_near_one(formula, problem)):
        formula = leading
    is_literal = (
        later.is_literal and not new_symbols(formula, problem) and not ORDER.search(formula)
    )
    caveats = []
    hides_constants = hides_constants or problem.hides_constants or problem.up_to_logs
    if later.is_equivalent and not later.is_reversed and _has_a_number(formula, problem):
        claim = _order(later, formula, problem)
        if hides_constants:
            return claim.changed(only_the_order("the bound hides constants"))
        claim.leading = Leading(later.is_two_sided, _rounding(formula, problem))
        return claim
    if is_literal and hides_constants:
        is_literal = False
        caveats.append(only_the_order("the bound hides constants"))
    elif is_near_one and _is_near_one(formula):
        caveats.append(Caveat("the 1 + o(1) in it was taken for any constant", ("tight", "loose")))
    elif later.is_asymptotic or later.is_equivalent:
        caveats.append(only_the_order("the sign does not say that the constant counts"))
    if not is_literal:
        return _order(later, formula, problem).changed(*caveats)
    if later.is_reversed:
        return _for_every_tuning(formula, problem, is_near_one)
    # A decimal is rounded, and so no exact value.
    key = "value" if later.is_two_sided and not re.search(r"\d\.\d", formula) else "at_most"
    return _with_leading_constant(formula, key) if is_near_one else Stated({key: formula})


def _has_a_number(formula: str, problem: Problem) -> bool:
    """Whether it states a numerical factor, as `sqrt(2*n)` does, and leaves none open."""

    def has_one(value: sp.Expr) -> bool:
        if value.is_number and not value.has(sp.log):  # the base of a log is no such factor
            return bool(abs(value) != 1)
        if value.is_Pow:
            return not value.base.is_number and has_one(value.base)
        if value.is_Mul:
            return any(map(has_one, value.args))
        if not isinstance(value, sp.Add | sp.Min | sp.Max):
            return False
        # The 2 in sqrt(n + 2), n + 2*log(n) or n*(2*d + 1) is no factor of the whole.
        varying = [x for x in value.args if _varies(x, problem)]
        return bool(varying) and all(map(has_one, varying))

    if new_symbols(formula, problem) - {"e"} or ORDER.search(formula):
        return False
    # The main term of a sum is written first.
    end = next((x.start() for x in outside_brackets(r"(?<= )[-+] ", formula)), len(formula))
    first = value_in(formula[:end], problem)
    return has_one(first if _varies(first, problem) else value_in(formula, problem))


def _rounding(formula: str, problem: Problem) -> sp.Rational:
    """The relative error that its decimals allow. One that is copied from the problem is exact."""
    error = sp.S.Zero
    exact = {x[0] for f in problem.stated for x in _DECIMAL.finditer(f.text)}
    for found in (x for x in _DECIMAL.finditer(formula) if x[0] not in exact):
        value = value_in(f"{formula[: found.start()]}decimal{formula[found.end() :]}", problem)
        decimal = symbol_in(value, "decimal")
        terms = [x for x in sp.Add.make_args(value) if x.has(decimal)]
        is_added = value.is_Add and not any(_varies(x, problem) for x in terms)
        orders = (x if _varies(x.exp, problem) else x.exp for x in value.atoms(sp.Pow, sp.exp))
        if not (is_added or any(x.has(decimal) for x in orders)):
            digits = max(1, int(found[1] + found[2]))
            # A long decimal may be cut off, and a short one is rounded to the nearest.
            share = sp.Rational(1, digits if digits >= 100 else 2 * digits)
            power = sp.powsimp(decimal * value.diff(decimal) / value)
            error += share * (abs(power) if power.is_Rational else 1)
    return error


def _varies(value: sp.Expr, problem: Problem) -> bool:
    return not value.free_symbols.isdisjoint({problem.scale_symbol, *problem.keep})


def _order(later: Later, formula: str, problem: Problem) -> Stated:
    side = "Omega" if (problem.goal == "max") != later.is_reversed else "O"
    if not ORDER.search(formula):
        order = "Theta" if later.is_two_sided else side if later.is_reversed else ""
    else:
        # In a claim `F + O(1/T)` the main term is literal, which after ≲ it is not.
        is_bare = any(outside_brackets(r"[-+*/]", formula))
        order = side if (later.is_up_to_a_constant or later.is_reversed) and is_bare else ""
    return Stated(rate=as_typed(f"{order}({formula})", formula) if order else formula)


def _for_every_tuning(formula: str, problem: Problem, is_near_one: bool) -> Stated:
    """That no tuning does better. The constant is settled if it is the optimum's, or beyond it."""
    order = "O" if problem.goal == "max" else "Omega"
    claim = Stated(rate=as_typed(f"{order}({formula})", formula), value=formula)
    text = "whether some tuning does better than the claim, with its constant, was not decided"
    return claim.changed(
        Caveat(text, ("false",), ("value",), unless=None if is_near_one else "beaten")
    )


def _is_near_one(formula: Any) -> bool:
    is_typed = isinstance(formula, Translated) and _SMALL.search(formula.typed)
    return bool(is_typed and re.search(_NEAR_ONE, formula))


def value_in(formula: str, problem: Problem) -> sp.Expr:
    """With the problem's own symbols and names."""
    reader, known = Reader(), problem.symbols
    reader.vocabulary.functions = {f.name: len(f.args) for f in problem.functions}
    tree = reader.formula(with_identifiers(formula, {*known})).written
    return problem.evaluate(renamed(tree, lambda x: known.get(x.name, x)))


def symbol_in(value: sp.Expr, name: str) -> sp.Symbol:
    """The symbol with this name, or one that the value lacks."""
    return next((x for x in value.free_symbols if x.name == name), sp.Dummy())


def _without_near_one(formula: str, problem: Problem) -> str | None:
    """None unless 1 + o(1) is a factor of the whole."""
    value = value_in(re.sub(_NEAR_ONE, "near_one", formula), problem)
    near_one = symbol_in(value, "near_one")
    base, exponent = value.as_independent(near_one, as_Add=False)[1].as_base_exp()
    if base != near_one or not exponent.is_number:
        return None
    return as_typed(_without_factor(_NEAR_ONE, formula), formula)


def _with_leading_constant(formula: str, key: str = "at_most") -> Stated:
    text = "that is with 1 for 1 + o(1), so the constant was not judged in the limit"
    return Stated({"rate": formula, key: formula}).changed(
        Caveat(text, ("false",), (key,), unless="lasting")
    )


def has_near_one(claim: Any) -> bool:
    return isinstance(claim, Mapping) and any(map(_is_near_one, claim.values()))


def as_meant(claim: Stated, problem: Problem) -> Stated:
    """A claim that the user has typed as a formula, where 1 + o(1) is more than a constant."""
    if _is_near_one(claim.get("rate")):
        return claim.changed(only_the_order("a rate has no constant for 1 + o(1) to hold"))
    formula = claim.get("at_most", "")
    if "rate" in claim or not _is_near_one(formula):
        return claim
    sharp = _with_leading_constant(_without_near_one(formula, problem) or formula)
    return claim.changed(*sharp.caveats, **sharp)


def without_generic_constant(
    formula: str, problem: Problem, scope: Scope
) -> tuple[str, str] | None:
    r"""The C of `C(h + 1/(nh)) \le C n^{-1/2}`, which changes from line to line, and the rest.

    Whoever writes `2 C`, `C^2` or `\sqrt C` keeps track of it.
    """
    for name in {*_GENERIC} & symbols_in(formula) & problem.symbols.keys():
        if scope.has_role(name) and problem.symbols[name] not in problem.declared_constant:
            continue
        own, bound = problem.symbols[name], sp.expand_mul(problem.bound.value)
        if any(x.has(own) and (x / own).has(own) for x in sp.Add.make_args(bound)):
            continue
        terms = sp.Add.make_args(value_in(formula, problem))
        if all(x.as_independent(*x.free_symbols)[0] == 1 and not (x / own).has(own) for x in terms):
            return name, as_typed(_without_factor(rf"\b{name}\b", formula), formula)
    return None


def _without_factor(pattern: str, formula: str) -> str:
    return re.sub(pattern, "1", re.sub(rf"(?<![/^]){pattern}\*|\*{pattern}(?!\^)", "", formula))


def as_typed(text: str, formula: str) -> str:
    return Translated(text, formula.typed) if isinstance(formula, Translated) else text
