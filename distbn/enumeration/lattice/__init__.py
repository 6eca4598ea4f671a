"""Exhaustive scoring of the parent sets of one size, with bounds and subset pruning."""
