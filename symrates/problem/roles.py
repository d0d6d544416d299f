"""The last steps in making a Problem: check the roles of its symbols, and fill in its values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symrates.errors import InputError
from symrates.problem.divisors import without_sides_of_poles
from symrates.problem.domains import with_domains
from symrates.problem.euler import check_euler
from symrates.problem.evaluate import Evaluator
from symrates.problem.exponent_counts import counts_in_exponents
from symrates.problem.messages import Key, KeyedError, at, closest, suggestion
from symrates.problem.model import Formula, Problem, key_of
from symrates.problem.nodes import node
from symrates.problem.operators import BY_HEAD, BigOmega, BigTheta, Index
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, may_hold


def measure(problem: Problem) -> None:
    """Refuse circular names and formulas past the limits, before anything is evaluated."""
    for function, body in problem.functions.items():
        if body.written.has(function.func):
            raise KeyedError(
                ("define", key_of(function)),
                f"{function.name} is defined through itself: state that under recursion",
            )
    for name in (*problem.fixed, *problem.define):
        with at("set" if name in problem.fixed else "define", name.name):
            problem.evaluator.outline(name)
    for key, formula in problem.formulas():
        with at(*key):
            problem.evaluator.outline(formula.written)


def check_roles(problem: Problem) -> None:
    """Each symbol has one role, and each name that is given a role is a symbol of the problem."""
    scale = () if problem.scale is None else (problem.scale_symbol,)
    given = {
        "define": problem.define,
        "scale": scale,
        "tune": problem.tune,
        "keep": problem.keep,
        "constant": problem.declared_constant,
    }
    roles: dict[sp.Symbol, str] = {}
    for role, symbols in given.items():
        for symbol in symbols:
            if roles.setdefault(symbol, role) != role:
                raise KeyedError(
                    (role,), f"{symbol} is already under {roles[symbol]}: give it one role"
                )

    _check_sequences(problem)
    used = problem.symbols_in(*problem.stated)
    assumed = problem.symbols_in(*problem.assume)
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
        if tuned := _tuned_in(problem, fact):
            raise KeyedError(
                ("assume", i), f"{tuned[0]} is tuned: move {plain(fact.written)} to require"
            )
        if problem.evaluator.outline(fact.written).terms:
            raise KeyedError(
                ("assume", i), f"{plain(fact.written)} is about a sequence: move it to recursion"
            )
    check_euler(
        problem, {*scale, *problem.tune, *problem.keep, problem.index}, roles.keys() | assumed
    )
    _check_orders(problem)
    check_questions(problem)


def _tuned_in(problem: Problem, formula: Formula) -> list[sp.Expr]:
    outline = problem.evaluator.outline(formula.written)
    called = {term.func for term in outline.terms}
    schedules = [schedule for schedule in problem.schedules if schedule.func in called]
    return [*(x for x in problem.tune if x in outline.symbols), *schedules]


def _check_sequences(problem: Problem) -> None:
    """A schedule is used, and no name is both a sequence and a symbol."""
    called = {t.name for f in problem.stated for t in problem.evaluator.outline(f.written).terms}
    for schedule in problem.schedules:
        if schedule.name not in called:
            raise KeyedError(
                ("tune",), f"{plain(schedule)} occurs in neither the bound nor the recursion"
            )
    for name in sorted(called | {function.name for function in problem.functions}):
        if name in called and name in map(str, problem.tune):
            raise KeyedError(
                ("tune",),
                f"{name} is a sequence: to choose all its terms, tune {name}({problem.index})",
            )
        for key, formula in problem.formulas():
            if any(
                x.name == name and not isinstance(x, Index) for x in formula.written.free_symbols
            ):
                raise KeyedError(
                    key,
                    f"{name} stands both with and without an argument: write {name}(...) for its "
                    f"value, or {name}*(...) for a product",
                )


def check_questions(problem: Problem) -> None:
    """The target is a new symbol, and the claims speak of the problem's own symbols."""
    varying = {x for x in (problem.scale_symbol, *problem.keep) if x is not None}
    known = varying | problem.symbols_in(*problem.stated, *problem.assume)
    if problem.target is not None:
        if problem.target.name in {x.name for x in (*known, *problem.define, *problem.fixed)}:
            raise KeyedError(
                ("target",), f"{problem.target} is a symbol of the problem: choose a new name"
            )
        known.add(problem.target)
    tuned = (*problem.tune, *problem.schedules)
    for i, claim in enumerate(problem.claims):
        for symbol in claim.tuning:
            if symbol not in tuned:
                hint = suggestion(key_of(symbol), map(key_of, tuned), "tuned symbols")
                raise KeyedError(("claim", i, "tuning"), f"{key_of(symbol)} is not tuned{hint}")
        for statement, key in (("cost", "cost"), ("complexity", "target")):
            if statement in claim.statements and getattr(problem, key) is None:
                raise KeyedError(
                    ("claim", i, statement), f"this needs the problem's {key}, above any [heading]"
                )
    _check_claims(
        problem, varying, known | {x for schedule in problem.schedules for x in schedule.args}
    )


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


