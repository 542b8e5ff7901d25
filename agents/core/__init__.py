"""What the agents share: checks, settings, memory and the compiled loops around a rule."""
