"""Ranks equivalence classes by the score of their best member.

This is the K-best partitioning of Lawler (1972). Each partition excludes an entire class, so the
work does not depend on the number of DAGs in a class. Every region is a subset of the families.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from distbn.analysis.solves.family_arrays import (
    build_arc_matrix,
    compute_minimum_by_child,
    mark_families_without_arc,
)
from distbn.analysis.solves.ranking import Ranking, RankingLimits
from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.solve_batch import BatchInput
from distbn.arrays import Bools, Ints
from distbn.constraints.family_filters import count_marked_parents
from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph, essential_graph
from distbn.graphs.variable_index import VariableIndex
from distbn.model.families import Families


class _Region(NamedTuple):
    """A subset of the families. `is_free` marks the variables that it does not restrict."""

    list_families: Callable[[], Ints]
    is_free: Bools


class ClassRanking(Ranking[EssentialGraph]):
    """`targets` are the intervention targets, as for `essential_graph`."""

    def __init__(
        self,
        batch_input: BatchInput,
        limits: RankingLimits,
        variables: tuple[str, ...],
        targets: Sequence[Sequence[str]] = (),
    ) -> None:
        super().__init__(batch_input, limits)
        self._variables, self._targets = variables, targets
        self._regions: WeakKeyDictionary[RestrictedSolve, _Region] = WeakKeyDictionary()
        for selection in batch_input.known_selections:
            self.submit_selection(selection)
        self._submit_neighbors(self.incumbent)
        root_region = _Region(
            partial(np.arange, self.shared.families.family_count), np.ones(len(variables), np.bool_)
        )
        root = self._create_solve(root_region, self.incumbent, batch_input.upper_bound)
        self.solves.append(root)
        root.submit_selection(self.incumbent)
        self._process_solve(root)

    def build_cpdag(self, selection: Ints) -> EssentialGraph:
        dag = Dag(self._variables, self.shared.families.get_parent_sets(selection))
        return essential_graph(dag, self._targets)

    def _compute_keys(self, selection: Ints) -> list[EssentialGraph]:
        return [self.build_cpdag(selection)]

    def _submit_neighbors(self, selection: Ints) -> None:
        """Submit the best DAGs that differ in one family: an early cutoff shrinks every solve."""
        families, constraint = self.shared.families, self.shared.constraint
        losses = families.scores[selection][families.child] - families.scores
        descendant_counts = count_marked_parents(
            families, _compute_reachability(families, selection)
        )
        candidates = np.setdiff1d(np.flatnonzero(descendant_counts == 0), selection)
        max_count = self.shared.parameters.analysis.neighbors_per_class * self.limits.count
        for index in candidates[np.argsort(losses[candidates], kind="stable")][:max_count]:
            neighbor = selection.copy()
            neighbor[families.child[index]] = index
            if constraint is None or constraint.is_satisfied_by(families.get_parent_sets(neighbor)):
                self.submit_selection(neighbor)

    def _create_solve(self, region: _Region, start: Ints, bound: float) -> RestrictedSolve:
        is_undominated, child = self._is_undominated, self.shared.families.child

        def list_families() -> Ints:
            """The optimum of a region needs no dominated family for a free variable."""
            indices = region.list_families()
            return indices[is_undominated[indices] | ~region.is_free[child[indices]]]

        solve = RestrictedSolve(self._relaxation, list_families, start, bound)
        self._regions[solve] = region
        return solve

    def _create_successors(
        self, solve: RestrictedSolve, optimum: Ints
    ) -> Iterator[RestrictedSolve]:
        """A DAG of another class has an inconsistent family, or lacks an undirected edge."""
        relaxation, families, region = self._relaxation, self.shared.families, self._regions[solve]
        _, indices = relaxation.restrict_to_families(region.list_families(), self.cutoff)
        cpdag = self.build_cpdag(optimum)
        is_consistent = _mark_consistent_families(families.select_families(indices), cpdag)
        # Variables that are costly to change come first, so that the best regions have them fixed.
        change_costs = compute_minimum_by_child(
            families, indices[~is_consistent], relaxation.dual.reduced_costs
        )
        order = np.argsort(-change_costs, kind="stable")
        variable_ranks = np.argsort(order)
        family_ranks = variable_ranks[families.child[indices]]

        def list_first_inconsistent_at(rank: int) -> Ints:
            return indices[(family_ranks > rank) | (is_consistent == (family_ranks < rank))]

        def list_consistent_without_edge(first: int, second: int) -> Ints:
            consistent_indices = indices[is_consistent]
            consistent = families.select_families(consistent_indices)
            return consistent_indices[mark_families_without_arc(consistent, first, second, False)]

        for rank in np.flatnonzero(change_costs[order] < np.inf).tolist():
            is_free = region.is_free & (variable_ranks > rank)
            successor = _Region(partial(list_first_inconsistent_at, rank), is_free)
            yield self._create_solve(successor, optimum, solve.score)
        variable_index = VariableIndex(self._variables)
        for edge in cpdag.undirected:
            successor = _Region(
                partial(list_consistent_without_edge, *(variable_index[name] for name in edge)),
                np.zeros_like(region.is_free),
            )
            yield self._create_solve(successor, optimum, solve.score)


def _mark_consistent_families(families: Families, cpdag: EssentialGraph) -> Bools:
    """Mark the parent sets made of all compelled parents and a clique of undirected neighbors."""
    indices = VariableIndex(cpdag.variables)
    is_compelled, is_undirected = np.zeros((2, len(indices), len(indices)), np.bool_)
    for tail, head in cpdag.directed:
        is_compelled[indices[head], indices[tail]] = True
    for first, second in cpdag.undirected:
        is_undirected[indices[first], indices[second]] = True
    is_undirected |= is_undirected.T
    compelled_counts = count_marked_parents(families, is_compelled)
    neighbor_counts = count_marked_parents(families, is_undirected)
    is_consistent = compelled_counts == is_compelled.sum(axis=1)[families.child]
    is_consistent &= compelled_counts + neighbor_counts == np.diff(families.starts)
    for index in np.flatnonzero(is_consistent & (neighbor_counts > 1)).tolist():
        child = families.child[index]
        neighbors = [p for p in families.get_parents(index) if is_undirected[child, p]]
        is_consistent[index] = all(is_undirected[p] for p in itertools.combinations(neighbors, 2))
    return is_consistent


def _compute_reachability(families: Families, selection: Ints) -> Bools:
    """Return a matrix whose entry `[v, w]` is whether the DAG has a path from v to w."""
    is_reachable = build_arc_matrix(families, selection).T.copy()
    for middle in range(len(is_reachable)):
        is_reachable[is_reachable[:, middle]] |= is_reachable[middle]
    return is_reachable
