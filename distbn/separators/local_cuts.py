"""Exact separation from the convex hull of the DAGs on a small set of variables, the *support*."""

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.bits import popcount
from distbn.compiled.kernel import kernel, subroutine
from distbn.model.families import Families
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.cuts.local import LocalCut
from distbn.relaxation.member_masks import build_member_bits, compute_parent_mask
from distbn.separators.lifting import lift_entries
from distbn.separators.local_cut_lp import (
    LocalEntries,
    PricingWorkspace,
    create_pricing_workspace,
    solve_covering_lp,
)


def separate_local_cuts(
    families: Families,
    point: Families,
    supports: list[tuple[int, ...]],
    effort_limit: float,
    parameters: SeparationParameters,
) -> tuple[list[LocalCut], int]:
    """Separate `point` on each of `supports` in turn; return the cuts and the effort.

    Separation stops once the effort exceeds `effort_limit` and at least one cut has been found.
    """
    workspace = create_pricing_workspace(max(map(len, supports), default=0))
    cuts: list[LocalCut] = []
    for support in supports:
        members, entries = _separate_support(
            point,
            np.array(support),
            workspace,
            1.0 + parameters.min_local_violation,
            parameters.max_local_entries,
            parameters.max_local_denominator,
            parameters.extra_pricing_states,
        )
        workspace.counters[1] += 15_000
        if len(members):
            lifted_entries, rhs = lift_entries(
                families, members, entries, int(workspace.counters[0])
            )
            cuts.append(
                LocalCut(tuple(members.tolist()), lifted_entries.astype("<i4").tobytes(), rhs)
            )
            workspace.counters[1] += 30_000 + (len(members) * 20 << len(members))
        if cuts and workspace.counters[1] > effort_limit:
            break
    return cuts, int(workspace.counters[1])


@subroutine
def _project_point(point: Families, members: Ints, max_entries: int) -> LocalEntries:
    """Intersect each parent set with `members`, and sum the weights of equal intersections."""
    offsets, _, weights, starts, parents = point
    bits = build_member_bits(point, members)
    entry_offsets = np.zeros(len(members) + 1, np.int64)
    masks, entry_weights = np.zeros(max_entries, np.int64), np.zeros(max_entries)
    entry_count = 0
    for position in range(len(members)):
        capacity = max_entries - 3 * (len(members) - 1 - position)
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            mask = compute_parent_mask(starts, parents, family, bits)
            entry = entry_offsets[position]
            while entry < entry_count and masks[entry] != mask:
                entry += 1
            if mask and entry < capacity:
                masks[entry] = mask
                entry_weights[entry] += weights[family]
                entry_count = max(entry_count, entry + 1)
        entry_offsets[position + 1] = entry_count
    return LocalEntries(entry_offsets, masks[:entry_count], entry_weights[:entry_count])


@subroutine
def _compute_integer_scale(multipliers: Floats, max_denominator: int) -> int:
    """Return the least factor that makes all `multipliers` integers, else one for rounding."""
    for scale in range(1, max_denominator):
        max_error = 0.0
        for multiplier in multipliers:
            max_error = max(max_error, abs(multiplier * scale - np.rint(multiplier * scale)))
        if max_error < 1e-3:
            return scale
    return 8 * max_denominator


@kernel
def _separate_support(
    point: Families,
    members: Ints,
    workspace: PricingWorkspace,
    objective_limit: float,
    max_entries: int,
    max_denominator: int,
    extra_state_count: int,
) -> tuple[Ints, SmallInts]:
    """Return the members and entries of a violated inequality, or no members if none is found."""
    projected = _project_point(point, members, max_entries)
    offsets, masks, _ = projected
    objective, multipliers = solve_covering_lp(
        projected, workspace, objective_limit, extra_state_count
    )
    entries = np.zeros((len(masks), 3), np.int32)
    cut_members = members.copy()
    if objective <= objective_limit:
        return cut_members[:0], entries[:0]
    scale = _compute_integer_scale(multipliers, max_denominator)
    member_mask = 0
    for position in range(len(members)):
        for entry in range(offsets[position], offsets[position + 1]):
            if multipliers[entry] * scale > 0.5:
                member_mask |= 1 << position
    member_count, entry_count = 0, 0
    for position in range(len(members)):
        if member_mask >> position & 1:
            for entry in range(offsets[position], offsets[position + 1]):
                # A parent with no positive multiplier can always be placed first, so it is omitted.
                for parent in range(len(members)):
                    if (masks[entry] & member_mask) >> parent & 1:
                        entries[entry_count, 1] |= 1 << popcount(member_mask & ((1 << parent) - 1))
                entries[entry_count, 0] = member_count
                entries[entry_count, 2] = max(0.0, np.rint(multipliers[entry] * scale))
                entry_count += 1
            cut_members[member_count] = members[position]
            member_count += 1
    return cut_members[: member_count if member_count > 1 else 0], entries[:entry_count]
