"""The covering LP that tests whether a point on a few variables is a convex combination of DAGs.

The point is a list of entries: a member's position, a mask of its parents, and a weight. The LP
covers these weights with acyclic selections of entries, minimizing the total weight of the
selections. If the optimum exceeds 1, the multipliers of the entries form an inequality that the
point violates.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import inlined, subroutine

_TOLERANCE = 1e-7


class LocalEntries(NamedTuple):
    """The entries of member i are `offsets[i]:offsets[i + 1]`."""

    offsets: Ints
    masks: Ints
    weights: Floats


class PricingWorkspace(NamedTuple):
    """Arrays reused by the pricing search. `counters` holds its call count and its effort."""

    stamps: Ints
    losses: Floats
    stack: Ints
    stack_losses: Floats
    orders: Ints
    counters: Ints


def create_pricing_workspace(member_count: int) -> PricingWorkspace:
    return PricingWorkspace(
        np.zeros(1 << member_count, np.int64),
        np.zeros(1 << member_count),
        np.zeros((member_count * member_count + 1, 2), np.int64),
        np.zeros(member_count * member_count + 1),
        np.zeros((2, member_count), np.int64),
        np.zeros(2, np.int64),
    )


@subroutine
def solve_covering_lp(
    entries: LocalEntries,
    workspace: PricingWorkspace,
    objective_limit: float,
    extra_state_count: int,
) -> tuple[float, Floats]:
    """Return the minimum objective and the multipliers, stopping early at `objective_limit`.

    This is a revised primal simplex method whose initial basis has one column per entry. The basis
    inverse is stored transposed, so that a column's direction is a sum of contiguous rows.
    """
    entry_count = len(entries.masks)
    inverse = np.zeros((entry_count, entry_count))
    basic_values = np.zeros(entry_count)
    multipliers = np.zeros(entry_count)
    direction = np.zeros(entry_count)
    sorted_entries = LocalEntries(
        entries.offsets.copy(), entries.masks.copy(), entries.weights.copy()
    )
    column = entries.offsets.copy()
    objective = 0.0
    for entry in range(entry_count):
        inverse[entry, entry], multipliers[entry] = 1.0, 1.0
        # Distinct perturbations break the ties that would stall the simplex method.
        basic_values[entry] = entries.weights[entry] + 1e-7 * (1 + entry * 37 % 101) / 101
        objective += basic_values[entry]
    for _ in range(20 * entry_count):
        if objective <= objective_limit:
            break
        min_entry = 0
        for entry in range(entry_count):
            direction[entry] = 0.0
            if multipliers[entry] < multipliers[min_entry]:
                min_entry = entry
        if multipliers[min_entry] < -_TOLERANCE:
            improvement = -multipliers[min_entry]
            for row in range(entry_count):
                direction[row] = -inverse[min_entry, row]
        else:
            _sort_by_multiplier(entries, multipliers, sorted_entries)
            if not _find_improving_order(sorted_entries, workspace, extra_state_count):
                break
            improvement = -1.0
            for slot in range(_select_entries(entries, multipliers, workspace.orders[1], column)):
                improvement += multipliers[column[slot]]
                for row in range(entry_count):
                    direction[row] += inverse[column[slot], row]
        objective -= improvement * _apply_pivot(
            inverse, basic_values, multipliers, direction, improvement
        )
        workspace.counters[1] += 200 + entry_count * entry_count // 6
    return objective, multipliers


@inlined
def _apply_pivot(
    inverse: Floats,
    basic_values: Floats,
    multipliers: Floats,
    direction: Floats,
    improvement: float,
) -> float:
    entry_count = len(basic_values)
    leaving_row, step = 0, np.inf
    for row in range(entry_count):
        if direction[row] > _TOLERANCE and basic_values[row] < step * direction[row]:
            leaving_row, step = row, basic_values[row] / direction[row]
    pivot = direction[leaving_row]
    direction[leaving_row] -= 1.0
    for entry in range(entry_count):
        basic_values[entry] = max(0.0, basic_values[entry] - step * direction[entry])
        factor = inverse[entry, leaving_row] / pivot
        if abs(factor) > 1e-12:
            multipliers[entry] -= improvement * factor
            for row in range(entry_count):
                inverse[entry, row] -= factor * direction[row]
    basic_values[leaving_row] = step
    return step


@inlined
def _sort_by_multiplier(
    entries: LocalEntries, multipliers: Floats, sorted_entries: LocalEntries
) -> None:
    """Fill `sorted_entries` with each member's entries of positive multiplier, largest first."""
    offsets, masks, values = sorted_entries
    entry_count = 0
    for member in range(len(offsets) - 1):
        for entry in range(entries.offsets[member], entries.offsets[member + 1]):
            if multipliers[entry] > _TOLERANCE:
                slot = entry_count
                while slot > offsets[member] and values[slot - 1] < multipliers[entry]:
                    masks[slot], values[slot] = masks[slot - 1], values[slot - 1]
                    slot -= 1
                masks[slot], values[slot] = entries.masks[entry], multipliers[entry]
                entry_count += 1
        offsets[member + 1] = entry_count


