"""Chooses which parent sets to score, and prunes them."""
