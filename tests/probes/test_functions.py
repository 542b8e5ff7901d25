"""The exact checks, against plain loops over one lane at a time."""

from itertools import combinations

import numpy as np
import pytest
from probes.learners import CRITIC_BUGS, words

from gym_randomwalk.probes import check_gae, check_n_step

SHARED = {
    **{bug: name for bug, name in CRITIC_BUGS.items() if bug not in ("autoreset", "broadcast")},
    "both flags": "bootstraps when both terminated and truncated",
    "stale last": "stale last value",
    "zero last": "no bootstrap at the end of the batch",
}
GAE_BUGS = SHARED | {
    "crosses": "trace crosses an episode's end",
    "crosses truncation": "trace crosses an episode's end",
    "trace gamma": "gamma missing from the trace",
    "trace lambda": "lambda missing from the trace",
    "returns": "returns in place of advantages",
}
N_STEP_BUGS = SHARED | {
    "crosses": "window crosses an episode's end",
    "crosses truncation": "window crosses an episode's end",
    "plain sum": "gamma missing from the window's rewards",
    "power n": "bootstrap discounted by the wrong power of gamma",
    "power 1": "bootstrap discounted by the wrong power of gamma",
    "long": "window a step too long",
    "short": "window a step too short",
}


def read(bugs, t, rewards, values, next_values, terminated, truncated):
    """Return step t's reward and masked next value, and whether the sum stops there."""
    last, ended = len(rewards) - 1, terminated | truncated
    reward = (rewards[t - 1] if t else 0) if "late reward" in bugs else rewards[t]
    future = next_values[t]
    if ended[t] and "reset obs" in bugs and t < last:
        future = values[t + 1]
    if (ended[t] and "previous obs" in bugs) or (t == last and "stale last" in bugs):
        future = values[t]
    if t == last and "zero last" in bugs:
        future = 0
    at = min(t + 1, last) if "early mask" in bugs else max(t - 1, 0) if "late mask" in bugs else t
    dead = terminated[at] and "no mask" not in bugs
    if truncated[at] and "truncation" in bugs:
        dead = dead or not terminated[at]
    if truncated[at] and terminated[at] and "both flags" in bugs:
        dead = False
    stop = terminated[at] if "crosses truncation" in bugs else ended[at] and "crosses" not in bugs
    return reward, 0 if dead else future, stop


def lane_by_lane(function, bugs):
    def f(*arguments):
        *arrays, gamma, setting = arguments
        gamma = 1 if "no gamma" in bugs else gamma
        lanes = zip(*(array.T for array in arrays), strict=True)
        return np.transpose([function(bugs, lane, gamma, setting) for lane in lanes])

    return f


def gae(bugs, lane, gamma, lambda_):
    values, result = lane[1], []
    decay = (1 if "trace gamma" in bugs else gamma) * (1 if "trace lambda" in bugs else lambda_)
    for start in range(len(values)):
        total = values[start] if "returns" in bugs else 0
        for t in range(start, len(values)):
            reward, future, stop = read(bugs, t, *lane)
            total += decay ** (t - start) * (reward + gamma * future - values[t])
            if stop:
                break
        result.append(total)
    return result


def n_step(bugs, lane, gamma, n):
    n, result = max(1, n + ("long" in bugs) - ("short" in bugs)), []
    for start in range(len(lane[0])):
        total = 0
        for k, t in enumerate(range(start, min(start + n, len(lane[0])))):
            reward, future, stop = read(bugs, t, *lane)
            total += reward if "plain sum" in bugs else gamma**k * reward
            if stop:
                break
        power = n if "power n" in bugs else 1 if "power 1" in bugs else k + 1
        result.append(total + gamma**power * future)
    return result


CHECKS = [(check_gae, gae, GAE_BUGS), (check_n_step, n_step, N_STEP_BUGS)]
both_checks = pytest.mark.parametrize(("check", "function", "known"), CHECKS, ids=["gae", "n-step"])


@both_checks
def test_right_functions_pass_even_in_float32(check, function, known):
    f = lane_by_lane(function, ())
    report = check(lambda r, v, nv, *rest: f(*np.float32([r, v, nv]), *rest).astype(np.float32))
    assert report, report
    assert not check(lambda *arguments: f(*arguments) + 0.001)


@pytest.mark.parametrize(
    ("check", "function", "bug", "name"),
    [(check, f, *item) for check, f, known in CHECKS for item in known.items()],
)
def test_each_mistake_is_named(check, function, bug, name):
    report = check(lane_by_lane(function, [bug]))
    assert (report.ok, report.mistakes) == (False, (name,)), report
    assert f"Mistake: {name}." in words(report)
    returned, exact, predicted = (report.columns[x] for x in ("returned", "exact", "predicted"))
    assert np.allclose(returned, predicted)
    assert not np.allclose(returned, exact)


@both_checks
def test_pairs_are_named(check, function, known):
    for bugs in combinations(["truncation", "late reward", "stale last", "crosses", "no gamma"], 2):
        assert check(lane_by_lane(function, bugs)).mistakes == tuple(sorted(map(known.get, bugs)))


def folding_gae(rewards, values, next_values, terminated, truncated, gamma, lambda_, late=0):
    """GAE from one `done` flag, which overwrites its input."""
    rewards += gamma * next_values * (truncated & ~terminated)
    live = np.roll(1.0 - (terminated | truncated), late, axis=0)
    following, advantage = next_values[-1], 0
    for t in reversed(range(len(rewards))):
        delta = rewards[t] + gamma * live[t] * following - values[t]
        following = values[t].copy()
        values[t] = advantage = delta + gamma * lambda_ * live[t] * advantage
    return values


def test_code_of_another_style():
    assert check_gae(folding_gae)
    assert check_gae(lambda *a: folding_gae(*a, late=1)).mistakes == (SHARED["late mask"],)


def test_an_end_in_the_last_row_is_checked():
    def f(rewards, values, next_values, terminated, truncated, *settings):
        terminated[-1] = False
        return folding_gae(rewards, values, next_values, terminated, truncated, *settings)

    report = check_gae(f)
    assert (report.verdict, report.mistakes) == ("failed", ())


def test_mixing_the_lanes_fails_with_no_name():
    def f(*arguments):
        flat = [array.reshape(-1, 1) for array in arguments[:5]]
        return folding_gae(*flat, *arguments[5:]).reshape(arguments[0].shape)

    report = check_gae(f)
    assert (report.verdict, report.mistakes) == ("failed", ())
    assert "No known mistake" in str(report)


def test_the_arguments_are_as_documented():
    seen = []
    check_n_step(lambda *arguments: seen.append(arguments) or arguments[0])
    for rewards, values, next_values, terminated, truncated, gamma, n in seen:
        assert (terminated.dtype, truncated.dtype, type(gamma), type(n)) == (bool, bool, float, int)
        assert rewards.ndim == 2
        within = ~(terminated | truncated)[:-1]
        assert np.array_equal(next_values[:-1][within], values[1:][within])
    assert len(seen) == 12
