r"""Parsed LaTeX expressions to the plain syntax.

The work is in a term, a row such as `\kappa \lambda^{-1/2} \log n / n`: how far a function and a
slash reach in it.
"""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from lark import Token, Tree

from symrates.problem.latex.layout import check_depth
from symrates.problem.latex.names import Name
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.text import PRODUCT, SIGNED, SUM, Plain, call
from symrates.problem.messages import shown

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

#: A Tree or a Token. The grammar fixes which stands where.
Parsed = Any

_BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\lceil": r"\rceil", r"\lfloor": r"\rfloor"}
_ROUNDING = {r"\lceil": "ceil", r"\lfloor": "floor"}
_WIDE_GAP = re.compile(r"\\\\|\\q?quad")
_NUMBER = re.compile(r"\d+(\.\d+)?|\.\d+")
_NUMERIC_FRACTION = re.compile(r"\\[a-z]*frac[\s\d{}]+")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),\d{3}(?!\d)")
_EXPONENT_NOTATION = re.compile(r"[eE][-+]?\d")
#: The spacing of text that was recognised from a page, which also parts the digits of a number.
_RECOGNISED = re.compile(r"[_^] \{|\\frac \{")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}((\\,|\{,\}|\\ |~)\s*\d{3})+")


def is_a(node: Parsed, *kinds: str) -> bool:
    return (node.data if isinstance(node, Tree) else getattr(node, "type", None)) in kinds


def start_of(node: Parsed) -> int:
    while isinstance(node, Tree):
        node = node.children[0]
    return node.start_pos


def _end_of(node: Parsed) -> int:
    """A symbol's subscript may follow its power, so the last child need not end last."""
    if isinstance(node, Token):
        return node.end_pos or 0
    first = node.children[0]
    return max(_end_of(node.children[-1]), first.end_pos or 0 if isinstance(first, Token) else 0)


def bare(tree: Parsed) -> Parsed:
    """The only atom of a term, if it has no scripts."""
    if not is_a(tree, "term") or len(tree.children) > 1:
        return None
    atom, *scripts = tree.children[0].children
    return None if scripts else atom


def contents(group: Parsed) -> Parsed:
    return group.children[1]


def items(tree: Parsed) -> list[Parsed]:
    return tree.children[::2] if is_a(tree, "listing") else [tree]


def ambiguous(node: Parsed, *readings: str, fixes: tuple[str, ...] = ()) -> Refusal:
    named = " or ".join(map(shown, readings))
    advice = f"; write {' or '.join(map(shown, fixes))}" if fixes else ""
    return Refusal(f"this is ambiguous: it may mean {named}{advice}", start_of(node))


def _starts(row: list[Parsed], i: int, *kinds: str) -> bool:
    return i < len(row) and is_a(row[i], "factor") and is_a(row[i].children[0], *kinds)


