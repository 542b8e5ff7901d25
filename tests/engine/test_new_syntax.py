"""Users' code that is written with the newer features of Python."""

import builtins
import math
import pickle
import runpy
import sys
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING

import joblib
import numpy as np
import pytest
from helpers import WIN, PlainTD, compiling, feed, modes, python, walk5
from numpy.testing import assert_array_equal

import agents
from agents import table

if TYPE_CHECKING:
    from gymnasium import Env
    from numpy.typing import NDArray

    from agents import Schedule

type Rate = float
type Decaying = Rate | Schedule
needs_3_15 = pytest.mark.skipif(sys.version_info < (3, 15), reason="new in Python 3.15")


class Typed(PlainTD):
    def __init__(self, env: Env, *, alpha: float = 0.1, seed: int | None = None):
        super().__init__(env, alpha=alpha, seed=seed)


def test_a_constructor_may_name_types_that_are_not_imported():
    def errors(cls):
        swept = agents.sweep(cls, walk5, {"alpha": [0.1, 0.5]}, runs=2, episodes=3, seed=0)
        trained = agents.train(cls(walk5(), seed=0), walk5(), episodes=3, seed=0)
        return [*swept.rms_error.values.flat, *trained.rms_error.values]

    assert errors(Typed) == errors(PlainTD)
    assert agents.diagnose(Typed, agents.NStepTD).ok


def test_settings_are_read_through_aliases_and_types_that_are_not_imported():
    class Mine(agents.Agent):
        a: Rate = 1
        b: Rate | None = 1
        c: float | Schedule = 1
        d: Decaying = 1
        weights: NDArray | None = None
        unused: np.OnlyInStubs = None

    schedule = agents.Schedule(lambda t: 0.5 + 0 * t)
    agent = Mine(walk5(), a=schedule, b=schedule, c=schedule, d=schedule, weights=np.ones(2))
    assert (agent.a, agent.b, agent.c, agent.d, agent.weights.sum()) == (0.5, 0.5, 0.5, 0.5, 2)
    assert Mine(walk5(), b=None).b is None
    for name in "abcd":
        with pytest.raises(ValueError, match=f"{name} must be numeric"):
            Mine(walk5(), **{name: "fast"})


def test_a_partial_is_a_new_default_and_not_a_method():
    class Right(agents.NStepTD):
        policy = partial(max, 1, key=lambda x: x == 1)

    found = agents.train(Right(walk5(), alpha=0), walk5(), episodes=1, seed=0)
    assert found.rms_error.item() == pytest.approx(1)  # Going right, every state is worth 1.


def doubled[T](x: T) -> T:
    return sum(x for _ in range(2))


class Filtering(agents.Agent):
    x, found = table(6, start=[1, -2, 3, -4, 5, 5]), table(5)

    def tripled[T](self, x: T) -> T:
        return sum(x for _ in range(3))

    def learn(self, s, a, r, s2, terminated):
        x = self.x
        self.found[0] = sum([i for i, a in enumerate(x) if a == x.max()]) + a
        self.found[1] = sum(x[i] * j for i in range(3) for j in range(i) if j)
        self.found[2] = max(range(6), key=lambda i: sum([v for v in x[i:] if v < 0]))
        self.found[3] = np.array([v for v in x if 0 < v < 4]).mean()
        self.found[4] = doubled(s) + self.tripled(r)


@pytest.mark.slow
def test_filters_and_type_parameters_compile():
    for found in modes(lambda: feed(Filtering(walk5()), WIN).found):
        assert_array_equal(found, [10, 3, 4, 2, 13])


@pytest.mark.slow
@pytest.mark.parametrize("after", [math.inf, 0])
def test_an_error_leaves_a_filter_as_it_is(after):
    class Raising(agents.Agent):
        def checked(self, i):
            if i == 3:
                raise ValueError("three")
            return i

        def choose(self, s):
            return len([self.checked(i) for i in range(5) if i])

    with compiling(after), pytest.raises(ValueError, match="three"):
        Raising(walk5()).act(1)


SCRIPT = """
import os, joblib, agents, gym_randomwalk
{}

class Puller:
    def __init__(self, env: Unimported):
        self.arm = {}
    def act(self, obs: Unimported):
        return self.arm
    def update(self, *step):
        pass

with joblib.parallel_config("loky", n_jobs=2):
    arms = dict(means=range(1000), noise=0)
    found = agents.sweep(
        Puller, "GaussianBandit-v0", env_kwargs=arms, runs=6, steps=1, seed=0, keep_runs=True
    )
print(*found.reward_runs.values.astype(int).flat)
"""


UNIMPORTED = """
import dataclasses
HOME, unrelated = os.getpid(), open(os.devnull, "w")
@dataclasses.dataclass
class Node:
    parent: Node | None = None
def is_away(node: os.Missing) -> Unimported:
    return int(os.getpid() != HOME)
"""


@pytest.mark.slow
def test_types_that_are_not_imported_keep_the_workers():
    assert python(SCRIPT.format(UNIMPORTED, "is_away(Node())")) == "1 1 1 1 1 1"


