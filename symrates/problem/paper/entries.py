"""The entries of a problem, with their LaTeX, their paper and their chain, in the plain syntax.

The names come first, since a symbol's role decides whether a bracket after it holds arguments.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.entries import listed
from symrates.problem.latex.calls import is_lone_name
from symrates.problem.latex.layout import Row, laid_out, split, texts
from symrates.problem.latex.quantities import as_text
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.source import Source
from symrates.problem.latex.symbols import held, name_of
from symrates.problem.latex.text import words_in
from symrates.problem.latex.translate import refusals, source_of, translated
from symrates.problem.messages import KeyedError, at, label
from symrates.problem.model import STATEMENTS
from symrates.problem.names import plain_name
from symrates.problem.own_latex import checked_latex
from symrates.problem.paper import Translated, is_latex, is_plain_chain
from symrates.problem.paper.bounds import Bound, Bounds, Corollary
from symrates.problem.paper.claims import Claims
from symrates.problem.paper.dependence import dependence
from symrates.problem.paper.files import read_paper
from symrates.problem.paper.locating import displays_named
from symrates.problem.pasted import respelt
from symrates.problem.reading import check_escapes
from symrates.problem.spans import names_in, split_outside_brackets

_CONDITIONS = ("assume", "require", "recursion")


class Translation:
    def __init__(self, entries: Mapping[str, Any]) -> None:
        self.entries = dict(entries)
        self.scope = Scope()
        self.doubts: dict[str, str] = {}
        self._characters = 0
        #: How to get a name back where `define` gives its square or its log.
        self._inverses: dict[str, str] = {}
        self._corollaries: dict[int, Corollary] = {}
        paper, eq = self.entries.pop("paper", None), self.entries.pop("eq", None)
        self.eq = None if eq is None else str(eq)
        if self.eq is not None and paper is None:
            raise KeyedError(("eq",), "name the file that holds this display with paper")
        with at("paper"):
            self.paper = None if paper is None else read_paper(paper)
        self.macros = self.paper.macros if self.paper else None
        if self.paper and self.eq is not None:
            with at("eq"):
                self.macros = displays_named(self.paper, self.eq)[0].macros
        self.bounds = Bounds(self.scope, self.paper, self.entries.get("goal"))

    def result(self) -> dict[str, Any]:
        self.scope.reads_names = True
        self._read_names()
        self.scope.reads_names = False
        bound = self._read_bound()
        self._read_formulas()
        self._add(bound)
        self._settle_names()
        entries = Claims(
            self.entries, bound, self.bounds.extras, self.scope, self._corollaries
        ).result()
        return entries | self._how_it_was_read(entries)

    def _source(self, entry: str) -> Source:
        check_escapes(entry)
        self._characters += len(entry)
        if self._characters > 3 * limits.PROBLEM_CHARACTERS:  # a formula is expanded up to thrice
            raise InputError(
                f"the formulas have more than {limits.PROBLEM_CHARACTERS:,} characters in all"
            )
        return source_of(entry.strip().strip("$"), self.macros)

    def _row(self, entry: str) -> Row:
        source = self._source(entry)
        with refusals(source):
            return laid_out(source.text)

    @contextmanager
    def _at(self, *key: str | int) -> Iterator[None]:
        """Errors and doubts get this place. Only what was typed into an entry can be in doubt."""
        self.scope.doubts = [] if self.paper is None else None
        with at(*key):
            yield
        for doubt in self.scope.doubts or ():
            self.doubts.setdefault("", f"{label(key)}: {doubt}")
        self.scope.doubts = None

    def _formula(self, entry: Any, *key: str | int) -> Any:
        if not is_latex(entry):
            return entry
        with self._at(*key):
            return Translated(translated(self._source(entry), self.scope), entry.strip())

    def _holds(self, entry: Any, *key: str | int) -> set[str]:
        if is_latex(entry):
            with at(*key):
                return held(self._row(entry))
        if isinstance(entry, sp.Basic):
            return {plain_name(str(symbol)) for symbol in entry.free_symbols}
        return names_in(entry) if isinstance(entry, str) else set()

    def _head(self, entry: Any, is_function: Callable[[set[str]], object], *key: str) -> Any:
        r"""A name. `\gamma(t)` is a function of t if `is_function` says so, and else one name."""
        if is_latex(entry):
            with at(*key):
                row = self._row(entry)
            if texts(row[1:]) == ["("] and not row[1].scripts and is_lone_name(row[:1]):
                pieces = split(row[1].inside or [], (",", ";"))[0]
                names = [str(name_of(x[0])) for x in pieces if is_lone_name(x) and name_of(x[0])]
                if len({*names}) == len(pieces) and name_of(row[0]) and is_function({*names}):
                    return f"{name_of(row[0])}({', '.join(names)})"
        return self._formula(entry, *key)

    def _read_names(self) -> None:
        entries, scope = self.entries, self.scope
        for key in ("tune", "keep", "constant"):
            items = [
                self._head(item, lambda _, key=key: key == "tune", key)  # type: ignore[misc]
                for entry in listed(entries.get(key))
                for item in (split_outside_brackets(entry) if isinstance(entry, str) else [entry])
            ]
            entries[key] = items
            (scope.tuned if key == "tune" else scope.declared).update(map(_name, items))
        scope.functions = {_name(x) for x in entries["tune"] if _takes_arguments(x)}
        for key in ("scale", "target"):
            entries[key] = self._formula(entries.get(key), key)
        scope.scale = min(self._holds(entries["scale"]), default=None)
        if isinstance(entries.get("set"), Mapping):
            values = entries["set"].items()
            entries["set"] = {self._formula(name, "set"): value for name, value in values}
            scope.declared.update(map(_name, entries["set"]))
        if isinstance(entries.get("define"), Mapping):
            self._read_definitions(entries["define"])

    def _read_definitions(self, given: Mapping[Any, Any]) -> None:
        self.entries["define"] = {}
        for key, formula in given.items():
            holds = self._holds(formula, "define", str(key))
            # $f(x_0)$ is a function only if its formula holds x_0.
            log = is_latex(key) and re.fullmatch(r"\$\s*\\(?:log|ln)(?![a-zA-Z_^])(.+)\$", key)
            head = self._head(f"${log[1]}$" if log else key, holds.intersection, "define", str(key))
            if log:
                self._inverses[head] = "exp({})"
            elif is_latex(key) and (power := re.fullmatch(r"(\w+)\^(\d)", head)):
                head, self._inverses[power[1]] = power[1], f"({{}})^(1/{power[2]})"
            if head in self.entries["define"]:
                raise KeyedError(("define", str(key)), f"{head} is given twice")
            self.entries["define"][head] = formula
            if _takes_arguments(head):
                self.scope.functions.add(_name(head))
                holds -= names_in(str(head))
            self.scope.defined[_name(head)] = holds

    def _read_bound(self) -> Bound | None:
        entry: Any = self.entries.get("bound")
        if self.eq is not None:
            with at("eq"):
                bound = self.bounds.of_display(self.eq)
            if entry is not None:
                if not bound.recursion:
                    raise KeyedError(("eq",), "this display is the bound: leave out bound, or eq")
                bound.text = self._formula(entry, "bound")
            return bound
        if is_latex(entry):
            self._read_recursions()
            with self._at("bound"):
                return self.bounds.of_pasted(self._source(entry), entry.strip())
        if is_plain_chain(entry):
            with at("bound"):
                return self.bounds.of_plain(entry)
        return None

    def _read_recursions(self) -> None:
        """They come before the other formulas, which may name their sequences."""
        given = listed(self.entries.get("recursion"))
        for entry in given:
            if not is_latex(entry):
                called = re.match(r"\s*(\w+)\(\s*[^\d\s]", str(entry))
                self.scope.functions.update(called.groups() if called else ())
        for i, entry in enumerate(given):
            if is_latex(entry):
                with at("recursion", i):
                    given[i] = self.bounds.step(self._source(entry), entry.strip()) or entry
        self.entries["recursion"] = given

    def _read_formulas(self) -> None:
        entries = self.entries
        self._read_recursions()
        for key in _CONDITIONS:
            entries[key] = [
                self._condition(entry, key, i) for i, entry in enumerate(listed(entries.get(key)))
            ]
        entries["cost"] = self._formula(entries.get("cost"), "cost")
        for key in ("define", "set"):
            if isinstance(entries.get(key), Mapping):
                entries[key] = {x: self._formula(f, key, str(x)) for x, f in entries[key].items()}
        for name, inverse in self._inverses.items():
            formula = entries["define"][name]
            typed = getattr(formula, "typed", str(formula))
            entries["define"][name] = Translated(inverse.format(formula), typed)
        entries["claims"] = [self._claim(*x) for x in enumerate(listed(entries.get("claims")))]

    def _claim(self, i: int, table: Any) -> Any:
        r"""A statement that is just `\eqref{LABEL}` is read later, with that display's relation."""
        stated = [key for key in STATEMENTS if isinstance(table, Mapping) and key in table]
        if stated in (["rate"], ["at_most"], ["value"]) and is_latex(table[key := stated[0]]):
            with at("claim", i, key):
                corollary = self.bounds.corollary(self._source(table[key]))
            if corollary:
                self._corollaries[i] = corollary
                table = {**table, key: ""}
        return self._table(table, "claim", i)

    def _condition(self, entry: Any, *key: str | int) -> Any:
        r"""A condition that is just `\eqref{LABEL}` is that whole display."""
        reference = is_latex(entry) and re.fullmatch(
            r"\$\s*\\eqref\{([^{}]+)\}\s*\$", entry.strip()
        )
        if not reference or self.paper is None:
            return self._formula(entry, *key)
        with at(*key):
            return Translated(self.bounds.condition(reference[1]), entry.strip())

    def _table(self, table: Any, *key: str | int) -> Any:
        if not isinstance(table, Mapping):
            return self._formula(table, *key)
        return {
            self._head(name, lambda _: True, *map(str, key)): self._table(entry, *key, str(name))
            for name, entry in table.items()
        }

    def _add(self, bound: Bound | None) -> None:
        """What the display says beyond its bound."""
        entries, extras = self.entries, self.bounds.extras
        entries["tune"] += [x for x in extras.tune if x not in map(_name, entries["tune"])]
        entries["require"] += extras.require
        if extras.define:
            entries["define"] = {**(entries.get("define") or {}), **extras.define}
        entries["goal"] = entries.get("goal") or extras.goal
        entries["scale"] = entries["scale"] or extras.scale
        if bound:
            entries["bound"] = bound.text
        if bound and (recursion := bound.recursion):
            own = entries["recursion"]
            starts = any(re.match(rf"\s*{recursion.sequence}\(\s*\d", str(x)) for x in own)
            own.insert(0, recursion.step)
            if recursion.start is not None and not starts:
                first = f"{recursion.sequence}_{recursion.start}"
                own.append(f"{recursion.sequence}({recursion.start}) <= {first}")
                self.scope.note(f"The sequence starts from a constant, {first}.")
        for name, schedule in extras.schedules.items():
            for key in ("tune", "require", "recursion"):
                entries[key] = [_renamed(x, name, schedule) for x in entries[key]]

    def _stated(self, entries: Mapping[str, Any]) -> list[str]:
        """The names that the problem's own formulas use, in order."""
        define = entries.get("define")
        formulas = [
            entries.get("bound"),
            entries["cost"],
            *(x for k in _CONDITIONS for x in entries[k]),
        ]
        formulas += define.values() if isinstance(define, Mapping) else []
        spelt = (respelt(x)[0] if isinstance(x, str) else str(x) for x in formulas if x is not None)
        return list(dict.fromkeys(name for text in spelt for name in words_in(text)))

    def _settle_names(self) -> None:
        entries, used = self.entries, self._stated(self.entries)
        found = dependence(used, self.scope, [*map(_name, entries["keep"])])
        entries["keep"] += found.keep
        for name in found.keep:
            self.scope.note(f"{name} is kept, because it may change with a symbol in it.")
        for name, doubt in found.doubts.items():
            self.doubts[name] = f"{self.bounds.place}{doubt}"
        if self.doubts:
            # A tuned symbol that stands only in a doubtful name must not be called missing.
            entries["require"] += [
                f"{x} > 0" for x in self.scope.tuned - self.scope.functions if x not in used
            ]
            if self.eq is not None:
                raise InputError(next(iter(self.doubts.values())))

    def _how_it_was_read(self, entries: Mapping[str, Any]) -> dict[str, Any]:
        claims = [
            str(x)
            for claim in entries["claims"]
            if isinstance(claim, Mapping)
            for x in claim.values()
        ]
        used = {*self._stated(entries), *words_in(" ".join(claims))}
        named = {x: y for x, y in self.scope.named.items() if y.is_quantity and x in used}
        latex = {name: x.latex for name, x in named.items() if _is_safe(name, x.latex)}
        own = entries.get("latex")
        if isinstance(own, Mapping):
            latex |= {self._formula(name, "latex"): tex for name, tex in own.items()}
        return {
            "latex": latex if own is None or isinstance(own, Mapping) else own,
            "quantities": {name: as_text(x.latex) for name, x in named.items()},
            "notes": self.scope.notes,
            "doubts": self.doubts,
        }


def _name(head: Any) -> str:
    """gamma, for `gamma`, `γ(t)` or a SymPy symbol."""
    return plain_name(str(head).strip().partition("(")[0])


def _takes_arguments(head: Any) -> bool:
    return "(" in str(head)


def _renamed(entry: Any, name: str, schedule: str) -> Any:
    if not isinstance(entry, str):
        return entry
    text = re.sub(rf"\b{name}\b(?!\()", schedule, entry)
    return Translated(text, entry.typed) if isinstance(entry, Translated) else text


def _is_safe(name: str, latex: str) -> bool:
    """A quantity whose LaTeX a report cannot take is typeset as its identifier."""
    try:
        checked_latex(name, latex)
    except InputError:
        return False
    return True
