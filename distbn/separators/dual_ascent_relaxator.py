"""Bounds a node by dual ascent, which also gives its LP the first cuts."""

from collections.abc import Iterator

from distbn.relaxation.dual import Dual
from distbn.search.node_context import NodeContext
from distbn.separators.dual_ascent import run_dual_ascent


class DualAscentRelaxator:
    def compute_duals(self, node: NodeContext) -> Iterator[Dual]:
        families, parameters = node.families, node.parameters.node
        for dual in run_dual_ascent(families, node.parameters.separation):
            node.add_effort(
                parameters.ascent_effort_per_family * families.family_count
                + parameters.ascent_effort_per_variable * len(families.offsets)
            )
            yield dual
