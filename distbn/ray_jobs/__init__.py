"""Submits, runs, follows and collects jobs on a Ray cluster."""
