"""One problem as the templates see it: its results, its proof, its pictures and its labels."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

import sympy as sp

import symrates
from symrates.appendix.findings import Findings
from symrates.engine.own_symbols import in_own_symbols
from symrates.problem.model import Problem
from symrates.render.proof import Proof, in_problem_symbols, proof_of
from symrates.render.proof_latex import Prose
from symrates.results import Case, Gap, Judgement

if TYPE_CHECKING:
    from symrates.measure.simulation.result import Simulation


@dataclass(frozen=True)
class Picture:
    name: str
    data: bytes


@dataclass(frozen=True)
class Section:
    problem: Problem
    cases: tuple[Case, ...]
    gaps: tuple[Gap, ...]
    proof: Proof
    claims: tuple[Judgement, ...]
    simulation: Simulation | None
    #: Under the keys "phases" and "simulation", where there are such.
    pictures: Mapping[str, Picture]
    #: Names its labels and pictures. No other section has it, in this file or in another.
    key: str
    prose: Prose

    @property
    def is_single(self) -> bool:
        """Whether the result needs no distinction of cases."""
        return len(self.cases) == 1 and self.cases[0].when is sp.true

    @property
    def parameters(self) -> list[sp.Symbol]:
        """In the order in which they first appear, which is that of the picture's axes."""
        return sorted(self.problem.parameters, key=lambda x: self.prose.order.index(x.name))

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
    findings: Sequence[Findings], prefix: str, figures: bool, width: float
) -> list[Section]:
    names = [slug(found.derivation.problem.name or "bound") for found in findings]
    return [
        _section(found, f"{prefix}-{name}" + f"-{i}" * (names.count(name) > 1), figures, width)
        for i, (found, name) in enumerate(zip(findings, names, strict=True), 1)
    ]


def _section(findings: Findings, key: str, figures: bool, width: float) -> Section:
    problem, simulation = findings.derivation.problem, findings.simulation
    derivation = in_problem_symbols(findings.derivation)
    prose = cast(Prose, Prose.of(problem))
    prose.width = width
    painters: dict[str, Callable[[Path], None]] = {}
    if 1 <= len(problem.parameters) <= 2 and any(case.rate for case in derivation.cases):
        painters["phases"] = lambda path: symrates.plot(findings.derivation, path)
    if simulation:
        painters["simulation"] = lambda path: simulation.plot(path, title=False)
    return Section(
        problem=problem,
        cases=derivation.cases,
        gaps=derivation.gaps,
        proof=proof_of(findings.derivation),
        claims=in_own_symbols(findings.claims, {y: x for x, y in problem.own_symbols.items()}),
        simulation=simulation,
        pictures={
            kind: _picture(f"{key}-{kind}.pdf", paint)
            for kind, paint in painters.items()
            if figures
        },
        key=key,
        prose=prose,
    )


def _picture(name: str, paint: Callable[[Path], None]) -> Picture:
    with TemporaryDirectory(prefix="symrates-") as folder:
        paint(path := Path(folder, name))
        return Picture(name, path.read_bytes())
