"""Execution of one run: input, clock, signals, stopping criteria and observers."""
