"""The step-size lemma with its constants, one tuned symbol after another.

Over `lo <= x <= hi`, take `x = max(lo, min(hi, min over rising of max over falling of their
crossing))`. Each rising term is then at most its value at `lo` or at a crossing, and each falling
term at most its value at `hi` or at a crossing. So a crossing counts twice, and an end once.
Where the largest term counts and not the sum, the largest of these values is the optimum.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flint import fmpq

from symrates.engine.explicit.draft import Draft, nice_above, root
from symrates.engine.explicit.posynomials import System
from symrates.growth.exponents import ONE
from symrates.growth.forms import Variable
from symrates.growth.terms import UNIT, Term, Terms, collected
from symrates.kernel.explicit.lemmas import replaced
from symrates.kernel.explicit.means import Small
from symrates.obstacles import Obstacle

# With more terms than this, one that lies between others is counted with them.
_FEW_TERMS = 5
_MOST_TERMS = 150
# A term is counted with another only if that costs no more than this multiple of it.
_DEAREST = 4


@dataclass(frozen=True)
class Step:
    x: Variable
    value: Term
    after: System
    #: Each term that holds x, and a sum that is at least that term at the value.
    parts: list[tuple[Term, Terms]]


def eliminated(
    draft: Draft, system: System, remaining: Sequence[Variable], *, sharp: bool = False
) -> Step:
    """The step for the symbol that makes the fewest new terms.

    If `sharp`, two terms meet where their slopes cancel, and only the value is meaningful.
    """

    def by_trend(terms: Sequence[Term], x: Variable) -> list[list[Term]]:
        trends = [draft.point.peek(t.form[x]) if x in t.form else 0 for t in terms]
        terms = [
            t if s else Term(t.coefficient, t.form.without([x]))
            for t, s in zip(terms, trends, strict=True)
        ]
        return [[t for t, s in zip(terms, trends, strict=True) if s == w] for w in (-1, 0, 1)]

    def cost(x: Variable) -> int:
        falling, _, rising = by_trend([*system.terms, *(limit.term for limit in system.limits)], x)
        return len(falling) * len(rising) or _MOST_TERMS * bool(falling or rising)

    x = min(remaining, key=cost)
    algebra = draft.algebra
    falling, flat, rising = by_trend(system.terms, x)
    lower, _, upper = by_trend([limit.term for limit in system.limits], x)
    floor, ceiling = ([root(limit, x) for limit in side] for side in (lower, upper))
    # With nothing to push back, x need only bring its terms below one that ignores it.
    ups = rising or (flat if falling and not ceiling else [])
    downs = falling or (flat if rising and not floor else [])
    if (falling and not (ups or ceiling)) or (rising and not (downs or floor)):
        raise Obstacle(f"no value of {x.quantity} is best")

    def crossing(r: Term, f: Term) -> Term:
        slopes = algebra.constant(-r.form[x] / f.form[x]) if sharp and rising and falling else UNIT
        ratio = r * slopes / f
        # A small number under a symbolic power is harder to read than it is worth.
        is_symbolic = not (isinstance(ratio.form[x], fmpq) or system.is_max or sharp)
        if is_symbolic and fmpq(1, _DEAREST) <= ratio.coefficient <= _DEAREST:
            ratio = Term(ONE, ratio.form)
        return root(ratio, x)

    crossings = [[crossing(r, f) for f in downs] for r in ups]
    limits = [
        Small(Term(s.term.coefficient, s.term.form.without([x])), s.strict)
        for s in system.limits
        if s.term not in (*lower, *upper)
    ]
    limits = draft.needed([*limits, *(Small(low / high) for low in floor for high in ceiling)])

    def is_below(small: Term, large: Term) -> bool:
        return draft.implies(limits, Small(small / large))

    if rising and falling:
        # An end that the crossings never pass would only add terms.
        floor = [
            low for low in floor if not all(any(is_below(low, c) for c in row) for row in crossings)
        ]
        ceiling = [
            top
            for top in ceiling
            if not any(all(is_below(c, top) for c in row) for row in crossings)
        ]
    places = [(f, [*ceiling, *(row[i] for row in crossings)]) for i, f in enumerate(falling)]
    places += [(r, [*floor, *crossings[i]]) for i, r in enumerate(rising)]
    join = tuple if system.is_max else collected
    parts = [(t, join(replaced(algebra, t, x, at) for at in ends)) for t, ends in places]
    terms = [*flat, *(member for _, part in parts for member in part)]
    if len(terms) > _MOST_TERMS:
        raise Obstacle("the step-size lemma gives too many terms")
    tops = [*ceiling, *(algebra.extreme(row, True) for row in crossings if row)]
    members = [*floor, algebra.extreme(tops, False)] if tops and (falling or not floor) else floor
    if falling and len(crossings) == 1 and not ceiling:
        members = [*floor, *crossings[0]]
    if falling and not ups:
        members = members[-1:]
    value = algebra.extreme(members, True) if members else UNIT
    after = tuple(dict.fromkeys(terms)) if system.is_max else collected(terms)
    return Step(x, value, replace(system, terms=after, limits=limits), parts)


def shortenings(draft: Draft, system: System) -> Iterator[Terms]:
    """Ever shorter sums, each at least the one before: a term is counted with those above it."""
    terms = system.terms
    few = 0 if any(map(draft.is_tuned, terms)) else _FEW_TERMS
    for among_all in () if system.is_max else (False, True):
        for form in sorted((t.form for t in terms), key=len, reverse=True):
            if among_all and len(terms) <= few:
                return
            p = next(t for t in terms if t.form == form)
            others = [t for t in terms if t is not p]
            for qs in [others] if among_all else [[q] for q in others]:
                if paid := _paid(draft, p, qs, system.limits):
                    yield (terms := collected([*others, *paid]))
                    break


def _paid(draft: Draft, p: Term, qs: Sequence[Term], limits: Sequence[Small]) -> list[Term]:
    """Multiples of the qs whose sum is at least p, unless they are large."""
    units = [Term(ONE, q.form) for q in qs]
    if (found := draft.mean(p, units, limits)) is None or found.factor is None:
        return []
    shares = [
        w and nice_above(found.factor * (w if isinstance(w, fmpq) else 1)) for w in found.weights
    ]
    if any(share > _DEAREST * q.coefficient for share, q in zip(shares, qs, strict=True)):
        return []
    return [unit * share for unit, share in zip(units, shares, strict=True) if share]
