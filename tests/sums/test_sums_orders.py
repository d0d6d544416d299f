"""Each rule against sums that are really added up: the ratio to the kernel's order stays bounded.

The symbols range over many decades, so that a lost log would show.
"""

import os

import numpy as np
import pytest
from added_up import in_kernel, posed, samples_of, value

import symrates
from symrates.kernel.ranged import size_of

SAMPLES = int(os.environ.get("SYMRATES_SAMPLES", "5"))
WIDE, SMALL, SOME = (-40, 40), (-40, 0), (-6, 6)
COUNT, FEW = (0, 15, "whole"), (0, 2.5, "whole")


def case(formula, assume="", spread=12, **symbols):
    ranges = {name: x for name, x in symbols.items() if isinstance(x, tuple)}
    parameters = {name: x for name, x in symbols.items() if name not in ranges}
    facts = [fact for fact in assume.split(";") if fact]
    name = f"{formula} {' '.join(f'{k}={v}' for k, v in parameters.items())}".strip()
    return pytest.param(formula, facts, ranges, parameters, spread, id=name)


CASES = [
    # Powers, with limits that may be reversed, not whole, or nearly equal.
    *(case("integral(t^(-q), t, a, b)", a=WIDE, b=WIDE, q=q) for q in ("1/2", 1, 2)),
    *(case("sum(t^(-q), t, a/2, b/2)", a=(-2, 14), b=(-2, 14), q=q) for q in ("1/2", 1, 2)),
    case("sum(t, t, 0, n)", n=COUNT),
    case("sum(1/(1 + t^2/a), t, -oo, oo)", a=WIDE),
    # Pieces that meet.
    case("sum(i^(-p)/(i^(-p) + x), i, 1, oo)", x=WIDE, p=2),
    case("sum(x^2*i^(-1)/(i^(-2) + x)^2/i^4, i, 1, n)", x=(-30, 5), n=COUNT),
    case("integral(min(a*t, 1, b/t)/t, t, c, d)", "c < d", a=WIDE, b=WIDE, c=WIDE, d=WIDE),
    case("integral(1/(t + a)/(t + b), t, 0, oo)", a=WIDE, b=WIDE),
    case("integral(max(a, t)/(t + b)^3, t, 0, c)", a=WIDE, b=WIDE, c=WIDE, spread=20),
    case("sum(ceil(a/k), k, 1, n)", a=WIDE, n=COUNT),
    case("sum(floor(n/k), k, 1, n)", n=COUNT),
    *(case("sum(t^k*g^t, t, m - 1, oo)", "g < 1", g=(-3, 0), m=FEW, k=k) for k in ("1/2", 2)),
    case("sum(a*(1 - g)^(2*t), t, m, oo)", "g < 1", a=WIDE, g=(-7, 0), m=FEW),
    case("sum(2^j*log(a/4^j), j, 0, log(a, 4))", "a >= 16", a=(1, 40)),
    case("integral(sqrt(log(max(1, a/t))), t, 0, b)", a=WIDE, b=WIDE),
    # Exponents that vary.
    case("sum(t^(-a), t, m, n)", m=FEW, n=FEW, a=(-3, 2)),
    case("sum((t + 1)^a, t, 0, n)", n=FEW, a=(-3, 2)),
    case("integral(t^(a - 1), t, b, c)", "b < c", a=(-3, 1), b=SOME, c=SOME),
    # Logs.
    case("sum(log(k), k, 1, n)", n=COUNT),
    case("sum(log(k)/k, k, 1, n)", n=COUNT),
    *(case("integral(1/(t*log(t)^q), t, a, b)", "a >= 2;a < b", a=(0, 60), b=(0, 100), q=q)
      for q in ("1/2", 1, 2)),
    case("integral(1/(t*log(t)*log(log(t))^2), t, 16, b)", "b > 16", b=(0, 100)),
    case("integral(sqrt(log(1/t)), t, d, 1)", "d < 1", d=SMALL),
    case("integral(sqrt(log(1 + R/t)), t, 0, d)", R=WIDE, d=WIDE),
    case("integral(sqrt(log(R/t))/t, t, d, 1)", "R >= 1;d < 1", R=(0, 40), d=SMALL),
    case("integral(log(1 + a*t)/t, t, b, c)", "b < c", a=WIDE, b=WIDE, c=WIDE),
    case("integral(min(sqrt(n), sqrt(log(2 + d/t))/t), t, 0, 1)", n=WIDE, d=WIDE),
    case("sum(log(1 + a/i^2), i, 1, oo)", a=WIDE),
    case("integral(abs(log(t)), t, 0, b)", b=WIDE),
    # Two logs.
    case("sum(log(k)*log(n/k)/k, k, 1, n)", "n >= 3", n=(1, 15, "whole")),
    *(case(f"integral(log(2 + {x})^({p})/log(2 + {y})^2/t, t, 1, oo)", a=WIDE)
      for x, p, y in [("a*t", -1, "t"), ("a/t", 2, "t"), ("t", -1, "a*t")]),
    case("integral(log(2 + a/t)/log(2 + c/t)/t, t, 1, c)", "c > 2", a=WIDE, c=(0, 60)),
    *(case("sum(log(1 + a*exp(-i^q)), i, 1, oo)", a=(-40, 200), q=q) for q in ("1/2", 2)),
    # Differences.
    case("sum(1/(k*(n - k)), k, 1, n - 1)", n=COUNT),
    case("sum(1/(sqrt(t)*(T - t + 1)), t, 1, T)", T=COUNT),
    case("sum(sqrt(n - k), k, 1, n)", n=COUNT),
    case("sum(1/(k - m), k, m + 1, n)", m=COUNT, n=COUNT),
    case("sum(sqrt(k + 1) - sqrt(k), k, 1, n)", n=(0, 9, "whole")),
    case("integral(1/sqrt(t*(b - t)), t, a, b)", "a < b", a=WIDE, b=WIDE),
    case("integral(1/(c - t), t, 0, b)", "b < c", b=WIDE, c=WIDE),
    case("integral(sqrt(b^2 - t^2), t, a, b)", "a < b", a=WIDE, b=WIDE),
    case("sum((1 - (1 - g/i^2)^T)^2, i, 1, oo)", "g <= 1/2", g=(-9, 0), T=(0, 9)),
    # Geometric sums.
    case("sum(min(a*2^j, b*2^(-j)), j, 0, oo)", a=WIDE, b=WIDE),
    case("sum(min(a*2^j, 1, b*2^(-j)), j, -oo, oo)", a=WIDE, b=WIDE),
    *(case("sum(2^(q*l - l)*(l + 1), l, 0, L)", L=FEW, q=q) for q in ("1/2", 1, 2)),
    case("sum(2^l*(L - l + 1)^2, l, 0, L)", L=FEW, spread=40),
    case("sum(2^j, j, 0, log(n))", n=WIDE),
    case("sum(exp(-i)/(exp(-i) + x), i, 1, oo)", x=WIDE),
    case("sum(2^j*exp(-a*4^j), j, 0, oo)", a=(-40, 3)),
    case("sum(2^(-j)*sqrt(log(2 + n*2^j)), j, m, oo)", n=WIDE, m=FEW),
    # Other exponentials.
    case("sum(exp(-g*t), t, 1, T)", g=(-15, 3), T=COUNT),
    case("sum(t*exp(-g*t), t, 0, oo)", g=(-15, 3)),
    case("sum((1 - g)^(T - t)/t, t, 1, T)", "g < 1", g=(-3, 0), T=(0, 3, "whole")),
    case("sum(a^k, k, 0, n)", a=(-2, 2), n=FEW),
    case("sum(a^k*b^(n - k), k, 0, n)", a=(-2, 2), b=(-2, 2), n=FEW),
    case("sum(exp(-a*k^2), k, x/2, oo)", a=(-9, 1), x=(-2, 1.3)),
    case("sum(exp(-n/k)/k^2, k, 1, m)", n=(-3, 3.5), m=COUNT),
    case("integral(exp(-t^2/2), t, x, oo)", x=(-9, 2)),
    case("integral(t^2*exp(-a*t - b*t^2), t, 0, c)", a=SOME, b=SOME, c=SOME, spread=20),
    case("integral(exp(a*t)/t^2, t, b, c)", "b < c", a=(-9, 1), b=(-9, 2), c=(-9, 2)),
    case("integral(exp(-a*(T - s))/sqrt(s*(T - s)), s, 0, T)", a=(-6, 1.5), T=(-6, 2)),
    case("integral(min(1, N*exp(-t^2/a)), t, 0, oo)", N=(-40, 200), a=WIDE),
    case("integral(min(1, N*exp(-t)), t, a, b)", "a < b", N=WIDE, a=(-6, 3), b=(-6, 3)),
    case("sum(exp(-c*i)/(exp(-c*i) + x), i, 1, oo)", x=WIDE, c=(-9, 2)),
    case("sum(min(1, N*exp(-i^2)), i, 1, oo)", N=(-40, 300)),
    case("sum((1 - g/i^2)^T/i^2, i, 1, oo)", "g <= 1;T >= 1", g=(-9, 0), T=(0, 9)),
    case("sum(1 - (1 - 2^(-k))^n, k, 1, oo)", n=(0, 15)),
    case("sum(2^(-k)*(1 - 2^(-k))^n, k, 1, oo)", n=(0, 15)),
    case("integral(x^n*(1 - x), x, 0, 1)", "n >= 1", n=(0, 15)),
    case("integral(exp(-(t - m)^2/a), t, 0, oo)", m=(-3, 1), a=(-1, 9)),
    case("sum(exp(-a*(k - m)^2), k, m, n)", "m <= n", a=(-9, 1), m=FEW, n=FEW),
    case("sum(2^j, j, 0, ceil(log(n)))", n=(0, 40)),
    case("integral((1 - exp(-a*t))*exp(-b*t), t, 0, oo)", a=SOME, b=SOME),
    case("sum(min(a*t, 1)*min(1, N*exp(-t)), t, 1, oo)", a=SOME, N=(-40, 200)),
    case("integral(exp(-t^2/(v + b*t)), t, x, oo)", v=(-2, 9), b=(-1, 9), x=(-3, 1)),
    case("integral(min(1, N*exp(-t^2/(v + b*t))), t, 0, oo)", N=(-40, 200), v=WIDE, b=WIDE),
    case("integral(min(1, N*exp(-min(t^2/v, t/b)))/t^2, t, x, oo)", N=(0, 200), v=SOME, b=SOME,
         x=(-6, 0)),
    case("sum(min(1, N*exp(-max(t^2/v, t/b))), t, 1, n)", N=(-9, 99), v=(0, 9), b=(0, 9), n=COUNT),
    # The ratio test.
    case("sum(x^k/factorial(k), k, m, m + 60)", "2*x <= m", x=(-3, 1.5), m=FEW),
    case("sum(k^2*3^k/factorial(2*k + 1), k, m, m + 30)", m=FEW),
    case("sum(binomial(n, k), k, 1, d)", "3*d <= n", n=FEW, d=(0, 2, "whole"), spread=20),
    # A peak inside the range.
    case("integral(t^k*exp(-a*t^2), t, 0, oo)", k=(-2, 1.7), a=(-1, 1)),
    case("integral(t^k*exp(-t), t, x, oo)", k=(-2, 1.7), x=(-1, 2.3)),
    case("integral(t^k*exp(-t), t, 0, x)", k=(-2, 1.7), x=(-1, 2.3)),
    case("integral(t*exp(a*t - b*t^2), t, 0, c)", a=(-3, 1), b=(-1, 2), c=(-2, 2)),
    case("integral(t^a*(1 - t)^b, t, 0, 1)", a=(-2, 2), b=(-2, 2)),
    case("sup(t^k*exp(-a*t), t, 1, c)", "c > 1", k=(-2, 1), a=(-2, 1), c=(0, 2)),
    case("sum(binomial(n, k)*x^k, k, 1, n)", n=(0, 2, "whole"), x=(-9, 1)),
    # Suprema and infima.
    *(case("sup(x*s^r/(s + x), s, 0, b)", x=WIDE, b=WIDE, r=r) for r in ("1/2", 1, 2)),
    case("sup(s*(1 - g*s)^T, s, 0, 1)", "g <= 1;T >= 1", g=(-9, 0), T=(0, 9)),
    case("sup(sqrt(s)*exp(-T*s), s, a, b)", "a < b", T=(-9, 2), a=(-9, 1), b=SOME),
    case("sup(a*t - b*t^2, t, 0, oo)", a=WIDE, b=WIDE),
    case("sup(t*log(1/t), t, 0, b)", "b <= 1", b=SMALL),
    case("inf(a*t + b/t, t, c, d)", "c < d", a=WIDE, b=WIDE, c=WIDE, d=WIDE),
    case("inf(t + log(2 + 1/t)/n, t, 0, 1)", n=WIDE),
    # Products.
    case("prod(1 - c/(t + c), t, m, T)", m=COUNT, T=COUNT, c="3/2"),
    case("prod(1 + 2/(t + a), t, 1, T)", a=WIDE, T=COUNT),
    case("prod(1 - 1/(2*t^q), t, 1, T)", T=(0, 9, "whole"), q="3/4"),
    case("prod(1 - 1/(2*sqrt(t)), t, 1, T)", T=(0, 6, "whole")),
    case("prod(1 + a/t^2, t, 1, oo)", "a <= 1", a=SMALL),
    case("prod(1 + a/t, t, 1, 3)", a=WIDE),
    case("prod(1 + t^2, t, m, m + 2)", m=COUNT, spread=120),
    case("prod(1 - i/n, i, 1, k)", "2*k <= n", n=(0, 9), k=(0, 3, "whole")),
    case("prod(1 - x/i, i, 1, n)", "x <= 1", x=(-9, 0), n=COUNT),
    case("prod(2*k, k, 1, n)", n=FEW),
    case("prod(1 - g, k, 1, n)", "g < 1", g=(-3, 0), n=FEW),
    case("prod(exp(1/k), k, 1, n)", n=COUNT),
    # Nested.
    case("sum(prod(1 - 1/(2*sqrt(j)), j, k, T)/k, k, 1, T)", T=(0, 2.3, "whole")),
    case("sum(exp(-sum(2/j, j, k + 1, T))/k^2, k, 1, T - 1)", "T >= 2", T=(0, 2.3, "whole")),
    case("sum(sum(exp(-abs(i - j)/L), j, 1, n), i, 1, n)", n=(0, 2.3, "whole"), L=(-3, 4)),
    case("sum(sum(1/(i + j)^2, j, 1, n), i, 1, n)", n=(0, 2.3, "whole")),
    case("sum(sum(1/j, j, i, n), i, 1, n)", n=(0, 2.3, "whole")),
    case("sum(prod(1 - 1/(2*j), j, k + 1, T)/k^2, k, 1, T)", T=(0, 2.3, "whole")),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "assume", "ranges", "parameters", "spread"), CASES)
