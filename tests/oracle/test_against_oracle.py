"""The engine against the oracle, on the corpus and on seeded random problems."""

import random
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from oracle.audit import audit_derivation
from oracle.families import FAMILIES, LENSES, problem
from oracle.statement import Statement
from oracle.trials import call, takes_claims, try_claims, try_derive, try_restated

import symrates

CORPUS = sorted((Path(__file__).parents[1] / "corpus").glob("*/*.toml"))
SEEDS = range(101, 104)


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_corpus(path):
    statement, counts = Statement(tomllib.loads(path.read_text(encoding="utf-8"))), Counter()
    derivation = symrates.derive(symrates.load(path))
    assert audit_derivation(statement, derivation, random.Random(0), count=2, counts=counts) == []
    assert derivation.cases and counts["points"] > 0


@pytest.mark.parametrize("family", FAMILIES)
def test_random_problems(family):
    solved = []
    for seed in SEEDS:
        entries = problem(family, seed)
        trial = try_derive(entries, LENSES[family], timeout=10)
        assert trial.result in ("right", "undecided"), (call(entries), trial.notes)
        if trial.result == "right" and any(case.rate for case in trial.derivation.cases):
            solved.append((entries, trial.derivation))
    assert solved
    trials = [(try_restated, *solved[0])] * (family != "recursions")
    trials += [(try_claims, *solved[-1])] * takes_claims(*solved[-1])
    for trial_of, entries, derivation in trials:
        trial = trial_of(entries, derivation, LENSES[family], timeout=2)
        assert trial.result in ("right", "undecided"), (call(entries), trial.notes)
