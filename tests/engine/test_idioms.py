"""Python as people write it: compiled to the same result, or else left in Python."""

import inspect
import math
import operator
import runpy
import warnings

import numpy as np
import pytest
from helpers import WIN, compiling, feed, modes, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import table
from agents.engine import gate

ARMS, SIZES, NAMES = [0, 1], [1, 0.5, 4], ["left", "right"]
BYTES, SINGLES = np.array([1, 3], np.uint8), np.array([0.1], np.float32)
SHORTS = np.array([100, 3], np.int8)


class Noting(agents.Agent):
    """Keeps every number that `learn` works out."""

    k: int = 3
    pair: tuple = (3, 1)
    rates: list = [1, 2]  # noqa: RUF012
    cap: float | None = None
    total = 0
    x, Q = table(40, start=np.arange(40) % 7 - 2.0), table("state", "action", start=[1, 2])
    notes, count = table(2000), table(dtype=int)

    def choose(self, s):
        return 0

    def note(self, number):
        self.notes[self.count] = number
        self.count += 1

    def note_all(self, numbers):
        self.note(numbers.ndim)
        for number in numbers.flat:
            self.note(number)


class Builtins(Noting):
    recent = agents.Window()

    def score(self, i):
        return -self.x[i]

    def learn(self, s, a, r, s2, terminated):
        x = self.x
        self.note(max(range(40), key=lambda i: x[i]))
        self.note(min(self.rng.integers(40, size=9), key=self.score))
        self.note(sum(v * r for v in x if v > 0) + max(x[i] for i in range(s)))
        self.note(any(v > s for v in x) + 2 * all(v < s for v in x) + 4 * any(x[2:3]))
        self.note(float(terminated) + np.clip(s, 3.5, 4.5) + x.tolist().index(4.0))
        self.recent.add(s, a, r)
        for state, _, _ in reversed(self.recent):
            self.note(state)
        for state, _, _ in self.recent:
            self.note(state)
        for i, (state, _, _) in enumerate(self.recent, 1):
            self.note(i * state + list(self.recent)[i - 1][1])
        for v, rate, (state, _, _) in zip(self.x, self.rates, self.recent):  # noqa: B905
            self.note(v * rate * state)
        for i in reversed(range(s, 12, 4)):
            self.note(i)
        for i in reversed(range(s, 0)):
            self.note(i)
        for i in range(1, s + 9, 2)[::-1][1:4]:
            self.note(i)
        self.note_all(np.array([paid for _, _, paid in self.recent]))
        self.note_all(np.array([u * v for u, v in zip(x, x[3:])]))  # noqa: B905
        for v in reversed(x[:s]):
            self.note(v)
        with np.errstate(divide="ignore", invalid="ignore"):
            self.note(x[s] / x[2])


COLUMNS = np.array([np.arange(7), np.arange(7) ** 2]).T


class Assigning(Noting):
    row, square, seen = table(2), table(2, 2, start=[[1, 2], [3, 4]]), table(7, dtype=bool)
    floats = 0.5 + COLUMNS

    def learn(self, s, a, r, s2, terminated):
        self.row = self.floats[s]
        self.note_all(self.row)
        self.row = COLUMNS[s, ::-1]
        self.note_all(self.row)
        self.row = [r, 1.0]
        self.note_all(self.row)
        self.square = self.square.T
        self.note_all(self.square)
        self.seen[s] = 2
        self.note_all(self.seen)


class Lists(Noting):
    def learn(self, s, a, r, s2, terminated):
        row = [v * v for v in self.x[:s]]
        self.note(np.argmax(row) + 10 * np.argmin(row))
        self.note(np.max(row) + np.sum(row) + np.mean(row) + np.dot(row, self.x[:s]))
        self.note_all(self.pair * self.Q[s] + self.pair[0] + (s in self.pair) + (self.cap or 5))
        self.x = 0.5 * self.x + r
        self.Q += self.Q[s].copy()
        self.Q[s] *= self.x[:2]
        self.note_all(self.Q)


class Draws(Noting):
    def learn(self, s, a, r, s2, terminated):
        rng, row = self.rng, np.arange(1, s + 1)
        self.note_all(rng.normal(self.x[:s], 1 / row))
        self.note_all(rng.normal(scale=row, size=(2, s)))
        self.note_all(rng.beta(row, 0.5))
        self.note_all(rng.gamma(row / 2))
        self.note_all(rng.uniform([0.0, 1.0], 3))
        self.note_all(rng.gumbel(size=s))
        self.note_all(rng.binomial(row * 30, 0.6))
        self.note_all(rng.integers(7, size=s))
        self.note_all(rng.choice(row, 5))
        self.note_all(rng.choice(s, size=4, p=row / row.sum()))
        self.note(rng.choice(range(s, 50, 3)) + rng.normal() + rng.beta(2, 3))


