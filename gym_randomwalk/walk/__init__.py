"""The random walk."""