@inlined
def _find_improving_order(
    sorted_entries: LocalEntries, workspace: PricingWorkspace, extra_state_count: int
) -> bool:
    """Search for an order whose multipliers sum to more than 1; store it in `workspace.orders[1]`.

    The search is depth-first over the sets of members placed first, and ends `extra_state_count`
    states after its first success. Placing a member before a parent of its best entry incurs a
    loss. A member whose best entry has no unplaced parent is placed immediately.
    """
    offsets, masks, values = sorted_entries
    stamps, losses, stack, stack_losses, orders, counters = workspace
    member_count = len(offsets) - 1
    full_mask = (1 << member_count) - 1
    max_loss = -1.0 - 10 * _TOLERANCE
    for member in range(member_count):
        max_loss += values[offsets[member]] if offsets[member] < offsets[member + 1] else 0.0
    counters[0] += 1
    stack[0, 0], stack[0, 1], stack_losses[0] = 0, -1, 0.0
    stack_size, visited_count, visit_limit = 1, 0, -1
    while stack_size and visited_count != visit_limit:
        stack_size -= 1
        placed = stack[stack_size, 0]
        last_member = stack[stack_size, 1]
        loss = stack_losses[stack_size]
        if loss >= max_loss:
            continue
        visited_count += 1
        if last_member >= 0:
            orders[0, popcount(placed) - 1] = last_member
        previous_placed = -1
        while placed != previous_placed:
            previous_placed, unplaced = placed, full_mask & ~placed
            while unplaced:
                member = count_trailing_zeros(unplaced)
                unplaced &= unplaced - 1
                first = offsets[member]
                if first == offsets[member + 1] or masks[first] & ~placed == 0:
                    orders[0, popcount(placed)] = member
                    placed |= 1 << member
        if placed == full_mask:
            max_loss = loss - _TOLERANCE
            visit_limit = visited_count + extra_state_count if visit_limit < 0 else visit_limit
            for position in range(member_count):
                orders[1, position] = orders[0, position]
            continue
        if stamps[placed] == counters[0] and losses[placed] <= loss + _TOLERANCE:
            continue
        stamps[placed], losses[placed] = counters[0], loss
        first_pushed, unplaced = stack_size, full_mask & ~placed
        while unplaced:
            member = count_trailing_zeros(unplaced)
            unplaced &= unplaced - 1
            new_loss = loss + values[offsets[member]]
            for entry in range(offsets[member] + 1, offsets[member + 1]):
                if masks[entry] & ~placed == 0:
                    new_loss -= values[entry]
                    break
            if new_loss < max_loss:
                slot = stack_size
                while slot > first_pushed and stack_losses[slot - 1] < new_loss:
                    stack[slot, 0], stack[slot, 1] = stack[slot - 1, 0], stack[slot - 1, 1]
                    stack_losses[slot] = stack_losses[slot - 1]
                    slot -= 1
                stack[slot, 0], stack[slot, 1] = placed | 1 << member, member
                stack_losses[slot] = new_loss
                stack_size += 1
    counters[1] += 10 * member_count * visited_count
    return visit_limit >= 0


@inlined
def _select_entries(entries: LocalEntries, multipliers: Floats, order: Ints, column: Ints) -> int:
    """Write to `column` each member's best entry under `order`, if any; return their count."""
    offsets, masks, _ = entries
    placed, entry_count = 0, 0
    for member in order[: len(offsets) - 1]:
        best_entry = -1
        for entry in range(offsets[member], offsets[member + 1]):
            if masks[entry] & ~placed == 0 and (
                best_entry < 0 or multipliers[entry] > multipliers[best_entry]
            ):
                best_entry = entry
        if best_entry >= 0:
            column[entry_count] = best_entry
            entry_count += 1
        placed |= 1 << member
    return entry_count
