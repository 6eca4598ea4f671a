"""Estimates the parameters of a DAG from a dataset."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats
from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.networks.network import Network, NetworkLayout, create_node
from distbn.networks.regression import fit_regressions
from distbn.text import format_names


def fit_network(dataset: Dataset, dag: Dag, ess: float = 0.0) -> Network:
    """Return the maximum-likelihood network on the variables of `dataset`, in its order.

    A positive `ess` adds that many pseudo-counts, spread uniformly, to each probability table,
    which gives the BDeu posterior mean. A variable is fitted only on rows with no intervention on
    it.
    """
    if not (math.isfinite(ess) and ess >= 0):
        raise InputError(f"--ess is {ess}. Choose 0 for maximum likelihood, or a positive number.")
    dag = Dag.from_arcs(dag.arcs, dataset.variables)
    labels = tuple(c.labels if isinstance(c, CategoricalColumn) else None for c in dataset.columns)
    columns: list[NDArray[Any]] = [
        c.codes if isinstance(c, CategoricalColumn) else c.values for c in dataset.columns
    ]
    layout, nodes = NetworkLayout(dag, labels), []
    uniform: list[str] = []
    pooled: list[str] = []
    for child, name in enumerate(dag.variables):
        weights = _compute_row_weights(dataset, child)
        shape = layout.count_configurations(child), layout.get_row_width(child)
        if labels[child] is None:
            family = [columns[member] for member in (*layout.get_continuous_parents(child), child)]
            configurations = (
                layout.compute_configuration_indices(child, columns) if shape[0] > 1 else None
            )
            rows, is_complete = fit_regressions(family, weights, configurations, shape[0])
        else:
            cells = layout.compute_cell_indices((*dag.parents[child], child), columns)
            counts = np.bincount(cells, weights, math.prod(shape)).reshape(shape)
            rows, is_complete = _estimate_probabilities(counts, ess)
        if not is_complete:
            (pooled if labels[child] is None else uniform).append(name)
        nodes.append(create_node(labels[child], rows))
    intervened = [
        name for child, name in enumerate(dag.variables) if _is_always_intervened(dataset, child)
    ]
    return Network(dag, tuple(nodes), (*dataset.notes, *_format_notes(uniform, pooled, intervened)))


def _compute_row_weights(dataset: Dataset, child: int) -> Floats | None:
    if child not in dataset.intervened or _is_always_intervened(dataset, child):
        return dataset.weights
    weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights.copy()
    weights[dataset.intervened[child]] = 0
    return weights


def _is_always_intervened(dataset: Dataset, child: int) -> bool:
    return len(dataset.intervened.get(child, ())) == dataset.row_count


def _estimate_probabilities(counts: NDArray[Any], ess: float) -> tuple[Floats, bool]:
    """Return the probability rows, and whether every configuration occurs."""
    unseen = ~counts.any(axis=1)
    counts = counts + ess / counts.size
    counts[unseen] = 1
    return counts / counts.sum(axis=1, keepdims=True), not unseen.any()


def _format_notes(uniform: list[str], pooled: list[str], intervened: list[str]) -> list[str]:
    notes = []
    if uniform:
        notes.append(
            f"Some parent configurations never occur for {format_names(uniform)}. "
            "Their distributions are uniform."
        )
    if pooled:
        notes.append(
            f"Some parent configurations have too few rows for {format_names(pooled)}. "
            "They use the regression fitted to all rows."
        )
    if intervened:
        notes.append(
            f"There is an intervention on {format_names(intervened)} in every row, "
            "so the fitted distribution is the interventional one."
        )
    return notes
