"""The JSON format for discrete, Gaussian and mixed networks. docs/graphs.md lists the keys."""

from collections.abc import Iterator
from typing import Any

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.json_text import format_indented_json, parse_json, parse_name_list
from distbn.networks.assembly import NodeDescription, assemble_network
from distbn.networks.network import DiscreteNode, Network, NetworkLayout, NetworkNode

_FORMAT_NAME = "distbn-network"
_FORMAT_VERSION = 1


def format_network_json(network: Network) -> tuple[str, list[str]]:
    """Return the text and no notes, since JSON can represent every name."""
    layout, parents = network.build_layout(), network.dag.parents_by_name
    nodes = [
        {
            "name": name,
            **(
                {"type": "discrete", "labels": node.labels}
                if isinstance(node, DiscreteNode)
                else {"type": "gaussian"}
            ),
            "parents": parents[name],
            "distributions": list(_encode_distributions(layout, child, node)),
        }
        for child, (name, node) in enumerate(zip(parents, network.nodes, strict=True))
    ]
    content = {"format": _FORMAT_NAME, "format_version": _FORMAT_VERSION, "nodes": nodes}
    return format_indented_json(content), []


def _encode_distributions(
    layout: NetworkLayout, child: int, node: NetworkNode
) -> Iterator[dict[str, Any]]:
    discrete = [layout.dag.variables[parent] for parent in layout.get_discrete_parents(child)]
    continuous = [layout.dag.variables[parent] for parent in layout.get_continuous_parents(child)]
    for row, labels in enumerate(layout.iterate_configurations(child)):
        configuration = dict(zip(discrete, labels, strict=True))
        if isinstance(node, DiscreteNode):
            yield {"given": configuration, "probabilities": node.probabilities[row].tolist()}
        else:
            yield {
                "given": configuration,
                "intercept": float(node.intercepts[row]),
                "coefficients": dict(zip(continuous, node.coefficients[row].tolist(), strict=True)),
                "sd": float(node.deviations[row]),
            }


def parse_network_json(text: str) -> Network:
    return decode_network(parse_json(text))


def decode_network(content: Any) -> Network:
    match content:
        case {"format": name, "format_version": version, "nodes": list(nodes)} if (
            name == _FORMAT_NAME
        ):
            if version != _FORMAT_VERSION:
                raise InputError(
                    f"format_version is {version!r}, not {_FORMAT_VERSION}. Update distbn."
                )
        case _:
            raise InputError(
                "This file contains no network with parameters. Create one with 'distbn fit'."
            )
    descriptions = [
        _decode_declaration(node, node_number) for node_number, node in enumerate(nodes, 1)
    ]
    continuous = {node.name for node in descriptions if node.labels is None}
    for node, description in zip(nodes, descriptions, strict=True):
        with add_error_location(f"node {description.name!r}"):
            description.rows = [
                _decode_distribution(row, description, continuous) for row in node["distributions"]
            ]
    return assemble_network(descriptions)


def _decode_declaration(node: Any, node_number: int) -> NodeDescription:
    with add_error_location(f"node {node_number}"):
        match node:
            case {
                "name": str(name),
                "type": "discrete" | "gaussian" as node_type,
                "parents": parents,
                "distributions": list(),
            }:
                labels = (
                    parse_name_list(node.get("labels"), "labels")
                    if node_type == "discrete"
                    else None
                )
                return NodeDescription(name, labels, parse_name_list(parents, "parents"))
        raise InputError(
            "Expected the keys name, type (discrete or gaussian), parents and distributions."
        )


def _decode_distribution(
    row: Any, node: NodeDescription, continuous: set[str]
) -> tuple[list[str], list[float]]:
    discrete = [parent for parent in node.parents if parent not in continuous]
    regressors = [parent for parent in node.parents if parent in continuous]
    numbers = None
    match row:
        case {"probabilities": list(probabilities)} if node.labels is not None:
            numbers = probabilities
        case {"intercept": intercept, "coefficients": dict(coefficients), "sd": deviation}:
            if node.labels is None and coefficients.keys() == set(regressors):
                numbers = [intercept, *(coefficients[parent] for parent in regressors), deviation]
    if numbers is None or not all(map(_is_number, numbers)):
        raise InputError(
            "Each distribution needs probabilities or, for a gaussian node, an intercept, one "
            "coefficient per gaussian parent and an sd, all as numbers."
        )
    configuration = row.get("given", {})
    if not isinstance(configuration, dict) or configuration.keys() != set(discrete):
        raise InputError("In each distribution, 'given' must map every discrete parent to a label.")
    return list(parse_name_list([configuration[parent] for parent in discrete], "given")), numbers


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308
