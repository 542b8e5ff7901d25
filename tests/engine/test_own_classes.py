"""A user's subclass of `Agent`: what it gets, what compiles, and what is refused."""

import inspect
import math
import random
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from helpers import WIN, Watching, compiling, feed, modes, play, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import sweep, table, train

TESTBED = "TenArmedTestbed-v0"
BONUS = np.zeros(2)


class MyGreedy(agents.Agent):
    epsilon: float = agents.setting(0.1, low=0, high=1)
    Q, N = table("state", "action"), table("state", "action")

    def choose(self, s):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(self.n_actions)
        return agents.greedy(self.Q[s], self.rng)

    def learn(self, s, a, r, s2, terminated):
        self.N[s, a] += 1
        self.Q[s, a] += (r - self.Q[s, a]) / self.N[s, a]


def test_the_base_class_makes_the_rest():
    assert str(inspect.signature(MyGreedy)) == "(env, *, epsilon=0.1, seed=None)"
    agent = feed(MyGreedy(walk5(), epsilon=0.3), WIN)
    assert (repr(agent), agent.q[5, 1], agent.counts.sum()) == ("MyGreedy(epsilon=0.3)", 1, 3)
    assert not hasattr(agent, "values")
    with pytest.raises(ValueError, match="epsilon must be between 0 and 1, got 2"):
        MyGreedy(walk5(), epsilon=2)
    with pytest.raises(TypeError, match="no setting 'eps'"):
        MyGreedy(walk5(), eps=2)
    lanes = gymnasium.make_vec("RandomWalk5-v0", 2)
    assert MyGreedy(lanes, epsilon=[0, 1]).q.shape == (2, 7, 2)


def softly(preferences):
    weights = np.exp(preferences - preferences.max())
    return weights / weights.sum()


class Everything(MyGreedy):
    """Uses what people write first."""

    memory: int = 3
    kind: str = "soft"
    RATE = 0.99
    t, last, z = table(dtype=int), table("memory"), table("action", start=1.0)

    @property
    def is_early(self):
        return self.t < 5

    @staticmethod
    def half(x, by=2):
        return x / by

    def choose(self, s):
        if self.is_early:
            return self.rng.choice(np.flatnonzero(self.Q[s] == self.Q[s].max()))
        if self.kind == "soft" and self.t % 2:
            return self.rng.choice(self.n_actions, p=softly(self.Q[s] + self.rng.random(10)))
        return super(Everything, self).choose(s) if self.t % 3 else self.rng.integers(1, 3)  # noqa: UP008

    def learn(self, s, a, r, s2, terminated):
        self.t += 1
        self.epsilon *= self.RATE
        self.z *= 0.5
        self.last[self.t % self.memory] = r + self.rng.normal(0, 0.1) * self.z[a]
        MyGreedy.learn(self, s, a, self.half(self.last.sum(), by=3), s2, terminated)


def test_ordinary_python_compiles_to_the_same_result():
    call = partial(sweep, Everything, TESTBED, {"epsilon": [0.5]}, runs=9, steps=60, seed=0)
    xarray.testing.assert_allclose(*modes(partial(call, keep_runs=True)))


def test_small_work_stays_in_python_where_print_works(capsys):
    class Talking(MyGreedy):
        def finish(self, s, terminated):
            print(f"{s} {terminated} {self.Q.max():.1f}")

    agent = feed(Talking(walk5()), WIN, WIN[:1])
    agent.end_episode()
    assert capsys.readouterr().out == "6 True 1.0\n4 False 1.0\n"


class Logging(MyGreedy):
    def learn(self, s, a, r, s2, terminated):
        self.latest = r  # The fault is here.


class Global(MyGreedy):
    def choose(self, s):
        return np.random.randint(2)  # noqa: NPY002  # The fault is here.


class Standard(MyGreedy):
    def choose(self, s):
        a = 0
        return a + random.randrange(2)  # The fault is here.


@pytest.mark.parametrize("cls", [Logging, Global, Standard])
def test_what_cannot_be_compiled_gets_one_warning_with_its_line(cls):
    lines, first = inspect.getsourcelines(cls)
    line = first + next(i for i, text in enumerate(lines) if "The fault" in text)
    call = partial(sweep, cls, "RandomWalk5-v0", {"epsilon": [0, 1]}, runs=3, steps=9, seed=0)
    wanted = call()
    with compiling(0), warnings.catch_warnings(record=True, action="always") as caught:
        xarray.testing.assert_identical(call(), wanted)
        train(cls(walk5()), walk5(), steps=5)
    assert [f"line {line} of {__file__}" in str(each.message) for each in caught] == [True]


