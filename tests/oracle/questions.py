"""The further answers of a case: its cost, its excess and its complexity."""

from dataclasses import replace

from oracle.audit import Probe, answer_of, audit
from oracle.formulas import expanded, names, operands, parse, substitute, write
from oracle.points import sample, truth
from oracle.statement import Statement

from symrates import build_problem
from symrates.problem.plain import plain


def faults(statement, derivation, rng, counts):
    for case in derivation.cases:
        answer = replace(answer_of(case, statement), ends=[], sharp=None, rebuilt=[])
        for key, examine in (("cost", _cost), ("excess", _excess), ("complexity", _complexity)):
            if (stated := getattr(case, key)) is not None:
                counts[key] += 1
                found = examine(statement, answer, statement.read(plain(stated)), rng)
                yield from (f"{key}: {fault}" for fault in found)


def _as_rate_of(statement, answer, rate, rng, **changes):
    """The faults of `rate` as the answer to a changed problem, with the same tuning."""
    entries = statement.entries | changes
    entries["assume"] = [*entries.get("assume", ()), write(statement.assume)]
    changed = Statement(entries, statement.lens)
    changed.free = statement.free
    return audit(changed, [replace(answer, rate=rate)], rng, gaps=[parse("true")])


def _cost(statement, answer, cost, rng):
    keeps_rate = write(("<~", statement.bound, answer.rate))
    require = [*statement.entries.get("require", ()), keeps_rate]
    bound = statement.entries["cost"]
    return _as_rate_of(statement, answer, cost, rng, bound=bound, require=require, goal="min")


def _excess(statement, answer, excess, rng):
    stated = {key: entry for key, entry in statement.entries.items() if key != "explicit"}
    # SymPy's terms, in which x/x and x^(a - a) have cancelled.
    bound = parse(plain(build_problem(**stated).bound.value))
    tuned = []
    for term in operands(substitute(bound, {}), "add"):
        parts = operands(expanded(term), "add")
        moving = [part for part in parts if names(part) & set(statement.tune)]
        tuned += [term] if len(moving) == len(parts) else moving
    return _as_rate_of(statement, answer, excess, rng, bound=write(("add", *tuned)))


def _complexity(statement, answer, complexity, rng):
    """At the scale `complexity`, a rate that falls like a power must be as large as the target."""
    # A high power, so that the target is small beside any product of the kept symbols.
    target = {statement.entries["target"]: parse(f"{statement.scale}^(-100)")}
    reached = substitute(answer.rate, {statement.scale: substitute(complexity, target)})
    for point in sample(statement, [answer.when], rng, 3):
        for kept in statement.spread(point, rng, 3) if truth(answer.when, point) else ():
            if statement.scale not in kept:
                probe = Probe(statement, point, kept)
                yield from probe.confirmed(Probe.differs, reached, *target.values())
