"""From a DAG to the ones of its characteristic imset, and from those to its pattern.

Both steps are from Hemmecke, Lindner and Studený (2010). Sets are tuples of variable indices.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, filterfalse, islice

from distbn.graphs.dag import Dag
from distbn.graphs.orientation import Orientation


def generate_ones_of_size(dag: Dag, size: int) -> Iterator[tuple[int, ...]]:
    """Yield each set of `size` in which one member has all the others as parents (Theorem 3.2)."""
    for child, parents in enumerate(dag.parents):
        for others in combinations(parents, size - 1):
            yield (*others, child)


def find_pattern_triples(dag: Dag) -> Iterator[tuple[int, int, int]]:
    """Yield imset triples that determine the pattern: one for each arc of a v-structure."""
    neighbours = [{child, *parents} for child, parents in enumerate(dag.parents)]
    for parent, child in generate_ones_of_size(dag, 2):
        neighbours[parent].add(child)
    for child, parents in enumerate(dag.parents):
        for parent in parents:
            for other in islice(filterfalse(neighbours[parent].__contains__, parents), 1):
                yield parent, other, child


def build_pattern(
    variables: Sequence[str], pairs: Iterable[Sequence[int]], triples: Iterable[Sequence[int]]
) -> Orientation:
    """`pairs` are the edges, and a triple with a missing edge is a v-structure (Theorem 3.7)."""
    pattern = Orientation(variables)
    for one, other in pairs:
        pattern.add_edge(one, other)
    adjacent = pattern.adjacent
    for a, b, c in triples:
        for left, right, collider in (a, b, c), (a, c, b), (b, c, a):
            if right not in adjacent[left]:
                pattern.orient_edge(left, collider)
                pattern.orient_edge(right, collider)
    return pattern