class RoundsANumber(MyGreedy):
    t = table(dtype=int)

    def learn(self, s, a, r, s2, terminated):
        self.t += 0.5


class RoundsATable(MyGreedy):
    N = table("state", "action", dtype=int)

    def learn(self, s, a, r, s2, terminated):
        self.N[s, a] += 0.5


class RoundsAnInheritedTable(agents.UCB):
    def learn(self, s, a, r, s2, terminated):
        self.N[s, a] *= 0.95


class ChoosesAFloat(MyGreedy):
    def choose(self, s):
        return 0.5


class ChoosesTooHigh(MyGreedy):
    def choose(self, s):
        return self.n_actions


class ReadsPastTheEnd(MyGreedy):
    def learn(self, s, a, r, s2, terminated):
        self.Q[s, a + 2] = r


class HandsOnABadState(agents.QLearning):
    def learn(self, s, a, r, s2, terminated):
        super().learn(s + 7, a, r, s2, terminated)


class LeavesTheRange(MyGreedy):
    def learn(self, s, a, r, s2, terminated):
        self.epsilon -= 0.06


class LeavesAnOptionalRange(agents.QLearning):
    def learn(self, s, a, r, s2, terminated):
        self.alpha = r - 1


class HasTooLittleRoom(MyGreedy):
    room = table(1)

    def choose(self, s):
        return agents.draw(agents.softmax(self.Q[s], 1.0, self.room), self.rng)


@pytest.mark.parametrize(
    ("cls", "error"),
    [
        (HandsOnABadState, IndexError),
        (LeavesTheRange, ValueError),
        (LeavesAnOptionalRange, ValueError),
        (HasTooLittleRoom, ValueError),
        (RoundsANumber, TypeError),
        (RoundsATable, TypeError),
        (RoundsAnInheritedTable, TypeError),
        (ChoosesAFloat, TypeError),
        (ChoosesTooHigh, ValueError),
        (ReadsPastTheEnd, IndexError),
    ],
)
@pytest.mark.filterwarnings("ignore:.*goes on in Python")
def test_a_mistake_is_an_error_either_way(cls, error):
    for after in math.inf, 0:
        with compiling(after), pytest.raises(error):
            train(cls(walk5()), walk5(), steps=5)


def bonus(a):
    return BONUS[a]


def test_a_changed_global_or_helper_is_seen(monkeypatch):
    class Tipped(MyGreedy):
        compile_after = 0

        def learn(self, s, a, r, s2, terminated):
            self.Q[s, a] = bonus(a)

    agent = Tipped(walk5())
    assert feed(agent, WIN).q.max() == 0
    monkeypatch.setitem(globals(), "BONUS", np.ones(2))
    assert feed(agent, WIN).q.max() == 1
    BONUS[1] = 2
    assert feed(agent, WIN).q.max() == 2
    monkeypatch.setitem(globals(), "bonus", lambda a: 3.0)
    assert feed(agent, WIN).q.max() == 3
    bonus.__code__ = (lambda a: 4.0).__code__  # as IPython's autoreload does
    assert feed(agent, WIN).q.max() == 4


class Wandering(agents.Agent):
    """Its choices depend on its values, though it says that they do not."""

    alpha: float = 0.1
    V = table("state", follows="alpha")

    def choose(self, s):
        return int(self.rng.random() < 0.5 + (self.V[s] > 0.3) / 3)

    def learn(self, s, a, r, s2, terminated):
        self.V[s] += self.alpha * (r + self.V[s2] - self.V[s])


def test_step_sizes_run_apart_where_a_choice_depends_on_them():
    work = {"runs": 5, "episodes": 20, "seed": 0, "true_values": [0.5] * 7}
    python, compiled = modes(
        partial(sweep, Wandering, "RandomWalk5-v0", {"alpha": [0.1, 0.9]}, **work)
    )
    xarray.testing.assert_identical(python, compiled)
    assert not np.array_equal(*compiled.length.values)


class WholeRows(agents.Agent):
    """TD(λ), as the book writes it."""

    alpha: float = 0.1
    gamma: float = 0.9
    V, z = table("state", follows="alpha"), table("state")

    def choose(self, s):
        return self.rng.integers(2)

    def learn(self, s, a, r, s2, terminated):
        both = [self.V[s], self.V[s2]]
        delta = r + self.gamma * both[1] - both[0]
        self.z *= self.gamma * 0.8
        self.z[s] += 1
        self.V += self.alpha * delta * self.z / 2
        self.V = self.V + self.z * delta * self.alpha * 0.5

    def finish(self, s, terminated):
        self.z[:] = 0


