"""A laid-out formula as one unbroken piece of LaTeX, which the LaTeX reader reads back."""

from __future__ import annotations

import re
from collections.abc import Collection
from enum import Enum

from symrates.problem.latex.names import Name, is_word
from symrates.problem.operators import BY_NAME, RELATION_LATEX
from symrates.problem.own_latex import outermost
from symrates.render.latex.layout import (
    Atom,
    Call,
    Fraction,
    Node,
    Power,
    Product,
    Ranging,
    Row,
    Sum,
)

JOINS = RELATION_LATEX | {"and": r"\text{ and }", "or": r"\text{ or }"}
#: The functions that take a power without a bracket around them.
_CLOSED = ("min", "max", "ceil", "floor", "abs", "binomial", "")


class Style(Enum):
    DISPLAY = "every fraction is built up"
    INLINE = "simple fractions take a slash"
    SCRIPT = "as INLINE, without spaces or tall brackets"


class Typesetter:
    def __init__(self, names: Collection[str]) -> None:
        #: The problem's names, which no product of letters may spell.
        self._names = names
        # Choosing a form means trying it, which would double the work at each level of nesting.
        self._done: dict[tuple[Node, Style], str] = {}

    def tex(self, node: Node, style: Style = Style.DISPLAY) -> str:
        if (tex := self._done.get((node, style))) is None:
            tex = self._done[node, style] = self._typeset(node, style)
        return tex

    def _typeset(self, node: Node, style: Style) -> str:
        match node:
            case Atom():
                return node.tex
            case Sum():
                return self._sum(node, style)
            case Product():
                return self._product(node.factors, style)
            case Fraction():
                return self._fraction(node, style)
            case Power():
                return self._power(node, style)
            case Call():
                return self._call(node, style)
            case Ranging():
                return self._ranging(node, style)
        pieces = [
            self.bracketed(part, style) if needs_brackets(part, node) else self.tex(part, style)
            for part in node.parts
        ]
        joins = ["", *(f" {JOINS[join]} " for join in node.joins)]
        return "".join(join + piece for join, piece in zip(joins, pieces, strict=True))

    def bracketed(self, node: Node, style: Style) -> str:
        return _delimited("(", self.tex(node, _inside((node,), style)), ")", style)

    def _sum(self, total: Sum, style: Style) -> str:
        gap = "" if style is Style.SCRIPT else " "
        tex = ""
        for negative, term in total.terms:
            piece = self.bracketed(term, style) if isinstance(term, Sum) else self.tex(term, style)
            sign = "-" if negative else "+"
            tex += f"{gap}{sign}{gap}{piece}" if tex else "-" * negative + piece
        return tex

    def _product(self, factors: tuple[Node, ...], style: Style) -> str:
        afters = [*factors[1:], None]
        pieces = [self.factor(f, after, style) for f, after in zip(factors, afters, strict=True)]
        # Single letters stand close, as in 2rp, unless they would spell a word.
        letters = "".join(p if len(p) == 1 else f"{p[0]} " for p in pieces if p[0] != "\\")
        close = style is Style.SCRIPT and not is_word(letters, self._names)
        close = close and not any(name in letters for name in self._names if len(name) > 1)
        tex = pieces[0]
        for i in range(1, len(factors)):
            joint = self.joint(factors[i - 1], factors[i], pieces[i])
            tight = close and (pieces[i - 1].isalnum() or pieces[i][0] == "\\")
            tex += ("" if tight and joint == " " else joint) + pieces[i]
        return tex

    def factor(self, node: Node, after: Node | None, style: Style) -> str:
        """A factor, closed off so that it does not swallow the one after it."""
        if isinstance(node, Sum) or (after is not None and isinstance(node, Ranging)):
            return self.bracketed(node, style)
        if isinstance(node, Fraction):
            return self._built_up(node, style)
        if after is not None and (log := open_log(node)) and not open_log(after):
            argument = self.tex(log.arguments[0], style)
            return f"{self.tex(node, style).removesuffix(argument).rstrip()}({argument})"
        return self.tex(node, style)

    def joint(self, left: Node, right: Node, right_tex: str) -> str:
        """What stands between two factors."""
        base = left.base if isinstance(left, Power) else left
        name = base.name if isinstance(base, Atom) else ""
        opens = re.match(r"(\\left|\\bigl|\\Bigl)?\(", right_tex)
        is_lone = isinstance(right, Power) and isinstance(right.base, Atom)  # as in (x')^2
        is_factorial = isinstance(right, Call) and right.function == "factorial"
        follows_number = isinstance(left, Atom) and left.tex.isdigit()
        if (
            right_tex[0].isdigit()
            or (follows_number and (left in (Atom("0"), Atom("1")) or isinstance(right, Fraction)))
            or (opens and isinstance(base, Atom) and is_lone)
            or (opens and isinstance(base, Atom) and isinstance(right, Ranging))
            or (opens and isinstance(base, Atom) and is_factorial)
            or (opens and name and Name.split(name).suggests_function())
        ):
            return r" \cdot "
        is_wordy = any(isinstance(x, Atom) and x.tex.startswith(r"\mathrm") for x in (base, right))
        is_ragged = isinstance(left, Call) and left.function in ("sqrt", "factorial")
        return r" \, " if is_wordy or is_ragged or right_tex.startswith(r"\mathrm") else " "

    def _fraction(self, fraction: Fraction, style: Style) -> str:
        is_number = all(x.isdigit() for x in _atoms(fraction))
        if (
            style is Style.DISPLAY
            or not _is_simple(fraction)
            or (is_number and style is Style.INLINE)
        ):
            return self._built_up(fraction, style)
        return f"{self.tex(fraction.above, style)}/{self.tex(fraction.below, style)}"

    def _built_up(self, fraction: Fraction, style: Style) -> str:
        inner = Style.SCRIPT if style is Style.SCRIPT else Style.INLINE
        above, below = self.tex(fraction.above, inner), self.tex(fraction.below, inner)
        if re.fullmatch(r"\d,\d", f"{above},{below}"):
            return rf"\frac{above}{below}"
        return rf"\frac{{{above}}}{{{below}}}"

    def script(self, exponent: Node) -> str:
        tex = self.tex(exponent, Style.SCRIPT)
        return f"^{tex}" if len(tex) == 1 else f"^{{{tex}}}"

    def _power(self, power: Power, style: Style) -> str:
        base, script = power.base, self.script(power.exponent)
        if _is_log_power(power):
            return self._call(base, style, script)  # type: ignore[arg-type]
        if isinstance(base, Atom):
            stands = not re.search(r"[\^']", outermost(base.tex))
        else:
            stands = isinstance(base, Call) and base.function in _CLOSED
        return (self.tex(base, style) if stands else self.bracketed(base, style)) + script

    def _call(self, call: Call, style: Style, script: str = "") -> str:
        first = call.arguments[0]
        if call.function == "sqrt":
            return rf"\sqrt{{{self.tex(first, style)}}}"
        if call.function == "exp" and "e" not in self._names:
            script = self.script(first)
            if not re.search(r"\\frac|\\sqrt|\^", script[1:]):
                return f"e{script}"
            script = ""
        if call.function == "factorial":
            return (first.tex if isinstance(first, Atom) else self.bracketed(first, style)) + "!"
        if call.function == "binomial":
            inner = Style.SCRIPT if style is Style.SCRIPT else Style.INLINE
            return r"\binom" + "".join(f"{{{self.tex(x, inner)}}}" for x in call.arguments)
        head, left, right = call_signs(call)
        if open_log(call):
            argument = self.tex(first, style)
            return head + script + ("" if argument.startswith(r"\log") else " ") + argument
        listed = ", ".join(self.tex(x, _inside(call.arguments, style)) for x in call.arguments)
        return head + script + _delimited(left, listed, right, style)

    def _ranging(self, node: Ranging, style: Style) -> str:
        head, tail = self.range_signs(node)
        body = self.tex(node.body, style)
        if node.operator in ("sup", "inf") and not isinstance(node.body, Atom | Call):
            body = _delimited(r"\{", body, r"\}", style)
        elif isinstance(node.body, Sum):
            body = self.bracketed(node.body, style)
        return f"{head} {body}{tail}"

    def range_signs(self, node: Ranging) -> tuple[str, str]:
        """What stands before the body of a sum or the like, and after it."""
        sign = BY_NAME[node.operator].latex
        index, low, high = (self.tex(x, Style.SCRIPT) for x in (node.index, node.low, node.high))
        if node.operator == "integral":
            return f"{sign}_{{{low}}}^{{{high}}}", rf" \,\mathrm{{d}}{index}"
        if node.operator in ("sum", "prod"):
            return f"{sign}_{{{index}={low}}}^{{{high}}}", ""
        above, below = ("<" if x in (r"\infty", r"-\infty") else r"\le" for x in (low, high))
        return f"{sign}_{{{low} {above} {index} {below} {high}}}", ""


