"""Validates the node descriptions from a network file, and builds the `Network`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from distbn.arrays import Floats
from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.variable_index import VariableIndex
from distbn.networks.network import Network, NetworkLayout, create_node
from distbn.text import format_names

# Published probability tables are rounded, as in 0.33, 0.33, 0.33.
_SUM_TOLERANCE = 0.0101


@dataclass(slots=True)
class NodeDescription:
    """A node as read from a file, with `parents` in the file's order.

    Each of `rows` pairs the labels of the discrete parents with probabilities or, if `labels` is
    None, with the intercept, the continuous parents' coefficients and the standard deviation.
    `default` applies to the configurations that are not listed.
    """

    name: str
    labels: tuple[str, ...] | None
    parents: Sequence[str] = ()
    rows: list[tuple[Sequence[str], Sequence[float]]] = field(default_factory=list)
    default: Sequence[float] | None = None


def assemble_network(descriptions: Sequence[NodeDescription]) -> Network:
    if not descriptions:
        raise InputError("The file defines no variable. Check that it is a network file.")
    for node in descriptions:
        if node.labels is not None and not 0 < len(node.labels) == len(set(node.labels)):
            raise InputError(f"{node.name!r} has no labels, or repeats one. List each label once.")
        if len(set(node.parents)) < len(node.parents):
            raise InputError(f"{node.name!r} has the same parent twice. List each parent once.")
    names = [node.name for node in descriptions]
    dag = Dag.from_arcs([(p, node.name) for node in descriptions for p in node.parents], names)
    layout = NetworkLayout(dag, tuple(node.labels for node in descriptions))
    indices = VariableIndex(names)
    nodes = [
        create_node(node.labels, _build_parameter_rows(layout, child, node, indices))
        for child, node in enumerate(descriptions)
    ]
    return Network(dag, tuple(nodes))


def _build_parameter_rows(
    layout: NetworkLayout, child: int, node: NodeDescription, indices: VariableIndex
) -> Floats:
    """Return the parameters of `node`, with configurations and coefficients in `layout` order."""
    parents = [indices[parent] for parent in node.parents]
    listed = _index_listed_rows(layout, child, node, parents)
    count, width = layout.count_configurations(child), layout.get_row_width(child)

    def create_error(row: int, problem: str) -> InputError:
        return _create_row_error(
            node, next(islice(layout.iterate_configurations(child), row, None)), problem
        )

    rows = np.empty((count, width))
    if len(listed) < count:
        unlisted = next(row for row in range(count) if row not in listed)
        if node.default is None:
            raise create_error(unlisted, "is missing. Add it")
        listed[unlisted] = node.default
        rows[:] = node.default if len(node.default) == width else np.nan
    for row, values in listed.items():
        if len(values) != width:
            raise create_error(row, f"has {len(values)} numbers. Give it {width}")
    rows[list(listed)] = list(listed.values())
    if node.labels is None:
        valid = np.isfinite(rows).all(axis=1) & (rows[:, -1] >= 0)
        remedy = "Give finite numbers, and a deviation of 0 or more"
        continuous = [parent for parent in parents if layout.labels[parent] is None]
        rows[:, 1:-1] = rows[:, 1:-1][:, np.argsort(continuous)]
    else:
        valid = (rows >= 0).all(axis=1) & (abs(rows.clip(0, 2).sum(axis=1) - 1) <= _SUM_TOLERANCE)
        remedy = "Give probabilities that sum to 1"
    if not valid.all():
        raise create_error(int(valid.argmin()), f"is not a distribution. {remedy}")
    return rows


def _index_listed_rows(
    layout: NetworkLayout, child: int, node: NodeDescription, parents: list[int]
) -> dict[int, Sequence[float]]:
    """Map the configuration index of each row in the file to its parameters."""
    row_offsets, stride = {}, 1
    for parent, labels in reversed(layout.get_discrete_parents(child).items()):
        row_offsets[parent] = {label: code * stride for code, label in enumerate(labels)}
        stride *= len(labels)
    ordered = [row_offsets[parent] for parent in parents if parent in row_offsets]
    listed = {}
    for configuration, values in node.rows:
        try:
            row = sum(offsets[label] for offsets, label in zip(ordered, configuration, strict=True))
        except KeyError, ValueError:
            raise _create_row_error(
                node, configuration, "does not match the parents' labels. Correct it"
            ) from None
        if row in listed:
            raise _create_row_error(node, configuration, "is listed twice. Remove one")
        listed[row] = values
    return listed


def _create_row_error(
    node: NodeDescription, configuration: Sequence[str], problem: str
) -> InputError:
    row = f"the row given {format_names(configuration)}" if configuration else "the parameter row"
    return InputError(f"For {node.name!r}, {row} {problem}.")
