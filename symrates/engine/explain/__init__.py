"""The proof of a derivation in words, written once for all outputs.

For `h^(2*s) + 1/(n*h)` it says: take `h = n^(-1/(2*s+1))`, and both terms have the order of the
rate; and for any h, their geometric mean with the weights `1/(2*s+1)` and `2*s/(2*s+1)` is the
rate. Each inequality is read from a certificate, or is worked out anew by the kernel.

    ground.py      the parameters for which an argument must hold
    view.py        the kernel's monomials and rows as formulas
    expansion.py   the bound as a sum of terms
    operators.py   the estimates of sums, sequence terms and factorials
    sums.py        the method behind the order of a sum; sequences/ has the inductions
    upper.py       the tuning, put into the conditions and the bound
    lower.py       that no choice does better
    thresholds.py  the same with logs and exponentials, by monotonicity
    refutation.py  a refutation read forwards, as the AM-GM inequality
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symrates.certificate.checker import Checker
from symrates.engine.exact import words as on_exact
from symrates.engine.explain.expansion import expansion_of
from symrates.engine.explain.ground import Ground, needed, region_of
from symrates.engine.explain.lower import infeasibility, optimality
from symrates.engine.explain.operators import vanishing
from symrates.engine.explain.sequences.reductions import reduction
from symrates.engine.explain.upper import Substitution
from symrates.engine.explicit import words as on_explicit
from symrates.kernel.theorem import unbeaten
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts
from symrates.prose import ALIKE, EQUAL, GE, Letters, Paragraph, Words, chain, listed, words
from symrates.results import Case, Derivation, in_own_symbols, in_problem_symbols

Paragraphs = tuple[Paragraph, ...]


@dataclass(frozen=True)
class Argument:
    """The proof of one case."""

    expansion: Paragraphs = ()
    #: That the tuning attains the rate.
    attained: Paragraphs = ()
    #: That no choice does better, or that none is admissible.
    unbeaten: Paragraphs = ()
    #: A cost, a complexity or an excess is the rate of another problem.
    further: tuple[Aside, ...] = ()
    #: The inequality with all its constants. The first paragraph proves the tuning's side of it.
    explicit: Paragraphs = ()
    exact: Paragraphs = ()

    def __iter__(self) -> Iterator[Paragraph]:
        """All that is said of orders."""
        asides = (paragraph for aside in self.further for paragraph in aside.paragraphs)
        return iter((*self.expansion, *self.attained, *self.unbeaten, *asides))


@dataclass(frozen=True)
class Proof:
    """It calls the bound `letters.bound` and, within a case, that case's rate `letters.rate`."""

    letters: Letters
    #: What all cases share.
    opening: Paragraphs
    cases: tuple[Argument, ...]


@dataclass(frozen=True)
class Aside:
    """Another problem with a single case, and its proof."""

    question: str
    derivation: Derivation
    proof: Proof
    statement: Words

    @property
    def paragraphs(self) -> Paragraphs:
        heading = Paragraph(self.statement, (f"The {self.question}.",))
        return (heading, *self.proof.opening, *self.proof.cases[0])


def proof_of(
    derivation: Derivation, letters: Letters | None = None, *, brief: bool = False
) -> Proof:
    """With `brief`, it shows only that the tuning attains the rate."""
    derivation, problem = in_problem_symbols(derivation), derivation.problem
    letters = letters or Letters.of(problem)
    certified = tuple(case for case in derivation.cases if case.certificate)
    checker = Checker.of(replace(derivation, cases=certified)) if certified else None
    arguments = []
    for case in derivation.cases:
        argument = Argument()
        # The order of an exact optimum needs no argument of its own.
        if checker and case.certificate and (case.certificate.further or not case.exact):
            argument = _argument(checker, letters, case.as_certified(), brief)
        if case.exact or not case.certificate:
            argument = replace(argument, exact=tuple(on_exact.paragraphs(problem, case)))
        explicit = on_explicit.paragraphs(problem, case, _reduced(problem, case), brief=brief)
        arguments.append(replace(argument, explicit=tuple(explicit)))
    pairs = zip(derivation.cases, arguments, strict=True)
    shared = {a.expansion for case, a in pairs if tuple(a) and case.outcome != "infeasible"}
    if (
        len(shared) != 1
        or not any(a.attained for a in arguments)
        or any(paragraph.heading for paragraph in next(iter(shared)))
    ):
        return Proof(letters, (), tuple(arguments))
    return Proof(letters, shared.pop(), tuple(replace(a, expansion=()) for a in arguments))