class Constants(Noting):
    MOVES = [-1, 1]  # noqa: RUF012

    def learn(self, s, a, r, s2, terminated):
        self.note(self.rng.choice(ARMS) + self.rng.choice(SIZES) + self.MOVES[a] + len(SIZES))
        self.note(max(self.Q[s, b] for b in ARMS) + (s in SIZES) + np.mean(SIZES) + SIZES[-2])
        self.note(sum(SIZES[1:]) + SIZES[::2][1] + self.pair[1:][0] + np.asarray(self.pair).sum())
        self.Q[s] += self.rng.random(2)
        self.note_all(self.Q.max(axis=1) - np.min(self.Q, -1) + np.mean(self.Q, axis=1))
        self.note_all(
            np.max(self.Q, axis=0) * self.Q.min(axis=0) + self.Q.mean(axis=0) + self.Q.max()
        )


class Kinds(Noting):
    def learn(self, s, a, r, s2, terminated):
        x = self.x[: s + 2] / 3
        counts, seen = (9 * x).astype(int), x.astype(bool)
        self.note_all(np.zeros(2, int) + np.ones(2, dtype=bool) + np.full(2, 2.5, dtype=int))
        self.note_all(np.zeros_like(counts, dtype=float) + seen.astype(float) + counts)
        self.note_all(np.asarray(counts, float) * np.finfo(float).eps)
        self.note(x @ counts + np.dot(x, seen) + counts @ counts + counts @ seen + x @ x)
        self.note_all(np.clip(counts, 0.5, None) + counts.clip(1, 2.5) + np.clip(seen, 0, 0.5))
        self.note_all(x[np.clip(counts, 0, 1)] + np.clip(counts, self.cap, x))
        self.note(int(SHORTS[0]) * int(SHORTS[1]) + SHORTS[0] * r + (terminated is True))


def greatest_of_rows(table):
    return table.max(1)


class Shapes(Noting):
    def mean(self, i):
        return self.x[i]

    def learn(self, s, a, r, s2, terminated):
        x, Q = self.x, self.x[s : s + 21].reshape(7, 3)
        self.note_all(Q - Q.max(axis=1, keepdims=True) + np.sum(Q, axis=0, keepdims=True))
        self.note_all(greatest_of_rows(Q) + Q.mean(-1) + self.mean(1))
        self.note_all(np.stack([x[:s], x[1 : s + 1]]) + np.concatenate([x[: s - 1], x[:1]]))
        self.note_all(np.array(np.unravel_index(Q.argmax(), Q.shape)))
        self.note_all(x[[s, -1]] + Q[s, [2, 0]])
        self.Q[self.Q > 1] *= s
        self.Q[self.Q > 9] = 1.5
        self.note_all(self.Q[self.Q < 5])
        self.note_all(x[[i for i in range(s) if x[i] > 1]])


def recentre(table, row):
    table -= row


class Overlapping(Noting):
    def row(self, s):
        return self.Q[s]

    def learn(self, s, a, r, s2, terminated):
        self.Q = self.x[s : s + 14].reshape(7, 2) ** 2
        self.Q -= self.Q[0]
        self.x[1:] += self.x[:-1]
        self.x[:9] += self.x[8::-1]
        self.note_all(self.x)
        recentre(self.Q, self.Q[1])
        self.Q += self.row(2)
        self.Q *= self.Q[3] if a else np.ones(2)
        np.subtract(self.Q, self.Q[4], self.Q)
        square = self.Q[:2]
        square += square.T
        square *= square
        np.dot(square, self.Q[5], self.Q[5])
        np.clip(self.x[:-1], -3, 3, out=self.x[1:])
        places = np.array([1, 2, 0, 3])
        places[places] = np.array([3, 0, 2, 1])
        self.note_all(self.x[:4] + places)
        self.note_all(self.Q)


