"""Children that are scored together, with their rules and bounds as arrays for kernels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Bools, Floats, Ints, SmallInts
from distbn.model.parent_rules import ParentRules
from distbn.model.scorer import Scorer

ORDINARY, PROTECTED, FORBIDDEN = 0, 1, 2


class GroupMembers(NamedTuple):
    """A group's variables, by index in the group: `child_count` children, then other parents.

    A *set* is an ascending row of these indices. It represents one family per child in it, whose
    parents are the other members. Child c may be in sets of up to `max_sizes[c]` members, and
    parent p has the role `roles[c, p]` for it; all roles are `ORDINARY` unless `has_roles`. The
    child's penalty in a set is `penalty_factor[c]` times the product of the set's `arity`, and no
    family scores above `upper_bound[c]` minus its penalty. A parent with `is_removable` is
    protected for no child, and gains nothing once other parents determine it.
    """

    variables: SmallInts
    child_count: int
    max_sizes: Ints
    roles: NDArray[np.uint8]
    has_roles: bool
    uses_set_values: bool
    arity: Floats
    log_arity: Floats
    penalty_factor: Floats
    upper_bound: Floats
    is_removable: Bools
    slack: float
    is_degeneracy_monotone: bool


@dataclass(frozen=True, slots=True)
class ChildGroup:
    """Several children that share set values, or one child with its `required` parents.

    A set can hold an undominated family only if the product of its arities is below `member_limits`
    for every member, and below `child_limits` for some child in it.
    """

    scorer_index: int
    members: GroupMembers
    required: tuple[int, ...]
    child_limits: Floats
    member_limits: Floats

    def compute_set_size(self, parent_count: int) -> int:
        return parent_count - len(self.required) + 1

    def has_level(self, parent_count: int) -> bool:
        """Whether the rules allow a family of `parent_count` parents, not all of them required."""
        return 2 <= self.compute_set_size(parent_count) <= int(self.members.max_sizes.max())

    def can_reopen_after(self, parent_count: int) -> bool:
        """Whether a larger family can be kept even if bounds close all with `parent_count`."""
        protected = (self.members.roles == PROTECTED).sum(axis=1)
        max_sizes = np.minimum(self.members.max_sizes[: len(protected)], protected + 1)
        size = self.compute_set_size(parent_count)
        return bool(max_sizes.max() > size or (size < 2 <= int(self.members.max_sizes.max())))


def build_group(
    scorers: list[Scorer], scorer_index: int, rules: ParentRules, children: Ints, parents: Ints
) -> ChildGroup:
    """Group `children` with the variables `parents`. `rules.allowed` excludes required parents."""
    scorer, variables = scorers[scorer_index], np.concatenate([children, parents])
    required = np.flatnonzero(rules.required[children[0]])
    allowed = rules.allowed[children].take(variables, axis=1)
    protected = rules.protected[children].take(variables, axis=1) & allowed
    roles = np.where(allowed, protected, np.uint8(FORBIDDEN))
    np.fill_diagonal(roles, ORDINARY)
    max_sizes = np.zeros(len(variables), np.int64)
    max_optional_parents = rules.limits[children] - len(required)
    max_sizes[: len(children)] = 1 + np.minimum(max_optional_parents, allowed.sum(axis=1))
    arity = scorer.arity[variables].astype(np.float64)
    required_configurations = scorer.arity[required].prod(dtype=np.float64)
    penalty = scorer.get_parameter_penalty(int(children[0])) * required_configurations
    upper_bound = scorer.compute_pruning_bounds(int(children[0]))[variables]
    members = GroupMembers(
        variables=variables.astype(np.int32),
        child_count=len(children),
        max_sizes=max_sizes,
        roles=roles,
        has_roles=bool(roles.any()),
        uses_set_values=len(children) > 1,
        arity=arity,
        log_arity=np.log(arity),
        penalty_factor=penalty * (arity - 1) / arity,
        upper_bound=upper_bound,
        is_removable=np.asarray(~protected.any(axis=0) & scorer.is_multinomial),
        slack=float(rules.slack),
        is_degeneracy_monotone=scorer.is_degeneracy_monotone,
    )
    child_limits, member_limits = np.full((2, len(variables)), np.inf)
    if penalty > 0:
        child_limits, member_limits = _compute_configuration_limits(
            members, scorer.entropies[variables], len(required) > 0
        )
    return ChildGroup(scorer_index, members, tuple(required.tolist()), child_limits, member_limits)


def _compute_configuration_limits(
    members: GroupMembers, entropies: Floats, has_required: bool
) -> tuple[Floats, Floats]:
    """Return `child_limits` and `member_limits`, which need no counting.

    A parent set gains at most the child's entropy (de Campos and Ji, 2011), and one parent at most
    its entropy (de Campos, Scanagatta, Corani and Zaffalon, 2018), each minus the entropy given all
    other columns. Removing a parent saves at least half the penalty, and a child's `penalty_factor`
    is at least half the penalty per parameter.
    """
    arity, child_count = members.arity, members.child_count
    # The configuration count at which a variable's penalty equals its largest possible gain.
    break_even = (entropies + members.upper_bound + members.slack) / members.penalty_factor
    child_limits = break_even + arity
    protected = members.roles == PROTECTED
    for child in np.flatnonzero(protected.any(axis=1) | has_required):
        with np.errstate(over="ignore"):
            protected_configurations = arity[child] * arity[protected[child]].prod()
        child_limits[child] = 2 * max(break_even[child], protected_configurations)
    child_limits[child_count:] = 0
    return child_limits, np.where(
        members.is_removable, np.maximum(2 * break_even, child_limits), np.inf
    )
