"""The same sweep on threads, processes and a cluster; errors and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import traceback

import gymnasium
import joblib
import psutil
import pytest
import xarray
from helpers import PlainTD, python, walk5

import agents
from agents.sweeping import workers

pytestmark = pytest.mark.slow


def sweeps(**options):
    return [
        agents.sweep(agent, env, grid, seed=0, keep_runs=True, **budget, **options)
        for agent, env, grid, budget in [
            (
                agents.NStepTD,
                "RandomWalk-v0",
                {"n": [1, 2, 4], "alpha": [0.1, 0.5]},
                {"runs": 1100, "episodes": 2},
            ),
            (agents.NStepTD, "FrozenLake-v1", {"n": [1, 2, 4]}, {"runs": 5, "episodes": 20}),
            (
                agents.EpsilonGreedy,
                "TenArmedTestbed-v0",
                {"epsilon": [0, 0.1]},
                {"runs": 9000, "steps": 10},
            ),
            (PlainTD, "RandomWalk5-v0", None, {"runs": 6, "episodes": 3}),
        ]
    ]


@pytest.fixture(scope="module")
def wanted():
    return sweeps(n_jobs=1)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        yield client


def assert_all_identical(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        xarray.testing.assert_identical(one, other)


@pytest.mark.parametrize(("backend", "n_jobs"), [("threading", 2), ("threading", 4), ("loky", 2)])
def test_workers_do_not_change_the_result(wanted, backend, n_jobs):
    with joblib.parallel_config(backend):
        assert_all_identical(sweeps(n_jobs=n_jobs), wanted)


def test_the_default_workers_do_not_change_it(wanted):
    assert_all_identical(sweeps(), wanted)


@pytest.mark.parametrize(("configured", "wanted"), [(None, joblib.cpu_count()), (3, 3)])
def test_by_default_every_core_is_used(monkeypatch, configured, wanted):
    asked, real = [], workers.ThreadPoolExecutor
    monkeypatch.setattr(workers, "ThreadPoolExecutor", lambda n: asked.append(n) or real(n))
    with joblib.parallel_config(n_jobs=configured):
        agents.sweep(agents.EpsilonGreedy, "TenArmedTestbed-v0", runs=2000, steps=500)
    assert asked == [wanted] * (wanted > 1)


@pytest.mark.parametrize(
    ("config", "is_here"),
    [
        ({"backend": "multiprocessing"}, False),
        ({"require": "sharedmem"}, True),
        ({"prefer": "processes"}, False),
        ({"prefer": "threads"}, True),
    ],
)
def test_joblibs_configuration_is_followed(config, is_here):
    class Where(gymnasium.RewardWrapper):
        def reward(self, reward):
            return os.getpid() + 0.5 * (threading.current_thread() is threading.main_thread())

    with joblib.parallel_config(n_jobs=2, **config):
        found = agents.sweep(agents.UCB, lambda: Where(walk5()), runs=4, steps=1, keep_runs=True)
    assert (found.reward_runs == os.getpid()).all() == is_here
    assert not (found.reward_runs == os.getpid() + 0.5).any()


def test_on_a_dask_cluster(wanted, cluster):
    with joblib.parallel_config("dask"):
        assert_all_identical(sweeps(), wanted)


def test_a_dask_worker_may_die_in_mid_sweep(cluster, tmp_path):
    home, mark = os.getpid(), tmp_path / "died"

    class Fatal(PlainTD):
        def act(self, obs):
            if self.alpha == 0.2 and os.getpid() != home and not mark.exists():
                mark.touch()
                os._exit(1)
            return super().act(obs)

    def call():
        return agents.sweep(
            Fatal, "RandomWalk5-v0", {"alpha": [0.1, 0.2]}, runs=8, episodes=3, seed=0
        )

    wanted = call()
    with joblib.parallel_config("dask"):
        xarray.testing.assert_identical(call(), wanted)
    assert mark.exists()


class Broken(PlainTD):
    def update(self, *step):
        if self.alpha == 0.7:
            raise ZeroDivisionError("my own message")


@pytest.mark.parametrize("backend", ["sequential", "threading", "loky", "dask"])
def test_a_users_error_keeps_its_traceback_and_gains_the_settings(backend, request):
    if backend == "dask":
        request.getfixturevalue("cluster")
    with joblib.parallel_config(backend), pytest.raises(ZeroDivisionError) as caught:
        agents.sweep(Broken, "RandomWalk5-v0", {"alpha": [0.1, 0.7]}, runs=4, episodes=2)
    text = "".join(traceback.format_exception(caught.value))
    assert 'raise ZeroDivisionError("my own message")' in text
    assert "in the sweep of Broken(alpha=0.7)" in text


def test_classes_from_a_notebook_reach_worker_processes():
    code = """
        import os, joblib, gymnasium, agents

        class Where(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(1)
            def reset(self, seed=None, options=None): return 0, {}
            def step(self, action): return 0, os.getpid(), True, False, {}

        class Mine:
            def __init__(self, env, seed): pass
            def act(self, obs): return 0
            def update(self, *step): pass

        gymnasium.register("Where-v0", Where)
        with joblib.parallel_config("loky"):
            found = agents.sweep(Mine, "Where-v0", runs=2, episodes=1, n_jobs=2, keep_runs=True)
        print(os.getpid() in found.reward_runs)
    """
    assert python(code) == "False"


@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_a_worker_keeps_a_class_for_one_sweep_and_no_longer(backend, request):
    if backend == "dask":
        request.getfixturevalue("cluster")

    class Steady(agents.EpsilonGreedy):
        ARM = 0

        def choose(self, s):
            # New methods would be compiled again.
            met = vars(sys).setdefault(f"met_{self.ARM}_{backend}", set())
            met.add(type(self).choose)
            assert (len(met), self._is_held()) == (1, False)
            return self.ARM

    work = {"runs": 2, "steps": 1, "env_kwargs": {"means": [1, 2], "noise": 0}, "n_jobs": 2}
    for Steady.ARM in 0, 1:
        with joblib.parallel_config(backend):
            found = agents.sweep(Steady, "GaussianBandit-v0", {"epsilon": [0, 0.5, 1]}, **work)
        assert (found.reward == 1 + Steady.ARM).all()


def test_a_wrapper_and_an_agent_share_their_variables_on_a_worker():
    latest, home = [0], os.getpid()

    class Telling(gymnasium.Wrapper):
        def reset(self, **keywords):
            latest[0] = 1
            return super().reset(**keywords)

        def close(self):
            latest[0] = 0

    class Listening(PlainTD):
        def act(self, obs):
            return latest[0] * (os.getpid() != home)

    with joblib.parallel_config("loky", n_jobs=2):
        found = agents.sweep(Listening, lambda: Telling(walk5()), runs=2, steps=3)
    assert (found.reward.values.tolist(), latest) == ([0, 0, 1], [0])


INTERRUPTED = """
import threading, joblib, gym_randomwalk, agents
try:
    with joblib.parallel_config("{backend}"):
        agents.sweep({call}, n_jobs=2, progress=True)
except KeyboardInterrupt:
    print("stopped", sum(" (worker)" in t.name for t in threading.enumerate()), flush=True)
    input()
"""
ENDLESS = {
    "walks": 'agents.TDLambda, "RandomWalk1000-v0", {"lambda_": [1]}, runs=9999, episodes=999',
    "bandits": 'agents.EpsilonGreedy, "TenArmedTestbed-v0", runs=16000, steps=10**6',
    "outside": 'agents.QLearning, "FrozenLake-v1", runs=64, episodes=10**6',
}


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    ("backend", "kind"),
    [
        ("threading", "walks"),
        ("threading", "bandits"),
        ("threading", "outside"),
        ("loky", "bandits"),
    ],
)
def test_ctrl_c_stops_the_workers(backend, kind):
    command = [sys.executable, "-c", INTERRUPTED.format(backend=backend, call=ENDLESS[kind])]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def interruptible():  # A background job inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with psutil.Popen(command, text=True, preexec_fn=interruptible, **pipes) as process:
        try:
            # The bar is drawn at the start, and again as threads report.
            for _ in range(3 if backend == "threading" else 1):
                while process.stderr.read(1) not in ("%", ""):
                    pass
            while backend == "loky" and not (busy := _workers(process)):
                pass
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "stopped 0\n"
            assert backend != "loky" or not any(worker.is_running() for worker in busy)
        finally:
            process.kill()


def _workers(process):
    children = [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]
    return [child for child in children if child.cpu_times().user > 0.5]
