"""Algorithms that find violated cuts."""
