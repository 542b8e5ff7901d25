"""What else a subclass may hold: mixins, a constructor's attributes, and names that clash."""

import math
import random
from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from helpers import WIN, feed, modes, walk5
from numpy.testing import assert_array_equal

import agents
from agents import EpsilonGreedy, NStepTD, QLearning, Schedule, sweep, table, train

WALK = "RandomWalk5-v0"


def test_a_plain_mixin_gives_settings_and_defaults():
    class Mixin:
        epsilon = 0.0
        kappa: float = agents.setting(1, low=0)
        bonus: float = 2.0

    class Later(Mixin):
        bonus = 3.0

        def update(self, *transition):
            super().update(*transition)

    class Mixed(Later, QLearning):
        pass

    class Heir(Mixed):
        kappa = 4.0

    agent = Mixed(walk5(), kappa=0.3)
    assert (agent.epsilon, agent.kappa, agent.bonus) == (0, 0.3, 3)
    assert (Heir(walk5(), bonus=5).bonus, Heir(walk5()).kappa, Heir.vectorized) == (5, 4, False)
    with pytest.raises(ValueError, match="epsilon must be between 0 and 1"):
        Mixed(walk5(), epsilon=2)


def test_a_function_setting_takes_a_new_default():
    class Shaped(QLearning):
        shape: object = lambda r: 2 * r

    class Tripled(Shaped):
        shape = lambda r: 3 * r  # noqa: E731

    assert (Shaped(walk5()).shape(1), Tripled(walk5()).shape(1)) == (2, 3)


def test_an_axis_may_be_a_setting_called_window():
    class Sliding(EpsilonGreedy):
        window: int = 5
        recent = table("window")

    assert Sliding(walk5()).recent.shape == (5,)


def test_a_table_that_compiled_code_would_widen_is_refused():
    with pytest.raises(ValueError, match="dtype must be float, int or bool"):
        table("state", dtype=np.uint8)


def test_a_property_may_stand_for_a_real_setting():
    class Constant(QLearning):
        epsilon = property(lambda self: 0.7)

    def work(cls):
        return train(cls(walk5(), seed=0), walk5(), steps=99, seed=0, record=True)

    for found in modes(partial(work, Constant)):
        xarray.testing.assert_equal(found, work(partial(QLearning, epsilon=0.7)))
    with pytest.raises(TypeError, match="policy must stay a setting"):
        type("Fixed", (NStepTD,), {"policy": lambda self, s: 1})(walk5())


def test_a_setting_that_was_assigned_on_its_class_is_refused():
    cls = type("Edited", (NStepTD,), {})
    cls.alpha = 0.2
    with pytest.raises(TypeError, match=r"Edited\.alpha has been assigned on the class"):
        cls(walk5(), alpha=0.9)


def test_one_table_cannot_have_two_names():
    twice = table("state")
    for body in {"A": twice, "B": twice}, {"H": QLearning.Q}, {"other": NStepTD.recent}:
        with pytest.raises(TypeError, match="are one declaration"):
            type("Aliased", (QLearning,), body)
    assert feed(QLearning(walk5(), alpha=1), WIN).q.max() == 1


def test_a_table_is_not_overwritten_by_what_was_meant_as_a_new_attribute():
    agent = EpsilonGreedy(walk5())
    for value in 50, [1, 2]:
        with pytest.raises(ValueError, match=r"N is a table.*another name"):
            agent.N = value
    assert not agent.counts.any()


def test_a_private_name_of_ours_is_refused_and_common_ones_are_free():
    def remembering(self):
        self._memory = []

    for name, body in ("_learn", {"_learn": len}), ("_memory", {"forget": remembering}):
        with pytest.raises(TypeError, match=f"must rename {name},"):
            type("Clashing", (QLearning,), body)
        with pytest.raises(TypeError, match=f"must rename {name},"):
            type("Clashing", (type("Mixin", (), body), QLearning), {})

    class Counting(EpsilonGreedy):
        _steps = _episodes = _last = _table = 0

        def update(self, *transition):
            super().update(*transition)
            self._steps += 1

    agent = feed(Counting(walk5(), epsilon=Schedule(lambda t: t / 10)), WIN)
    assert (agent._steps, agent.epsilon) == (3, 0.3)


class Listing(QLearning):
    def __init__(self, env):
        super().__init__(env)
        self.seen, self.scales = [], [np.full(2, 2.0)]

    def learn(self, s, a, r, s2, terminated):
        self.note(s)

    def note(self, s):
        self.seen.append(s)


