"""Brute-force margins and classes, and small random data tables to test them on."""

import csv
import itertools
import math

import numpy as np

from distbn.analysis.evaluation import GraphEvaluator
from distbn.model.dataset import Dataset
from distbn.options.learn_options import LearnOptions
from distbn.pipeline.input_source import InputSource
from tests.support.reference import compute_score, enumerate_dags, list_subsets


def is_adjacent(dag, first, second):
    return first in dag[second] or second in dag[first]


def compute_class_key(dag, targets=()):
    """Return the skeleton, v-structures (Verma and Pearl, 1990) and arcs that `targets` orient."""
    arcs = [(parent, child) for child, parents in enumerate(dag) for parent in parents]
    colliders = (
        (pair, child)
        for child, parents in enumerate(dag)
        for pair in itertools.combinations(parents, 2)
        if not is_adjacent(dag, *pair)
    )
    oriented = (arc for arc in arcs if any((arc[0] in t) != (arc[1] in t) for t in targets))
    return frozenset(map(frozenset, arcs)), frozenset(colliders), frozenset(oriented)


class DagEnumeration:
    """`scored_dags` holds every DAG that has a score, in descending order of score."""

    def __init__(self, scores, is_feasible=lambda dag: True):
        self.scores, self.is_feasible = scores, is_feasible
        pairs = ((compute_score(scores, dag), dag) for dag in enumerate_dags(len(scores)))
        self.scored_dags = sorted((pair for pair in pairs if pair[0] > -math.inf), reverse=True)
        self.optimum = self.maximize_score(lambda dag: True)

    def maximize_score(self, condition):
        scores = (s for s, dag in self.scored_dags if condition(dag) and self.is_feasible(dag))
        return next(scores, -math.inf)

    def maximize_without_edge(self, first, second):
        return self.maximize_score(lambda dag: not is_adjacent(dag, first, second))

    def maximize_with_edge(self, first, second):
        return self.maximize_score(lambda dag: is_adjacent(dag, first, second))

    def maximize_without_arc(self, tail, head):
        return self.maximize_score(lambda dag: tail not in dag[head])

    def maximize_with_arc(self, tail, head):
        return self.maximize_score(lambda dag: tail in dag[head])

    def list_class_scores(self, count, targets=()):
        class_scores = {}
        for score, dag in self.scored_dags:
            if len(class_scores) < count and self.is_feasible(dag):
                class_scores.setdefault(compute_class_key(dag, targets), score)
        return list(class_scores.values())


def write_random_table(path, seed, variable_count=5, row_count=120):
    """Each column is a noisy sum of preceding ones.

    If `seed` is a multiple of 3, the last column copies the first, which creates exact ties.
    """
    rng = np.random.default_rng(seed)
    columns = []
    for _ in range(variable_count):
        parents = [column for column in columns if rng.random() < 0.45]
        noise = rng.integers(0, 3, row_count) * (rng.random(row_count) < (0.35 if parents else 1))
        columns.append((sum(parents) + noise) % rng.integers(2, 4))
    if seed % 3 == 0:
        columns[-1] = columns[0]
    with path.open("w", newline="") as file:
        header = [f"v{index}" for index in range(variable_count)]
        csv.writer(file).writerows(
            [header, *([f"x{x}" for x in row] for row in zip(*columns, strict=True))]
        )
    return path


def compute_unpruned_scores(source, max_parents=None, **keywords):
    """Return one dict per variable, from parent set to score. `source` is a path or a dataset."""
    options = LearnOptions(**keywords)
    data = source if isinstance(source, Dataset) else InputSource(source, options).data
    evaluator, variables = GraphEvaluator(data, options, "table"), range(len(data.variables))
    scores = []
    for child in variables:
        parent_sets = list_subsets(set(variables) - {child}, max_parents)
        values = evaluator.score_families([(child, parents) for parents in parent_sets])
        scores.append(dict(zip(parent_sets, values, strict=True)))
    return scores
