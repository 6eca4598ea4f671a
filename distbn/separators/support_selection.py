"""Selection of supports: small sets of variables on which a local cut is likely to exist."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.compiled.kernel import kernel
from distbn.compiled.random import draw_uniform
from distbn.model.families import Families
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.dual import Dual
from distbn.relaxation.point import WeightedArcs, build_weighted_arcs


class CutHypergraph(NamedTuple):
    """A hypergraph on the variables, with one weighted edge per small cut of the dual.

    Edge e has the members `members[starts[e]:starts[e + 1]]`, and variable v is in the edges
    `incident_edges[incidence_starts[v]:incidence_starts[v + 1]]`.
    """

    starts: Ints
    members: Ints
    incidence_starts: Ints
    incident_edges: Ints
    weights: Floats


def select_cut_supports(
    point: Families, dual: Dual, support_size: int, random: Words, parameters: SeparationParameters
) -> list[tuple[int, ...]]:
    """Grow supports from fractional variables, alternately along `dual`'s cuts and `point`'s arcs.

    Where several tight cuts overlap on fractional variables, each is satisfied, but an inequality
    on their union may be violated.
    """
    fractionality = 1.0 - np.add.reduceat(np.append(point.scores**2, 0.0), point.offsets[:-1])
    seeds = np.flatnonzero(fractionality > 1e-4)
    sort_keys = np.random.default_rng(random).exponential(size=len(seeds)) / fractionality[seeds]
    seeds = seeds[np.argsort(sort_keys)]
    by_arcs = _grow_along_arcs(
        build_weighted_arcs(point),
        fractionality,
        seeds,
        support_size,
        random,
        parameters.support_arc_noise,
    )
    by_cuts = _grow_along_cuts(
        _build_hypergraph(dual, fractionality, support_size),
        seeds,
        support_size,
        random,
        parameters.support_cut_decay,
    )
    interleaved = np.stack((by_cuts, by_arcs), axis=1).reshape(-1, support_size)
    supports = (tuple(v for v in row if v >= 0) for row in np.sort(interleaved, axis=1).tolist())
    return [members for members in dict.fromkeys(supports) if len(members) > 2]


def _build_hypergraph(dual: Dual, fractionality: Floats, support_size: int) -> CutHypergraph:
    edges = [
        (cut.members, multiplier * scale)
        for cut, multiplier in zip(dual.cuts, dual.multipliers.tolist(), strict=True)
        if (scale := cut.multiplier_scale) is not None and len(cut.members) <= support_size
    ]
    sizes = np.array([len(members) for members, _ in edges], np.int64)
    members = np.array([member for members, _ in edges for member in members], np.int64)
    edge_indices = np.repeat(np.arange(len(edges)), sizes)
    by_variable = np.argsort(members, kind="stable")
    mean_fractionality = np.bincount(edge_indices, fractionality[members], len(edges)) / sizes
    return CutHypergraph(
        np.concatenate(([0], np.cumsum(sizes))),
        members,
        np.searchsorted(members[by_variable], np.arange(len(fractionality) + 1)),
        edge_indices[by_variable],
        np.array([weight for _, weight in edges], np.float64) ** 0.5 * (mean_fractionality + 0.01),
    )


@kernel
def _grow_along_cuts(
    hypergraph: CutHypergraph, seeds: Ints, support_size: int, random: Words, decay: float
) -> Ints:
    """Greedily add the variable that most increases the total value of the edges.

    An edge's value is its weight, multiplied by `decay` for each member outside the support. Each
    row of the result is a support, padded with -1.
    """
    starts, members, incidence_starts, incident_edges, weights = hypergraph
    variable_count = len(incidence_starts) - 1
    supports = np.empty((len(seeds), support_size), np.int64)
    priorities, edge_values = np.zeros(variable_count), np.zeros(len(weights))
    frontier = np.zeros(variable_count, np.int64)
    seen_stamps = np.zeros(variable_count, np.int64)
    member_stamps = np.zeros(variable_count, np.int64)
    edge_stamps = np.zeros(len(weights), np.int64)
    growth = 1 / decay - 1
    for index in range(len(seeds)):
        next_member, frontier_size = seeds[index], 0
        for position in range(support_size):
            supports[index, position] = next_member
            if next_member < 0:
                continue
            member_stamps[next_member] = index + 1
            for edge in incident_edges[
                incidence_starts[next_member] : incidence_starts[next_member + 1]
            ]:
                if edge_stamps[edge] == index + 1:
                    gain = edge_values[edge] * growth
                else:
                    edge_stamps[edge], edge_values[edge] = index + 1, 0.0
                    gain = weights[edge] * decay ** (starts[edge + 1] - starts[edge])
                    gain *= (1.0 + draw_uniform(random)) ** 2
                edge_values[edge] += gain
                for neighbor in members[starts[edge] : starts[edge + 1]]:
                    if seen_stamps[neighbor] != index + 1:
                        seen_stamps[neighbor], priorities[neighbor] = index + 1, 0.0
                        frontier[frontier_size] = neighbor
                        frontier_size += 1
                    priorities[neighbor] += gain
            next_member, max_priority = -1, 0.0
            for neighbor in frontier[:frontier_size]:
                if member_stamps[neighbor] != index + 1 and priorities[neighbor] > max_priority:
                    next_member, max_priority = neighbor, priorities[neighbor]
    return supports


@kernel
def _grow_along_arcs(
    arcs: WeightedArcs,
    fractionality: Floats,
    seeds: Ints,
    support_size: int,
    random: Words,
    max_noise: float,
) -> Ints:
    """Greedily add the variable with the largest product of arc weights to and from the support.

    Each row of the result is a support, padded with -1.
    """
    starts, neighbors, incoming_weights, outgoing_weights = arcs
    variable_count = len(starts) - 1
    supports = np.empty((len(seeds), support_size), np.int64)
    weights_to_support, weights_from_support = np.zeros(variable_count), np.zeros(variable_count)
    frontier = np.zeros(variable_count, np.int64)
    seen_stamps = np.zeros(variable_count, np.int64)
    member_stamps = np.zeros(variable_count, np.int64)
    for index in range(len(seeds)):
        next_member, frontier_size = seeds[index], 0
        exponent = draw_uniform(random)
        for position in range(support_size):
            supports[index, position] = next_member
            if next_member < 0:
                continue
            member_stamps[next_member] = index + 1
            for slot in range(starts[next_member], starts[next_member + 1]):
                neighbor = neighbors[slot]
                if seen_stamps[neighbor] != index + 1:
                    seen_stamps[neighbor] = index + 1
                    weights_to_support[neighbor] = weights_from_support[neighbor] = 0.01
                    frontier[frontier_size] = neighbor
                    frontier_size += 1
                weights_to_support[neighbor] += incoming_weights[slot]
                weights_from_support[neighbor] += outgoing_weights[slot]
            next_member, max_priority = -1, 0.0
            for neighbor in frontier[:frontier_size]:
                priority = (
                    weights_to_support[neighbor]
                    * weights_from_support[neighbor]
                    * (1.0 + max_noise * draw_uniform(random))
                )
                priority *= (0.05 + fractionality[neighbor]) ** exponent
                if member_stamps[neighbor] != index + 1 and priority > max_priority:
                    next_member, max_priority = neighbor, priority
    return supports
