"""The bound on the requested problem that the `global_` arrays of a certificate prove.

Each legal family is replaced by a relaxed one with a subset of its parents, which keeps a DAG
acyclic. The bound adds, for each variable, the most that such a replacement can lose. No stored
score is trusted, and the proof holds for any certificate that covers its parent count.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.certificate import Certificate
from distbn.checker.coverage import LocalScoreFunction
from distbn.checker.errors import require_condition
from distbn.checker.global_formulas import FitFormulas
from distbn.checker.global_partition import Leaf, apply_splits
from distbn.checker.lagrangian import sum_rounding_up
from distbn.checker.proof_tree import compute_tree_bound
from distbn.checker.rules import GraphRules
from distbn.compiled.kernel import kernel
from distbn.model.dataset import Dataset
from distbn.model.families import Families
from distbn.model.family_batch import FamilyBatch, build_batch, concatenate_batches
from distbn.options.score_spec import ScoreSpec

_PREFIX = "global_"
_MAX_LOG_CONFIGURATIONS = 200.0


def compute_global_bound(
    arrays: Mapping[str, Any],
    dataset: Dataset,
    spec: ScoreSpec,
    rules: GraphRules,
    max_parents: int | None,
    families: Families,
    covered_size: int,
    scorer: LocalScoreFunction,
    memory_limit: int,
) -> float:
    """Bound every DAG that satisfies `rules` and has at most `max_parents` parents per variable.

    `families` must have true scores, and dominate each legal set of up to `covered_size` parents.
    """
    arrays = {key.removeprefix(_PREFIX): array for key, array in arrays.items()}
    variable_count = rules.variable_count
    size, multiplier = _decode_scalar(arrays, "covered_size"), _decode_scalar(arrays, "multiplier")
    formulas = FitFormulas(dataset, None if callable(spec.name) else spec.name, rules, max_parents)
    require_condition(0 <= multiplier <= 1, f"'global_multiplier' is {multiplier}, not in [0, 1].")
    require_condition(
        size == int(size) and 0 <= min(size, formulas.max_sizes.max()) <= covered_size,
        f"'global_covered_size' is {size}, but the certificate covers {covered_size} parents.",
    )
    joint_term = multiplier * formulas.bound_joint_fit() if multiplier else 0.0
    builder = _FamilyBuilder(formulas, scorer, rules, int(size), multiplier)
    splits, relaxed, terms = _decode_splits(arrays, variable_count), None, [joint_term]
    if "set_counts" in arrays:
        certificate = Certificate(arrays, memory_limit)
        relaxed = certificate.families
        require_condition(
            relaxed.variable_count == variable_count,
            f"'global_set_counts' has {relaxed.variable_count} variables, not {variable_count}.",
        )
        terms.append(compute_tree_bound(certificate, GraphRules(variable_count), memory_limit))
    for child, name in enumerate(dataset.variables):
        batch = builder.build_families(child, families, splits[child], name)
        subset_scores = 0.0 if relaxed is None else _find_subset_scores(relaxed, child, batch)
        require_condition(
            np.isfinite(subset_scores).all(),
            f"A legal parent set of {name!r} has no subset in 'global_parents'.",
        )
        terms.append(float((batch.scores - subset_scores).max(initial=-math.inf)))
    require_condition(
        all(term > -math.inf for term in terms), "The global proof admits no DAG, or is undefined."
    )
    return sum_rounding_up(terms)


class _FamilyBuilder:
    """Lists families that dominate all legal ones, in the scores that `multiplier` adjusts."""

    def __init__(
        self,
        formulas: FitFormulas,
        scorer: LocalScoreFunction,
        rules: GraphRules,
        covered_size: int,
        multiplier: float,
    ) -> None:
        self._formulas, self._scorer, self._rules = formulas, scorer, rules
        self._covered_size, self._multiplier = covered_size, multiplier
        self._log_products = np.append(
            0, np.log(np.sort(formulas.arity[formulas.arity > 1])).cumsum()
        )

    def build_families(
        self, child: int, families: Families, splits: list[tuple[int, int]], name: str
    ) -> FamilyBatch:
        flags = self._rules.required[child], self._formulas.is_free[child]
        root = Leaf(*(frozenset(np.flatnonzero(row).tolist()) for row in flags))
        max_size = self._formulas.max_sizes[child]
        leaves = apply_splits(root, splits, name)
        listed = families.select_families(np.arange(*families.offsets[child : child + 2]))
        covered = FamilyBatch(listed.child, listed.scores, np.diff(listed.starts), listed.parents)
        unlisted = [
            (child, tuple(sorted(included)))
            for included, _ in leaves
            if self._covered_size < len(included) <= max_size or included == root.included
        ]
        scores = [self._scorer(*family).value for family in unlisted]
        scored = concatenate_batches(
            [
                covered.select_families(covered.sizes <= self._covered_size),
                build_batch(unlisted, scores),
            ]
        )
        scored = scored.select_families(scored.scores != -math.inf)
        penalties = self._bound_penalties(child, scored, np.zeros(scored.family_count, np.int64))
        scored = scored._replace(
            scores=self._adjust_fits(child, scored.scores + penalties, penalties)
        )
        return concatenate_batches([scored, self._build_surrogates(child, leaves)])

    def _build_surrogates(self, child: int, leaves: list[Leaf]) -> FamilyBatch:
        def compute_min_size(leaf: Leaf) -> int:
            return max(self._covered_size, len(leaf.included)) + 1

        max_size = self._formulas.max_sizes[child]
        leaves = [
            leaf
            for leaf in leaves
            if compute_min_size(leaf) <= min(max_size, len(leaf.included | leaf.free))
        ]
        fits = [
            self._formulas.bound_fit(child, sorted(leaf.included | leaf.free)) for leaf in leaves
        ]
        batch = build_batch([(child, sorted(leaf.included)) for leaf in leaves], fits)
        min_sizes = np.array([*map(compute_min_size, leaves)], np.int64)
        penalties = self._bound_penalties(child, batch, min_sizes - batch.sizes)
        return batch._replace(scores=self._adjust_fits(child, batch.scores, penalties))

    def _adjust_fits(self, child: int, fits: Floats, penalties: Floats) -> Floats:
        fraction = 1 - self._multiplier * self._formulas.is_joint_member[child]
        return (fraction * fits if fraction else 0.0) - penalties

    def _bound_penalties(self, child: int, batch: FamilyBatch, added_counts: Ints) -> Floats:
        """Minimise over the number of added categorical parents, which have the least arities."""
        formulas, count = self._formulas, batch.family_count
        indices = np.repeat(np.arange(count), batch.sizes)
        log_counts = np.bincount(indices, np.log(formulas.arity[batch.parents]), count)
        slope_counts = np.bincount(indices[formulas.is_continuous[batch.parents]], None, count)
        penalties = np.full(count, np.inf)
        for added, log_product in enumerate(self._log_products[: added_counts.max(initial=0) + 1]):
            added_slopes = added_counts - added
            is_possible = added_slopes >= 0
            if formulas.excludes_continuous_parents[child]:
                is_possible = added_slopes == 0
            configurations = np.exp(np.minimum(log_counts + log_product, _MAX_LOG_CONFIGURATIONS))
            candidates = formulas.compute_penalties(
                child, configurations, slope_counts + added_slopes.clip(0)
            )
            penalties = np.where(is_possible, np.minimum(penalties, candidates), penalties)
        return penalties


def _decode_scalar(arrays: Mapping[str, Any], key: str) -> float:
    values = np.asarray(arrays.get(key, ()), np.float64)
    require_condition(
        values.shape == (1,) and np.isfinite(values).all(),
        f"'{_PREFIX}{key}' is not an array of one finite number.",
    )
    return float(values[0])


def _decode_splits(
    arrays: Mapping[str, Any], variable_count: int
) -> dict[int, list[tuple[int, int]]]:
    rows = arrays.get("splits", np.zeros((0, 3), np.int64))
    require_condition(
        rows.shape[1:] == (3,)
        and rows.dtype.kind in "iu"
        and ((rows[:, 0] >= 0) & (rows[:, 0] < variable_count)).all(),
        "'global_splits' does not consist of integer rows of a variable, a node and a parent.",
    )
    splits = defaultdict(list)
    for child, node, parent in rows.tolist():
        splits[child].append((node, parent))
    return splits


@kernel
def _find_subset_scores(relaxed: Families, child: int, batch: FamilyBatch) -> Floats:
    """Return, for each family, the best score of a relaxed family with a subset of its parents."""
    subset_scores, stamps = (
        np.full(len(batch.sizes), -np.inf),
        np.zeros(len(relaxed.offsets), np.int64),
    )
    start = 0
    for family in range(len(batch.sizes)):
        for slot in range(start, start + batch.sizes[family]):
            stamps[batch.parents[slot]] = family + 1
        start += batch.sizes[family]
        for subset in range(relaxed.offsets[child], relaxed.offsets[child + 1]):
            slot = relaxed.starts[subset]
            while slot < relaxed.starts[subset + 1] and stamps[relaxed.parents[slot]] == family + 1:
                slot += 1
            if slot == relaxed.starts[subset + 1]:
                subset_scores[family] = relaxed.scores[subset]
                break
    return subset_scores
