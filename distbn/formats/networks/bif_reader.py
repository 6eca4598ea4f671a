"""Reads the Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import math
import re
from collections.abc import Iterator
from itertools import product
from urllib.parse import unquote

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.networks.bif_writer import ORIGINAL_LABELS, ORIGINAL_NAME
from distbn.graphs.dag import Dag
from distbn.graphs.variable_index import VariableIndex
from distbn.networks.assembly import NodeDescription, assemble_network
from distbn.networks.network import DiscreteNode, Network

_QUOTED_OR_COMMENT = re.compile(r'"([^"\n]*)"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_PLACEHOLDER = re.compile(r"\0(\d+)\0")
_BLOCK = re.compile(r"(network|variable|probability)\b([^{}]*+)\{((?:[^{}]++|\{[^{}]*+\})*+)\}\s*")
_TYPE = re.compile(r"type\s+discrete\s*\[\s*0*+([1-9]\d{0,8})\s*\]\s*\{(.*)\}", re.DOTALL)
_PROPERTY = re.compile(r"property\s+(\w+)\s*=\s*(\0\d+\0)")
_ROW = re.compile(r"(table|default|\((.*)\))(.*)", re.DOTALL)


def parse_bif(text: str) -> Network:
    """Parse `text`, restoring the names and labels that `format_bif` replaced."""
    if "\0" in text:
        raise InputError("The file contains a NUL character, so it is not BIF. Check the path.")
    return _BifParser().parse(text)


class _BifParser:
    def __init__(self) -> None:
        self._quoted_texts: list[str] = []
        self._nodes: list[NodeDescription] = []
        self._properties: list[dict[str, list[str]]] = []
        self._defined_names: set[str] = set()

    def parse(self, text: str) -> Network:
        blocks = list(_split_blocks(_QUOTED_OR_COMMENT.sub(self._mask_match, text)))
        for line, keyword, head, body in blocks:
            if keyword == "variable":
                with add_error_location(f"line {line}"):
                    self._parse_variable(head, body)
        variable_indices = VariableIndex([node.name for node in self._nodes])
        for line, keyword, head, body in blocks:
            if keyword == "probability":
                with add_error_location(f"line {line}"):
                    self._parse_probability(head, body, variable_indices)
        for node in self._nodes:
            if node.name not in self._defined_names:
                raise InputError(
                    f"{node.name!r} has no probability block. Check whether the file is truncated."
                )
        return self._restore_original_names(assemble_network(self._nodes))

    def _mask_match(self, match: re.Match[str]) -> str:
        """Remove a comment, or replace quoted text with a placeholder without punctuation."""
        if match[1] is None:
            return " " + "\n" * match[0].count("\n")
        self._quoted_texts.append(match[1])
        return f" \0{len(self._quoted_texts) - 1}\0 "

    def _unmask_token(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._quoted_texts[int(match[1])], text.strip())

    def _split_tokens(self, text: str, is_single_token: bool) -> list[str]:
        """Split at commas if there are any, so tokens may contain spaces; else at whitespace."""
        parts = text.split(",") if "," in text or is_single_token else text.split()
        return [self._unmask_token(part) for part in parts]

    def _parse_variable(self, head: str, body: str) -> None:
        name, labels, properties = self._unmask_token(head), None, {}
        for statement in _split_statements(body):
            if match := _TYPE.fullmatch(statement):
                label_count = int(match[1])
                labels = tuple(self._split_tokens(match[2], label_count == 1))
                if len(labels) != label_count:
                    raise InputError(
                        f"{name!r} declares {label_count} labels and lists {len(labels)}. Correct "
                        "the count, or quote labels that contain commas."
                    )
            elif match := _PROPERTY.fullmatch(statement):
                properties[match[1]] = list(map(unquote, self._unmask_token(match[2]).split(" ")))
        if labels is None:
            raise InputError(f"{name!r} needs a line such as 'type discrete [ 2 ] {{ yes, no }};'.")
        self._nodes.append(NodeDescription(name, labels))
        self._properties.append(properties)

    def _parse_probability(self, head: str, body: str, variable_indices: VariableIndex) -> None:
        inside = head.strip().removeprefix("(").removesuffix(")")
        child, bar, parents = inside.partition("|")
        family = [
            name
            for part in ((child, parents) if bar else (child,))
            for name in self._split_tokens(part, self._unmask_token(part) in variable_indices)
        ]
        node = self._nodes[variable_indices[family[0] if family else ""]]
        if node.name in self._defined_names:
            raise InputError(f"{node.name!r} has a second probability block. Remove one.")
        self._defined_names.add(node.name)
        node.parents = family[1:]
        parent_labels = [
            self._nodes[variable_indices[parent]].labels or () for parent in node.parents
        ]
        for statement in _split_statements(body):
            if not statement.startswith("property"):
                self._parse_row(node, statement, parent_labels)

    def _parse_row(
        self, node: NodeDescription, statement: str, labels: list[tuple[str, ...]]
    ) -> None:
        match = _ROW.fullmatch(statement)
        numbers = _parse_probabilities(match[3]) if match else None
        if not match or numbers is None:
            raise InputError(
                f"For {node.name!r}, {self._unmask_token(statement)[:60]!r} is not a row of "
                "probabilities. Write '(labels of the parents) 0.2, 0.8;' or 'table 0.2, 0.8;'."
            )
        if match[1] == "default":
            node.default = numbers
        elif match[1] == "table":
            configuration_count = math.prod(map(len, labels))
            if len(numbers) != (expected_count := configuration_count * len(node.labels or ())):
                raise InputError(
                    f"The table of {node.name!r} has {len(numbers)} numbers. Expected "
                    f"{expected_count}."
                )
            # In a `table` statement, the child's label is the slowest-varying index.
            node.rows += [
                (configuration, numbers[k::configuration_count])
                for k, configuration in enumerate(product(*labels))
            ]
        else:
            node.rows.append((self._split_tokens(match[2], len(labels) == 1), numbers))

    def _restore_original_names(self, network: Network) -> Network:
        names, nodes = [], []
        for name, node, properties in zip(
            network.dag.variables, network.nodes, self._properties, strict=True
        ):
            assert isinstance(node, DiscreteNode)
            names.append(properties.get(ORIGINAL_NAME, [name])[0])
            labels = tuple(properties.get(ORIGINAL_LABELS, ()))
            # Another tool may have added or removed a label after the property was written.
            labels_match = len(labels) == len(set(labels)) == len(node.labels)
            nodes.append(DiscreteNode(labels, node.probabilities) if labels_match else node)
        return Network(Dag(tuple(names), network.dag.parents), tuple(nodes))


def _split_blocks(text: str) -> Iterator[tuple[int, str, str, str]]:
    """Yield each block's line number, keyword, head and body."""
    start = len(text) - len(text.lstrip())
    line = text.count("\n", 0, start) + 1
    while start < len(text):
        match = _BLOCK.match(text, start)
        if not match:
            raise InputError(
                f"line {line}: Expected a complete network, variable or probability block. Check "
                "the braces, and whether the file is truncated."
            )
        yield line, match[1], match[2], match[3]
        line += match[0].count("\n")
        start = match.end()


def _split_statements(body: str) -> Iterator[str]:
    return filter(None, map(str.strip, body.split(";")))


def _parse_probabilities(text: str) -> list[float] | None:
    try:
        return [float(number) for number in text.replace(",", " ").split()]
    except ValueError:
        return None
