"""Immutable results of the public functions, with their JSON encodings."""
