"""The global minimum of a formula over positive symbols, under literal conditions.

Everything works on u = log(x), where a sum of powers is convex and 1e-200 is an ordinary number.

    solve       which method runs when; start here
    finishing   from the best point to the tuning that is reported

A problem becomes a `task` in `lowering`, where sums and integrals get a closed form (`special`) or
are left to `quadrature`, and a `recursion` is solved or run.

The proofs work in Arb:

    intervals, forms   the range and the slopes of a formula on a box
    program, survey    a task as steps, and one run of them on a box
    evaluator          the precision, and points
    boxes              branch and bound, with `cuts` at roots, Lagrange `multipliers` and a `tail`
    convexity          tangents that leave no room below the minimum

The search only proposes points, which Arb then evaluates:

    pieces    the smooth pieces between the kinks and jumps
    descent   samples at all scales and SLSQP, in floats (`logspace`)
    polish    Newton's method in mpmath, to as many digits as it takes
    search    which pieces to visit
"""
