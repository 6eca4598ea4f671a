"""Runs any `Work`, on threads of this process or on Ray actors."""
