import gc
import os

from hypothesis import given, settings
from hypothesis import strategies as st

import gym_randomwalk  # noqa: F401

os.environ["MPLBACKEND"] = "agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Hypothesis's first test asks the collector what holds its generator, which a freeze hides.
    given(st.none())(lambda _: None)()
    # Compiling makes many objects, and the collector would go through all the tests' for each.
    gc.freeze()
    gc.set_threshold(50_000)
