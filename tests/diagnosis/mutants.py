"""Learners with one thing changed, and whether the change matters, judged without `diagnose`."""

import ast
import copy
import inspect
import random
from functools import cache
from types import SimpleNamespace

import numpy as np
from diagnosis import plain
from gymnasium.spaces import Discrete

from agents.diagnosis.exam import Exam
from agents.diagnosis.scope import BANDITS, Scope

_OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq, ast.GtE, ast.LtE],
    ast.Lt: [ast.Gt, ast.LtE],
    ast.Is: [ast.IsNot],
    ast.NotIn: [ast.In],
}
_SWAPS = [
    ("obs", "next_obs"),
    ("terminated", "truncated"),
    ("max", "min"),
    ("argmax", "argmin"),
    ("alpha", "gamma"),
]
_NAMES = dict(_SWAPS) | {new: old for old, new in _SWAPS}


@cache
def _source(cls):
    return inspect.getsource(cls)


def edited(cls, *edits):
    """Return a plain learner with each text, in it or in a base, replaced by the next."""
    source = "\n".join(map(_source, cls.__mro__[-2::-1]))
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    names = dict(vars(plain))
    exec(source, names)
    return names[cls.__name__]


def mutants(cls, skipped=()):
    """Yield each changed line of a method that the learner uses, and the class that has it."""
    for name in (name for name in _used_methods(cls) if name not in skipped):
        lines = inspect.getsource(getattr(cls, name))
        tree = ast.parse("if True:\n" + lines).body[0].body[0]
        before = ast.unparse(tree)
        sources = dict.fromkeys(map(ast.unparse, _changed(tree)))
        for source in (source for source in sources if source != before):
            names = dict(vars(plain))
            exec(source, names)
            pairs = zip(before.splitlines(), source.splitlines(), strict=False)
            line = next(new for old, new in pairs if new != old)
            yield line.strip(), type(cls.__name__, (cls,), {name: names[name]})


def _used_methods(cls):
    used = [name for name in ("update", "act") if hasattr(cls, name)]
    for name in used:
        called = getattr(cls, name).__code__.co_names
        used += [n for n in called if n not in used and inspect.isfunction(getattr(cls, n, None))]
    return used


def _changed(node):
    """Yield copies of a tree with one operator, constant, index, name or condition changed."""
    yield from _alternatives(node)
    for field, value in ast.iter_fields(node):
        for i, child in enumerate(value if isinstance(value, list) else [value]):
            for new in _changed(child) if isinstance(child, ast.AST) else ():
                twin = [*value[:i], new, *value[i + 1 :]] if isinstance(value, list) else new
                yield _with(node, **{field: twin})


def _with(node, **fields):
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def _alternatives(node):
    yield from (new() for new in _OPERATORS.get(type(node), ()))
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield from (ast.Constant(node.value + change) for change in (1, -1))
    if isinstance(node, ast.Name) and node.id in _NAMES:
        yield _with(node, id=_NAMES[node.id])
    if isinstance(node, ast.Attribute) and node.attr in _NAMES:
        yield _with(node, attr=_NAMES[node.attr])
    if isinstance(node, ast.Attribute) and node.attr in ("k", "n"):
        yield from (ast.BinOp(node, op(), ast.Constant(1)) for op in (ast.Add, ast.Sub))
    if isinstance(node, ast.Attribute) and node.attr in ("gamma", "lambda_", "epsilon", "tau", "c"):
        yield ast.Constant(1.0)
    if isinstance(node, ast.Name) and node.id in ("obs", "next_obs", "action", "last"):
        yield ast.Constant(0)
    if isinstance(node, ast.BoolOp):
        yield from node.values
    if isinstance(node, ast.If | ast.IfExp):
        for test in ast.UnaryOp(ast.Not(), node.test), ast.Constant(True), ast.Constant(False):
            yield _with(node, test=test)


def differs(original, mutant, steps=2000):
    """Return whether two learners with one seed ever part, in a table or an action."""
    with np.errstate(all="ignore"):
        try:
            pairs = zip(_history(original, steps), _long_run(mutant, original, steps), strict=True)
            return not all(a == b or np.abs(np.subtract(a, b)).max() < 1e-7 for a, b in pairs)
        except Exception:
            return True


@cache
def _history(cls, steps):
    return list(_long_run(cls, cls, steps))


def _long_run(cls, original, steps):
    """Yield a learner's actions and tables on a random problem whose last state is an exit."""
    rng, n = random.Random(0), 1 if plain.ours(original) in BANDITS else 5
    for k in 3, 6:
        env = SimpleNamespace(observation_space=Discrete(n), action_space=Discrete(k))
        learner, obs = cls(env, seed=0, **plain.SETTINGS[original]), 0
        for _ in range(steps // 2):
            action = learner.act(obs) if hasattr(learner, "act") else 0
            yield action
            after, truncated = rng.randrange(n), rng.random() < 0.1
            terminated = after == n - 1
            reward = rng.choice([0, 1, rng.gauss(0, 1), rng.gauss(0, 5)])
            learner.update(obs, action, reward, after, terminated, truncated)
            obs = after
            if terminated or truncated:
                table = learner.values if hasattr(learner, "values") else learner.q
                yield table[: max(1, n - 1)].tolist()
                obs = rng.randrange(max(1, n - 1))


def passes(learner, original, seed=None):
    """Return the verdict alone, as explaining a failure takes most of a call's time."""
    return Exam(learner, _scope(original), True, seed).run(explains=False)[0]


@cache
def _scope(cls):
    return Scope(plain.ours(cls), plain.SETTINGS[cls])
