"""The shared input of the dynamic program's tasks, and its estimated cost."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distbn.arrays import Ints
from distbn.enumeration.plan import EnumerationPlan
from distbn.options.parameters.subset_dp import SubsetDpParameters
from distbn.scores.gaussian.scorer import GaussianScorer
from distbn.scores.gaussian.set_function import SetFunction, create_zero_function

# The arrays of one block's size that a task holds besides its tables.
_TEMPORARY_BLOCK_COUNT = 8


class ChildRules(NamedTuple):
    """`allowed` and `required` are bit masks of parents, and the first includes the second."""

    function_index: int
    allowed: int
    required: int
    max_size: int


@dataclass(frozen=True, slots=True)
class SubsetDpPlan:
    """The DP's variable i is the column `variables[i]`; constant columns are omitted.

    The first `inner_count` variables are inner ones. A block holds the sets that have the same
    outer variables, and its `outer_mask` has bit i for the variable `inner_count + i`. `memory` is
    the limit per worker in bytes.
    """

    variables: Ints
    functions: list[SetFunction]
    children: list[ChildRules]
    inner_count: int
    memory: int

    @property
    def outer_count(self) -> int:
        return len(self.variables) - self.inner_count

    @property
    def block_bytes(self) -> int:
        return 8 << self.inner_count

    @property
    def required_bytes(self) -> int:
        """The driver's two layers and last variables, plus one task's tables and input."""
        outer_count = self.outer_count
        driver_count = math.comb(outer_count + 1, (outer_count + 1) // 2) + 2**outer_count / 8
        task_count = self.inner_count / 2 + 2 * outer_count + _TEMPORARY_BLOCK_COUNT
        return int((driver_count + task_count) * self.block_bytes)

    @property
    def max_cached_block_count(self) -> int:
        return (self.memory - self.required_bytes) // self.block_bytes

    def estimate_effort(self, parameters: SubsetDpParameters) -> int:
        """Each block scores the families of every block whose `outer_mask` is a subset."""
        block_count, pair_count = 2**self.outer_count, 3**self.outer_count
        value_count = block_count * len(self.functions)
        uncached_fraction = max(1 - self.max_cached_block_count / value_count, 0)
        values_per_pair = len(self.functions) + self.outer_count / 3
        set_count = value_count + uncached_fraction * pair_count * values_per_pair
        entry_effort = parameters.family_effort * pair_count + parameters.entry_effort * block_count
        effort = parameters.set_effort * set_count + len(self.variables) / 2 * entry_effort
        return int(effort) << self.inner_count


def create_plan(
    plan: EnumerationPlan, max_parents: int | None, memory: int, parameters: SubsetDpParameters
) -> SubsetDpPlan | None:
    """Return None if the score, the table's size or conditioning, or `memory` excludes the DP."""
    scorer_set, rules = plan.scorer_set, plan.rules
    is_constant = scorer_set.traits.is_constant
    variables = np.flatnonzero(~is_constant)
    count = len(variables)
    has_constant_arc = rules.required[is_constant].any() or rules.required[:, is_constant].any()
    if has_constant_arc or not 0 < count <= parameters.max_variable_count:
        return None
    functions: list[SetFunction] = []
    children = []
    for child in variables.tolist():
        function: SetFunction | None = None
        if scorer_set.traits.has_zero_score[child]:
            function = create_zero_function(count)
        elif isinstance(scorer := scorer_set.get_scorer(child), GaussianScorer):
            function = scorer.create_set_function(child, variables)
        if function is None:
            return None
        allowed, required = (
            sum(1 << index for index in np.flatnonzero(flags[child, variables]).tolist())
            for flags in (rules.allowed, rules.required)
        )
        max_size = min(int(rules.limits[child]), count if max_parents is None else max_parents)
        index = _add_distinct_function(functions, function)
        children.append(ChildRules(index, allowed | required, required, max_size))
    inner_count = max(parameters.min_inner_count, count - parameters.preferred_outer_count)
    inner_count = min(inner_count, parameters.max_inner_count, count)
    result = SubsetDpPlan(variables, functions, children, inner_count, memory)
    return result if result.required_bytes <= memory else None


def _add_distinct_function(functions: list[SetFunction], function: SetFunction) -> int:
    """Return the index of `function`, which is appended unless `functions` has an equal one."""
    for index, other in enumerate(functions):
        if all(map(np.array_equal, function, other, strict=True)):
            return index
    functions.append(function)
    return len(functions) - 1
