"""Independent components of a problem: no cycle of candidate arcs passes through two."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from distbn.arrays import Bools, Ints
from distbn.compiled.kernel import kernel
from distbn.model.families import Families
from distbn.search.bitset import FamilyBitset, pack_indices, unpack_indices


@dataclass(frozen=True, eq=False)
class Component:
    """Some of the problem's variables and families. Within a component, both are indexed from 0.

    `name` is () for the whole problem, and a split appends each new component's index to it.
    """

    name: tuple[int, ...]
    variables: Ints
    bitset: FamilyBitset

    @cached_property
    def family_indices(self) -> Ints:
        return unpack_indices(self.bitset)

    def __reduce__(self) -> tuple[type[Component], tuple[object, ...]]:
        # Every task carries its component, and `family_indices` is 64 times the bitset's size.
        return Component, (self.name, self.variables, self.bitset)


def create_root_component(families: Families) -> Component:
    return Component(
        (), np.arange(families.variable_count), pack_indices(np.arange(families.family_count))
    )


def list_family_indices(families: Families, variables: Ints) -> Ints:
    return np.concatenate([np.arange(*families.offsets[v : v + 2]) for v in variables.tolist()])


def project_families(families: Families, variables: Ints, indices: Ints) -> Families:
    """Restrict the families at `indices` to `variables`; other parents are always available."""
    if len(indices) == families.family_count:
        return families
    selected = families.select_families(indices)
    renumbered = np.full(families.variable_count, -1, np.int32)
    renumbered[variables] = np.arange(len(variables))
    parents = renumbered[selected.parents]
    kept_before = np.concatenate(([0], np.cumsum(parents >= 0)))
    offsets = np.append(selected.offsets[variables], len(indices))
    child = renumbered[selected.child]
    return Families(
        offsets, child, selected.scores, kept_before[selected.starts], parents[parents >= 0]
    )


def find_strong_components(families: Families) -> list[Ints]:
    """Return the strongly connected components of the graph of candidate parents."""
    labels = _compute_component_labels(families)
    by_label = np.argsort(labels, kind="stable")
    return np.split(by_label, np.flatnonzero(np.diff(labels[by_label])) + 1)


def select_undominated_families(families: Families, variables: Ints) -> Ints:
    """List a component's families, minus those dominated by a subset within the component."""
    indices = list_family_indices(families, variables)
    projected = project_families(families, variables, indices)
    has_lost_parents = np.diff(projected.starts) < np.diff(families.starts)[indices]
    return indices[mark_undominated(projected, has_lost_parents)]


@kernel
def mark_undominated(families: Families, may_dominate: Bools) -> Bools:
    offsets, _, _, starts, parents = families
    kept = np.zeros(len(may_dominate), np.bool_)
    dominators, signatures = np.zeros(len(kept), np.int64), np.zeros(len(kept), np.int64)
    marked_by = np.zeros(len(offsets), np.int64)
    for child in range(len(offsets) - 1):
        dominator_count = 0
        for family in range(offsets[child], offsets[child + 1]):
            signature = 0
            for position in range(starts[family], starts[family + 1]):
                signature |= 1 << (parents[position] & 63)
                marked_by[parents[position]] = family + 1
            dominated = False
            for index in range(dominator_count):
                if signatures[index] & ~signature == 0:
                    dominated = True
                    for position in range(starts[dominators[index]], starts[dominators[index] + 1]):
                        dominated &= marked_by[parents[position]] == family + 1
                    if dominated:
                        break
            kept[family] = not dominated
            if may_dominate[family] and not dominated:
                dominators[dominator_count], signatures[dominator_count] = family, signature
                dominator_count += 1
    return kept


@kernel
def _compute_component_labels(families: Families) -> Ints:
    """Tarjan's algorithm without recursion. A variable's candidate parents are contiguous."""
    offsets, _, _, starts, parents = families
    variable_count = len(offsets) - 1
    labels, discovery_index = np.zeros(variable_count, np.int64), np.zeros(variable_count, np.int64)
    low_link, cursor = np.zeros(variable_count, np.int64), np.zeros(variable_count, np.int64)
    path, stack = np.zeros(variable_count, np.int64), np.zeros(variable_count, np.int64)
    visited_count, stack_size = 0, 0
    for root in range(variable_count):
        path[0], depth = root, int(discovery_index[root] == 0)
        while depth:
            variable = path[depth - 1]
            if discovery_index[variable] == 0:
                visited_count += 1
                discovery_index[variable], low_link[variable], cursor[variable] = (
                    visited_count,
                    visited_count,
                    starts[offsets[variable]],
                )
                stack[stack_size] = variable
                stack_size += 1
            if cursor[variable] < starts[offsets[variable + 1]]:
                parent = parents[cursor[variable]]
                if discovery_index[parent] == 0:
                    path[depth] = parent
                    depth += 1
                    continue
                if labels[parent] == 0:
                    low_link[variable] = min(low_link[variable], low_link[parent])
                cursor[variable] += 1
                continue
            depth -= 1
            while low_link[variable] == discovery_index[variable] and labels[variable] == 0:
                stack_size -= 1
                labels[stack[stack_size]] = discovery_index[variable]
    return labels
