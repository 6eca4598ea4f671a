"""Heuristic selection of parent sets that are larger than the last complete level."""
