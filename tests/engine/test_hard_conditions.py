"""The engine on a machine, or in a program, that is less than ideal."""

import os
import pickle
import random
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import joblib
import numpy as np
import pytest
import xarray
from helpers import CLIFF, PlainTD, compiling, python, walk5
from numpy.testing import assert_array_equal

import agents
from agents import QLearning, sweep, train
from agents.running import driver, lanes

pytestmark = pytest.mark.slow
OWN_LOOP = """
    import gymnasium, agents
    agent = agents.QLearning(gymnasium.make("FrozenLake-v1"), alpha=1)
    agent.compile_after = 0
    agent.update(0, 1, 2.0, 3, True, False)
    print(agent.q[0, 1])
"""


def learned(agent):
    agent.compile_after = 0
    train(agent, walk5(n_states=99_998, start=1), steps=99, seed=0)
    return agent.counts.sum()


def test_an_agent_that_was_mapped_from_a_file_trains(tmp_path):
    agent = QLearning(walk5(n_states=99_998))
    joblib.dump(agent, tmp_path / "agent")
    assert learned(joblib.load(tmp_path / "agent", mmap_mode="r")) == 99
    with joblib.parallel_config("loky"):
        work = joblib.delayed(
            lambda a: train(
                a, gymnasium.make("gym_randomwalk:RandomWalk-v0", n_states=99_998), steps=9
            ).sizes["step"]
        )
        assert joblib.Parallel(2)([work(agent)]) == [9]


def test_everything_runs_with_the_compiler_switched_off():
    code = """
    import gym_randomwalk
    agents.Agent.compile_after = 0
    agents.sweep(agents.NStepTD, "RandomWalk5-v0", {"alpha": [0.1, 0.2]}, runs=2, episodes=2)
    for name in "RandomWalk5-v0", "ContextBandit-v0":
        lanes = gymnasium.make_vec(name, 2)
        agents.train(agents.UCB(lanes), lanes, steps=9)
    """
    assert python(OWN_LOOP + code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}) == "2.0"


def test_small_work_never_loads_the_compiler():
    code = """
        import sys, gymnasium, agents
        env = gymnasium.make("gym_randomwalk:RandomWalk5-v0")
        agents.train(agents.NStepTD(env, n=2), env, episodes=1000)
        agents.sweep(agents.NStepTD, "RandomWalk5-v0", {"alpha": [0.1, 0.2]}, runs=9, episodes=5)
        agents.optimal_values(env)
        print("numba" in sys.modules)
    """
    assert python(code) == "False"


def test_the_cache_is_outside_the_package_and_may_be_damaged_or_unwritable(tmp_path):
    def run(folder, first=""):
        return python(first + OWN_LOOP, env=os.environ | {"NUMBA_CACHE_DIR": str(folder)})

    no_probe = "\n    import tempfile; tempfile._mkstemp_inner = tempfile.TemporaryFile = None"
    assert run(tmp_path, no_probe) == "2.0"
    (saved,) = (path for path in tmp_path.rglob("*") if path.is_file())
    before = saved.stat().st_mtime_ns
    assert run(tmp_path) == "2.0"
    assert saved.stat().st_mtime_ns == before
    saved.write_bytes(b"")
    assert run(tmp_path) == "2.0"
    assert saved.stat().st_size > 0
    assert (
        run(saved) == "2.0"
    )  # A file in the folder's place fails every write, as a full disk does.
    new = [
        p
        for p in Path(agents.__file__).parent.rglob("*")
        if p.suffix not in ("", ".py", ".pyc", ".typed")
    ]
    assert [path for path in new if path.stat().st_mtime_ns >= before] == []


