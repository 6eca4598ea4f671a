"""Exact algorithms other than branch and cut."""