class Comprehensions(Noting):
    def learn(self, s, a, r, s2, terminated):
        row = [self.x[i] for i in range(s)]
        shifted = np.array(row)
        shifted -= shifted.max()
        self.note(np.dot(shifted, row) + len(row + row))
        self.note(len(np.array([self.x[i] for i in range(s, 2)])))
        self.note_all(np.array([[self.x[i] * j for j in range(2)] for i in range(s)]))
        sums = np.array([sum(0.9**k * v for k, v in enumerate(row[t:])) for t in range(s)])
        sums = sums - sums.mean()
        self.note_all(sums)


def target(r, v=0.0, *, gamma, steps=2):
    return r + gamma**steps * v


def summing(gamma):
    def total(row):
        return sum(gamma * v for v in row)

    return total


HALF_SUM = summing(0.5)


class Scopes(Noting):
    def bump(self, by=1.0, *, times=1):
        self.x += by * times
        return 1.0

    def learn(self, s, a, r, s2, terminated):
        def gap(b):
            return self.x[b] - self.x[a]

        self.note(max(gap(a) for a in range(s)) + sum([gap(a) * a for a in range(a, 9)]))
        self.note(sum([max(range(3), key=lambda b: self.x[s * b]) for s in range(9)]) + s)
        self.note(target(r, s, gamma=0.5) + target(r, gamma=3) + target(1, 2, steps=3, gamma=s))
        self.note_all(self.x * 2 + self.bump(0.5, times=3))
        self.note(HALF_SUM(self.x))
        self.Q.flat[-1] += s
        self.Q.flat[-s] = self.Q.flat[-1] + self.Q.flat[s]
        self.note_all(self.Q)


class Arithmetic(Noting):
    def learn(self, s, a, r, s2, terminated):
        x = self.x[: s + 2]
        self.note_all(abs(x) + np.exp([v / 2 for v in x]) + np.log([1, s])[1])
        self.note(np.median(x) + np.median([r, 7.0, s]))
        self.note(np.median(np.append(x, np.nan)))
        self.note(max((v for v in x if v > 2), default=-1) + min(x[6:], default=0.5))
        self.note(sum(i * v for i, v in zip(range(s + 2), x, strict=True)))
        self.note(sum(i * v for i, v in zip(range(3), x, strict=False)))
        self.note(math.log(s, 2) + math.isclose(s, 4 + 1e-12) + 2 * math.isclose(s, math.inf))
        self.note(math.isclose(s, 4.5, abs_tol=0.5) + 2 * math.isclose(s, 2, rel_tol=0.4))


@pytest.mark.slow
def test_a_list_that_changes_in_place_is_read_again():
    arms = [0]

    class Reading(Noting):
        def choose(self, s):
            return arms[-1]

    with compiling(0):
        agent = Reading(walk5())
        assert agent.act(1) == 0
        arms.append(1)
        assert agent.act(1) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "cls",
    [
        Builtins,
        Assigning,
        Lists,
        Draws,
        Constants,
        Kinds,
        Shapes,
        Overlapping,
        Comprehensions,
        Scopes,
        Arithmetic,
    ],
)
def test_an_idiom_compiles_to_what_python_gives(cls):
    python, compiled = modes(lambda: feed(cls(walk5(), seed=0), WIN).notes)
    assert len(np.unique(python)) > 9
    assert_allclose(compiled, python, rtol=1e-13)


@pytest.mark.parametrize("bits", [np.random.SFC64, np.random.PCG64, np.random.MT19937])
def test_compiled_normal_draws_are_numpys_even_in_the_tails(bits):
    class Drawing(agents.Agent):
        x = table(200_000)

        def learn(self, s, a, r, s2, terminated):
            self.rng.standard_normal(out=self.x)

    def draws():
        agent = Drawing(walk5())
        agent.rng = np.random.Generator(bits(0))
        return feed(agent, WIN[:1]).x

    python, compiled = modes(draws)
    assert python.min() < -3.7 < 3.7 < python.max()  # beyond the ziggurat's last layer
    assert_allclose(compiled, python, rtol=1e-15)


def test_a_choice_may_start_as_none():
    class Scanning(Noting):
        def choose(self, s):
            best, top = None, -math.inf
            for a in range(s):
                if self.Q[s, a] > top:
                    best, top = a, self.Q[s, a]
            return best

    for after in math.inf, 0:
        with compiling(after):
            agent = Scanning(walk5())
            assert (agent.act(1), agent.act(2)) == (0, 1)
            with pytest.raises(TypeError):
                agent.act(0)


def negative_power(self):
    self.x[0] = self.k**-1


def unknown_power(self):
    self.x[0] = pow(2, -self.k)


