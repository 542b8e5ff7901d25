"""Running many agents, settings and runs, in parallel."""
