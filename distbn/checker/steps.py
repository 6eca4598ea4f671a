"""One function per kind of proof step. To add a kind, write its function and list it in the table.

A function checks the step's preconditions and updates the node, preserving the node's invariant.
If the step has child nodes, the function is a `Traversal`, and the node's later steps are ignored.
"""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from distbn.checker.certificate import Certificate, Step
from distbn.checker.chordal import compute_chordal_bound
from distbn.checker.cuts import CountingRow, decode_variable_set
from distbn.checker.errors import require_condition
from distbn.checker.family_operations import (
    has_acyclic_selection,
    restrict_to_variables,
    sum_over_parents,
)
from distbn.checker.forests import compute_forest_bound, compute_rerooting_loss
from distbn.checker.lagrangian import WeightedCuts, sum_rounding_up
from distbn.checker.order_graph import compute_order_graph_bound
from distbn.checker.proof_node import ProofNode
from distbn.checker.rules import GraphRules

# Yields child nodes and is sent their bounds, because proof trees are too deep for recursion.
type Traversal = Generator[ProofNode, float]


class ProofContext(NamedTuple):
    """`memory_limit` is in bytes."""

    certificate: Certificate
    rules: GraphRules
    memory_limit: int


def _apply_lagrangian_step(context: ProofContext, node: ProofNode, step: Step) -> None:
    fixing_threshold = -math.inf if step["drop_below"] is None else float(step["drop_below"])
    node.apply_lagrangian_bound(_get_valid_cuts(context, node, step), fixing_threshold)


def _apply_order_graph_step(context: ProofContext, node: ProofNode, step: Step) -> None:
    weighted_cuts, threshold = _get_valid_cuts(context, node, step), float(step["floor"])
    require_condition(
        math.isfinite(threshold), f"An 'order' step has the non-finite 'floor' {threshold}."
    )
    # Families that cannot exceed `threshold` would only add states and rounding error.
    reduced = ProofNode(node.component, node.path, node.families)
    reduced.apply_lagrangian_bound(weighted_cuts, threshold)
    if reduced.bound > threshold:
        partitions = [[*map(decode_variable_set, groups)] for groups in step["partitions"]]
        bound = compute_order_graph_bound(
            reduced.families, weighted_cuts, partitions, threshold, context.memory_limit
        )
        reduced.tighten_bound(bound)
    node.tighten_bound(max(reduced.bound, reduced.dropped_bound))


def _apply_leaf_step(context: ProofContext, node: ProofNode, step: Step) -> None:
    """Close the node if no selection is acyclic, or if its only selection is infeasible."""
    families = node.families
    if not has_acyclic_selection(families):
        node.tighten_bound(-math.inf)
    elif not node.component and families.family_count == families.variable_count:
        parent_sets = families.get_parent_sets(range(families.family_count))
        if not context.rules.is_satisfied_by(parent_sets):
            node.tighten_bound(-math.inf)


def _apply_branch_step(context: ProofContext, node: ProofNode, step: Step) -> Traversal:
    families, parent, child = node.families, step["parent"], step["child"]
    is_parent = (np.arange(families.variable_count) == parent).astype(np.int64)
    has_arc = sum_over_parents(families, is_parent) == 1
    require_condition(
        0 <= child < families.variable_count,
        f"A 'branch' step has the unknown variable {child} as its child.",
    )
    max_bound = -math.inf
    for is_present in (True, False):
        kept_indices = np.flatnonzero((families.child != child) | (has_arc == is_present))
        path = (*node.path, (parent, child, is_present))
        child_bound = yield ProofNode(node.component, path, families.select_families(kept_indices))
        max_bound = max(max_bound, child_bound)
    node.tighten_bound(max_bound)


def _apply_split_step(context: ProofContext, node: ProofNode, step: Step) -> Traversal:
    """Every induced subgraph of a DAG is acyclic, so any disjoint components give a bound."""
    families = node.families
    components = [decode_variable_set(variables) for variables in step["pieces"]]
    require_condition(not node.path, "A 'split' step is not valid below a branch.")
    is_unassigned, bounds = np.ones(families.variable_count, np.bool_), []
    for index, variables in enumerate(components):
        require_condition(
            len(variables) and is_unassigned[variables].all(),
            f"Component {index} of a 'split' step is empty or overlaps another.",
        )
        is_unassigned[variables] = False
        component_families = restrict_to_variables(families, variables)
        bounds.append((yield ProofNode((*node.component, index), (), component_families)))
    bounds += families.scores[families.offsets[:-1][is_unassigned]].tolist()
    node.tighten_bound(sum_rounding_up(bounds))


def _apply_forest_step(context: ProofContext, node: ProofNode, step: Step) -> None:
    require_condition(not node.component, "A 'forest' step is not valid below a split.")
    node.tighten_bound(compute_forest_bound(node.families, context.rules))


def _apply_chordal_step(context: ProofContext, node: ProofNode, step: Step) -> None:
    require_condition(
        context.rules.graph_class != "dag" and not node.component,
        "A 'chordal' step is not valid for the class 'dag', or below a split.",
    )
    threshold = float(step["floor"])
    node.tighten_bound(compute_chordal_bound(node.families, threshold, context.memory_limit))


def _apply_root_step(context: ProofContext, node: ProofNode, step: Step) -> None:
    """Break the symmetry of a forest by making `step["variable"]` a root."""
    families = node.families
    require_condition(
        families is context.certificate.families,
        "A 'root' step is not valid after a step that removes parent sets.",
    )
    node.symmetry_loss = compute_rerooting_loss(families, context.rules)
    require_condition(
        math.isfinite(node.symmetry_loss),
        "A 'root' step is not valid, because some arc cannot be reversed.",
    )
    is_kept = (families.child != step["variable"]) | (np.diff(families.starts) == 0)
    node.families = families.select_families(np.flatnonzero(is_kept))
    node.apply_trivial_bound()


def _get_valid_cuts(context: ProofContext, node: ProofNode, step: Step) -> WeightedCuts:
    weighted_cuts = context.certificate.get_weighted_cuts(step)
    require_condition(
        not (node.component and any(isinstance(cut, CountingRow) for cut, _ in weighted_cuts)),
        "A counting row is not valid below a split.",
    )
    return weighted_cuts


STEP_FUNCTIONS: dict[str, Callable[[ProofContext, ProofNode, Step], Traversal | None]] = {
    "bound": _apply_lagrangian_step,
    "order": _apply_order_graph_step,
    "exhaust": _apply_leaf_step,
    "branch": _apply_branch_step,
    "split": _apply_split_step,
    "forest": _apply_forest_step,
    "chordal": _apply_chordal_step,
    "root": _apply_root_step,
}
