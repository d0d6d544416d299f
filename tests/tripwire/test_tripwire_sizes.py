"""Every interval encloses the value that mpmath finds at ordinary sizes."""

import random

import mpmath
from flint import fmpq

from symrates.tripwire import sizes

mp = mpmath.MPContext()
mp.dps = 200
EXPONENTS = [fmpq(2), fmpq(3), fmpq(-1), fmpq(1, 2), fmpq(-2, 3)]


def real(x):
    return mp.mpf(int(x.p)) / int(x.q)


def operations(rng):
    e = rng.choice(EXPONENTS)
    return [
        (lambda a, b: sizes.add([a, b]), lambda a, b: a + b),
        (lambda a, b: sizes.add([a, sizes.negative(b)]), lambda a, b: a - b),
        (lambda a, b: sizes.product([a, b]), lambda a, b: a * b),
        (lambda a, b: sizes.power(a, e), lambda a, b: a ** real(e)),
        (lambda a, b: sizes.exp(a), lambda a, b: mp.exp(a)),
        (lambda a, b: sizes.log(a), lambda a, b: mp.log(a)),
        (lambda a, b: sizes.log_of_sum([a, sizes.ONE]), lambda a, b: mp.log1p(a)),
        (lambda a, b: sizes.ceiling(a), lambda a, b: mp.ceil(a - mp.mpf(10) ** -150 * abs(a))),
        (sizes.maximum, max),
    ]


def encloses(found, value):
    if not isinstance(found, sizes.Size):
        return mp.almosteq(real(found), value, 1e-100, 1e-150)
    log = mp.log(abs(value)) * sizes.UNIT
    inside = (not found.sign or found.low <= log + 1e-50) and log - 1e-50 <= found.high
    return inside and found.sign in (0, mp.sign(value))


def test_enclosures():
    rng, narrow = random.Random(0), 0
    numbers = [fmpq(*q) for q in ((0, 1), (1, 1), (-1, 1), (2, 1), (1, 3), (50, 1), (1, 10**14))]
    for _ in range(400):
        pool = [(x, real(x)) for x in numbers]
        for _ in range(25):
            (a, u), (b, v) = rng.choice(pool[-6:]), rng.choice(pool)
            ours, theirs = rng.choice(operations(rng))
            try:
                found = ours(a, b)
            except sizes.NoValue:
                assert u <= 0
                continue
            except sizes.Unsure:
                continue
            value = theirs(u, v)
            assert encloses(found, value), (found, value)
            narrow += isinstance(found, sizes.Size) and found.high - found.low < sizes.UNIT // 1000
            if not value or 1e-30 < abs(value) < 1e4:
                pool.append((found, value))
    assert narrow > 2000
