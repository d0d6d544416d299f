"""The proof of a derivation in words, written once for all outputs.

For `h^(2*s) + 1/(n*h)` it says: take `h = n^(-1/(2*s+1))`, and both terms have the order of the
rate; and for any h, their geometric mean with the weights `1/(2*s+1)` and `2*s/(2*s+1)` is the
rate. Each inequality is read from a certificate, or is worked out anew by the kernel.

    ground.py      the parameters for which an argument must hold
    view.py        the kernel's monomials and rows as formulas
    expansion.py   the bound as a sum of terms
    operators.py   the estimates of sums, sequence terms and factorials
    upper.py       the tuning, put into the conditions and the bound
    lower.py       that no choice does better
    refutation.py  a refutation read forwards, as the AM-GM inequality
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symrates.certificate.checker import Checker
from symrates.engine.explain.expansion import expansion_of
from symrates.engine.explain.ground import Ground, needed, region_of
from symrates.engine.explain.lower import infeasibility, optimality
from symrates.engine.explain.upper import Substitution
from symrates.kernel.theorem import unbeaten
from symrates.prose import GE, Letters, Paragraph, Words, chain, words
from symrates.results import Case, Derivation, in_problem_symbols

Paragraphs = tuple[Paragraph, ...]


@dataclass(frozen=True)
class Argument:
    """The proof of one case."""

    expansion: Paragraphs = ()
    #: That the tuning attains the rate.
    attained: Paragraphs = ()
    #: That no choice does better, or that none is admissible.
    unbeaten: Paragraphs = ()

    def __iter__(self) -> Iterator[Paragraph]:
        return iter(self.expansion + self.attained + self.unbeaten)


@dataclass(frozen=True)
class Proof:
    """It calls the bound `letters.bound` and, within a case, that case's rate `letters.rate`."""

    letters: Letters
    #: What all cases share.
    opening: Paragraphs
    cases: tuple[Argument, ...]


def proof_of(derivation: Derivation, *, brief: bool = False) -> Proof:
    """With `brief`, nothing is said of why no choice does better."""
    derivation, letters = in_problem_symbols(derivation), Letters.of(derivation.problem)
    certified = tuple(case for case in derivation.cases if case.certificate)
    arguments = [Argument()] * len(derivation.cases)
    if certified:
        checker = Checker.of(replace(derivation, cases=certified))
        arguments = [_argument(checker, case, brief) for case in derivation.cases]
    rated = {a.expansion for a in arguments if a.attained}
    if len(rated) != 1 or any(p.heading for p in next(iter(rated))):
        return Proof(letters, (), tuple(arguments))
    return Proof(letters, rated.pop(), tuple(replace(a, expansion=()) for a in arguments))


def _argument(checker: Checker, case: Case, brief: bool) -> Argument:
    if case.certificate is None:
        return Argument()
    grounds = needed([Ground(checker, case, cell) for cell in case.certificate.cells])
    parts = zip(*(_on(ground, brief) for ground in grounds), strict=True)
    names = ("Upper bound", "Lower bound")[:: 1 if checker.setting.problem.goal == "min" else -1]
    headings = ("", *(names if case.outcome == "rate" else ("", "")))
    return Argument(*(_by_region(grounds, *pair) for pair in zip(parts, headings, strict=True)))


def _on(ground: Ground, brief: bool) -> tuple[Sequence[Paragraph], ...]:
    steps, theorem = ground.steps(), ground.theorem
    if theorem.outcome == "infeasible":
        return (), (), infeasibility(ground, *steps.values())
    expansion = expansion_of(ground)
    lower: list[Paragraph] = []
    if theorem.outcome == "vanishing":
        is_plain = chain(ground.letters.bound, GE, sp.S.Zero)
        lower = [Paragraph(words("As {} for every admissible choice, the infimum is 0.", is_plain))]
    elif theorem.rate is not None and theorem.optimal and not brief:
        statement = unbeaten(ground.setting, theorem.rate, theorem.regime)
        lower = optimality(ground, statement, steps[statement], expansion)
    return expansion.paragraphs, Substitution(ground, steps).paragraphs(expansion), lower


def _by_region(
    grounds: Sequence[Ground], texts: Sequence[Sequence[Paragraph]], name: str
) -> Paragraphs:
    """One text where it serves the whole case, and otherwise each under its own region."""
    groups: dict[Paragraphs, list[Ground]] = {}
    for ground, text in zip(grounds, texts, strict=True):
        groups.setdefault(tuple(text), []).append(ground)
    found: list[Paragraph] = []
    for text, members in groups.items():
        heading: Words = (name + ".",) if name else ()
        if len(groups) > 1:
            heading = words(name + " for {}." if name else "For {}.", region_of(members))
        found += [replace(p, heading=heading) if i == 0 else p for i, p in enumerate(text)]
    return tuple(found)
