"""Every printed step of a proof is true as it stands."""

from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp
from calculator import Reader
from report_support import CORPUS, derived

import symrates
from symrates.engine.explain import proof_of
from symrates.prose import Chain, Display, Lines, Powers

FOLDERS = ("power", "log", "exp", "uniform", "mixed", "exponential", "questions")
FILES = [path for folder in FOLDERS for path in sorted((CORPUS / folder).glob("*.toml"))]
# Its narrow regions take seconds to sample.
FILES = [path for path in FILES if path.stem != "bourgain-large-values"]
NAMES = ["basic", "improved", "confidence", "minibatch", "sgd-step", "exponential"]
EDGES = [
    ("x^x/n + 1/x", {}),
    ("(1 - x*mu)^n + x", {"require": "x <= 1/(2*L)", "assume": "mu <= L"}),
    (
        "x + log(1/delta)/(n*x) + log(n/delta)/n",
        {"keep": "delta", "assume": ["delta <= 1/2", "log(1/delta) <= n"]},
    ),
    ("floor(x) + 1/(n*x)", {}),
    ("(x - n)^2 + x^3", {}),
    ("(n - x)/x^3 + x/n + 1/n^(1/8)", {"require": "x < n"}),
    ("n*ceil(log(x)/log(2)) + sqrt(n)/x + x", {"require": "x >= 1"}),
    ("x + 1/n", {"require": ["x <= 1/n", "x >= n^(-a)"]}),
    ("x + 1/n", {"require": "x <= 1/n or sqrt(x - 1) >= 1"}),
    ("min(x, 1/n^a) + 1/(n*x)", {"require": "x <= 1"}),
    ("x/n", {}),
    ("x/n", {"goal": "max"}),
]


@pytest.mark.parametrize("source", [*NAMES, *FILES], ids=lambda source: Path(source).stem)
def test_every_printed_step_is_true(source):
    derivation, proof = derived(source)
    counts = Reader(derivation, proof, draws=2).read()
    assert counts["attained"] and bool(counts["unbeaten"]) == any(a.unbeaten for a in proof.cases)


@pytest.mark.parametrize(("bound", "entries"), EDGES)
def test_sub_cases_are_hypotheses_and_edges_are_covered(bound, entries):
    derivation = symrates.derive(bound, tune="x", scale="n", **entries)
    assert Reader(derivation, proof_of(derivation), draws=8).read()["attained"]


def spoilt(proof, change):
    def piece(old):
        if isinstance(old, Display):
            return replace(old, math=piece(old.math))
        if isinstance(old, Lines):
            return replace(old, rows=tuple((piece(c), remark) for c, remark in old.rows))
        return change(old) if isinstance(old, Chain) else old

    def part(paragraphs):
        return tuple(replace(p, words=tuple(map(piece, p.words))) for p in paragraphs)

    cases = [replace(a, attained=part(a.attained), unbeaten=part(a.unbeaten)) for a in proof.cases]
    return replace(proof, cases=cases)


def swapped_weights(chain):
    if len(chain.parts) < 3 or not isinstance(mean := chain.parts[1], Powers):
        return chain
    bases, weights = zip(*mean.factors, strict=True)
    wrong = Powers(tuple(zip(bases, weights[::-1], strict=True)))
    return replace(chain, parts=(chain.parts[0], wrong, *chain.parts[2:]))


def stray_log(chain):
    if chain.relations != ("=",):
        return chain
    wrong = Powers(((chain.parts[1], sp.S.One), (sp.log(sp.Symbol("ell")), sp.S.One)))
    return replace(chain, parts=(chain.parts[0], wrong))


@pytest.mark.parametrize("change", [swapped_weights, stray_log])
def test_the_reader_rejects_a_wrong_step(change):
    derivation, proof = derived("improved")
    with pytest.raises(AssertionError):
        Reader(derivation, spoilt(proof, change)).read()


def test_the_reader_rejects_a_hypothesis_that_is_used_as_a_fact():
    derivation = symrates.derive("floor(x) + 1/(n*x)", tune="x", scale="n")
    (argument,) = (proof := proof_of(derivation)).cases
    unbeaten = tuple(replace(paragraph, given=()) for paragraph in argument.unbeaten)
    with pytest.raises(AssertionError):
        Reader(derivation, replace(proof, cases=[replace(argument, unbeaten=unbeaten)])).read()
