"""A reader with a calculator: every printed step is evaluated with mpmath, the engine unseen."""

import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import sympy as sp
from mpmath import mp, mpf

import symrates
from symrates.problem import Formula
from symrates.prose import Chain, Display, Lines, Paragraph, Powers, Total
from symrates.render.proof.argument import proof_of

CORPUS = Path(__file__).parents[1] / "corpus"
# One has no rate, and the other's narrow regions take seconds to sample.
LEFT_OUT = ("trapezoid-real-line", "bourgain-large-values")
FILES = [path for path in sorted(CORPUS.glob("*/*.toml")) if path.stem not in LEFT_OUT]
NAMES = ["basic", "improved", "exponential", "confidence", "minibatch", "sgd-step"]
VALUES = [sp.Rational(k, 20) for k in (1, 2, 4, 5, 8, 10, 12, 15, 16, 17, 18, 20, 25, 30, 60, 160)]
# log(scale) grows ten thousandfold between these, so that a stray power of it shows.
SMALL, LARGE = 10**4, 10**8
FUNCTIONS = {
    sp.Add: lambda *terms: mp.fsum(terms),
    sp.Mul: lambda *factors: mp.fprod(factors),
    sp.Pow: lambda base, exponent: base**exponent,
    sp.log: mp.log,
    sp.exp: lambda x: mp.exp(max(min(x, mpf(10) ** 30), -(mpf(10) ** 30))),
    sp.Min: min,
    sp.Max: max,
    sp.ceiling: mp.ceil,
    sp.floor: mp.floor,
    sp.And: lambda *parts: all(parts),
    sp.Or: lambda *parts: any(parts),
    sp.Lt: lambda a, b: a < b and not mp.almosteq(a, b, 1e-40, 0),
    sp.Gt: lambda a, b: a > b and not mp.almosteq(a, b, 1e-40, 0),
    sp.Le: lambda a, b: a <= b or mp.almosteq(a, b, 1e-40, 0),
    sp.Ge: lambda a, b: a >= b or mp.almosteq(a, b, 1e-40, 0),
    sp.Eq: lambda a, b: mp.almosteq(a, b, 1e-40, 1e-40),
    sp.Ne: lambda a, b: not mp.almosteq(a, b, 1e-40, 1e-40),
}


@pytest.fixture(autouse=True)
def precision():
    with mp.workdps(60):
        yield


@cache
def derived(source):
    derivation = symrates.derive(symrates.load(source))
    return derivation, proof_of(derivation)


def value(math, at):
    """`at` gives each symbol a number, or a formula for it."""
    if isinstance(math, Formula):
        return value(math.written, at)
    if isinstance(math, Total):
        return mp.fsum(value(term, at) for term in math.terms)
    if isinstance(math, Powers):
        return mp.fprod(value(base, at) ** value(power, at) for base, power in math.factors)
    if isinstance(math, mpf):
        return math
    if math in (sp.true, sp.false):
        return bool(math)
    if math.is_Symbol:
        return value(at[math.name], at)
    if math.is_Rational:
        return mpf(math.p) / math.q
    if not math.args:
        return mpf(str(math.evalf(60)))
    return FUNCTIONS[math.func](*(value(argument, at) for argument in math.args))


def pieces_of(paragraphs):
    for paragraph in paragraphs:
        for piece in paragraph.words:
            if isinstance(piece, Lines):
                yield from piece.rows
            else:
                yield (piece.math if isinstance(piece, Display) else piece), ()


def definitions(paragraphs):
    """Each `x = ...` of the text: the tuning, and the letters for long parts."""
    chains = (p for p, _ in pieces_of(paragraphs) if isinstance(p, Chain))
    return {c.parts[0].name: c.parts[1] for c in reversed([*chains]) if c.relations == ("=",)}


def setting(problem, proof, case, where, rng):
    """For a size, values of all symbols but the tuned ones. Kept symbols are powers of the size."""
    fixed = {x.name: part for x, part in problem.define.items()}
    fixed |= {proof.letters.bound.name: problem.bound, proof.letters.rate.name: case.rate}
    fixed |= {proof.letters.small.name: mpf(1) / 64, "C": mpf(10) ** 12, "c": mpf(10) ** 12}
    for _ in range(3000):
        numbers = {x.name: rng.choice(VALUES) for x in (*problem.parameters, *problem.constants)}
        powers = {x.name: mpf(rng.randint(-8, 8)) / 8 for x in problem.keep}

        def at(size, numbers=numbers, powers=powers):
            scale = mp.exp(size if problem.scale.is_Symbol else -size)
            kept = {name: mp.exp(size * power) for name, power in powers.items()}
            return fixed | numbers | kept | {problem.scale_symbol.name: scale}

        conditions = [*problem.assume, case.when, where]
        if all(value(c, at(size)) for size in (SMALL, LARGE) for c in conditions):
            return at
    return None


def growth(small, large, at):
    """By how much the log of `small/large` grows with the scale."""
    first, second = (mp.log(value(small, at(n)) / value(large, at(n))) for n in (SMALL, LARGE))
    return second - first


