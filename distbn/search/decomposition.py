"""Splitting a root node into components that are solved independently."""

from dataclasses import dataclass

import numpy as np

from distbn.arrays import Ints
from distbn.model.cuts import Cut
from distbn.model.solution import compute_selection_score
from distbn.search.bitset import pack_indices
from distbn.search.components import (
    Component,
    find_strong_components,
    select_undominated_families,
)
from distbn.search.node_context import NodeContext
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.subproblem import Subproblem


class StrongComponentDecomposer:
    """Returns the strongly connected components of the candidate arcs that can hold a cycle."""

    def find_components(self, node: NodeContext) -> list[Ints] | None:
        components = [each for each in find_strong_components(node.families) if len(each) > 1]
        max_size = node.parameters.node.max_component_fraction * node.families.variable_count
        return components if max(map(len, components), default=0) <= max_size else None


@dataclass(frozen=True, slots=True)
class Split:
    """The new components with their roots, and a selection of the problem's families for them."""

    roots: list[tuple[Component, Subproblem]]
    selection: Ints


def build_split(node: NodeContext, variable_sets: list[Ints]) -> Split:
    """The incumbent's families must be active at `node`."""
    state, subproblem = node.state, node.export_subproblem()
    assert state.selection is not None
    selection = node.active_families[node.families.offsets[:-1]]
    roots, cuts = [], tuple(subproblem.cuts)
    for index, variables in enumerate(variable_sets):
        selection[variables] = state.selection[variables]
        undominated = node.active_families[select_undominated_families(node.families, variables)]
        family_indices = np.union1d(undominated, selection[variables])
        component = Component(
            (*state.component.name, index),
            state.component.variables[variables],
            pack_indices(state.component.family_indices[family_indices]),
        )
        # Each other component scores at least its part of the incumbent, so this one has at most
        # the node's entire gap.
        score = compute_selection_score(state.families, selection[variables])
        root = Subproblem(
            path=(),
            bound=score + subproblem.bound - state.score,
            cuts=_restrict_cuts(cuts, variables),
            basic_families=np.flatnonzero(np.isin(family_indices, subproblem.basic_families)),
            support_size=subproblem.support_size,
        )
        roots.append((component, root))
    return Split(roots, state.component.family_indices[selection])


def _restrict_cuts(cuts: tuple[Cut, ...], variables: Ints) -> SerializedCuts:
    new_indices = {variable: index for index, variable in enumerate(variables.tolist())}
    restricted = (cut.restrict_to_variables(new_indices) for cut in cuts)
    return SerializedCuts(tuple(cut for cut in restricted if cut is not None))
