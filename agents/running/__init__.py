"""Running one agent on one environment, and measuring it."""
