"""The tuning constants of every algorithm, one group per component.

Effort is a deterministic count of work, in units of about one nanosecond on one core.
"""