def inverted_flag(self):
    self.x[0] = ~(self.k > 0)


def order_of_ties(self):
    self.x[0] = self.x.argsort()[-1]


def sorted_by_key(self):
    self.x[0] = sorted(list(range(40)), key=lambda i: i % 2)[0]  # noqa: C414


def order_of_a_set(self):
    self.x[0] = list({17, 8, self.k})[0]  # noqa: RUF015


def repeated_tuple(self):
    self.x[0] = len(self.pair * 2)


def tuple_as_index(self):
    self.x[0] = np.sum(self.Q[self.pair])


def added_bools(self):
    self.x[0] = (self.Q[0, 0] > 0) + (self.Q[0, 1] > 0)


def identity_of_a_bool(self):
    self.x[0] = 9 if (self.Q[0, 0] > 0) is True else 0


def identity_of_an_argument(self, flag=np.True_):
    self.x[0] = 9 if flag is True else 0


def identity_of_an_entry(self):
    self.x[0] = sum([flag is True for flag in self.x > 0])


def short_product(self):
    self.x[0] = SHORTS[0] * SHORTS[1]


def fused_shorts(self):
    self.x[:2] = SHORTS * 3 + 1


def fused_bools(self):
    self.x = self.x * ((self.x > 0) + (self.x > 1))


def power_of_a_bool(self):
    self.x = np.exp(self.x > 0).astype(float)


def mixed_kron(self):
    self.x[:2] = np.kron(np.ones(1, int), self.Q[0] / 4)


def dot_of_bools(self):
    self.x[0] = np.dot([True, True], [True, True])


def transposed_draws(self):
    self.rng.random(out=self.Q.T)


def write_through_ravel(self):
    self.Q[1:2, :2].ravel()[0] = 9


def parted_indices(self):
    self.x[:4] = np.arange(8.0).reshape(2, 2, 2)[1, :, np.arange(2)].flatten()


def inner_default(self):
    self.x[0] = (lambda v, gamma=1.0, alpha=0.1: alpha * gamma * v)(self.k, 0.9)


def extended_list(self, returns=(0,)):
    self.x[0] = operator.iadd(list(returns), [0.5])[1]


def write_through_a_call(self):
    np.ascontiguousarray(SINGLES)[0] = 0.1


def caught_error(self):
    try:
        self.x[0] = self.k / (self.k - 3)
    except Exception:
        self.x[0] = 9


def undeclared_number(self):
    self.total += 1


def lazy_draws(self):
    self.x[0] = any(self.rng.random() < 0.5 for _ in range(99)) + self.rng.random()


def joined_slices(self):
    self.x[0] = len(self.pair[1:] + self.pair[:1])


def joined_lists(self):
    self.x[0] = len(ARMS + ARMS)


def copied_list(self):
    self.x[0] = len(ARMS.copy() * 2)


def copied_setting(self):
    self.x[0] = len(self.rates.copy() * 2)


def true_list(self):
    self.x[0] = 9 if ARMS else 0


def negated_byte(self):
    self.x[0] = -int(BYTES[1])


def compared_single(self):
    self.x[0] = SINGLES[0] > 0.1


def rounded_price(self):
    self.x[0] = round(self.k * 0.025, 2)


