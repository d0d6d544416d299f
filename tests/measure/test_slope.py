import numpy as np
import pytest

from symrates import InputError
from symrates.measure.slope import measure_slope
from symrates.measure.verdict import judge

SIZES = np.geomspace(100, 1e6, 9)


def noisy(law, repeats=10, spread=0.1, seed=0):
    sizes = np.repeat(SIZES, repeats)
    return sizes, law(sizes) * np.random.default_rng(seed).lognormal(0, spread, len(sizes))


@pytest.mark.parametrize("factor", [1e-250, 3, 1e250])
def test_an_exact_power_law_is_recovered(factor):
    slope = measure_slope(SIZES, factor * SIZES**-0.8)
    assert slope.interval == pytest.approx((0.8, 0.8))
    assert np.exp(slope.intercept) == pytest.approx(factor)
    assert judge(slope, 0.8).verdict == "sharp"


def test_the_slope_is_that_of_a_line_through_the_means():
    sizes, errors = noisy(lambda n: n**-0.5)
    means = errors.reshape(len(SIZES), -1).mean(axis=1)
    expected = -np.polyfit(np.log(SIZES), np.log(means), 1)[0]
    assert measure_slope(sizes, errors).beta == pytest.approx(expected)


@pytest.mark.parametrize(
    ("claimed", "verdict"), [(0.5, "sharp"), (0.55, "violated"), (0.45, "slack")]
)
def test_verdicts(claimed, verdict):
    assert judge(measure_slope(*noisy(lambda n: n**-0.5)), claimed).verdict == verdict


def test_a_wide_interval_is_not_called_sharp():
    slope = measure_slope(*noisy(lambda n: n**-0.5, repeats=1, spread=1.5))
    assert slope.interval[0] < 0.5 < slope.interval[1]
    assert judge(slope, 0.5).verdict == "inconclusive"


def test_a_log_factor_bends_the_curve_unless_it_is_allowed_for():
    sizes, errors = noisy(lambda n: np.log(n) ** 2 / n)
    assert judge(measure_slope(sizes, errors), 1).verdict == "inconclusive"
    assert judge(measure_slope(sizes, errors, log_power=2), 1).verdict == "sharp"


@pytest.mark.parametrize(
    ("law", "repeats", "shape"),
    [
        (lambda n: n**-0.5 + 30 / n, 10, "bending"),
        *((lambda n: n**-0.5 + 0.02, repeats, "floor") for repeats in (1, 10)),
        *((lambda n: np.maximum(1 / n, 1e-5), repeats, "floor") for repeats in (1, 10)),
    ],
)
def test_a_curve_that_is_not_straight_gets_no_verdict(law, shape, repeats):
    slope = measure_slope(*noisy(law, repeats, spread=0.02))
    assert slope.shape == shape
    assert {judge(slope, beta).verdict for beta in (0.1, 0.5, 1.5)} == {"inconclusive"}


def test_a_bend_at_small_sizes_only_is_left_out():
    slope = measure_slope(SIZES, SIZES**-0.5 + 1e3 / SIZES**2)
    assert slope.window == pytest.approx((1e4, 1e6))
    assert judge(slope, 0.5).verdict == "sharp"


def test_copied_rows_do_not_narrow_the_interval():
    sizes, errors = noisy(lambda n: 1 / n, repeats=1)
    copied = measure_slope(np.repeat(sizes, 50), np.repeat(errors, 50))
    assert copied.interval == pytest.approx(measure_slope(sizes, errors).interval)


def test_many_sizes_with_unequal_repeats_are_pooled_without_bias():
    rng = np.random.default_rng(1)
    sizes = np.round(10 ** rng.uniform(1, 6, 100_000))
    slope = measure_slope(sizes, rng.normal(size=len(sizes)) ** 2 / sizes)
    assert slope.beta == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("sizes", "errors", "message"),
    [
        ([1, 2, 2], [1, 1, 1], "at least 3 different sizes"),
        ([1, 2, 3], [1, 1], "one error for each size"),
        ([1, 2, 3], [1, 0, 1], "mean error at size 2"),
        ([0, 2, 3], [1, 1, 1], "positive"),
    ],
)
def test_bad_input(sizes, errors, message):
    with pytest.raises(InputError, match=message):
        measure_slope(sizes, errors)
