"""bnlearn's model strings, such as `[A][B|A][C|A:B]`."""

import re

from distbn.errors import InputError
from distbn.formats.renaming import format_renaming_notes, sanitize_names
from distbn.graphs.dag import Dag, Edge
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.variable_index import VariableIndex

_NAME = r"[^\[\]|:]+"
_FAMILY = re.compile(rf"\[({_NAME})(?:\|({_NAME}(?::{_NAME})*))?\]\s*")


def export_model_string(graph: MixedGraph, dag: Dag) -> tuple[str, list[str]]:
    """Return the model string of `dag`, and notes on renamed variables and oriented edges."""
    renamed = sanitize_names(dag.variables, lambda n: re.fullmatch(_NAME, n) and n.isprintable())
    names, families = list(renamed.values()), []
    for child in dag.sort_topologically():
        parents = ":".join(names[parent] for parent in dag.parents[child])
        families.append(f"[{names[child]}|{parents}]" if parents else f"[{names[child]}]")
    notes = format_renaming_notes("variables for bnlearn", renamed.items())
    if len(graph.undirected) > len(graph.oriented_by_knowledge):
        notes.append(
            "A model string contains only arcs, so this is one DAG of the equivalence class."
        )
    return "".join(families) + "\n", notes


def parse_model_string(text: str) -> MixedGraph:
    text, start, children = text.strip(), 0, []
    arcs: dict[Edge, None] = {}
    while start < len(text):
        match = _FAMILY.match(text, start)
        if not match:
            raise InputError(
                f"The model string is malformed at {text[start : start + 30]!r}. "
                "Write each variable as [child|parent:parent], or as [child]."
            )
        children.append(match[1])
        arcs.update({(parent, match[1]): None for parent in (match[2] or "").split(":") if parent})
        start = match.end()
    variables = dict.fromkeys([*VariableIndex(children), *(parent for parent, _ in arcs)])
    return MixedGraph(tuple(variables), tuple(arcs))
