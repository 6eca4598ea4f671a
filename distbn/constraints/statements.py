"""A graph class and knowledge as a list of statements, any subset of which can be compiled."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from distbn.errors import InputError
from distbn.graphs.variable_index import VariableIndex
from distbn.options.graph_class import GraphClass
from distbn.options.knowledge import PAIR_KINDS, Knowledge
from distbn.text import format_names

_EDGE_SYMBOLS = {"adjacent": "--", "non_adjacent": "--"}
_MAX_REPORTED_TIERS = 6


class Statement(NamedTuple):
    """`value` refers to variables by index; `text` is the statement in error messages."""

    kind: str
    value: Any
    text: str


def build_class_statements(graph_class: GraphClass, variables: Sequence[str]) -> list[Statement]:
    """`graph_class.within` must be None or pairs of names."""
    statements = []
    if graph_class.name != "dag":
        statements.append(Statement(graph_class.name, None, f"--class {graph_class.name}"))
    if (size := graph_class.max_clique) is not None:
        statements.append(Statement("all_parents", size - 1, f"--max-clique {size}"))
    if (degree := graph_class.max_degree) is not None:
        statements.append(Statement("max_degree", degree, f"--max-degree {degree}"))
    if graph_class.within is not None:
        indices = VariableIndex(variables)
        edges = [_resolve_names(edge, indices, "--within") for edge in graph_class.within]
        statements.append(Statement("within", edges, "--within"))
    return statements


def build_knowledge_statements(knowledge: Knowledge, variables: Sequence[str]) -> list[Statement]:
    indices, statements = VariableIndex(variables), []
    for kind in PAIR_KINDS:
        for first, second in getattr(knowledge, kind):
            text = f"{kind} {first!r} {_EDGE_SYMBOLS.get(kind, '->')} {second!r}"
            pair = _resolve_names((first, second), indices, f"--knowledge, {text}")
            statements.append(Statement(kind, pair, text))
    if tiers := knowledge.tiers:
        tier_texts = [format_names(tier, 4) for tier in tiers[:_MAX_REPORTED_TIERS]]
        text = "tiers " + " < ".join(tier_texts + ["..."] * (len(tiers) > _MAX_REPORTED_TIERS))
        members = [_resolve_names(tier, indices, "--knowledge, tiers") for tier in tiers]
        statements.append(Statement("tiers", members, text))
    for name, limit in knowledge.max_parents.items():
        [child] = _resolve_names([name], indices, "--knowledge, max_parents")
        statements.append(
            Statement("max_parents", (child, limit), f"max_parents {name!r} = {limit}")
        )
    return statements


def _resolve_names(names: Iterable[str], indices: VariableIndex, location: str) -> tuple[int, ...]:
    try:
        return tuple(indices[name] for name in names)
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
