"""Every agent through every interface, and how the cost of a step grows."""

import math
from functools import partial

import gymnasium
import numpy as np
from timing import duration, heading, row, seconds

import agents

EXPORTED = [getattr(agents, name) for name in agents.__all__]
WALKERS, PULLERS = (
    [c for c in EXPORTED if getattr(c, "vectorized", False) and c.__module__.split(".")[1] in kinds]
    for kinds in (("prediction", "control"), ("bandits",))
)
GROWING = "MonteCarlo TDLambda TrueOnlineTDLambda LambdaReturn NStepSarsa QLearning SarsaLambda"


def own_loop(cls, env, steps, compile_after=0):
    agent, (obs, _) = cls(env, seed=0), env.reset(seed=0)
    agent.compile_after = compile_after
    for _ in range(steps):
        action = agent.act(obs)
        after, reward, terminated, truncated, _ = env.step(action)
        agent.update(obs, action, reward, after, terminated, truncated)
        obs = env.reset()[0] if terminated or truncated else after


def trained(cls, env, steps):
    agents.train(cls(env, seed=0), env, steps=steps, seed=0)


def every_agent():
    heading(
        "Every agent: time for one step, with the environment's",
        "Agent",
        "Own loop",
        "`train`",
        "`sweep`",
        "Own loop, in Python",
    )
    for classes, env_id in (WALKERS, "RandomWalk-v0"), (PULLERS, "BernoulliBandit-v0"):
        for cls in classes:
            env, steps = gymnasium.make(env_id), 20_000
            budget = {"episodes": 20} if classes == WALKERS else {"steps": 200}
            swept = partial(agents.sweep, cls, env_id, runs=10_000, seed=0, **budget)
            swept_steps = 10_000 * (float(swept().length.sum()) if classes == WALKERS else 200)
            times = seconds(
                partial(own_loop, cls, env, steps),
                partial(trained, cls, env, 10 * steps),
                swept,
                partial(own_loop, cls, env, 2000, math.inf),
                rounds=3,
            )
            row(
                cls.__name__,
                *map(duration, np.divide(times, [steps, 10 * steps, swept_steps, 2000])),
            )


def update_cost(cls, length, states):
    """Time `update` on 64 lanes, so that the rule's own cost is not lost in Python's."""
    lanes, steps = 64, 20_000
    agent = cls(
        gymnasium.make_vec("RandomWalk-v0", lanes, n_states=states, autoreset_mode="SameStep")
    )
    visited = np.random.default_rng(0).integers(1, states + 1, (steps + 1, lanes))
    actions, rewards, flags = (
        np.zeros(lanes, int),
        np.ones(lanes),
        np.repeat([[False], [True]], lanes, 1),
    )

    def job():
        for t in range(steps):
            agent.update(
                visited[t],
                actions,
                rewards,
                visited[t + 1],
                flags[int(t % length == length - 1)],
                flags[0],
            )

    return duration(seconds(job, rounds=3)[0] / steps / lanes)


def growth():
    columns = (
        "2,000 steps, 9 states",
        "20,000 steps, 9 states",
        "2,000 steps, 1,000 states",
        "20,000 steps, 1,000 states",
    )
    heading("One update, by the episode's length and the number of states", "Agent", *columns)
    cases = {f"NStepTD, n={n}": partial(agents.NStepTD, n=n) for n in (1, 10, 100)}
    cases |= {name: getattr(agents, name) for name in GROWING.split()}
    for name, cls in cases.items():
        row(
            name,
            *(
                update_cost(cls, length, states)
                for states in (9, 1000)
                for length in (2000, 20_000)
            ),
        )
