"""A whole block of runs in compiled code, with no new agent or environment made for any."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from agents.engine.layout import address_of
from agents.running.books import Books
from agents.running.driver import Driver, gate_of
from agents.running.loop import Block, make_run
from agents.running.tables import flat_table
from agents.scoring.scorer import Truth
from agents.sweeping.copies import copied
from agents.sweeping.source import EnvSource
from agents.sweeping.streams import AGENT, NOISE, PROBLEM, Streams, blank
from agents.sweeping.variants import Variant

_MOST_TURNS = 3
_WORTH_TURNS = 100_000  # steps, as each turn takes time to set up


def bulk_driver(
    variant: Variant, source: EnvSource, books: Books, streams: Streams, count: int
) -> Driver:
    """Return the driver of so many runs. Its `kernel` is None if they cannot be compiled."""
    pattern = variant.example or variant.make(source.probe, 0)
    for timetable in pattern._timetables.values():
        timetable.foresee("step" if books.by_step else "episode", books.size)
    truth = variant.truth if isinstance(variant.truth, Truth) else None
    # Runs of equal length stay in step, so they are tallied in order even as they take turns.
    is_long = books.by_step and count * books.size >= _WORTH_TURNS
    turns = -(-count // -(-count // _MOST_TURNS)) if is_long else 1
    runs, states = [], []
    for _ in range(turns):
        agent = variant.fresh(pattern)
        state: list[object] = []
        world = copied(source.dynamics, state)
        table = flat_table(agent, source.probe, pattern)
        runs.append(make_run(agent, world, Generator(blank()), source.rules, table, truth, books))
        states.append(state)
    block = Block(runs, count, source.redraws)
    gate = gate_of(variant.kind, source.dynamics, books.by_step, books.width)
    driver = Driver(block, source.probe, gate, 0)
    block.fresh = np.zeros((turns, 6 + len(states[0]), 4), np.int64)
    driver.compile()
    for run, state, rows in zip(runs, states, block.fresh, strict=True):
        parts = [run.agent._memory.learned[0]]
        parts += [_words(driver, x) for x in [run.ledger, run.ledger.sums, *state]]
        unused = [part.copy() for part in parts]
        driver.packed.kept += unused
        copies = [
            (address_of(a), address_of(b), 0, a.nbytes) for a, b in zip(parts, unused, strict=True)
        ]
        rngs = {
            AGENT: run.agent.rng,
            NOISE: run.rng,
            PROBLEM: getattr(run.world, "problem_rng", None),
        }
        copies += [streams.seeding(stream, rng) for stream, rng in rngs.items() if rng]
        rows[: len(copies)] = copies
    return driver


def _words(driver: Driver, value: object) -> NDArray[np.generic]:
    return value if isinstance(value, np.ndarray) else driver.packed.words(value)
