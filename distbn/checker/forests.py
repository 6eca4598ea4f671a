"""Upper bounds for problems in which no family has more than one parent."""

import math

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.errors import require_condition
from distbn.checker.lagrangian import EPSILON, sum_rounding_up
from distbn.checker.rules import GraphRules
from distbn.model.families import Families

# Scores are rounded up to integer units, in which the best and the worst selection differ by at
# most this value.
_MAX_SCORE_RANGE = 2**56


def compute_forest_bound(families: Families, rules: GraphRules) -> float:
    """Bound the forests, or matchings, that satisfy the adjacencies and the limit on roots.

    Each satisfied constraint adds a bonus, and the bonus of a feasible graph is subtracted at the
    end, which can only raise the bound. A missing family gets a very low finite score.
    """
    best = families.scores[families.offsets[:-1]]
    losses = best[:, None] - _build_score_matrix(families)
    score_range = (best - families.scores[families.offsets[1:] - 1]).sum() + 1
    require_condition(math.isfinite(score_range), "A bound overflows.")
    unit = 2.0 ** math.ceil(math.log2(score_range / _MAX_SCORE_RANGE))
    scaled_losses = np.minimum(losses * (1 - 2 * EPSILON) / unit, 8 * _MAX_SCORE_RANGE)
    values = -np.floor(scaled_losses).astype(np.int64)
    bonus, all_variables = 2 * _MAX_SCORE_RANGE, np.arange(len(values))
    for first, second in rules.pairs["adjacent"]:
        values[first, second] += bonus
    bonus_offset = bonus * len(rules.pairs["adjacent"]) // 2
    if rules.graph_class == "tree":
        values[all_variables, all_variables] -= bonus
        bonus_offset -= bonus * rules.max_roots
    total = (
        _compute_max_matching(values) if rules.max_degree == 1 else _compute_max_branching(values)
    )
    return sum_rounding_up(
        [*best.tolist(), math.nextafter((total - bonus_offset) * unit, math.inf)]
    )


def compute_rerooting_loss(families: Families, rules: GraphRules) -> float:
    """Bound the score that a forest loses if an arbitrary variable is made a root.

    Rerooting reverses one path. Unless the class is `tree`, an arc that no constraint requires may
    be removed instead.
    """
    score_matrix = _build_score_matrix(families)
    empty_scores = score_matrix.diagonal()
    is_legal = rules.allowed & (rules.max_parents > 0)[:, None]
    np.fill_diagonal(is_legal, True)
    score_matrix = np.where(is_legal, score_matrix, -np.inf)
    has_directions = rules.required.any() or rules.pairs["ancestors"] | rules.pairs["non_ancestors"]
    require_condition(
        np.isfinite(empty_scores).all() and not has_directions,
        "A 'root' step is not valid, because arc directions are constrained "
        "or a variable has no empty parent set.",
    )
    gains = score_matrix - empty_scores[:, None]
    is_removable = np.full(gains.shape, rules.graph_class != "tree")
    for first, second in rules.pairs["adjacent"]:
        is_removable[first, second] = False
    replacement_gains = np.where(is_removable, gains.T.clip(0), gains.T)
    losses = np.subtract(
        gains, replacement_gains, out=np.zeros(gains.shape), where=np.isfinite(gains)
    )
    rounding_error = 4 * EPSILON * np.abs(gains[np.isfinite(gains)]).max() * len(gains)
    return sum_rounding_up([*losses.max(axis=1).tolist(), rounding_error])


def _build_score_matrix(families: Families) -> Floats:
    """Return the scores indexed `[child, parent]`, with the empty parent sets on the diagonal."""
    sizes = np.diff(families.starts)
    require_condition(
        sizes.max() <= 1,
        "A 'forest' or 'root' step is not valid with a parent set of size 2 or more.",
    )
    parent = families.child.copy()
    parent[sizes == 1] = families.parents
    score_matrix = np.full((families.variable_count,) * 2, -np.inf)
    np.maximum.at(score_matrix, (families.child, parent), families.scores)
    return score_matrix


def _compute_max_branching(values: Ints) -> int:
    """Return the weight of the maximum branching (Edmonds, 1967).

    Every set of variables has an incoming arc or contains a root. The best incoming weight is
    therefore added to the total and subtracted from all incoming weights of the set. Sets whose
    best incoming arcs form a cycle are contracted. The last column is the weight as a root.
    """
    count = len(values)
    in_weights = np.column_stack((values, values.diagonal()))
    component, finished, total = np.arange(count + 1), {count}, 0
    for start in range(count):
        path = [int(component[start])]
        while (current := path[-1]) not in finished:
            outside = np.flatnonzero(component != current)
            tail = outside[in_weights[current, outside].argmax()]
            total += (gain := int(in_weights[current, tail]))
            in_weights[current] -= gain
            if (source := int(component[tail])) in path:
                cycle = path[path.index(source) :]
                in_weights[source] = in_weights[cycle].max(axis=0)
                component[np.isin(component, cycle)] = source
                del path[-len(cycle) :]
            path.append(source)
        finished.update(path)
    return total


def _compute_max_matching(values: Ints) -> int:
    import networkx

    gains = values - values.diagonal()[:, None]
    gains = np.triu(np.maximum(gains, gains.T))
    graph = networkx.Graph()
    graph.add_weighted_edges_from((*edge, int(gains[*edge])) for edge in np.argwhere(gains > 0))
    matched = networkx.max_weight_matching(graph)
    return sum(values.diagonal().tolist()) + sum(graph.edges[edge]["weight"] for edge in matched)
