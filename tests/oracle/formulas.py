"""Formulas as nested tuples, read by Python's own parser so that symrates' reader is tested too.

`2*x^r <= n` is `("<=", ("mul", 2, ("pow", "x", "r")), "n")`: a leaf is a name or a Fraction.
`sum(j^2, j, 1, n)` is `("sum", ("pow", INDEX, 2), 1, "n")`, so sums cannot be nested.
"""

import ast
import itertools
import math
import operator
import re
from fractions import Fraction

ONE, MINUS_ONE = Fraction(1), Fraction(-1)
INDEX, INFINITY = ("index",), ("oo",)
RANGED = ("sum", "integral", "sup")
RELATIONS = {
    "<=": operator.le,
    "<": operator.lt,
    "=": operator.eq,
    "!=": operator.ne,
    "<~": operator.le,
}
_COMPARISONS = {ast.LtE: "<=", ast.Lt: "<", ast.Eq: "=", ast.NotEq: "!=", ast.Is: "<~"}
_REVERSED = {ast.GtE: "<=", ast.Gt: "<", ast.IsNot: "<~"}
_WORDS = {"true": ("and",), "false": ("or",), "pi": ("pi",), "oo": INFINITY}
_EXACT = {
    "add": sum,
    "mul": math.prod,
    "min": min,
    "max": max,
    "ceil": lambda args: Fraction(math.ceil(*args)),
    "floor": lambda args: Fraction(math.floor(*args)),
}


def parse(text):
    text = re.sub(r"(?<![<>!=])=(?!=)", "==", text.replace("^", "**"))
    # The prefix keeps names such as `lambda` apart from Python's keywords.
    text = re.sub(r"\b(?!and\b|or\b)([A-Za-z]\w*)", r"_\1", text)
    text = text.replace("<~", " is ").replace(">~", " is not ").replace("~", " in ")
    return _convert(ast.parse(text.strip(), mode="eval").body)


def _convert(tree):
    match tree:
        case ast.Constant(value):
            return Fraction(str(value))
        case ast.Name(name):
            return _WORDS.get(name[1:], name[1:])
        case ast.UnaryOp(ast.USub(), operand):
            return ("mul", MINUS_ONE, _convert(operand))
        case ast.BinOp(left, op, right):
            a, b = _convert(left), _convert(right)
            return {
                ast.Add: ("add", a, b),
                ast.Sub: difference(a, b),
                ast.Mult: ("mul", a, b),
                ast.Div: quotient(a, b),
                ast.Pow: ("pow", a, b),
            }[type(op)]
        case ast.Call(ast.Name("_sqrt"), [argument]):
            return ("pow", _convert(argument), Fraction(1, 2))
        case ast.Call(ast.Name("_abs"), [argument]):
            return ("max", _convert(argument), ("mul", MINUS_ONE, _convert(argument)))
        case ast.Call(ast.Name("_binomial"), [top, ast.Constant(k)]):
            factors = (difference(_convert(top), Fraction(i)) for i in range(k))
            return ("mul", Fraction(1, math.factorial(k)), *factors)
        case ast.Call(ast.Name(name), [body, ast.Name(index), *limits]) if name[1:] in RANGED:
            body = substitute(_convert(body), {index[1:]: INDEX})
            return (name[1:], body, *map(_convert, limits))
        case ast.Call(ast.Name(name), arguments):
            return ("log" if name == "_ln" else name[1:], *map(_convert, arguments))
        case ast.BoolOp(op, parts):
            return ("and" if isinstance(op, ast.And) else "or", *map(_convert, parts))
        case ast.Compare(left, ops, rest):
            sides = [_convert(side) for side in (left, *rest)]
            return ("and", *map(_relation, map(type, ops), sides, sides[1:]))
    raise ValueError(ast.dump(tree))


def _relation(op, a, b):
    if op is ast.In:
        return ("and", ("<~", a, b), ("<~", b, a))
    return (_REVERSED[op], b, a) if op in _REVERSED else (_COMPARISONS[op], a, b)


