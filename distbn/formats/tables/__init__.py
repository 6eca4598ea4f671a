"""Loads tables, from files or from memory, into a `Dataset`."""
