"""The subset DP of the solver and that of the checker, on a `RequestedProblem`."""

import numpy as np

from distbn.checker.global_subsets import compute_subset_bound
from distbn.checker.rules import GraphRules
from distbn.global_bound.subset_dp.plan import create_plan
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.options.parameters.subset_dp import SubsetDpParameters


def create_subset_dp_plan(problem, inner_count=3, memory=2**30):
    parameters = SubsetDpParameters(min_inner_count=inner_count, max_inner_count=inner_count)
    return create_plan(problem.plan, problem.max_parents, memory, parameters)


def compute_checker_bound(problem, memory=2**30, min_low_count=2):
    rules = GraphRules(problem.variable_count)
    rules.allowed, rules.required = problem.rules.allowed, problem.rules.required
    rules.max_parents = problem.rules.limits
    arguments = problem.dataset, problem.spec.name, rules, problem.max_parents
    return compute_subset_bound(*arguments, memory, min_low_count)


def sample_linear_model(seed, variable_count, row_count=200, density=0.5):
    """Return one row per variable, in random order, with various units and offsets."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(variable_count, row_count))
    for v in range(1, variable_count):
        values[v] += (rng.normal(size=v) * (rng.random(v) < density)) @ values[:v] / 2
    scales = 10 ** rng.uniform(-1, 3, (variable_count, 1))
    return rng.permutation(values + 100 * rng.normal(size=scales.shape)) * scales


def create_linear_dataset(seed, variable_count):
    values = sample_linear_model(seed, variable_count)
    return Dataset(tuple(ContinuousColumn(f"v{v}", row) for v, row in enumerate(values)))
