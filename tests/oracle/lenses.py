"""The sizes at which a problem is looked at. Each size is a value of log log n."""

import math
from typing import NamedTuple


class Lens(NamedTuple):
    sizes: tuple
    #: Where a suspected fault is looked at again, in case it was slow convergence.
    larger: tuple
    #: The change in the log of a ratio, between two sizes, that still counts as constant.
    drift: float
    #: Values for the "large enough" constant of a tuning. One of them must do.
    constants: tuple
    #: The largest log in an answer is n^height.
    height: float = 0


def _logs(*values):
    return tuple(map(math.log, values))


#: A stray factor (log log n)^q moves a log by 1.39 q. The search solves linear programmes.
FAR = Lens((100, 400), (500, 2000), 0.15, (10**4, 10**12, 10**40, 10**200))
#: For a last look at a suspect. Even log(n)^0.001 is large here.
FARTHEST = FAR._replace(sizes=(2000, 8000), constants=(*FAR.constants, 10**50000))
#: Logs fit in floats, so the search is a grid, which asks nothing of the formula's shape.
MIDDLE = Lens(_logs(1e3, 1e5), _logs(1e5, 1e7), 0.8, (8, 10**3, 10**9))
#: Every digit of n counts, as it must for 2^n, or for x/(1 + x) against 1 - 1/n.
NEAR = Lens(_logs(20, 60), _logs(130, 390), 0.7, (8, 10**3, 10**9))
