import numpy as np
import pytest

from symrates import rls
from symrates.rls.equivalent import Equivalent
from symrates.rls.model import CUT, Model
from symrates.rls.risk import risks

MODEL = Model(r=0.5, p=1.5)


def test_the_target_is_its_fourier_series():
    x = np.array([0.0, 0.3141, 0.99999999])
    k = np.arange(CUT + 1)
    expected = [2 * MODEL.coefficients @ np.cos(2 * np.pi * k * point) for point in x]
    assert MODEL.target(x) == pytest.approx(expected, abs=1e-4)


def test_the_constants_meet_the_hypotheses():
    constants = MODEL.constants()
    _, y = next(MODEL.sample(10_000, np.random.default_rng(0)))
    assert 0.95 * constants["M"] < np.abs(y).max() <= constants["M"]
    assert constants["kappa"] ** 2 == pytest.approx(rls.kernel_matrix([0], [0], MODEL.p)[0, 0])
    spectrum = np.maximum(np.arange(CUT + 1.0), 1) ** -MODEL.p
    ordered = np.repeat(spectrum[:100], 2)[1:]
    assert max(ordered * np.arange(1, 200) ** MODEL.p) == pytest.approx(constants["C_p"])
    for lam in (1e-1, 1e-6):
        approximation = np.sqrt(2) * np.linalg.norm(lam / (spectrum + lam) * MODEL.coefficients)
        assert approximation <= constants["C_r"] * lam**MODEL.r


def test_the_risk_is_that_of_the_dense_estimator():
    (x, y), lam = next(MODEL.sample(400, np.random.default_rng(1))), 0.02
    grid = (np.arange(4096) + 0.5) / 4096
    estimator = rls.solve_dense(rls.kernel_matrix(x, x, 1.5), y, lam) @ rls.kernel_matrix(
        x, grid, 1.5
    )
    expected = np.mean((estimator - MODEL.target(grid)) ** 2)
    (found,) = risks(MODEL, 400, [lam], np.random.default_rng(1))
    assert found.exact == pytest.approx(expected, rel=0.005)


def test_the_mean_risks_follow_their_formulas():
    rng = np.random.default_rng(2)
    exact, linearised, mean = np.mean([risks(MODEL, 2000, [0.01], rng)[0] for _ in range(150)], 0)
    assert linearised == pytest.approx(mean, rel=0.03)
    equivalent = np.exp(Equivalent(MODEL, np.log(2000)).log_risk(np.log(0.01)))
    assert exact - linearised + mean == pytest.approx(equivalent, rel=0.01)


@pytest.mark.parametrize(("r", "p"), [(0.25, 1.05), (0.75, 2), (0.97, 4), (2, 8)])
def test_the_equivalent_tends_to_the_minimax_rate_until_it_saturates(r, p):
    near, far = (Equivalent(Model(r, p), log_size, cut=False) for log_size in (200, 400))
    slope = (near.log_risk(near.best_log_lambda()) - far.log_risk(far.best_log_lambda())) / 200
    assert slope == pytest.approx(1 - 1 / (2 * min(r, 1) * p + 1), abs=1e-3)
