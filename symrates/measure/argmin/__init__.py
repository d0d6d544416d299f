"""The global minimum of a formula over positive symbols, under literal conditions.

Everything works on u = log(x), where a sum of powers is convex and 1e-200 is an ordinary number.

1. `pieces` cuts the problem at each min, max, `or`, ceil and floor into smooth pieces.
2. `descent` samples a piece at all scales and descends from each valley, in floats (`logspace`).
3. `search` chooses the pieces to visit, with branch and bound for ceil and floor.
4. `polish` refines the best points with mpmath, to as many digits as it takes to see the terms
   that decide them.
"""
