import re
from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp

import symrates

TALK = {"basic", "improved", "confidence", "almost-sure", "exponential", "spectrum"}
GALLERY = sorted(set(symrates.list()) - TALK)


@pytest.mark.parametrize("name", GALLERY)
def test_every_claim_is_tight(name):
    verdicts = {judgement.verdict for judgement in symrates.check(symrates.load(name)).claims}
    assert verdicts == {"tight"}


def test_the_docs_list_the_whole_gallery():
    page = (Path(__file__).parents[2] / "docs" / "gallery.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| \[`([\w-]+)`\]", page, re.M)) == GALLERY


def test_the_amise_has_its_five_quarters():
    (case,) = symrates.derive(symrates.load("amise")).cases
    R_K, R_f, mu_2 = sp.symbols("R_K R_f mu_2", positive=True)
    fifth = sp.Rational(1, 5)
    assert sp.simplify(case.sharp.rate / (R_K**4 * mu_2**2 * R_f) ** fifth) == sp.Rational(5, 4)
    assert sp.simplify(*case.sharp.tuning.values()) == sp.simplify((R_K / mu_2**2 / R_f) ** fifth)


def test_half_the_terms_of_an_analytic_series_are_too_few():
    problem = symrates.load("analytic-series")
    (claim,) = problem.claims
    halved = {
        m: replace(f, written=f.value / 2, value=f.value / 2) for m, f in claim.tuning.items()
    }
    (judgement,) = symrates.check(replace(problem, claims=(replace(claim, tuning=halved),))).claims
    assert judgement.verdict == "false"
