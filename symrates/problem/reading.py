"""One entry of a problem, given as plain text, LaTeX, a number or SymPy, as a `written` tree."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import islice
from typing import Any, TypeVar

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.magnitude import check_result
from symrates.problem.messages import Key, at, label, pointing, shown
from symrates.problem.model import Formula
from symrates.problem.names import RESERVED, plain_name
from symrates.problem.nodes import is_condition, logarithm, node, ranged
from symrates.problem.operators import BY_HEAD, RELATIONS, Integral, Prod, Ranged, Sum
from symrates.problem.paper import Translated
from symrates.problem.pasted import looks, unclear_spots
from symrates.problem.spans import split_outside_brackets
from symrates.problem.syntax import parse
from symrates.problem.vocabulary import Vocabulary

T = TypeVar("T")

_HEADS = {sp.Add, sp.Mul, sp.Pow, sp.And, sp.Or, *BY_HEAD, *RELATIONS.values()}
_RANGED = {sp.Sum: Sum, sp.Product: Prod, sp.Integral: Integral}
_EATEN = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\t": "t", "\n": "n", "\r": "r"}
_EATEN["\x1b"] = "e"  # an escape in TOML 1.1, which Python reads from 3.15
#: What is left of a LaTeX command after a string escape has eaten its backslash.
_EATEN_COMMAND = re.compile(
    r"[\a\b\f\v\x1b]|\t(?=ext|(au|heta|imes|ilde|frac|o)(?![a-z]))"
    r"|\n(?=e[ \d]|(u|eq|orm|abla|ot|olimits)(?![a-z]))"
    r"|\r(?=(ho|ight|ceil|floor|brace|brack|angle|[vV]ert|m)(?![a-z]))"
)


class Reader:
    """Reads entries onto positive symbols, and remembers the caller's own."""

    def __init__(self) -> None:
        #: The caller's SymPy symbols, by their names in the plain syntax.
        self.own: dict[str, sp.Symbol] = {}
        self.vocabulary = Vocabulary()
        #: As in `Problem.doubts`.
        self.doubts: dict[str, str] = {}
        self._characters = 0
        #: For each name in a formula, its look and its first letter as it was first typed.
        self._looks: dict[str, tuple[str, str]] = {}

    def at(self, key: Key, read: Callable[[Any], T], entry: Any) -> T:
        """`read(entry)`, with `key` as the place of its errors and doubts."""
        with at(*key):
            result = read(entry)
        for doubt in self.vocabulary.doubts:
            self.doubts.setdefault("", f"{label(key)}: {doubt}")
        self.vocabulary.doubts.clear()
        return result

    def formula(self, entry: Any, *, condition: bool = False, recursion: bool = False) -> Formula:
        """A formula whose value is still its written tree."""
        if isinstance(entry, str):
            formula = self._from_text(entry, condition, recursion)
            if not formula.from_latex:
                self._check_pasted(formula.text)
            return formula
        if recursion and isinstance(entry, sp.Basic):
            called = {plain_name(call.name) for call in entry.atoms(AppliedUndef)}
            self.vocabulary.sequences |= called - self.vocabulary.functions.keys()
        tree = self._from_object(entry, 0, {})
        if is_condition(tree) != condition:
            wanted = "a condition, such as r <= 1" if condition else "an expression"
            raise InputError(f"expected {wanted}, not {shown(str(entry))}")
        return Formula(tree, tree)

    def name(self, entry: Any) -> sp.Basic:
        """The tree of an entry that only points at a symbol, and may spell it in any font."""
        is_text = isinstance(entry, str)
        return (self._from_text(entry, False, False) if is_text else self.formula(entry)).written

    def symbol(self, entry: Any) -> sp.Symbol:
        if isinstance(entry, str) and entry in RESERVED:
            raise InputError(f"{entry} is a word of the syntax: choose another name")
        tree = self.name(entry)
        if not tree.is_Symbol:
            raise InputError(f"expected the name of a symbol, not {shown(str(entry))}")
        return tree

    def head(self, entry: Any) -> sp.Expr:
        """A symbol, or a name with its variables: `gamma(t)`, `N(x, y)`."""
        if isinstance(entry, AppliedUndef):
            name, variables = sp.Symbol(plain_name(entry.name), positive=True), entry.args
        elif isinstance(entry, str) and (
            call := re.fullmatch(r"([^()$|]+)\((.*)\)", entry.strip())
        ):
            name, variables = self.symbol(call[1].strip()), split_outside_brackets(call[2])
        else:
            return self.symbol(entry)
        symbols = [self.symbol(variable) for variable in variables]
        if len(set(symbols)) < len(symbols):
            raise InputError("give each argument its own name")
        return sp.Function(name.name)(*symbols)

    def _from_text(self, text: str, condition: bool, recursion: bool) -> Formula:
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

            text = latex_to_plain(source.strip("$"), self.vocabulary.defined)
        tree = parse(text, condition=condition, vocabulary=self.vocabulary, recursion=recursion)
        if isinstance(text, Translated):
            return Formula(tree, tree, True, text.typed.strip())
        return Formula(tree, tree, from_latex, source)

    def _check_pasted(self, text: str) -> None:
        doubts = self.vocabulary.doubts
        if not text.isascii():
            doubts += [pointing(why, text, where) for why, where in islice(unclear_spots(text), 1)]
        for name, look, position in looks(text):
            earlier, letter = self._looks.setdefault(name, (look, text[position]))
            if look != earlier and not doubts:
                cause = (
                    f"{text[position]} and {letter} would both be read as {shown(name)}: "
                    f"rename one, as in {shown(name)}_1, or write them alike"
                )
                doubts.append(pointing(cause, text, position))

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
        if id(entry) not in seen:  # shared parts may make the tree far larger than the object
            seen[id(entry)] = self._from_operation(
                entry, lambda part: self._from_object(part, depth + 1, seen)
            )
        return seen[id(entry)]

    def _from_operation(self, entry: sp.Basic, read: Callable[[Any], sp.Basic]) -> sp.Basic:
        if isinstance(entry, Ranged):
            return self._from_range(entry.func, read(entry.body), entry.args[1:], read)
        if entry.func in _RANGED:
            tree = read(entry.function)
            for span in entry.limits:
                tree = self._from_range(_RANGED[entry.func], tree, span, read)
            return tree
        head = self._function(entry) if isinstance(entry, AppliedUndef) else entry.func
        if head not in _HEADS and not isinstance(entry, AppliedUndef):
            raise InputError(
                f"{shown(str(entry))} is not supported: use sums, products, powers, log, exp, Min, "
                "Max, ceiling, floor, Abs, factorial, binomial, Sum, Product, Integral and "
                "comparisons of real values"
            )
        ends = (sp.oo, -sp.oo) if head in RELATIONS.values() else ()
        args = [arg if arg in ends else read(arg) for arg in entry.args]
        if any(is_condition(arg) != (head in (sp.And, sp.Or)) for arg in args):
            raise InputError(f"{shown(str(entry))} mixes conditions and expressions")
        return logarithm(*args) if head is sp.log and len(args) > 1 else node(head, args)

    def _from_range(
        self, head: type, body: sp.Basic, span: Any, read: Callable[[Any], sp.Basic]
    ) -> sp.Basic:
        if len(span) != 3 or not span[0].is_Symbol or span[1] is sp.oo or span[2] is -sp.oo:
            raise InputError("give a sum or an integral both its limits, as in (i, 1, n)")
        low, high = (x if x in (sp.oo, -sp.oo) else read(x) for x in span[1:])
        return ranged(head, body, sp.Symbol(plain_name(span[0].name), positive=True), low, high)

    def _function(self, call: AppliedUndef) -> type:
        name, words = plain_name(call.name), self.vocabulary
        count = words.functions.get(name, 1 if name in words.sequences else None)
        if count is None:
            raise InputError(
                f"{shown(str(call))} is not supported until {name} has a meaning: define it, tune "
                "it as a schedule, or give its recursion"
            )
        if count != len(call.args):
            raise InputError(f"{name} takes {count} argument{'s' * (count > 1)}")
        return sp.Function(name)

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
