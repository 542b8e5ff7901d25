"""Agents that learn action values while they explore."""
