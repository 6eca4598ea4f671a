"""Scores given graphs and families on one input."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from distbn.analysis.user_graph import read_user_graph
from distbn.errors import InputError
from distbn.formats.graphs.reading import GraphSource
from distbn.graphs.dag import Dag
from distbn.learning.compiled_constraints import CompiledConstraints
from distbn.model.dataset import Dataset
from distbn.model.family_lookup import find_family
from distbn.model.local_scores import LocalScores
from distbn.options.learn_options import LearnOptions
from distbn.options.parameters.scorers import FEW_FAMILIES_PARAMETERS
from distbn.results.evaluation import Evaluation
from distbn.scores.factory import create_scorers

type _FamilyList = Sequence[tuple[int, tuple[int, ...]]]


class GraphEvaluator:
    """`score_families` takes `(child, parents)` pairs. A missing score raises `InputError`."""

    def __init__(self, data: Dataset | LocalScores, options: LearnOptions, input_name: str) -> None:
        self.score_families: Callable[[_FamilyList], Iterable[float]]
        self._constraints = CompiledConstraints.compile_for_data(options, data)
        self._parameters = options.parameters.constraints
        self._notes: tuple[str, ...] = ()
        if isinstance(data, LocalScores):
            self._score_name = data.score
            self.score_families = partial(_get_precomputed_scores, data, input_name)
        else:
            self._score_name, self._notes = options.score.label, data.notes
            scorers = create_scorers(data, options.score, FEW_FAMILIES_PARAMETERS)
            self.score_families = scorers.compute_finite_scores

    def evaluate_user_graph(self, graph: GraphSource) -> Evaluation:
        """Read and score `graph`, and check it against the graph class and the knowledge."""
        dag, violations = read_user_graph(graph, self._constraints, self._parameters)
        notes = (*self._notes, *(f"The graph violates {text}." for text in violations))
        return dataclasses.replace(self.evaluate_dag(dag), notes=notes, violations=violations)

    def evaluate_dag(self, dag: Dag) -> Evaluation:
        scores = [*map(float, self.score_families([*enumerate(dag.parents)]))]
        local_scores = dict(zip(dag.variables, scores, strict=True))
        return Evaluation(math.fsum(scores), self._score_name, local_scores, dag, self._notes)


def _get_precomputed_scores(
    local_scores: LocalScores, input_name: str, families: _FamilyList
) -> list[float]:
    names, scores = local_scores.variables, []
    for child, parents in families:
        if (index := find_family(local_scores.families, child, parents)) is None:
            parent_names = ", ".join(repr(names[parent]) for parent in parents) or "no parents"
            raise InputError(
                f"{input_name} has no score for {names[child]!r} given {parent_names}; that parent "
                "set may have been pruned. Evaluate the graph on the data table instead."
            )
        scores.append(float(local_scores.families.scores[index]))
    return scores
