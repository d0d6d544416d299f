"""The plain syntax: text to an unevaluated tree. Nothing is ever executed.

Expressions and conditions share one grammar, so that brackets may hold either; which of the two
stands where is checked as the tree is built.
"""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import cast

import sympy as sp
from lark import Lark, Token, Tree, UnexpectedInput

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.messages import closest, pointing, shown
from symrates.problem.names import CALLS, HYPERBOLIC, HYPERBOLIC_ARGUMENT
from symrates.problem.nodes import is_condition, logarithm, negated, node, ranged, substituted
from symrates.problem.operators import BY_NAME, RELATIONS, Ranged
from symrates.problem.plain import plain
from symrates.problem.quantities import with_names
from symrates.problem.vocabulary import Vocabulary

_GRAMMAR = r"""
?start: both | start OR both            -> either
?both: chain | both AND chain
?chain: sum (RELATION sum)*
?sum: product (SIGN product)*
?product: unary (TIMES unary)*
?unary: power | SIGN unary              -> signed
?power: factorial | factorial POWER unary
?factorial: atom | atom BANG
?atom: NUMBER | NAME | INFINITY
     | ROOT atom                        -> root
     | OPEN start CLOSE                 -> group
     | NAME OPEN start (COMMA start)* CLOSE -> call

OR.2: /or\b|∨|\|\|/
AND.2: /and\b|∧|&&/
RELATION: /[<>=!]=|[<>]~|[<>=~]/
BANG: /!(?!=)/
INFINITY: "∞"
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
_NAME = re.compile(r"(?!(and|or)$)[A-Za-z][A-Za-z0-9_]*")
_WORDS = {"pi": sp.pi, "true": sp.true, "false": sp.false}
_INFINITY = ("oo", "inf", "infty", "infinity", "∞")
#: Logs whose name gives their base.
_LOG_BASES = {"lg": 2, "log2": 2, "log_2": 2, "log10": 10, "log_10": 10}
_FUNCTIONS = sorted({*BY_NAME, *CALLS, "lg"})

_STRAY = {
    "\\$": "LaTeX must stand between dollar signs, around the whole formula: '$\\lambda^r$'",
    "{}[]": "use round brackets, as in n^(-1/2), or write the whole formula in LaTeX between "
    "dollar signs",
    "|‖": "bars come in pairs, a product needs its *, and `or` joins conditions",
    "&": "write `and` between conditions",
    ",;": "a decimal takes a point, and conditions are joined by `and` or given one by one",
    "'\"′’": "a name holds only letters, digits and _",
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def parse(
    text: str,
    *,
    condition: bool = False,
    vocabulary: Vocabulary | None = None,
    recursion: bool = False,
) -> sp.Basic:
    """The `written` tree of an expression or a condition, on positive symbols.

    In a `recursion`, a call of an unknown name is a sequence, and joins the vocabulary.
    """
    vocabulary = vocabulary or Vocabulary()
    spelt, origins = with_names(text, vocabulary)
    if not spelt.strip():
        raise InputError("the formula is empty")
    builder = _Builder(vocabulary, recursion)
    try:
        try:
            # Half of all entries are just a name, which the parser is slow to find.
            is_name = _NAME.fullmatch(spelt)
            tree = Token("NAME", spelt, 0) if is_name else _parser().parse(spelt)
        except UnexpectedInput as error:
            raise _diagnosis(spelt, error) from None
        built = builder.typed(tree, condition, 0)
    except _Fault as fault:
        raise InputError(pointing(fault.cause, text, origins[fault.position])) from None
    vocabulary.doubts += [pointing(d.cause, text, origins[d.position]) for d in builder.doubts[:1]]
    return built


class _Fault(Exception):
    def __init__(self, where: Tree | Token | int, cause: str) -> None:
        self.position: int = where if isinstance(where, int) else _edge(where, 0).start_pos or 0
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
    if before[-1:] + str(token) in ("<<", ">>"):
        return _Fault(
            position,
            f"this may mean up to a constant factor (write {token}~), or that the ratio tends to "
            "0 or infinity (write how fast, as in h <= 1/log(n))",
        )
    if before[-1:] + str(token) in ("=<", "=>", "<>", "~<", "~>", "~="):
        return _Fault(position, "the comparisons are <, <=, >, >=, =, !=, <~, >~ and ~")
    if kind == "BANG" and before.endswith("!"):
        return _Fault(position, "a double factorial is not read: write it with factorial(...)")
    return _Fault(position, f"a number or a name is missing before {token}")


class _Builder:
    """Turns the parser's tree into SymPy nodes."""

    def __init__(self, vocabulary: Vocabulary, recursion: bool) -> None:
        self._vocabulary = vocabulary
        self._recursion = recursion
        self.doubts: list[_Fault] = []

    def typed(self, tree: Tree | Token, condition: bool, depth: int) -> sp.Basic:
        built = self._build(tree, depth + 1)
        if is_condition(built) == condition:
            return built
        if condition:
            raise _Fault(tree, "expected a condition, such as r <= 1, but this compares nothing")
        raise _Fault(
            tree, "expected an expression, but this is a condition; leave out any `name =`"
        )

    def _build(self, tree: Tree | Token, depth: int) -> sp.Basic:
        if depth > limits.DEPTH:
            raise _Fault(tree, f"the formula is nested more than {limits.DEPTH} levels deep")
        if isinstance(tree, Token):
            return _number(tree) if tree.type == "NUMBER" else _name(tree)
        parts = tree.children
        if tree.data == "group":
            return self._build(parts[1], depth + 1)
        if tree.data in ("either", "both"):
            return self._connective(tree, depth)
        if tree.data == "chain":
            return self._chain(parts, depth)
        if tree.data == "call":
            return self._call(cast(Token, parts[0]), parts[2::2], depth)
        if tree.data == "factorial":
            return node(sp.factorial, [self.typed(parts[0], False, depth)])
        if tree.data in ("signed", "root"):
            operand = self.typed(parts[1], False, depth)
            if tree.data == "root":
                return node(sp.Pow, [operand, sp.Rational(1, "√∛∜".index(str(parts[0])) + 2)])
            return negated(operand) if parts[0] == "-" else operand

        operands = [self.typed(part, False, depth) for part in parts[::2]]
        steps = list(zip(map(str, parts[1::2]), operands[1:], strict=True))
        if tree.data == "power":
            return node(sp.Pow, operands)
        if tree.data == "sum":
            return node(sp.Add, [operands[0], *(x if op == "+" else negated(x) for op, x in steps)])
        signed = isinstance(parts[0], Tree) and parts[0].data == "signed"
        return _product(list(sp.Mul.make_args(operands[0])) if signed else operands[:1], steps)

    def _chain(self, parts: list[Tree | Token], depth: int) -> sp.Basic:
        # `oo` may be a symbol here; signs.py decides, once it has seen the whole problem.
        sides = [_infinite(side, ("∞",)) or self.typed(side, False, depth) for side in parts[::2]]
        links = [
            node(RELATIONS["==" if sign == "=" else str(sign)], pair)
            for sign, pair in zip(parts[1::2], pairwise(sides), strict=True)
        ]
        return node(sp.And, links)

    def _connective(self, tree: Tree, depth: int) -> sp.Basic:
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
            return node(logical, [self.typed(part, True, depth) for part in parts])
        operands = [self._build(part, depth + 1) for part in parts]
        if all(map(is_condition, operands)):
            return node(logical, operands)
        loose = any(isinstance(part, Tree) and part.data in ("sum", "both") for part in parts)
        if loose or any(map(is_condition, operands)):
            name = extremum.__name__.lower()
            raise _Fault(operators[-1], f"it is unclear how far this reaches: write {name}(a, b)")
        return node(extremum, operands)

    def _call(self, name: Token, arguments: list[Tree | Token], depth: int) -> sp.Basic:
        if self._is_users(name):
            return self._users_call(name, arguments, depth)
        if name not in (*_FUNCTIONS, *_LOG_BASES, *HYPERBOLIC):
            raise _unknown_function(name)
        operator = BY_NAME.get(name)
        if operator and issubclass(operator.head, Ranged) and operator.takes(len(arguments)):
            return self._ranged(operator.head, arguments, depth)
        operands = [self.typed(argument, False, depth) for argument in arguments]
        self._check_commas(name, arguments)
        if name in _LOG_BASES and len(operands) == 1:
            return logarithm(operands[0], sp.Integer(_LOG_BASES[name]))
        if name in HYPERBOLIC and len(operands) == 1:
            held = frozenset(map(str, operands[0].free_symbols))
            self._vocabulary.hyperbolic.add((str(name), held))
            return _hyperbolic(name, operands[0])
        if name == "log" and len(operands) == 2:
            return logarithm(*operands)
        if operator and operator.takes(len(operands)):
            return node(operator.head, operands)
        if name in ("sqrt", "ln") and len(operands) == 1:
            return node(sp.log, operands) if name == "ln" else node(sp.Pow, [*operands, sp.S.Half])
        if name in ("min", "max"):
            raise _Fault(name, f"{name} takes two or more arguments")
        if operator and operator.arguments != "x":
            raise _Fault(name, f"write {name}({operator.arguments})")
        raise _Fault(arguments[1], f"{name} takes one argument{', and a base' * (name == 'log')}")

    def _is_users(self, name: Token) -> bool:
        """Whether the user gave this function. Such a name hides a built-in one."""
        words = self._vocabulary
        if name in words.functions or name in words.sequences:
            return True
        if name in _FUNCTIONS or name in _LOG_BASES:
            return False
        if self._recursion and name not in words.defined:
            words.sequences.add(str(name))
        return self._recursion or name in words.defined

    def _users_call(self, name: Token, arguments: list[Tree | Token], depth: int) -> sp.Basic:
        words = self._vocabulary
        count = words.functions.get(name, 1 if name in words.sequences else len(arguments))
        if len(arguments) != count:
            raise _Fault(name, f"{shown(name)} takes {count} argument{'s' * (count > 1)}")
        operands = [self.typed(argument, False, depth) for argument in arguments]
        return node(sp.Function(str(name)), operands)

    def _ranged(self, head: type, arguments: list[Tree | Token], depth: int) -> sp.Basic:
        body, index = (self.typed(part, False, depth) for part in arguments[:2])
        if not index.is_Symbol:
            raise _Fault(arguments[1], "expected the name of the index, as in sum(1/i, i, 1, n)")
        low, high = (_infinite(x, _INFINITY) or self.typed(x, False, depth) for x in arguments[2:])
        if low is sp.oo or high is -sp.oo:
            raise _Fault(arguments[2], "the lower limit comes first")
        return ranged(head, body, index, low, high)

    def _check_commas(self, name: Token, arguments: list[Tree | Token]) -> None:
        """Doubt `min(n, 1,000)`, but not `min(1,100/n)`, which needs both of its arguments."""
        for left, right in pairwise(arguments):
            before, after = _edge(left, -1), _edge(right, 0)
            if not re.fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d*)?", f"{before},{after}"):
                continue
            is_tight = after.start_pos == (before.end_pos or 0) + 1
            could_join = name == "log" or len(arguments) > 2
            if after.startswith("0") or (is_tight and could_join):
                cause = (
                    f"this may be the number {before}{after} (leave out the comma) or two "
                    f"arguments (write {before}, {after.lstrip('0') or 0})"
                )
                self.doubts.append(_Fault(before, cause))


