"""Graphs as JSON: the fields of `result.json`, and characteristic and standard imsets."""

from typing import Any

from distbn.errors import InputError
from distbn.formats.graphs.builder import GraphBuilder
from distbn.formats.json_text import (
    format_indented_json,
    format_json_listing,
    parse_json,
    parse_name_list,
)
from distbn.graphs.dag import Dag, Edge
from distbn.graphs.essential import complete_to_cpdag
from distbn.graphs.imsets import (
    CharacteristicImset,
    StandardImset,
    characteristic_imset,
    standard_imset,
)
from distbn.graphs.membership import imset_essential_graph
from distbn.graphs.mixed import EdgeType, MixedGraph


def export_graph_json(graph: MixedGraph, dag: Dag) -> tuple[str, list[str]]:
    content = {
        "variables": dag.variables,
        "parents": dag.parents_by_name,
        "essential_graph": complete_to_cpdag(graph).encode_edges(),
    }
    return format_indented_json(content), []


def export_characteristic_imset(_graph: MixedGraph, dag: Dag) -> tuple[str, list[str]]:
    imset = characteristic_imset(dag)
    return format_json_listing({"variables": imset.variables}, "ones", imset.ones), []


def export_standard_imset(_graph: MixedGraph, dag: Dag) -> tuple[str, list[str]]:
    imset = standard_imset(dag)
    entries = ({"set": names, "value": value} for names, value in imset.items())
    return format_json_listing({"variables": imset.variables}, "entries", entries), []


def parse_graph_json(text: str) -> MixedGraph:
    match content := parse_json(text):
        case {"parents": dict(parents)}:
            return _parse_result(content, parents)
        case {"variables": variables, "ones": list(ones)}:
            sets = (parse_name_list(names, "ones") for names in ones)
            return imset_essential_graph(
                CharacteristicImset.from_ones(parse_name_list(variables, "variables"), sets)
            )
        case {"variables": variables, "entries": list(entries)}:
            return imset_essential_graph(
                StandardImset.from_items(
                    parse_name_list(variables, "variables"), map(_parse_imset_entry, entries)
                )
            )
        case {"format": _, "nodes": _}:
            from distbn.formats.networks.network_json import decode_network

            dag = decode_network(content).dag
            return MixedGraph(dag.variables, dag.arcs)
    raise InputError(
        "This JSON contains no graph. Expected a result.json, a fitted network, or an imset with "
        "'variables' and 'ones'."
    )


def _parse_imset_entry(entry: Any) -> tuple[tuple[str, ...], int]:
    match entry:
        case {"set": names, "value": int(value)}:
            return parse_name_list(names, "set"), value
    raise InputError(
        f"'entries' contains {entry!r:.60}. Each entry needs a 'set' and an integer 'value'."
    )


def _parse_result(content: dict[str, Any], parents: dict[str, Any]) -> MixedGraph:
    """Return the essential graph, with each undirected edge ordered as the arc in `parents`."""
    arcs = [
        (p, child) for child, names in parents.items() for p in parse_name_list(names, "parents")
    ]
    essential, builder = content.get("essential_graph"), GraphBuilder()
    for name in (*parse_name_list(content.get("variables", []), "variables"), *parents):
        builder.add_variable(name)
    undirected, oriented_by_knowledge = (
        _parse_edges(essential, k) for k in (EdgeType.UNDIRECTED, EdgeType.BY_KNOWLEDGE)
    )
    types = dict.fromkeys(undirected + [edge[::-1] for edge in undirected], EdgeType.UNDIRECTED)
    types.update(dict.fromkeys(oriented_by_knowledge, EdgeType.BY_KNOWLEDGE))
    for arc in arcs:
        builder.add_edge(*arc, types.get(arc, EdgeType.DIRECTED))
    graph = builder.build_from_dag_arcs()
    # If `parents` was edited, "essential_graph" is stale, and only the arcs are returned.
    if (
        essential is not None
        and set(graph.directed) == set(_parse_edges(essential, EdgeType.DIRECTED))
        and len(graph.undirected) == len(undirected)
    ):
        return graph
    return MixedGraph(graph.variables, tuple(dict.fromkeys(arcs)))


def _parse_edges(essential: Any, edge_type: EdgeType) -> list[Edge]:
    pairs = essential.get(edge_type, []) if isinstance(essential, dict) else []
    if not isinstance(pairs, list) or any(
        len(parse_name_list(pair, edge_type)) != 2 for pair in pairs
    ):
        raise InputError(f"In 'essential_graph', '{edge_type}' must be a list of pairs of names.")
    return [(tail, head) for tail, head in pairs]
