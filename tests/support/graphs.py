"""Naive reference implementations of the graph definitions."""

from collections import defaultdict
from functools import cache
from itertools import combinations

from hypothesis import strategies as st

from distbn.graphs.dag import Dag
from tests.support import reference


@cache
def enumerate_named_dags(count):
    return [Dag(tuple("ABCDE"[:count]), parents) for parents in reference.enumerate_dags(count)]


def compute_skeleton(dag):
    return frozenset(map(frozenset, dag.arcs))


def compute_v_structures(dag):
    edges = compute_skeleton(dag)
    return frozenset(
        (frozenset(pair), child)
        for child, parents in dag.parents_by_name.items()
        for pair in combinations(parents, 2)
        if frozenset(pair) not in edges
    )


@cache
def enumerate_equivalence_classes(count):
    """Group the DAGs by skeleton and v-structures (Verma and Pearl)."""
    classes = defaultdict(list)
    for dag in enumerate_named_dags(count):
        classes[compute_skeleton(dag), compute_v_structures(dag)].append(dag)
    return list(classes.values())


def find_common_arcs(dags):
    return set.intersection(*(set(dag.arcs) for dag in dags))


@st.composite
def draw_dag(draw, max_variables=7):
    names = "ABCDEFGHIJ"[: draw(st.integers(2, max_variables))]
    pairs = combinations(draw(st.permutations(names)), 2)
    return Dag.from_arcs([pair for pair in pairs if draw(st.booleans())], names)


def create_random_dag(random, count, parent_count):
    """Parents are among the 8 preceding variables, so that triangles occur."""
    parents = (
        tuple(sorted(random.sample(range(max(0, v - 8), v), min(v, parent_count))))
        for v in range(count)
    )
    return Dag(tuple(f"v{v}" for v in range(count)), tuple(parents))
