"""Primal heuristics, which find good DAGs without a proof of optimality."""
