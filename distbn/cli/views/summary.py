"""The final summary of a run: its claim, the graph with its legend, and both bounds."""

import sys
from collections.abc import Iterator

from distbn.cli.views.text import (
    format_name,
    format_notes,
    format_path,
    format_score,
    truncate_rows,
)
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import EdgeType
from distbn.options.score_registry import resolve_score_label
from distbn.results.answers import Answers
from distbn.results.claim_text import ClaimText
from distbn.results.result import Result, SearchSpace
from distbn.text import format_count, format_list

_MAX_LISTED_EDGES = 60
_MAX_LISTED_NAMES = 20
_ARROWS = {
    EdgeType.DIRECTED: ("->", "every equivalent DAG has this direction"),
    EdgeType.UNDIRECTED: ("--", "equivalent DAGs differ in this edge's direction"),
    EdgeType.BY_KNOWLEDGE: ("=>", "the direction follows from the knowledge, not from the data"),
}


def format_summary(result: Result) -> Iterator[str]:
    """The headline comes first, and again with the bounds, where a terminal leaves it visible."""
    claim = ClaimText.from_result(result)
    yield from (claim.headline, "")
    # Without a run directory, such as on a full disk, this is the only copy of the graph.
    max_edges = _MAX_LISTED_EDGES if result.folder else sys.maxsize
    sections = [_format_graph(result.essential_graph, max_edges), _format_cliques(result)]
    if result.answers != Answers():
        from distbn.cli.views.analyses import format_analysis_sections

        sections += format_analysis_sections(result.answers)
    for section in map(list, (*sections, format_notes(result.notes))):
        yield from (*section, "") if section else ()
    yield from _format_conclusion(result, claim)


def format_edge(tail: str, head: str, edge_type: EdgeType = EdgeType.UNDIRECTED) -> str:
    return f"{format_name(tail)} {_ARROWS[edge_type][0]} {format_name(head)}"


def format_parent_limit(max_parents: int | None, larger_set_count: int) -> str:
    if max_parents is None:
        return "any number of parents"
    larger = (
        f", plus {format_count(larger_set_count, 'larger parent set')}" if larger_set_count else ""
    )
    return f"at most {format_count(max_parents, 'parent')} each{larger}"


def _format_graph(graph: EssentialGraph, max_edges: int) -> Iterator[str]:
    edges = list(graph.edges())
    yield (
        f"Essential graph: {format_count(len(graph.variables), 'variable')}, "
        f"{format_count(len(edges), 'edge')}"
    )
    yield from truncate_rows([format_edge(*edge) for edge in edges], max_edges, "in edges.csv")
    connected = {name for tail, head, _ in edges for name in (tail, head)}
    if isolated := [format_name(name) for name in graph.variables if name not in connected]:
        yield f"  Without edges: {format_list(isolated, _MAX_LISTED_NAMES)}"
    if edges:
        yield ""
        yield "In this essential graph (CPDAG), an edge joins two directly dependent variables."
        edge_types = {edge_type for _, _, edge_type in edges}
        yield from (
            "  ".join(["", *legend]) for key, legend in _ARROWS.items() if key in edge_types
        )


def _format_cliques(result: Result) -> Iterator[str]:
    if result.search_space.graph_class == "chordal" and (tree := result.junction_tree):
        yield "Cliques"
        cliques = [", ".join(map(format_name, clique)) for clique in tree.cliques]
        yield from truncate_rows(cliques, _MAX_LISTED_NAMES, "which --json lists")


def _format_conclusion(result: Result, claim: ClaimText) -> Iterator[str]:
    yield claim.headline
    seconds, space = result.seconds, result.search_space
    yield f"  score   {format_score(result.score)} ({space.score}; larger is better)"
    yield f"  bound   {_format_bound(result.bound, result.score)}"
    yield f"  space   {_format_search_space(space)}"
    if space.bound != result.bound:
        yield f"          search-space bound {_format_bound(space.bound, result.score)}"
    elif claim.excludes_unscored_sets:
        yield "          the bound rules out all other parent sets"
    yield (
        f"  time    {seconds.total:.1f} s (scoring {seconds.scoring:.1f}, "
        f"search {seconds.search:.1f}), {format_count(len(result.workers), 'worker')}"
    )
    if result.folder:
        run_directory = format_path(result.folder)
        yield f"  output  {run_directory}"
        if result.status == "search_space_optimal":
            yield f"To cover larger parent sets: distbn resume {run_directory} --max-parents none"
        elif result.status != "optimal":
            yield f"To continue: distbn resume {run_directory}"


def _format_bound(bound: float | None, score: float) -> str:
    if bound is None:
        return "unknown"
    return f"{format_score(bound)} (gap {format_score(bound - score)})"


def _format_search_space(space: SearchSpace) -> str:
    networks = "all DAGs" if space.graph_class == "dag" else f"all {space.graph_class} networks"
    if space.restricted_by:
        networks += f" under {', '.join(space.restricted_by)},"
    if resolve_score_label(space.score).is_precomputed:
        is_unrestricted = networks == "all DAGs"
        sets = format_count(space.parent_sets, "parent set") if is_unrestricted else "parent sets"
        return f"{networks} made of the {sets} given"
    if space.graph_class != "dag" and space.max_parents is None:
        return networks.removesuffix(",")
    return f"{networks} with {format_parent_limit(space.max_parents, space.larger_sets)}"