@pytest.mark.parametrize("count", [3, pytest.param(40, marks=pytest.mark.slow)])
def test_step_sizes_go_together_through_whole_rows_and_lists(count, monkeypatch):
    grid = {"alpha": np.linspace(0.01, 0.3, count)}
    call = partial(sweep, WholeRows, "RandomWalk5-v0", grid, runs=2, episodes=5, seed=0)
    python = call()
    monkeypatch.delattr("agents.sweeping.variants.Variant.apart")
    with compiling(0):
        xarray.testing.assert_identical(call(), python)
    assert len(np.unique(python.rms_error_avg)) == count


class Decaying(WholeRows):
    def finish(self, s, terminated):
        self.alpha *= 0.9


class StartsAtAlpha(WholeRows):
    rate = table("state", start="alpha", follows="alpha")

    def learn(self, s, a, r, s2, terminated):
        self.V[s] += self.rate[s] * (r + self.V[s2] - self.V[s])


class ReadsAlpha(WholeRows):
    alpha: float = agents.setting(0.1, read=lambda given, outline: given / 2)


class TwoTables(WholeRows):
    values = table("state", follows="alpha")

    def finish(self, s, terminated):
        self.values += 0.5 * (self.V - self.values)


@pytest.mark.slow
@pytest.mark.parametrize("cls", [Decaying, StartsAtAlpha, ReadsAlpha, TwoTables])
@pytest.mark.parametrize("wrap", [lambda env: env, Watching])
def test_step_sizes_that_go_together_give_what_each_gives_alone(cls, wrap):
    call = partial(sweep, cls, lambda: wrap(walk5()), runs=2, episodes=5, seed=0)
    call = partial(call, true_values=[0.5] * 7)
    alone = [call(agent_kwargs={"alpha": alpha}).rms_error for alpha in (0.1, 0.4)]
    with compiling(0):
        assert_allclose(call({"alpha": [0.1, 0.4]}).rms_error, alone)
    assert not np.allclose(*alone)


def test_a_method_that_assigns_a_scheduled_setting_ends_the_schedule():
    class Halving(agents.QLearning):
        compile_after = 0

        def finish(self, s, terminated):
            self.epsilon /= 2

    agent = Halving(walk5(), epsilon=agents.Schedule(lambda t: 0.8 + 0 * t))
    with pytest.warns(UserWarning, match="may assign epsilon, which has a schedule"):
        train(agent, walk5(), episodes=3)
    assert agent.epsilon == 0.1


def test_two_masked_rows_can_be_held_at_once():
    class Double(MyGreedy):
        def learn(self, s, a, r, s2, terminated):
            self.Q[s] = self.masked(self.N[s] + 1, s) + self.masked(self.N[s] + 10, s)

    def work():
        env = gymnasium.make("Gambler-v0")
        return train(Double(env, seed=0), env, steps=1, seed=0, record=True).estimate

    for found in modes(work):
        assert set(np.unique(found)) == {-np.inf, 0, 11}


class Halves(agents.Agent):
    """TD(0), whose values no table holds."""

    alpha: float = 0.1
    gamma: float = 1.0
    W = table("state", 2, follows="alpha")

    @property
    def values(self):
        return self.W.mean(axis=1)

    def choose(self, s):
        return int(self.rng.random() * 2 >= 1)

    def learn(self, s, a, r, s2, terminated):
        self.W[s, a] += self.alpha * (2 * r + self.W[s2].sum() - self.W[s].sum())


def test_a_table_that_is_worked_out_is_read_between_compiled_episodes():
    work = {"runs": 3, "episodes": 9, "seed": 0, "keep_values": True, "every": 2}
    found = modes(partial(sweep, Halves, "RandomWalk5-v0", {"alpha": [0.1, 0.4]}, **work))
    xarray.testing.assert_identical(*found)
    ours = sweep(agents.NStepTD, "RandomWalk5-v0", {"alpha": [0.1, 0.4]}, **work)
    xarray.testing.assert_allclose(found[1], ours)


