"""What only a new process can show: start-up, compilation and peak memory."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import compare, duration, heading, row

run = partial(subprocess.run, check=True, stdout=subprocess.PIPE, text=True)

PROBE = """
import time
{setup}
began = time.perf_counter()
{call}
taken = time.perf_counter() - began
# Not getrusage, which would count the parent's memory.
print(taken, next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
READY = "import gymnasium, gym_randomwalk, agents, numpy"
WALK = """
grid = {{"n": [1, 2, 4, 8], "alpha": numpy.linspace(0.01, 1, 100)}}
agents.sweep(agents.NStepTD, "RandomWalk-v0", grid, runs={}, episodes=6)
"""
README = """
env = gymnasium.make("RandomWalk5-v0")
agents.train(agents.NStepTD(env, n=2, alpha=0.02, seed=0), env, episodes=1000, seed=0)
"""
CASES = [  # label, set-up, call, whether Numba's cache starts empty
    ("`import gym_randomwalk`", "", "import gym_randomwalk", False),
    ("`import agents`", "", "import agents", False),
    ("the README's first example", READY, README, True),
    ("first n-step sweep, compiling", READY, WALK.format(1000), True),
    ("first n-step sweep, cached", READY, WALK.format(1000), False),
    ("that sweep with 1,000,000 runs", READY, WALK.format(10**6), False),
    (
        "100,000 testbed runs of 1,000 steps",
        READY,
        'agents.sweep(agents.EpsilonGreedy, "TenArmedTestbed-v0", runs=10**5, steps=1000)',
        False,
    ),
    (
        "1,000 UCB runs of 1,000,000 steps, `every=1000`",
        READY,
        'agents.sweep(agents.UCB, "TenArmedTestbed-v0", runs=1000, steps=10**6, every=1000)',
        False,
    ),
    (
        "`optimal_values`, 100,000 states",
        READY,
        'agents.optimal_values(gymnasium.make("RandomWalk-v0", n_states=10**5))',
        False,
    ),
]


def command():
    with tempfile.TemporaryDirectory() as out:
        ours = partial(
            run, [sys.executable, "-m", "gym_randomwalk", "run", "n-step-td", "--out", out]
        )
        theirs = partial(
            run, [sys.executable, Path(__file__).with_name("jax_peers.py"), f"{out}/jax.png"]
        )
        compare(
            "`randomwalk run n-step-td`",
            "whole process",
            ours,
            {"JAX script": theirs},
            rounds=3,
        )


def start_up():
    heading("In a new process", "Work", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for number, (label, setup, call, cold) in enumerate(CASES):
            cache = {"NUMBA_CACHE_DIR": f"{folder}/{number if cold else 'warm'}"}
            code = [sys.executable, "-c", PROBE.format(setup=setup, call=call)]
            if not cold and "1,000,000" not in label:
                run(code, env=os.environ | cache)
            taken, kilobytes = map(float, run(code, env=os.environ | cache).stdout.split())
            row(label, duration(taken), f"{kilobytes / 1000:.0f} MB")
