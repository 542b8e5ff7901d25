"""Checking someone else's learner against ours."""
