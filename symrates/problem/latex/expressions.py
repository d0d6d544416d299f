r"""Parsed LaTeX expressions to the plain syntax.

The work is in a term, a row such as `\kappa(\ell\lambda)^{-1/2} \log n / n`: which brackets hold
arguments, and how far a function and a slash reach.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from lark import Token, Tree

from symrates.problem.latex.names import FUNCTIONS, Name
from symrates.problem.latex.tokens import MAX_NESTING, Refusal
from symrates.problem.messages import shown

#: A Tree or a Token. The grammar fixes which stands where.
Parsed = Any

# How tightly a piece of text holds together.
_SUM, _SIGNED, _PRODUCT, _POWER, _ATOM = range(5)
_BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\lceil": r"\rceil", r"\lfloor": r"\rfloor"}
_ROUNDING = {r"\lceil": "ceil", r"\lfloor": "floor"}
_WIDE_GAP = re.compile(r"\\\\|\\q?quad")
_NUMBER = re.compile(r"\d+(\.\d+)?|\.\d+")
_NUMERIC_FRACTION = re.compile(r"\\[a-z]*frac[\s\d{}]+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}((\\,|\{,\}|\\ |~)\s*\d{3})+")


@dataclass(frozen=True)
class Plain:
    text: str
    tightness: int = _ATOM

    def within(self, tightness: int) -> str:
        return self.text if self.tightness >= tightness else f"({self.text})"

    def times(self, other: Plain) -> Plain:
        return Plain(f"{self.within(_PRODUCT)}*{other.within(_PRODUCT)}", _PRODUCT)

    def over(self, other: Plain) -> Plain:
        return Plain(f"{self.within(_PRODUCT)}/{other.within(_POWER)}", _PRODUCT)

    def to_the(self, exponent: Plain | None) -> Plain:
        if exponent is None:
            return self
        return Plain(f"{self.within(_ATOM)}^{exponent.within(_ATOM)}", _POWER)


def _call(function: str, *arguments: Plain) -> Plain:
    return Plain(f"{function}({', '.join(argument.text for argument in arguments)})")


def is_a(node: Parsed, *kinds: str) -> bool:
    return (node.data if isinstance(node, Tree) else getattr(node, "type", None)) in kinds


def start_of(node: Parsed) -> int:
    while isinstance(node, Tree):
        node = node.children[0]
    return node.start_pos


def _end_of(node: Parsed) -> int:
    while isinstance(node, Tree):
        node = node.children[-1]
    return node.end_pos


def bare(tree: Parsed, named: bool = False) -> Parsed:
    """The only atom of a term, if it has no scripts, or with `named` only those of a name."""
    if not is_a(tree, "term") or len(tree.children) > 1:
        return None
    atom, *scripts = tree.children[0].children
    return atom if all(named and is_a(s, "SUBSCRIPT", "MARK") for s in scripts) else None


def contents(group: Parsed) -> Parsed:
    return group.children[1]


def items(tree: Parsed) -> list[Parsed]:
    return tree.children[::2] if is_a(tree, "listing") else [tree]


def ambiguous(node: Parsed, *readings: str) -> Refusal:
    named = " or ".join(map(shown, readings))
    return Refusal(f"this is ambiguous: it may mean {named}", start_of(node))


def _name_of(factor: Parsed) -> Name:
    token, *scripts = factor.children
    name = token.value
    for script in scripts:
        if is_a(script, "SUBSCRIPT"):
            name = replace(name, subscripts=name.subscripts + script.value)
        elif is_a(script, "MARK"):
            name = replace(name, marks=(*name.marks, script.value))
    return name


def _names_in(tree: Parsed) -> set[str]:
    named = [f for f in tree.iter_subtrees() if is_a(f.children[0], "NAME")]
    return {str(_name_of(f)) for f in named if f.data in ("factor", "argument")}


def _starts(row: list[Parsed], i: int, *kinds: str) -> bool:
    return i < len(row) and is_a(row[i], "factor") and is_a(row[i].children[0], *kinds)


class Expressions:
    """Translates the expressions of one formula."""

    def __init__(self, source: str, defined: Collection[str], whole: Parsed) -> None:
        self.source = source
        self._defined = defined
        self._spellings = {name.replace("_", ""): name for name in sorted(defined)}
        self._typed = _names_in(whole)
        # The defined names that were read as functions, with their arguments, and as factors.
        self._arguments: dict[str, str] = {}
        self._multiplied: set[str] = set()
        self._open_logs = 0

    def read(self, tree: Parsed) -> Plain:
        parts = tree.children
        if tree.data == "term":
            return self._term(parts)
        if tree.data == "signed":
            value = self.read(parts[1])
            return Plain(f"-{value.within(_PRODUCT)}", _SIGNED) if parts[0] == "-" else value
        if tree.data == "sum":
            return self._sum(parts)
        if tree.data == "over":
            return self.read(parts[0]).over(self.read(parts[2]))
        if tree.data == "listing":
            reason = r"a comma belongs in \min, \max or a list of conditions; decimals take a point"
            raise Refusal(reason, start_of(parts[1]))
        raise Refusal("a condition cannot stand inside an expression", start_of(parts[1]))

    def _typed_as(self, tree: Parsed) -> str:
        return self.source[start_of(tree) : _end_of(tree)]

    def _sum(self, parts: list[Parsed]) -> Plain:
        operands, operators = [self.read(part) for part in parts[::2]], parts[1::2]
        lattice = [operator for operator in operators if operator.type == "LATTICE"]
        if not lattice:
            text = operands[0].text
            for sign, term in zip(operators, operands[1:], strict=True):
                keeps = sign == "-" or term.text.startswith("-")
                text += f" {sign} {term.within(_PRODUCT) if keeps else term.text}"
            return Plain(text, _SUM)
        if is_a(parts[0], "signed") and parts[0].children[0] == "-":
            a, b, function = self.read(parts[0].children[1]), operands[1], lattice[0].value
            readings = _call(function, operands[0], b).text, f"-{_call(function, a, b).text}"
            raise ambiguous(lattice[0], *readings)
        for i, (first, second) in enumerate(pairwise(operators)):
            if first != second and "LATTICE" in (first.type, second.type):
                a, b, c = operands[i : i + 3]
                left = _joined(_joined(a, first, b), second, c)
                raise ambiguous(second, left.text, _joined(a, first, _joined(b, second, c)).text)
        return _call(lattice[0].value, *operands)

    def _term(self, row: list[Parsed]) -> Plain:
        product, i = self._operand(row, 0, 0)
        while i < len(row):
            operator = row[i] if isinstance(row[i], Token) else None
            if operator is None:
                self._check_neighbours(row[i - 1], row[i])
            value, i = self._operand(row, i + (operator is not None), 0)
            if operator is None or operator.type == "TIMES":
                product = product.times(value)
            elif i < len(row) and is_a(row[i], "factor"):
                rest = self._operand(row, i, 0)[0]
                outside = f"({product.over(value).text})*{rest.within(_PRODUCT)}"
                raise ambiguous(row[i], product.over(value.times(rest)).text, outside)
            else:
                product = product.over(value)
        return product

    def _check_neighbours(self, left: Parsed, right: Parsed) -> None:
        """Refuse factors side by side that may not be meant as a product."""
        gap = self.source[_end_of(left) : start_of(right)]
        first, second = left.children[0], right.children[0]
        whole = self._typed_as(left)
        if _WIDE_GAP.search(gap) or whole == "0" or (whole == "1" and gap.strip()):
            raise ambiguous(right, r"a product (write \times)", "a new formula (write a comma)")
        if is_a(second, "number") and not gap:
            if whole[-1].isdigit() or self.source[start_of(right)] == ".":
                raise Refusal(
                    r"TeX takes only one digit here; write braces around the number, as in "
                    r"n^{12}, or \cdot for a product",
                    start_of(right),
                )
            joined = whole + self._number(second).text
            if whole[-1].isalpha() and (len(right.children) == 1 or joined in self._defined):
                digits = joined[len(whole) :]
                raise ambiguous(right, f"{whole}_{digits}", rf"{whole} \cdot {digits}")
        if whole.isdigit() and _NUMERIC_FRACTION.fullmatch(self._typed_as(right)):
            fraction = self._atom(second).text
            raise ambiguous(right, f"{whole} + {fraction}", f"{whole}*{fraction}")
        for atom in (first, second):
            hidden = is_a(atom, "braces") and atom.children[2].value != "labelled"
            if hidden and is_a(contents(atom), "sum", "signed"):
                raise _invisible(atom)

    def _operand(self, row: list[Parsed], i: int, depth: int) -> tuple[Plain, int]:
        """The factor at `i`, with any argument that it takes, and the index after it."""
        if _starts(row, i, "FUNCTION"):
            return self._function(row, i, depth + 1)
        if _starts(row, i, "NAME") and _starts(row, i + 1, "group"):
            opening = row[i + 1].children[0].children[0]
            raised = any(is_a(script, "power") for script in row[i].children)
            is_euler = str(_name_of(row[i])) == "e" and raised
            if opening not in _ROUNDING and not is_euler and self._is_call(row[i], row[i + 1]):
                return self._applied(row[i], row[i + 1]), i + 2
        return self._factor(row[i]), i + 1

    def _is_call(self, factor: Parsed, bracket: Parsed) -> bool:
        """Whether the bracket after a name may hold its arguments."""
        name, inside = _name_of(factor), contents(bracket.children[0])
        if is_a(inside, "listing") or is_a(bare(inside, named=True), "NAME"):
            return True
        known = self._known(name)
        if known in self._arguments:
            return True
        if name.suggests_function() and (known is None or name.decorations):
            return True
        # Brackets that a product would not need, around one symbol: f(2x), K(1/h).
        needed = len(bracket.children) > 1 or is_a(inside, "sum", "signed")
        if not needed and len(_names_in(inside)) <= 1:
            return True
        if known:
            self._multiplied.add(known)
        return False

    def _applied(self, factor: Parsed, bracket: Parsed) -> Plain:
        name = _name_of(factor)
        arguments = items(contents(bracket.children[0]))
        listed = ", ".join(self.read(argument).text for argument in arguments)
        known = self._known(name) or self._stand_in(name)
        if known is None and name.letter in ("O", "o"):
            raise Refusal(
                r"write the bound without O(...), since constant factors do not change a rate; "
                r"for a product with a symbol O, write \cdot",
                start_of(factor),
            )
        if known is None:
            raise Refusal(
                f"this is ambiguous: it may mean a function {name} of {shown(listed)} "
                f"(give its formula under [define] as {name}) "
                rf"or the product {name}*({shown(listed)}) (write \cdot)",
                start_of(factor),
            )
        are_names = all(is_a(bare(argument, named=True), "NAME") for argument in arguments)
        is_consistent = self._arguments.setdefault(known, listed) == listed
        if not (are_names and is_consistent) or known in self._multiplied:
            raise Refusal(
                f"this is ambiguous: it may mean {known} at another argument (give that its own "
                rf"name under [define]) or the product {known}*({shown(listed)}) (write \cdot)",
                start_of(factor),
            )
        self._check_brackets(bracket.children[0])
        return Plain(known).to_the(self._exponent(factor)).to_the(self._exponent(bracket))

    def _known(self, name: Name) -> str | None:
        r"""The `define` name that a symbol spells: `\hat N_1` may be N_hat_1, Nhat1 or hatN1."""
        if str(name) in self._defined:
            return str(name)
        tail = "".join(name.subscripts + name.marks)
        front, back = "".join(reversed(name.decorations)), "".join(name.decorations)
        for spelling in (name.letter + back + tail, front + name.letter + tail):
            known = self._spellings.get(spelling)
            if known and known not in self._typed:
                return known
        return None

    def _stand_in(self, name: Name) -> str | None:
        r"""N for `\mathcal N`, if N is defined and the formula has no plain N."""
        undecorated = str(replace(name, decorations=()))
        fits = name.decorations in (("cal",), ("scr",)) and undecorated not in self._typed
        return undecorated if fits and undecorated in self._defined else None

    def _function(self, row: list[Parsed], i: int, depth: int) -> tuple[Plain, int]:
        head, function = row[i], row[i].children[0].value
        if depth > MAX_NESTING:
            raise Refusal(f"the formula is nested more than {MAX_NESTING} deep", start_of(head))
        if function in ("min", "max"):
            return self._extremum(row, i), i + 2
        if i + 1 == len(row) or isinstance(row[i + 1], Token):
            raise Refusal(f"{function} needs an argument", start_of(head))
        exponent = self._exponent(head, also="base")
        bases = [self._atom(s.children[1]) for s in head.children if is_a(s, "base")]

        def applied(argument: Plain) -> Plain:
            value = _call(function, argument)
            return (value.over(_call("log", bases[0])) if bases else value).to_the(exponent)

        self._open_logs += function == "log"
        operand = row[i + 1]
        atom = operand.children[0]
        if is_a(atom, "braces") or (is_a(atom, "group") and atom.children[0] not in _ROUNDING):
            argument = self._atom(atom)
            self._open_logs -= function == "log"
            outer = self._exponent(operand)
            if outer and is_a(atom, "braces") and not is_a(bare(contents(atom)), "group"):
                readings = applied(argument).to_the(outer), applied(argument.to_the(outer))
                raise ambiguous(operand.children[1], *(reading.text for reading in readings))
            return applied(argument).to_the(outer), i + 2
        argument, end = self._operand(row, i + 1, depth)
        self._open_logs -= function == "log"
        if end == len(row) or is_a(row[end], "TIMES") or _starts(row, end, "FUNCTION"):
            return applied(argument), end
        if is_a(row[end], "factor"):
            rest = self._operand(row, end, depth)[0]
            readings = applied(argument.times(rest)), applied(argument).times(rest)
            raise ambiguous(row[end], *(reading.text for reading in readings))
        # A slash. Nobody means log(n/n), log(n/log(n)) without brackets, or log(1)/x.
        if _starts(row, end + 1, "FUNCTION") and argument.text != "1":
            return applied(argument), end
        if _starts(row, end + 1, "NAME") and self._is_last_name(row[end + 1], row[end - 1]):
            return applied(argument), end
        divisor, after = self._operand(row, end + 1, depth)
        if function == "log" and argument.text == "1" and after == len(row):
            return applied(argument.over(divisor)), after
        readings = applied(argument.over(divisor)), applied(argument).over(divisor)
        raise ambiguous(row[end], *(reading.text for reading in readings))

    def _is_last_name(self, factor: Parsed, before: Parsed) -> bool:
        return is_a(before.children[0], "NAME") and _name_of(factor) == _name_of(before)

    def _extremum(self, row: list[Parsed], i: int) -> Plain:
        head, function = row[i], row[i].children[0].value
        group: Parsed = row[i + 1].children[0] if _starts(row, i + 1, "group", "braces") else None
        while is_a(group, "braces") and is_a(inner := bare(contents(group)), "group", "braces"):
            group = inner
        if len(head.children) > 1:
            reason = f"{function} over a variable is not read; name the variable under tune"
            raise Refusal(reason, start_of(head.children[1]))
        if group is None or not is_a(contents(group), "listing") or group.children[0] in _ROUNDING:
            raise Refusal(rf"{function} needs a list, as in \{function}\{{a, b\}}", start_of(head))
        self._check_brackets(group)
        value = _call(function, *map(self.read, items(contents(group))))
        return value.to_the(self._exponent(row[i + 1]))

    def _factor(self, factor: Parsed) -> Plain:
        atom, *scripts = factor.children
        if is_a(atom, "NAME"):
            exponent = self._exponent(factor)
            if exponent and self._is_euler(_name_of(factor)):
                return _call("exp", exponent)
            return self._symbol(_name_of(factor), atom).to_the(exponent)
        if is_a(atom, "braces") and is_a(bare(contents(atom), named=True), "NAME"):
            return self._factor(Tree("factor", contents(atom).children[0].children + scripts))
        value = self._atom(atom)
        if is_a(atom, "group") and scripts and getattr(scripts[0], "value", None) == ("plus",):
            value, factor = _call("max", value, Plain("0")), Tree("factor", [atom, *scripts[1:]])
        exponent = self._exponent(factor)
        if exponent and is_a(atom, "braces") and atom.children[2].value != "labelled":
            inside = contents(atom)
            if not is_a(inside, "term") or len(inside.children) > 1:
                raise _invisible(atom)
        return value.to_the(exponent)

    def _exponent(self, factor: Parsed, also: str = "") -> Plain | None:
        """The factor's power. Only a name may have other scripts."""
        atom, *scripts = factor.children
        for script in scripts:
            if not is_a(script, "power", also) and not is_a(atom, "NAME"):
                raise Refusal("only a symbol takes a subscript, prime or star", start_of(script))
        powers = [script for script in scripts if is_a(script, "power")]
        if not powers:
            return None
        argument = powers[0].children[1]
        exponent = self._atom(argument)
        if len(powers) > 1:
            raise ambiguous(powers[1], "(a^b)^c", "a^(b^c); add brackets or braces")
        inner = argument.children[0]
        if is_a(atom, "NAME") and is_a(inner, "braces") and is_a(bare(contents(inner)), "group"):
            opening = bare(contents(inner)).children[0]
            if opening == "(" and re.fullmatch(r"\w+", exponent.text):
                label = f"a label (write the subscript _{exponent.text})"
                raise ambiguous(inner, label, f"a power (write ^{{{exponent.text}}})")
        return exponent

    def _is_euler(self, name: Name) -> bool:
        return str(name) == "e" and name.font != "italic" and "e" not in self._defined

    def _symbol(self, name: Name, token: Token) -> Plain:
        if self._is_euler(name):
            if name.font == "upright" or self._open_logs:
                return Plain("exp(1)")
            raise ambiguous(token, r"exp(1) (write \mathrm{e})", r"a symbol (write \mathit{e})")
        if known := self._known(name):
            return Plain(known)
        if known := self._stand_in(name):
            raise ambiguous(
                token, f"the defined {known} (write {known})", rf"a new symbol (write {known}_0)"
            )
        if str(name) in FUNCTIONS:
            raise Refusal(f"{name} needs an argument", start_of(token))
        return Plain(str(name))

    def _atom(self, atom: Parsed) -> Plain:
        if is_a(atom, "NAME"):
            return self._symbol(atom.value, atom)
        if is_a(atom, "INFINITY"):
            raise Refusal(r"\infty may only end a chain or an interval", start_of(atom))
        if is_a(atom, "DIGIT"):
            return self._number(Tree("number", [atom]))
        parts = atom.children
        if atom.data == "argument":
            return self._atom(parts[0])
        if atom.data == "number":
            return self._number(atom)
        if atom.data == "fraction":
            return self._atom(parts[1]).over(self._atom(parts[2]))
        if atom.data == "root":
            if len(parts) == 2:
                return _call("sqrt", self._atom(parts[1]))
            if parts[1].children[0] != "[":
                raise Refusal(r"\sqrt takes braces: \sqrt{...}", start_of(parts[1]))
            return self._atom(parts[2]).to_the(Plain("1").over(self._atom(parts[1])))
        self._check_brackets(atom)
        value = self.read(parts[1])
        return _call(_ROUNDING[parts[0]], value) if parts[0] in _ROUNDING else value

    def _check_brackets(self, group: Parsed) -> None:
        opening, _, closing = group.children
        if group.data == "group" and _BRACKETS[opening] != closing:
            raise Refusal(f"{opening} is closed by {closing}", start_of(closing))

    def _number(self, number: Parsed) -> Plain:
        typed = self._typed_as(number)
        if _THOUSANDS.fullmatch(typed):
            return Plain(re.sub(r"\D", "", typed))
        if not _NUMBER.fullmatch(typed):
            raise Refusal(
                rf"{shown(typed)} is not one number; decimals take a point, and products \cdot",
                start_of(number),
            )
        return Plain(typed)


def _joined(left: Plain, operator: Token, right: Plain) -> Plain:
    if operator.type == "LATTICE":
        return _call(operator.value, left, right)
    return Plain(f"{left.text} {operator} {right.within(_PRODUCT)}", _SUM)


def _invisible(braces: Parsed) -> Refusal:
    return Refusal(
        "this is ambiguous: braces are not printed, so the page shows no grouping here; "
        "write round brackets to group, or drop the braces",
        start_of(braces),
    )
