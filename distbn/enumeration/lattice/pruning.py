"""The two passes over a batch of sets: bounds before scoring, and subset pruning after it.

`best[m, j]` belongs to the family of set m whose child is member j. It is infinite where that
family is *closed*: neither it nor any superset by ordinary parents remains to be scored.
"""

import math

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.atomic import set_if_zero
from distbn.compiled.kernel import kernel_without_refcounts
from distbn.enumeration.lattice.group import FORBIDDEN, ORDINARY, GroupMembers
from distbn.enumeration.lattice.store import BEST, NONZERO_OFFSET, PENALTY_LIMIT, READY, VALUE

# A smaller gain over a subset is rounding error.
_TIE_TOLERANCE = 1e-10


@kernel_without_refcounts
def propagate_subset_scores(
    members: GroupMembers,
    store: Floats,
    sets: SmallInts,
    entries: Ints,
    best: Floats,
    products: Floats,
    open_sets: SmallInts,
    missing: Ints,
) -> tuple[int, int]:
    """Fill `best` with the best subset scores, and close the families that cannot exceed them.

    Sets with an open family are written to `open_sets`, as variables; the others get `products[m] =
    0`. Parent sets with no stored value are written to `missing`, as `m * size + j`. Return the
    lengths of both lists.
    """
    size, open_count, missing_count = sets.shape[1], 0, 0
    for m in range(len(sets)):
        product, is_open = 1.0, False
        for j in range(size):
            product *= members.arity[np.uint32(sets[m, j])]
        for j in range(size):
            child, best_score = np.uint32(sets[m, j]), math.inf
            penalty = members.penalty_factor[child] * product
            if size <= members.max_sizes[child] and not (
                members.uses_set_values
                and penalty >= store[np.uint64(entries[m, j] + PENALTY_LIMIT)]
            ):
                best_score = -math.inf
                if members.has_roles:
                    for k in range(size):
                        role = members.roles[child, sets[m, k]]
                        if role == FORBIDDEN:
                            best_score = math.inf
                            break
                        if role == ORDINARY and k != j:
                            best_score = max(best_score, store[entries[m, k] + BEST + j - (k < j)])
                else:
                    for k in range(j):
                        best_score = max(best_score, store[np.uint64(entries[m, k] + BEST + j - 1)])
                    for k in range(j + 1, size):
                        best_score = max(best_score, store[np.uint64(entries[m, k] + BEST + j)])
                if best_score - members.slack >= members.upper_bound[child] - penalty:
                    best_score = math.inf
            best[m, j] = best_score
            if best_score < math.inf:
                is_open = True
                if members.uses_set_values and store[np.uint64(entries[m, j] + VALUE)] == 0:
                    missing[missing_count] = m * size + j
                    missing_count += 1
        products[m] = product if is_open else 0.0
        if is_open:
            for j in range(size):
                open_sets[open_count, j] = members.variables[np.uint32(sets[m, j])]
            open_count += 1
    return open_count, missing_count


@kernel_without_refcounts
def score_and_prune(
    members: GroupMembers,
    store: Floats,
    sets: SmallInts,
    entries: Ints,
    best: Floats,
    products: Floats,
    values: Floats,
    cell_counts: Ints,
    store_entries: bool,
    kept_indices: Ints,
    scores: Floats,
) -> tuple[int, int, int]:
    """Score the open families from `values`, and fill their store entries if `store_entries`.

    Undominated families are written to `kept_indices`, as `m * size + j`, and to `scores`. Return
    their number, the number of families whose supersets are open, and the number of degenerate
    families.
    """
    size, slack = sets.shape[1], members.slack
    kept_count = open_count = degenerate_count = 0
    for m in range(len(sets)):
        value, penalty_limit = 0.0, math.inf
        if products[m] > 0:
            value, cell_count = values[m], cell_counts[m]
            for j in range(size):
                best_score, child = best[m, j], np.uint32(sets[m, j])
                if best_score == math.inf:
                    continue
                score = value
                penalty_factor = members.penalty_factor[child]
                penalty = penalty_factor * products[m] if penalty_factor else 0.0
                if members.uses_set_values:
                    fit = value - store[np.uint64(entries[m, j] + VALUE)]
                    score = fit - penalty
                    if store_entries and members.is_removable[child]:
                        # As a parent, this member gains at most `upper_bound - fit` of its family.
                        arity, gain = members.arity[child], members.upper_bound[child] - fit
                        penalty_limit = min(penalty_limit, (slack + gain) * arity / (arity - 1))
                if not math.isfinite(score):
                    degenerate_count += 1
                    best_score = math.inf if members.is_degeneracy_monotone else best_score
                elif score + slack > best_score + _TIE_TOLERANCE:
                    kept_indices[kept_count], scores[kept_count] = m * size + j, score
                    kept_count += 1
                    best_score = max(best_score, score)
                # One more parent at least doubles the penalty.
                upper_bound = members.upper_bound[child]
                if cell_count:
                    upper_bound = min(upper_bound, -cell_count * members.log_arity[child])
                if best_score - slack >= upper_bound - 2 * penalty:
                    best_score = math.inf
                open_count += best_score < math.inf and size < members.max_sizes[child]
                best[m, j] = best_score
        if store_entries:
            entry = entries[m, size]
            for j in range(size):
                store[entry + BEST + j] = best[m, j]
                if members.uses_set_values:
                    penalty_limit = min(penalty_limit, store[entries[m, j] + PENALTY_LIMIT])
            if products[m] > 0:
                store[entry + VALUE] = value + NONZERO_OFFSET
            store[entry + PENALTY_LIMIT] = penalty_limit
            set_if_zero(store, entry + READY, 1.0)
    return kept_count, open_count, degenerate_count