def difference(a, b):
    return ("add", a, ("mul", MINUS_ONE, b))


def quotient(a, b):
    return ("mul", a, ("pow", b, MINUS_ONE))


def signed_terms(relation):
    """The terms of `left - right`."""
    _, left, right = relation
    return [*operands(left, "add"), *(("mul", MINUS_ONE, t) for t in operands(right, "add"))]


def write(node):
    """The plain syntax of `node`, with brackets everywhere."""
    if not isinstance(node, tuple):
        return node if isinstance(node, str) else f"({node})"
    kind, *args = node
    if not args:
        return {"and": "true", "or": "false", "index": "j"}.get(kind, kind)
    if kind in RANGED:
        args.insert(1, INDEX)
    if kind in ("log", "exp", "min", "max", "ceil", "floor", "factorial", *RANGED):
        return f"{kind}({', '.join(map(write, args))})"
    sign = {"add": "+", "mul": "*", "pow": "^"}.get(kind, kind)
    text = f" {sign} ".join(map(write, args))
    return text if kind in RELATIONS or kind == "and" else f"({text})"


def walk(node):
    yield node
    if isinstance(node, tuple):
        for arg in node[1:]:
            yield from walk(arg)


def names(node):
    return {leaf for leaf in walk(node) if isinstance(leaf, str)}


def uses(node, *kinds):
    return any(part[0] in kinds for part in walk(node) if isinstance(part, tuple))


def operands(node, kind):
    return node[1:] if isinstance(node, tuple) and node[0] == kind else (node,)


def substitute(node, values):
    """Put `values` in for names, and do all the arithmetic that is exact."""
    if not isinstance(node, tuple):
        return values.get(node, node) if isinstance(node, str) else node
    kind, args = node[0], [substitute(arg, values) for arg in node[1:]]
    if kind in ("add", "mul", "and", "or"):
        args = [part for arg in args for part in operands(arg, kind)]
    if kind == "mul":
        args = _with_one_exponent(args)
    if all(isinstance(arg, Fraction) for arg in args):
        if kind in _EXACT:
            return _EXACT[kind](args)
        small = kind == "pow" and args[1].denominator == 1 and abs(args[1]) <= 1000
        if small and (args[0] or args[1] >= 0):
            return args[0] ** args[1]
    if kind == "log" and args[0] == 1:
        return Fraction(0)
    # The root of a log keeps its domain, even to the power 0.
    if kind == "pow" and args[1] == 0 and not _is_root_of_log(args[0]):
        return ONE
    return (kind, *args)


def _is_root_of_log(node):
    return uses(node, "log") and node[0] == "pow" and node[2] == Fraction(1, 2)


def _with_one_exponent(factors):
    """n^x*n^(1 - x) as one power, so that the exponents cancel before they are rounded."""
    powers = [f for f in factors if isinstance(f, tuple) and f[0] == "pow" and names(f[2])]
    if len(powers) < 2 or any(f[1] != powers[0][1] or not isinstance(f[1], str) for f in powers):
        return factors
    terms = (term for f in powers for term in operands(f[2], "add"))
    return [*(f for f in factors if f not in powers), ("pow", powers[0][1], ("add", *terms))]


def expanded(node):
    """`node` with its products, squares and cubes multiplied out. 1/(1 - u) is 1 + u/(1 - u)."""
    if not isinstance(node, tuple):
        return node
    kind, args = node[0], [expanded(arg) for arg in node[1:]]
    if kind == "pow" and args[1] == -1:
        first, *others = operands(args[0], "add")
        if first == 1 and len(others) == 1 and MINUS_ONE in operands(others[0], "mul"):
            return ("add", ONE, ("mul", MINUS_ONE, others[0], node))
    if kind == "pow" and args[1] in (2, 3):
        kind, args = "mul", [args[0]] * int(args[1])
    if kind == "mul":
        terms = itertools.product(*(operands(arg, "add") for arg in args))
        return ("add", *(("mul", *factors) for factors in terms))
    return substitute((kind, *args), {})