def test_the_order_is_within_constant_factors(formula, assume, ranges, parameters, spread):
    problem = posed(formula, ranges, assume)
    node = problem.bound.value
    samples = samples_of(problem, parameters, ranges, SAMPLES)

    def order(algebra):
        return algebra.setting.expression(size_of(algebra, node))

    ratios = []
    for sample, size in zip(samples, in_kernel(problem, parameters, samples, order), strict=True):
        true, found = value(node, sample), value(size, sample)
        assert np.sign(true) == np.sign(found), (sample, size)
        if true:
            ratios.append((true / found, sample, size))
    ratios.sort(key=lambda entry: entry[0])
    assert ratios[-1][0] < spread * ratios[0][0], (ratios[0], ratios[-1])


def test_the_filter_of_a_schedule():
    bound = "sum(prod(1 - g/(j^2*sqrt(t)), t, 1, T)^2/j^3, j, 1, oo)"
    (found,) = symrates.derive(bound, keep="g, T", assume="g <= 1").cases
    j, ratios = np.arange(1.0, 2000), []
    for g, count in [(1, 1), (1, 3000), (1e-3, 5), (0.1, 3000), (0.5, 40)]:
        factors = 1 - g / np.outer(j**2, np.sqrt(np.arange(1, count + 1)))
        values = {x: {"g": g, "T": count}[x.name] for x in found.rate.free_symbols}
        ratios.append(np.sum(factors.prod(axis=1) ** 2 / j**3) / float(found.rate.subs(values)))
    assert max(ratios) < 15 * min(ratios)
