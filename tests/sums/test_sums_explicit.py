"""The bounds with constants, and the closed forms, against sums that are really added up."""

import numpy as np
import pytest
from added_up import in_kernel, posed, samples_of, value
from test_sums_orders import COUNT, FEW, SAMPLES, SOME, WIDE, case

from symrates.kernel.ranged import explicit_bound
from symrates.kernel.ranged.expansions import expansion
from symrates.obstacles import Obstacle

REAL = (0, 9)
BOUNDED = [
    *(case("sum(t^(-q), t, 1, T)", T=COUNT, q=q) for q in ("1/2", 1, "3/2")),
    *(case("sum(t^(-q), t, a/2, 2*b)", "a >= 2;a <= b", a=REAL, b=REAL, q=q) for q in ("1/2", 2)),
    case("sum(t^2, t, 1, T/2)", "T >= 2", T=REAL, spread=200),
    case("sum(sqrt(t), t, m, 2*m)", m=COUNT, spread=40),
    case("sum(j^(-2*s - 1), j, m + 1, oo)", m=COUNT, s="1/2"),
    case("sum(a/sqrt(t + 1), t, 0, T - 1)", a=WIDE, T=COUNT),
    case("sum(1/(t + a)^2, t, 1, oo)", a=WIDE),
    case("sum(1/(t + a), t, 1, T)", a=WIDE, T=COUNT),
    case("sum(i^(-p)/(i^(-p) + x), i, 1, oo)", x=WIDE, p=2),
    case("sum(min(t/a, b/t^3), t, 1, oo)", a=SOME, b=SOME, spread=np.inf),
    case("sum(min(a*2^j, b*2^(-j)), j, 0, oo)", a=WIDE, b=WIDE, spread=40),
    case("sum(2^j, j, 0, L)", L=FEW),
    case("sum((1 - g)^(T - t), t, 1, T)", "g <= 1/2", g=(-3, 0), T=(0, 3, "whole")),
    case("sum(t*exp(-g*t), t, 1, oo)", g=(-9, 0)),
    case("sum(exp(-sqrt(i))/(exp(-sqrt(i)) + x), i, 1, oo)", x=WIDE, spread=40),
    *(case("integral(t^(-q), t, d, 1)", "2*d <= 1", d=(-40, 0), q=q) for q in ("1/2", 1, 2)),
    case("integral(1/(t + a)/(t + b), t, 0, oo)", a=WIDE, b=WIDE, spread=np.inf),
    case("integral((t + a)^3, t, 0, b)", a=WIDE, b=WIDE),
    case("integral(exp(-t^2/2), t, x, oo)", x=(-9, 2)),
    case("integral(t^2*exp(-a*t), t, x, oo)", x=(-9, 2), a=(-9, 1)),
    case("integral(t^2*exp(-a*t^2), t, x, oo)", x=(-9, 1), a=(-9, 1)),
    case("integral(min(1, N*exp(-t^2/a)), t, 0, oo)", N=WIDE, a=WIDE),
    *(case("sup(x*s^r/(s + x), s, 0, b)", x=WIDE, b=WIDE, r=r) for r in ("1/2", 1, 2)),
    case("sup(s^r*exp(-T*s), s, 0, oo)", T=WIDE, r="3/2"),
    case("sum(1/(t + 3), t, 1, T)", T=COUNT),
    case("sum(3^(-t), t, a/2, oo)", "a >= 2", a=(0, 2)),
    case("sum(sqrt(log(t)/t), t, 1, T)", "T >= 2", T=COUNT),
    case("sum(log(t)/t^2, t, m, oo)", "m >= 2", m=COUNT),
    case("integral(sqrt(log(1 + R/t)), t, 0, d)", "d <= R", R=WIDE, d=WIDE),
    case("integral(sqrt(log(1/t))/t, t, d, 1)", "2*d <= 1", d=(-40, 0)),
    *(case("integral(t^k*exp(-a*t^3), t, 0, oo)", a=WIDE, k=k) for k in (1, 7)),
    case("integral(min(1, N*exp(-t^2/(a + b*t))), t, 0, oo)", "N >= 2", N=REAL, a=SOME, b=SOME),
    case("integral(exp(-a*t^4), t, -1, 1)", a=SOME),
    case("sum(1/(1 + abs(k)), k, -n, n)", n=COUNT),
    case("sum(t + t^2, t, 1, 2*n)", n=FEW, spread=1.001),
    case("integral(sqrt(log((1 + 2/t)^d)), t, 0, 1)", d=SOME),
    case("sum(g^t, t, m, oo)", "g < 1", g=(-3, 0), m=FEW),
    *(case("sum(t^k*g^t, t, m/2, oo)", "g < 1;m >= 2", g=(-3, 0), m=(0, 3), k=k, spread=200)
      for k in (1, "3/2")),
    case("sum(t*g^t, t, 0, T)", "g < 1", g=(-3, 0), T=FEW),
    case("sum(t^2*g^t, t, 1, T)", "g > 1", g=(0, 1), T=FEW),
    case("sum(1/(t + a)^2, t, 0, oo)", a=WIDE),
    case("sum(n/(n - i + 1), i, 1, n)", n=COUNT),
    case("sum(1/(k*(n - k)), k, 1, n - 1)", "n >= 2", n=COUNT, spread=40),
    case("sum(2^(t - T)/t, t, 1, T)", "T >= 2", T=(0, 5, "whole"), spread=40),
    case("sum(1 - t/T, t, 0, T - 1)", T=COUNT),
    case("integral(1/sqrt(t*(b - t)), t, 0, b)", b=WIDE),
    case("sup(s^r*(1 - g*s)^T, s, 0, 1)", "g <= 1;g*T >= 1", g=(-5, 0), T=REAL, r="1/2"),
    case("sup((1 - (1 - s)^T)/sqrt(s), s, 0, 1)", "T >= 1", T=REAL),
    case("sum((1 - i^(-2))^T/i^3, i, 1, oo)", "T >= 1", T=REAL),
    case("sum(1 - exp(-a/i^2), i, 1, oo)", a=(-5, 9)),
    case("sum(log(1 + a/i^2), i, 1, oo)", a=(-5, 20)),
    case("integral(1/log(t), t, 2, b)", "b >= 4", b=(0, 40)),
    case("sum(ceil(a/k) + floor(a/k^2), k, 1, n)", a=SOME, n=FEW),
    case("prod(1 - 1/(2*t), t, 1, T)", T=COUNT),
    case("prod(1 + 1/t, t, 1, T)", T=COUNT),
    case("sum(prod(1 - 1/(2*j), j, k + 1, T)/k^2, k, 1, T)", "T >= 2", T=(0, 2.3, "whole")),
]  # fmt: skip


