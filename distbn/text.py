"""Formatting of counts and lists in messages."""

from collections.abc import Iterable


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Iterable[str], max_count: int = 12) -> str:
    """Join the first `max_count` items, and count the rest."""
    all_items = list(items)
    suffix = f" and {len(all_items) - max_count:,} more" if len(all_items) > max_count else ""
    return ", ".join(all_items[:max_count]) + suffix


def format_names(names: Iterable[str], max_count: int = 8) -> str:
    """Like `format_list`, with each name quoted."""
    return format_list(map(repr, names), max_count)
