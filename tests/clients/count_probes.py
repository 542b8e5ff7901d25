"""Count the probes' verdicts over many seeds, for the table in docs/probes.md.

Usage: PYTHONPATH=tests python tests/clients/count_probes.py [seeds]
"""

import sys
import time
from collections import Counter

import torch
from clients import baselines, ppo
from probes import learners
from probes.learners import CRITIC_BUGS, names, reseeded

from gym_randomwalk.probes import check_actor, check_critic


def rows():
    """Yield a row's title, its check and keywords, and each learner with its planted bugs."""
    bugs = [(bug,) for bug in CRITIC_BUGS]
    for lambda_ in 0, 0.95:
        for planted in [()], bugs:
            trains = [(learners.table_critic(*b, lambda_=lambda_), b) for b in planted]
            yield f"NumPy table, lambda {lambda_}", check_critic, {"lambda_": lambda_}, trains
    yield "NumPy Q-learning", check_critic, {}, [(learners.q_learner(), ())]
    for box in False, True:
        yield (
            f"NumPy REINFORCE, {box=}",
            check_actor,
            {"continuous": box},
            [(learners.reinforce(), ())],
        )
    for cls in baselines.SETTINGS:
        title, box = f"SB3 {cls.__name__}", {"continuous": cls is baselines.SAC}
        lambda_ = 0.95 if cls is baselines.PPO else 0
        yield title, check_critic, {**box, "lambda_": lambda_}, [(baselines.critic(cls), ())]
        yield title, check_actor, box, [(baselines.actor(cls), ())]
    yield "PyTorch PPO", check_actor, {}, [(ppo.actor(), ())]
    for planted in [()], bugs, [("truncation", "autoreset")]:
        trains = [(ppo.critic(*b), b) for b in planted]
        yield "PyTorch PPO", check_critic, {"lambda_": ppo.LAMBDA}, trains


def outcome(report, bugs):
    if report.mistakes:
        return "named" if report.mistakes == names(*bugs) else f"{bugs} as {report.mistakes}"
    return report.verdict


if __name__ == "__main__":
    torch.set_num_threads(1)
    seeds = int(sys.argv[1]) if sys.argv[1:] else 20
    for title, check, keywords, trains in rows():
        counts, seconds = Counter(), []
        for train, bugs in trains:
            for seed in range(seeds):
                start = time.process_time()
                counts[outcome(check(reseeded(train, seed), **keywords), bugs)] += 1
                seconds.append(time.process_time() - start)
        median = sorted(seconds)[len(seconds) // 2]
        times = f"median {median:.2f} s, longest {max(seconds):.2f} s"
        print(f"{title}, {check.__name__}: {dict(counts)}; {times}", flush=True)
