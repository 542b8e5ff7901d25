"""The studies that courses set. The quoted values come from an independent implementation."""

import numpy as np
from helpers import assert_near
from test_studies import assert_quoted, data


def test_sutton_1988():
    repeated = [0.1220, 0.1222, 0.1234, 0.1259, 0.1314, 0.1476, 0.1757]
    once = [0.0901, 0.0883, 0.0885, 0.0967, 0.1197, 0.1888, 0.3171]
    at_best = [0.0901, 0.0883, 0.0885, 0.0954, 0.1077, 0.1408, 0.1821]
    assert_quoted(data("sutton-1988-3"), "rms_error", repeated, 1e-3)
    assert_quoted(data("sutton-1988-4").sel(alpha=0.2), "rms_error", once, 5e-4)
    assert_quoted(data("sutton-1988-5"), "rms_error", at_best, 5e-4)
    assert 0 < data("sutton-1988-5").rms_error.idxmin() < 0.5


def test_kl_ucb_and_thompson_have_the_least_regret():
    found = data("regret")
    end = found.total_regret.isel(step=-1)
    assert end[1:3].max() < found.lai_robbins[-1] < min(end[0], end[3])
    # A round of the ten arms costs 0.66, whatever they pay.
    explored = found.total_regret.isel(agent=4).sel(step=1000)
    assert np.isclose(explored, 66)


def test_a_constant_step_size_recovers_from_switches():
    found = data("switching")
    # After a switch, any arm is a uniform draw, and the best of ten averages 10/11.
    fresh = found.sel(step=[1001, 2001, 3001, 4001])
    assert_quoted(fresh, "regret", 10 / 11 - 1 / 2, 0)
    averages, constant = found.total_regret[:2, -1]
    assert constant < averages / 2


def test_off_policy_estimates_approach_the_gamblers_ruin():
    found = data("off-policy")
    exact = (1 - 9.0 ** -np.arange(1, 6)) / (1 - 9.0**-6)
    assert np.allclose(found.true_value, exact)
    assert_near(found.estimate[0], exact, found.estimate_sem[0])  # Only this one has no bias.
    ordinary, weighted, td = found.rms_error[:, -1]
    assert max(weighted, td) < ordinary / 4