def call_signs(call: Call) -> tuple[str, str, str]:
    """What stands before a function's bracket, and the two halves of that bracket."""
    latex = BY_NAME[call.function].latex if call.function else call.head
    if isinstance(latex, tuple):
        return "", f"{latex[0]} ", latex[1]
    return (latex, r"\{", r"\}") if call.function in ("min", "max") else (latex, "(", ")")


def needs_brackets(part: Node, row: Row) -> bool:
    """Where `and` and `or` meet, brackets spare the reader a rule of precedence."""
    return isinstance(part, Row) and {part.joins[0], row.joins[0]} == {"and", "or"}


def _atoms(fraction: Fraction) -> list[str]:
    return [x.tex if isinstance(x, Atom) else "" for x in (fraction.above, fraction.below)]


def _inside(nodes: tuple[Node, ...], style: Style) -> Style:
    """Between brackets a simple fraction reads better with a slash: (log n/n)^a, log(1/h)."""
    fractions = [node for node in nodes if isinstance(node, Fraction)]
    slashes = style is Style.DISPLAY and fractions and all(map(_is_simple, fractions))
    return Style.INLINE if slashes else style


def _is_log_power(node: Node) -> bool:
    r"""Whether it is written \log^2 n."""
    return (
        isinstance(node, Power)
        and isinstance(node.base, Call)
        and node.base.function == "log"
        and isinstance(node.exponent, Atom)
        and not isinstance(node.base.arguments[0], Call)
    )