def holds(chain, at):
    for left, relation, right in zip(chain.parts, chain.relations, chain.parts[1:], strict=False):
        change = growth(left, right, at)
        if (change > 0.5 and relation != ">~") or (change < -0.5 and relation != "<~"):
            return False
    return True


def region_of(paragraph):
    return next((piece for piece in paragraph.heading if not isinstance(piece, str)), sp.true)


def read_upper_bound(problem, proof, case, argument, paragraph, rng):
    untuned = setting(problem, proof, case, region_of(paragraph), rng)
    if untuned is None:
        return 0
    named = definitions([*proof.opening, *argument]) | definitions([paragraph])

    def at(size):
        return untuned(size) | named

    assert growth(problem.bound, case.rate, at) < 0.5, "the printed tuning misses the rate"
    if not (case.up_to_constants or problem.keep):
        assert all(value(condition, at(LARGE)) for condition in problem.require)
    statements = 0
    for chain, remark in pieces_of([paragraph]):
        provisos = [piece for piece in remark if isinstance(piece, Chain)]
        if isinstance(chain, Chain) and all(holds(proviso, at) for proviso in provisos):
            assert holds(chain, at), chain
            statements += 1
    for expansion in (p for opening in proof.opening for p in opening.words):
        if isinstance(expansion, Display):
            assert holds(expansion.math, at), expansion
    return statements


def facts_after(words, start):
    """The inequalities that "using" lists, as ratios that are bounded, with their powers."""
    facts = []
    if words[start + 1 : start + 3] != (" ", "using "):
        return facts
    for before, piece in zip(words[start + 2 :], words[start + 3 :], strict=False):
        if isinstance(piece, Chain):
            small, large = piece.parts[:: 1 if "<" in piece.relations[0] else -1]
            facts.append([small, large, sp.S.One])
        elif before == " (to the power ":
            facts[-1][2] = piece
        elif isinstance(piece, str) and piece.endswith("."):
            break
    return facts


def read_lower_bound(problem, proof, case, argument, paragraph, rng):
    untuned = setting(problem, proof, case, region_of(paragraph), rng)
    if untuned is None:
        return 0
    tuning = {name: x for name, x in definitions(argument).items() if name in problem.symbols}
    named = definitions([*proof.opening, *argument])
    # Identities hold at any tuning. One beside the best keeps logs and differences positive.
    moved = {
        name: Powers(((x, sp.S.One), (mpf(rng.uniform(1, 1.2)), sp.S.One)))
        for name, x in tuning.items()
    }

    def at(size):
        return untuned(size) | named | moved

    steps, here = 0, at(SMALL)
    for i, piece in enumerate(paragraph.words):
        if not (isinstance(piece, Display) and piece.math.relations[0] == ">~"):
            continue
        (bound, mean, *rest), relations = piece.math.parts, piece.math.relations[1:]
        assert growth(mean, bound, at) < 0.5
        if isinstance(mean, Powers):
            weights = [value(weight, here) for _, weight in mean.factors]
            assert min(weights) >= 0 and mp.almosteq(mp.fsum(weights), 1, 1e-40)
        facts = facts_after(paragraph.words, i)
        for left, relation, right in zip([mean, *rest], relations, rest, strict=False):
            if relation == "=":
                assert mp.almosteq(value(left, here), value(right, here), 1e-30, 0), piece
            elif facts:
                assert all(value(power, here) >= 0 for _, _, power in facts)
                ratios = ((value(a, here) / value(b, here)) ** value(k, here) for a, b, k in facts)
                reached = value(left, here) * mp.fprod(ratios)
                assert mp.almosteq(reached, value(right, here), 1e-30, 0), piece
                facts = []
            elif right == proof.letters.rate:
                assert growth(right, left, at) < 0.5, piece
        steps += 1
    return steps


def read(derivation, proof):
    rng, counts = random.Random(1), {"Upper": 0, "Lower": 0}
    for case, argument in zip(derivation.cases, proof.cases, strict=True):
        for paragraph in (p for p in argument if p.heading):
            side = paragraph.heading[0].split()[0]
            reader = read_upper_bound if side == "Upper" else read_lower_bound
            counts[side] += reader(derivation.problem, proof, case, argument, paragraph, rng)
    return counts


@pytest.mark.parametrize("source", [*NAMES, *FILES], ids=lambda source: Path(source).stem)
def test_every_printed_step_is_true(source):
    counts = read(*derived(source))
    assert counts["Upper"] and counts["Lower"]


def spoilt(proof, change):
    def piece(old):
        if isinstance(old, Display):
            return replace(old, math=piece(old.math))
        if isinstance(old, Lines):
            return replace(old, rows=tuple((piece(c), remark) for c, remark in old.rows))
        return change(old) if isinstance(old, Chain) else old

    cases = [[Paragraph(tuple(map(piece, p.words)), p.heading) for p in c] for c in proof.cases]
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
def test_the_reader_rejects_a_wrong_proof(change):
    derivation, proof = derived("improved")
    with pytest.raises(AssertionError):
        read(derivation, spoilt(proof, change))
