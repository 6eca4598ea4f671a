"""Batches of solves on subsets of the same families, which share cuts and solutions."""