class Expressions:
    """Translates the expressions of one formula."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.source = reader, reader.source.text
        self._open_logs = 0

    def read(self, tree: Parsed) -> Plain:
        parts = tree.children
        if tree.data == "term":
            return self._term(parts)
        if tree.data == "signed":
            value = self.read(parts[1])
            return Plain(f"-{value.within(PRODUCT)}", SIGNED) if parts[0] == "-" else value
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

    def _doubt(self, refusal: Refusal) -> None:
        self.reader.doubt(str(refusal), refusal.at)

    def _quoted(self, first: Parsed, last: Parsed) -> str:
        return self.reader.source.quoted(start_of(first), _end_of(last))

    def _sum(self, parts: list[Parsed]) -> Plain:
        operands, operators = [self.read(part) for part in parts[::2]], parts[1::2]
        for sign, term in zip(operators, parts[2::2], strict=True):
            if sign == "-" and _is_invisible(atom := bare(term)) and is_a(contents(atom), "sum"):
                self._doubt(_invisible(atom))
        lattice = [operator for operator in operators if operator.type == "LATTICE"]
        if not lattice:
            text = operands[0].text
            for sign, term in zip(operators, operands[1:], strict=True):
                keeps = sign == "-" or term.text.startswith("-")
                text += f" {sign} {term.within(PRODUCT) if keeps else term.text}"
            return Plain(text, SUM)
        if is_a(parts[0], "signed") and parts[0].children[0] == "-":
            a, b, function = self.read(parts[0].children[1]), operands[1], lattice[0].value
            readings = call(function, operands[0], b).text, f"-{call(function, a, b).text}"
            raise ambiguous(lattice[0], *readings)
        for i, (first, second) in enumerate(pairwise(operators)):
            if first != second and "LATTICE" in (first.type, second.type):
                a, b, c = operands[i : i + 3]
                left = _joined(_joined(a, first, b), second, c)
                raise ambiguous(second, left.text, _joined(a, first, _joined(b, second, c)).text)
        return call(lattice[0].value, *operands)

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
                outside = f"({product.over(value).text})*{rest.within(PRODUCT)}"
                readings = product.over(value.times(rest)).text, outside
                raise ambiguous(row[i], *readings, fixes=(r"it with \frac",))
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
        if is_a(first, "number") and _EXPONENT_NOTATION.match(self.source, _end_of(left)):
            fixes = r"10^{3} for the first", r"\cdot for the second"
            self._doubt(ambiguous(right, "a power of ten", "a product", fixes=fixes))
        if is_a(second, "number") and not gap:
            if whole[-1].isdigit() or self.source[start_of(right)] == ".":
                raise Refusal(
                    r"TeX takes only one digit here; write braces around the number, as in "
                    r"n^{12}, or \cdot for a product",
                    start_of(right),
                )
            joined = whole + self._number(second).text
            if whole[-1].isalpha() and (
                len(right.children) == 1 or joined in self.reader.scope.defined
            ):
                digits = joined[len(whole) :]
                raise ambiguous(right, f"{whole}_{digits}", rf"{whole} \cdot {digits}")
        if whole.isdigit() and _NUMERIC_FRACTION.fullmatch(self._typed_as(right)):
            fraction = self._atom(second).text
            raise ambiguous(right, f"{whole} + {fraction}", f"{whole}*{fraction}")
        for atom in (first, second):
            if _is_invisible(atom) and is_a(contents(atom), "sum", "signed"):
                raise _invisible(atom)

    def _operand(self, row: list[Parsed], i: int, depth: int) -> tuple[Plain, int]:
        """The factor at `i`, with any argument that it takes, and the index after it."""
        if _starts(row, i, "FUNCTION"):
            return self._function(row, i, depth + 1)
        return self._factor(row[i]), i + 1

    def _function(self, row: list[Parsed], i: int, depth: int) -> tuple[Plain, int]:
        head, function = row[i], row[i].children[0].value
        check_depth(depth, start_of(head))
        if function in ("min", "max"):
            return self._extremum(row, i), i + 2
        if i + 1 == len(row) or isinstance(row[i + 1], Token):
            raise Refusal(f"{function} needs an argument", start_of(head))
        exponent = self._exponent(head)
        bases = [self._atom(s.children[1]) for s in head.children if is_a(s, "base")]

        def applied(argument: Plain) -> Plain:
            value = call(function, argument)
            return (value.over(call("log", bases[0])) if bases else value).to_the(exponent)

        self._open_logs += function != "exp"
        operand = row[i + 1]
        atom = operand.children[0]
        if is_a(atom, "braces") or (is_a(atom, "group") and atom.children[0] not in _ROUNDING):
            argument = self._factorials(self._atom(atom), operand)
            self._open_logs -= function != "exp"
            outer = self._exponent(operand)
            if outer and is_a(atom, "braces") and not is_a(bare(contents(atom)), "group"):
                readings = applied(argument).to_the(outer), applied(argument.to_the(outer))
                raise ambiguous(operand.children[1], *(reading.text for reading in readings))
            return applied(argument).to_the(outer), i + 2
        argument, end = self._operand(row, i + 1, depth)
        self._open_logs -= function != "exp"
        if end == len(row) or is_a(row[end], "TIMES") or _starts(row, end, "FUNCTION"):
            return applied(argument), end
        if is_a(row[end], "factor"):
            rest, after = self._operand(row, end, depth)
            while _starts(row, after, "NAME", "number"):
                factor, after = self._operand(row, after, depth)
                rest = rest.times(factor)
            readings = applied(argument.times(rest)), applied(argument).times(rest)
            name, first = self._quoted(head, head), self._quoted(operand, row[end - 1])
            others = self._quoted(row[end], row[after - 1])
            fixes = f"{name}({self._quoted(operand, row[after - 1])})", f"{name}({first}) {others}"
            raise ambiguous(row[end], *(reading.text for reading in readings), fixes=fixes)
        # A slash. Nobody means log(n/n), log(n/log(n)) without brackets, or log(1)/x.
        if _starts(row, end + 1, "FUNCTION") and argument.text != "1":
            return applied(argument), end
        if _starts(row, end + 1, "NAME") and self._is_last_name(row[end + 1], row[end - 1]):
            return applied(argument), end
        divisor, after = self._operand(row, end + 1, depth)
        if function != "exp" and argument.text == "1" and after == len(row):
            return applied(argument.over(divisor)), after
        readings = applied(argument.over(divisor)), applied(argument).over(divisor)
        name, first = self._quoted(head, head), self._quoted(operand, row[end - 1])
        below = self._quoted(row[end + 1], row[after - 1])
        fixes = f"{name}({first}/{below})", f"{name}({first})/{below}"
        raise ambiguous(row[end], *(reading.text for reading in readings), fixes=fixes)

    def _is_last_name(self, factor: Parsed, before: Parsed) -> bool:
        return (
            is_a(before.children[0], "NAME")
            and factor.children[0].value == before.children[0].value
        )

    def _extremum(self, row: list[Parsed], i: int) -> Plain:
        head, function = row[i], row[i].children[0].value
        group: Parsed = row[i + 1].children[0] if _starts(row, i + 1, "group", "braces") else None
        while is_a(group, "braces") and is_a(inner := bare(contents(group)), "group", "braces"):
            group = inner
        if len(head.children) > 1:
            raise Refusal("the power comes after the list", start_of(head.children[1]))
        if group is None or not is_a(contents(group), "listing") or group.children[0] in _ROUNDING:
            raise Refusal(rf"{function} needs a list, as in \{function}\{{a, b\}}", start_of(head))
        self._check_brackets(group)
        entries = contents(group).children
        for comma in entries[1::2] if len(entries) > 3 else ():
            if _THOUSANDS_COMMA.match(self.source, comma.start_pos):
                fixes = r"a space after the comma", r"\, in place of it"
                self._doubt(ambiguous(comma, "two entries", "one number", fixes=fixes))
        value = call(function, *map(self.read, items(contents(group))))
        return value.to_the(self._exponent(row[i + 1]))

    def _factor(self, factor: Parsed) -> Plain:
        atom = factor.children[0]
        exponent = self._exponent(factor)
        if exponent and is_a(atom, "NAME") and self._is_euler(atom.value):
            return call("exp", exponent)
        if len(factor.children) > 1 and _is_invisible(atom):
            inside = contents(atom)
            if not is_a(inside, "term") or len(inside.children) > 1:
                raise _invisible(atom)
        return self._factorials(self._atom(atom), factor).to_the(exponent)

    def _factorials(self, value: Plain, factor: Parsed) -> Plain:
        for i, script in enumerate(factor.children[1:]):
            if is_a(script, "FACTORIAL"):
                if i:
                    raise Refusal(
                        "write brackets around what this factorial takes", start_of(script)
                    )
                value = call("factorial", value)
        return value

    def _exponent(self, factor: Parsed) -> Plain | None:
        powers = [script for script in factor.children[1:] if is_a(script, "power")]
        if len(powers) > 1:
            raise ambiguous(powers[1], "(a^b)^c", "a^(b^c); add brackets or braces")
        return self._atom(powers[0].children[1]) if powers else None

    def _is_euler(self, name: Name) -> bool:
        return str(name) == "e" and name.font != "italic" and not self.reader.scope.has_role("e")

    def _symbol(self, token: Token) -> Plain:
        name, scope = token.value, self.reader.scope
        if self._is_euler(name):
            if name.font == "upright" or self._open_logs or self.reader.has_exponential:
                return Plain("exp(1)")
            fixes = r"\mathrm{e} or \mathit{e}, or add --define 'e=exp(1)'", "--constant e"
            raise ambiguous(token, "exp(1)", "a symbol", fixes=fixes)
        if known := scope.spelling(name, self.reader.bare):
            return Plain(known)
        if known := scope.stand_in(name, self.reader.bare):
            raise ambiguous(
                token, f"the defined {known} (write {known})", rf"a new symbol (write {known}_0)"
            )
        return Plain(str(name))

    def _atom(self, atom: Parsed) -> Plain:
        if is_a(atom, "NAME"):
            return self._symbol(atom)
        if is_a(atom, "VALUE"):
            return atom.value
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
                return call("sqrt", self._atom(parts[1]))
            return self._atom(parts[2]).to_the(Plain("1").over(self._atom(parts[1])))
        self._check_brackets(atom)
        value = self.read(parts[1])
        return call(_ROUNDING[parts[0]], value) if parts[0] in _ROUNDING else value

    def _check_brackets(self, group: Parsed) -> None:
        opening, _, closing = group.children
        if group.data == "group" and _BRACKETS[opening] != closing:
            raise Refusal(f"{opening} is closed by {closing}", start_of(closing))

    def _number(self, number: Parsed) -> Plain:
        typed = re.sub(r"(?<!,)\}|\{(?!,)", "", self._typed_as(number))
        if re.fullmatch(r"[\d.]( [\d.])+", typed) and _RECOGNISED.search(self.source):
            typed = typed.replace(" ", "")
        if _THOUSANDS.fullmatch(typed):
            return Plain(re.sub(r"\D", "", typed))
        if re.match(r"0\d\d", typed):
            reason = r"this may be the end of a number such as 1,000; write 1000 or 1\,000"
            self._doubt(Refusal(reason, start_of(number)))
        if not _NUMBER.fullmatch(typed):
            raise Refusal(
                rf"{shown(typed)} is not one number; decimals take a point, and products \cdot",
                start_of(number),
            )
        return Plain(typed)


def _joined(left: Plain, operator: Token, right: Plain) -> Plain:
    if operator.type == "LATTICE":
        return call(operator.value, left, right)
    return Plain(f"{left.text} {operator} {right.within(PRODUCT)}", SUM)


def _is_invisible(atom: Parsed) -> bool:
    r"""Whether it is in braces that are not printed, as those of `\underbrace` are."""
    return is_a(atom, "braces") and atom.children[2].value != "labelled"


def _invisible(braces: Parsed) -> Refusal:
    return Refusal(
        "this is ambiguous: braces are not printed, so the page shows no grouping here; "
        "write round brackets to group, or drop the braces",
        start_of(braces),
    )
