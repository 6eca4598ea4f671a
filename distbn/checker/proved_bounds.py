"""The bounds that a certificate proves for the input's scores, not for the scores that it lists."""

from distbn.checker.certificate import Certificate
from distbn.checker.coverage import CoverageChecker
from distbn.checker.lagrangian import sum_rounding_up
from distbn.checker.proof_tree import compute_tree_bound
from distbn.checker.rules import GraphRules
from distbn.model.scope import Scope

# The fraction of the tolerance up to which errors in the listed scores need no second replay.
_NEGLIGIBLE_FRACTION = 0.1


def compute_rescored_tree_bound(
    certificate: Certificate,
    coverage: CoverageChecker,
    rules: GraphRules,
    tolerance: float,
    memory_limit: int,
) -> float:
    """Bound the DAGs of the sets that `coverage` has checked.

    Replaying the proof on the listed scores breaks every tie as the search did, and their error is
    added to that bound. A replay on the recomputed scores has no such error.
    """
    listed_bound = compute_tree_bound(certificate, rules, memory_limit)
    bound = sum_rounding_up([listed_bound, coverage.understatement])
    if coverage.score_error > _NEGLIGIBLE_FRACTION * tolerance:
        rescored = certificate.replace_families(coverage.rescored_families)
        bound = min(bound, compute_tree_bound(rescored, rules, memory_limit))
    return sum_rounding_up([bound, coverage.dominance_excess])


def combine_bounds(score: float, tree_bound: float, global_bound: float) -> dict[Scope, float]:
    """The search space includes the result's DAG, whose families the tree may lack."""
    return {
        Scope.SEARCH_SPACE: max(score, min(tree_bound, global_bound)),
        Scope.REQUESTED_PROBLEM: max(score, global_bound),
    }
