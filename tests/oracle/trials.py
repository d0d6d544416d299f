"""Run symrates on one problem, and say how it fared against the oracle."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

from oracle import claims, ordinary, questions, runs
from oracle.audit import answer_of, audit_derivation
from oracle.restatements import disagreements, restate
from oracle.statement import Statement

import symrates
from symrates.problem.plain import plain
from symrates.results import Derivation

#: The sentences of the tripwire, and of a checker. Either means that the engine went wrong.
_ALARM = re.compile(r"(feasible|the rate|at the tuning) as \w+ grows|reject")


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
    """A proof that the kernel rejects raises an error of its own, which is not caught here."""
    try:
        return Trial("right", [], symrates.derive(**entries, timeout=timeout))
    except symrates.Undecided as error:
        gaps = error.derivation.gaps if error.derivation else ()
        alarms = [gap.reason for gap in gaps if _ALARM.search(gap.reason)]
        return Trial("wrong" if alarms else "undecided", alarms or [str(error)], error.derivation)
    except symrates.InputError as error:
        return Trial("refused", [str(error)])


def _answers(trial, statement):
    cases = trial.derivation.cases if trial.derivation else ()
    return [answer_of(case, statement) for case in cases]


def as_printed(entries, derivation):
    """Where the answer says that it keeps a log, a sum or a divisor from 0, it is held to that."""
    problem = derivation.problem
    if not any("to be at least 1" in x or "It is taken that" in x for x in problem.notes):
        return entries
    if problem.recursion:
        entries = entries | {"recursion": [plain(step.written) for step in problem.recursion]}
    return entries | {
        "bound": plain(problem.bound.written),
        "require": [plain(condition.written) for condition in problem.require],
        "define": {str(name): plain(part.written) for name, part in problem.define.items()},
    }


def faults_of(entries, derivation, lens=None, counts=None):
    entries = as_printed(entries, derivation)
    counts, rng = Counter() if counts is None else counts, random.Random(0)
    if "recursion" in entries:
        return list(runs.faults(entries, derivation, rng, counts))
    # The answer states what it assumes besides, and is held to no more.
    implied = [plain(fact.value) for fact in derivation.problem.implied]
    statement = Statement(entries | {"assume": [*entries.get("assume", ()), *implied]}, lens)
    return (
        audit_derivation(statement, derivation, rng, counts=counts)
        or list(questions.faults(statement, derivation, rng, counts))
        or list(ordinary.faults(statement, derivation, rng, counts))
    )


def try_derive(entries, lens=None, timeout=30, counts=None):
    trial = _derive(entries, timeout)
    proved = trial.derivation and trial.derivation.cases
    if proved and (faults := faults_of(entries, trial.derivation, lens, counts)):
        return Trial("wrong", faults, trial.derivation)
    return trial


def try_restated(entries, derivation, lens=None, timeout=30):
    entries = as_printed(entries, derivation)
    statement, rng = Statement(entries, lens), random.Random(entries["bound"])
    restated = restate(statement, rng)
    trial = _derive(restated, timeout)
    answers = [answer_of(case, statement) for case in derivation.cases]
    faults = list(disagreements(statement, answers, _answers(trial, statement), rng))
    notes = faults or trial.notes
    return Trial("wrong" if faults else trial.result, notes and [*notes, call(restated)])


def takes_claims(entries, derivation):
    """Whether there is a least bound that moves with a scale, as the perturbed claims assume."""
    plain = {"scale", "tune"} <= entries.keys() and entries.keys().isdisjoint(
        {"goal", "cost", "recursion"}
    )
    return plain and any(case.rate for case in derivation.cases)


def try_claims(entries, derivation, lens=None, timeout=30):
    """Judge variants of one case of `derivation`."""
    entries = as_printed(entries, derivation)
    statement, rng = Statement(entries, lens), random.Random(entries["bound"])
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
