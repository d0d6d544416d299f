"""The findings on a claim that differs from what its author wrote."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.rates import Hearing
from symrates.engine.exact.covering import Covering
from symrates.kernel.exact import is_literal
from symrates.obstacles import Obstacle
from symrates.problem.nodes import renamed
from symrates.prose import EQUAL, Reason, Words, chain, listed
from symrates.results import Counterexample, Judgement


def with_caveats(hearing: Hearing, key: str, findings: Iterator[Judgement]) -> Iterator[Judgement]:
    outcomes = {None, *(case.outcome for case in hearing.derivation.cases)}
    caveats = [x for x in hearing.claim.caveats if key in x.keys and x.outcome in outcomes]
    if key == "rate":
        caveats = [x for x in caveats if not any(_is_bounded(hearing, y) for y in x.unless_bounded)]
    for finding in itertools.chain(findings, [hearing.finding("tight", "")] * bool(caveats)):
        for caveat in (x for x in caveats if finding.verdict in x.voids):
            if not _stands(hearing, key, finding, caveat.unless):
                cause = _cause(finding)
                reason = Reason.of("{}; {}", cause, caveat.text) if cause else caveat.text
                yield hearing.finding("undecided", reason)
                return
        yield finding
    yield from (hearing.finding("tight", x.text) for x in caveats if not x.voids)


def _is_bounded(hearing: Hearing, product: sp.Expr) -> bool:
    """Whether it is so at the claim's tuning, or else at the best one. Strangers are constants."""
    problem = hearing.problem
    value = problem.evaluate(renamed(product, lambda x: problem.symbols.get(x.name, sp.S.One)))
    if hearing.derivation.gaps or not value.has(*problem.tune):
        return False
    claimed = {x: formula.value for x, formula in hearing.claim.tuning.items()}
    for case in hearing.derivation.cases:
        inside = hearing.only_where(case.when)
        if inside.applies_to(problem):
            best = {x: choice.order for x, choice in case.tuning.items()}
            there = value.xreplace({**best, **claimed})
            if there.has(*problem.tune) or not inside.is_dominated(there, sp.S.One):
                return False
    return True


def _stands(hearing: Hearing, key: str, finding: Judgement, unless: str | None) -> bool:
    example, problem = finding.counterexample, hearing.problem
    if example is None or unless is None:
        return False
    worse = 1 if problem.goal == "min" else -1
    if unless == "beaten":
        best, claimed = example.rate, example.claimed
        return (
            best is not None
            and claimed is not None
            and bool((worse * (claimed - best)).is_positive)
        )
    scale = problem.scale_symbol
    if hearing.claim.tuning or hearing.claim.when.value.has(scale):
        return False
    if (optimum := closed_form(hearing)) is None:
        return False
    others = {x: value for x, value in example.values.items() if x != scale}
    ratio = (optimum / hearing.claim.statements[key].value).xreplace(others)
    if not (ratio.is_number and ratio.is_positive):
        return False
    return bool((ratio - 1).is_nonzero if key == "value" else (worse * (ratio - 1)).is_positive)


def closed_form(hearing: Hearing) -> sp.Expr | None:
    """The optimum, if one formula gives it at all values."""
    deadline = Deadline(hearing.deadline.remaining() / 2)
    with suppress(TimeoutError, Obstacle):
        search = Covering(hearing.problem, deadline) if is_literal(hearing.problem) else None
        if search and deadline.run(search.complete) and len(search.optima) == 1:
            return search.optima[0].exact and search.optima[0].exact.value
    return None


def _cause(finding: Judgement) -> str:
    if (example := finding.counterexample) is None:
        return finding.reason
    if not example.values:
        return example.reason
    return Reason.of("at {}, {}", place_of(example), example.reason)


def place_of(example: Counterexample) -> Words:
    return listed((chain(x, EQUAL, value) for x, value in example.values.items()), ", ")