def test_a_sweep_compiles_one_loop_which_another_process_loads_with_all_that_it_calls(tmp_path):
    code = """
    import agents, gym_randomwalk
    agents.Agent.compile_after = {}
    found = agents.sweep(agents.NStepTD, "RandomWalk5-v0", runs=3, episodes=4, seed=0)
    print(float(found.rms_error_avg))
    """
    run = partial(python, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    compiled = run(code.format(0))
    (saved,) = (path for path in tmp_path.rglob("*") if path.is_file())
    before = saved.stat().st_mtime_ns
    assert run(code.format(0)) == compiled == run(code.format("float('inf')"))
    assert saved.stat().st_mtime_ns == before


def test_a_users_class_is_not_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with compiling(0):
        type("Mine", (QLearning,), {"__module__": __name__})(walk5()).act(3)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_notebook_is_told_of_compiling_and_can_interrupt_it(tmp_path):
    code = """
import signal, sys, agents, gym_randomwalk
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.modules["ipykernel"] = sys
try:
    agents.sweep(agents.UCB, "GaussianBandit-v0", runs=10**6, steps=1000)
except KeyboardInterrupt:
    print("stopped", flush=True)
"""
    pipes, env = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE), {"NUMBA_CACHE_DIR": tmp_path}
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | env, **pipes) as process:
        assert b"compiling" in process.stderr.read(12)
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == b"stopped\n"
        process.kill()


class Careless(PlainTD):
    def __init__(self, env):
        super().__init__(env)
        self.space = env.action_space

    def act(self, obs):
        return (random.getrandbits(1) + np.random.randint(2) + self.space.sample()) % 2  # noqa: NPY002


def test_global_generators_give_one_result_and_are_put_back():
    def state():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    call = partial(sweep, Careless, "RandomWalk5-v0", episodes=3, seed=0, keep_runs=True)
    before, wanted = state(), call(runs=40)
    assert wanted.length_sem.all()
    with joblib.parallel_config("threading", n_jobs=2):
        xarray.testing.assert_identical(call(runs=40), wanted)
    # With fewer runs each is a task of its own, which no earlier run has drawn in.
    assert_array_equal(call(runs=9).length_runs, wanted.length_runs[:9])
    lengths = [train(Careless(env), env, episodes=9, seed=0).length for env in (walk5(), walk5())]
    assert_array_equal(*lengths)
    assert state() == before


@pytest.mark.parametrize("how", [gymnasium.make, gymnasium.make_vec])
def test_an_episode_that_never_ends_is_an_error(how, monkeypatch):
    monkeypatch.setattr(lanes, "_LONGEST", 100)
    for env in how(CLIFF), how("GaussianBandit-v0", max_episode_steps=-1):
        with pytest.raises(ValueError, match="max_episode_steps"):
            train(
                QLearning(
                    env, epsilon=0, alpha=0, initial=np.eye(10)[0, : 4 if CLIFF in str(env) else 10]
                ),
                env,
                episodes=1,
            )


@pytest.mark.parametrize("keyword", ["max_steps", "max_episode_steps"])
def test_an_environments_own_limit_is_honoured(keyword):
    env = walk5(**{"max_steps": 10**9, keyword: driver._LONGEST + 5})
    dithering = agents.NStepTD(env, policy=[0, 1, 1, 1, 0, 1, 0])
    assert train(dithering, env, episodes=1).length == driver._LONGEST + 5


def test_a_long_random_episode_on_a_large_problem_is_not_cut():
    corridor = gymnasium.make("TextGrid-v0", layout="S" + "." * 3000 + "G")
    walker = QLearning(corridor, epsilon=1, seed=0)
    assert train(walker, corridor, episodes=3, seed=0).length.max() > driver._LONGEST


def test_the_memory_check_counts_the_working_space(monkeypatch):
    memory = type("Memory", (), {"total": 24e9})
    monkeypatch.setattr("psutil.virtual_memory", memory)
    with pytest.raises(ValueError, match="GB"):
        sweep(agents.UCB, "GaussianBandit-v0", runs=1, steps=150_000_000)


def test_large_tables_are_no_reason_to_refuse_many_runs():
    with compiling(0):
        assert "reward" in sweep(agents.BatchTD, "RandomWalk1000-v0", runs=200, steps=10)


def test_a_new_generator_on_a_vector_bandit_is_used_at_once():
    def rewards(seed):
        env = gymnasium.make_vec("GaussianBandit-v0", 2)
        env.reset(seed=seed), env.step([0, 0])
        env.np_random = np.random.default_rng(0)
        return env.step([0, 0])[1]

    assert_array_equal(rewards(1), rewards(2))


def test_a_progress_bar_leaves_the_start_method_open():
    code = """
        import multiprocessing, gymnasium, psutil, agents
        env = gymnasium.make("FrozenLake-v1")
        agents.train(agents.QLearning(env), env, episodes=1, progress=True)
        print(multiprocessing.get_start_method(allow_none=True), psutil.Process().children())
    """
    assert python(code) == "None []"
