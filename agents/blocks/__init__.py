"""The building blocks of agents."""
