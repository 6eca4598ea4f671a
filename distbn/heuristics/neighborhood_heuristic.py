"""Large neighborhood search: solves a few related variables exactly, with all others fixed."""

from collections.abc import Iterator

import numpy as np

from distbn.arrays import Bools, Ints
from distbn.exact.order_graph.layered_search import LayeredSearch
from distbn.exact.order_graph.layers import StateExpander
from distbn.exact.order_graph.pattern_database import build_pattern_database
from distbn.model.families import Families
from distbn.model.solution import compute_selection_score
from distbn.options.parameters.parameters import Parameters
from distbn.options.parameters.plugins import PrimalParameters
from distbn.relaxation.dual import compute_trivial_dual
from distbn.search.component_state import ComponentState
from distbn.search.components import list_family_indices, project_families

_MIN_IMPROVEMENT = 1e-7


class NeighborhoodHeuristic:
    def estimate_effort(self, state: ComponentState, effort_limit: int) -> int:
        parameters = state.parameters.primal
        return effort_limit // parameters.neighborhood_interval * parameters.neighborhood_effort

    def find_solutions(self, state: ComponentState, effort_limit: int) -> Iterator[Ints]:
        generator = np.random.default_rng(state.random)
        state.random += np.uint64(1)
        for _ in range(effort_limit // state.parameters.primal.neighborhood_interval):
            if state.selection is None:
                return
            selection = solve_neighborhood(
                state.families, state.selection, generator, state.parameters
            )
            if selection is not None:
                yield selection


def solve_neighborhood(
    families: Families, selection: Ints, generator: np.random.Generator, parameters: Parameters
) -> Ints | None:
    """Return a better acyclic selection, if the neighborhood of a random variable has one."""
    variables = _select_neighborhood(families, generator, parameters.primal)
    is_inside = np.zeros(families.variable_count, np.bool_)
    is_inside[variables] = True
    # A parent that descends from the neighborhood could close a cycle through fixed variables.
    is_forbidden = _mark_descendants(families.select_families(selection), is_inside) & ~is_inside
    indices = list_family_indices(families, variables)
    candidates = families.select_families(indices)
    forbidden_counts = np.concatenate(([0], np.cumsum(is_forbidden[candidates.parents])))
    indices = indices[np.diff(forbidden_counts[candidates.starts]) == 0]
    if len(np.unique(families.child[indices])) < len(variables):
        return None
    projected, order_graph = project_families(families, variables, indices), parameters.order_graph
    dual = compute_trivial_dual(projected)
    database, _ = build_pattern_database(projected, dual, len(variables), order_graph)
    expander = StateExpander(projected, database, order_graph)
    search = LayeredSearch(projected, order_graph)
    threshold = compute_selection_score(families, selection[variables]) + _MIN_IMPROVEMENT
    while not search.is_finished:
        states = search.pop_states(1 << len(variables))
        for successors in expander.generate_successors(states, threshold):
            search.add_successors(successors)
        search.advance_layer()
    if search.selection is None:
        return None
    improved = selection.copy()
    improved[variables] = indices[search.selection]
    return improved


def _select_neighborhood(
    families: Families, generator: np.random.Generator, parameters: PrimalParameters
) -> Ints:
    """Grow breadth-first from a random variable, through the parents in the best families."""
    members = [int(generator.integers(families.variable_count))]
    for member in members:
        first, last = families.offsets[member : member + 2]
        last = min(last, first + parameters.neighborhood_families_per_variable)
        parents = families.parents[families.starts[first] : families.starts[last]]
        for parent in generator.permutation(parents).tolist():
            if parent not in members and len(members) < parameters.neighborhood_size:
                members.append(parent)
    return np.sort(members)


def _mark_descendants(dag: Families, is_source: Bools) -> Bools:
    arc_children = np.repeat(dag.child, np.diff(dag.starts))
    is_reached = is_source.copy()
    while (is_new := is_reached[dag.parents] & ~is_reached[arc_children]).any():
        is_reached[arc_children[is_new]] = True
    return is_reached
