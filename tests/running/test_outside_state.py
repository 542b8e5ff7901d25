"""What a learner keeps outside itself, in its own files, on workers and in a trial."""

import importlib
import os
import random
import sys
import textwrap
import threading
from collections import defaultdict, deque
from functools import partial

import gymnasium
import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import PlainTD, walk5
from joblib.externals import loky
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
ELSEWHERE = f"(os.getpid() != {os.getpid()})"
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
        ("def f(*, n=[0]): n[0] += 1; return n[0]", "self.arm = f()"),
        ("log = []", "self.arm = len(log); log.append(0)"),
        ("from utils import seeds", "self.arm = seeds.spawn(1)[0].generate_state(1)[0] % 1000"),
        ("from utils import other", "self.arm = other.action_space.sample()"),
    ],
)
@pytest.mark.usefixtures("new_workers")
@pytest.mark.filterwarnings("ignore:.*import differs")  # The first check has moved a counter on.
def test_workers_repeat_no_run_wherever_its_numbers_come_from(write, header, line):
    utils = """
        import gymnasium, gym_randomwalk, numpy as np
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


@pytest.fixture
def new_workers():
    loky.get_reusable_executor(reuse=True).shutdown()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1", "2"),
        ("[1, 5][0]", "[1, 5][1] - 3"),
        ("TABLE[0]", "TABLE[1]"),
        ("one()", "two()"),
        ("int(TABLE[0:][0])", "int(TABLE[1:][0])"),
    ],
)
@pytest.mark.usefixtures("new_workers")
def test_an_edited_module_is_not_run_as_it_was(write, before, after):
    text = """
        import functools, numpy as np
        TABLE = np.array([1, 2])
        one, two = functools.cache(lambda: 1), functools.cache(lambda: 2)
        def arm(): return {}
    """
    write("utils", text.format(before))
    mine = write("mine", PULLER.format(f"self.arm = utils.arm() + 100 * {ELSEWHERE}"))
    assert paid(mine.Puller) == [101] * 6
    write("utils", text.format(after))
    with pytest.warns(UserWarning, match="import differs.*utils"):
        assert paid(mine.Puller) == [2] * 6
    assert paid(mine.Puller) == [102] * 6


@pytest.mark.skipif(sys.version_info < (3, 15), reason="new in Python 3.15")
@pytest.mark.usefixtures("new_workers")
def test_an_edited_frozendict_is_not_read_as_it_was(write):
    write("utils", "ARMS = frozendict(a=1, b=2)")
    mine = write("mine", PULLER.format(f"self.arm = utils.ARMS['a'] + 100 * {ELSEWHERE}"))
    assert paid(mine.Puller) == [101] * 6
    write("utils", "ARMS = frozendict(b=1, a=2)")
    with pytest.warns(UserWarning, match="import differs.*utils"):
        assert paid(mine.Puller) == [2] * 6


@pytest.mark.parametrize(
    "change",
    [
        "utils.ARM = 2",
        "mine.Puller.count = 1",
        "utils.TABLE[0] = 1",
        "utils.config.more = 1",
        "utils.options['more'] = 1",
        "utils.cached.__wrapped__.__defaults__ = (1,)",
        "sys.modules['late'].MORE = 1",
    ],
)
@pytest.mark.usefixtures("new_workers")
def test_what_was_assigned_in_a_module_is_not_missed(write, change):
    text = """
        import functools, types, numpy as np
        ARM, TABLE = 1, np.zeros(2, int)
        options, config = {"more": 0}, types.SimpleNamespace(more=0)
        @functools.lru_cache(0)
        def cached(more=0): return more
    """
    utils, _ = write("utils", text), write("late", "MORE = 0")
    line = "from late import MORE; self.arm = MORE + self.count + utils.ARM + utils.TABLE[0]"
    line += f" + utils.config.more + utils.options['more'] + utils.cached() + 100 * {ELSEWHERE}"
    mine = write("mine", PULLER.format(line))
    assert paid(mine.Puller) == [101] * 6
    exec(change, {"utils": utils, "mine": mine, "sys": sys})
    with pytest.warns(UserWarning, match="import differs"):
        assert paid(mine.Puller) == [2] * 6


@pytest.mark.parametrize("change", ["mine.ARM = 2", "mine.Puller.count = 1"])
@pytest.mark.parametrize(("folder", "name"), [("site-packages", "course"), ("tests", "test_mine")])
@pytest.mark.usefixtures("new_workers")
def test_nor_is_it_in_an_installed_module_or_a_test(tmp_path, monkeypatch, folder, name, change):
    line = f"assert ARM > 0; self.arm = ARM + self.count + 100 * {ELSEWHERE}"
    (home := tmp_path / folder).mkdir()
    (home / f"{name}.py").write_text(PULLER.format(line).replace("import utils", "ARM = 1"))
    monkeypatch.syspath_prepend(home)
    try:
        mine = importlib.import_module(name)
        assert ("@pytest_ar" in vars(mine)) == (folder == "tests")
        assert paid(mine.Puller) == [101] * 6
        exec(change, {"mine": mine})
        with pytest.warns(UserWarning, match=f"import differs.*{name}"):
            assert paid(mine.Puller) == [2] * 6
    finally:
        del sys.modules[name]


@pytest.mark.usefixtures("new_workers")
def test_a_worker_has_one_of_each_class(write):
    text = """
        import enum, functools
        class Mode(enum.Enum): SLOW, FAST = 1, 2
        @functools.cache
        def arm(mode): return 7 * (mode is Mode.FAST and mode.name in {"FAST", "FASTER"})
    """
    write("utils", text)
    line = f"from utils import arm; self.arm = arm(Mode.FAST) * {ELSEWHERE}"
    assert paid(write("mine", "from utils import Mode" + PULLER.format(line)).Puller) == [7] * 6


@pytest.mark.parametrize("env", ["Paying-v0", lambda: gymnasium.make("Paying-v0")])
@pytest.mark.filterwarnings("ignore:.*Overriding")
@pytest.mark.usefixtures("new_workers")
def test_workers_make_an_id_as_it_is_now(write, monkeypatch, env):
    text = """
        import os, gymnasium
        class Paying(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(1)
            def reset(self, seed=None, options=None): return 0, dict()
            def step(self, action): return 0, {} + 100 * {}, True, False, dict()
        gymnasium.register("Paying-v0", "paying:Paying", disable_env_checker=True)
    """
    monkeypatch.setitem(gymnasium.registry, "Paying-v0", gymnasium.spec("GaussianBandit-v0"))
    write("paying", text.format(1, ELSEWHERE))
    assert paid(agents.UCB, env, env_kwargs={}) == [101] * 6
    write("paying", text.format(22, ELSEWHERE))
    with pytest.warns(UserWarning, match="import differs.*paying"):
        assert paid(agents.UCB, env, env_kwargs={}) == [22] * 6


@pytest.mark.parametrize("source", [random.randrange, np.random.randint])
def test_a_scripts_own_name_for_a_global_draw_is_seeded_on_workers(source):
    class Drawing(PlainTD):
        def act(self, obs):
            return source(1000)

    assert paid(Drawing) == paid(Drawing, backend="sequential")


def test_runs_are_taken_back_from_the_first_that_changes_what_they_share():
    home, log = os.getpid(), []

    class Late(PlainTD):
        def act(self, obs):
            if self.alpha > 0.1:
                log.append(obs)
            return len(log) + 100 * (os.getpid() != home)

    assert paid(Late, grid={"alpha": [0.1, 0.2]}) == [100] * 6 + [1, 2, 3, 4, 5, 6]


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
                self.values = start[:] if isinstance(start, np.ndarray) else start

    with pytest.raises(ValueError, match="takes over the last one's values"):
        agents.sweep(
            Sharing, "RandomWalk5-v0", runs=9, episodes=9, seed=0, agent_kwargs={"start": given}
        )


@pytest.mark.parametrize(("name", "shape"), [("values", 7), ("V", 7), ("Q", (7, 2))])
@pytest.mark.filterwarnings("ignore:.*goes on in Python")
def test_an_agents_array_that_is_not_declared_is_shared_too(name, shape):
    class Sharing(agents.Agent):
        def choose(self, s):
            return 1

        def learn(self, s, a, r, s2, terminated):
            getattr(self, name)[s] += 1

    setattr(Sharing, name, np.zeros(shape))
    with pytest.raises(ValueError, match="takes over the last one's"):
        agents.sweep(Sharing, "RandomWalk5-v0", runs=2, steps=3)


@pytest.mark.parametrize("counts", [np.zeros(7), [0] * 7, defaultdict(float)])
def test_counts_in_an_agents_class_body_are_refused_and_a_log_is_not(counts):
    class Logging(agents.NStepTD):
        compile_after, log, memo, z = float("inf"), [], {}, np.zeros(7)

        def learn(self, s, a, r, s2, terminated):
            self.log.append(self.memo.setdefault(s, 1 / s))
            self.z[s] += 1

        def finish(self, s, terminated):
            self.z[:] = 0

    class Counting(Logging):
        N = counts

        def learn(self, s, a, r, s2, terminated):
            self.N[s] += 1

    agents.sweep(Logging, "RandomWalk5-v0", runs=3, steps=9, seed=0)
    assert len(Logging.log) == 27
    with pytest.raises(ValueError, match="the one N in its class body"):
        agents.sweep(Counting, "RandomWalk5-v0", runs=2, steps=9, seed=0)


def test_each_run_has_its_own_copy_of_a_deque_setting():
    class Recalling(agents.Agent):
        recent: deque = deque(maxlen=9)  # noqa: RUF012

        def choose(self, s):
            self.recent.append(s)
            return len(self.recent)

    assert paid(Recalling, backend="sequential") == [1] * 6


def test_a_shared_table_is_noticed_behind_a_property():
    table = np.zeros(7)

    class Hiding:
        values, gamma = property(lambda self: table.copy()), 1.0

        def __init__(self, env):
            self.act = lambda obs: np.random.randint(2)  # noqa: NPY002

        def update(self, obs, *rest):
            table[obs] += 1

    with pytest.raises(ValueError, match="takes over the last one's values"):
        agents.sweep(Hiding, "RandomWalk5-v0", runs=2, steps=3)


def test_a_global_table_that_each_run_clears_is_as_good_as_a_new_one():
    table = np.zeros(7)

    class Clearing(PlainTD):
        def __init__(self, env, seed):
            super().__init__(env, seed=seed)
            self.values, self.gamma, table[:] = table, 1.0, 0

    found = [
        agents.sweep(cls, "RandomWalk5-v0", runs=20, episodes=1, seed=0).rms_error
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


def test_a_global_pandas_table_keeps_just_the_real_updates():
    table = pd.Series(np.zeros(7, int))

    class Counting(PlainTD):
        def update(self, obs, *rest):
            table[obs] += 1
            super().update(obs, *rest)

    found = agents.train(Counting(env := walk5(), seed=0), env, episodes=3, seed=0)
    assert "rms_error" in found
    assert table.sum() == found.length.sum()
    table[:] = 0
    paid(Counting)
    assert table.sum() == 6


@pytest.mark.parametrize("new_row", [partial(np.zeros, 2), partial(defaultdict, float)])
def test_a_shared_dict_may_be_read_and_not_learned(new_row):
    class Reading:
        def __init__(self, env, q, alpha, seed):
            self.q, self.alpha, self.rng = q, alpha, np.random.default_rng(seed)

        def act(self, obs):
            return self.rng.integers(2)

        def update(self, obs, action, *rest):
            self.q[obs][action] += self.alpha

    def run(alpha):
        settings = {"q": (q := defaultdict(new_row)), "alpha": alpha}
        agents.sweep(Reading, "RandomWalk19-v0", runs=20, steps=9, seed=0, agent_kwargs=settings)
        return q

    assert len(run(0)) > 9
    with pytest.raises(ValueError, match="takes over the last one's q"):
        run(1)


def test_new_tables_that_are_alike_by_chance_are_not_shared():
    class Recalling(PlainTD):
        def __init__(self, env, seed):
            super().__init__(env, seed=seed)
            self.values = self.rng.integers(2, size=1)

        def update(self, *step):
            self.values[0] ^= 1

    assert len(paid(Recalling, backend="sequential", runs=50)) == 50


class Asserting(PlainTD):
    def __init__(self, env, home, seed):
        super().__init__(env, seed=seed)
        self.home = home

    def act(self, obs):
        assert obs == 0
        return int(os.getpid() != self.home)


@pytest.mark.usefixtures("new_workers")
def test_what_is_only_read_or_only_named_alike_keeps_the_workers(write):
    assert paid(Asserting, agent_kwargs={"home": os.getpid()}) == [1] * 6
    text = """
        import dataclasses, enum, itertools, numpy as np, pandas as pd
        count, arm = itertools.count(), np.random.default_rng(0)
        ARMS, SIZES = pd.Series([5]), {name: len(name) for name in {"a", "bc", "def", "ghij"}}
        Move = enum.IntEnum("Move", "backward forward")
        @dataclasses.dataclass
        class Options: rule: object = lambda x: x
        def pick(): return Options().rule(ARMS[0] + SIZES["a"] + Move.backward)
    """
    write("utils", text)
    mine = write("mine", PULLER.format(f"self.arm = utils.pick() * {ELSEWHERE} + self.count"))
    assert paid(mine.Puller) == [7] * 6
