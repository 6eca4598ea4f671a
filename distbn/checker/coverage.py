"""Checks that a certificate's parent sets have the input's scores and dominate all others."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from distbn.checker.errors import InvalidCertificateError
from distbn.checker.family_operations import compute_max_per_variable
from distbn.checker.formulas import FormulaScorer, ScoreEstimate
from distbn.checker.rules import GraphRules
from distbn.model.families import Families, build_families

type Parents = tuple[int, ...]
type LocalScoreFunction = Callable[[int, Parents], ScoreEstimate]

# The overhead of scoring one parent set, as an equivalent number of rows.
_OVERHEAD_ROWS = 4000


def get_parent_set_scores(families: Families, child: int) -> dict[Parents, float]:
    """Map each parent set of `child` to its score, in descending order of score."""
    first, last = families.offsets[child : child + 2]
    starts = families.starts[first : last + 1]
    parents = families.parents[starts[0] : starts[-1]].tolist()
    sets = (tuple(parents[start:end]) for start, end in pairwise((starts - starts[0]).tolist()))
    return dict(zip(sets, families.scores[first:last].tolist(), strict=True))


def create_lookup_scorer(families: Families) -> LocalScoreFunction:
    """Return the exact scores of a score file; a family that it does not list scores -inf."""
    get_scores = functools.lru_cache(1)(functools.partial(get_parent_set_scores, families))
    return lambda child, parents: ScoreEstimate(get_scores(child).get(parents, -math.inf))


def estimate_enumeration_cost(scorer: FormulaScorer, rules: GraphRules, max_parents: int) -> float:
    """Return the cost of scoring every legal parent set, in rows; inf unless scores use counts."""
    if (row_count := scorer.distinct_row_count) is None:
        return math.inf
    return _count_legal_sets(rules, max_parents) * (row_count + _OVERHEAD_ROWS)


def _count_legal_sets(rules: GraphRules, max_parents: int) -> int:
    max_optional_counts = np.minimum(rules.max_parents, max_parents) - rules.required.sum(axis=1)
    optional_counts = (rules.allowed & ~rules.required).sum(axis=1)
    return sum(
        math.comb(optional_count, size)
        for optional_count, max_size in zip(
            optional_counts.tolist(), max_optional_counts.tolist(), strict=True
        )
        # With more than 20 optional parents, the count already exceeds every enumeration limit.
        for size in range(min(max_size, 20) + 1)
    )


def enumerate_legal_sets(rules: GraphRules, max_parents: int, child: int) -> Iterator[Parents]:
    required = np.flatnonzero(rules.required[child]).tolist()
    optional_parents = np.flatnonzero(rules.allowed[child] & ~rules.required[child]).tolist()
    for size in range(min(max_parents, rules.max_parents[child]) - len(required) + 1):
        yield from (
            tuple(sorted((*required, *optional)))
            for optional in combinations(optional_parents, size)
        )


class CoverageChecker:
    """Rescores a certificate's `families` with `scorer`, and checks that they dominate other sets.

    `get_tolerance` maps a score to the error above which it is rejected. Smaller errors are not
    ignored: they are summed in `score_error`, `understatement` and `dominance_excess`.
    """

    def __init__(
        self,
        families: Families,
        scorer: LocalScoreFunction,
        rules: GraphRules,
        names: Sequence[str],
        get_tolerance: Callable[[float], float],
    ) -> None:
        self._scorer, self._rules, self._names = scorer, rules, names
        self._get_tolerance = get_tolerance
        self._protected = rules.build_parent_rules().protected | rules.required
        children = range(families.variable_count)
        scores = np.concatenate([self._rescore_variable(families, child) for child in children])
        self.rescored_families = build_families(
            len(children), families.child, scores, np.diff(families.starts), families.parents
        )
        errors = scores - families.scores
        self.score_error = math.fsum(compute_max_per_variable(families, np.abs(errors)))
        """The maximum by which a DAG's score differs from its score in the certificate."""
        self.understatement = math.fsum(compute_max_per_variable(families, errors.clip(0)))
        """The maximum by which a DAG's score exceeds its score in the certificate."""
        self._excesses = [0.0] * len(children)

    @property
    def dominance_excess(self) -> float:
        """The maximum score that a DAG loses if its checked sets are replaced by listed ones."""
        return math.fsum(self._excesses)

    def check_candidates(self, child: int, candidates: Iterable[Parents]) -> None:
        """Check that each legal set in `candidates` is listed or dominated."""
        listed = get_parent_set_scores(self.rescored_families, child)
        protected = {*np.flatnonzero(self._protected[child]).tolist()}
        subset_excess = removal_excess = 0.0
        max_removal_count = 0
        for parents in candidates:
            if parents in listed or not self._rules.is_family_allowed(child, parents):
                continue
            if (value := self._scorer(child, parents).value) == -math.inf:
                continue
            tolerance, parent_set = self._get_tolerance(value), {*parents}
            subset_scores = (
                score
                for subset, score in listed.items()
                if protected & parent_set <= {*subset} <= parent_set
            )
            if (excess := value - next(subset_scores, -math.inf)) <= tolerance:
                subset_excess = max(subset_excess, excess)
            elif (excess := value - self._score_after_removal(child, parents)) <= tolerance:
                removal_excess = max(removal_excess, excess)
                max_removal_count = max(max_removal_count, len(parents))
            else:
                raise InvalidCertificateError(
                    f"The certificate omits {self._format_family(child, parents)}, "
                    "which no listed parent set dominates."
                )
        total_excess = subset_excess + removal_excess * max_removal_count
        self._excesses[child] = max(self._excesses[child], total_excess)

    def _rescore_variable(self, families: Families, child: int) -> list[float]:
        listed, values = get_parent_set_scores(families, child), []
        if len(listed) < families.offsets[child + 1] - families.offsets[child]:
            raise InvalidCertificateError(
                f"The certificate lists a parent set of {self._names[child]!r} twice."
            )
        for parents, listed_score in listed.items():
            values.append(value := self._scorer(child, parents).value)
            if not math.isfinite(value) or abs(value - listed_score) > self._get_tolerance(value):
                raise InvalidCertificateError(
                    f"The certificate scores {self._format_family(child, parents)} "
                    f"at {listed_score}, but the input gives {value}."
                )
        return values

    def _score_after_removal(self, child: int, parents: Parents) -> float:
        """Return a score that every feasible DAG can keep by removing one of `parents`, or -inf.

        Each required path uses at most one parent of a variable.
        """
        rules = self._rules
        if rules.is_class_arc_dependent:
            return -math.inf
        scores = [
            self._scorer(child, tuple(p for p in parents if p != parent)).value
            for parent in parents
            if not (rules.required[child, parent] or (parent, child) in rules.pairs["adjacent"])
        ]
        return max(sorted(scores, reverse=True)[len(rules.pairs["ancestors"]) :], default=-math.inf)

    def _format_family(self, child: int, parents: Parents) -> str:
        parent_names = ", ".join(repr(self._names[parent]) for parent in parents) or "no parents"
        return f"{self._names[child]!r} given {parent_names}"
