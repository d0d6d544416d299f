"""The entries of a derivation file, or the same given in Python, as an unevaluated Problem."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.messages import Key, KeyedError, at, shown, suggestion
from symrates.problem.model import STATEMENTS, Claim, Formula, Problem, key_of
from symrates.problem.nodes import power, substituted
from symrates.problem.operators import Index
from symrates.problem.own_latex import checked_latex
from symrates.problem.plain import plain
from symrates.problem.quantities import names_outside_bars
from symrates.problem.reading import Reader
from symrates.problem.spans import split_outside_brackets
from symrates.problem.vocabulary import Vocabulary

T = TypeVar("T")

#: The entries that say what the symbols of a problem are.
_STATING = ("bound", "tune", "scale", "keep", "assume", "require", "recursion", "define", "cost")


def read_entries(reader: Reader, entries: Mapping[str, Any]) -> Problem:
    """Names are read first, since they decide how a formula is read."""
    texts = list(_texts([entries.get(key) for key in _STATING]))
    if any("|" in text for text in texts):
        reader.vocabulary.outside_bars = set().union(*map(names_outside_bars, texts))
    parts = _table(reader.head, entries.get("define"), lambda entry: entry, "define")
    tuned = _names(reader.head, entries.get("tune"), "tune")
    scale = entries.get("scale")
    scale = None if scale is None else reader.at(("scale",), partial(_scale, reader), scale)
    _learn(reader.vocabulary, parts, tuned)

    recursion = _each(
        reader, "recursion", entries, partial(reader.formula, condition=True, recursion=True)
    )
    condition = partial(reader.formula, condition=True)
    bound = reader.at(("bound",), reader.formula, entries.get("bound"))
    bodies = {
        head: reader.at(("define", key_of(head)), reader.formula, entry)
        for head, entry in parts.items()
    }
    keep = _names(reader.symbol, entries.get("keep"), "keep")
    return Problem(
        bound=bound,
        tune=tuple(x for x in tuned if x.is_Symbol),
        schedules=tuple(x for x in tuned if not x.is_Symbol),
        scale=scale,
        keep=keep,
        keeps_all=scale is None and not keep,
        declared_constant=_names(reader.symbol, entries.get("constant"), "constant"),
        assume=_each(reader, "assume", entries, condition),
        require=_each(reader, "require", entries, condition),
        recursion=recursion,
        define={head: body for head, body in bodies.items() if head.is_Symbol},
        functions=dict(_function(*item) for item in bodies.items() if not item[0].is_Symbol),
        goal=_goal(entries.get("goal")),
        **read_questions(reader, entries),
        title=entries.get("title") or "",
        source=entries.get("source") or "",
        latex=_own_latex(entries.get("latex")),
        notes=tuple(entries.get("notes", ())),
        unjudged=tuple(entries.get("unjudged", ())),
        quantities=entries.get("quantities", {}),
    )


def read_questions(reader: Reader, entries: Mapping[str, Any], earlier: int = 0) -> dict[str, Any]:
    """The fields that ask for more than the rate. The problem has `earlier` claims already."""
    cost, target = entries.get("cost"), entries.get("target")
    claims = enumerate(listed(entries.get("claims")), earlier)
    return {
        "cost": None if cost is None else reader.at(("cost",), reader.formula, cost),
        "target": None if target is None else reader.at(("target",), reader.symbol, target),
        "claims": tuple(_claim(reader, ("claim", i), claim) for i, claim in claims),
    }


def read_values(reader: Reader, values: Any) -> dict[sp.Symbol, Formula]:
    return _table(reader.symbol, values, reader.formula, "set")


def _texts(entries: list[Any]) -> Iterator[str]:
    for entry in entries:
        items = [*entry, *entry.values()] if isinstance(entry, Mapping) else listed(entry)
        yield from (x[: limits.FORMULA_CHARACTERS] for x in items if isinstance(x, str))


def _learn(words: Vocabulary, parts: Iterable[sp.Expr], tuned: Iterable[sp.Expr]) -> None:
    for head in parts:
        if head.name in words.defined or head.name in words.functions:
            raise KeyedError(("define", key_of(head)), f"{head.name} is given twice")
        if head.is_Symbol:
            words.defined.add(head.name)
        else:
            words.functions[head.name] = len(head.args)
    for head in tuned:
        if head.is_Symbol:
            continue
        if len(head.args) > 1:
            raise KeyedError(("tune",), "a schedule has one index, as in gamma(t)")
        if head.name in words.defined or head.name in words.functions:
            raise KeyedError(("tune",), f"{head.name} is already under define: give it one role")
        words.sequences.add(head.name)


def _function(head: sp.Expr, body: Formula) -> tuple[sp.Expr, Formula]:
    variables = {x: Index(x.name, positive=True) for x in head.args}
    tree = substituted(body.written, variables)
    return head.func(*variables.values()), Formula(tree, tree, body.from_latex, body.text)


def _own_latex(table: Any) -> dict[str, str]:
    if table is not None and not isinstance(table, Mapping):
        raise KeyedError(("latex",), "expected a table of names and their LaTeX")
    result = {}
    for name, latex in (table or {}).items():
        with at("latex", str(name)):
            if not isinstance(latex, str) or not latex.isprintable():
                raise InputError("expected LaTeX in single quotes, such as '\\tau_0'")
            bare = latex.strip().strip("$")
            checked_latex(str(name), bare)
            result[Reader().head(name).name] = bare
    return result


def _goal(entry: Any) -> Any:
    if entry is None:
        return "min"
    if not isinstance(entry, str) or entry.strip() not in ("min", "max"):
        raise KeyedError(("goal",), f'expected "min" or "max", not {shown(str(entry))}')
    return entry.strip()


def _claim(reader: Reader, key: Key, claim: Any) -> Claim:
    if not isinstance(claim, Mapping):
        raise KeyedError(key, "expected a table with a rate, under the heading [[claim]]")
    check_keys(claim, ("when", *STATEMENTS, "tuning"), key)
    if not claim.keys() & {*STATEMENTS}:
        raise KeyedError(
            key,
            'a claim needs a rate, such as rate = "n^(-1/2)", or one of '
            + ", ".join(STATEMENTS[1:]),
        )
    when = partial(reader.formula, condition=True)
    stated = [name for name in STATEMENTS if name in claim]
    return Claim(
        when=reader.at((*key, "when"), when, claim.get("when", True)),
        **{name: reader.at((*key, name), reader.formula, claim[name]) for name in stated},
        tuning=_table(reader.head, claim.get("tuning"), reader.formula, *key, "tuning"),
        caveats=getattr(claim, "caveats", ()),
        leading=getattr(claim, "leading", None),
    )


def check_keys(table: Mapping[str, Any], known: Iterable[str], place: Key = ()) -> None:
    for key in table:
        if key not in known:
            hint = suggestion(str(key), known, "keys")
            raise KeyedError((*place, str(key)), f"unknown key{hint}")


def _scale(reader: Reader, entry: Any) -> sp.Expr:
    tree = reader.name(entry)
    factors = [factor for factor in sp.Mul.make_args(tree) if factor is not sp.S.One]
    if len(factors) == 1:
        base, exponent = factors[0].args if factors[0].is_Pow else (factors[0], sp.S.One)
        if base.is_Symbol and exponent in (1, -1):
            return power(base, exponent)
    raise InputError(
        f"expected a symbol that grows, such as n, or 1/epsilon for one that goes to 0, "
        f"not {shown(plain(tree))}"
    )


def listed(entry: Any) -> list[Any]:
    """A single item may stand for a list."""
    if entry is None:
        return []
    if isinstance(entry, set | frozenset):
        return sorted(entry, key=str)
    single = isinstance(entry, str | bytes | Mapping) or not isinstance(entry, Iterable)
    return [entry] if single else list(entry)


def _each(
    reader: Reader, key: str, entries: Mapping[str, Any], read: Callable[[Any], T]
) -> tuple[T, ...]:
    return tuple(reader.at((key, i), read, x) for i, x in enumerate(listed(entries.get(key))))


def split_names(entries: Any) -> list[Any]:
    """Names, of which one string may hold several: "h, k"."""
    return [
        name
        for entry in listed(entries)
        for name in (split_outside_brackets(entry) if isinstance(entry, str) else [entry])
    ]


def _names(read: Callable[[Any], T], entries: Any, key: str) -> tuple[T, ...]:
    with at(key):
        return tuple(dict.fromkeys(map(read, split_names(entries))))


def _table(
    read_name: Callable[[Any], sp.Expr], table: Any, read: Callable[[Any], T], *key: str | int
) -> dict[sp.Expr, T]:
    if table is not None and not isinstance(table, Mapping):
        raise KeyedError(key, 'expected a table of names and formulas, such as { h = "1/n" }')
    result: dict[sp.Expr, T] = {}
    for name, entry in (table or {}).items():
        with at(*key, str(name)):
            head = read_name(name)
            if head in result:
                raise InputError(f"{key_of(head)} is given twice")
            result[head] = read(entry)
    return result
