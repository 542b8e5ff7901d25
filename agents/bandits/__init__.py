"""Agents that learn which arm pays best in each context."""
