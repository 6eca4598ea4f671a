"""Reads `result.json`, and derives the values that its fields must have."""

from pathlib import Path
from typing import Any, NamedTuple

from distbn.api.verification.read_errors import convert_read_errors
from distbn.api.verification.stated_problem import StatedProblem
from distbn.checker.claim import Claim
from distbn.checker.errors import require_condition
from distbn.checker.result_fields import JsonObject, check_field, parse_result
from distbn.checker.search_space import check_covered_size, is_request_covered
from distbn.graphs.chordal import junction_tree
from distbn.graphs.dag import Dag
from distbn.graphs.essential import compute_intervention_targets, essential_graph
from distbn.model.dataset import Dataset
from distbn.model.families import ParentSets
from distbn.model.local_scores import LocalScores
from distbn.model.table_shape import TableShape
from distbn.storage.file_names import RESULT_FILE


class StatedResult(NamedTuple):
    """`covered_size` is the claimed `search_space.max_parents`."""

    fields: JsonObject
    claim: Claim
    covered_size: int | None
    is_request_covered: bool


def read_result(run_directory: Path, problem: StatedProblem) -> StatedResult:
    path, data = run_directory / RESULT_FILE, problem.data
    require_condition(path.exists(), f"{path} is missing, so there is no result to verify.")
    with convert_read_errors(path):
        fields = parse_result(path.read_bytes())
        search_space = {"restricted_by": [], **fields["search_space"]}
        for key, expected in _derive_search_space_fields(problem).items():
            check_field(search_space[key], expected, f"search_space.{key}")
        covered_size, is_covered = search_space["max_parents"], True
        if isinstance(data, Dataset):
            check_covered_size(covered_size, problem.rules, problem.max_parents)
            is_covered = is_request_covered(covered_size, problem.rules, problem.max_parents)
        claim = Claim(fields, data.variables, is_covered)
        if fields["format_version"] > 1:
            key = "requested_max_parents"
            check_field(fields[key], problem.max_parents, key)
    return StatedResult(fields, claim, covered_size, is_covered)


def _derive_search_space_fields(problem: StatedProblem) -> dict[str, Any]:
    """Return the values in `search_space` that the input and the options determine."""
    data, constraints = problem.data, problem.constraints
    fields = {
        "score": problem.spec.label,
        "class": problem.manifest.options.graph_class.name,
        "restricted_by": list(constraints.option_descriptions) if constraints else [],
    }
    if isinstance(data, LocalScores):
        return fields | {"score": data.score, "max_parents": data.coverage.max_parents}
    return fields


def derive_result_fields(problem: StatedProblem, parents: ParentSets) -> dict[str, Any]:
    """Return the values in `result.json` that follow from the DAG and the input."""
    data, dag = problem.data, Dag(problem.data.variables, parents)
    table, targets = None, []
    if isinstance(data, Dataset):
        targets = compute_intervention_targets(data.variables, data.intervened)
        table = TableShape.from_dataset(data).to_json()
    graph = essential_graph(dag, targets)
    if problem.constraints:
        graph = problem.constraints.orient_known_edges(graph, dag)
    cliques = tree_edges = None
    if problem.rules.graph_class != "dag":
        tree = junction_tree(dag)
        cliques, pairs = tree.cliques, zip(tree.edges, tree.separators, strict=True)
        tree_edges = [{"between": edge, "separator": separator} for edge, separator in pairs]
    return {
        "essential_graph": graph.encode_edges(),
        "cliques": cliques,
        "junction_tree": tree_edges,
        "table": table,
    }
