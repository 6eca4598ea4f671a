"""Chordal graphs: the equivalence classes of DAGs without v-structures."""

from dataclasses import dataclass

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.mixed import MixedGraph


@dataclass(frozen=True, slots=True)
class JunctionTree:
    """The maximal cliques, and a tree on their indices with the running intersection property.

    `separators[k]` is the intersection of the two cliques of `edges[k]`. It is empty for an edge
    that joins two components of the graph.
    """

    cliques: tuple[tuple[str, ...], ...]
    edges: tuple[tuple[int, int], ...]
    separators: tuple[tuple[str, ...], ...]


def junction_tree(graph: Dag | MixedGraph) -> JunctionTree:
    """Return the junction tree of a chordal graph, or of a DAG without v-structures."""
    dag = graph if isinstance(graph, Dag) else extend_to_dag(graph)
    names, order = dag.variables, dag.sort_topologically()
    rank = {variable: index for index, variable in enumerate(order)}
    cliques: list[list[int]] = []
    clique_indices: dict[int, int] = {}
    edges, separators = [], []
    for child in order:
        parents, clique_index = dag.parents[child], 0
        if parents:
            last = max(parents, key=rank.__getitem__)
            if non_adjacent := set(parents).difference(dag.parents[last], [last]):
                raise InputError(
                    f"{names[min(non_adjacent)]!r} -> {names[child]!r} <- {names[last]!r} is a "
                    "v-structure, so this is not a chordal model. Learn one with --class chordal."
                )
            clique_index = clique_indices[last]
        if parents and len(cliques[clique_index]) == len(parents):
            cliques[clique_index].append(child)
            clique_indices[child] = clique_index
            continue
        if cliques:
            edges.append((clique_index, len(cliques)))
            separators.append(tuple(names[parent] for parent in parents))
        clique_indices[child] = len(cliques)
        cliques.append([*parents, child])
    named_cliques = tuple(tuple(names[member] for member in sorted(clique)) for clique in cliques)
    return JunctionTree(named_cliques, tuple(edges), tuple(separators))
