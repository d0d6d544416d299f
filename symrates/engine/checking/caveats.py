"""The findings on a claim that differs from what its author wrote."""

from __future__ import annotations

from collections.abc import Iterator

from symrates.engine.checking.rates import Hearing
from symrates.prose import EQUAL, Reason, chain, listed
from symrates.results import Judgement


def with_caveats(hearing: Hearing, key: str, findings: Iterator[Judgement]) -> Iterator[Judgement]:
    outcomes = {None, *(case.outcome for case in hearing.derivation.cases)}
    caveats = [x for x in hearing.claim.caveats if key in x.keys and x.outcome in outcomes]
    for finding in findings:
        caveat = next((x for x in caveats if finding.verdict in x.voids), None)
        if caveat and not (caveat.unless_beaten and _is_beaten(finding, hearing.problem.goal)):
            yield hearing.finding("undecided", Reason.of("{}; {}", _cause(finding), caveat.text))
            return
        yield finding
    yield from (hearing.finding("tight", x.text) for x in caveats if not x.voids)


def _is_beaten(finding: Judgement, goal: str) -> bool:
    example = finding.counterexample
    if example is None or example.rate is None or example.claimed is None:
        return False
    gap = example.rate - example.claimed
    return bool(gap.is_negative if goal == "min" else gap.is_positive)


def _cause(finding: Judgement) -> str:
    if (example := finding.counterexample) is None:
        return finding.reason
    place = listed((chain(x, EQUAL, value) for x, value in example.values.items()), ", ")
    return Reason.of("at {}, {}", place, example.reason) if example.values else example.reason
