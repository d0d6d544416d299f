"""One entry of a problem, given as plain text, LaTeX, a number or SymPy, as a `written` tree."""

from __future__ import annotations

import numbers
import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.magnitude import check_result
from symrates.problem.messages import pointing, shown
from symrates.problem.model import Formula
from symrates.problem.names import RESERVED, plain_name
from symrates.problem.nodes import FUNCTIONS, RELATIONS, is_condition, node
from symrates.problem.syntax import parse

_HEADS = {sp.Add, sp.Mul, sp.Pow, sp.And, sp.Or, *FUNCTIONS.values(), *RELATIONS.values()}
_EATEN = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\t": "t", "\n": "n", "\r": "r"}
#: What is left of a LaTeX command after a string escape has eaten its backslash.
_EATEN_COMMAND = re.compile(
    r"[\a\b\f\v]|\t(?=ext|(au|heta|imes|ilde|frac|o)(?![a-z]))"
    r"|\n(?=e[ \d]|(u|eq|abla|ot|olimits)(?![a-z]))"
    r"|\r(?=(ho|ight|ceil|floor|brace|brack|angle|[vV]ert|m)(?![a-z]))"
)


class Reader:
    """Reads entries onto positive symbols, and remembers the caller's own."""

    def __init__(self) -> None:
        #: The caller's SymPy symbols, by their names in the plain syntax.
        self.own: dict[str, sp.Symbol] = {}
        #: The `define` names, which LaTeX may apply like functions.
        self.defined: Collection[str] = ()
        self._characters = 0

    def formula(self, entry: Any, *, condition: bool = False) -> Formula:
        """A formula whose value is still its written tree."""
        if isinstance(entry, str):
            return self._from_text(entry, condition)
        tree = self._from_object(entry, 0, {})
        if is_condition(tree) != condition:
            wanted = "a condition, such as r <= 1" if condition else "an expression"
            raise InputError(f"expected {wanted}, not {shown(str(entry))}")
        return Formula(tree, tree)

    def symbol(self, entry: Any) -> sp.Symbol:
        if isinstance(entry, str) and entry in RESERVED:
            raise InputError(f"{entry} is a word of the syntax: choose another name")
        tree = self.formula(entry).written
        if not tree.is_Symbol:
            raise InputError(f"expected the name of a symbol, not {shown(str(entry))}")
        return tree

    def _from_text(self, text: str, condition: bool) -> Formula:
        check_escapes(text)
        source = text.strip()
        if len(source) > limits.FORMULA_CHARACTERS:
            raise InputError(f"the formula is longer than {limits.FORMULA_CHARACTERS:,} characters")
        self._characters += len(source)
        if self._characters > limits.PROBLEM_CHARACTERS:
            raise InputError(
                f"the formulas have more than {limits.PROBLEM_CHARACTERS:,} characters in all"
            )
        from_latex = len(source) > 1 and source[0] == source[-1] == "$"
        if from_latex:
            from symrates.problem.latex.translate import latex_to_plain

            text = latex_to_plain(source.strip("$"), self.defined)
        tree = parse(text, condition=condition)
        return Formula(tree, tree, from_latex, source)

    def _from_object(self, entry: Any, depth: int, seen: dict[int, sp.Basic]) -> sp.Basic:
        if depth > limits.DEPTH:
            raise InputError(f"the formula is nested more than {limits.DEPTH} levels deep")
        if isinstance(entry, bool):
            return sp.true if entry else sp.false
        if isinstance(entry, numbers.Rational):
            number = sp.Rational(int(entry.numerator), int(entry.denominator))
            check_result(number)
            return number
        if isinstance(entry, sp.Float | Decimal | numbers.Real):
            return _decimal(entry)
        if not isinstance(entry, sp.Basic):
            raise InputError(
                f"expected a string or a SymPy expression, not a {type(entry).__name__}"
            )
        if entry.is_Symbol and isinstance(entry, sp.Symbol):
            return self._adopt(entry)
        if entry in (sp.pi, sp.true, sp.false):
            return entry
        if entry is sp.E:
            return node(sp.exp, [sp.S.One])
        if entry.func not in _HEADS or (entry.func is sp.log and len(entry.args) > 1):
            raise InputError(
                f"{shown(str(entry))} is not supported: use sums, products, powers, "
                "log, exp, Min, Max, ceiling, floor and comparisons of real values"
            )
        if id(entry) not in seen:  # shared parts may make the tree far larger than the object
            args = [self._from_object(arg, depth + 1, seen) for arg in entry.args]
            if any(is_condition(arg) != (entry.func in (sp.And, sp.Or)) for arg in args):
                raise InputError(f"{shown(str(entry))} mixes conditions and expressions")
            seen[id(entry)] = node(entry.func, args)
        return seen[id(entry)]

    def _adopt(self, symbol: sp.Symbol) -> sp.Symbol:
        name = plain_name(symbol.name)
        if self.own.setdefault(name, symbol) != symbol:
            raise InputError(
                f"two different SymPy symbols are both read as {name}: "
                "give them the same name and assumptions, or different names"
            )
        return sp.Symbol(name, positive=True)


def check_escapes(text: str) -> None:
    """Refuse text in which a string escape has eaten a LaTeX command, as "\\tau" is a tab."""
    if eaten := _EATEN_COMMAND.search(text):
        cause = (
            f"\\{_EATEN[eaten[0]]} was read as an escape, not as LaTeX: put the text in "
            "single quotes in a file, or in a raw string in Python"
        )
        restored = _EATEN_COMMAND.sub(lambda match: "\\" + _EATEN[match[0]], text)
        raise InputError(pointing(cause, restored, eaten.start()))


def _decimal(number: Any) -> sp.Basic:
    """The decimal that the number prints as: 0.1 is 1/10."""
    if not Decimal(str(number)).is_finite():
        raise InputError(f"{number} is not a finite number")
    return parse(str(number))
