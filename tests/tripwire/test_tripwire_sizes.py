"""Every interval encloses the value that mpmath finds at ordinary sizes."""

import random

import mpmath
from flint import fmpq

from symrates.tripwire import sizes
from symrates.tripwire.ranges import enclosure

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


def test_factorials():
    for x in (fmpq(0), fmpq(1, 2), fmpq(1), fmpq(3, 2), fmpq(2), fmpq(7), fmpq(10**6)):
        assert encloses(sizes.factorial(x), mp.factorial(real(x)))


def test_sums_integrals_and_extremes():
    rng, narrow = random.Random(0), 0
    for _ in range(40):
        a, b = rng.choice(EXPONENTS), rng.choice(EXPONENTS)
        low = fmpq(rng.randint(1, 40), rng.choice([1, 3]))
        high = low + fmpq(rng.randint(2, 400), rng.choice([1, 2]))

        def ours(t, a=a, b=b):
            return sizes.product([sizes.power(t, a), sizes.power(sizes.add([t, fmpq(20)]), b)])

        def theirs(t, a=float(a), b=float(b)):
            return t**a * (t + 20) ** b

        grid = [theirs(float(low + (high - low) * k / 2000)) for k in range(2001)]
        values = {
            "Sum": sum(map(theirs, range(int(low.ceil()), int(high.floor()) + 1))),
            "Integral": mpmath.quad(theirs, mpmath.linspace(float(low), float(high), 9)),
            "Sup": max(grid),
            "Inf": min(grid),
        }
        for kind, value in values.items():
            found = sizes.size(enclosure(kind, ours, low, high, 0))
            assert found.low / sizes.UNIT - 1e-6 <= mp.log(value) <= found.high / sizes.UNIT + 1e-6
            narrow += found.high - found.low < 2 * sizes.UNIT
    assert narrow > 120
