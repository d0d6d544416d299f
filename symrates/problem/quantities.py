"""Quantities that are only names, in plain text: `|S|`, `‖x_0 - x^*‖_2`, `E[X]`, `D(x, y)`.

Each becomes the symbol that the LaTeX reader makes of the same quantity. Bars around a symbol of
the problem are an absolute value.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.messages import closest, shown
from symrates.problem.model import LITERAL, Claim, Problem
from symrates.problem.operators import BY_NAME
from symrates.problem.own_latex import checked_latex, name_latex
from symrates.problem.pasted import respelt
from symrates.problem.spans import names_in, outside_brackets
from symrates.problem.vocabulary import Quantity, Vocabulary

_NAME = r"[A-Za-z]\w*"
_POINT = rf"\s*{_NAME}(\^?\*|['′]+)?\s*"
_START = re.compile(
    r"\|\||[|‖]"
    r"|(?<![\w.])(?P<word>(E|P|Pr|Var)(_\w+)?\s*\[|(Pr|Var|KL|[tT]r|trace|det|rank|dim|diam|vol)\()"
    rf"|(?<![\w.])(?P<call>{_NAME})\s?\({_POINT}(,{_POINT})+\)"
)
_OPERAND = re.compile(r"[|‖]+\s*[A-Za-z0-9(√]")
_SUBSCRIPT = re.compile(r"_(\w+|∞|\{[^{}]*\}|\([^()]*\))")
#: Functions of numbers, as other systems spell them. A call of one is no mere name.
_ELSEWHERE = ("minimum", "maximum", "pow", "power", "root", "choose", "comb", "mod", "logb")


class _Span(NamedTuple):
    start: int
    end: int


def with_names(text: str, vocabulary: Vocabulary) -> tuple[str, list[int]]:
    """`respelt(text)`, with a name in place of each quantity and `abs(...)` for other bars."""
    spelt, origins = respelt(text)

    def typed_as(start: int, end: int) -> str:
        return text[origins[start] : origins[bisect_right(origins, origins[end - 1])]].strip()

    for name in re.finditer(_NAME, spelt):
        letter, *subscripts = name[0].split("_")
        if subscripts and text[origins[name.start() + len(letter)]] != "_":  # as in aₙ
            symbol = Quantity(typed_as(*name.span()), "", frozenset(subscripts))
            vocabulary.quantities.setdefault(name[0], symbol)
    result, sources, done = "", [], 0
    for start, end in _spans(spelt, vocabulary):
        source = spelt[start:end]
        is_bars = source[0] == source[-1] == "|" and not source.startswith("||")
        names = names_in(source)
        if is_bars and (names & vocabulary.outside_bars or not names):
            named = f"abs({with_names(source[1:-1], vocabulary)[0]})"
        else:
            named = _named(source, typed_as(start, end), vocabulary)
        result += f"{spelt[done:start]} {named} "
        sources += origins[done:start] + [origins[start]] * (len(named) + 2)
        done = end
    return result + spelt[done:], sources + origins[done:]


def as_identifier(entry: Any) -> Any:
    """The name of the quantity that an entry such as `|S|` spells; any other entry as it is."""
    if not isinstance(entry, str) or "$" in entry or len(entry) > limits.FORMULA_CHARACTERS:
        return entry
    words = Vocabulary()
    with suppress(InputError):
        name = with_names(entry, words)[0].strip()
        if name in words.quantities:
            return name
    return entry


def names_outside_bars(text: str) -> set[str]:
    spelt = respelt(text)[0]
    edges = [0, *(edge for span in _spans(spelt, Vocabulary()) for edge in span), len(spelt)]
    return names_in(" ".join(spelt[i:j] for i, j in zip(edges[::2], edges[1::2], strict=True)))


def _spans(text: str, vocabulary: Vocabulary) -> Iterator[_Span]:
    """The outermost quantities. The parser will point at one that is never closed."""
    position = 0
    while found := _START.search(text, position):
        start, position = found.span()
        if found["call"] or found["word"]:
            name = found["call"] or re.split(r"\W", found["word"])[0]
            if _is_function(name, vocabulary) and not found[0].endswith("["):
                continue
            end = position if found["call"] else _after_bracket(text, position)
        elif _wants_operand(text, start):
            end = _after_bars(text, start)
        else:
            continue  # `||` between conditions
        if end is None:
            return
        yield _Span(start, end)
        position = end


def _is_function(name: str, vocabulary: Vocabulary) -> bool:
    known = (vocabulary.functions, vocabulary.sequences, vocabulary.defined, BY_NAME)
    is_misspelt = len(name) > 1 and name != "dim" and closest(name, (*BY_NAME, *_ELSEWHERE))
    return any(name in names for names in known) or bool(is_misspelt)


def _after_bracket(text: str, inside: int) -> int | None:
    closing = next(outside_brackets(r"[)\]]", text[inside:]), None)
    return closing and inside + closing.end()


def _wants_operand(text: str, position: int) -> bool:
    before = text[max(position - 40, 0) : position].rstrip()
    if re.search(r"\w\*$", before):  # the star of |x - w*|, or the product a*|x|
        return bool(_OPERAND.match(text, position))
    return not re.search(r"([\w.)\]}|‖!'′∞]|\^\*)$", before) or bool(
        re.search(r"\b(and|or)$", before)
    )


def _after_bars(text: str, start: int) -> int | None:
    """Where the bars that open at `start` have closed, with any subscript."""
    opened: list[str] = []
    position = inside = start
    while bar := re.compile(r"\|\||[|‖]").search(text, position):
        if not text[inside : bar.start()].strip() or _wants_operand(text, bar.start()):
            opened.append(bar[0])
            position = inside = bar.end()
        elif bar[0].startswith(opened[-1]) and len(opened) <= limits.TOWER:
            position = bar.start() + len(opened.pop())
        else:
            return None
        if not opened:
            subscript = _SUBSCRIPT.match(text, position)
            return subscript.end() if subscript else position
    return None


def _named(source: str, typed: str, vocabulary: Vocabulary) -> str:
    from symrates.problem.latex.translate import latex_to_plain

    latex = _as_latex(source)
    try:
        name = latex_to_plain(latex, ())
    except InputError:
        name = ""
    if not name.isidentifier():
        raise InputError(
            f"{shown(typed)} cannot be read: write abs(...) for an absolute value, or put a name "
            "in its place"
        )
    parts = names_in(source) | set(re.findall(r"_([A-Za-z][A-Za-z0-9]*)", source))
    vocabulary.quantities.setdefault(name, Quantity(typed, latex, frozenset(parts)))
    return name


def _as_latex(source: str) -> str:
    source = re.sub(r"([_^])\(([^()]*)\)", r"\1{\2}", source.replace("′", "'"))
    source = re.sub(r"(?<=[|‖]_)(\w\w+)", r"{\1}", source)
    source = re.sub(r"(?<=\w)\*(?=\s*[-+,)\]|‖])", "^*", source)
    source = re.sub(r"(?<!\^)\*", " ", source)
    source = re.sub(_NAME, lambda name: _word(name[0]), source).replace("^*", "^{*}")
    return re.sub(r"\|\||‖", r"\\|", source).replace("∞", r"\infty ").strip()


def _word(name: str) -> str:
    return r"\infty " if name in ("oo", "inf") else name_latex(name)


def with_quantities(problem: Problem, quantities: Mapping[str, Quantity]) -> Problem:
    """Record how the quantities are written, and doubt one that may vary with the tuning."""
    if not quantities:
        return problem
    symbols = problem.symbols
    varying = {
        x.name for x in (*problem.tune, *problem.schedules, problem.scale_symbol) if x is not None
    }
    varying |= {name.name for name in problem.define if _names(problem, name) & varying}
    settled = {*problem.define, *problem.declared_constant, *problem.tune, *problem.keep}
    doubts, keep, latex = {}, list(problem.keep), {}
    for name, quantity in quantities.items():
        with suppress(InputError):
            checked_latex(name, quantity.latex)
            latex[name] = quantity.latex
        if name not in symbols or symbols[name] in settled or symbols[name] == problem.scale_symbol:
            continue
        if not quantity.latex and quantity.holds & varying == {str(problem.scale_symbol)}:
            keep.append(symbols[name])
        elif held := sorted(quantity.holds & varying):
            text = shown(quantity.text)
            doubts[name] = (
                f"{text} may depend on {held[0]}: give its formula, as in "
                f'--define "{text}=...", or add --constant "{text}"'
            )
        elif quantity.holds & {x.name for x in problem.keep}:
            keep.append(symbols[name])
    return replace(
        problem,
        keep=tuple(keep),
        latex={**latex, **problem.latex},
        quantities={name: x.text for name, x in quantities.items() if x.latex}
        | dict(problem.quantities),
        doubts={**problem.doubts, **doubts},
    )


def _names(problem: Problem, name: sp.Symbol) -> set[str]:
    return {x.name for x in problem.symbols_in(problem.define[name])}


def named_functions(problem: Problem, claim: Claim, values: Iterable[sp.Symbol]) -> list[sp.Symbol]:
    """The names such as tanh(a) on which a counterexample may rest, at a value that none takes."""
    decisive = {*problem.keep, *problem.symbols_in(*claim.statements.values())}
    return [
        x
        for x in values
        if x.name in problem.quantities
        and re.match(r"(sin|cos|tan)h?_", x.name)
        and (x in decisive or not claim.statements.keys().isdisjoint(LITERAL))
    ]
