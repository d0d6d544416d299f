"""The plain syntax: text to an unevaluated tree. Nothing is ever executed.

Expressions and conditions share one grammar, so that brackets may hold either; which of the two
stands where is checked as the tree is built.
"""

from __future__ import annotations

import re
from functools import cache
from typing import cast

import sympy as sp
from lark import Lark, Token, Tree, UnexpectedInput

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.messages import closest, pointing, shown
from symrates.problem.names import CALLS
from symrates.problem.nodes import FUNCTIONS, RELATIONS, is_condition, negated, node
from symrates.problem.pasted import respelt

_GRAMMAR = r"""
?start: both | start OR both            -> either
?both: chain | both AND chain
?chain: sum (RELATION sum)*
?sum: product (SIGN product)*
?product: unary (TIMES unary)*
?unary: power | SIGN unary              -> signed
?power: atom | atom POWER unary
?atom: NUMBER | NAME
     | ROOT atom                        -> root
     | OPEN start CLOSE                 -> group
     | NAME OPEN start (COMMA start)* CLOSE -> call

OR.2: /or\b|∨|\|\|/
AND.2: /and\b|∧|&&/
RELATION: /[<>=!]=|[<>=]/
SIGN: /[-+]/
POWER.2: /\^|\*\*/
TIMES: /[*\/]/
ROOT: /[√∛∜]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /[A-Za-z][A-Za-z0-9_]*/
OPEN: "("
CLOSE: ")"
COMMA: ","
%ignore /\s+/
"""
_WORDS = {"pi": sp.pi, "true": sp.true, "false": sp.false}

