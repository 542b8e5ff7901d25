"""Exact answers from an environment's toy-text model."""