def _reduced(problem: Problem, case: Case) -> Words:
    """What the closed forms of an explicit inequality take for granted."""
    forms = case.explicit.proof.inner if case.explicit else ()
    return reduction(problem, [form.node for form in forms], above=True, below=False)


def _argument(checker: Checker, letters: Letters, case: Case, brief: bool) -> Argument:
    assert case.certificate is not None
    problem = checker.setting.problem
    grounds = needed([Ground(checker, letters, case, cell) for cell in case.certificate.cells])
    parts = zip(*(_on(ground, brief) for ground in grounds), strict=True)
    names = ("Upper bound", "Lower bound")[:: 1 if problem.goal == "min" else -1]
    headings = ("", *(names if case.outcome == "rate" and not brief else ("", "")))
    expansion, attained, unbeaten = map(partial(_by_region, grounds), parts, headings)
    further = (
        _aside(problem, letters, question, when, other)
        for question, when, other in (() if brief else case.certificate.further)
    )
    return Argument(expansion, attained, unbeaten, tuple(further))


def _aside(
    problem: Problem, outer: Letters, question: str, when: sp.Basic, derivation: Derivation
) -> Aside:
    other, (case,) = derivation.problem, derivation.cases
    letters = Letters.of(other, outer.bound, outer.rate, *problem.symbols.values())
    known = {c for f in problem.assume for c in conjuncts(f.value)} | {*conjuncts(when)}
    new = [f for f in other.assume if not known >= {*conjuncts(f.value)}]
    large = problem.large_constant
    assumed = [
        words("{} for a large constant {}", f.value, large) if f.value.has(large) else f
        for f in new
    ]
    assumed += [case.when] * (case.when is not sp.true)
    added = [formula for formula in other.require if formula not in problem.require]
    text = words(
        "We now {} {} over {}",
        "minimise" if other.goal == "min" else "maximise",
        chain(letters.bound, EQUAL, other.bound),
        listed((*other.tune, *other.schedules)),
    )
    if added:
        also = "also " * (len(added) < len(other.require))
        text += words(", and call a choice admissible if {}{}", also, listed(added))
    opening = words("If {}, the", listed(assumed)) if assumed else "The"
    text += words(". {} optimum has the order {}.", opening, chain(letters.rate, EQUAL, case.rate))
    if question == "exponent" and case.sharp:
        text += words(
            " Its sharp constant is {}, as the weighted AM–GM inequality shows for the leading "
            "terms. This gives the exponent, since the logarithm of a sum exceeds the largest "
            "logarithm of its terms by a bounded amount.",
            case.sharp.rate,
        )
    # Its large constant must not take the name of a symbol that only the first problem has.
    names = {other.large_constant: large}
    return Aside(question, derivation, in_own_symbols(proof_of(derivation, letters), names), text)


def _on(ground: Ground, brief: bool) -> tuple[Sequence[Paragraph], ...]:
    steps, theorem = ground.steps(), ground.theorem
    if theorem.outcome == "infeasible":
        return (), (), infeasibility(ground, *steps.values())
    if theorem.outcome == "vanishing" and not theorem.tuning:
        return vanishing(ground), (), ()
    expansion = expansion_of(ground)
    if expansion.terms == (theorem.rate,) and not (theorem.tuning or expansion.given):
        alike = chain(ground.letters.bound, ALIKE, ground.letters.rate)
        return (*expansion.paragraphs, Paragraph(words("so {}.", alike))), (), ()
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
