"""The proof of a derivation in words, made from its certificates and written once for all outputs.

For `h^(2*s) + 1/(n*h)` it says: take `h = n^(-1/(2*s+1))`, and both terms have the order of the
rate; and for any h, their geometric mean with the weights `1/(2*s+1)` and `2*s/(2*s+1)` is the
rate. `terminal` and `latex` set the result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symrates.certificate import Cell, Witness
from symrates.engine.own_symbols import in_own_symbols
from symrates.prose import Paragraph, Words, capitalised, words
from symrates.render.proof.lower import lower_bound
from symrates.render.proof.signs import CaseSigns
from symrates.render.proof.terms import Letters, Vocabulary
from symrates.render.proof.uniform import uniform_substitution
from symrates.render.proof.upper import substitution
from symrates.results import Case, Derivation


@dataclass(frozen=True)
class Proof:
    """It calls the bound `letters.bound` and, within a case, that case's rate `letters.rate`."""

    letters: Letters
    #: What all cases share.
    opening: tuple[Paragraph, ...]
    #: The argument for each case of the derivation.
    cases: tuple[tuple[Paragraph, ...], ...]


def in_problem_symbols(derivation: Derivation) -> Derivation:
    """Cases come in the caller's own SymPy symbols, and certificates in the problem's."""
    own = derivation.problem.own_symbols
    return in_own_symbols(derivation, {theirs: ours for ours, theirs in own.items()})


def proof_of(derivation: Derivation) -> Proof:
    problem, cases = derivation.problem, in_problem_symbols(derivation).cases
    certificates = [case.certificate for case in cases if case.certificate]
    if not certificates:
        return Proof(Letters.of(problem), (), ())
    vocabulary = Vocabulary(problem, certificates)
    arguments = [
        _Argument(vocabulary, case, CaseSigns(certificate))
        for case, certificate in zip(cases, certificates, strict=True)
    ]
    expansions = {argument.expansion(cell) for argument in arguments for cell in argument.cells}
    shared = expansions.pop() if len(expansions) == 1 else ()
    return Proof(
        vocabulary.letters,
        (Paragraph(capitalised(shared)),) if shared else (),
        tuple(tuple(argument.paragraphs(expand=not shared)) for argument in arguments),
    )


class _Argument:
    def __init__(self, vocabulary: Vocabulary, case: Case, signs: CaseSigns) -> None:
        self._vocabulary, self._case, self._signs = vocabulary, case, signs
        self.cells = signs.needed_cells()

    def expansion(self, cell: Cell) -> Words:
        """Empty where the terms depend on the range of the tuning, which the argument then says."""
        return self._vocabulary.expansion(cell.programs[0]) if len(cell.programs) == 1 else ()

    def _upper(self, cell: Cell) -> Words:
        if cell.upper is None:
            return ()
        if isinstance(cell.upper, Witness):
            return substitution(self._vocabulary, self._signs, self._case, cell, cell.upper)
        return uniform_substitution(self._vocabulary, self._case, cell, cell.upper)

    def _lower(self, cell: Cell) -> Words:
        return lower_bound(self._vocabulary, cell) if cell.lower else ()

    def paragraphs(self, expand: bool) -> Iterator[Paragraph]:
        if expand:
            for where, text in self._by_region(self.expansion):
                yield Paragraph(
                    capitalised(text if where is sp.true else words("If {}, {}", where, text))
                )
        has_rate = self._case.outcome == "rate"
        for name, write in (("Upper bound", self._upper), ("Lower bound", self._lower)):
            for where, text in self._by_region(write):
                heading: Words = (name + ".",) * has_rate
                if where is not sp.true:
                    heading = words(name + " for {}." if has_rate else "For {}.", where)
                yield Paragraph(text, heading)

    def _by_region(self, write: Callable[[Cell], Words]) -> Sequence[tuple[sp.Basic, Words]]:
        """One text where it serves the whole case, and otherwise each with its own region."""
        groups: dict[Words, list[Cell]] = {}
        for cell in self.cells:
            groups.setdefault(write(cell), []).append(cell)
        return [
            (self._signs.within_case(cells) if len(groups) > 1 else sp.true, text)
            for text, cells in groups.items()
            if text
        ]
