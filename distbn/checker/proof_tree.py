"""The upper bound that a certificate's proof tree establishes.

Each step only removes families from a node or partitions its DAGs, and it bounds the DAGs that it
removes. The tree therefore covers the search space by construction: a missing or incomplete node
keeps the last bound proved for an ancestor.
"""

import math
from itertools import chain
from typing import Any

from distbn.checker.certificate import Certificate
from distbn.checker.cuts import CountingRow
from distbn.checker.errors import require_condition
from distbn.checker.proof_node import ProofNode
from distbn.checker.rows import check_row
from distbn.checker.rules import GraphRules
from distbn.checker.steps import STEP_FUNCTIONS, ProofContext, Traversal


def compute_tree_bound(certificate: Certificate, rules: GraphRules, memory_limit: int) -> float:
    """Bound the DAGs that satisfy `rules` and consist of the certificate's families."""
    _check_step_kinds(certificate)
    for cut in certificate.cuts:
        if isinstance(cut, CountingRow):
            check_row(cut, rules)
    context = ProofContext(certificate, rules, memory_limit)
    root = ProofNode((), (), certificate.families)
    stack = [(root, _apply_steps(context, root))]
    child_bound: Any = None
    while stack:
        node, traversal = stack[-1]
        try:
            child_node = traversal.send(child_bound)
        except StopIteration:
            stack.pop()
            child_bound = node.compute_total_bound()
        else:
            stack.append((child_node, _apply_steps(context, child_node)))
            child_bound = None
    return child_bound


def _check_step_kinds(certificate: Certificate) -> None:
    for step in chain.from_iterable(certificate.nodes.values()):
        require_condition(
            step["kind"] in STEP_FUNCTIONS,
            f"A step has the unknown kind {step['kind']!r}. "
            "If a newer version of distbn wrote the certificate, verify it with that version.",
        )


def _apply_steps(context: ProofContext, node: ProofNode) -> Traversal:
    node.apply_trivial_bound()
    for step in context.certificate.nodes.get((node.component, node.path), ()):
        if node.bound == -math.inf:
            return
        if (traversal := STEP_FUNCTIONS[step["kind"]](context, node, step)) is not None:
            yield from traversal
            return