def global_list(self):
    self.x[0] = len(NAMES)


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (negative_power, "2.0 ** n"),
        (unknown_power, "2.0 ** n"),
        (inverted_flag, "write not"),
        (order_of_ties, "mergesort"),
        (sorted_by_key, "no key"),
        (order_of_a_set, "a tuple or a list"),
        (repeated_tuple, "make it an array"),
        (tuple_as_index, "make it an array"),
        (added_bools, "NumPy adds bools"),
        (identity_of_a_bool, "write if x"),
        (identity_of_an_argument, "write if x"),
        (identity_of_an_entry, "write if x"),
        (short_product, "write int(x)"),
        (fused_shorts, "write int(x)"),
        (fused_bools, "NumPy adds bools"),
        (power_of_a_bool, "few digits"),
        (mixed_kron, "one dtype"),
        (dot_of_bools, "list(bool)"),
        (transposed_draws, "2d, F"),
        (write_through_ravel, "ravel would give a copy"),
        (parted_indices, "order these axes"),
        (inner_default, "defaults"),
        (extended_list, "start the list with a float"),
        (write_through_a_call, "would be lost"),
        (caught_error, "write if"),
        (undeclared_number, "total is assigned, and is not a declared table"),
        (lazy_draws, "yield"),
        (negated_byte, "unsigned"),
        (compared_single, "float32"),
        (rounded_price, "np.round"),
        (global_list, "NAMES is a list"),
        (joined_slices, "make it an array"),
        (joined_lists, "make it an array"),
        (copied_list, "ARMS is a list"),
        (copied_setting, "make it an array"),
        (true_list, "make it an array"),
    ],
)
@pytest.mark.filterwarnings("ignore:Bitwise inversion")
def test_what_would_differ_once_compiled_stays_in_python(step, advice):
    class Odd(Noting):
        def learn(self, s, a, r, s2, terminated):
            step(self)

    wanted = feed(Odd(walk5(), seed=0), WIN)
    with compiling(0), warnings.catch_warnings(record=True, action="always") as caught:
        found = feed(Odd(walk5(), seed=0), WIN)
    assert_array_equal(found.x, wanted.x)
    assert_array_equal(found.Q, wanted.Q)
    message, *others = (str(each.message) for each in caught if each.category is UserWarning)
    # Python has by then made that number an attribute of the agent, which is reported too.
    assert len(others) == (step is undeclared_number)
    line = inspect.getsourcelines(step)[1] + 1 + (step is caught_error)  # the first within `try`
    assert f"line {line} of {__file__}" in message
    assert advice in message


HOLDERS = ["self.z", "self.both[0]", "Writing.z", "self.default()", "Z"]
WRITING = """
import agents, numpy as np
Z = np.ones((2, 2))
class Writing(agents.Agent):
    z, both, Q = Z.copy(), (Z.copy(), Z.copy()), agents.table(2, 2)
    def default(self, z=Z.copy()):
        return z
    def learn(self, s, a, r, s2, terminated):
        z = {0}; {1}; self.Q[:] = {0}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("holder", "write"),
    [(holder, "z[0, 0] = 9") for holder in HOLDERS]
    + [("self.z", x) for x in ("z *= 9", "z.flat[1] = 9", "np.fill_diagonal(z, 9)")]
    + [("Z", "z.flat[1] = 9"), ("Z", "np.dot(np.eye(2) * 9, np.eye(2), z)")],
)
def test_a_write_to_an_array_that_is_no_table_is_not_dropped(tmp_path, holder, write):
    (path := tmp_path / "writing.py").write_text(WRITING.format(holder, write))
    agent = runpy.run_path(path)["Writing"](walk5())
    line = 8 if "*=" in write else 9  # Numba gives no line for that, so it is the method's.
    with compiling(0), pytest.warns(UserWarning, match=f"line {line} .* only a declared table"):
        agent.update(3, 0, 0.0, 2, False, False)
    assert agent.Q.max() == 9


@pytest.mark.filterwarnings("ignore:.*goes on in Python")
def test_a_fixed_setting_cannot_be_assigned_either_way():
    class Growing(Noting):
        def learn(self, s, a, r, s2, terminated):
            self.k += 1

    for after in math.inf, 0:
        with compiling(after), pytest.raises(AttributeError, match="only when the agent is made"):
            feed(Growing(walk5()), WIN)


class Mistaken(Noting):
    def learn(self, s, a, r, s2, terminated):
        rng = self.rng
        if s == 0:
            rng.normal(0, -1)
        elif s == 1:
            rng.beta(0, 1)
        elif s == 2:
            rng.gamma(-1)
        elif s == 3:
            rng.binomial(3, 1.5)
        elif s == 4:
            rng.normal(self.x[:2], self.x[4:7])
        elif s == 5:
            rng.uniform(0, -1)
        else:
            self.x = np.ones(3)


@pytest.mark.slow
@pytest.mark.parametrize("after", [math.inf, 0])
def test_a_bad_draw_or_shape_is_an_error_either_way(after):
    with compiling(after):
        agent = Mistaken(walk5())
        for s in range(7):
            with pytest.raises(ValueError, match=r"\w"):
                agent.update(s, 0, 0.0, 0, False, False)


@pytest.mark.parametrize("after", [math.inf, 0])
def test_a_place_out_of_range_or_a_short_row_is_an_error_either_way(after):
    class Overreaching(Noting):
        def learn(self, s, a, r, s2, terminated):
            self.note_all(self.x[[0, 40 * (s == 0)]])
            self.note_all(self.Q[7 * (s == 1), [0, 2 * (s == 2)]])
            self.note(np.unravel_index(14 * (s == 3), self.Q.shape)[0])
            self.note(len(list(zip(self.x, range(40 - (s == 4)), strict=True))))
            self.Q.flat[14 * (s == 5)] = self.Q.flat[-15 * (s == 6)]

    with compiling(after):
        agent = Overreaching(walk5())
        for s in range(7):
            with pytest.raises(ValueError if s in (3, 4) else IndexError):
                agent.update(s, 0, 0.0, 0, False, False)


def horizon(n):
    return 0.0 if n == 0 else 1.0 + 0.9 * horizon(n - 1)


def backward_pass(n):
    returns, total = [1.0] * n, 0.0
    for i, later in enumerate(reversed(returns)):
        returns[-min(i + 2, n)] += later
        total += later
    return total


def counted_in_flags(n):
    flags = [False, False]
    flags[0] += n
    return flags[0]


def stopped_early(n):
    return any((last := i) > 0 for i in range(n)) + last


def listed_on_one_path(n):
    if n > 0:
        row = [1.0]
    return len(row)


@pytest.mark.parametrize(
    ("helper", "advice"),
    [
        (horizon, "calls itself"),
        (backward_pass, "reversed would miss"),
        (counted_in_flags, "where a bool is kept"),
        (stopped_early, "cell variable"),
        (listed_on_one_path, "row may be unassigned"),
    ],
)
def test_a_helper_that_would_differ_or_crash_stays_in_python(helper, advice):
    class Calling(Noting):
        def learn(self, s, a, r, s2, terminated):
            self.note(helper(3))

    with compiling(0), pytest.warns(UserWarning, match=f"in {helper.__name__}: .*{advice}"):
        assert feed(Calling(walk5()), WIN).notes[0] == helper(3)


@pytest.mark.parametrize("edit", ["(a - s)", "(-s - a)"])
def test_an_edit_that_was_not_loaded_is_not_compiled(tmp_path, edit):
    path = tmp_path / "edited.py"
    source = "def rule(x, s, a):\n    return {} * sum(v for v in x)\n"
    path.write_text(source.format("(s - a)"))
    rule = runpy.run_path(str(path))["rule"]
    path.write_text(source.format(edit))

    class Edited(Noting):
        def learn(self, s, a, r, s2, terminated):
            self.note(rule(self.x[:1], s, a))

    with compiling(0), pytest.warns(UserWarning, match="its file has changed"):
        assert feed(Edited(walk5()), WIN).notes[0] == -4


SOURCE = """
import agents
class Margin(agents.Agent):
    Q = agents.table("state", "action", start=[1, 2])
    def choose(self, s):
