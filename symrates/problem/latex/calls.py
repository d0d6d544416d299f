r"""Whether a bracket after a name holds arguments, and what such a call is."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symrates.problem.latex.layout import BARS, Node, Row, Script, split, texts
from symrates.problem.latex.names import Name
from symrates.problem.latex.signs import (
    BREAKS,
    ELEMENTARY,
    OPAQUE,
    OPERATORS,
    PUNCTUATION,
    RANGED,
    RELATIONS,
    SIGNS,
)
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, letter_of, name_of, powers_of, term_end
from symrates.problem.latex.text import Plain, call

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

_SEPARATORS = PUNCTUATION | RELATIONS | {*BARS, r"\mid"}
#: Words that apply to what follows them, even with no bracket.
_OPERATOR_WORDS = """tr Tr trace rank diam vol Vol var Var cov Cov sign sgn erf erfc supp dist card
Li li Re Im poly polylog loglog sqrt diag Ent ent dim VCdim"""


def bracket_after(row: Row, i: int) -> Node | None:
    return row[i + 1] if i + 1 < len(row) and row[i + 1].is_bracket() else None


def is_list(row: Row) -> bool:
    return any(node.text in _SEPARATORS and node.inside is None for node in row)


def is_lone_name(row: Row) -> bool:
    return len(row) == 1 and letter_of(row[0]) is not None and not powers_of(row[0])


def is_expectation(node: Node) -> bool:
    name = letter_of(node)
    if name is None or name.letter not in ("E", "P", "V"):
        return False
    fonts = {"bb", "bf"} if name.letter == "E" else {"bb"}
    return bool(fonts & {*name.decorations}) or (name.letter == "E" and name.font == "upright")


def is_operator(node: Node) -> bool:
    r"""Whether it applies to what follows with or without a bracket, as `\mathbb E` does."""
    if node.text in OPAQUE or node.text == r"\operatorname" or is_expectation(node):
        return True
    name = letter_of(node)
    if name is None or len(name.letter) == 1:
        return False
    return name.letter in _OPERATOR_WORDS.split() or f"\\{name.letter}" in OPAQUE


def is_transposed(node: Node) -> bool:
    above = node.script("^")
    return len(above) == 1 and (above[0].text == r"\top" or above[0].words.strip() == "T")


def is_call(reader: Reader, head: Node, bracket: Node) -> bool:
    """Where this is in doubt it says yes: a call that holds a tuned symbol is refused later."""
    name, inside = name_of(head) or letter_of(head), bracket.inside or []
    assert name
    if (str(name) == "e" and powers_of(head)) or texts(bracket.script("_")) == ["+"]:
        return False
    if is_list(inside) or is_lone_name(inside) or not inside:
        return True
    known = reader.scope.spelling(name, reader.bare)
    if known in reader.scope.arguments and known in reader.called:
        return True
    is_number = reader.scope.has_role(known or str(name)) or str(name) in reader.bare
    if known and name.suggests_function() and name.decorations:
        return True
    if is_number and not known:
        return False
    if not known and (name.suggests_function() or str(name) in reader.called):
        return True
    if name.letter in ("F", "Q") and texts(head.script("^")) == ["-", "1"]:  # a quantile
        return True
    if name.letter in ("E", "P") and bracket.text == "[":
        return True
    # N(h + 1) may be the next term of a sequence N, where N(1 + h) is a product.
    is_shifted = len(inside) == 3 and inside[1].text in SIGNS and inside[2].text.isdigit()
    is_capital = head.text.isupper() and head.text != "C" and not (head.scripts or bracket.scripts)
    if is_shifted and is_capital and not known and str(name_of(inside[0])) in reader.scope.tuned:
        return True
    # Brackets that a product would not need: K(x/h). A constant C in front of several symbols is
    # the exception.
    if bracket.scripts or not (SIGNS | {r"\wedge", r"\vee"}).isdisjoint(texts(inside)):
        return False
    if len(held(inside)) <= 1:
        return inside[0].text not in ELEMENTARY
    is_factor = known or name.letter in ("C", "c") or (powers_of(head) and not name.marks)
    return not is_factor


def operand_end(reader: Reader, row: Row, i: int) -> int:
    r"""Where the operand at `i` ends: `f(x_t)` in `\nabla f(x_t)`, with any operators before it."""
    while i < len(row) and is_operator(row[i]) and not bracket_after(row, i):
        i += 1
    if i == len(row) or row[i].text in BREAKS | OPERATORS:
        return i
    if row[i].text in RANGED or row[i].text in ELEMENTARY:
        return term_end(row, i)
    if row[i].inside is not None:
        return i + 1
    bracket = bracket_after(row, i)
    if bracket and (
        is_operator(row[i]) or (letter_of(row[i]) and is_call(reader, row[i], bracket))
    ):
        return i + 2
    # How far it reaches over factors side by side is open, so the name takes them all.
    end = term_end(row, i)
    stops = (j for j in range(i + 1, end) if row[j].text in OPERATORS or row[j].text in ELEMENTARY)
    return next(stops, end)


def order_of(reader: Reader, head: Node, bracket: Node) -> Plain | None:
    r"""`O(...)`, `\tilde\Theta(...)` and their kin; None for any other name."""
    name = letter_of(head)
    if head.text == r"\omega" and not head.scripts and texts(bracket.inside or []) == ["1"]:
        reader.doubt(
            "this may grow without bound; write a symbol for it, and keep that", head.start
        )
    if name is None or name.letter not in ("O", "o", "Theta", "Omega"):
        return None
    if reader.scope.has_role(str(name)) or reader.scope.spelling(name):
        return None
    if name.letter in ("Theta", "Omega") and str(name) in reader.bare:
        return None
    if name.letter == "o":
        raise Refusal(
            "o(...) has no order of its own; write O(...), or leave the term out", head.start
        )
    if any(script.mark != "_" for script in head.scripts) or {"hat", "bar"} & {*name.decorations}:
        raise Refusal(
            r"what this hides depends on the author; write O(...) or \tilde O(...)", head.start
        )
    check_implied_constant(reader, head)
    inner = reader.expression(bracket.inside or [], bracket.start)
    if "tilde" not in name.decorations:
        return call(name.letter, inner)
    return call("softO", inner) if name.letter == "O" else call(name.letter, call("softO", inner))


def check_implied_constant(reader: Reader, node: Node) -> None:
    r"""The constant in `O_\epsilon(...)` or `\ll_\epsilon` depends on epsilon."""
    row = node.script("_")
    in_probability = node.text not in RELATIONS and texts(row) in (["p"], ["P"])
    if not in_probability and reader.scope.varies(held(row, in_subscript=True)):
        raise Refusal(
            "the constant that this hides depends on a tuned symbol or on the scale; give the "
            "bound with that dependence written out",
            node.start,
        )


def polylog_of(reader: Reader, row: Row, i: int) -> tuple[Plain, int] | None:
    r"""`\mathrm{polylog}(n)`, `\mathrm{poly}\log n` or `\mathrm{poly}(\log n)`, and its end."""
    name = letter_of(row[i])
    word = name.letter.lower().replace("_", "") if name else ""
    if word not in ("poly", "polylog") or reader.scope.has_role(str(name)):
        return None
    if i + 1 == len(row) or row[i + 1].text in BREAKS | OPERATORS:
        return (Plain("softO(1)"), i + 1) if word == "polylog" else None
    if word == "poly" and row[i + 1].text == r"\log" and i + 2 < len(row):
        word, i = "polylog", i + 1
    after = row[i + 1]
    if after.is_bracket() or after.text == "{":
        inside = after.inside or []
        inside = inside[0].inside or [] if len(inside) == 1 and inside[0].is_bracket() else inside
        arguments = [reader.expression(x, after.start) for x in split(inside, (",",))[0]]
        if word == "poly":
            if not all(x.text.startswith("log(") and x == Plain(x.text) for x in arguments):
                return None
            arguments = [Plain(x.text[4:-1]) for x in arguments]
    elif word == "poly":
        return None
    elif i + 2 < term_end(row, i) and row[i + 2].text not in (r"\cdot", r"\times"):
        reader.doubt("it is unclear how far polylog reaches; write polylog(...)", row[i + 2].start)
        return None
    else:
        arguments = [reader.expression([after], after.start)]
    value = call("polylog", arguments[0])
    for argument in arguments[1:]:
        value = value.times(call("polylog", argument))
    return value, i + 2


def function_of(reader: Reader, row: Row, i: int) -> tuple[Plain, int, Script | None] | None:
    r"""A function or a sequence of the problem at its arguments: `N(2t)`, `\gamma_{t+1}`.

    Also where it ends, and the script that holds its index.
    """
    node, scope = row[i], reader.scope
    letter, name = letter_of(node), name_of(node)
    if letter is None or not scope.functions:
        return None

    def known(name: Name) -> str | None:
        found = scope.spelling(name, reader.bare) or scope.stand_in(name, reader.bare)
        return found if found in scope.functions else None

    bracket = bracket_after(row, i)
    if name and bracket and (function := known(name)):
        if any(texts(s.argument.row)[:1] == ["-"] for s in powers_of(node) if s.argument):
            raise Refusal(f"this may be the inverse of {function} or 1/{function}(...)", node.start)
        return _applied(reader, function, bracket.inside or [], bracket), i + 2, None
    if name and scope.has_role(str(name)) and str(name) not in scope.functions:
        return None
    if bracket and (is_list(bracket.inside or []) or is_lone_name(bracket.inside or [])):
        return None  # N_1(x) is another function, and no term of N
    for script in node.scripts:
        rest = name_of(replace(node, scripts=[s for s in node.scripts if s is not script]))
        if rest and (function := known(rest)):
            is_sequence = function not in scope.defined and len(node.scripts) == 1
            if index := _index(script, may_be_raised=is_sequence):
                return _applied(reader, function, index, node), i + 1, script
    return None


def _index(script: Script, may_be_raised: bool) -> Row:
    """The index in `a_{t+1}` and `a^{(t)}`, or in `a^t` if it may be raised. A word is none."""
    row = script.argument.row if script.argument else []
    if script.mark == "^" and texts(row) == ["("]:
        return row[0].inside or []
    letters, symbols = "".join(texts(row)), held(row, in_subscript=True)
    if not row or row[0].words or (len(letters) > 2 and letters.isalpha() and letters in symbols):
        return []
    is_index = (symbols or letters.isdigit()) if script.mark == "_" else symbols and may_be_raised
    return row if is_index else []


def _applied(reader: Reader, function: str, inside: Row, where: Node) -> Plain:
    arguments = split(inside, (",", ";"))[0]
    return call(function, *(reader.expression(argument, where.start) for argument in arguments))


def defined_at(reader: Reader, head: Node, bracket: Node) -> str | None:
    """A `define` name that takes no arguments, written with those that its formula has."""
    scope, name = reader.scope, name_of(head)
    known = name and (scope.spelling(name, reader.bare) or scope.stand_in(name, reader.bare))
    if not known:
        return None
    pieces = split(bracket.inside or [], (",", ";"))[0]
    given = [str(name_of(piece[0])) if is_lone_name(piece) else "" for piece in pieces]
    formula = scope.written_out([known]) - {known}
    foreign, missing = {*given} - formula, (formula & scope.tuned) - {*given}
    agrees = not formula or not foreign or (foreign != {*given} and not missing)
    if all(given) and agrees and scope.arguments.setdefault(known, given) == given:
        return known
    own = ", ".join(sorted(formula & scope.tuned) or sorted(formula)[:1] or ["x"])
    reader.doubt(
        f"this is ambiguous: it may mean {known} at another argument (define it with its "
        rf'argument, as "{known}({own})") or a product (write \cdot)',
        head.start,
    )
    return known
