"""The shared input of all scoring tasks."""

import zlib
from dataclasses import replace

import numpy as np

from distbn.arrays import Ints
from distbn.enumeration.greedy.regression_data import RegressionData
from distbn.enumeration.lattice.group import ChildGroup, build_group
from distbn.enumeration.lattice.store import SubsetStore
from distbn.errors import InputError
from distbn.model.dataset import Dataset
from distbn.model.parent_rules import ParentRules
from distbn.options.parameters.enumeration import EnumerationParameters
from distbn.scores.scorer_set import ScorerSet


class EnumerationPlan:
    """The scorers, the groups, and `rules` whose `allowed` holds only the optional parents."""

    def __init__(
        self,
        scorer_set: ScorerSet,
        rules: ParentRules,
        dataset: Dataset,
        memory_bytes: int,
        parameters: EnumerationParameters,
    ) -> None:
        self.scorer_set, self.memory_bytes, self.parameters = scorer_set, memory_bytes, parameters
        self.required = [tuple(np.flatnonzero(row).tolist()) for row in rules.required]
        self._validate_rules(rules)
        traits = scorer_set.traits
        allowed = rules.allowed & ~rules.required & ~traits.is_constant
        allowed[traits.has_zero_score | (rules.limits <= rules.required.sum(axis=1))] = False
        allowed[np.ix_(~traits.is_continuous, traits.needs_continuous_child)] = False
        np.fill_diagonal(allowed, False)
        self.rules = replace(rules, allowed=allowed)
        self.groups: list[ChildGroup] = []
        for scorer_index in range(len(scorer_set.scorers)):
            self._add_groups(scorer_index, [*dataset.intervened])
        self.store = SubsetStore(len(self.groups), memory_bytes // 2)
        self.regression_data = RegressionData(dataset, scorer_set)

    def list_candidates(self, child: int) -> Ints:
        """Return the optional parents of `child`, in the order that is fastest to score."""
        order = self.scorer_set.get_scorer(child).order
        return order[self.rules.allowed[child].take(order)]

    def clamp_max_parents(self, max_parents: int) -> int:
        """Return `max_parents`, or the size of the largest legal family if that is smaller."""
        if isinstance(max_parents, bool | str | float) or max_parents < 0:
            raise InputError(f"--max-parents is {max_parents!r}; use auto, or an integer >= 0.")
        for child in range(len(self.required)):
            self._validate_required_count(child, max_parents)
        group_limits = [
            len(group.required) + int(group.members.max_sizes.max()) - 1 for group in self.groups
        ]
        return min(int(max_parents), max(group_limits, default=0))

    def compute_order_digest(self) -> int:
        """Return a checksum of the order of sets, which a restored prefix of a level depends on."""
        digest = 0
        for group in self.groups:
            for array in (
                group.members.variables,
                group.members.max_sizes,
                group.child_limits,
                group.member_limits,
            ):
                digest = zlib.crc32(array.tobytes(), digest)
        return digest

    def _validate_rules(self, rules: ParentRules) -> None:
        for child, parents in enumerate(self.required):
            if not self.scorer_set.traits.is_constant[child]:
                self.scorer_set.validate_parents(child, parents)
            self._validate_required_count(child, rules.limits[child])

    def _validate_required_count(self, child: int, limit: int) -> None:
        variables, parents = self.scorer_set.variables, self.required[child]
        if len(parents) > limit:
            names = ", ".join(repr(variables[parent]) for parent in parents)
            raise InputError(
                f"{variables[child]!r} is required to have the parents {names}, but may have only "
                f"{limit}. Raise the limit on parents, or require fewer arcs."
            )

    def _add_groups(self, scorer_index: int, intervened_variables: list[int]) -> None:
        scorers, allowed = self.scorer_set.scorers, self.rules.allowed
        order, counts = scorers[scorer_index].order, allowed.sum(axis=1)
        uses_scorer = (self.scorer_set.scorer_indices == scorer_index) & (counts > 0)
        is_grouped = (
            uses_scorer & ~self.rules.required.any(axis=1) & scorers[scorer_index].uses_set_values
        )
        is_grouped[intervened_variables] = False
        group_parent_count = allowed[is_grouped].any(axis=0).sum()
        is_dense = counts >= self.parameters.level.min_parent_fraction * group_parent_count
        # If most children are dense, as under tiers, nearly every set is visited in any case.
        if 2 * (is_grouped & is_dense).sum() < is_grouped.sum():
            is_grouped &= is_dense
        if is_grouped.any():
            is_parent_only = allowed[is_grouped].any(axis=0) & ~is_grouped
            children, parents = order[is_grouped[order]], order[is_parent_only[order]]
            self.groups.append(build_group(scorers, scorer_index, self.rules, children, parents))
        for child in np.flatnonzero(uses_scorer & ~is_grouped).tolist():
            children, parents = np.array([child]), self.list_candidates(child)
            self.groups.append(build_group(scorers, scorer_index, self.rules, children, parents))
