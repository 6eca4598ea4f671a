"""The scores that the input defines, and the tolerance with which claims are compared to them."""

import math

import numpy as np

from distbn.checker.coverage import LocalScoreFunction, Parents, create_lookup_scorer
from distbn.checker.errors import require_condition
from distbn.checker.formulas import FormulaScorer, ScoreEstimate
from distbn.checker.rules import GraphRules
from distbn.model.dataset import Dataset
from distbn.model.families import ParentSets
from distbn.model.local_scores import LocalScores
from distbn.options.score_spec import ScoreSpec

# The search closes a gap at 1e-6 plus 1e-13 of the score. The factor of 10 covers the rounding
# errors of the scores and of the proof.
_ABSOLUTE_TOLERANCE = 1e-5
_RELATIVE_TOLERANCE = 1e-12


class InputScores:
    """`min_tolerance` depends only on the input and the options."""

    def __init__(self, data: Dataset | LocalScores, spec: ScoreSpec, rules: GraphRules) -> None:
        self._rules, self._is_exact = rules, isinstance(data, LocalScores)
        self._graph_scores: dict[tuple[int, Parents], ScoreEstimate] = {}
        self.scorer: LocalScoreFunction
        if isinstance(data, LocalScores):
            self.scorer = create_lookup_scorer(data.families)
            magnitudes = np.abs(data.families.scores[data.families.offsets[:-1]])
        else:
            self.scorer = FormulaScorer(data, spec.name, spec.ess)
            required = tuple(tuple(np.flatnonzero(row).tolist()) for row in rules.required)
            scores = np.nan_to_num(self._list_local_scores(required), posinf=0, neginf=0)
            # A score near 0 can be the difference of terms that are as large as the sample size.
            sample_size = data.row_count if data.weights is None else data.weights.sum()
            magnitudes = np.abs(scores) + sample_size + spec.ess
        self.min_tolerance = max(_ABSOLUTE_TOLERANCE, math.fsum(_RELATIVE_TOLERANCE * magnitudes))

    def score_family(self, child: int, parents: Parents) -> ScoreEstimate:
        """Like `scorer`, but reuse the scores of the result's graph, which can be the slowest."""
        return self._graph_scores.get((child, parents)) or self.scorer(child, parents)

    def get_family_tolerance(self, score: float) -> float:
        """Return the error at which a local score is rejected. A score file's must be equal."""
        return 0.0 if self._is_exact else max(self.min_tolerance, _RELATIVE_TOLERANCE * abs(score))

    def get_total_tolerance(self, score: float, proved_bound: float) -> float:
        """The optimum lies between a DAG's recomputed `score` and `proved_bound`.

        The smallest magnitude in that interval is at most the optimum's, so neither a worse DAG
        nor a weaker certificate can increase the tolerance.
        """
        min_magnitude = max(score, -max(score, proved_bound))
        return max(self.min_tolerance, _RELATIVE_TOLERANCE * min_magnitude)

    def compute_dag_score(self, parents: ParentSets, max_parents: int | None) -> float:
        """Check that the graph is in the requested problem, and return its score."""
        violation, in_degree = self._rules.find_violation(parents), max(map(len, parents))
        require_condition(violation is None, f"The result's graph {violation}.")
        require_condition(
            max_parents is None or in_degree <= max_parents,
            f"The result's graph has a variable with {in_degree} parents, "
            f"but the run has --max-parents {max_parents}.",
        )
        scores = self._list_local_scores(parents)
        require_condition(
            math.isfinite(sum(scores)),
            "The result's graph has a parent set for which the input defines no finite score.",
        )
        return math.fsum(scores)

    def _list_local_scores(self, parents: ParentSets) -> list[float]:
        self._graph_scores |= {family: self.score_family(*family) for family in enumerate(parents)}
        return [self._graph_scores[family].value for family in enumerate(parents)]
