"""The published studies.

Attributes:
    STUDIES: Every `Study`, by name.

Example:
    >>> data, figure = run("n-step-td", runs=20)
    >>> dict(data.rms_error_avg.sizes)
    {'n': 4, 'alpha': 100}
"""

from gym_randomwalk.experiments import (
    approximation,
    bandit,
    context_bandit,
    control,
    n_step_returns,
    off_policy,
    planning,
    regret,
    step_sizes,
    sutton_1988,
    td_against_mc,
    testbed,
)
from gym_randomwalk.experiments.study import Result, Study

__all__ = ["STUDIES", "Result", "Study", "find", "run"]

_OWN = step_sizes, bandit, n_step_returns, context_bandit, regret, off_policy
_PUBLISHED = testbed, td_against_mc, approximation, planning, control, sutton_1988
_ALL = [study for module in (*_OWN, *_PUBLISHED) for study in module.STUDIES]
# Our own studies, and then the textbook's in its order.
STUDIES: dict[str, Study] = {s.name: s for s in sorted(_ALL, key=lambda study: study.section)}


def find(name: str) -> Study:
    """Return the study of this name."""
    if name not in STUDIES:
        raise ValueError(f"there is no study {name!r}; the studies are {', '.join(STUDIES)}")
    return STUDIES[name]


def run(name: str, *, runs: int | None = None, seed: int = 0) -> Result:
    """Run a study, and return its data and its figure. `runs` defaults to the full size."""
    return find(name).run(runs, seed)