def open_log(node: Node) -> Call | None:
    r"""The log, if the node is one whose argument has no brackets: \log n, \log^2 n."""
    log = node.base if isinstance(node, Power) and _is_log_power(node) else node
    if not (isinstance(log, Call) and log.function == "log"):
        return None
    argument = log.arguments[0]
    is_bare = isinstance(argument, Atom) or (isinstance(argument, Call) and open_log(argument))
    return log if is_bare else None


def _is_simple(fraction: Fraction) -> bool:
    """Whether a slash can divide it without brackets and without ambiguity."""

    def symbol(node: Node) -> Atom | None:
        if isinstance(node, Power) and isinstance(node.exponent, Atom):
            node = node.base
        return node if isinstance(node, Atom) else None

    above, below = fraction.above, fraction.below
    factors = above.factors if isinstance(above, Product) else (above,)
    if log := open_log(factors[-1]):
        divisor = symbol(below)
        return len(factors) == 1 and bool(divisor and divisor.name and log.arguments[0] == divisor)
    if isinstance(below, Call) and below.function in ("sqrt", "log"):
        below = below.arguments[0]
    return len(factors) <= 3 and all(map(symbol, (*factors, below)))


def _delimited(left: str, tex: str, right: str, style: Style) -> str:
    if style is not Style.SCRIPT and re.search(
        r"\\(frac|left|bigl|binom|sum|prod|int_|sup|inf_)", tex
    ):
        return rf"\left{left}{tex}\right{right}"
    if style is not Style.SCRIPT and re.search(r"\(|\\sqrt", tex):
        return rf"\bigl{left}{tex}\bigr{right}"
    return f"{left}{tex}{right}"
