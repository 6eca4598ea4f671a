"""Reads a run directory for `verify`, and passes its content to the checker."""
