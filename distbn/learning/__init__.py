"""Scoring and solving of one input, with no I/O and no clock."""
