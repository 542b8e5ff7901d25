"""Broken code under test is reported as that, and bad arguments are refused."""

import sys

import numpy as np
import pytest

from gym_randomwalk.probes import check_actor, check_critic, check_gae, check_n_step

trainers = pytest.mark.parametrize("check", [check_critic, check_actor])
every_check = pytest.mark.parametrize("check", [check_critic, check_actor, check_gae, check_n_step])


def error_text(report):
    assert (report.ok, report.verdict, report.mistakes) == (False, "error", ())
    assert report.unchecked
    assert str(report).isascii()
    return " ".join(str(report).split())


@every_check
def test_an_exception_is_shown_with_its_line(check):
    def broken(*arguments):
        raise KeyError("γ")

    text = error_text(check(broken))
    assert "raised KeyError" in text
    assert "in broken" in text
    assert "user.py" not in text


@trainers
def test_a_script_that_exits_is_reported(check):
    assert "raised SystemExit" in error_text(check(lambda *_: sys.exit(2)))


@every_check
def test_ctrl_c_gets_through(check):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(interrupted)


@trainers
def test_train_must_return_a_function(check):
    assert "must return a function of observations" in error_text(check(lambda *_: None))


@every_check
@pytest.mark.parametrize(
    ("result", "words"),
    [
        (lambda x: x[..., None], "but returned shape"),
        (lambda x: 1.0, "but returned shape ()"),
        (lambda x: None, "its NoneType is no array of numbers"),
        (lambda x: (x, None), "its tuple is no array of numbers"),
        (lambda x: x * np.nan, "returned NaN"),
        (lambda x: x + np.inf, "returned infinity"),
        (lambda x: x.detach(), "raised AttributeError"),
    ],
)
def test_an_unusable_result_is_described(check, result, words):
    if check in (check_gae, check_n_step):
        report = check(lambda rewards, *_: result(rewards))
    else:
        report = check(lambda *_: lambda obs: result(obs[:, :1]))
    assert words in error_text(report)


def test_a_value_for_each_pair_of_observations_is_a_wrong_shape():
    assert "returned shape (8, 8)" in error_text(check_critic(lambda *_: lambda obs: obs))


@every_check
def test_the_code_under_test_must_be_a_function(check):
    with pytest.raises(TypeError, match=r"must be a function, got 'ppo\.py'"):
        check("ppo.py")


@pytest.mark.parametrize(
    ("check", "keywords", "message"),
    [
        (check_critic, {"lambda_": 1.5}, "lambda_ must be between 0 and 1, got 1.5"),
        (check_critic, {"lambda_": None}, "lambda_"),
        (check_critic, {"continuous": "no"}, "continuous must be True or False"),
        (check_actor, {"continuous": 0.95}, "continuous must be True or False"),
    ],
)
def test_bad_settings_are_refused(check, keywords, message):
    with pytest.raises(ValueError, match=message):
        check(print, **keywords)
