"""Finds a consistent DAG extension of a partially directed graph."""

from contextlib import suppress

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.graphs.orientation import Orientation
from distbn.text import format_names


def extend_to_dag(graph: MixedGraph) -> Dag:
    """Orient the undirected edges with no cycle and no new v-structure, or raise InputError.

    If orienting each undirected edge from its first to its second name is valid, that DAG is
    returned.
    """
    arcs = [(tail, head) for tail, head, kind in graph.edges() if kind is not EdgeType.UNDIRECTED]
    fixed = Dag.from_arcs(arcs, graph.variables)
    if not graph.undirected:
        return fixed
    partial = Orientation.from_graph(graph)
    for tail, head in graph.oriented_by_knowledge:
        partial.orient_edge(partial.indices[tail], partial.indices[head])
    with suppress(InputError):
        listed_dag = Dag.from_arcs((edge[:2] for edge in graph.edges()), graph.variables)
        if not _has_new_v_structure(listed_dag, partial):
            return listed_dag
    return _eliminate_sinks(partial)


def _has_new_v_structure(dag: Dag, partial: Orientation) -> bool:
    return any(
        other != parent and other not in partial.adjacent[parent]
        for child, parents in enumerate(dag.parents)
        for parent in partial.undirected[child].intersection(parents)
        for other in parents
    )


def _eliminate_sinks(partial: Orientation) -> Dag:
    """Repeatedly remove a variable that can be last in the order (Dor and Tarsi, 1992)."""
    adjacent, parents = partial.adjacent, {}
    pending = dict.fromkeys(range(len(adjacent)))
    while pending:
        sink, _ = pending.popitem()
        sink_neighbours = adjacent[sink]
        if partial.children[sink] or not all(
            len(sink_neighbours) <= len(adjacent[other])
            and len(sink_neighbours - adjacent[other]) == 1
            for other in partial.undirected[sink]
        ):
            continue
        parents[sink] = tuple(sorted(sink_neighbours))
        for other in parents[sink]:
            for neighbours in adjacent, partial.undirected, partial.children:
                neighbours[other].discard(sink)
            pending[other] = None
    if len(parents) < len(adjacent):
        ends = zip(partial.variables, partial.undirected, strict=True)
        remaining_names = [
            name
            for index, (name, undirected) in enumerate(ends)
            if undirected and index not in parents
        ]
        raise InputError(
            f"Every orientation of the undirected edges among {format_names(remaining_names)} "
            "creates a cycle or a new v-structure, so the graph has no consistent extension. "
            "Orient some of them, or add a chord."
        )
    return Dag(partial.variables, tuple(parents[index] for index in range(len(adjacent))))
