import copy

import pytest
from diagnosis import plain
from diagnosis.mutants import differs, mutants, passes

from agents.diagnosis.cases import Maker


def remembered(method):
    """Return a method of `Maker` that makes its cases once for each state of the generator."""
    made = {}

    def recall(maker, *arguments):
        key = maker._rng.getstate(), arguments
        if key not in made:
            made[key] = method(maker, *arguments), maker._rng.getstate()
        cases, state = made[key]
        maker._rng.setstate(state)
        return copy.copy(cases)

    return recall


@pytest.fixture(autouse=True)
def share_cases(monkeypatch):
    """Every mutant of one learner is given the same cases, so make them once."""
    for name in "general", "truncations", "close_arms", "without_exits":
        monkeypatch.setattr(Maker, name, remembered(getattr(Maker, name)))


@pytest.mark.parametrize("cls", plain.SETTINGS, ids=lambda cls: cls.__name__)
def test_a_plain_learner_passes_and_each_mutant_that_differs_fails(cls):
    # Five learners share `pick`. Here it is changed in one of them, and in count.py in all.
    skipped = () if cls is plain.EpsilonGreedy else ("pick",)
    wrong = [(line, mutant) for line, mutant in mutants(cls, skipped) if differs(cls, mutant)]
    assert len(wrong) >= 20
    assert not differs(cls, cls)
    assert passes(cls, cls)
    assert [line for line, mutant in wrong if passes(mutant, cls)] == []
