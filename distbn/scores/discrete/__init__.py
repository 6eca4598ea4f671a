"""Scores of categorical variables, computed from cell counts."""
