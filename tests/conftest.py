import os

from hypothesis import settings

import gym_randomwalk  # noqa: F401

os.environ["MPLBACKEND"] = "agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
