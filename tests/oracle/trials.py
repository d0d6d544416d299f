"""Run symrates on one problem, and say how it fared against the oracle."""

import random
from dataclasses import dataclass, field

from oracle import claims
from oracle.audit import answer_of, audit_derivation
from oracle.restatements import disagreements, restate
from oracle.statement import Statement

import symrates
from symrates.results import Derivation


@dataclass
class Trial:
    #: "right", "undecided" (but right in the cases that were proved), "refused" or "wrong".
    result: str
    notes: list = field(default_factory=list)
    derivation: Derivation | None = None


def call(entries, function="derive"):
    """The call that reproduces a trial."""
    options = "".join(f", {key}={value!r}" for key, value in entries.items() if key != "bound")
    return f"symrates.{function}({entries['bound']!r}{options})"


def _derive(entries, timeout):
    try:
        return Trial("right", [], symrates.derive(**entries, timeout=timeout))
    except symrates.Undecided as error:
        return Trial("undecided", [str(error)], error.derivation)
    except symrates.InputError as error:
        return Trial("refused", [str(error)])


def _answers(trial, statement):
    cases = trial.derivation.cases if trial.derivation else ()
    return [answer_of(case, statement) for case in cases]


def try_derive(entries, timeout=30, **options):
    trial = _derive(entries, timeout)
    if trial.derivation and trial.derivation.cases:
        faults = audit_derivation(Statement(entries), trial.derivation, random.Random(0), **options)
        if faults:
            return Trial("wrong", faults, trial.derivation)
    return trial


def try_restated(entries, derivation, timeout=30):
    statement, rng = Statement(entries), random.Random(entries["bound"])
    restated = restate(statement, rng)
    trial = _derive(restated, timeout)
    answers = [answer_of(case, statement) for case in derivation.cases]
    faults = list(disagreements(statement, answers, _answers(trial, statement), rng))
    notes = faults or trial.notes
    return Trial("wrong" if faults else trial.result, notes and [*notes, call(restated)])


def try_claims(entries, derivation, timeout=30):
    """Judge variants of one case of `derivation`, which must have a case with a rate."""
    statement, rng = Statement(entries), random.Random(entries["bound"])
    answers = [answer_of(case, statement) for case in derivation.cases]
    made = list(claims.variants(statement, rng.choice([a for a in answers if a.rate]), rng))
    tables = [claims.as_table(claim) for claim, _ in made]
    try:
        judgements = symrates.check(**entries, claims=tables, timeout=timeout).claims
    except symrates.Undecided as error:
        return Trial("undecided", [str(error)])
    except symrates.InputError as error:
        return Trial("refused", [str(error)])
    faults, open_claims = [], []
    for (claim, possible), table, judgement in zip(made, tables, judgements, strict=True):
        if judgement.verdict == "undecided":
            open_claims.append(f"{judgement.reason}; claim {table}")
        elif judgement.verdict not in possible:
            faults.append(f"called {judgement.verdict}, not {' or '.join(possible)}; claim {table}")
        else:
            found = claims.misjudged(statement, answers, claim, judgement, rng)
            faults += [f"{fault}; claim {table}" for fault in found]
    result = "wrong" if faults else "undecided" if open_claims else "right"
    return Trial(result, faults or open_claims)
