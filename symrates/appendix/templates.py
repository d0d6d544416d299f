r"""Jinja2 for LaTeX. Whatever a template prints is escaped, unless it is marked as `Tex`.

The delimiters are `<< value >>`, `<% statement %>` and `<# comment #>`, which LaTeX never uses.
"""

from __future__ import annotations

import math
import os
import re
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import sympy as sp
from jinja2.defaults import DEFAULT_NAMESPACE
from jinja2.exceptions import SecurityError

from symrates.appendix.sandbox import Sandbox, is_textless
from symrates.appendix.sections import Section
from symrates.appendix.style import Style
from symrates.data import data_folder
from symrates.errors import InputError
from symrates.problem.messages import printable, suggestion
from symrates.problem.model import Problem
from symrates.prose import (
    Chain,
    Display,
    Paragraph,
    Words,
    chain,
    displayed,
    length,
    limit,
    listed,
    times,
    words,
    words_of,
)
from symrates.render.latex.text import escape
from symrates.render.proof import statements

if TYPE_CHECKING:
    from symrates.measure.simulation.result import Exponent

_NUMERALS = {100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


class Tex(str):
    """LaTeX, which is printed as it is."""


class Templates:
    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        """A template in `folder` takes the place of the built-in one of the same name."""
        built_in = jinja2.FileSystemLoader(data_folder("templates"))
        loaders: list[jinja2.BaseLoader] = [built_in, jinja2.PrefixLoader({"symrates": built_in})]
        self._is_custom = folder is not None
        if folder is not None:
            _check_folder(Path(folder))
            loaders.insert(0, jinja2.FileSystemLoader(folder, encoding="utf-8-sig"))
        self._environment = Sandbox(
            "<%",
            "%>",
            "<<",
            ">>",
            "<#",
            "#>",
            loader=jinja2.ChoiceLoader(loaders),
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: value if isinstance(value, Tex) else escape(str(value)),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._environment.filters |= _FILTERS
        self._environment.globals |= _GLOBALS | _TAKING_TEXT
        self._environment.takes_text = (*_TAKING_TEXT.values(), *DEFAULT_NAMESPACE.values())

    def render(self, name: str, sections: Sequence[Section], style: Style) -> str:
        try:
            tex = self._environment.get_template(name).render(sections=sections, style=style)
        except Exception as error:
            if not self._is_custom:
                raise
            raise InputError(printable(f"{_place(error)}: {error}")) from None
        return re.sub(r"\n{3,}", "\n\n", tex)


def _check_folder(folder: Path) -> None:
    name = printable(str(folder))
    if not os.path.isdir(folder):
        raise InputError(f"--templates {name}: there is no such folder")
    known = sorted(path.name for path in data_folder("templates").glob("*.j2"))
    if not any(os.path.isfile(folder / template) for template in known):
        found = next((path.name for path in sorted(folder.glob("*.j2"))), "")
        hint = suggestion(found, known, "templates")
        raise InputError(f"--templates {name}: it holds no template of a known name{hint}")


def _place(error: Exception) -> str:
    """Jinja2 puts the lines of a template into the traceback."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.endswith(".j2")]
    return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else "in a template"


def _pieces(filler: Any) -> Any:
    if isinstance(filler, Iterable) and not isinstance(filler, str):
        return listed(map(_pieces, filler))
    if isinstance(filler, _Phrase):
        return filler.pieces
    if not isinstance(filler, str):
        _formulas(filler)
    return filler


class _Phrase:
    """Words that go into a sentence as they are, whereas a list gets commas and `and`."""

    def __init__(self, pieces: tuple) -> None:
        self.pieces = pieces


def _phrase(text: str, *fillers: Any) -> _Phrase:
    return _Phrase(words(text, *map(_pieces, fillers)))


@jinja2.pass_context
def _say(context: jinja2.runtime.Context, text: str, *fillers: Any) -> Tex:
    """A sentence in the notation of the current section, with a filler for each `{}`."""
    return Tex(context["section"].prose.words(_phrase(text, *fillers).pieces))


@jinja2.pass_context
def _paragraphs(
    context: jinja2.runtime.Context, paragraphs: Iterable[Paragraph], last: bool = False
) -> Tex:
    """With `last`, a display that ends the proof carries its closing square."""
    tex = ""
    for paragraph in paragraphs:
        # An author opens a new paragraph for a new part of the proof, and not for each sub-case.
        tex += "\n" * (1 + bool(paragraph.heading)) + context["section"].prose.paragraph(paragraph)
    tex = tex.lstrip()
    return Tex(re.sub(r"(?=\n\\end\{\w+\*\}$)", r" \\qedhere", tex) if last else tex)


def _statement(write: Callable[..., Words]) -> Callable[..., _Phrase]:
    """A sentence of `statements`, about the current section."""

    @jinja2.pass_context
    def phrase(context: jinja2.runtime.Context, *case: Any, **options: bool) -> _Phrase:
        section = context["section"]
        return _Phrase(write(section.problem, *case, section.proof.letters, **options))

    return phrase


@jinja2.pass_context
def _sentence(context: jinja2.runtime.Context, when: sp.Basic, phrase: _Phrase) -> Tex:
    """The phrase as a sentence, after `If when, then` unless that is always so."""
    _formulas(when)
    given = () if when is sp.true else (when,)
    return Tex(context["section"].prose.words(Paragraph(phrase.pieces, given=given).text))


def _reason(source: Any, _: Problem | None = None) -> _Phrase:
    """Templates may pass the problem too, which is not needed."""
    if getattr(source, "timed_out", False):
        return _Phrase(("the search ran out of time",))
    return _Phrase(words_of(str(getattr(source, "reason", source))))


def _formulas(*values: Any) -> None:
    if not is_textless(values):
        raise SecurityError("text stands where a formula is needed")


def _chain(*links: Any) -> Chain:
    _formulas(*links[::2])
    return chain(*links)


def _display(formula: Any, end: str = "") -> Display:
    _formulas(formula)
    return Display(formula, end)


def _lines(chains: Sequence[Chain], end: str = ".") -> _Phrase:
    _formulas(*(chains := [*chains]))
    return _Phrase(displayed([(line, ()) for line in chains], end))


def _symbol(name: str) -> sp.Symbol:
    if not name.isidentifier():
        raise SecurityError(f"{name!r} is not the name of a symbol")
    return sp.Symbol(name)


def _each(values: Mapping[sp.Symbol, Any], relation: str) -> list:
    return [_chain(x, relation, value) for x, value in values.items()]


def _roman(number: int) -> str:
    letters = ""
    for value, numeral in _NUMERALS.items():
        count, number = divmod(number, value)
        letters += numeral * count
    return letters


def _scientific(number: float) -> Tex:
    mantissa, exponent = f"{number:.2e}".split("e")
    return Tex(rf"${mantissa} \cdot 10^{{{int(exponent)}}}$")


def _decimal(number: float) -> str:
    if 999 <= number < 99_950:
        return f"{float(f'{number:.3g}'):,g}"
    return f"{number:#.3g}".rstrip(".") if 1e-3 <= number < 999 else _scientific(number)


def _estimate(exponent: Exponent) -> Tex:
    low, high = exponent.interval
    return Tex(rf"${exponent.value:.3f} \pm {math.ceil(500 * (high - low)) / 1000:.3f}$")


def _span(ends: tuple[float, float]) -> str:
    low, high = (f"{float(f'{end:.2g}'):,g}" for end in ends)
    return low if low == high else f"{low} to {high}"


_FILTERS = {
    "tex": Tex,
    "roman": _roman,
    "scientific": _scientific,
    "decimal": _decimal,
    "estimate": _estimate,
    "span": _span,
}
#: These may be given text, so each must keep it away from SymPy.
_TAKING_TEXT: dict[str, Any] = {
    "either": lambda items: _Phrase(listed(map(_pieces, items), " or ")),
    "symbol": _symbol,
    "say": _say,
    "phrase": _phrase,
    "chain": _chain,
    "each": _each,
    "display": _display,
    "lines": _lines,
    "reason": _reason,
    "sentence": _sentence,
}
#: The sandbox refuses to pass text to any of these.
_GLOBALS: dict[str, Any] = {
    "paragraphs": _paragraphs,
    "extremum": _statement(statements.extremum),
    "without_rate": _statement(statements.without_rate),
    "attainment": _statement(statements.attainment),
    "further": _statement(statements.further),
    "inequality": _statement(statements.inequality),
    "exact_optimum": _statement(statements.exact_optimum),
    "length": lambda formulas: length(tuple(formulas) if isinstance(formulas, list) else formulas),
    "times": times,
    "limit": limit,
    "always": sp.true,
    "infinity": sp.oo,
}
