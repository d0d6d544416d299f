from dataclasses import replace

import pytest
from engine_support import CORPUS

import symrates
from symrates.certificate.checker import verify


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_is_derived_without_its_claims_and_checks_as_tight(path):
    problem = symrates.load(path)
    derivation = symrates.derive(replace(problem, claims=()))
    verify(derivation)
    result = symrates.check(problem)
    assert [judgement.verdict for judgement in result.claims] == ["tight"] * len(problem.claims)
    assert [c.rate for c in derivation.cases] == [c.rate for c in result.derivation.cases]
    assert len(derivation.cases) <= len(problem.claims)
