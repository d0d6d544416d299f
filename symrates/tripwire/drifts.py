"""Whether the drift of a bound from its rate, seen at moderate sizes, will go on for ever.

If the rate is right, the drift ends at some constant K, once a hidden term has caught up. Before
that, the term's share bends the drift. So a straight drift shows how large K must be at least, and
it counts only if that is more than constants near 1 can make.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

#: The least power of the scale, or of an exponential rate, that counts as a drift.
LEAST_POWER = 0.2
#: The share by which the power may change from one size to the next. A log changes by more.
_BEND = 0.04
#: Far out a log is too slow to count, and the rounding of sizes in a recursion may make it wobble.
_WOBBLE, _FAR = 0.25, math.log(10**6)
#: An infimum may pass from one term to another without a bend, so straightness proves no more.
_LEAST_SHARE = 0.01
_NOISE = 1e-3
_LEAST_LOG_N = math.log(255)


class Sample(NamedTuple):
    log_n: float
    log_rate: float
    #: The log of the factor by which the bound is worse than the rate.
    drift: float
    #: If it is not, the true bound may be worse still.
    is_worst: bool
    #: For each pair of arguments of a min, a max or a rounding, the log of their ratio.
    leads: Mapping[tuple, float]


def latest_power(samples: Sequence[Sample]) -> float:
    """That of the last step. A bound that may be too good shows no gain."""
    (power,) = _powers(samples[-2:])
    return power if power > 0 or samples[-1].is_worst else 0


def is_steady(samples: Sequence[Sample]) -> bool:
    """Whether the drift may yet turn out to be straight."""
    powers = _powers(samples[-3:])
    return abs(powers[-1] - powers[0]) < 3 * _BEND * abs(powers[-1])


def outlook(samples: Sequence[Sample]) -> tuple[float, float]:
    """The power of the drift over the last four sizes, and the least |log(K)| at which it can end.

    Both are 0 unless it is straight.
    """
    samples = samples[-4:]
    if len(samples) < 4 or not (samples[-1].log_n > _LEAST_LOG_N or _is_exponential(samples)):
        return 0, 0
    powers = _powers(samples)
    if not abs(power := powers[-1]) > LEAST_POWER or _may_switch(*samples[-2:]):
        return 0, 0
    bend = max(abs(b - a) for a, b in pairwise(powers)) / abs(power)
    # A term that gains this power, and has the share s, bends the drift by s*(2^power - 1).
    share = max(bend / (2 ** min(abs(power), 1) - 1), _LEAST_SHARE)
    limit = samples[-1].drift * math.copysign(1, power) - math.log(share)
    return (power, limit) if bend < (_WOBBLE if samples[0].log_n > _FAR else _BEND) else (0, 0)


def _may_switch(before: Sample, after: Sample) -> bool:
    """Nothing bends before a min or a max switches, but one of its arguments is catching up."""
    leads = ((lead, after.leads.get(pair, lead)) for pair, lead in before.leads.items())
    return any(abs(old) > 10 * _NOISE and new / old < 1 - _NOISE for old, new in leads)


def _powers(samples: Sequence[Sample]) -> list[float]:
    """The drift from each size to the next, as a power of the scale or of an exponential rate."""
    if _is_exponential(samples):
        return [(b.drift - a.drift) / abs(b.log_rate - a.log_rate) for a, b in pairwise(samples)]
    return [(b.drift - a.drift) / (b.log_n - a.log_n) for a, b in pairwise(samples)]


def _is_exponential(samples: Sequence[Sample]) -> bool:
    """Whether the rate moves faster and faster, and has left the usual powers behind."""
    paces = [abs(b.log_rate - a.log_rate) / (b.log_n - a.log_n) for a, b in pairwise(samples)]
    return len(paces) > 1 and paces[-1] > 8 and all(b > 1.1 * a > 0 for a, b in pairwise(paces))
