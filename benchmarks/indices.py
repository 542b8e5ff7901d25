"""KL-UCB and Exp3 beside SMPyBandits."""

import contextlib
import io
import random
import warnings
from functools import partial

import numpy as np
import scipy.special
from sweeps import check
from timing import compare

import agents

PROBS, PULLS, RUNS, THEIR_RUNS = np.linspace(0.05, 0.95, 10).tolist(), 5000, 200, 2


def policies():
    scipy.special.btdtri = (
        scipy.special.betaincinv
    )  # SMPyBandits imports a name that SciPy dropped.
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        from SMPyBandits import Policies
    return Policies


def their_regret(make):
    """Drive a policy by the barest loop, which leaves out the cost of their own evaluator."""
    regret, best = 0.0, max(PROBS)
    for _ in range(THEIR_RUNS):
        policy = make(len(PROBS))
        policy.startGame()
        for _ in range(PULLS):
            arm = policy.choice()
            policy.getReward(arm, float(random.random() < PROBS[arm]))
            regret += best - PROBS[arm]
    return regret / THEIR_RUNS


def regret_agents():
    theirs, arms = policies(), {"probs": PROBS, "max_episode_steps": PULLS}
    for cls, peer in (agents.KLUCB, theirs.klUCB), (agents.Exp3, partial(theirs.Exp3, gamma=0.1)):
        work = {"runs": RUNS, "steps": PULLS, "seed": 0, "env_kwargs": arms, "n_jobs": 1}
        ours = partial(agents.sweep, cls, "BernoulliBandit-v0", **work)
        end = ours().isel(step=-1)
        sem = end.total_regret_sem.values * (RUNS / THEIR_RUNS) ** 0.5  # of their fewer runs
        check(end.total_regret.values, sem, their_regret(peer))
        compare(
            f"{cls.__name__} sweep on one core, a pull",
            f"10 arms, {PULLS:,} pulls",
            ours,
            {"SMPyBandits": partial(their_regret, peer)},
            RUNS * PULLS,
            rounds=3,
            peers_per={"SMPyBandits": THEIR_RUNS * PULLS},
        )
