"""A method means on an agent what it would on an ordinary object, or its class is refused."""

import runpy
import textwrap
from functools import partial

import numpy as np
import pytest
from helpers import walk5
from numpy.testing import assert_array_equal

import agents

RULES = """
class Rules:
    def learn(self, s, a, r, s2, terminated):
{}
    def decay(self):
        self.halve()
    def move(self, old):
        self.V = old + 1; self.W += old
    def halve(self):
        self.V = self.V / 2
"""
LOSING = [
    "old = self.V; self.V = self.V + 1; self.W += self.V - old",
    "row = self.Q[s]; self.Q = self.Q + 1; self.V[0] = row[a]",
    "part = self.V[1:]; self.V = 3 * self.V; self.W[1:] = part",
    "column = self.Q[:, a]; other = column; self.Q = -self.Q; self.W += other",
    "self.V, self.W = self.W, self.V",
    "spare = self.V; self.V = self.W; self.W = spare",
    "old, self.V = self.V, self.V + 1; self.W += old",
    "self.V, old = self.V + 1, self.V; self.W += old",
    "old = self.V; self.decay(); self.W += old",
    "old = self.V\nif r: self.V = self.V + 1\nself.W += old",
    "old = self.V\nfor _ in range(2): self.W += old; self.V = self.V + 1",
    "old = self.V; self.V = self.V + 1; old += 1",
    "log = []; log.append((s, self.V)); self.V = self.V + 1; self.W += log[0][1]",
    "self.last = self.V; self.decay(); self.W += self.last",
    "old: object = self.V; self.V: object = self.V + 1; self.W += old",
    "old = self.V if a else self.W; self.decay(); self.Q[:, 0] = old",
    "old = self.Q.ravel(); self.Q = -self.Q; self.W[0] = old[3]",
    "old = self.V, self.W; self.decay(); self.W += old[0]",
    "self.move(self.V)",
    "old = self.V; self.decay(); self.W[0] = max(u - v for u, v in zip(old, self.V))",
    "old = self.V; self.decay(); self.W[:] = [old[i] for i in range(7)]",
    "old = self.V; self.decay(); self.W[0] = {i: old[i] for i in range(7)}[3]",
    "self.V, self.W = (self.W, self.V) if r else (self.V, self.W)",
    "old, new = (self.V, self.W) if r else (self.W, self.V); self.V = new; self.W = old",
    "new = self.V + 1; self.V = new; new[s] += r",
    "new = -self.Q; self.Q = new; new[s][a] = r",
    "new = self.V + 1; self.V = new; new *= 2",
    "new = self.V + 1\nif r: self.V = new\nnew[0] = 9",
    "self.V = new = self.V + 1; new[0] = 9",
    "new = self.V = self.V + 1; new[0] = 9",
    "old = self.V\nmatch a:\n  case 0: pass\n  case 1: self.decay()\nself.W += old",
    "old = self.V\ntry: self.decay(); r / 0\nexcept ZeroDivisionError: self.V = old",
    "old = self.V\ntry: self.decay()\nfinally: self.W += old",
]
KEEPING = [
    "new = self.V + 1; self.V = new; new -= new.mean(); self.V = new",
    "new = self.W + 1\nfor i in range(2): new[:] = i; self.V = new",
    "v = self.V; self.V = v + 1; self.W[0] = len(v) + v.size + v.shape[0]; del v",
    "v = self.V\nmatch a:\n  case 0: self.V = v + 1\n  case _: self.V = v + 2",
    "v = self.V\ntry: self.V = v + 1 / r\nexcept ZeroDivisionError: self.V = v + 2",
    "new = self.V + 1; new[s] += r; self.V = new; self.W += new",
    "new = self.V + 1; self.V = new; new = new + 1; new[0] = 9; self.W += new",
    "new = self.V + 1; self.V = new; self.decay(); new[0] = 9; self.W += new",
    "new = self.V + 1; self.V = new.copy(); new[0] = 9; self.W += new",
    "for _ in range(2): new = self.V + 1; new[0] = 9; self.V = new",
    "v = self.V; self.V = v; v[0] = 9",
    "one, other = (self.V, self.W) if r else (self.W, self.V); one[s] += other[a]",
    "self.V = __import__('numpy').append(self.V[1:], r)",
    "pair = s, a; old = self.last = self.Q[pair]; self.Q = -self.Q; self.W[0] = old",
    "seen = self.V > 2; old = self.Q[seen]; self.Q = -self.Q; self.W[0] = old.sum()",
    "rows = []; rows.append(self.V); self.W += rows[0]; self.decay()",
    "self.last = self.V; self.V += 1; self.W += self.last",
    "v = self.V\nfor _ in range(2):\n  self.W += v\n  if r: self.decay(); break",
    "self.move(self.V.copy())",
    "v = self.V; self.decay(); self.W[0] = {v: v for v in (1, 2) if v}[2]",
    "old = self.V.copy(); self.V = self.V + 1; self.W += self.V - old",
    "old = self.V; self.V += 1; self.W += old",
    "old = self.V; self.V = old + 1",
    "v = self.V[s]; q = self.Q[s][a]; self.decay(); self.Q = self.Q + 1; self.W[0] = v + q",
    "v = self.V; v += 1; self.V = v; self.W += v",
    "v = self.V; self.V = v + 1; v = self.V; v[0] = 3",
    "v = self.V; v = v + 1; self.V = v; self.W += v",
    "v = self.V\nif not r: self.V = v + 1\nelse: v[0] = 9",
    "v = self.V\nif not r: self.V = v + 1; return\nv[0] = 9",
    "v = self.V; self.decay(); self.W[0] = sum(v for v in (1, 2))",
    "for _ in range(2): v = self.V; self.W += v; self.V = v + 1",
    "self.V, self.W = self.W.copy(), self.V.copy()",
    "self.W = self.V; self.V = self.V + 1",
    "big = self.Q[self.V > 2]; self.Q = -self.Q; self.W[0] = big.sum()",
    "log = []; log.append(self.W); log.append(self.V[0]); self.W[0] = log[1]",
]


class Tables(agents.Agent):
    V, W, Q = agents.table("state"), agents.table("state"), agents.table("state", "action")


def rules_of(body, folder):
    (file := folder / "rules.py").write_text(RULES.format(textwrap.indent(body, " " * 8)))
    return runpy.run_path(str(file))["Rules"]


def learned(rules, learner):
    learner.V, learner.W = np.arange(7.0), np.ones(7)
    learner.Q = np.arange(14.0).reshape(7, 2)
    rules.learn(learner, 2, 1, 1.0, 3, False)
    return np.column_stack([learner.V, learner.W, learner.Q])


@pytest.mark.parametrize("body", LOSING)
def test_a_method_that_would_lose_old_entries_is_refused(body, tmp_path):
    rules, unchecked = rules_of(body, tmp_path), Tables(walk5())
    unchecked.decay, unchecked.move = (
        partial(rules.halve, unchecked),
        partial(rules.move, unchecked),
    )
    assert (learned(rules, rules()) != learned(rules, unchecked)).any()
    with pytest.raises(TypeError, match=r"line [4568] of .*rules.py: assigning self.*\.copy\(\)"):
        type("Mine", (rules, Tables), {})


@pytest.mark.parametrize("body", KEEPING)
def test_any_other_method_does_as_on_an_ordinary_object(body, tmp_path):
    rules = rules_of(body, tmp_path)
    agent = type("Mine", (rules, Tables), {})(walk5())
    assert_array_equal(learned(rules, agent), learned(rules, rules()))
