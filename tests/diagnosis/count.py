"""The counts in docs/diagnose.md: `PYTHONPATH=tests python -m diagnosis.count mutants` or `right`.

The first seed and the number of seeds may follow.
"""

import sys
import time
from collections import Counter

from diagnosis import plain
from diagnosis.mutants import differs, mutants, passes
from diagnosis.students import RIGHT

import agents


def count_mutants(seeds):
    totals = Counter()
    for cls in plain.SETTINGS:
        counts = Counter()
        for line, mutant in mutants(cls):
            is_wrong = differs(cls, mutant, steps=20_000)
            for seed in seeds:
                passed = passes(mutant, cls, seed)
                counts["differ" if is_wrong else "same", "pass" if passed else "fail"] += 1
                if passed == is_wrong:
                    print(f"  {'passes' if passed else 'fails'} at seed {seed}: {line}")
        print(cls.__name__, dict(counts), flush=True)
        totals += counts
    print("in all", dict(totals))


def count_right(seeds):
    learners = [(name, *row[:3]) for name, row in RIGHT.items()]
    learners += [(cls.__name__, cls, plain.ours(cls), kw) for cls, kw in plain.SETTINGS.items()]
    passed, slowest = 0, 0.0
    for seed in seeds:
        for name, learner, like, settings in learners:
            began = time.perf_counter()
            report = agents.diagnose(learner, like, seed=seed, **settings)
            passed, slowest = passed + report.ok, max(slowest, time.perf_counter() - began)
            if not report.ok:
                print(f"{name} at seed {seed}:\n{report}", flush=True)
    print(f"{len(learners)} learners, {len(seeds)} seeds: {passed} pass; slowest {slowest:.2f} s")


if __name__ == "__main__":
    count, default = {"mutants": (count_mutants, 1), "right": (count_right, 100)}[sys.argv[1]]
    first, number = map(int, sys.argv[2:] or (0, default))
    count(range(first, first + number))
