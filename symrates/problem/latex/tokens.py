r"""A row of nodes to the tokens of grammar.lark.

A symbol with its decorations and subscripts is one NAME, and so is a quantity that is only a
name. What has a meaning of its own, such as a sum or `O(...)`, is read here and is one VALUE.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lark import Token

from symrates.problem.latex import calls
from symrates.problem.latex.factoring import factored
from symrates.problem.latex.layout import BARS, Node, Row, Script, split, texts
from symrates.problem.latex.names import DECORATING, FUNCTIONS, LETTERS, Name, is_word
from symrates.problem.latex.quantities import identifier, is_standard, latex_of, quantity, unknown
from symrates.problem.latex.ranges import ranged
from symrates.problem.latex.scope import Named
from symrates.problem.latex.signs import BREAKS, ELEMENTARY, OPERATORS, RANGED, SIGNS, WORDS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, held_in_scripts, letter_of, name_of, powers_of
from symrates.problem.latex.text import SUM, Plain, call
from symrates.problem.messages import shown

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

_FIXED = {
    **{sign: ("SIGN", sign) for sign in "+-"},
    **dict.fromkeys(("*", r"\cdot", r"\times"), ("TIMES", "*")),
    **{digit: ("DIGIT", digit) for digit in "0123456789."},
    **{sign: ("RELATION", sign) for sign in "<>="},
    **dict.fromkeys(",;", ("COMMA", ",")),
    "{,}": ("DIGIT", ","),
    "/": ("SLASH", "/"),
    r"\over": ("OVER", "/"),
    r"\wedge": ("LATTICE", "min"),
    r"\vee": ("LATTICE", "max"),
    r"\le": ("RELATION", "<="),
    r"\ge": ("RELATION", ">="),
    r"\lesssim": ("RELATION", "<~"),
    r"\gtrsim": ("RELATION", ">~"),
    r"\asymp": ("RELATION", "~"),
    r"\ne": ("RELATION", "!="),
    ":=": ("RELATION", "="),
    r"\in": ("RELATION", "in"),
    r"\land": ("AND", "and"),
    r"\lor": ("OR", "or"),
    r"\infty": ("INFINITY", ""),
}
_ADVICE = {
    r"| \| \mid": "this bar has no partner; write \\lvert ... \\rvert or \\lVert ... \\rVert",
    r"\ll \gg": r"in a condition this may mean 'at most a constant times' or 'of smaller order'; "
    r"for the first, write \lesssim or \gtrsim",
    r"\sim \approx": r"in a condition this has several meanings; for 'of the same order', "
    r"write \asymp",
    r"\dots": r"dots are not read; write out the terms, or use \sum",
    r"\pm \mp": "this may be + or -; write the one that is meant",
    r"( [ \{ { \lceil \lfloor \langle": "this bracket is never closed",
    r") ] \} } \rceil \rfloor \rangle": "this bracket closes nothing",
    "_ ^ ' !": "a symbol is missing before this",
    "$": "dollar signs go around the whole formula only",
}
_PRODUCT = r"for a product, write \cdot before the bracket"
_ARITHMETIC = {*_FIXED, *ELEMENTARY, r"\frac", r"\sqrt", "(", "[", "{", "|"} - {*",;<>="}

Tokens = Iterator[Token]
#: Tokens for the nodes from some place in a row, and the place after them.
Read = tuple[list[Token], int]


def _token(kind: str, value: object, start: int, end: int) -> Token:
    return Token(kind, value, start_pos=start, end_pos=end)


class Scanner:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.scope, self.source = reader, reader.scope, reader.source

    def row(self, row: Row) -> Tokens:
        halves, choose = split(row, (r"\choose",))
        if len(choose) == 1:
            value = call("binomial", *(self.reader.expression(x, choose[0].start) for x in halves))
            yield _token("VALUE", value, row[0].start, row[-1].end)
            return
        i = 0
        while i < len(row):
            tokens, i = self._special(row, i) or self._symbol(row, i) or self._plain(row, i)
            yield from tokens

    def _value(
        self, value: Plain, row: Row, i: int, end: int, scripts: Sequence[Script] = ()
    ) -> Read:
        last = scripts[0].start if scripts else row[end - 1].end
        return [_token("VALUE", value, row[i].start, last), *self._scripts(scripts)], end

    def _quantity(self, row: Row, i: int, end: int, whole: bool = False, advice: str = "") -> Read:
        """The nodes up to `end` as one name. A last power applies to it, unless it is `whole`."""
        if calls.is_transposed(row[end - 1]):  # the vector after it belongs to it
            stops = (j for j in range(end, len(row)) if row[j].text in BREAKS | OPERATORS)
            if (stop := next(stops, len(row))) == end:
                raise Refusal("a transpose stands here, and a bound is a number", row[i].start)
            end, whole = stop, True
        self._check_power_t(row, end - 1)
        last = row[end - 1]
        powers = [] if whole else powers_of(last)
        nodes = [
            *row[i : end - 1],
            replace(last, scripts=[s for s in last.scripts if s not in powers]),
        ]
        name = Name(quantity(nodes, self.source, self.scope, advice))
        return [_token("NAME", name, row[i].start, nodes[-1].end), *self._scripts(powers)], end

    def _special(self, row: Row, i: int) -> Read | None:
        """What is neither a symbol nor a part of the grammar."""
        node = row[i]
        if node.plain:
            return self._value(Plain(node.plain), row, i, i + 1, node.scripts)
        if calls.is_transposed(node):
            return self._quantity(row, i, i + 1)
        if node.text == "1" and node.script("_") and not (i and row[i - 1].text.isdigit()):
            return self._quantity(row, i, i + 1 + bool(calls.bracket_after(row, i)))  # an indicator
        if node.text == r"\{" and {":", r"\mid", "|"} & {
            x.text for x in node.inside or () if not x.closing
        }:
            raise Refusal("this is a set, and a bound is a number", node.start)
        if node.text in RANGED and (node.text not in ELEMENTARY or node.script("_")):
            if not self._is_extremum_of_list(row, i):
                value, end = ranged(self.reader, row, i)
                value = value or factored(self.reader, node, row[i + 1 : end])
                if value is None:
                    return self._quantity(
                        row, i, end, whole=True, advice=_sequence_advice(row[i:end])
                    )
                return self._value(value, row, i, end)
        if node.text == r"\eqref" and node.arguments:
            if self.scope.reference is None:
                raise Refusal("a reference needs its paper; name the file with --paper", node.start)
            value = Plain(self.scope.reference("".join(node.words.split())), SUM)
            return self._value(value, row, i, i + 1, node.scripts)
        if node.text == r"\binom" and len(node.arguments) == 2:
            arguments = (self.reader.expression(x.row, node.start) for x in node.arguments)
            return self._value(call("binomial", *arguments), row, i, i + 1, node.scripts)
        if node.inside is not None and node.text in (*BARS, r"\langle"):
            return self._bars(row, i)
        if node.is_bracket():
            return self._special_bracket(row, i)
        if node.text[1:] in DECORATING and node.arguments and not letter_of(node):
            if texts(node.arguments[0].row) != ["1"] and node.text not in (
                r"\overline",
                r"\widehat",
            ):
                reason = r"an accent or font goes on one symbol; for a word, write \mathrm{word}"
                raise Refusal(reason, node.start)
            return self._quantity(row, i, i + 1 + bool(calls.bracket_after(row, i)))
        return None

    def _is_extremum_of_list(self, row: Row, i: int) -> bool:
        bracket = calls.bracket_after(row, i)
        is_extremum = row[i].text in (r"\sup", r"\inf") and not row[i].scripts
        return bool(is_extremum and bracket and "," in texts(bracket.inside or []))

    def _special_bracket(self, row: Row, i: int) -> Read | None:
        node = row[i]
        inside = node.inside or []
        if (
            node.scripts
            and node.scripts[0].argument
            and texts(node.scripts[0].argument.row) == ["+"]
        ):
            value = call("max", self.reader.expression(inside, node.start), Plain("0"))
            return self._value(value, row, i, i + 1, node.scripts[1:])
        tends_to_one = len(inside) == 4 and texts(inside[::2]) == ["1", "o"]
        if tends_to_one and inside[1].text in SIGNS and texts(inside[3].inside or []) == ["1"]:
            self.scope.note("The factor 1 + o(1) is read as a constant.")
            return self._value(Plain("Theta(1)"), row, i, i + 1, node.scripts)
        after = calls.bracket_after(row, i)
        follows_function = i and row[i - 1].text in ELEMENTARY
        if after and not after.scripts and not follows_function and not node.scripts:
            if calls.is_lone_name(after.inside or []) or calls.is_list(after.inside or []):
                return self._quantity(row, i, i + 2, advice=_PRODUCT)
        return None

    def _bars(self, row: Row, i: int) -> Read:
        node = row[i]
        inside = node.inside or []
        follows_operand = i and row[i - 1].text == "|"
        if (
            not inside
            or (follows_operand and inside[0].text in SIGNS)
            or inside[-1].text in OPERATORS - {r"\cdot", "*"}
        ):
            raise Refusal(r"it is unclear which bars pair up; write \lvert and \rvert", node.start)
        if node.text == "|" and not node.script("_") and self._is_number(node):
            value = call("abs", self.reader.expression(inside, node.start))
            return self._value(value, row, i, i + 1, node.scripts)
        return self._quantity(row, i, i + 1)

    def _is_number(self, bars: Node) -> bool:
        """Whether bars hold arithmetic on numbers, rather than a set, a vector or a matrix."""
        inside, symbols = bars.inside or [], set[str]()
        if self.scope.has_role(identifier([replace(bars, scripts=[])])):
            return False
        for row in _arithmetic_rows(inside):
            for i, node in enumerate(row):
                name = name_of(node)
                if name is None and node.text not in _ARITHMETIC:
                    return False
                if name and (name.letter == "I" or {"bf", "vec", "cal"} & {*name.decorations}):
                    return False
                bracket = calls.bracket_after(row, i)
                if name and bracket and calls.is_call(self.reader, node, bracket):
                    if not self.scope.spelling(name):
                        return False
                symbols |= {str(name)} if name else set()
        terms = split(inside, SIGNS)[0]
        has_number = any(term and all(node.text.isdigit() for node in term) for term in terms)
        is_known = all(self.scope.has_role(x) or x in self.reader.unbarred for x in symbols)
        is_function = inside[0].text in ELEMENTARY
        return (
            self.scope.varies(symbols) or has_number or is_function or (is_known and len(terms) > 1)
        )

    def _symbol(self, row: Row, i: int) -> Read | None:
        node, reader = row[i], self.reader
        letter = letter_of(node)
        if letter is None and not calls.is_operator(node):
            return None
        if letter and letter.font and str(letter) in ("and", "or"):
            return [_token(letter.letter.upper(), letter.letter, node.start, node.end)], i + 1
        self._check_word(row, i)
        bracket = calls.bracket_after(row, i)
        if found := calls.function_of(reader, row, i):
            value, end = found
            index = [s for s in powers_of(node) if not s.argument or texts(s.argument.row) != ["("]]
            return self._value(
                value, row, i, end, [*index, *(row[end - 1].scripts if end > i + 1 else [])]
            )
        if found := calls.polylog_of(reader, row, i):
            last = row[found[1] - 1]
            return self._value(found[0], row, i, found[1], last.scripts if last.inside else [])
        if bracket and (order := calls.order_of(reader, node, bracket)):
            return self._value(order, row, i, i + 2, bracket.scripts)
        name = name_of(node, self.scope.defined)
        has_role = name and (self.scope.has_role(str(name)) or self.scope.spelling(name))
        if calls.is_operator(node) and not has_role:
            end = calls.operand_end(reader, row, i)
            if end > i + 1:
                inner_power = row[end - 1].text != "[" and (
                    calls.is_expectation(node) or not bracket
                )
                return self._gap(row, i, end) or self._quantity(row, i, end, whole=inner_power)
            if letter is None:
                raise Refusal("this function needs an argument", node.start)
        if bracket and calls.is_call(reader, node, bracket):
            if known := calls.defined_at(reader, node, bracket):
                tokens = [_token("NAME", Name(known), node.start, bracket.core_end)]
                return [*tokens, *self._scripts([*powers_of(node), *bracket.scripts])], i + 2
            advice = "" if calls.is_list(bracket.inside or []) else _PRODUCT
            return self._gap(row, i, i + 2) or self._quantity(row, i, i + 2, advice=advice)
        if self._is_increment(row, i):
            step = Name("Delta", subscripts=(row[i + 1].text,))
            return self._name(replace(row[i + 1], start=node.start), step, "increment"), i + 2
        if name is None:
            return self._quantity(row, i, i + 1, advice=_sequence_advice([node]))
        self._check_superscripts(row, i, name)
        if holds := held_in_scripts(node):
            symbol = replace(node, scripts=[s for s in node.scripts if s not in powers_of(node)])
            typed = self.source.quoted(node.start, symbol.end)
            named = Named(typed, frozenset(holds), latex_of([symbol]), is_quantity=False)
            self.scope.named.setdefault(str(name), named)
        return self._name(node, name, self._shape(node, name)), i + 1

    def _name(self, node: Node, name: Name, shape: str) -> list[Token]:
        """Two symbols that look different must not become one."""
        powers = powers_of(node, self.scope.defined)
        end = max([node.core_end, *(s.end for s in node.scripts if s not in powers)])
        typed = self.source.quoted(node.start, end)
        first_shape, first_typed = self.reader.shapes.setdefault(str(name), (shape, typed))
        if first_shape != shape:
            self.reader.doubt(
                f"{shown(first_typed)} and {shown(typed)} may be one symbol or two; use one shape, "
                "or another letter",
                node.start,
            )
        return [_token("NAME", name, node.start, end), *self._scripts(powers)]

    def _shape(self, node: Node, name: Name) -> str:
        while node.arguments and len(node.arguments[0].row) == 1:
            node = node.arguments[0].row[0]
        is_variant = node.text in _VARIANT_GLYPHS or node.text.startswith(r"\var")
        is_upright = name.font == "upright" and len(name.letter) == 1 and name.letter != "e"
        return f"{is_variant} {is_upright} {sorted({*name.marks} - {'star'})}"

    def _gap(self, row: Row, i: int, end: int) -> Read | None:
        """`f(x_0) - f^*` is one quantity: its two parts need not be positive."""
        if (i and row[i - 1].text != "+") or texts(row[end : end + 1]) != ["-"]:
            return None
        stop = end + 2 + bool(end + 1 < len(row) and calls.bracket_after(row, end + 1))
        if stop > len(row) or (stop < len(row) and row[stop].text not in BREAKS):
            return None
        first, second = _function_letter(row[i:end]), _function_letter(row[end + 1 : stop])
        parts = (row[i:end], row[end + 1 : stop])
        if not first or first != second or any(self.scope.has_role(identifier(x)) for x in parts):
            return None
        if any(powers_of(part[-1]) for part in parts) or self.scope.has_role(first):
            return None
        return self._quantity(row, i, stop, whole=True)

    def _is_increment(self, row: Row, i: int) -> bool:
        r"""`\Delta t` is one symbol, unless Delta or t is a symbol of the problem."""
        if row[i].text not in (r"\Delta", "Δ") or row[i].scripts or i + 1 == len(row):
            return False
        after = row[i + 1]
        if after.text not in tuple("txyz") or str(name_of(after)) != after.text:
            return False
        if self.scope.has_role(f"Delta_{after.text}"):
            return True
        if self.scope.has_role("Delta") or self.scope.has_role(after.text):
            return False
        self.scope.note(rf"\Delta {after.text} is read as one symbol, Delta_{after.text}.")
        return True

    def _check_superscripts(self, row: Row, i: int, name: Name) -> None:
        node = row[i]
        base = str(replace(name, marks=()))
        for script in node.scripts:
            above = script.argument.row if script.mark == "^" and script.argument else []
            is_sign = script.argument and script.argument.text in SIGNS
            if is_sign and i + 1 < len(row) and row[i + 1].text not in BREAKS | OPERATORS:
                raise Refusal("this exponent needs braces, as in n^{-1}", script.start)
            if texts(above) == ["("]:
                inner = above[0].inside or []
                is_step = len(inner) == 3 and inner[1].text in SIGNS and inner[2].text.isdigit()
                is_label = script not in powers_of(node)
                if (is_label and self.scope.has_role(base)) or (
                    is_step and not self.scope.has_role(base)
                ):
                    self.reader.doubt(
                        "this is ambiguous: it may mean a label (write a subscript) or a power "
                        "(leave out the brackets)",
                        script.start,
                    )
        self._check_power_t(row, i)

    def _check_power_t(self, row: Row, i: int) -> None:
        """`w^T x` is no power. `q^T D` is one if T is known to be a number."""
        node, above = row[i], row[i].script("^")
        if len(above) != 1 or above[0].text != "T" or above[0].scripts:
            return
        name = name_of(node)
        is_number = (name and (str(name) == "e" or self.scope.has_role(str(name)))) or any(
            x.text.isdigit() for x in node.inside or ()
        )
        after = row[i + 1] if i + 1 < len(row) else node
        letter = letter_of(after) if after is not node else None
        is_vector = name and {"bf", "vec"} & {*name.decorations}
        is_followed = (
            letter or (after is not node and after.is_bracket()) or after.text == r"\nabla"
        )
        is_size = self.scope.has_role("T") or "T" in self.reader.beside_powers
        doubtful = is_followed and (not is_size or (letter and letter.letter in tuple("uvwxyz")))
        if is_vector or (doubtful and not is_number):
            self.reader.doubt(
                r"this is ambiguous: it may mean a transpose (write ^\top) or a power (write \cdot "
                "after it, or name T with --scale or --keep)",
                above[0].start,
            )

    def _check_word(self, row: Row, i: int) -> None:
        start = row[i].start
        if (
            i
            and row[i - 1].end == start
            and len(row[i - 1].text) == 1
            and row[i - 1].text.isalpha()
        ):
            return
        run = re.compile("[a-zA-Z]*").match(self.source.text, start)[0]  # type: ignore[index]
        if is_word(run, self.scope.defined) and "".join(texts(row[i : i + len(run)])) == run:
            commands = LETTERS | FUNCTIONS | {"sqrt", "frac"}
            meant = f"\\{run}" if run in commands else rf"\mathrm{{{run}}}"
            raise Refusal(
                f"'{shown(run)}' may be one word or the product {shown('*'.join(run))}; "
                f"write {shown(meant)} or {shown(' '.join(run))}",
                start,
            )

    def _plain(self, row: Row, i: int) -> Read:
        """A part of the grammar."""
        node = row[i]
        start, end, scripts = node.start, node.core_end, node.scripts
        if node.text in (r"\underbrace", r"\overbrace") and node.arguments:
            # A brace drawn under a sum groups it as visibly as brackets do.
            inside = node.arguments[0].row
            tokens = self._between("LBRACE", "{", inside, "RBRACE", "labelled", start, node.end)
            return tokens, i + 1
        if node.inside is not None and node.text.startswith(r"\begin"):
            what = "cases are" if "cases" in node.text else "a matrix or a table is"
            raise Refusal(f"{what} not read; give one formula with --bound", start)
        if node.inside is not None:
            kinds = ("LBRACE", "RBRACE") if node.text == "{" else ("OPEN", "CLOSE")
            tokens = self._between(
                kinds[0], node.text, node.inside, kinds[1], node.closing, start, end
            )
        elif node.text in ELEMENTARY or node.text in (r"\sup", r"\inf"):
            function = {"sup": "max", "inf": "min"}.get(node.text[1:], node.text[1:])
            return [_token("FUNCTION", function, start, end), *self._function_scripts(node)], i + 1
        elif node.text in (r"\frac", r"\sqrt"):
            tokens = self._command(node)
        elif node.text in _FIXED:
            tokens = [_token(*_FIXED[node.text], start, end)]
            if tokens[0].type == "RELATION":
                calls.check_implied_constant(self.reader, node)
                scripts = []
        else:
            raise Refusal(self._why_not(node), start)
        return [*tokens, *self._scripts(scripts)], i + 1

    def _between(
        self,
        opener: str,
        opening: str,
        inside: Row,
        closer: str,
        closing: str,
        start: int,
        end: int,
    ) -> list[Token]:
        first, last = (
            _token(opener, opening, start, start + 1),
            _token(closer, closing, end - 1, end),
        )
        return [first, *self.row(inside), last]

    def _command(self, node: Node) -> list[Token]:
        arguments = node.arguments
        has_degree = node.text == r"\sqrt" and len(arguments) > 0 and arguments[0].text == "["
        if len(arguments) < (2 if node.text == r"\frac" or has_degree else 1):
            raise Refusal(r"an argument in braces is missing here, as in \frac{a}{b}", node.end)
        if node.text == r"\frac" and _is_derivative(*(argument.row for argument in arguments)):
            self.reader.doubt(
                r"this may be a derivative, which is not read; write a symbol for it, or \cdot "
                "after each d for a product",
                node.start,
            )
        tokens = [_token(node.text[1:].upper(), "", node.start, node.start + 1)]
        if has_degree:
            tokens += self.row(arguments[:1])
        last = arguments[-1]
        if node.text == r"\sqrt" and last.text == "(" and last.inside is not None:
            arguments = [Node("{", last.start, last.end, [last], "}")]
        else:
            arguments = arguments[has_degree:]
        return tokens + [token for argument in arguments for token in self._argument(argument)]

    def _argument(self, node: Node | None, at: int = 0) -> list[Token]:
        if node is None:
            raise Refusal("the formula ends too early", at)
        is_single = letter_of(node) or node.text in (r"\frac", r"\sqrt", *"0123456789")
        if not is_single and not (node.text == "{" and node.inside is not None):
            if node.text in _FIXED or node.inside is not None or node.text in ELEMENTARY:
                missing = r"an argument in braces is missing here, as in \frac{a}{b} or n^{-1}"
                raise Refusal(f"{missing}: it needs braces", node.start)
        return list(self.row([node]))

    def _scripts(self, scripts: Sequence[Script]) -> Tokens:
        for script in scripts:
            if script.mark == "!":
                yield _token("FACTORIAL", "!", script.start, script.end)
            elif script.mark == "^" and not (
                script.argument and texts(script.argument.row) in _MARKS
            ):
                yield _token("CARET", "^", script.start, script.start + 1)
                yield from self._argument(script.argument, script.end)
            else:
                raise Refusal("only a symbol takes a subscript, prime or star", script.start)

    def _function_scripts(self, node: Node) -> Tokens:
        for script in node.scripts:
            row = script.argument.row if script.argument else []
            if node.text in (r"\log", r"\lg") and texts(row) in (["("], ["*"], [r"\star"], ["+"]):
                self.reader.doubt(
                    r"this may be an iterated or a truncated log; write \log\log n, \log^2 n or "
                    r"\max\{\log n, 0\}",
                    script.start,
                )
            if script.mark == "_" and node.text == r"\log":
                yield _token("BASE", "_", script.start, script.start + 1)
                yield from self._argument(script.argument, script.end)
            else:
                yield from self._scripts([script])

    def _why_not(self, node: Node) -> str:
        text = node.text
        for atoms, advice in _ADVICE.items():
            if text in atoms.split():
                return advice
        if text in WORDS and node.arguments:
            return r"this text is not a name, 'and' or 'or'; for a name, write one word"
        if text in WORDS or text[1:] in DECORATING or text in (r"\binom", r"\eqref"):
            return "an argument is missing here"
        if text.startswith((r"\begin", r"\end")):
            return "this environment is not closed, or not opened"
        if re.fullmatch(r"\\[a-zA-Z]+", text) and not is_standard(text):
            return unknown(text)
        typed = shown(self.source.quoted(node.start, node.core_end))
        return f"{typed} is not read here: a bound is made of numbers; write a symbol for this part"


_MARKS = (["*"], [r"\star"], [r"\prime"])
#: Unicode has the shapes of \varepsilon, \vartheta and \varphi as these characters.
_VARIANT_GLYPHS = frozenset("εϑϰϱςφ𝜀𝜗𝜑")


def _is_derivative(above: Row, below: Row) -> bool:
    def is_d(row: Row) -> bool:
        return bool(row) and (row[0].text == r"\partial" or str(letter_of(row[0])) == "d")

    if not (is_d(above) and is_d(below) and len(below) > 1):
        return False
    if below[0].text != "d":
        return True
    is_product = all(map(letter_of, below)) and SIGNS.isdisjoint(texts(above))
    return is_product and len(below) == 2 and not below[0].scripts


def _arithmetic_rows(row: Row) -> Iterator[Row]:
    """The row and those below it, but for the parts of symbols."""
    yield row
    for node in row:
        parts = (
            node.parts()
            if not letter_of(node)
            else (s.argument.row for s in powers_of(node) if s.argument)
        )
        for part in parts:
            yield from _arithmetic_rows(part)


def _function_letter(row: Row) -> str | None:
    r"""f, in `f(x_0)`, `f^*` and `\mathbb E[f(x_t)]`."""
    while row and calls.is_expectation(row[0]) and len(row) > 1:
        row = (row[1].inside or []) if len(row) == 2 else row[1:]
    name = letter_of(row[0]) if row else None
    is_applied = len(row) == 1 or (len(row) == 2 and row[1].is_bracket())
    return str(name) if name and is_applied else None


def _sequence_advice(row: Row) -> str:
    """For terms such as `a_i`: how to give their formula."""
    for inner in _arithmetic_rows([node for node in row if node.text not in BARS]):
        for node in inner:
            index = held(node.script("_"), in_subscript=True)
            if (letter := letter_of(node)) and len(index) == 1:
                return f"or give the terms, with --define '{letter}({min(index)})=...'"
    return ""
