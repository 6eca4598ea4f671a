"""Solves a node by breadth-first search in the order graph, whose states are variable subsets."""