def test_a_schedule_whose_types_are_not_imported_can_be_pickled():
    def decay(t: NDArray) -> NDArray:
        return 1 / (t + 1)

    agent = pickle.loads(pickle.dumps(agents.NStepTD(walk5(), alpha=agents.Schedule(decay))))
    assert agent.alpha == 0.5


def test_annotations_are_not_taken_for_a_method():
    class Averaging(agents.Agent):
        alpha: float = 0.5
        V = table("state", start=2)

        def learn(self, s, a, r, s2, terminated):
            tables = []
            tables.append(self.V)
            self.V = self.alpha * tables[0]

    assert_array_equal(feed(Averaging(walk5()), WIN).values, 0.25)


@needs_3_15
def test_a_comprehension_may_unpack(tmp_path):
    text = """if 1:
        class Merging(Agent):
            V = table("state")
            def learn(self, s, a, r, s2, terminated):
                self.V = self.V + len({**x for x in ({1: 0}, {2: 0})}) + sum(*x for x in [[3, 5]])
    """
    (path := tmp_path / "mine.py").write_text(text)
    cls = runpy.run_path(str(path), {"Agent": agents.Agent, "table": table})["Merging"]
    assert_array_equal(feed(cls(walk5()), WIN).values, 30)


@needs_3_15
@pytest.mark.slow
def test_a_lazily_imported_torch_is_seeded_from_the_first_run(tmp_path):
    (tmp_path / "torch.py").write_text("""if 1:
        import random
        default_generator = x = random.Random()
        x.get_state, x.set_state, x.manual_seed = x.getstate, x.setstate, x.seed
    """)
    code = """
        import agents, gym_randomwalk
        lazy from torch import default_generator

        class Puller:
            def __init__(self, env): pass
            def act(self, obs): return default_generator.randrange(10)
            def update(self, *step): pass

        first, second = (
            agents.sweep(Puller, "GaussianBandit-v0", runs=2, steps=30, seed=0) for _ in range(2)
        )
        print(first.identical(second))
    """
    assert python(code, cwd=tmp_path) == "True"


@pytest.mark.slow
def test_source_that_has_no_file_is_read():
    code = """
        import warnings, gymnasium, agents

        class Mine(agents.Agent):
            compile_after = 0
            def choose(self, s):
                return sum(1 for _ in range(s))

        warnings.simplefilter("error")
        print(Mine(gymnasium.make("FrozenLake-v1")).act(3))
    """
    assert python(code) == "3"


@pytest.mark.slow
def test_a_debugger_stops_in_small_work_after_compiled_work():
    code = """
        import gymnasium, agents
        env = gymnasium.make("FrozenLake-v1")
        agents.train(agents.QLearning(env), env, steps=60_000)
        breakpoint()
        agents.train(agents.QLearning(env), env, steps=1)
    """
    typed = "break agents.QLearning.learn\ncontinue\np 'in state', s\nclear 1\ncontinue\n"
    assert "('in state', 0)" in python(code, input=typed)


@needs_3_15
@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "arm"),
    [("lazy import utils", "utils.draw()"), ("lazy from utils import draw", "draw()")],
)
def test_workers_repeat_no_run_behind_a_lazy_import(tmp_path, header, arm):
    (tmp_path / "utils.py").write_text(
        "lazy from home import rng\ndraw = lambda: rng.integers(999)"
    )
    (tmp_path / "home.py").write_text("import numpy\nrng = numpy.random.default_rng(0)")
    (tmp_path / "mine.py").write_text(f"{header}\ndef pick(obs): return {arm}")
    code = SCRIPT.format("import mine", "None").replace("return self.arm", "return mine.pick(obs)")
    assert len(set(python(code, cwd=tmp_path).split())) == 6


@needs_3_15
@pytest.mark.slow
def test_lazy_imports_compile():
    code = """
        import warnings, gymnasium, agents
        lazy import numpy as np
        lazy from math import sqrt

        class Mine(agents.Agent):
            compile_after = 0
            def choose(self, s):
                return int(sqrt(np.ones(s).sum()))

        warnings.simplefilter("error")
        print(Mine(gymnasium.make("FrozenLake-v1")).act(9))
    """
    assert python(code) == "3"


@pytest.mark.parametrize(
    "frozen",
    [MappingProxyType, pytest.param(vars(builtins).get("frozendict"), marks=needs_3_15)],
)
def test_a_frozen_mapping_is_a_mapping(frozen):
    class Counting(PlainTD):
        def __init__(self, env, kept, seed):
            super().__init__(env, seed=seed)
            self.kept = kept

        def update(self, *step):
            self.kept["steps"][0] += 1
            super().update(*step)

    counted = frozen({"steps": [0]})
    with joblib.parallel_config("loky", n_jobs=2):
        agents.sweep(Counting, walk5, agent_kwargs={"kept": counted}, runs=4, steps=5, seed=0)
    assert counted["steps"][0] >= 20
