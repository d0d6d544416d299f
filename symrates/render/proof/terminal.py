"""A proof as text, with its formulas in the plain syntax."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator

import sympy as sp

from symrates.engine.explain import Proof, proof_of
from symrates.problem.model import Formula, Problem
from symrates.problem.plain import plain
from symrates.prose import (
    ABOUT,
    ALIKE,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    FAR_ABOVE,
    FAR_BELOW,
    TENDS,
    Chain,
    Display,
    Letters,
    Lines,
    Paragraph,
    Piece,
    Powers,
    Quantity,
    Total,
    Words,
    chain,
    limit,
    words,
)
from symrates.render.page import Math, spell
from symrates.render.proof.statements import exact_optimum, inequality
from symrates.render.wording import outcome_of, stated
from symrates.results import Case, Derivation, in_problem_symbols

_SIGNS = {
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    ALIKE: "≍",
    AT_MOST: "≲",
    AT_LEAST: "≳",
    FAR_BELOW: "≪",
    FAR_ABOVE: "≫",
    TENDS: "→",
    ABOUT: "≈",
}
_INDENT = "    "
#: Holds a formula together while its paragraph is folded.
_TIE = "\N{NO-BREAK SPACE}"


def proof_text(derivation: Derivation, *, greek: bool = True, width: int = 100) -> str:
    """The proof of every case. Without `greek` it is ASCII."""
    opening, cases = _paragraphs(derivation)
    paragraphs = [*opening, *(paragraph for case in cases for paragraph in case)]
    return _Writer(greek, width).text(paragraphs) if cases else ""


def case_proofs(derivation: Derivation) -> list[str]:
    """For each case, a proof in ASCII that stands alone."""
    opening, cases = _paragraphs(derivation)
    return [_Writer(False, 100).text(opening + case) for case in cases]


def _paragraphs(derivation: Derivation) -> tuple[list[Paragraph], list[list[Paragraph]]]:
    problem, proof = derivation.problem, proof_of(derivation)
    cases = []
    for case, argument in zip(in_problem_symbols(derivation).cases, proof.cases, strict=True):
        where = words("Case {}:", case.when) if case.when is not sp.true else ("Claim:",)
        parts = [
            (_claim(case, problem, proof.letters), tuple(argument)),
            (exact_optimum(problem, case, proof.letters) if argument.exact else (), argument.exact),
            (inequality(problem, case, proof.letters) if case.explicit else (), argument.explicit),
        ]
        cases.append(
            [p for claim, text in parts if text for p in (Paragraph((*where, " ", *claim)), *text)]
        )
    has_orders = any(tuple(argument) for argument in proof.cases)
    return [_legend(problem, proof, has_orders), *proof.opening], cases


def _legend(problem: Problem, proof: Proof, has_orders: bool) -> Paragraph:
    if not has_orders:
        return Paragraph(words("Call the bound {}.", proof.letters.bound), ("Proof.",))
    f, g = sp.symbols("f g")
    text = words(
        "Call the bound {}. Write {} if f/g is bounded, {} if g/f is too, and {} if f/g tends to 0",
        proof.letters.bound,
        *(chain(f, relation, g) for relation in (AT_MOST, ALIKE, FAR_BELOW)),
    )
    text += words(", as {}.", tends) if (tends := limit(problem)) else (".",)
    if problem.require:
        text += (" A choice is admissible if it meets the conditions.",)
    if problem.up_to_logs:
        text += (" The logs that the bound hides are left out, so all holds up to such factors.",)
    return Paragraph(text, ("Proof.",))


def _claim(case: Case, problem: Problem, letters: Letters) -> Words:
    if case.rate is None:
        return (f"{outcome_of(case, problem)}.",)
    text = (
        "the rate is {}."
        if case.optimal
        else "the tuning reaches the rate {}, which may not be the best."
    )
    return words(text, chain(letters.rate, EQUAL, case.rate))


class _Writer:
    def __init__(self, greek: bool, width: int) -> None:
        self._greek, self._width = greek, width

    def text(self, paragraphs: Iterable[Paragraph]) -> str:
        return "\n\n".join("\n".join(self._lines(paragraph)) for paragraph in paragraphs)

    def _lines(self, paragraph: Paragraph) -> Iterator[str]:
        run: list[Piece] = [*paragraph.heading, " "]
        for piece in paragraph.text:
            if isinstance(piece, Display | Lines):
                yield from self._folded(run)
                yield from (_INDENT + line for line in self._displayed(piece))
                run = []
            else:
                run.append(piece)
        yield from self._folded(run)

    def _folded(self, run: Iterable[Piece]) -> list[str]:
        text = re.sub(f"{_TIE}(and|or){_TIE}", r" \1 ", self._inline(run, _TIE)).strip()
        lines = textwrap.wrap(text, self._width, break_long_words=False, break_on_hyphens=False)
        return [line.replace(_TIE, " ") for line in lines]

    def _inline(self, run: Iterable[Piece], space: str = " ") -> str:
        return "".join(
            (piece if self._greek else piece.replace("–", "-"))
            if isinstance(piece, str)
            else " ".join(self._parts(piece)).replace(" ", space)
            for piece in run
        )

    def _displayed(self, block: Display | Lines) -> list[str]:
        if isinstance(block, Lines):
            rows = [(self._inline([line]), self._inline(remark)) for line, remark in block.rows]
            column = max(len(line) for line, _ in rows)
            lines = [f"{line:{column}}   {remark}".rstrip() for line, remark in rows]
        else:
            lines = self._packed(block.math)
        return [*lines[:-1], lines[-1] + block.end]

    def _packed(self, math: Quantity | Chain) -> list[str]:
        """A long chain breaks before a relation, and a long sum before a term."""
        lines: list[str] = []
        for part in self._parts(math):
            is_bare = len(lines) == 1 and " " not in lines[0]
            if is_bare or (lines and len(_INDENT + lines[-1] + part) < self._width - 1):
                lines[-1] += f" {part}"
            else:
                lines.append("  " * bool(lines) + part)
        return lines

    def _parts(self, math: Piece) -> list[str]:
        if isinstance(math, Chain):
            parts = self._parts(math.parts[0])
            for relation, part in zip(math.relations, math.parts[1:], strict=True):
                first, *rest = self._parts(part)
                sign = _SIGNS.get(relation, relation) if self._greek else relation
                parts += [f"{sign} {first}", *rest]
            return parts
        if isinstance(math, Total):
            first, *rest = map(self._formula, math.terms)
            return [first, *(f"- {x[1:]}" if x.startswith("-") else f"+ {x}" for x in rest)]
        if isinstance(math, Powers):
            return [" * ".join(self._power(*factor) for factor in math.factors)]
        return [self._formula(math)]

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        lower, upper = self._formula(base), self._formula(exponent)
        if exponent == 1:
            return f"({lower})" if base.is_Add else lower
        return f"{lower if base.is_Symbol else f'({lower})'}^({upper})"

    def _formula(self, formula: sp.Basic | Formula) -> str:
        text = stated(formula) if isinstance(formula, Formula) else plain(formula, written=False)
        return "∞" if self._greek and text == "oo" else spell([Math(text)], self._greek)
