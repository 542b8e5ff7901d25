"""Agents that learn the state values of a fixed policy."""
