"""Problems from strings or SymPy objects: read the entries, settle signs, then give roles."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import Key, KeyedError, at, shown, suggestion
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import node, renamed
from symrates.problem.plain import plain
from symrates.problem.reading import Reader
from symrates.problem.roles import check_roles, complete, measure
from symrates.problem.signs import signed_symbols

T = TypeVar("T")


def build_problem(
    bound: Any,
    *,
    tune: Any,
    scale: Any = None,
    assume: Any = (),
    require: Any = (),
    keep: Any = (),
    define: Mapping[Any, Any] | None = None,
    set: Mapping[Any, Any] | None = None,
    claims: Iterable[Mapping[str, Any]] = (),
    title: str = "",
) -> Problem:
    """A Problem from the entries of a derivation file, each a string or a SymPy object.

    A single item may stand for a list. `set` fixes symbols, as `fix` does. Each of `claims` has a
    "rate", and may have a "when" and a "tuning".
    """
    reader = Reader()
    parts = _table(reader, "define", define, lambda entry: entry)
    reader.defined = {name.name for name in parts}
    condition = partial(reader.formula, condition=True)
    problem = Problem(
        bound=_read(reader.formula, bound, "bound"),
        tune=_symbols(reader, "tune", tune),
        scale=None if scale is None else _read(partial(_scale, reader), scale, "scale"),
        keep=_symbols(reader, "keep", keep),
        assume=_each(condition, assume, "assume"),
        require=_each(condition, require, "require"),
        define={x: _read(reader.formula, entry, "define", x.name) for x, entry in parts.items()},
        claims=tuple(_claim(reader, i, claim) for i, claim in enumerate(_listed(claims))),
        title=title,
    )
    measure(problem)
    check_roles(problem)
    problem = _with_signs(problem, reader.own)
    return fix(problem, set) if set else complete(problem)


def as_problem(bound: Any, **entries: Any) -> Problem:
    """A Problem as it is, with any `set` applied; anything else goes to `build_problem`."""
    if not isinstance(bound, Problem):
        if entries.get("tune") is None:
            raise InputError(
                "name the tuned symbols with tune=, or pass a Problem, as symrates.load gives"
            )
        return build_problem(bound, **entries)
    values = entries.pop("set", None)
    if given := [key for key, entry in entries.items() if _listed(entry) not in ([], [""], [{}])]:
        raise InputError(f"a Problem has its own {given[0]}: only set= may go with it")
    return fix(bound, values) if values else bound


def fix(problem: Problem, values: Mapping[Any, Any]) -> Problem:
    """The problem with some symbols, or `define` names, set to exact numbers or expressions."""
    reader = Reader()
    known = problem.symbols
    given = _table(reader, "set", values, reader.formula)
    settable = {x.name: x for value in given.values() for x in value.written.free_symbols} | known
    fixed = dict(problem.fixed)
    for name, formula in given.items():
        if name.name not in settable:
            others = sorted(known.keys() - {x.name for x in problem.tune})
            hint = suggestion(name.name, others, "symbols")
            raise KeyedError(("set",), f"the problem has no symbol {shown(name.name)}{hint}")
        if settable[name.name] in problem.tune:
            raise KeyedError(("set",), f"{name} is tuned, so it cannot be set as well")
        fixed[settable[name.name]] = renamed(formula.written, lambda x: settable[x.name])
    own = {settable[name]: x for name, x in reader.own.items() if settable[name] != x}
    return complete(
        replace(
            problem,
            fixed=fixed,
            define={name: part for name, part in problem.define.items() if name not in fixed},
            keep=tuple(symbol for symbol in problem.keep if symbol not in fixed),
            own_symbols={**own, **problem.own_symbols},
        )
    )


def fix_each(problems: list[Problem], values: Mapping[Any, Any]) -> list[Problem]:
    """Fix each symbol in those problems that have it. One that none has is an error."""
    names = {key: _read(Reader().symbol, key, "set", str(key)).name for key in values}
    if not names:
        return problems
    known = [problem.symbols for problem in problems]
    anywhere = {name for symbols in known for name in symbols}
    return [
        fix(problem, {k: values[k] for k, x in names.items() if x in symbols or x not in anywhere})
        for problem, symbols in zip(problems, known, strict=True)
    ]


def _with_signs(problem: Problem, own: Mapping[str, sp.Symbol]) -> Problem:
    """Make real the symbols that `assume`, or the caller's own assumptions, let be non-positive."""
    always = {*problem.tune, *problem.define, problem.scale_symbol}
    stated = []
    for name, theirs in own.items():
        symbol = sp.Symbol(name, positive=True)
        if theirs.is_positive or (symbol in always and not theirs.is_nonpositive):
            always.add(symbol)
        elif symbol in always:
            raise InputError(f"{name} must be positive, but its SymPy symbol is not")
        elif theirs.is_nonnegative or theirs.is_nonpositive:
            lower = sp.Eq if theirs.is_zero else sp.Ge
            upper = sp.Lt if theirs.is_negative else sp.Le
            fact = node(lower if theirs.is_nonnegative else upper, [symbol, sp.S.Zero])
            stated.append(Formula(fact, fact))
    if stated:
        problem = replace(problem, assume=(*problem.assume, *stated))
    signed = signed_symbols((fact.written for fact in problem.assume), problem.evaluator) - always
    real = {symbol.name: sp.Symbol(symbol.name, real=True) for symbol in signed}

    def internal(symbol: sp.Symbol) -> sp.Symbol:
        return real.get(symbol.name, symbol)

    if real:
        problem = problem.map_formulas(
            lambda _, f: replace(f, written=renamed(f.written, internal))
        )
        problem = replace(problem, keep=tuple(map(internal, problem.keep)))
    pairs = [(internal(sp.Symbol(name, positive=True)), theirs) for name, theirs in own.items()]
    differing = {ours: theirs for ours, theirs in pairs if ours != theirs}
    return replace(problem, own_symbols=differing) if differing else problem


