r"""What one operand of a row is: a symbol, a quantity that is only a name, or a value.

A value is a part with a meaning of its own, such as a sum or `O(...)`, and is read here whole.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from symrates.problem.latex import advice, ambiguities, bars, calls
from symrates.problem.latex.factoring import factored
from symrates.problem.latex.layout import BARS, Node, Row, Script, texts
from symrates.problem.latex.names import DECORATING, Name
from symrates.problem.latex.quantities import identifier, latex_of, quantity
from symrates.problem.latex.ranges import ranged
from symrates.problem.latex.scope import Named
from symrates.problem.latex.signs import BREAKS, ELEMENTARY, OPERATORS, RANGED, SIGNS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import (
    held,
    held_in_scripts,
    increment_at,
    letter_of,
    name_of,
    powers_of,
    term_end,
)
from symrates.problem.latex.text import SUM, Plain, call
from symrates.problem.messages import shown
from symrates.problem.names import HYPERBOLIC, HYPERBOLIC_ARGUMENT

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader


class Operand(NamedTuple):
    meaning: Name | Plain
    #: The place in the row after it.
    after: int
    #: The scripts that apply to it as a whole.
    scripts: Sequence[Script] = ()


def operand_at(reader: Reader, row: Row, i: int) -> Operand | None:
    """None for a node that the grammar deals with, or that is not read at all."""
    node = row[i]
    if node.plain:
        return Operand(Plain(node.plain), i + 1, node.scripts)
    if calls.is_transposed(node):
        return _quantity(reader, row, i, i + 1)
    if letter_of(node) or calls.is_operator(node):
        return _after_letter(reader, row, i)
    if node.text == r"\log" and texts(node.script("^")) in (["*"], [r"\star"]) and row[i + 1 :]:
        return _quantity(reader, row, i, max(i + 2, calls.operand_end(reader, row, i + 1)))
    if _is_extreme_size(row, i):
        return _quantity(reader, row, i, i + 2, whole=True)
    if node.text in RANGED and _has_range(row, i):
        value, end = ranged(reader, row, i)
        if value := value or factored(reader, node, row[i + 1 : end]):
            return Operand(value, end)
        hint = advice.for_range(row[i:end])
        return _gap(reader, row, i, end) or _quantity(reader, row, i, end, whole=True, hint=hint)
    if node.text == r"\eqref" and node.arguments:
        if reader.scope.reference is None:
            raise Refusal("a reference needs its paper; name the file with --paper", node.start)
        text = reader.scope.reference("".join(node.words.split()))
        return Operand(Plain(text, SUM), i + 1, node.scripts)
    if node.text == r"\binom" and len(node.arguments) == 2:
        arguments = (reader.expression(x.row, node.start) for x in node.arguments)
        return Operand(call("binomial", *arguments), i + 1, node.scripts)
    if node.inside is not None and node.text in (*BARS, r"\langle"):
        bars.check_pairing(row, i)
        if not bars.is_absolute_value(reader, node):
            return _quantity(reader, row, i, i + 1)
        return Operand(call("abs", reader.expression(node.inside, node.start)), i + 1, node.scripts)
    if node.is_bracket():
        return _bracket(reader, row, i)
    if _is_indicator(row, i) or (node.text in (r"\overline", r"\widehat") and node.arguments):
        return _quantity(reader, row, i, i + 1 + bool(calls.bracket_after(row, i)))
    return None


def _has_range(row: Row, i: int) -> bool:
    r"""`\min\{a, b\}` and `\sup(a, b)` have none."""
    node, bracket = row[i], calls.bracket_after(row, i)
    if node.text in ELEMENTARY:
        return bool(node.script("_"))
    has_list = bracket is not None and "," in texts(bracket.inside or [])
    return not (has_list and node.text in (r"\sup", r"\inf") and not node.scripts)


def _is_extreme_size(row: Row, i: int) -> bool:
    r"""`\max |f''|`, with no word on where."""
    is_bare = RANGED.get(row[i].text) in ("sup", "inf") and not row[i].scripts
    return is_bare and any(node.closing in BARS for node in row[i + 1 : i + 2])


def _is_indicator(row: Row, i: int) -> bool:
    node = row[i]
    if node.text == "1":
        return bool(node.script("_")) and not (i and row[i - 1].text.isdigit())
    return node.text[1:] in DECORATING and any(
        texts(x.row) in (["0"], ["1"]) for x in node.arguments
    )


def _quantity(
    reader: Reader, row: Row, i: int, end: int, whole: bool = False, hint: str = ""
) -> Operand:
    """The nodes up to `end` as one name. A last power applies to it, unless it is `whole`."""
    is_gradient = row[i].text == r"\nabla" and texts(row[end - 1].script("^")) == ["T"]
    if is_gradient or calls.is_transposed(row[end - 1]):  # the vector after it belongs to it
        stops = (j for j in range(end, len(row)) if row[j].text in BREAKS | OPERATORS)
        if (stop := next(stops, len(row))) == end:
            raise Refusal("a transpose stands here, and a bound is a number", row[i].start)
        end, whole = stop, True
    elif _is_applied(row, end - 1):  # |f|(x)
        end += 1
    ambiguities.check_power_t(reader, row, end - 1)
    powers = [] if whole else powers_of(row[end - 1])
    nodes = [*row[i : end - 1], _without(row[end - 1], powers)]
    return Operand(Name(quantity(nodes, reader.source, reader.scope, hint)), end, powers)


def _without(node: Node, scripts: Sequence[Script]) -> Node:
    return replace(node, scripts=[script for script in node.scripts if script not in scripts])


def _bracket(reader: Reader, row: Row, i: int) -> Operand | None:
    node, inside = row[i], row[i].inside or []
    ambiguities.check_power_t(reader, row, i)
    if i and row[i - 1].text in ELEMENTARY:
        return None
    if node.text == r"\{":
        ambiguities.check_curly_bracket(reader, row, i)
    first = node.scripts[0].argument if node.scripts else None
    if first and texts(first.row) == ["+"]:
        value = call("max", reader.expression(inside, node.start), Plain("0"))
        return Operand(value, i + 1, node.scripts[1:])
    if number := _limit_of(inside):
        reader.scope.note("The factor 1 + o(1) is read as a constant.")
        limit, near_one = reader.expression(number, node.start), Plain("Theta(1)")
        value = near_one if limit.text == "1" else limit.times(near_one)
        return Operand(value, i + 1, node.scripts)
    if _is_applied(row, i):
        return _quantity(reader, row, i, i + 2, hint=advice.FOR_A_PRODUCT)  # (Tf)(x)
    return None


def _limit_of(row: Row) -> Row:
    """The number in 2 + o(1), which is 2*(1 + o(1)). Empty for any other row."""
    number, rest = row[:-3], row[-3:]
    if not number or rest[0].text not in SIGNS or rest[1].text != "o":
        return []
    is_plain = not held(number) and {*texts(number)}.isdisjoint(SIGNS) and texts(number) != ["0"]
    return number if is_plain and texts(rest[2].inside or []) == ["1"] else []


def _is_applied(row: Row, i: int) -> bool:
    """Whether a bracket follows that no product would have."""
    after = calls.bracket_after(row, i)
    if after is None or after.scripts or row[i].scripts:
        return False
    return calls.is_lone_name(after.inside or []) or calls.is_list(after.inside or [])


def _after_letter(reader: Reader, row: Row, i: int) -> Operand:
    node, scope = row[i], reader.scope
    ambiguities.check_word(reader, row, i)
    bracket = calls.bracket_after(row, i)
    if found := calls.function_of(reader, row, i):
        value, end, index = found
        own = [script for script in powers_of(node) if script is not index]
        return Operand(value, end, [*own, *(bracket.scripts if bracket and end > i + 1 else [])])
    if logs := calls.polylog_of(reader, row, i):
        last = row[logs[1] - 1]
        return Operand(*logs, last.scripts if last.inside else [])
    if bracket and (order := calls.order_of(reader, node, bracket)):
        return Operand(order, i + 2, bracket.scripts)
    name = name_of(node, scope.defined)
    is_known = name and (scope.has_role(str(name)) or scope.spelling(name))
    if hyperbolic := _hyperbolic(reader, row, i):
        return hyperbolic
    if calls.is_operator(node) and not is_known:
        if (end := calls.operand_end(reader, row, i)) > i + 1:
            # The power in E(X)^2 and in tr A^2 may be inside; that in E[X]^2 and tr(A)^2 is not.
            whole = row[end - 1].text != "[" and (calls.is_expectation(node) or not bracket)
            return _gap(reader, row, i, end) or _quantity(reader, row, i, end, whole)
        if letter_of(node) is None:
            raise Refusal("this function needs an argument", node.start)
    if bracket and calls.is_call(reader, node, bracket):
        if known := calls.defined_at(reader, node, bracket):
            return Operand(Name(known), i + 2, [*powers_of(node), *bracket.scripts])
        hint = "" if calls.is_list(bracket.inside or []) else advice.FOR_A_PRODUCT
        return _gap(reader, row, i, i + 2) or _quantity(reader, row, i, i + 2, hint=hint)
    if name is None:
        return _quantity(reader, row, i, i + 1, hint=advice.for_terms([node]))
    return _symbol(reader, row, i, name)


def _hyperbolic(reader: Reader, row: Row, i: int) -> Operand | None:
    r"""`\cosh(h)` and `\cosh h`, if h varies. One that is fixed, or has a role, is only a name."""
    node, scope = row[i], reader.scope
    if node.text[:1] != "\\" or node.text[1:] not in HYPERBOLIC or not row[i + 1 :]:
        return None
    operand, powers = row[i + 1], powers_of(node)
    is_inverse = texts(node.script("^"))[:1] == ["-"]
    if is_inverse or len(powers) < len(node.scripts):
        return None
    if operand.is_bracket() or (operand.text == "{" and not operand.scripts):
        argument, outer = operand.inside or [], powers_of(operand)
    elif calls.operand_end(reader, row, i) == i + 2 and texts(row[i + 2 : i + 3]) != ["/"]:
        argument, outer = [operand], []
    else:
        return None  # how far it reaches is open
    name = identifier([node, _without(operand, outer)])
    has_role = scope.reads_names or scope.has_role(name) or scope.spelling_of(name)
    is_the_users = any(x.partition("_")[0] == node.text[1:] for x in scope.defined)
    if (
        has_role
        or is_the_users
        or not (scope.varies(held(argument)) or scope.holds_tuned(held(argument)))
    ):
        return None
    text = reader.expression(argument, operand.start).text
    if len(text) > HYPERBOLIC_ARGUMENT:
        raise Refusal("this argument is too long: give it a name with --define", operand.start)
    value = Plain(HYPERBOLIC[node.text[1:]].format(x=f"({text})"), SUM)
    return Operand(value, i + 2, [*powers, *(operand.scripts if operand.is_bracket() else ())])


def _symbol(reader: Reader, row: Row, i: int, name: Name) -> Operand:
    node, scope, end = row[i], reader.scope, i + 1
    base = replace(name, marks=())
    if name.marks in (("0",), ("pi",)) and scope.has_role(str(base)):  # n^0 is a power after all
        return Operand(base, end, [script for script in node.scripts if script.mark != "_"])
    step = increment_at(row, i)
    is_product = reader.has_lone_delta or any(map(scope.has_role, str(step).split("_")))
    if step and (scope.has_role(str(step)) or not is_product):
        scope.note(rf"\Delta {row[end].text} is read as one symbol, {step}.")
        node, name, end = replace(row[end], start=node.start), step, end + 1
    ambiguities.check_superscripts(reader, row, i, name)
    ambiguities.check_power_t(reader, row, i)
    ambiguities.check_imaginary(reader, row, i)
    ambiguities.check_vector(reader, node, name)
    ambiguities.check_raised_index(reader, node, name)
    powers = powers_of(node, scope.defined)
    symbol = _without(node, powers) if powers else node
    typed = reader.source.quoted(node.start, symbol.end)
    ambiguities.check_shape(reader, node, name, typed)
    other = scope.named.get(str(name))
    if other and other.is_quantity and not scope.has_role(str(name)):
        reader.doubt(f"this and {shown(other.typed)} would have one name; rename it", node.start)
    if holds := held_in_scripts(node):
        named = Named(typed, frozenset(holds), latex_of([symbol]), is_quantity=False)
        scope.named.setdefault(str(name), named)
    return Operand(name, end, powers)


def _gap(reader: Reader, row: Row, i: int, end: int) -> Operand | None:
    """`f(x_0) - f^*` is one quantity: its two parts need not be positive."""
    if (i and row[i - 1].text != "+") or texts(row[end : end + 1]) != ["-"]:
        return None
    stop = term_end(row, end)
    parts = (row[i:end], row[end + 1 : stop])
    first, second = map(_function_letter, parts)
    if first is None or first != second or any(powers_of(part[-1]) for part in parts):
        return None
    if any(map(reader.scope.has_role, (first, *map(identifier, parts)))):
        return None
    return _quantity(reader, row, i, stop, whole=True)


def _function_letter(row: Row) -> str | None:
    r"""f, in `f(x_0)`, `f^*`, `\min_x f(x)`, `\underline f` and `\mathbb E[f(x_t)]`."""
    while row[1:] and (calls.is_expectation(row[0]) or RANGED.get(row[0].text) in ("inf", "sup")):
        row = row[1].inside or [] if len(row) == 2 and row[1].is_bracket() else row[1:]
    name = letter_of(row[0]) if row else None
    is_applied = len(row) == 1 or (len(row) == 2 and row[1].is_bracket())
    return str(name).removesuffix("_under") if name and is_applied else None
