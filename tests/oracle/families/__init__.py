"""Random problems, by family, as the entries that `symrates.derive` takes."""

import random

from oracle.families import edges, shapes, wider
from oracle.lenses import FAR, MIDDLE, NEAR

_BY_LENS = {
    FAR: (
        shapes.powers,
        shapes.products,
        shapes.branches,
        shapes.differences,
        shapes.rounding,
        shapes.conditions,
        shapes.costs,
        shapes.logs,
        shapes.exponentials,
        shapes.uniform,
        shapes.uniform_logs,
        edges.ties,
        edges.pinched,
        edges.alternatives,
        edges.special_constants,
        edges.special_kept,
        wider.untuned,
        wider.cheapest,
        wider.target,
        wider.excess,
    ),
    MIDDLE: (
        edges.zeros,
        edges.poles,
        edges.steps,
        wider.mixed,
        wider.exact,
        wider.exponential_rates,
        wider.tuned_exponents,
        wider.maxima,
        wider.sums,
        wider.averages,
        wider.recursions,
    ),
    NEAR: (edges.tight, edges.cancellations),
}
FAMILIES = {family.__name__: family for group in _BY_LENS.values() for family in group}
#: The sizes at which each family is examined.
LENSES = {family.__name__: lens for lens, group in _BY_LENS.items() for family in group}


def problem(family, seed):
    return FAMILIES[family](random.Random(f"{family} {seed}"))
