"""Reliability branching on arcs: strong branching, until an arc's pseudo-costs are reliable."""

from dataclasses import dataclass

import numpy as np

from distbn.arrays import Floats
from distbn.model.families import Families
from distbn.relaxation.point import build_weighted_arcs
from distbn.relaxation.relaxation import Relaxation
from distbn.search.component_state import ComponentState
from distbn.search.lp_warm_start import build_relaxation
from distbn.search.node_context import NodeContext
from distbn.search.plugins import Branch
from distbn.search.pseudo_costs import create_pseudo_costs
from distbn.search.subproblem import Decision, Subproblem
from distbn.search.subtasks import Steps, run_subtasks

type Arc = tuple[int, int]

_INTEGRALITY_TOLERANCE = 1e-4


class ReliabilityBranching:
    def select_branch(self, node: NodeContext) -> Steps[Branch | None]:
        relaxation, parameters = node.relaxation, node.parameters.branching
        assert relaxation is not None
        arcs, excluded_weights = _find_fractional_arcs(relaxation.point)
        if not arcs:
            return None
        gap = max(relaxation.objective - node.state.cutoff, 1e-9)
        unit_drops, trial_counts = node.pseudo_costs.estimate_drops(_list_decisions(arcs))
        drops = unit_drops.reshape(-1, 2) * excluded_weights
        max_count = parameters.max_trial_count
        max_count += node.state.idle_worker_count // parameters.idle_workers_per_trial
        ranked = np.argsort(-_compute_branching_scores(drops, gap), kind="stable")[: 2 * max_count]
        is_reliable = trial_counts[2 * ranked] >= parameters.min_reliable_trials
        tried = ranked[~is_reliable][:max_count]
        decisions = _list_decisions([arcs[index] for index in tried.tolist()])
        measured_drops = yield from _run_trials(node, relaxation, decisions)
        drops[tried] = measured_drops.clip(0.0, gap).reshape(-1, 2)
        candidates = np.concatenate((ranked[is_reliable], tried))
        best_index = candidates[np.argmax(_compute_branching_scores(drops[candidates], gap))]
        parent, child = arcs[best_index]
        tried_drops = (drops[tried] / excluded_weights[tried]).ravel()
        return Branch(parent, child, create_pseudo_costs(decisions, tried_drops))


@dataclass(frozen=True, slots=True)
class StrongBranchingSubtask:
    """Measures how far the objective of a node's LP drops under each of `decisions`."""

    subproblem: Subproblem
    decisions: list[Decision]

    def run(self, state: ComponentState) -> list[float]:
        active_families = self.subproblem.get_active_families(state.families.family_count)
        families = state.select_families(active_families)
        relaxation = build_relaxation(state, families, active_families, self.subproblem)
        relaxation.solve()
        drops = _compute_objective_drops(state, relaxation, self.decisions)
        state.statistics.lp_solve_count += relaxation.solve_count
        state.statistics.lp_iteration_count += relaxation.iteration_count
        return drops


def _run_trials(
    node: NodeContext, relaxation: Relaxation, decisions: list[Decision]
) -> Steps[Floats]:
    subtask_count = min(node.state.idle_worker_count + 1, len(decisions) // 2)
    if subtask_count <= 1:
        return np.array(_compute_objective_drops(node.state, relaxation, decisions))
    subproblem = node.export_subproblem()
    subtasks = [
        StrongBranchingSubtask(subproblem, decisions[index::subtask_count])
        for index in range(subtask_count)
    ]
    drops = np.zeros(len(decisions))
    for index, result in enumerate((yield from run_subtasks(node.state, subtasks))):
        drops[index::subtask_count] = result
    return drops


def _compute_objective_drops(
    state: ComponentState, relaxation: Relaxation, decisions: list[Decision]
) -> list[float]:
    masks = [decision.compute_exclusion_mask(relaxation.families) for decision in decisions]
    max_iterations = state.parameters.branching.max_trial_iterations
    objectives = relaxation.estimate_objectives_without(masks, max_iterations)
    return [relaxation.objective - objective for objective in objectives]


def _list_decisions(arcs: list[Arc]) -> list[Decision]:
    return [Decision(*arc, is_present) for arc in arcs for is_present in (False, True)]


def _compute_branching_scores(drops: Floats, gap: float) -> Floats:
    """The product rule. The offset ranks arcs that have no drop in one branch."""
    return np.prod(drops + 1e-4 * gap, axis=1)


def _find_fractional_arcs(point: Families) -> tuple[list[Arc], Floats]:
    """List them, with the LP weights that their absence and their presence would exclude."""
    arcs = build_weighted_arcs(point)
    weights = arcs.incoming_weights
    children = np.repeat(np.arange(point.variable_count), np.diff(arcs.starts))
    totals = np.bincount(point.child, point.scores, point.variable_count)[children]
    indices = np.flatnonzero(
        (weights > _INTEGRALITY_TOLERANCE) & (weights < totals - _INTEGRALITY_TOLERANCE)
    )
    pairs = list(zip(arcs.neighbors[indices].tolist(), children[indices].tolist(), strict=True))
    return pairs, np.stack((weights[indices], 1 - weights[indices]), axis=1)
