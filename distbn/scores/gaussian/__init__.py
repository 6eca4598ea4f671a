"""Scores of continuous variables, computed from scatter matrices."""
