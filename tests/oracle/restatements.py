"""The same problem in other words must have the same answer."""

import itertools
from fractions import Fraction

from oracle.audit import Probe
from oracle.formulas import operands, parse, substitute, write
from oracle.points import sample


def _shuffled(node, rng):
    if not isinstance(node, tuple):
        return node
    args = [_shuffled(arg, rng) for arg in node[1:]]
    if node[0] in ("add", "mul", "min", "max", "and", "or"):
        rng.shuffle(args)
    return (node[0], *args)


def _expanded(node):
    if not isinstance(node, tuple):
        return node
    kind, args = node[0], [_expanded(arg) for arg in node[1:]]
    if kind == "pow" and args[1] == 2:
        kind, args = "mul", [args[0], args[0]]
    if kind == "mul":
        terms = itertools.product(*(operands(arg, "add") for arg in args))
        return ("add", *(("mul", *factors) for factors in terms))
    return substitute((kind, *args), {})


def restate(statement, rng):
    """Entries for the problem with its tuned symbols renamed, rescaled or inverted, its bound
    scaled and perhaps expanded, and everything in another order."""
    renamed = dict(zip(statement.tune, rng.sample(["u", "w", "lambda", "N", "E"], 5), strict=False))
    forms = ("{}", "{}", "3*{}", "1/{}", "{}^2")
    changes = {x: parse(rng.choice(forms).format(new)) for x, new in renamed.items()}

    def reworded(node):
        return write(_shuffled(substitute(node, changes), rng))

    bound = ("mul", Fraction(rng.choice((1, 5))), statement.bound)
    entries = {
        "bound": reworded(_expanded(bound) if rng.random() < 0.5 else bound),
        "tune": sorted(renamed.values()),
        "scale": statement.scale if statement.direction > 0 else f"1/{statement.scale}",
        "assume": [reworded(fact) for fact in reversed(statement.assume[1:])],
        "require": [reworded(side) for side in reversed(statement.require[1:])],
        "keep": sorted(statement.keep, reverse=True),
    }
    return {key: value for key, value in entries.items() if value}


def disagreements(statement, first, second, rng):
    """Points at which two lists of answers differ."""
    for point in sample(statement, [answer.when for answer in first + second], rng, 4):
        for kept in statement.spread(point, rng, 4):
            probe = Probe(statement, point, kept)
            holding = ([a for a in answers if probe.within(a.when)] for answers in (first, second))
            for one, other in itertools.product(*holding):
                if one.outcome != other.outcome:
                    yield f"at [{probe}]: {one.outcome}, but restated {other.outcome}"
                elif one.rate:
                    yield from probe.confirmed(Probe.differs, one.rate, other.rate)
