"""Writes a discrete network as BIF, in the dialect that pgmpy, pyAgrum and bnlearn all read."""

import math
import re
from itertools import product
from urllib.parse import quote

import numpy as np

from distbn.errors import InputError
from distbn.formats.renaming import format_renaming_notes, sanitize_names
from distbn.graphs.dag import Dag
from distbn.networks.network import DiscreteNode, Network, NetworkLayout
from distbn.text import format_names

ORIGINAL_NAME = "distbn_name"
ORIGINAL_LABELS = "distbn_labels"

_KEYWORDS = frozenset(
    ["default", "discrete", "network", "probability", "property", "table", "type", "variable"]
)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# pyAgrum accepts integers as labels, but no other label that starts like a float.
_LABEL = re.compile(r"[A-Za-z_][\w.-]*|-?\d{1,9}|\d+[A-DF-Za-df-z_]\w*", re.ASCII)


def format_bif(network: Network) -> tuple[str, list[str]]:
    """Return the text and notes on renamed names and labels. Properties store the originals."""
    nodes = []
    for name, node in zip(network.dag.variables, network.nodes, strict=True):
        if not isinstance(node, DiscreteNode):
            raise InputError(
                f"BIF supports only categorical variables, and {name!r} is continuous. Write a "
                ".json file, or fit with --discretize or --categorical."
            )
        nodes.append(node)
    nodes, notes = _pad_constant_nodes(network.dag, nodes)
    # pgmpy compares variable names case-insensitively.
    renamed = sanitize_names(network.dag.variables, _is_valid_name, str.lower)
    notes += format_renaming_notes("variables for BIF", renamed.items())
    names, labels = list(renamed.values()), []
    lines = ["network unknown {", "}"]
    for (original, name), node in zip(renamed.items(), nodes, strict=True):
        sanitized = list(sanitize_names(node.labels, _is_valid_label).values())
        notes += format_renaming_notes(
            f"labels of {original!r} for BIF", zip(node.labels, sanitized, strict=True)
        )
        labels.append(sanitized)
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(sanitized)} ] {{ {', '.join(sanitized)} }};",
            *_format_property(ORIGINAL_NAME, [original], [name]),
            *_format_property(ORIGINAL_LABELS, list(node.labels), sanitized),
            "}",
        ]
    for name, node, parents in zip(names, nodes, network.dag.parents, strict=True):
        parent_clause = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {name}{parent_clause} ) {{")
        configurations = product(*(labels[parent] for parent in parents))
        for configuration, row in zip(configurations, node.probabilities.tolist(), strict=True):
            row_prefix = f"({', '.join(configuration)})" if parents else "table"
            lines.append(f"  {row_prefix} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n", notes


def _pad_constant_nodes(
    dag: Dag, nodes: list[DiscreteNode]
) -> tuple[list[DiscreteNode], list[str]]:
    """Add a second label to single-label variables, which pyAgrum rejects and bnlearn drops."""
    constant_names = [
        name for name, node in zip(dag.variables, nodes, strict=True) if len(node.labels) == 1
    ]
    # `NetworkLayout` raises if the padded network exceeds the parameter limit.
    layout = NetworkLayout(dag, tuple(_pad_labels(node.labels) for node in nodes))
    padded_nodes = []
    for node, labels, parents in zip(nodes, layout.labels, dag.parents, strict=True):
        rows, width = node.probabilities, len(node.labels)
        arities = [len(nodes[parent].labels) for parent in parents]
        for index, arity in enumerate(arities):
            if arity == 1:
                rows = rows.reshape(-1, math.prod(arities[index:]), width)
                rows = rows.repeat(2, axis=0).reshape(-1, width)
        padded_nodes.append(
            DiscreteNode(labels or (), np.pad(rows, [(0, 0), (0, int(width == 1))]))
        )
    note = (
        "Other tools require two labels, so a second label with probability 0 was added to "
        f"{format_names(constant_names)}."
    )
    return padded_nodes, [note] if constant_names else []


def _pad_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    second = "not_seen" if labels == ("unseen",) else "unseen"
    return labels if len(labels) > 1 else (*labels, second)


def _is_valid_name(token: str) -> bool:
    return token not in _KEYWORDS and bool(_NAME.fullmatch(token))


def _is_valid_label(token: str) -> bool:
    return token not in _KEYWORDS and bool(_LABEL.fullmatch(token))


def _format_property(key: str, originals: list[str], sanitized: list[str]) -> list[str]:
    if originals == sanitized:
        return []
    return [f'  property {key} = "{" ".join(quote(name, safe="") for name in originals)}" ;']
