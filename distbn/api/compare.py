"""Compares the essential graphs of two networks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from distbn.formats.graphs.reading import (
    GraphSource,
    describe_source,
    find_consistent_extension,
    read_mixed_graph,
)
from distbn.graphs.comparison import Comparison, compare_essential_graphs
from distbn.graphs.essential import EssentialGraph, complete_to_cpdag, essential_graph
from distbn.text import format_names


def compare(
    estimate: GraphSource, reference: GraphSource, targets: Sequence[Collection[str]] = ()
) -> Comparison:
    """Equivalent DAGs have distance 0. A variable that a graph lacks is isolated in it.

    Each of `targets` names the variables of one intervention, which distinguishes more DAGs.
    """
    locations = describe_source(estimate), describe_source(reference)
    input_graphs = read_mixed_graph(estimate), read_mixed_graph(reference)
    variables = tuple(dict.fromkeys((*input_graphs[0].variables, *input_graphs[1].variables)))
    graphs, notes = [], []
    for location, graph in zip(locations, input_graphs, strict=True):
        extended = replace(graph, variables=variables)
        dag = find_consistent_extension(extended, location)
        implied = essential_graph(dag, targets)
        is_essential = isinstance(extended, EssentialGraph)
        graphs.append(complete_to_cpdag(extended, targets) if is_essential else implied)
        if graphs[-1].directed != implied.directed:
            notes.append(
                f"Some directions in {location} come from experiments or edits, and they count. "
                "Name the experiments with --target, or drop them with 'distbn convert --as dag'."
            )
        graph_variables = set(graph.variables)
        if absent := [name for name in variables if name not in graph_variables]:
            notes.append(f"Not in {location}, and so without edges there: {format_names(absent)}.")
    return replace(compare_essential_graphs(*graphs), notes=tuple(notes))