_STRAY = {
    "\\$": "LaTeX must stand between dollar signs, around the whole formula: '$\\lambda^r$'",
    "{}[]": "use round brackets, as in n^(-1/2), or write the whole formula in LaTeX between "
    "dollar signs",
    "|": "write max(x, -x) for an absolute value, and `or` between conditions",
    "&": "write `and` between conditions",
    ",;": "a decimal takes a point, and conditions are joined by `and` or given one by one",
    "'\"′’": "a name holds only letters, digits and _",
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def parse(text: str, *, condition: bool = False) -> sp.Basic:
    """The `written` tree of an expression or a condition, on positive symbols."""
    spelt, origins = respelt(text)
    if not spelt.strip():
        raise InputError("the formula is empty")
    try:
        try:
            tree = _parser().parse(spelt)
        except UnexpectedInput as error:
            raise _diagnosis(spelt, error) from None
        return _typed(tree, condition, 0)
    except _Fault as fault:
        raise InputError(pointing(fault.cause, text, origins[fault.position])) from None


class _Fault(Exception):
    def __init__(self, where: Tree | Token | int, cause: str) -> None:
        while isinstance(where, Tree):
            where = where.children[0]
        self.position: int = where if isinstance(where, int) else where.start_pos or 0
        self.cause = cause


def _diagnosis(text: str, error: UnexpectedInput) -> _Fault:
    token = getattr(error, "token", None)
    kind = token.type if token is not None else "stray"
    position = len(text) if kind == "$END" else error.pos_in_stream or 0
    before = text[:position].rstrip()
    opened: list[int] = []
    for bracket in re.finditer(r"[()]", before):
        if bracket[0] == "(":
            opened.append(bracket.start())
        else:
            opened.pop()
    operand = re.search(r"[\w.]{1,40}$|\)$", before[-40:])
    last = operand[0] if operand and operand[0] not in ("and", "or") else None

    if kind == "stray" or (kind == "COMMA" and last):
        character = text[position]
        hint = next((f": {hint}" for chars, hint in _STRAY.items() if character in chars), "")
        name = repr(character) if character != "\\" else "backslash"
        return _Fault(position, f"unexpected {name}{hint}")
    if kind == "CLOSE" and not opened:
        return _Fault(position, "this bracket closes nothing: remove it, or add a ( before it")
    if kind == "$END" and last and opened:
        return _Fault(opened[-1], "this bracket is never closed: add a )")
    if kind == "$END":
        return _Fault(len(before), "the formula ends too early: a number or a name must follow")
    if raised := re.search(r"\b(log|ln)\s*\^\s*([\w.]+|\(\w+\))$", before[-40:]):
        return _Fault(position, f"the power comes last: write {raised[1]}(...)^{raised[2]}")
    if last in CALLS:
        return _Fault(position, f"{last} needs brackets: write {last}(...)")
    if last and kind in ("NAME", "NUMBER", "OPEN", "ROOT"):
        left, right = (
            "(...)" if last == ")" else last,
            "(...)" if token == "(" else shown(str(token)),
        )
        return _Fault(position, f"an operator is missing: for a product, write {left}*{right}")
    if before[-1:] + str(token) in ("=<", "=>", "<>"):
        return _Fault(position, "the comparisons are <, <=, >, >=, = and !=")
    return _Fault(position, f"a number or a name is missing before {token}")


def _typed(tree: Tree | Token, condition: bool, depth: int) -> sp.Basic:
    built = _build(tree, depth + 1)
    if is_condition(built) == condition:
        return built
    if condition:
        raise _Fault(tree, "expected a condition, such as r <= 1, but this compares nothing")
    raise _Fault(tree, "expected an expression, but this is a condition; leave out any `name =`")


def _build(tree: Tree | Token, depth: int) -> sp.Basic:
    if depth > limits.DEPTH:
        raise _Fault(tree, f"the formula is nested more than {limits.DEPTH} levels deep")
    if isinstance(tree, Token):
        return _number(tree) if tree.type == "NUMBER" else _name(tree)
    parts = tree.children
    if tree.data == "group":
        return _build(parts[1], depth + 1)
    if tree.data in ("either", "both"):
        return _connective(tree, depth)
    if tree.data == "call":
        return _call(cast(Token, parts[0]), parts[2::2], depth)
    if tree.data in ("signed", "root"):
        operand = _typed(parts[1], False, depth)
        if tree.data == "root":
            return node(sp.Pow, [operand, sp.Rational(1, "√∛∜".index(str(parts[0])) + 2)])
        return negated(operand) if parts[0] == "-" else operand

    operands = [_typed(part, False, depth) for part in parts[::2]]
    operators = [str(part) for part in parts[1::2]]
    steps = list(zip(operators, operands[1:], strict=True))
    if tree.data == "power":
        return node(sp.Pow, operands)
    if tree.data == "sum":
        return node(sp.Add, [operands[0], *(x if op == "+" else negated(x) for op, x in steps)])
    if tree.data == "product":
        signed = isinstance(parts[0], Tree) and parts[0].data == "signed"
        return _product(list(sp.Mul.make_args(operands[0])) if signed else operands[:1], steps)
    links = [
        node(RELATIONS[op.replace("==", "=")], [left, right])
        for left, (op, right) in zip(operands, steps, strict=False)
    ]
    return node(sp.And, links)


def _product(factors: list[sp.Expr], steps: list[tuple[str, sp.Expr]]) -> sp.Basic:
    operator, second = steps[0]
    first = factors[-1]
    if operator == "/" and first.is_Integer and second.is_Integer and second != 0:
        factors[-1], steps = first / second, steps[1:]  # 1/2 is one number
    factors += [x if op == "*" else node(sp.Pow, [x, sp.S.NegativeOne]) for op, x in steps]
    return node(sp.Mul, factors)


def _connective(tree: Tree, depth: int) -> sp.Basic:
    """`and` and `or`; between expressions, ∧ and ∨ are min and max."""
    rule, parts, operators = tree.data, [], []
    rest: Tree | Token = tree
    while isinstance(rest, Tree) and rest.data == rule:
        rest, operator, right = rest.children
        parts.append(right)
        operators.append(operator)
    parts = [rest, *reversed(parts)]
    logical, extremum = (sp.And, sp.Min) if rule == "both" else (sp.Or, sp.Max)
    if any(operator not in ("∧", "∨") for operator in operators):
        return node(logical, [_typed(part, True, depth) for part in parts])
    operands = [_build(part, depth + 1) for part in parts]
    if all(map(is_condition, operands)):
        return node(logical, operands)
    loose = any(isinstance(part, Tree) and part.data in ("sum", "both") for part in parts)
    if loose or any(map(is_condition, operands)):
        name = extremum.__name__.lower()
        raise _Fault(operators[-1], f"it is unclear how far this reaches: write {name}(a, b)")
    return node(extremum, operands)


def _call(name: Token, arguments: list[Tree | Token], depth: int) -> sp.Basic:
    if name not in CALLS:
        match = closest(name, sorted(CALLS)) if len(name) > 2 else None
        hint = f"did you mean {match}? " if match else ""
        raise _Fault(
            name,
            f"{shown(name)} is not a function: {hint}for a product, write {shown(name)}*(...). "
            f"The functions are {', '.join(sorted(CALLS))}",
        )
    operands = [_typed(argument, False, depth) for argument in arguments]
    if name not in ("min", "max") and len(operands) > 1:
        raise _Fault(arguments[1], f"{name} takes one argument")
    if name in ("min", "max") and len(operands) < 2:
        raise _Fault(name, f"{name} takes two or more arguments")
    if name == "sqrt":
        return node(sp.Pow, [*operands, sp.S.Half])
    return node(FUNCTIONS["log" if name == "ln" else name], operands)


def _name(token: Token) -> sp.Basic:
    if token in CALLS:
        raise _Fault(token, f"{token} is a function: write {token}(...), or {token}(...)^2")
    return _WORDS[token] if token in _WORDS else sp.Symbol(str(token), positive=True)


def _number(token: Token) -> sp.Rational:
    digits, _, exponent = token.lower().partition("e")
    whole, _, decimals = digits.partition(".")
    if len(exponent) > 9 or len(digits) + abs(int(exponent or 0)) > limits.DIGITS:
        raise _Fault(token, f"this number has more than {limits.DIGITS:,} digits")
    shift = int(exponent or 0) - len(decimals)
    return sp.Rational(int(whole + decimals) * 10 ** max(shift, 0), 10 ** max(-shift, 0))