# a comment at the margin
        return int(self.Q.{}) - 2
"""


@pytest.mark.slow
@pytest.mark.parametrize(("call", "action"), [("sum(axis=1).max()", 1), ("max(axis=1)[0]", 0)])
def test_an_axis_needs_a_source_only_if_it_is_rewritten(tmp_path, call, action):
    path, scope = tmp_path / "margin.py", {"__name__": "margin"}
    if call.startswith("max"):
        path.write_text(SOURCE.format(call))
    exec(compile(SOURCE.format(call), path, "exec"), scope)
    assert modes(lambda: feed(scope["Margin"](walk5()), WIN).act(1)) == [action, action]


def test_a_rule_that_changes_its_globals_is_not_compiled_for_each_run(monkeypatch):
    tries, real, log, visits = [], gate._compile, [], np.zeros(7)
    monkeypatch.setattr(gate, "_compile", lambda *given: tries.append(1) or real(*given))

    class Logging(Noting):
        def learn(self, s, a, r, s2, terminated):
            visits[s] += 1
            note(r)

    def note(r):
        log.append(r)

    with compiling(0), pytest.warns(UserWarning, match="goes on in Python"):
        agents.sweep(Logging, "RandomWalk5-v0", runs=9, steps=3, n_jobs=1)
    assert len(log) == visits.sum() == 27
    assert len(tries) <= 2


@pytest.mark.slow
def test_a_class_compiles_once_a_flag_has_switched_its_fault_off():
    debug = True

    class Checking(Noting):
        def learn(self, s, a, r, s2, terminated):
            if debug:
                np.testing.assert_array_less(0, s)

    with compiling(0), pytest.warns(UserWarning, match="goes on in Python"):
        feed(Checking(walk5()), WIN)
    debug = False
    assert modes(lambda: feed(Checking(walk5()), WIN).count) == [0, 0]
