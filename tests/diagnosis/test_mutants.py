import pytest
from diagnosis import plain
from diagnosis.mutants import differs, mutants, passes


@pytest.mark.parametrize("cls", plain.SETTINGS, ids=lambda cls: cls.__name__)
def test_a_plain_learner_passes_and_each_mutant_that_differs_fails(cls):
    # Five learners share `pick`. Here it is changed in one of them, and in count.py in all.
    skipped = () if cls is plain.EpsilonGreedy else ("pick",)
    wrong = [(line, mutant) for line, mutant in mutants(cls, skipped) if differs(cls, mutant)]
    assert len(wrong) >= 20
    assert not differs(cls, cls)
    assert passes(cls, cls)
    assert [line for line, mutant in wrong if passes(mutant, cls)] == []
