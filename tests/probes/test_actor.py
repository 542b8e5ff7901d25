import numpy as np
import pytest
from probes.learners import reinforce, words

from gym_randomwalk.probes import check_actor


def hurried(train):
    """Cap the budget, at four times what the right learner needs, to keep the suite quick."""
    return lambda env_id, gamma, steps, seed: train(env_id, gamma, min(steps, 4000), seed)


@pytest.mark.parametrize("continuous", [False, True])
def test_a_right_learner_passes(continuous):
    report = check_actor(hurried(reinforce()), continuous)
    assert report, report
    assert report.mistakes == ()
    assert "stage 3" in str(report)


@pytest.mark.parametrize(
    ("bug", "continuous", "stage", "advice"),
    [
        ("sign", False, "stage 1, one good action", "wrong sign"),
        ("frozen", True, "stage 1, one good action", "No gradient"),
        ("blind", False, "stage 2, an action that depends on the observation", "ignores its input"),
        ("myopic", False, "stage 3, a delayed reward", "gamma=0.9"),
        ("no gamma", True, "stage 3, a delayed reward", "gamma=0.1"),
    ],
)
def test_the_first_stage_that_fails_is_named(bug, continuous, stage, advice):
    report = check_actor(hurried(reinforce(bug)), continuous)
    assert words(report).startswith(f"FAILED: {stage}")
    assert advice in words(report)
    assert report.mistakes == (f"does not learn {stage[9:]}",)
    assert ("learning a delayed reward" in report.unchecked) == ("delayed" not in stage)


@pytest.mark.parametrize(
    "policy",
    [
        lambda obs, rng: np.zeros(len(obs), int),
        lambda obs, rng: np.ones(len(obs), int),
        lambda obs, rng: rng.integers(2, size=len(obs)),
        lambda obs, rng: obs @ rng.normal(size=obs.shape[1]) > 0,
    ],
)
def test_an_untrained_policy_never_passes_a_stage_by_luck(policy):
    for offset in range(20):

        def train(env_id, gamma, steps, seed, offset=offset):
            return lambda obs: policy(obs, np.random.default_rng([offset, seed]))

        assert check_actor(train).mistakes == ("does not learn one good action",)


def test_box_actions_need_the_flag():
    report = check_actor(lambda *_: lambda obs: np.full(len(obs), 0.3))
    assert report.verdict == "error"
    assert "returned 0.3. For Box actions, pass continuous=True" in words(report)
