"""Upper limits on the work of seeded one-worker runs, so that a lost optimisation fails a test.

The counters repeat exactly on one machine. The limits on the search are about 1.5 times the
measured counts, since rounding differs between processors and changes the search tree.
"""

from typing import NamedTuple

import numpy as np
import pytest

import distbn
from distbn.model.local_scores import Coverage
from tests.support.reference import create_families, create_random_scores


class WorkLimits(NamedTuple):
    scored_set_count: int
    node_count: int
    lp_iteration_count: int
    effort: float


def create_local_scores(seed, variable_count, set_count):
    families = create_families(create_random_scores(seed, variable_count, set_count))
    names = tuple(map(str, range(variable_count)))
    return distbn.LocalScores(names, families, "given", Coverage(None))


def sample_sparse_table(seed, variable_count, row_count):
    """Each binary variable is a random table of up to two of the eight before it."""
    generator = np.random.default_rng(seed)
    table = np.zeros((row_count, variable_count), np.int64)
    for child in range(variable_count):
        parents = generator.permutation(np.arange(max(0, child - 8), child))[:2]
        configurations = table[:, parents] @ (2 ** np.arange(len(parents)))
        table[:, child] = generator.random(row_count) < generator.beta(0.5, 0.5, 4)[configurations]
    return table


CASES = {
    "order graph": (lambda: create_local_scores(2, 26, 40), WorkLimits(0, 1, 100, 7.5e7)),
    "branching": (lambda: create_local_scores(0, 34, 12), WorkLimits(0, 26, 23_000, 2.5e9)),
    "cuts and fixing": (
        lambda: sample_sparse_table(0, 70, 1000),
        WorkLimits(1_030_000, 3, 15_000, 1.8e9),
    ),
    "components": (lambda: sample_sparse_table(1, 120, 300), WorkLimits(9_350_000, 8, 18_000, 5e9)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_work_stays_within_limits(name):
    create_source, limits = CASES[name]
    result = distbn.learn(create_source(), max_parents=3, runtime=distbn.RuntimeOptions(1, "local"))
    assert result.status == "optimal"
    counts = {counter: getattr(result.statistics, counter) for counter in limits._fields}
    assert all(count <= getattr(limits, counter) for counter, count in counts.items()), counts
    # A counter that stays far below its limit no longer guards anything.
    assert counts["effort"] >= limits.effort / 4, counts
