"""True and perturbed claims, and whether the verdicts of `symrates.check` on them are right."""

from dataclasses import replace
from fractions import Fraction

from oracle.audit import Probe
from oracle.formulas import RANGED, names, operands, parse, substitute, uses, write
from oracle.lenses import FAR
from oracle.points import sample, truth

from symrates.problem.plain import plain


def variants(statement, answer, rng):
    """(claim, the verdicts that can be right) for a case that the oracle has accepted."""
    n = statement.growing
    bases = (n, ("log", n), ("log", ("log", n)))
    base = rng.choice(bases if statement.lens is FAR else bases[:2])
    power = Fraction(1, rng.choice((1, 2, 4))) if base == n else Fraction(rng.choice((2, 3)))
    up, down = ("pow", base, power), ("pow", base, -power)
    # A tuning that carries numbers is held to them, and no number is large at every C and a.
    enough = not (answer.rescaling and statement.free)
    answer = replace(answer, tuning=answer.rescaled(10**4), rescaling={})
    # A rate that names C in an exponent hides a factor in C, on which a claim is judged.
    hidden = {"false", "loose"} if "C" in names(answer.rate) else set()
    yield answer, ({"tight"} if enough else {"tight", "false"}) | hidden
    bare = replace(answer, tuning={})
    yield replace(bare, rate=("mul", answer.rate, up)), {"loose"}
    yield replace(bare, rate=("mul", answer.rate, down)), {"false"}
    if "C" in statement.free and answer.sharp and answer.sharp[0] == ("and",):
        # A claim is judged in every constant that it names.
        sharp = ("mul", answer.sharp[1], answer.rate)
        yield replace(bare, rate=sharp), {"tight"}
        yield (
            replace(bare, rate=("mul", sharp, ("pow", "C", Fraction(rng.choice((7, -7)))))),
            {"false"},
        )
        yield replace(bare, rate=("mul", sharp, parse("log(2 + C + 1/C)"))), {"loose"}
    # An infimum that is only approached comes with no tuning.
    if answer.tuning:
        x = rng.choice(statement.tune)
        factor = rng.choice((up, down, Fraction(1, 3)))
        moved = {**answer.tuning, x: ("mul", answer.tuning[x], factor)}
        yield replace(answer, tuning=moved), {"tight", "false"}
        yield replace(answer, tuning=moved, rate=("mul", answer.rate, up)), {"loose", "false"}
    yield replace(answer, when=("and",)), {"tight", "loose", "false"}
    terms = operands(substitute(answer.rate, {}), "add")
    if len(terms) > 1:
        yield replace(bare, rate=("add", *rng.sample(terms, len(terms) - 1))), {"false"}


def as_table(claim):
    tuning = {x: write(order) for x, order in claim.tuning.items()}
    return {"when": write(claim.when), "rate": write(claim.rate), "tuning": tuning}


def _refutes(probe, claim, answers, literally=False):
    """Whether the claim fails at the probe; None if no answer is known there."""
    answer = next((a for a in answers if probe.within(a.when)), None)
    if answer is None:
        return None
    probe = probe.focused(answer.rate, *claim.tuning.values())
    if claim.tuning and literally:
        # A large number in the tuning may hide a log at the first sizes.
        probes = [probe, probe.farther()]
        if not uses(probe.statement.bound, *RANGED):
            far = Probe(probe.statement, probe.point, probe.kept, FAR)
            probes.append(far.focused(answer.rate, *claim.tuning.values()))
        misses = (p.confirmed(Probe.misses_as_reported, claim) for p in probes)
        return any(misses) or probe.creeps(claim)
    if claim.tuning:
        return bool(probe.confirmed(Probe.misses_up_to_factors, claim.tuning, claim.rate))
    if answer.rate is None:
        return answer.outcome == "infeasible"
    return bool(probe.confirmed(Probe.exceeds, answer.rate, claim.rate))


def misjudged(statement, answers, claim, judgement, rng):
    if judgement.verdict == "false":
        example = judgement.counterexample
        if names(claim.rate) & {"C"}:
            # The claim may fail only as the constant varies, which one point cannot show.
            return
        values = {x.name: statement.read(plain(value)) for x, value in example.values.items()}
        kept = {x: values.pop(x) for x in statement.keep if x in values}
        given = {x: substitute(value, {}) for x, value in values.items()}
        if not all(isinstance(value, Fraction) for value in given.values()):
            return
        points = [point | given for point in sample(statement, [claim.when], rng, 20)]
        point = next((p for p in points if truth(claim.when, p) is not False), points[0])
        if not statement.allows(point) or truth(claim.when, point) is False:
            yield f"the counterexample {example.values} is outside the claim"
        elif len(kept) < len(statement.keep) or not statement.admits(point, kept):
            yield f"the counterexample {example.values} does not meet the assumptions"
        elif _refutes(Probe(statement, point, kept), claim, answers, literally=True) is False:
            yield f"the claim holds at the counterexample {example.values}: {example.reason}"
        return
    for point in sample(statement, [claim.when, *(a.when for a in answers)], rng, 3):
        for kept in statement.spread(point, rng, 4):
            probe = Probe(statement, point, kept)
            if not probe.within(claim.when):
                continue
            if _refutes(probe, claim, answers):
                yield f"called {judgement.verdict}, but it fails at [{probe}]"
            elif judgement.verdict == "tight":
                for answer in answers:
                    if probe.within(answer.when):
                        if answer.rate:
                            yield from probe.focused(answer.rate).confirmed(
                                Probe.differs, answer.rate, claim.rate
                            )
                        elif answer.outcome == "vanishing":
                            yield f"called tight, but the bound vanishes at [{probe}]"
