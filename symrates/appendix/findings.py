"""What the appendix says of each problem: its derivation, its claims and its simulation."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import symrates
from symrates.errors import InputError, Undecided
from symrates.measure.prediction import problem_of
from symrates.problem.build import fix_each
from symrates.problem.model import Problem
from symrates.problem.reading import Reader
from symrates.results import Check, Derivation, Judgement

if TYPE_CHECKING:
    from symrates.measure.simulation.result import Simulation

Source: TypeAlias = Problem | Derivation | Check | str | os.PathLike[str]

_TEST_PROBLEM = {"r": "3/4", "p": "2"}
#: The constants to which the test problem gives their true values.
_TEST_CONSTANTS = {"kappa", "M", "C_r", "C_p", "eta"}


@dataclass(frozen=True)
class Findings:
    derivation: Derivation
    claims: tuple[Judgement, ...] = ()
    simulation: Simulation | None = None

    @property
    def is_refuted(self) -> bool:
        """Whether a claim is false, or the simulation violates the rate."""
        violated = self.simulation is not None and self.simulation.verdict == "violated"
        return violated or any(claim.verdict == "false" for claim in self.claims)

    @property
    def is_complete(self) -> bool:
        return not self.derivation.gaps and all(c.verdict != "undecided" for c in self.claims)


def findings_of(
    sources: Source | Sequence[Source],
    values: Mapping[Any, Any],
    at: Mapping[Any, Any],
    runs: Mapping[str, Any] | None,
    timeout: float,
) -> tuple[Findings, ...]:
    """`runs` holds the options of the simulation, and is None if there is to be none."""
    given: list[Any] = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not given:
        raise InputError("no problem is given")
    problems = [problem_of(s.derivation if isinstance(s, Check) else s) for s in given]
    values, at = _by_name(values), _by_name(at)
    simulated: list[bool] = [False] * len(problems)
    if runs is not None:
        if both := sorted(values.keys() & at.keys()):
            raise InputError(f"{both[0]} is given by both --set and --at")
        at = _TEST_PROBLEM | at | {x: values[x] for x in _TEST_PROBLEM if x in values}
        # The test problem needs r and p, even if no bound has both.
        unused = _TEST_PROBLEM.keys() - {name for p in problems for name in p.symbols}
        values = {name: value for name, value in values.items() if name not in unused}
    problems = fix_each(problems, values)
    if runs is not None:
        simulated = _simulated(problems)
    found = []
    for source, problem, is_simulated in zip(given, problems, simulated, strict=True):
        findings = _derived(problem, None if values else source, timeout)
        if runs is not None and is_simulated and not findings.derivation.gaps:
            fixed = {symbol.name for symbol in problem.fixed}
            setting = {name: value for name, value in at.items() if name not in fixed}
            simulation = symrates.simulate(problem, set=setting, timeout=timeout, **runs)
            findings = replace(findings, simulation=simulation)
        found.append(findings)
    return tuple(found)


def _by_name(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {Reader().symbol(key).name: value for key, value in values.items()}


def _derived(problem: Problem, known: object, timeout: float) -> Findings:
    """`known` is reused if it is a result already."""
    if isinstance(known, Check):
        return Findings(known.derivation, known.claims)
    if problem.claims:
        try:
            check = symrates.check(problem, timeout=timeout)
            return Findings(check.derivation, check.claims)
        except InputError as error:
            if not str(error).startswith("no claim applies"):
                raise
    if isinstance(known, Derivation):
        return Findings(known)
    try:
        return Findings(symrates.derive(problem, timeout=timeout))
    except Undecided as error:
        if error.derivation is None:
            raise
        return Findings(error.derivation)


def _simulated(problems: Sequence[Problem]) -> list[bool]:
    """The bounds on RLS. Where some are about the test problem's very setting, only those."""
    tuning = [any(x.name == "lambda" for x in problem.tune) for problem in problems]
    if not any(tuning):
        raise InputError(
            "--simulate runs RLS, so it needs a bound on the excess risk that tunes lambda"
        )
    fitting = [
        tunes and not problem.keep and {x.name for x in problem.constants} <= _TEST_CONSTANTS
        for tunes, problem in zip(tuning, problems, strict=True)
    ]
    return fitting if any(fitting) else tuning
