"""The work counters that `--statistics` prints."""

from collections.abc import Iterable, Iterator
from typing import Any

from distbn.cli.views.table import format_table
from distbn.model.statistics import PluginStatistics, Statistics

# What `found_count` counts for each kind of plug-in, in the order of the node loop.
_FOUND_UNITS = {
    "relaxator": ("improved bound", "improved bounds"),
    "heuristic": ("solution", "solutions"),
    "propagator": ("fixed family", "fixed families"),
    "node solver": ("solved node", "solved nodes"),
    "decomposer": ("component", "components"),
    "separator": ("cut", "cuts"),
    "branching rule": ("branch", "branches"),
}


def append_statistics(
    output: dict[str, Any] | Iterable[str], statistics: Statistics
) -> dict[str, Any] | Iterable[str]:
    """Add `statistics` to a command's output, which is a JSON object or lines."""
    if isinstance(output, dict):
        return output | {"statistics": _encode_statistics(statistics)}
    return [*output, "", *_format_statistics(statistics)]


def _encode_statistics(statistics: Statistics) -> dict[str, Any]:
    return {
        "scored_sets": statistics.scored_set_count,
        "kept_sets": statistics.kept_set_count,
        "nodes": statistics.node_count,
        "lp_solves": statistics.lp_solve_count,
        "lp_iterations": statistics.lp_iteration_count,
        "effort": statistics.effort,
        "plugins": [
            {
                "name": name,
                "kind": plugin.kind,
                "calls": plugin.call_count,
                "effort": plugin.effort,
                "found": plugin.found_count,
            }
            for name, plugin in _sort_plugins(statistics)
        ],
    }


def _format_statistics(statistics: Statistics) -> Iterator[str]:
    yield "Statistics (effort is a deterministic count of work, in units of about 1 ns)"
    counters = {
        "parent sets scored": statistics.scored_set_count,
        "parent sets kept": statistics.kept_set_count,
        "nodes": statistics.node_count,
        "LP solves": statistics.lp_solve_count,
        "LP iterations": statistics.lp_iteration_count,
        "search effort": statistics.effort,
    }
    yield from format_table([(label, f"{value:,}") for label, value in counters.items()], "<>")
    if statistics.plugins:
        rows = [
            (
                name,
                plugin.kind,
                f"{plugin.call_count:,}",
                f"{plugin.effort:,}",
                f"{plugin.found_count:,}",
                _get_found_unit(plugin),
            )
            for name, plugin in _sort_plugins(statistics)
        ]
        yield ""
        yield from format_table(
            [("plug-in", "kind", "calls", "effort", "found", ""), *rows], "<<>>><"
        )


def _sort_plugins(statistics: Statistics) -> list[tuple[str, PluginStatistics]]:
    """Sort by kind and name: the order of insertion depends on which task returns first."""
    ranks = {kind: rank for rank, kind in enumerate(_FOUND_UNITS)}
    return sorted(
        statistics.plugins.items(), key=lambda item: (ranks.get(item[1].kind, len(ranks)), item[0])
    )


def _get_found_unit(plugin: PluginStatistics) -> str:
    singular, plural = _FOUND_UNITS.get(plugin.kind, ("", ""))
    return singular if plugin.found_count == 1 else plural
