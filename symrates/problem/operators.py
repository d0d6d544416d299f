"""The operators of a formula: the nodes that SymPy lacks, and one table of how each is written.

The readers and the printers look an operator up in `OPERATORS`. evaluate.py gives it a value.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import sympy as sp
from sympy.core.relational import Relational


class Index(sp.Symbol):
    """The variable of a sum or a function. It differs from a Symbol of the same name."""

    __slots__ = ()


class UpToConstant(Relational):
    """A comparison that holds up to a constant factor. It never evaluates, even on numbers."""

    __slots__ = ()

    def __new__(cls, lhs: Any, rhs: Any, **options: Any) -> UpToConstant:
        return sp.Basic.__new__(cls, sp.sympify(lhs, strict=True), sp.sympify(rhs, strict=True))

    @property
    def reversed(self) -> Relational:
        return RELATIONS[MIRRORED[self.rel_op]](self.rhs, self.lhs)

    @property
    def canonical(self) -> Relational:
        return self

    @property
    def negated(self) -> Relational:
        return _Denial(*self.args)

    def _eval_simplify(self, **options: Any) -> Relational:
        return self

    def _latex(self, printer: Any) -> str:
        return f" {RELATION_LATEX[self.rel_op]} ".join(map(printer._print, self.args))


class Lesssim(UpToConstant):
    rel_op = "<~"


class Gtrsim(UpToConstant):
    rel_op = ">~"


class Asymp(UpToConstant):
    rel_op = "~"


class _Denial(UpToConstant):
    """SymPy's And and Or look for each comparison's negation. This one matches nothing."""

    rel_op = "!~"


class _Inert(sp.Expr):
    """A node that SymPy leaves as it is."""

    is_commutative = True

    def __new__(cls, *args: Any, **options: Any) -> _Inert:
        return sp.Expr.__new__(cls, *(sp.sympify(arg, strict=True) for arg in args))

    # SymPy's printers go by the name of a class, and would take Sum and Integral for their own.
    def _sympystr(self, printer: Any) -> Any:
        return printer._print(sp.Function(BY_HEAD[self.func].name)(*shown_arguments(self)))

    _latex = _pretty = _sympystr


class Ranged(_Inert):
    """`body` as `index` runs from `low` to `high`. A limit may be infinite."""

    #: Whether the index takes whole values only.
    is_discrete: ClassVar[bool] = False

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def index(self) -> Index:
        return self.args[1]

    @property
    def low(self) -> sp.Expr:
        return self.args[2]

    @property
    def high(self) -> sp.Expr:
        return self.args[3]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        inside = self.body.free_symbols - {self.index}
        return inside | self.low.free_symbols | self.high.free_symbols


class Sum(Ranged):
    is_discrete = True

    @property
    def has_positive_terms(self) -> bool:
        """By its form, at every index from the lower limit on."""
        index = self.low + sp.Dummy(nonnegative=True)
        return bool(self.body.xreplace({self.index: index}).is_positive)


class Prod(Ranged):
    is_discrete = True


class Integral(Ranged):
    pass


class Sup(Ranged):
    pass


class Inf(Ranged):
    pass


class BigO(_Inert):
    """`O(body)`, whose value is `constant*body`. hidden.py chooses the constant."""

    def __new__(cls, body: Any, constant: Any = 1, **options: Any) -> BigO:
        return super().__new__(cls, body, constant)

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def constant(self) -> sp.Expr:
        return self.args[1]


class BigTheta(BigO):
    pass


class BigOmega(BigO):
    pass


class SoftO(BigO):
    """`O(body)` up to factors that are powers of logs."""


class Polylog(_Inert):
    """Some power of the logs of its arguments. Its value is 1."""


@dataclass(frozen=True)
class Operator:
    #: Its name in the plain syntax.
    name: str
    head: type
    #: Its arguments, as an error message shows them. A final "..." allows more.
    arguments: str
    #: The command that typesets it, or the two signs that enclose its argument.
    latex: str | tuple[str, str]

    def takes(self, count: int) -> bool:
        *names, last = self.arguments.split(", ")
        return count >= len(names) if last == "..." else count == len(names) + 1


_RANGE = "body, index, low, high"
OPERATORS = (
    Operator("log", sp.log, "x", r"\log"),
    Operator("exp", sp.exp, "x", r"\exp"),
    Operator("min", sp.Min, "a, b, ...", r"\min"),
    Operator("max", sp.Max, "a, b, ...", r"\max"),
    Operator("ceil", sp.ceiling, "x", (r"\lceil", r"\rceil")),
    Operator("floor", sp.floor, "x", (r"\lfloor", r"\rfloor")),
    Operator("abs", sp.Abs, "x", (r"\lvert", r"\rvert")),
    Operator("factorial", sp.factorial, "n", "!"),
    Operator("binomial", sp.binomial, "n, k", r"\binom"),
    Operator("sum", Sum, _RANGE, r"\sum"),
    Operator("prod", Prod, _RANGE, r"\prod"),
    Operator("integral", Integral, _RANGE, r"\int"),
    Operator("sup", Sup, _RANGE, r"\sup"),
    Operator("inf", Inf, _RANGE, r"\inf"),
    Operator("O", BigO, "x", "O"),
    Operator("Theta", BigTheta, "x", r"\Theta"),
    Operator("Omega", BigOmega, "x", r"\Omega"),
    Operator("softO", SoftO, "x", r"\tilde{O}"),
    Operator("polylog", Polylog, "n, ...", r"\operatorname{polylog}"),
)
BY_NAME = {operator.name: operator for operator in OPERATORS}
BY_HEAD = {operator.head: operator for operator in OPERATORS}

#: Each `rel_op`: its class, how it reads from right to left, and its LaTeX.
_RELATIONS = {
    "<": (sp.Lt, ">", "<"),
    "<=": (sp.Le, ">=", r"\le"),
    ">": (sp.Gt, "<", ">"),
    ">=": (sp.Ge, "<=", r"\ge"),
    "==": (sp.Eq, "==", "="),
    "!=": (sp.Ne, "!=", r"\ne"),
    "<~": (Lesssim, ">~", r"\lesssim"),
    ">~": (Gtrsim, "<~", r"\gtrsim"),
    "~": (Asymp, "~", r"\asymp"),
}
RELATIONS = {sign: row[0] for sign, row in _RELATIONS.items()}
MIRRORED = {sign: row[1] for sign, row in _RELATIONS.items()}
RELATION_LATEX = {sign: row[2] for sign, row in _RELATIONS.items()}


def shown_arguments(tree: sp.Basic) -> tuple[sp.Basic, ...]:
    """The arguments that a reader sees: all but the constant of an `O`."""
    return tree.args[:1] if isinstance(tree, BigO) else tree.args
