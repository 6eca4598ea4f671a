"""Compiles a graph class and knowledge into `ParentRules` and a `Constraint`."""
