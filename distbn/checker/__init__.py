"""Checks a certificate. It shares no search, LP or pruning code with the solver."""
