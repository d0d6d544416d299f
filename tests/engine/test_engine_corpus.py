from dataclasses import replace

import pytest
from engine_support import CORPUS

import symrates

DECIDED = [path for path in CORPUS if path.stem != "trapezoid-real-line"]


@pytest.mark.parametrize("path", DECIDED, ids=lambda path: path.stem)
def test_is_derived_without_its_claims_and_checks_as_tight(path):
    problem = symrates.load(path)
    derivation = symrates.derive(replace(problem, claims=()))
    result = symrates.check(problem)
    assert [judgement.verdict for judgement in result.claims] == ["tight"] * len(problem.claims)
    assert [c.rate for c in derivation.cases] == [c.rate for c in result.derivation.cases]
    assert len(derivation.cases) <= len(problem.claims)


def test_a_rate_that_is_itself_an_exponential_is_refused_with_its_reason():
    (path,) = set(CORPUS) - set(DECIDED)
    with pytest.raises(symrates.Undecided, match="faster than every power of N"):
        symrates.derive(symrates.load(path))
