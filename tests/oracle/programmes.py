"""Exact minimisation of a maximum of affine functions, whose offsets have hundreds of digits."""

from flint import fmpq, fmpq_mat


def minimise(objective, constraints, box):
    """(value, u) minimising max(objective) where max(constraints) <= 0 and |u_i| <= box, or None.

    An affine function is a row (offset, slope_1, ..., slope_k). This is the dual simplex method
    on (t, u): each step swaps the most violated row into a basis of k + 1 rows.
    """
    k = len(objective[0]) - 1
    walls = [(-box, *(sign * (i == j) for j in range(k))) for i in range(k) for sign in (1, -1)]
    rows = [(row[0], 0, *row[1:]) for row in (*walls, *constraints)]
    rows += [(row[0], -1, *row[1:]) for row in objective]
    matrix = fmpq_mat(rows)
    basis = [2 * i + (slope > 0) for i, slope in enumerate(rows[-1][2:])] + [len(rows) - 1]
    for step in range(300):
        inverse = fmpq_mat([rows[i][1:] for i in basis]).inv()
        point = (inverse * fmpq_mat([[-rows[i][0]] for i in basis])).entries()
        excess = (matrix * fmpq_mat(k + 2, 1, [fmpq(1), *point])).entries()
        violated = [i for i, value in enumerate(excess) if value > 0]
        if not violated:
            return point[0], point[1:]
        # Bland's rule, which cannot cycle, takes over from the greedy one.
        entering = max(violated, key=excess.__getitem__) if step < 30 else violated[0]
        along = (fmpq_mat([rows[entering][1:]]) * inverse).entries()
        ratios = [(-inverse[0, j] / a, basis[j], j) for j, a in enumerate(along) if a > 0]
        if not ratios:
            return None
        basis[min(ratios)[2]] = entering
    raise RuntimeError("the simplex method did not finish")