def _check_orders(problem: Problem) -> None:
    """Where Theta is a symbol, Theta(1 + x) may be a product."""
    for key, formula in problem.formulas() if problem.has(BigTheta | BigOmega) else ():
        for order in formula.written.atoms(BigTheta, BigOmega):
            if (name := BY_HEAD[order.func].name) in problem.symbols:
                raise KeyedError(
                    key, f"{name} is a symbol too: write {name}*(...) for a product, or rename it"
                )


def complete(problem: Problem) -> Problem:
    """The problem with its values, parameters and constants worked out from the written trees."""
    if problem.implied:  # they are worked out again, since `--set` may have changed the logs
        given = tuple(fact for fact in problem.assume if fact not in problem.implied)
        problem = replace(problem, assume=given, implied=())
    problem = without_sides_of_poles(problem)
    measure(problem)
    evaluator = problem.evaluator
    fixed = {}
    for symbol in problem.fixed:
        with at("set", symbol.name):
            fixed[symbol] = evaluator.value(symbol)
            if tuned := [x for x in problem.tune if x in fixed[symbol].free_symbols]:
                raise InputError(f"a value cannot depend on {tuned[0]}, which is tuned")
    _check_assumptions(problem, fixed)

    function_keys = {("define", key_of(function)) for function in problem.functions}

    def evaluated(key: Key, formula: Formula) -> Formula:
        try:
            with at(*key):
                return replace(formula, value=evaluator.value(formula.written))
        except KeyedError as error:
            # A function may have a value only at arguments that are not all positive.
            if not fixed and key not in function_keys:
                raise
            if key[0] in ("claim", "define"):
                # A claim about other values may be undefined at these. Where a part matters,
                # the formula that uses it fails in turn.
                return replace(formula, value=sp.nan)
            raise KeyedError(key, f"with {_settings(fixed)}, {error.cause}") from None

    stated = (*problem.stated, *problem.assume)
    in_exponents = set().union(*(evaluator.outline(f.written).in_exponents for f in stated))
    free = problem.symbols_in(*stated) - {*problem.tune, problem.scale_symbol}
    sizes = {problem.index} & problem.symbols_in(problem.bound)
    free -= {problem.index} - sizes
    keep = problem.keep
    if problem.keeps_all:
        left_out = {
            *(in_exponents - counts_in_exponents(problem)),
            *problem.hidden,
            *problem.declared_constant,
        } - sizes
        keep = _by_name(free - left_out)
    free -= {*keep}
    finished = replace(
        problem.map_formulas(evaluated),
        fixed=fixed,
        parameters=_by_name(free & in_exponents),
        keep=keep,
        constants=_by_name(free - in_exponents),
    )
    facts = tuple(f for f in finished.assume if f.written is not sp.true)
    finished = with_domains(_with_evaluator(replace(finished, assume=facts), evaluator))
    if signed := _signed_factors(finished, evaluator):
        return complete(replace(problem, signed_factors=(*problem.signed_factors, *signed)))
    return _with_evaluator(finished, evaluator)


def _signed_factors(problem: Problem, evaluator: Evaluator) -> list[sp.Expr]:
    """u - 2 in `sqrt((x - 1)^2*(u - 2))`, unless it is assumed positive.

    Split off in a condition, it would rule out x = 1 too. In the bound it only leaves a gap.
    """
    return [
        factor
        for factor in evaluator.split_off
        if any(f.value.has(*sp.Mul.make_args(factor)) for f in problem.require)
        and may_hold(problem, facts_of(problem), node(sp.Lt, [factor, sp.S.Zero]))
    ]


def _with_evaluator(problem: Problem, evaluator: Evaluator) -> Problem:
    vars(problem)["evaluator"] = evaluator  # the names mean the same, so its memory stays good
    return problem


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


def _by_name(symbols: Iterable[sp.Symbol]) -> tuple[sp.Symbol, ...]:
    return tuple(sorted(symbols, key=lambda x: x.name))