@pytest.mark.parametrize("budget", [{"episodes": 7}, {"steps": 50}])
def test_a_table_that_is_worked_out_is_recorded(budget):
    def recorded(cls):
        return train(cls(walk5(), seed=0), walk5(), seed=0, record=True, every=3, **budget)

    for found in modes(partial(recorded, Halves)):
        xarray.testing.assert_allclose(found, recorded(agents.NStepTD))
        assert found.estimate[-1].any()


def test_compiled_actions_are_held_against_the_policy_too():
    with compiling(0), pytest.warns(UserWarning, match="do not follow"):
        assert "rms_error" not in sweep(Wandering, "RandomWalk5-v0", runs=50, episodes=99, seed=0)


def test_a_constructor_of_ones_own_runs_for_each_run():
    class Drawn(MyGreedy):
        def __init__(self, env, seed=None):
            super().__init__(env, epsilon=0, seed=seed)
            self.Q = self.rng.random(self.Q.shape) + 99

    call = partial(sweep, Drawn, "GaussianBandit-v0", runs=6, steps=1, seed=0, keep_runs=True)
    python, compiled = modes(partial(call, env_kwargs={"means": range(10), "noise": 0}))
    xarray.testing.assert_identical(python, compiled)
    assert len(np.unique(python.reward_runs)) > 1


def test_probabilities_are_not_inherited_past_a_new_choose():
    class First(agents.EpsilonGreedy):
        def choose(self, s):
            return 0

    with pytest.raises(NotImplementedError, match="its own choose"):
        First(walk5()).probabilities(3)


def test_the_window_holds_any_number_of_steps():
    class Holding(MyGreedy):
        recent = agents.Window()

        def learn(self, s, a, r, s2, terminated):
            self.recent.add(s, a, r)
            if self.rng.random() < 0.3:
                self.recent.pop()
            self.Q[0] = self.recent.discounted(0.9)

    agent, env = Holding(walk5(), epsilon=1, seed=0), walk5(step_reward=0.5)
    seen, _ = play(agent, env, 100, env.reset(seed=0)[0])
    held = list(agent.recent)
    assert held == [step[:3] for step in seen[-len(held) :]]
    assert len(held) > 50
    assert_allclose(agent.q[0], [np.polyval([r for *_, r in held[::-1]], 0.9), 0.9 ** len(held)])


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"X": table("states")}, "each axis of X"),
        ({"X": table(start="begin")}, "must name a setting"),
        ({"X": table("action", start=0.5, dtype=int)}, "must be whole"),
        ({"X": table("action", start=[0, math.inf], dtype=int)}, "must be whole"),
        ({"X": table(10**6, 10**6)}, "at most"),
    ],
)
def test_a_bad_table_is_refused(declared, message):
    with pytest.raises(ValueError, match=message):
        type("Bad", (MyGreedy,), declared)(walk5())


def test_a_default_can_be_overridden_and_a_start_can_name_any_setting():
    class Hopeful(MyGreedy):
        epsilon = 0.0
        hope: float = 5.0
        Q = table("state", "action", start="hope")

    assert repr(Hopeful(walk5())) == "Hopeful(epsilon=0.0, hope=5.0)"
    assert_array_equal(Hopeful(walk5(), hope=2).q, 2)


@pytest.mark.parametrize("name", ["ARM", "choose", "arm"])
def test_what_is_replaced_after_compiling_is_not_ignored(name):
    class Fixed(agents.Agent):
        compile_after, ARM = 0, 0
        arm: int = 0

        def choose(self, s):
            return self.ARM + self.arm

    agent, other = Fixed(walk5()), Fixed(walk5())
    assert agent.act(3) == 0
    setattr(Fixed if name == "arm" else agent, name, (lambda s: 1) if name == "choose" else 1)
    with pytest.warns(UserWarning, match=f"{name} has been replaced"):
        assert (other if name == "arm" else agent).act(3) == 1


def test_compiled_choices_skip_nan_and_share_ties_alike():
    class Scrambled(MyGreedy):
        def choose(self, s):
            for a in range(self.n_actions):
                self.Q[s, a] = (np.nan, -np.inf, 0.0, 1.0, 2.0)[self.rng.integers(5)]
            return agents.greedy(self.Q[s], self.rng) + agents.greedy(self.Q[:, 0], self.rng)

    arms = [*range(1, 18), 30, 32, 40]
    work = {"runs": 1, "steps": 200, "seed": 0, "env_grid": {"n_arms": arms}}
    xarray.testing.assert_identical(*modes(partial(sweep, Scrambled, TESTBED, **work)))
