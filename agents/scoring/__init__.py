"""What a learner's values should be, and whether that can be known."""
