"""What a learner keeps outside itself, in its own files, on workers and in a trial."""

import importlib
import os
import sys
import textwrap
import threading

import gymnasium
import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import PlainTD, walk5
from numpy.testing import assert_array_equal

import agents

PULLER = """
import os, random, gymnasium, numpy as np
import utils

class Puller:
    count = 0
    def __init__(self, env):
        {}
    def act(self, obs):
        return self.arm
    def update(self, *step):
        pass
"""
ARMS = {"env_kwargs": {"means": range(1000), "noise": 0}, "runs": 6, "steps": 1, "seed": 0}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Return what writes a module of the user's own, and imports or reloads it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(name, text):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(text))
        importlib.invalidate_caches()
        loaded = sys.modules.get(name)
        return importlib.reload(loaded) if loaded else importlib.import_module(name)

    yield write
    for file in tmp_path.glob("*.py"):
        del sys.modules[file.stem]


def paid(cls, env="GaussianBandit-v0", backend="loky", **options):
    with joblib.parallel_config(backend, n_jobs=1 if backend == "sequential" else 2):
        found = agents.sweep(cls, env, keep_runs=True, **ARMS | options)
    return found.reward_runs.values.ravel().tolist()


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("from random import randrange", "self.arm = randrange(1000)"),
        ("from numpy.random import randint", "self.arm = randint(1000)"),
        ("from utils import pick", "self.arm = pick()"),
        ("", "self.arm = utils.rng.integers(1000)"),
        ("", "self.arm = utils.count = utils.count + 1"),
        ("", "self.arm = Puller.count = Puller.count + 1"),
        ("log = []", "self.arm = len(log); log.append(0)"),
        ("from utils import seeds", "self.arm = seeds.spawn(1)[0].generate_state(1)[0] % 1000"),
        ("from utils import other", "self.arm = other.action_space.sample()"),
    ],
)
def test_workers_repeat_no_run_wherever_its_numbers_come_from(write, header, line):
    utils = """
        import gymnasium, numpy as np
        rng, seeds, count = np.random.default_rng(0), np.random.SeedSequence(0), 0
        other = gymnasium.make("GaussianBandit-v0", n_arms=1000)
        other.action_space.seed(0)
        def pick(): return rng.integers(1000)
    """
    found = []
    for backend in "sequential", "loky":
        write("utils", utils)
        found.append(paid(write("mine", header + PULLER.format(line)).Puller, backend=backend))
    assert found[0] == found[1]
    assert len(set(found[1])) == 6


def test_workers_run_a_module_as_it_is_now(write):
    utils = write("utils", "ARM = 1")
    line = f"self.arm = (utils.ARM + self.count) * (os.getpid() != {os.getpid()})"
    mine = write("mine", PULLER.format(line))
    assert paid(mine.Puller) == [1] * 6
    utils.ARM, mine.Puller.count = 2, 10
    assert paid(mine.Puller) == [12] * 6
    assert paid(write("mine", PULLER.format(line + " + 100")).Puller) == [102] * 6


@pytest.mark.parametrize("env", ["Paying-v0", lambda: gymnasium.make("Paying-v0")])
@pytest.mark.filterwarnings("ignore:.*Overriding")
def test_workers_make_an_id_as_it_is_now(write, monkeypatch, env):
    text = """
        import os, gymnasium
        class Paying(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(1)
            def reset(self, seed=None, options=None): return 0, dict()
            def step(self, action): return 0, {} * (os.getpid() != {}), True, False, dict()
        gymnasium.register("Paying-v0", "paying:Paying", disable_env_checker=True)
    """
    monkeypatch.setitem(gymnasium.registry, "Paying-v0", gymnasium.spec("GaussianBandit-v0"))
    for reward in 1, 22:
        write("paying", text.format(reward, os.getpid()))
        assert paid(agents.UCB, env, env_kwargs={}) == [reward] * 6


def test_a_learner_that_cannot_be_sent_runs_here(tmp_path):
    lock = threading.Lock()

    class Locking(PlainTD):
        def act(self, obs):
            with lock:
                return 7

    with pytest.warns(UserWarning, match="one thread.*lock"):
        assert paid(Locking) == [7] * 6

    class Logging(PlainTD):
        def update(self, *step):
            file.write("x")

    with (tmp_path / "log").open("w") as file:
        paid(Logging)
    assert (tmp_path / "log").read_text() == "x" * 6


@pytest.mark.parametrize("given", [None, np.zeros(7), [0.0] * 7])
def test_runs_that_share_their_table_are_refused(given):
    class Sharing(PlainTD):
        values, gamma, alpha = np.zeros(7), 1.0, 0.1

        def __init__(self, env, start, seed):
            self.rng, self.flags = np.random.default_rng(seed), []
            if start is not None:
                self.values = start

    with pytest.raises(ValueError, match="takes over the last one's values"):
        agents.sweep(
            Sharing, "RandomWalk5-v0", runs=9, episodes=9, seed=0, agent_kwargs={"start": given}
        )


def test_a_global_table_that_each_run_clears_is_as_good_as_a_new_one():
    table = np.zeros(7)

    class Clearing(PlainTD):
        def __init__(self, env, seed):
            super().__init__(env, seed=seed)
            self.values, self.gamma, table[:] = table, 1.0, 0

    found = [
        agents.sweep(cls, "RandomWalk5-v0", runs=4, episodes=9, seed=0).rms_error
        for cls in (Clearing, PlainTD)
    ]
    assert_array_equal(*found)


def test_a_trial_leaves_no_trace_in_the_users_other_files(write):
    text = """
        from dataclasses import dataclass
        class Plain: n = 0
        class Derived(Plain): pass
        @dataclass(slots=True)
        class Slotted: n: int = 0
        n, plain, slotted = 0, Plain(), Slotted()
    """
    utils = write("utils", text)
    text = """
        import helpers, utils
        class Counting(helpers.PlainTD):
            def act(self, obs):
                for holder in utils, utils.plain, utils.slotted, utils.Derived:
                    holder.n += 1
                return super().act(obs)
    """
    env = walk5()
    found = agents.train(write("mine", text).Counting(env, seed=0), env, episodes=3, seed=0)
    assert "rms_error" in found
    counts = {holder.n for holder in (utils, utils.plain, utils.slotted, utils.Derived)}
    assert counts == {found.length.sum().item()}


def test_a_global_pandas_table_is_fed_nothing_made_up():
    table = pd.Series(np.zeros(7, int))

    class Counting(PlainTD):
        def update(self, obs, *rest):
            table[obs] += 1
            super().update(obs, *rest)

    with pytest.warns(UserWarning, match="no attribute gamma.*share a Series"):
        found = agents.train(Counting(env := walk5(), seed=0), env, episodes=3, seed=0)
    assert table.sum() == found.length.sum()