def _claim(reader: Reader, index: int, claim: Any) -> Claim:
    key = ("claim", index)
    if not isinstance(claim, Mapping):
        raise KeyedError(key, "expected a table with a rate, under the heading [[claim]]")
    check_keys(claim, ("when", "rate", "tuning"), key)
    if "rate" not in claim:
        raise KeyedError(key, 'a claim needs a rate, such as rate = "n^(-1/2)"')
    when = partial(reader.formula, condition=True)
    return Claim(
        when=_read(when, claim.get("when", True), *key, "when"),
        rate=_read(reader.formula, claim["rate"], *key, "rate"),
        tuning=_table(reader, (*key, "tuning"), claim.get("tuning"), reader.formula),
    )


def check_keys(table: Mapping[str, Any], known: Iterable[str], place: Key = ()) -> None:
    for key in table:
        if key not in known:
            hint = suggestion(str(key), known, "keys")
            raise KeyedError((*place, str(key)), f"unknown key{hint}")


def _scale(reader: Reader, entry: Any) -> sp.Expr:
    tree = reader.formula(entry).written
    factors = [factor for factor in sp.Mul.make_args(tree) if factor is not sp.S.One]
    if len(factors) == 1:
        base, exponent = factors[0].args if factors[0].is_Pow else (factors[0], sp.S.One)
        if base.is_Symbol and exponent in (1, -1):
            return base**exponent
    raise InputError(
        f"expected a symbol that grows, such as n, or 1/epsilon for one that goes to 0, "
        f"not {shown(plain(tree))}"
    )


def _read(read: Callable[[Any], T], entry: Any, *key: str | int) -> T:
    with at(*key):
        return read(entry)


def _listed(entry: Any) -> list[Any]:
    if entry is None:
        return []
    if isinstance(entry, builtins.set | frozenset):
        return sorted(entry, key=str)
    single = isinstance(entry, str | bytes | Mapping) or not isinstance(entry, Iterable)
    return [entry] if single else list(entry)


def _each(read: Callable[[Any], T], entries: Any, key: str) -> tuple[T, ...]:
    return tuple(_read(read, entry, key, i) for i, entry in enumerate(_listed(entries)))


def _symbols(reader: Reader, key: str, entries: Any) -> tuple[sp.Symbol, ...]:
    """Names, of which one string may hold several: "h, k"."""
    names = [
        name
        for entry in _listed(entries)
        for name in (entry.split(",") if isinstance(entry, str) and "$" not in entry else [entry])
    ]
    return tuple(dict.fromkeys(_read(reader.symbol, name, key) for name in names))


def _table(
    reader: Reader, place: str | Key, table: Any, read: Callable[[Any], T]
) -> dict[sp.Symbol, T]:
    key = (place,) if isinstance(place, str) else place
    if table is not None and not isinstance(table, Mapping):
        raise KeyedError(key, 'expected a table of names and formulas, such as { h = "1/n" }')
    result: dict[sp.Symbol, T] = {}
    for name, entry in (table or {}).items():
        with at(*key, str(name)):
            symbol = reader.symbol(name)
            if symbol in result:
                raise InputError(f"{symbol} is given twice")
            result[symbol] = read(entry)
    return result
