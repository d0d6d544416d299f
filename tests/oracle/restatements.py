"""The same problem in other words must have the same answer."""

import itertools
from fractions import Fraction
from functools import partial

from oracle.audit import Probe
from oracle.formulas import (
    MINUS_ONE,
    ONE,
    expanded,
    names,
    parse,
    quotient,
    substitute,
    write,
)
from oracle.points import sample


def _shuffled(node, rng):
    if not isinstance(node, tuple):
        return node
    args = [_shuffled(arg, rng) for arg in node[1:]]
    if node[0] in ("add", "mul", "min", "max", "and", "or"):
        rng.shuffle(args)
    return (node[0], *args)


def _is_monomial(node, signed):
    """Whether `node` is a product of powers of positive symbols and numbers."""
    if isinstance(node, tuple):
        factors = node[1:] if node[0] == "mul" else node[1:2]
        return node[0] in ("mul", "pow") and all(_is_monomial(f, signed) for f in factors)
    return node not in signed and (isinstance(node, str) or node > 0)


def _other_form(node, signed):
    """An identity that authors use without a thought, applied at the top of `node`."""
    is_monomial = partial(_is_monomial, signed=signed)
    match node:
        case ("log", ("pow", base, exponent)) if is_monomial(base):
            return ("mul", exponent, ("log", base))
        case ("log", ("mul", *factors)) if all(map(is_monomial, factors)):
            return ("add", *(("log", factor) for factor in factors))
        case ("mul", Fraction() as k, ("log", argument)) if is_monomial(argument):
            return ("log", ("pow", argument, k))
        case ("exp", ("add", *terms)):
            return ("mul", *(("exp", term) for term in terms))
        case ("exp", argument):
            return ("pow", ("exp", ONE), argument)
        case ("pow", "n", Fraction() as exponent):
            return ("exp", ("mul", exponent, ("log", "n")))
        case ("pow", "n", ("max" | "min" as kind, *exponents)):
            return (kind, *(("pow", "n", exponent) for exponent in exponents))
        case ("pow", Fraction() as base, exponent) if base > 0 and names(exponent) - {"a", "b"}:
            return ("exp", ("mul", exponent, ("log", base)))
        case ("min", *parts) if all(map(is_monomial, parts)):
            return ("pow", ("max", *(("pow", part, MINUS_ONE) for part in parts)), MINUS_ONE)
        case ("<=" | "<" as kind, left, right) if is_monomial(left) and is_monomial(right):
            return (kind, ("log", left), ("log", right))
        case ("<=" | "<" | "<~" as kind, left, right) if is_monomial(right):
            return (kind, quotient(left, right), ONE)
    return node


def _reformed(node, signed, rng):
    if not isinstance(node, tuple):
        return node
    node = (node[0], *(_reformed(arg, signed, rng) for arg in node[1:]))
    return _other_form(node, signed) if rng.random() < 0.4 else node


def restate(statement, rng):
    """Entries for the problem with its tuned symbols renamed, rescaled or inverted, its bound
    scaled and perhaps expanded, some identities applied, and everything in another order."""
    renamed = dict(zip(statement.tune, rng.sample(["u", "w", "lambda", "N", "E"], 5), strict=False))
    forms = ("{}", "{}", "3*{}", "1/{}", "{}^2")
    changes = {x: parse(rng.choice(forms).format(new)) for x, new in renamed.items()}

    def reworded(node, reform=True):
        node = substitute(node, changes)
        return write(_shuffled(_reformed(node, statement.signed, rng) if reform else node, rng))

    bound = ("mul", Fraction(rng.choice((1, 5))), statement.read(statement.entries["bound"]))
    entries = {
        "bound": reworded(expanded(bound) if rng.random() < 0.5 else bound),
        "tune": sorted(renamed.values()),
        "scale": statement.entries.get("scale"),
        "goal": statement.entries.get("goal"),
        "assume": [reworded(fact, reform=False) for fact in reversed(statement.assume[1:])],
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
                if not (one.optimal and other.optimal):
                    continue
                if one.outcome != other.outcome:
                    yield f"at [{probe}]: {one.outcome}, but restated {other.outcome}"
                elif one.rate:
                    yield from probe.focused(one.rate).confirmed(
                        Probe.differs, one.rate, other.rate
                    )
