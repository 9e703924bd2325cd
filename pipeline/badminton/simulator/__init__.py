"""Simulated singles matches with known truth, for the demo, tests and training."""
