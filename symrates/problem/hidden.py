"""What `O(...)`, `softO(...)` and `polylog(...)` hide.

In `O(a) + O(b)` the unknown factors cannot change the rate, so they are 1. In `exp(-O(a))` or
`a - O(b)` they can, so each becomes a symbol of its own. The condition `a = O(b)` is `a <~ b`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from itertools import count

import sympy as sp
from sympy.core.relational import Relational

from symrates.problem.messages import Key, KeyedError, shown
from symrates.problem.model import Problem
from symrates.problem.nodes import is_condition, looks_negative, rebuilt
from symrates.problem.operators import (
    Asymp,
    BigO,
    BigOmega,
    BigTheta,
    Gtrsim,
    Lesssim,
    Polylog,
    Prod,
    Ranged,
    SoftO,
)
from symrates.problem.plain import plain

#: The statements of a claim that are only orders of growth.
_ORDERS = ("rate", "cost", "complexity", "excess")
_EQUAL_TO = {BigO: Lesssim, SoftO: Lesssim, BigOmega: Gtrsim, BigTheta: Asymp}
_RELAXED = {"<": Lesssim, "<=": Lesssim, ">": Gtrsim, ">=": Gtrsim, "==": Asymp}


class _Place(IntEnum):
    """What a factor at some place in a formula can do to the whole."""

    #: Change it by at most a power of that factor.
    FACTOR = 0
    #: Also decide a sign or a condition.
    BALANCE = 1
    #: Also change a power of the scale.
    EXPONENT = 2


def with_hidden_constants(problem: Problem) -> Problem:
    """The problem with a constant in each `O(...)`, and with the flags that say what is hidden."""
    if not problem.has(BigO | Polylog):
        return problem

    def marked(tree: sp.Basic) -> sp.Basic:
        tree = rebuilt(tree, marked)
        is_new = isinstance(tree, BigO) and tree.constant == 1
        return tree.func(tree.body, sp.Dummy(positive=True)) if is_new else tree

    def compared(key: Key, tree: sp.Basic) -> sp.Basic:
        if key[0] == "claim" and key[-1] == "rate" and problem.goal == "max" and tree.is_Add:
            return rebuilt(tree, _unsigned)
        return tree if key[0] == "recursion" else _up_to_constants(key, tree)

    taken = problem.symbols
    problem = _with_factors_on_logs(problem.map_trees(compared))
    problem = problem.map_trees(lambda _, tree: marked(tree))
    signs: dict[sp.Expr, int] = {}
    found: list[sp.Basic] = []
    for key, formula in problem.formulas():
        if key[0] == "define":
            continue
        is_order = key[-1] in ("bound", *_ORDERS) and "tuning" not in key
        start = _Place.FACTOR if is_order or "tuning" in key else _Place.BALANCE
        speeds = _open_speeds(formula.written) if key[0] == "claim" and is_order else set()
        for part, place, is_added in _parts(problem, formula.written, start, False):
            _check(problem, key, part, _Place.FACTOR if part in speeds else place)
            if key[0] == "claim":
                continue
            found.append(part)
            if not isinstance(part, BigO):
                continue
            # An error term of a lower bound counts against it.
            is_error = is_added and not isinstance(part, BigTheta | BigOmega)
            if is_error and problem.goal == "max" and key[0] == "bound":
                signs[part.constant] = -1
            elif place is not _Place.FACTOR:
                signs.setdefault(part.constant, 1)

    names = (name for i in count(1) if (name := f"C_{i}") not in taken)
    hidden = {x: sp.Symbol(next(names), positive=True) for x in signs if x.is_Dummy}

    notes = [
        f"{shown(plain(part))} is read as {plain(signs[mark] * hidden[mark])} times its argument, "
        f"for an unknown constant {hidden[mark]} > 0."
        for part in dict.fromkeys(found)
        if isinstance(part, BigO) and (mark := part.constant) in hidden
    ]

    def settled(tree: sp.Basic) -> sp.Basic:
        tree = rebuilt(tree, settled)
        if isinstance(tree, BigO) and (mark := tree.constant).is_Dummy:
            return tree.func(tree.body, signs[mark] * hidden[mark] if mark in hidden else 1)
        return tree

    return replace(
        problem.map_trees(lambda _, tree: settled(tree)),
        hidden=(*problem.hidden, *hidden.values()),
        notes=(*problem.notes, *notes),
        hides_constants=bool(found),
        up_to_logs=any(isinstance(part, SoftO | Polylog) for part in found),
    )


def _unsigned(term: sp.Basic) -> sp.Basic:
    """Beside a maximum, 1 - O(x) and 1 + O(x) both limit how far it falls short of 1."""
    is_taken_off = term.is_Mul and term.args[:-1] == (-1,) and term.args[-1].func in (BigO, SoftO)
    return term.args[-1] if is_taken_off else term


def _with_factors_on_logs(problem: Problem) -> Problem:
    """In `x*polylog(n) - x` the terms must not cancel, so that polylog gets an unknown factor."""
    wholes = (f.written for f in (problem.bound, problem.cost) if f)
    parts = (part for tree in wholes for part in _parts(problem, tree, _Place.FACTOR, False))
    balanced = {x for x, place, _ in parts if isinstance(x, Polylog) and place is _Place.BALANCE}

    def wrapped(tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, BigTheta) and tree.body in balanced:
            return tree
        return BigTheta(tree) if tree in balanced else rebuilt(tree, wrapped)

    stated = ("bound", "cost", "define")
    return problem.map_trees(lambda key, tree: wrapped(tree) if key[0] in stated else tree)


def hides(problem: Problem, tree: sp.Basic) -> bool:
    """Whether a written tree, or a name in it, has an `O` or the like."""
    return any(_parts(problem, tree, _Place.FACTOR, False))


def hides_logs(problem: Problem, tree: sp.Basic) -> bool:
    """Whether a written tree, or a name in it, has `softO` or `polylog`."""
    parts = _parts(problem, tree, _Place.FACTOR, False)
    return any(isinstance(part, SoftO | Polylog) for part, _, _ in parts)


def is_decay(tree: sp.Basic) -> bool:
    """Whether it is written as exp(-g) or 2^(-g) is."""
    if isinstance(tree, sp.exp) or (tree.is_Pow and tree.base.is_Number and tree.base > 1):
        return looks_negative(tree.args[-1])
    return False


def _open_speeds(claimed: sp.Basic) -> set[sp.Basic]:
    """The order in a claim such as n*exp(-Omega(n)), which `check` judges by its exponent."""
    while isinstance(claimed, BigO):
        claimed = claimed.body
    decays = [factor for factor in sp.Mul.make_args(claimed) if is_decay(factor)]
    factors = sp.Mul.make_args(decays[0].args[-1]) if len(decays) == 1 else ()
    return {x for x in factors if isinstance(x, BigO) and not x.has(SoftO, Polylog)}


def _up_to_constants(key: Key, tree: sp.Basic) -> sp.Basic:
    """`d = O(n)` is no equation, and `d <= polylog(n)` does not say that d is at most 1."""
    if not isinstance(tree, Relational):
        return rebuilt(tree, lambda x: _up_to_constants(key, x)) if is_condition(tree) else tree
    if tree.rel_op == "==" and tree.has(BigO):
        size, order = tree.args if tree.rhs.has(BigO) else tree.args[::-1]
        if isinstance(order, BigO):
            return _EQUAL_TO[order.func](size, order if order.func is SoftO else order.body)
        if any(order.func is not BigTheta for order in tree.atoms(BigO)):
            raise KeyedError(
                key, f"{shown(plain(tree))} is no equation: write it with <=, >= or <~"
            )
    if tree.has(SoftO, Polylog) and tree.rel_op in _RELAXED:
        return _RELAXED[tree.rel_op](*tree.args)
    return tree


def _parts(
    problem: Problem, tree: sp.Basic, place: _Place, is_added: bool
) -> Iterator[tuple[sp.Basic, _Place, bool]]:
    """Each O and polylog, with its place, and whether it is added to something in the bound."""
    if (meaning := problem.evaluator.meaning(tree)) is not None:
        yield from _parts(problem, meaning, place, is_added)
        return
    if isinstance(tree, BigO | Polylog):
        yield tree, place, is_added
    for i, arg in enumerate(tree.args):
        if i < 2:  # all later arguments stand as the second does
            inner = max(place, _place_in(problem, tree, i))
        if tree.is_Add:
            added = place is _Place.FACTOR and not looks_negative(arg)
        else:
            is_divisor = tree.is_Pow and looks_negative(tree.exp)
            added = is_added and inner is place and not (isinstance(tree, BigO) or is_divisor)
        yield from _parts(problem, arg, inner, added)


def _place_in(problem: Problem, tree: sp.Basic, i: int) -> _Place:
    if tree.is_Pow:
        varying = {problem.scale_symbol, *problem.tune, *problem.keep, problem.index}
        moves = i == 1 or varying & problem.evaluator.outline(tree.exp).symbols
        return _Place.EXPONENT if moves else _Place.FACTOR
    if tree.is_Add:
        return _Place.BALANCE if _subtracts(problem, tree) else _Place.FACTOR
    if isinstance(tree, Ranged):
        return _Place.EXPONENT if i or isinstance(tree, Prod) else _Place.FACTOR
    if isinstance(tree, Relational) or is_condition(tree):
        return _Place.BALANCE
    is_mild = isinstance(tree, sp.Mul | sp.Min | sp.Max | sp.ceiling | sp.Abs | BigO | Polylog)
    return _Place.FACTOR if is_mild else _Place.EXPONENT


def _subtracts(problem: Problem, tree: sp.Basic) -> bool:
    """Whether a minus sign in it could cancel a term that is added to it."""
    if (meaning := problem.evaluator.meaning(tree)) is not None:
        return _subtracts(problem, meaning)
    if isinstance(tree, sp.Add | sp.Mul | sp.Min | sp.Max):
        return any(_subtracts(problem, arg) for arg in tree.args)
    if isinstance(tree, Ranged) or (tree.is_Pow and tree.exp.is_Integer and tree.exp.is_odd):
        return _subtracts(problem, tree.args[0])
    return looks_negative(tree)


def is_steep(problem: Problem) -> bool:
    """Whether a log in a condition may move a power, as x <= log(n) does in exp(-x).

    It may also decide whether another condition with a log can be met.
    """
    free = problem.symbols_in(*problem.stated) if problem.keeps_all else {*problem.keep}
    sizes = {*problem.tune, *free}

    def has(tree: sp.Basic, heads: tuple[type, ...], symbols: set[sp.Symbol | None]) -> bool:
        if (meaning := problem.evaluator.meaning(tree)) is not None:
            return has(meaning, heads, symbols)
        if isinstance(tree, heads):
            inside = tree.exp if isinstance(tree, sp.Pow) else tree
            if symbols & problem.evaluator.outline(inside).symbols:
                return True
        return any(has(member, heads, symbols) for member in tree.args)

    steep = (sp.Pow, sp.exp, sp.factorial, sp.binomial, Prod)
    return any(has(f.written, steep, sizes) for f in problem.stated) or any(
        has(f.written, (sp.log,), {*sizes, problem.scale_symbol})
        for f in (*problem.require, *problem.assume)
    )


def _is_divisor(tree: sp.Basic, part: sp.Basic) -> bool:
    """Whether the part stands under a negative power, as in 1/Omega(n)."""
    powers = (p for p in tree.atoms(sp.Pow) if looks_negative(p.exp) and p.base.has(part))
    return sum(1 for _ in powers) % 2 == 1


def _check(problem: Problem, key: Key, part: sp.Basic, place: _Place) -> None:
    text = shown(plain(part))
    is_delicate = key[0] == "recursion" or (key[0] in ("assume", "require") and is_steep(problem))
    if isinstance(part, SoftO | Polylog) and (place is _Place.EXPONENT or is_delicate):
        raise KeyedError(
            key, f"the logs that {text} hides could change a power here: write them out"
        )
    if key[0] == "claim" and place is not _Place.FACTOR:
        other = "" if key[-1] in _ORDERS else ", or claim only a rate"
        raise KeyedError(key, f"{text} hides a factor that matters here: write it out{other}")
    is_upper_bound = key[0] == "bound" and problem.goal == "min" and place is _Place.FACTOR
    if is_upper_bound and part.func is BigOmega and not _is_divisor(problem.bound.written, part):
        raise KeyedError(
            key, f'{text} is a lower bound: set goal = "max", or write Theta in place of Omega'
        )
