"""The random numbers of each run, which depend on the seed and the run's number alone."""

import numpy as np
from numpy.random import SFC64, Generator

from agents.core.checks import seed_sequence
from agents.engine.layout import address_of, addresses_of

# The agent's choices; the environment's noise; and the problem, which actions never touch.
AGENT, NOISE, PROBLEM = range(3)
_WORDS = 5  # SFC64's state: four words, and an empty buffer for half of one
_ANY = np.random.SeedSequence(0)


class Streams:
    """The starting states of three generators for each of some runs.

    Making a generator takes longer than a short run, so the compiled loop copies states instead.
    """

    def __init__(self, seed: int, runs: range) -> None:
        source = np.random.Philox(seed_sequence(seed))
        source.advance(4 * runs.start)  # It counts in fours.
        self._words = source.random_raw((len(runs), 16))
        self._words[:, _WORDS - 1 :: _WORDS] = 0

    def seeds(self, run: int) -> tuple[int, int]:
        """Return whole numbers that seed a run's environment and its agent."""
        # 32 bits each, as a user's class may hand one to a generator that takes no more.
        return divmod(int(self._words[run, -1]), 2**32)

    def seeded(self, run: int, stream: int, rng: Generator | None = None) -> Generator:
        """Return a generator, new or made by `blank`, at the start of one of a run's streams."""
        rng = rng or Generator(blank())
        state = {"state": self._words[run, _WORDS * stream :][:4]}
        rng.bit_generator.state = {**rng.bit_generator.state, "state": state, "has_uint32": 0}
        return rng

    def seeding(self, stream: int, rng: Generator) -> tuple[int, int, int, int]:
        """Return the copy that does what `seeded` does, as a row of `Block.fresh`."""
        source = address_of(self._words) + 8 * _WORDS * stream
        return addresses_of(rng)[1], source, self._words.strides[0], 8 * _WORDS


def blank() -> SFC64:
    """Return a bit generator to be given a run's state."""
    return SFC64(_ANY)