@pytest.mark.parametrize("above", [True, False], ids=["above", "below"])
@pytest.mark.parametrize(("formula", "assume", "ranges", "parameters", "spread"), BOUNDED)
def test_an_explicit_bound_holds(formula, assume, ranges, parameters, spread, above):
    problem = posed(formula, ranges, assume)
    node = problem.bound.value
    samples = samples_of(problem, parameters, ranges, SAMPLES)
    try:
        found = in_kernel(problem, parameters, samples, lambda a: explicit_bound(a, node, above))
    except Obstacle:
        assert not above
        return
    for sample, (bound, conditions, _) in zip(samples, found, strict=True):
        if all(value(condition, sample) for condition in conditions):
            ratio = value(bound, sample) / value(node, sample)
            assert 1 - 1e-4 <= ratio <= spread if above else 0 <= ratio <= 1 + 1e-4, (sample, bound)
        else:
            assert not above, conditions


CLOSED = [
    *(case("sum(t^(-q), t, m, n)", "m <= n", m=FEW, n=FEW, q=q) for q in ("1/2", 1, 2)),
    case("sum(sqrt(2*t + 1), t, a/2, b/2)", "a + 2 <= b", a=(0, 3), b=(0, 3)),
    case("sum(1/(t + 1), t, 0, b/2)", b=(-1, 3)),
    case("sum(t^(-3/2), t, m, oo)", m=FEW),
    case("sum(a*t^3 - 2*t + 5, t, m, b/2)", "2*m <= b", a=SOME, m=FEW, b=(0, 3)),
    case("sum(a^(2*t), t, 0, n)", "a != 1", a=(-1, 1), n=FEW),
    case("sum(exp(-a*t), t, b/2, oo)", a=(-1, 1), b=(0, 2)),
    case("integral(1/t + sqrt(t), t, a, b)", a=SOME, b=SOME),
    case("integral(2^(-a*t), t, b, oo)", a=(-2, 1), b=(-2, 1)),
]


@pytest.mark.parametrize(("formula", "assume", "ranges", "parameters", "spread"), CLOSED)
def test_a_closed_form_is_exact(formula, assume, ranges, parameters, spread):
    problem = posed(formula, ranges, assume)
    node = problem.bound.value
    samples = samples_of(problem, parameters, ranges, SAMPLES)

    def written(algebra):
        terms, expression = expansion(algebra, node), algebra.setting.expression
        rests = [v for t in terms for v in t.form if v.kind == "comparable"]
        return expression(*terms), [v.quantity / expression(*v.arguments) for v in rests]

    found = in_kernel(problem, parameters, samples, written)
    for sample, (total, shares) in zip(samples, found, strict=True):
        assert float(value(total, sample) / value(node, sample)) == pytest.approx(1, rel=1e-5)
        assert all(0.49 <= value(share, sample) <= 3.01 for share in shares)