def _hyperbolic(name: Token, argument: sp.Basic) -> sp.Basic:
    if len(plain(argument, written=True)) > HYPERBOLIC_ARGUMENT:
        raise _Fault(name, f"the argument of {name} is too long: give it a name under define")
    formula = parse(HYPERBOLIC[name].format(x="x"))
    return substituted(formula, dict.fromkeys(formula.free_symbols, argument))


def _edge(tree: Tree | Token, end: int) -> Token:
    while isinstance(tree, Tree):
        tree = tree.children[end]
    return tree


def _infinite(tree: Tree | Token, spellings: tuple[str, ...]) -> sp.Expr | None:
    is_signed = isinstance(tree, Tree) and tree.data == "signed"
    sign, word = cast(Tree, tree).children if is_signed else ("+", tree)
    if isinstance(word, Token) and word in spellings:
        return -sp.oo if sign == "-" else sp.oo
    return None


def _unknown_function(name: Token) -> _Fault:
    functions = sorted({*_FUNCTIONS, *HYPERBOLIC})
    match = closest(name, functions) if len(name) > 2 else None
    hint = f"did you mean {match}? " if match else ""
    word = shown(name)
    return _Fault(
        name,
        f"{word} is not a function: {hint}for a product, write {word}*(...); for a function, "
        f'define "{word}(x)". The functions are {", ".join(functions)}',
    )


def _product(factors: list[sp.Expr], steps: list[tuple[str, sp.Expr]]) -> sp.Basic:
    operator, second = steps[0]
    first = factors[-1]
    if operator == "/" and first.is_Integer and second.is_Integer and second != 0:
        factors[-1], steps = first / second, steps[1:]  # 1/2 is one number
    factors += [x if op == "*" else node(sp.Pow, [x, sp.S.NegativeOne]) for op, x in steps]
    return node(sp.Mul, factors)


def _name(token: Token) -> sp.Basic:
    if token.type == "INFINITY":
        raise _Fault(token, "infinity may only be a limit, or end a comparison")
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