class Tallying(QLearning):
    seen = 0

    def finish(self, s, terminated):
        self.seen += 1


class FillsASetting(QLearning):
    seen: list = []  # noqa: RUF012

    def learn(self, s, a, r, s2, terminated):
        self.seen.append(s)


def test_a_list_setting_is_new_in_each_agent():
    assert [len(feed(FillsASetting(walk5()), WIN).seen) for _ in range(2)] == [3, 3]


class LongTable(QLearning):
    def __init__(self, env):
        super().__init__(env)
        self.seen = [[0, 0] for _ in range(2000)]

    def learn(self, s, a, r, s2, terminated):
        self.seen[s][a] += 1


class Halving(QLearning):
    def finish(self, s, terminated):
        self.epsilon /= 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (Listing, "must keep seen in a table"),
        (FillsASetting, "must keep seen in a table"),
        (LongTable, "must keep seen in a table"),
        (Tallying, "must keep seen in a table"),
        (partial(Halving, epsilon=Schedule(lambda t: 1 / t)), "cannot both assign epsilon"),
    ],
)
def test_lanes_share_nothing_that_a_rule_changes(make, message):
    agent = make(env := gymnasium.make_vec(WALK, 2))
    agent.compile_after = math.inf
    with pytest.raises(TypeError, match=message):
        train(agent, env, episodes=1)


def test_lanes_may_read_a_constructors_attribute_and_assign_a_setting():
    class Scaled(Listing, Halving):
        compile_after = math.inf

        def learn(self, s, a, r, s2, terminated):
            self.Q[3, 0] = self.scales[0][a]

    train(agent := Scaled(env := gymnasium.make_vec(WALK, 2)), env, episodes=1)
    assert_array_equal([agent.q[:, 3, 0], np.full(2, agent.epsilon)], [[2, 2], [0.05, 0.05]])


@pytest.mark.filterwarnings("ignore:.*rng has been replaced")
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
@pytest.mark.parametrize("after", [0, math.inf])
def test_a_generator_of_ones_own_is_used(make, after):
    class Own(EpsilonGreedy):
        compile_after = after

        def __init__(self, env):
            super().__init__(env, epsilon=1)
            self.rng = make(5)

    arms, rng = {"means": range(10), "noise": 0}, make(5)
    found = sweep(Own, "GaussianBandit-v0", runs=2, steps=4, env_kwargs=arms)
    assert_array_equal(found.reward, [int(rng.random() * 10) for _ in range(8)][1::2])


def test_a_constructor_gets_the_function_that_the_sweep_was_given():
    def rightward(obs):
        return 1

    class Softened(NStepTD):
        def __init__(self, env, policy, decay):
            assert policy is rightward
            super().__init__(env, policy=np.tile([0.25, 0.75], (7, 1)), alpha=decay)

    given = {"policy": rightward, "decay": Schedule(lambda t: 1 / t)}
    assert "rms_error" in sweep(Softened, WALK, runs=2, episodes=2, agent_kwargs=given)


def test_a_subclass_may_keep_a_policy_as_pi_and_is_told_of_a_clash():
    agent = QLearning(walk5())
    agent.pi = np.zeros(7, int)
    assert agent.probabilities(1).tolist() == [0.5, 0.5]
    with pytest.raises(TypeError, match="N is a table of int64"):
        agent.N = np.zeros((7, 2))
    with pytest.raises(ValueError, match=r"Q is a table .* \(7, 2\)"):
        agent.Q = np.zeros((2, 7))


def test_a_table_may_start_with_entries_that_are_not_finite():
    class Barred(QLearning):
        Q, last = table("state", "action", start=[-math.inf, 0]), table(2, start=[math.nan, 1])

    agent = Barred(walk5(), epsilon=0)
    assert (agent.q[3].tolist(), agent.act(3)) == ([-math.inf, 0], 1)
    assert_array_equal(agent.last, [math.nan, 1])


def test_a_window_held_under_a_second_name_grows_with_it():
    class Holder(agents.Agent):
        recent = agents.Window()

        def __init__(self, env):
            super().__init__(env)
            self.held = self.recent

        def learn(self, s, a, r, s2, terminated):
            self.recent.add(s, a, r)

    agent = Holder(walk5())
    for r in range(100):
        agent.update(3, 0, r, 3, False, False)
    assert [r for _, _, r in agent.held] == list(range(100))
