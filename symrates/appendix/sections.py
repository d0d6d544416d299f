"""One problem as the templates see it: its results, its proof, its pictures and its labels."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, cast

import sympy as sp

from symrates.appendix.experiments import Experiment, experiments_of
from symrates.appendix.findings import Findings
from symrates.appendix.pictures import Picture, pictures_of
from symrates.appendix.repeats import (
    SharedFormulas,
    SharedInequality,
    definitions,
    shared_formulas,
    shared_inequality,
)
from symrates.appendix.style import Style
from symrates.engine.explain import Argument, Proof, proof_of
from symrates.problem.hidden import hides
from symrates.problem.messages import printable
from symrates.problem.model import Claim, Formula, Problem
from symrates.prose import EQUAL, Chain, chain, length, words
from symrates.render.proof import statements
from symrates.render.proof.latex import Prose
from symrates.results import Case, Gap, Judgement, Tuning, in_own_symbols, in_problem_symbols

if TYPE_CHECKING:
    from symrates.measure.simulation.result import Simulation

#: A denominator with more operations than this is abbreviated.
_LONG = 6
#: The proof of an explicit inequality is printed if it has at most this many symbols.
_LONGEST_CHAIN = 200
#: In a place such as `(drafts/main.tex, line 69)`.
_FOLDER = re.compile(r"(?<=\()[^()]*[/\\](?=[^/\\()]+, line \d)")


@dataclass(frozen=True)
class Section:
    problem: Problem
    cases: tuple[Case, ...]
    gaps: tuple[Gap, ...]
    proof: Proof
    claims: tuple[Judgement, ...]
    simulation: Simulation | None
    #: Names its labels and pictures. No other section has it, in this file or in another.
    key: str
    prose: Prose
    #: The LaTeX of `D = ...`, if a long denominator of the exponents has been given a letter.
    shorthand: str
    #: What an earlier section states too.
    shared_formulas: SharedFormulas | None = None
    shared_inequality: SharedInequality | None = None
    #: The simulations that share its table and figure, its own among them.
    experiment: Experiment | None = None
    #: Under the keys "phases" and "simulation", where there are such.
    pictures: Mapping[str, Picture] = field(default_factory=dict)

    @property
    def new_definitions(self) -> dict[sp.Expr, Formula]:
        known = self.shared_formulas.names if self.shared_formulas else ()
        return {x: formula for x, formula in definitions(self.problem).items() if x not in known}

    @property
    def is_single(self) -> bool:
        """Whether the result needs no distinction of cases."""
        return len(self.cases) == 1 and self.cases[0].when is sp.true

    @property
    def parameters(self) -> list[sp.Symbol]:
        """In the order in which they first appear, which is that of the picture's axes."""
        return sorted(self.problem.parameters, key=lambda x: self.prose.order.index(x.name))

    def choices(self, tuning: Mapping[sp.Expr, Tuning | Formula]) -> list[Chain]:
        return statements.choices(self.problem, tuning)

    def case_stating(self, claim: Claim) -> int | None:
        """The number of a case whose rate and tuning are printed just as the claim's would be."""
        formulas = (*claim.statements.values(), *claim.tuning.values())
        is_qualified = any(hides(self.problem, formula.written) for formula in formulas)
        if [*claim.statements] != ["rate"] or self.is_single or is_qualified:
            return None

        def printed(rate: sp.Expr, tuning: Mapping[sp.Expr, Tuning | Formula]) -> list[str]:
            chains = [chain(rate), *self.choices(tuning)]
            values = (
                replace(c, parts=tuple(getattr(p, "value", p) for p in c.parts)) for c in chains
            )
            return [*map(self.prose.tex, values)]

        own = printed(claim.statements["rate"].value, claim.tuning)
        alike = (n for n, c, _ in self.rated if c.rate and printed(c.rate, c.tuning) == own)
        return next(alike, None)

    @property
    def notes(self) -> list[str]:
        """How the input was read, for the author's eyes: one line each, which names no folder."""
        return [" ".join(printable(_FOLDER.sub("", note)).split()) for note in self.problem.notes]

    @property
    def tuned(self) -> tuple[sp.Expr, ...]:
        return (*self.problem.tune, *self.problem.schedules)

    @property
    def rated(self) -> list[tuple[int, Case, Argument]]:
        """The cases whose order is stated, each with its number. An exact optimum says more."""
        return [
            (number, case, argument)
            for number, case, argument in self.numbered
            if case.certificate and (argument.further or not case.exact)
        ]

    @property
    def sharpened(self) -> list[tuple[int, Case, Argument]]:
        """The cases with an exact optimum or an explicit inequality."""
        return [entry for entry in self.numbered if entry[2].exact or entry[1].explicit]

    @property
    def has_one_inequality(self) -> bool:
        """Whether the same explicit inequality, with the same proof, serves in every case."""
        first, *others = self.numbered
        return not self.gaps and all(
            case.explicit
            and not argument.exact
            and (case.explicit, argument.explicit) == (first[1].explicit, first[2].explicit)
            for _, case, argument in (first, *others)
        )

    @property
    def has_one_proof(self) -> bool:
        """Whether the same few steps prove the explicit inequality of every case."""
        arguments = self.proof.cases
        is_printed = all(self.is_readable(a) and not a.exact for a in arguments)
        return is_printed and len({a.explicit for a in arguments}) == 1

    @property
    def outlined(self) -> list[int]:
        """The cases whose explicit inequality has steps too long to print."""
        return [n for n, _, a in self.sharpened if not (a.exact or self.is_readable(a))]

    @property
    def has_strip(self) -> bool:
        return "phases" in self.pictures and self.pictures["phases"].is_strip

    @property
    def sharp_cases(self) -> list[Case]:
        return [case for case in self.cases if case.sharp and not case.exact]

    @property
    def has_brief_orders(self) -> bool:
        """Whether some case is stated up to constants even in a corollary."""
        return not all(a.exact or self.is_readable(a) for a in self.proof.cases)

    def is_readable(self, argument: Argument) -> bool:
        """Whether the steps of its explicit inequality are few and short enough to print."""
        return bool(argument.explicit) and length(argument.explicit) <= _LONGEST_CHAIN

    @property
    def numbered(self) -> list[tuple[int, Case, Argument]]:
        return list(zip(count(1), self.cases, self.proof.cases, strict=False))

    @property
    def has_ranges(self) -> bool:
        return any(choice.range for case in self.cases for choice in case.tuning.values())


