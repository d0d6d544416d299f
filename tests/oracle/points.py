"""Exact values of the parameters and constants: inside the cases, on their edges and corners."""

from fractions import Fraction

from oracle.formulas import RELATIONS, difference, names, substitute, walk

_PLAIN = [Fraction(k, 4) for k in (1, 2, 2, 3, 4, 4, 4, 6, 8, 8, 12)]
_ODD = [Fraction(k, d) for d in (3, 5, 7) for k in range(1 - d, 3 * d)]
_FAR = [Fraction(k) for k in ("-2", "-1", "-1/2", "0", "0", "1/10", "4", "5", "6", "9", "14")]


def truth(condition, point):
    """Whether `condition` holds at `point`; None if that depends on more than the point."""
    return _truth(substitute(condition, point))


def _truth(condition):
    kind, *args = condition
    if kind in RELATIONS:
        return RELATIONS[kind](*args) if all(isinstance(a, Fraction) for a in args) else None
    parts = [_truth(arg) for arg in args]
    decisive = kind == "or"
    return decisive if decisive in parts else None if None in parts else not decisive


def _height(edge, point):
    value = point and substitute(edge, point)
    return value if isinstance(value, Fraction) else None


def _onto(edge, x, point, then=lambda point: point):
    """Move `x` to where `edge` vanishes, if `edge` is linear along the way."""
    low, high = (_height(edge, then({**point, x: point[x] + step})) for step in (0, 1))
    if low is None or high is None or low == high:
        return None
    return then({**point, x: point[x] + low / (low - high)})


def sample(statement, regions, rng, count):
    """About `count` points that meet the assumptions, from as many cells as were hit.

    A cell is a pattern of signs of the relations in `regions`. Each region that was hit at all
    gets a point, whatever `count` is.
    """
    free = statement.free
    relations = [
        node
        for condition in (*regions, statement.assume)
        for node in walk(condition)
        if isinstance(node, tuple) and node[0] in RELATIONS and set() < names(node) <= set(free)
    ]
    edges = [substitute(difference(*relation[1:]), {}) for relation in relations]
    # An exponent that vanishes makes an edge too, whether or not the answer knows of it.
    edges = list(
        dict.fromkeys(edges + [e for e in statement.exponents if set() < names(e) <= set(free)])
    )
    cells, allowed = {}, 0
    for _ in range(2000 if free else 1):
        pool = rng.choice((_PLAIN, _PLAIN + _FAR, _PLAIN + _ODD + _FAR))
        point = {x: rng.choice(pool if x in statement.signed else _positive(pool)) for x in free}
        if edges and rng.random() < 0.5:
            point = _onto_edges(rng.choices(edges, k=rng.choice((1, 1, 2))), point, rng)
        if (not point and free) or not statement.allows(point):
            continue
        # An exponent in the thousands magnifies every tolerance.
        if any(abs(value) > 100 for value in point.values()):
            continue
        heights = (_height(edge, point) or 0 for edge in edges)
        cell = cells.setdefault(tuple((h > 0) - (h < 0) for h in heights), [])
        if point not in cell:
            cell.append(point)
        allowed += 1
        if allowed >= 3 * count + 5 * len(regions):
            break
    layers = sorted(
        (
            (rank, rng.random() / (1 + (0 in signs)), point)
            for signs, cell in cells.items()
            for rank, point in enumerate(cell)
        ),
        key=lambda entry: entry[:2],
    )
    points = [point for *_, point in layers]
    chosen = points[:count]
    for region in regions:
        if not any(truth(region, point) for point in chosen):
            chosen += [point for point in points if truth(region, point)][:1]
    return chosen


def _positive(pool):
    return [value for value in pool if value.numerator > 0]


def _onto_edges(edges, point, rng):
    x, y = (rng.choice(sorted(names(edge) or point)) for edge in (edges[0], edges[-1]))
    if x == y:
        return _onto(edges[0], x, point)
    return _onto(edges[-1], y, point, then=lambda moved: _onto(edges[0], x, moved))
