r"""Formulas and conditions in LaTeX, as a mathematician writes them.

    notation = Notation.of(problem)
    notation.math(case.rate)                  # \ell^{-\frac{2rp}{2rp+1}}
    notation.math(problem.bound)              # a Formula keeps the user's order and names
    notation.display(problem.bound, "B =")    # an environment, broken to fit the page

The output needs amsmath and amssymb only, and the LaTeX reader reads it back. For users' text,
see `text.escape`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp

from symrates.problem.model import Formula, Problem
from symrates.problem.own_latex import checked_latex
from symrates.render.latex.layout import Arranged, AsWritten, Node
from symrates.render.latex.lines import broken
from symrates.render.latex.symbols import symbol_latex
from symrates.render.latex.typeset import Style, Typesetter

#: The em that a formula may take in the `article` class at any size, beside an equation number.
LINE_WIDTH = 30.0
_LINES_KEPT_TOGETHER = 6


class Notation:
    """The symbols of one problem: their order, and how each is typeset.

    Its methods take a Formula, which is printed as written, or an evaluated SymPy expression or
    condition, which is arranged. Wrap a part of a written tree as `Formula(part, part)`.
    """

    def __init__(self, order: Sequence[str] = (), own: Mapping[str, str] | None = None) -> None:
        """`order` lists names; `own` gives some their own LaTeX, or raises InputError."""
        self.order = tuple(order)
        self._names = frozenset(order)
        self._own = {name: checked_latex(name, tex) for name, tex in (own or {}).items()}
        self._written = AsWritten(self.symbol)
        self._arranged = Arranged(self.symbol, order)
        self._typesetter = Typesetter(self._names)

    @classmethod
    def of(cls, problem: Problem) -> Notation:
        """Constants come first in a product, then the other symbols as they first appear."""
        formulas = [problem.bound, *(formula for _, formula in problem.formulas())]
        seen: dict[sp.Symbol, None] = {}
        for formula in formulas:
            _collect(formula.written, problem, seen)
        seen |= dict.fromkeys(problem.parameters)  # `--set` may bring in new ones
        symbols = sorted(seen, key=lambda symbol: symbol not in problem.constants)
        # Results are in the caller's own SymPy symbols, whose names may not be plain ones.
        theirs = {ours: own.name for ours, own in problem.own_symbols.items()}
        order = [name for x in symbols for name in (x.name, theirs.get(x, x.name))]
        notation = cls(order, problem.latex)
        for ours, name in theirs.items():
            notation._own.setdefault(name, notation.symbol(ours.name))
        return notation

    def symbol(self, name: str) -> str:
        return self._own.get(name) or symbol_latex(name, self._names)

    def math(self, formula: Formula | sp.Basic, *, inline: bool = False) -> str:
        """Unbroken LaTeX without dollar signs. `inline` puts a slash in simple fractions."""
        return self._typesetter.tex(self._node(formula), Style.INLINE if inline else Style.DISPLAY)

    def lines(
        self, formula: Formula | sp.Basic, lead: str = "", *, width: float = LINE_WIDTH
    ) -> list[str]:
        r"""The formula after the LaTeX `lead`, in lines that fit `width` em.

        Each is balanced LaTeX. All but the first leave room for a `\quad` before them.
        """
        return broken(self._node(formula), self._typesetter, width, lead)

    def display(
        self,
        formula: Formula | sp.Basic,
        lead: str = "",
        end: str = "",
        *,
        label: str = "",
        width: float = LINE_WIDTH,
    ) -> str:
        """A displayed equation: `lead`, the formula, the punctuation `end`. `label` numbers it."""
        lines = self.lines(formula, lead, width=width)
        lines[-1] += end + (rf" \label{{{label}}}" if label else "")
        body, environment = lines[0], "equation"
        if len(lines) > 1:
            may_break = r" \displaybreak[0]" * (len(lines) > _LINES_KEPT_TOGETHER)
            separator = r" \notag" * bool(label) + may_break + " \\\\\n  &\\quad "
            body, environment = "&" + separator.join(lines), "align"
        environment += "" if label else "*"
        return f"\\begin{{{environment}}}\n  {body}\n\\end{{{environment}}}"

    def _node(self, formula: Formula | sp.Basic) -> Node:
        if isinstance(formula, Formula):
            return self._written.node(formula.written)
        return self._arranged.node(formula)


def latex(formula: Formula | sp.Basic, order: Sequence[str] = ()) -> str:
    """One formula in LaTeX, with its symbols in the order of these names."""
    return Notation(order).math(formula)


def _collect(tree: sp.Basic, problem: Problem, seen: dict[sp.Symbol, None]) -> None:
    """Add symbols in reading order, with each `define` name followed by what it stands for."""
    if tree.is_Symbol and tree not in seen:
        seen[tree] = None
        if tree in problem.define:
            _collect(problem.define[tree].written, problem, seen)
    for argument in tree.args:
        _collect(argument, problem, seen)
