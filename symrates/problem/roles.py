"""The last steps in making a Problem: check the roles of its symbols, and fill in its values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import Key, KeyedError, at, closest, suggestion
from symrates.problem.model import Formula, Problem
from symrates.problem.plain import plain


def measure(problem: Problem) -> None:
    """Refuse circular names and formulas past the limits, before anything is evaluated."""
    for name in (*problem.fixed, *problem.define):
        with at("set" if name in problem.fixed else "define", name.name):
            problem.evaluator.outline(name)
    for key, formula in problem.formulas():
        with at(*key):
            problem.evaluator.outline(formula.written)


def check_roles(problem: Problem) -> None:
    """Each symbol has one role, and each name that is given a role is a symbol of the problem."""
    if problem.scale is None and not problem.keep:
        raise KeyedError(
            ("scale",), "name the symbol that goes to infinity, or list symbols under keep"
        )
    scale = () if problem.scale is None else (problem.scale_symbol,)
    given = {"define": problem.define, "scale": scale, "tune": problem.tune, "keep": problem.keep}
    roles: dict[sp.Symbol, str] = {}
    for role, symbols in given.items():
        for symbol in symbols:
            if roles.setdefault(symbol, role) != role:
                raise KeyedError(
                    (role,), f"{symbol} is already under {roles[symbol]}: give it one role"
                )

    used = _symbols(problem, (problem.bound, *problem.require))
    assumed = _symbols(problem, problem.assume)
    spare = sorted(symbol.name for symbol in used - roles.keys())
    for symbol, role in roles.items():
        if role == "define" or symbol in used or (role != "tune" and symbol in assumed):
            continue
        # A bound need not depend on the scale or a kept symbol, so these need a likely misspelling.
        if role == "tune" or closest(symbol.name, spare):
            hint = suggestion(symbol.name, spare, "other symbols") or ": remove it"
            if joined := _run_together(symbol.name, spare, {x.name for x in roles}):
                hint = f": for a product, write {'*'.join(joined)} in place of {joined}"
            raise KeyedError((role,), f"{symbol} occurs in neither the bound nor require{hint}")

    for i, fact in enumerate(problem.assume):
        if tuned := [x for x in problem.tune if x in _symbols(problem, [fact])]:
            raise KeyedError(
                ("assume", i), f"{tuned[0]} is tuned: move {plain(fact.written)} to require"
            )
    for i, claim in enumerate(problem.claims):
        for symbol in claim.tuning:
            if symbol not in problem.tune:
                hint = suggestion(symbol.name, (x.name for x in problem.tune), "tuned symbols")
                raise KeyedError(("claim", i, "tuning"), f"{symbol} is not tuned{hint}")
    _check_euler(problem, {*scale, *problem.tune, *problem.keep}, roles.keys() | assumed)
    _check_claims(problem, {*scale, *problem.keep}, {*scale, *problem.keep} | used | assumed)


def _run_together(letter: str, names: list[str], letters: set[str]) -> str | None:
    """A name such as nh, where n and h are symbols."""
    return next((name for name in names if letter in set(name) <= letters), None)


def _check_claims(problem: Problem, varying: set[sp.Symbol], known: set[sp.Symbol]) -> None:
    """A misspelt symbol would get a true claim called false. A new constant factor is harmless."""
    lookalikes = {symbol.name.lower() for symbol in varying}
    for key, formula in problem.formulas():
        if key[0] != "claim":
            continue
        outline = problem.evaluator.outline(formula.written)
        for symbol in sorted(outline.symbols - known, key=str):
            matters = key[2] == "when" or symbol in outline.in_exponents
            if matters or symbol.name.lower() in lookalikes:
                hint = suggestion(symbol.name, sorted(x.name for x in known), "symbols")
                raise KeyedError(key, f"{symbol} is not a symbol of the problem{hint}")


def _check_euler(problem: Problem, varying: set[sp.Symbol], known: set[sp.Symbol]) -> None:
    """Whoever writes e^(-n*h) means exp, not an unknown constant e that may be less than 1."""
    e = sp.Symbol("e", positive=True)
    for key, formula in problem.formulas():
        if e in known or e not in problem.evaluator.outline(formula.written).symbols:
            continue
        for power in formula.written.atoms(sp.Pow):
            if power.base == e and varying & problem.evaluator.outline(power.exp).symbols:
                raise KeyedError(
                    key,
                    f'e is an ordinary name: write exp({plain(power.exp)}), or define e = "exp(1)"',
                )


def complete(problem: Problem) -> Problem:
    """The problem with its values, parameters and constants worked out from the written trees."""
    measure(problem)
    evaluator = problem.evaluator
    fixed = {}
    for symbol in problem.fixed:
        with at("set", symbol.name):
            fixed[symbol] = evaluator.value(symbol)
            if tuned := [x for x in problem.tune if x in fixed[symbol].free_symbols]:
                raise InputError(f"a value cannot depend on {tuned[0]}, which is tuned")
    _check_assumptions(problem, fixed)

    def evaluated(key: Key, formula: Formula) -> Formula:
        try:
            with at(*key):
                return replace(formula, value=evaluator.value(formula.written))
        except KeyedError as error:
            if not fixed:
                raise
            if key[0] in ("claim", "define"):
                # A claim about other values may be undefined at these. Where a part matters,
                # the formula that uses it fails in turn.
                return replace(formula, value=sp.nan)
            raise KeyedError(key, f"with {_settings(fixed)}, {error.cause}") from None

    stated = (problem.bound, *problem.require, *problem.assume)
    free = _symbols(problem, stated) - {*problem.tune, *problem.keep, problem.scale_symbol}
    in_exponents = set().union(*(evaluator.outline(f.written).in_exponents for f in stated))
    finished = replace(
        problem.map_formulas(evaluated),
        fixed=fixed,
        parameters=tuple(sorted(free & in_exponents, key=lambda x: x.name)),
        constants=tuple(sorted(free - in_exponents, key=lambda x: x.name)),
    )
    vars(finished)["evaluator"] = evaluator  # the names mean the same, so its memory stays good
    return finished


def _check_assumptions(problem: Problem, fixed: dict[sp.Symbol, sp.Expr]) -> None:
    for i, fact in enumerate(problem.assume):
        with at("assume", i):
            if problem.evaluate(fact.written) is not sp.false:
                continue
        culprits = {x: v for x, v in fixed.items() if fact.written.has(x)} or fixed
        if culprits:
            cause = f"{_settings(culprits)} goes against the assumption {plain(fact.written)}"
            raise KeyedError(("set",), cause)
        raise KeyedError(("assume", i), f"{plain(fact.written)} is false: correct or remove it")
    for symbol, value in fixed.items():
        if symbol.is_positive and value.is_positive is False:
            raise KeyedError(
                ("set",),
                f"{symbol} = {plain(value)} is not positive, and a symbol is positive unless "
                f"assume gives it another lower limit, such as {symbol} >= 0",
            )


def _settings(fixed: dict[sp.Symbol, sp.Expr]) -> str:
    return ", ".join(f"{symbol} = {plain(value)}" for symbol, value in fixed.items())


def _symbols(problem: Problem, formulas: Iterable[Formula]) -> set[sp.Symbol]:
    return set().union(*(problem.evaluator.outline(f.written).symbols for f in formulas))
