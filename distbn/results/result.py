"""The result of a run, and its encoding in `result.json`."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from distbn.errors import DistbnError
from distbn.graphs.chordal import JunctionTree, junction_tree
from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph
from distbn.model.statistics import Statistics
from distbn.model.table_shape import TableShape
from distbn.results.answers import Answers
from distbn.results.worker_record import WorkerRecord

# The version of every file of a run directory, except the certificate.
FORMAT_VERSION = 2

ResultStatus = Literal[
    "optimal",
    "gap_reached",
    "search_space_optimal",
    "search_space_gap_reached",
    "time_limit",
    "memory_limit",
    "interrupted",
]


@dataclass(frozen=True, slots=True)
class SearchSpace:
    """The DAGs whose parent sets were scored. Invariant: none of them scores above `bound`.

    Every parent set of up to `max_parents` is covered; None means that no limit can bind.
    `larger_sets` were added beyond that size, and `parent_sets` were kept after pruning.
    `restricted_by` names the options that restrict the class.
    """

    score: str
    graph_class: str
    max_parents: int | None
    larger_sets: int
    parent_sets: int
    restricted_by: tuple[str, ...] = ()
    _: dataclasses.KW_ONLY
    bound: float
    gap: float

    def to_json(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "class": self.graph_class,
            "max_parents": self.max_parents,
            "larger_sets": self.larger_sets,
            "parent_sets": self.parent_sets,
            "bound": self.bound,
            "gap": self.gap,
            **({"restricted_by": list(self.restricted_by)} if self.restricted_by else {}),
        }


@dataclass(frozen=True, slots=True)
class PhaseDurations:
    """Wall-clock time, summed over all invocations of a resumed run."""

    scoring: float = 0.0
    search: float = 0.0
    total: float = 0.0


@dataclass(frozen=True, slots=True)
class Result:
    """The best DAG found. Invariant: no DAG of the requested problem scores above `bound`.

    `bound` and `gap` are None if no finite bound is known; `search_space` has its own.
    `requested_max_parents` is the user's parent limit. `table` is None for local scores.
    `network_proved` can hold without the status `optimal`, if the analyses in `answers` are
    unfinished. `statistics` covers only this invocation, and is not part of `result.json`.
    """

    status: ResultStatus
    score: float
    bound: float | None
    dag: Dag
    essential_graph: EssentialGraph
    search_space: SearchSpace
    notes: tuple[str, ...]
    seconds: PhaseDurations
    workers: tuple[WorkerRecord, ...]
    folder: Path | None = None
    answers: Answers = dataclasses.field(default_factory=Answers)
    network_proved: bool = False
    table: TableShape | None = None
    requested_max_parents: int | None = None
    statistics: Statistics = dataclasses.field(default_factory=Statistics, compare=False)

    @property
    def gap(self) -> float | None:
        return None if self.bound is None else self.bound - self.score

    @property
    def junction_tree(self) -> JunctionTree | None:
        """The cliques and a tree on them, for every class but `dag`."""
        return None if self.search_space.graph_class == "dag" else junction_tree(self.dag)

    def to_json(self) -> dict[str, Any]:
        """Return the content of `result.json`."""
        return {
            "format_version": FORMAT_VERSION,
            "status": self.status,
            "score": self.score,
            "bound": self.bound,
            "gap": self.gap,
            "network_proved": self.network_proved,
            "requested_max_parents": self.requested_max_parents,
            "variables": list(self.dag.variables),
            "parents": self.dag.parents_by_name,
            "essential_graph": self.essential_graph.encode_edges(),
            **_encode_junction_tree(self.junction_tree),
            **(self.answers.alternatives.to_json() if self.answers.alternatives else {}),
            "search_space": self.search_space.to_json(),
            "table": self.table and self.table.to_json(),
            "notes": list(self.notes),
            "seconds": {
                "scoring": round(self.seconds.scoring, 3),
                "search": round(self.seconds.search, 3),
                "total": round(self.seconds.total, 3),
            },
            "workers": [
                {
                    "node": worker.node,
                    "pid": worker.pid,
                    "scoring_tasks": worker.scoring_tasks,
                    "search_tasks": worker.search_tasks,
                }
                for worker in self.workers
            ],
        }


def _encode_junction_tree(tree: JunctionTree | None) -> dict[str, Any]:
    if tree is None:
        return {}
    tree_edges = zip(tree.edges, tree.separators, strict=True)
    return {
        "cliques": [list(clique) for clique in tree.cliques],
        "junction_tree": [
            {"between": list(clique_indices), "separator": list(separator)}
            for clique_indices, separator in tree_edges
        ],
    }


class RunFailed(DistbnError):
    """A run failed, or could not be saved. `result` holds its incumbent and a valid bound."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return self.args[0]
