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
    ALIKE,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    FAR_ABOVE,
    FAR_BELOW,
    TENDS,
    Chain,
    Display,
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
from symrates.render.wording import OUTCOMES, stated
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
}
_INDENT = "    "
#: Holds a formula together while its paragraph is folded.
_TIE = "\N{NO-BREAK SPACE}"


def proof_text(derivation: Derivation, *, greek: bool = True, width: int = 100) -> str:
    """The proof of every case. Without `greek` it is ASCII."""
    proof, writer = proof_of(derivation), _Writer(greek, width)
    if not proof.cases:
        return ""
    paragraphs = [_legend(derivation.problem, proof), *proof.opening]
    for case, argument in zip(in_problem_symbols(derivation).cases, proof.cases, strict=True):
        paragraphs += [_claim(case, proof), *argument]
    return writer.text(paragraphs)


def case_proofs(derivation: Derivation) -> list[str]:
    """For each case, a proof in ASCII that stands alone."""
    proof, writer = proof_of(derivation), _Writer(False, 100)
    opening = [_legend(derivation.problem, proof), *proof.opening]
    return [
        writer.text([*opening, _claim(case, proof), *argument])
        for case, argument in zip(in_problem_symbols(derivation).cases, proof.cases, strict=True)
    ]


def _legend(problem: Problem, proof: Proof) -> Paragraph:
    f, g = sp.symbols("f g")
    text = words(
        "Call the bound {}. Write {} if f/g is bounded, {} if g/f is too, and {} if f/g tends to 0",
        proof.letters.bound,
        *(chain(f, relation, g) for relation in (AT_MOST, ALIKE, FAR_BELOW)),
    )
    tends = limit(problem)
    return Paragraph(text + (words(", as {}.", tends) if tends else (".",)), ("Proof.",))


def _claim(case: Case, proof: Proof) -> Paragraph:
    claim: Words = (f"{OUTCOMES[case.outcome]}.",) if case.rate is None else ()
    claim = claim or words("the rate is {}.", chain(proof.letters.rate, EQUAL, case.rate))
    if case.up_to_constants:
        claim += (" Conditions are read up to constant factors.",)
    if case.when is sp.true:
        return Paragraph(words("Claim: {}", claim))
    return Paragraph(words("Case {}: {}", case.when, claim))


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
            return ["+ " * bool(i) + self._formula(term) for i, term in enumerate(math.terms)]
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
        return spell([Math(text)], self._greek)
