"""The codec of `checkpoint/scores.npz`. docs/results.md defines the format."""

from typing import Any

from distbn.formats.archive import Archive, Arrays
from distbn.model.column_types import ColumnTypes
from distbn.model.correlation import Correlation
from distbn.model.families import Families
from distbn.model.local_scores import Coverage, LocalScores
from distbn.model.scored_input import ScoredInput
from distbn.model.solution import Solution
from distbn.model.table_shape import TableShape


def encode_scored_input(scored_input: ScoredInput) -> tuple[dict[str, Any], Arrays]:
    """Return the archive's header and arrays."""
    scores, incumbent = scored_input.scores, scored_input.previous_incumbent
    coverage, families, column_types = scores.coverage, scores.families, scored_input.column_types
    header = {
        "variables": scores.variables,
        "score": scores.score,
        "coverage": {
            "max_parents": coverage.max_parents,
            "larger_sets": coverage.larger_set_count,
            "cut_short": coverage.is_truncated,
        },
        "notes": scores.notes,
        "targets": scored_input.targets,
        "kinds": [column_types.continuous, column_types.constant],
        "table": scored_input.table_shape and scored_input.table_shape.to_json(),
        "earlier": incumbent and encode_solution(incumbent),
        "ceiling": scored_input.upper_bound,
    }
    arrays: dict[str, Any] = {
        "offsets": families.offsets,
        "child": families.child,
        "scores": families.scores,
        "starts": families.starts,
        "parents": families.parents,
    }
    if (correlation := scored_input.correlation) is not None:
        arrays["correlation_variables"] = correlation.variables
        arrays["correlation"] = correlation.matrix
    return header, arrays


def decode_scored_input(archive: Archive) -> ScoredInput:
    header, arrays = archive.header, archive.arrays
    coverage, incumbent = header["coverage"], header["earlier"]
    continuous, constant = header["kinds"]
    families = Families(
        offsets=arrays["offsets"],
        child=arrays["child"],
        scores=arrays["scores"],
        starts=arrays["starts"],
        parents=arrays["parents"],
    )
    scores = LocalScores(
        variables=tuple(header["variables"]),
        families=families,
        score=header["score"],
        coverage=Coverage(coverage["max_parents"], coverage["larger_sets"], coverage["cut_short"]),
        notes=tuple(header["notes"]),
    )
    correlation = None
    if "correlation" in arrays:
        correlation = Correlation(arrays["correlation_variables"], arrays["correlation"])
    return ScoredInput(
        scores=scores,
        targets=tuple(map(tuple, header["targets"])),
        column_types=ColumnTypes(continuous=tuple(continuous), constant=tuple(constant)),
        table_shape=header["table"] and TableShape.from_json(header["table"]),
        previous_incumbent=incumbent and decode_solution(incumbent),
        upper_bound=header.get("ceiling"),
        correlation=correlation,
    )


def encode_solution(solution: Solution) -> dict[str, Any]:
    return {"parents": solution.parents, "score": solution.score}


def decode_solution(stored: dict[str, Any]) -> Solution:
    return Solution(parents=tuple(map(tuple, stored["parents"])), score=stored["score"])
