"""What the appendix says of each problem: its derivation, its claims and its simulation."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import symrates
from symrates.deadline import Deadline
from symrates.engine.derive import DEFAULT_TIMEOUT, reason_for
from symrates.engine.explicit import with_explicit
from symrates.errors import InputError, NothingToCheck, Undecided
from symrates.measure.source import problem_of
from symrates.problem.build import fix_each
from symrates.problem.model import Problem
from symrates.problem.reading import Reader
from symrates.results import Check, Derivation, Judgement, in_own_symbols, in_problem_symbols

if TYPE_CHECKING:
    from symrates.measure.simulation.result import Simulation

Source: TypeAlias = Problem | Derivation | Check | str | os.PathLike[str]

#: The share of a timeout that the searches may take. The rest is for the proofs, pictures and TeX.
_SEARCHING, _INSTANT = 0.7, 1e-3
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
        is_judged = all(claim.verdict != "undecided" for claim in self.claims)
        return is_judged and not reason_for(self.derivation)


def findings_of(
    sources: Source | Sequence[Source],
    values: Mapping[Any, Any],
    at: Mapping[Any, Any],
    runs: Mapping[str, Any] | None,
    timeout: float | None,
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
    found: list[Findings] = []
    end = None if timeout is None else time.monotonic() + Deadline(timeout).seconds * _SEARCHING

    def share() -> float | None:
        """What is left goes in equal parts to the problems that remain."""
        return end and max(end - time.monotonic(), _INSTANT) / (len(given) - len(found))

    for source, problem, is_simulated in zip(given, problems, simulated, strict=True):
        findings = _derived(problem, None if values else source, share() or DEFAULT_TIMEOUT)
        if runs is not None and is_simulated and not findings.derivation.gaps:
            fixed = {symbol.name for symbol in problem.fixed}
            setting = {name: value for name, value in at.items() if name not in fixed}
            simulation = symrates.simulate(problem, set=setting, timeout=share(), **runs)
            findings = replace(findings, simulation=simulation)
        found.append(findings)
    return tuple(found)


def _by_name(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {Reader().symbol(key).name: value for key, value in values.items()}


def _derived(problem: Problem, known: object, timeout: float) -> Findings:
    """`known` is reused if it is a result already."""
    deadline = Deadline(timeout)
    if problem.claims and not isinstance(known, Check):
        with suppress(NothingToCheck):
            known = symrates.check(problem, timeout=timeout)
    if not isinstance(known, Check | Derivation):
        try:
            known = symrates.derive(problem, timeout=timeout)
        except Undecided as error:
            if (known := error.derivation) is None:
                raise
    derivation, claims = (
        (known.derivation, known.claims) if isinstance(known, Check) else (known, ())
    )
    if not any(case.explicit or case.no_explicit for case in derivation.cases):
        with suppress(TimeoutError):
            found = in_problem_symbols(derivation)
            derivation = in_own_symbols(deadline.run(lambda: with_explicit(found, deadline)))
    return Findings(derivation, claims)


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