def slug(name: str) -> str:
    """A name that is safe in a label and in a file name. Different names stay different."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:40]
    if safe == name:
        return safe
    return f"{safe}-{zlib.crc32(name.encode(errors='replace')):08x}".lstrip("-")


def sections_of(
    findings: Sequence[Findings], prefix: str, figures: bool, style: Style
) -> list[Section]:
    names = [slug(found.derivation.problem.name or "bound") for found in findings]
    sections: list[Section] = []
    for i, (found, name) in enumerate(zip(findings, names, strict=True), 1):
        section = _section(found, f"{prefix}-{name}" + f"-{i}" * (names.count(name) > 1), style)
        # A corollary stands by itself.
        earlier = () if style.brief else sections
        formulas, inequality = (
            shared_formulas(section, earlier),
            shared_inequality(section, earlier),
        )
        sections.append(replace(section, shared_formulas=formulas, shared_inequality=inequality))
    experiments = experiments_of(sections, style)
    sections = [replace(s, experiment=experiments.get(s.key)) for s in sections]
    if style.brief or not figures:
        return sections
    return [
        replace(s, pictures=dict(pictures_of(s, found.derivation, style, is_alone=len(names) == 1)))
        for s, found in zip(sections, findings, strict=True)
    ]


def _section(findings: Findings, key: str, style: Style) -> Section:
    problem, simulation = findings.derivation.problem, findings.simulation
    derivation = in_problem_symbols(findings.derivation)
    prose = cast(Prose, Prose.of(problem))
    prose.width = style.formula_width
    proof = proof_of(findings.derivation, brief=style.brief)
    denominator = _long_denominator(derivation.cases)
    # The definition is set before the abbreviation takes effect.
    shorthand = ""
    if denominator is not None:
        shorthand = prose.words(words("{}.", chain(proof.letters.denominator, EQUAL, denominator)))
        prose.abbreviation = proof.letters.denominator, denominator
    return Section(
        problem=problem,
        cases=derivation.cases,
        gaps=derivation.gaps,
        proof=proof,
        shorthand=shorthand,
        claims=in_own_symbols(findings.claims, {y: x for x, y in problem.own_symbols.items()}),
        simulation=simulation,
        key=key,
        prose=prose,
    )


def _long_denominator(cases: Sequence[Case]) -> sp.Expr | None:
    powers = (power for case in cases if case.rate for power in case.rate.atoms(sp.Pow))
    sums = {power.base for power in powers if power.base.is_Add and power.exp == -1}
    return max((s for s in sums if sp.count_ops(s) > _LONG), key=sp.default_sort_key, default=None)
