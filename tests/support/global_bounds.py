"""Small requested problems with all of their scores, and the solver's and checker's bounds."""

import math
import pickle
import random
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from distbn.checker.formulas import FormulaScorer
from distbn.checker.global_bound import compute_global_bound
from distbn.checker.rules import GraphRules
from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.global_bound.search import GlobalBoundSearch
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.model.families import build_families_from_mappings
from distbn.model.local_scores import Coverage, LocalScores
from distbn.model.parent_rules import ParentRules
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import DEFAULTS
from tests.support.naive_scores import (
    DISCRETE_SCORES,
    create_categorical,
    create_continuous_dataset,
    create_discrete_dataset,
    create_random_rules,
    iterate_legal_families,
)
from tests.support.reference import run_search, solve_by_subset_dp

#: Pairs of a score and a kind of table.
SCORE_CASES = [
    *((name, "categorical") for name in DISCRETE_SCORES),
    *((name, "continuous") for name in ("bic", "aic", "loglik", "bge")),
    *((name, kind) for name in ("bic", "bge") for kind in ("wide", "collinear", "ill-conditioned")),
    ("bic", "mixed"),
    ("aic", "mixed"),
]


@dataclass(frozen=True)
class RequestedProblem:
    dataset: Dataset
    spec: ScoreSpec
    rules: ParentRules
    max_parents: int | None = None

    @property
    def variable_count(self):
        return len(self.dataset.columns)

    @cached_property
    def scorer(self):
        return FormulaScorer(self.dataset, self.spec.name, self.spec.ess)

    @cached_property
    def plan(self):
        return self.create_enumerator().shared

    @cached_property
    def scores(self):
        """One mapping per variable, from every legal parent set to its finite score."""
        scores = [{} for _ in self.dataset.columns]
        limit = self.variable_count if self.max_parents is None else self.max_parents
        for child, parents in iterate_legal_families(self.dataset, self.rules, limit):
            scorer_set = self.plan.scorer_set
            score = scorer_set.score_extensions(child, parents, np.zeros((1, 0), np.int32))[0]
            if score > -math.inf:
                scores[child][parents] = float(score)
        return scores

    @cached_property
    def optimum(self):
        return solve_by_subset_dp(self.scores)

    def create_enumerator(self, parameters=DEFAULTS):
        limit = self.variable_count if self.max_parents is None else self.max_parents
        arguments = self.dataset, self.spec, self.rules, limit, None, parameters
        return FamilyEnumerator(*arguments, self.max_parents)

    def build_covered_families(self, covered_size):
        """Return the undominated families of up to `covered_size` parents, or the required ones."""
        return build_families_from_mappings(
            [
                {
                    parents: score
                    for parents, score in local.items()
                    if len(parents) <= max(covered_size, min(map(len, local)))
                    and not any({*p} < {*parents} and s >= score for p, s in local.items())
                }
                for local in self.scores
            ]
        )

    def create_search(self, covered_size, effort_limit=10**9, constraint=None, **overrides):
        families = self.build_covered_families(covered_size)
        scores = LocalScores(self.dataset.variables, families, "", Coverage(covered_size))
        incumbent = run_search(Problem(families))[0].incumbent
        parameters = DEFAULT_PARAMETERS.override_values(global_bound=overrides)
        problem = Problem(families, constraint, keep_proof=True, parameters=parameters)
        return GlobalBoundSearch(
            self.plan, scores, incumbent, self.max_parents, problem, effort_limit
        )

    def check_proof(self, proof, covered_size):
        """Return the checker's bound, for a certificate that covers `covered_size` parents."""
        rules = GraphRules(self.variable_count)
        rules.allowed, rules.required = self.rules.allowed, self.rules.required
        rules.max_parents = self.rules.limits
        families = self.build_covered_families(covered_size)
        arguments = self.dataset, self.spec, rules, self.max_parents, families, covered_size
        return compute_global_bound(proof, *arguments, self.scorer, 2**30)


def create_unrestricted_problem(dataset, score, max_parents=None):
    rules = ParentRules.create_unrestricted(len(dataset.columns))
    return RequestedProblem(dataset, ScoreSpec(score), rules, max_parents)


def create_parity_dataset(seed, variable_count, row_count):
    """The last column is the parity of all others but the first, which no subset reveals."""
    arities = [3, *[2] * (variable_count - 2)]
    columns = create_discrete_dataset(seed, arities, row_count, noise=0.8).columns
    parity = sum(column.codes for column in columns[1:]) % 2
    return Dataset((*columns, create_categorical("parity", parity)))


def create_dense_dataset(seed, variable_count, row_count, noise=0.1, categorical_count=0):
    """The last column is the sum of all other continuous ones, plus `noise`."""
    columns = create_continuous_dataset(
        seed, variable_count - 1, row_count, categorical_count
    ).columns
    rounded = [
        ContinuousColumn(c.name, np.rint(c.values * 1024)) for c in columns[categorical_count:]
    ]
    total = sum(column.values for column in rounded)
    total += noise * total.std() * np.random.default_rng(seed + 1000).normal(size=row_count)
    return Dataset((*columns[:categorical_count], *rounded, ContinuousColumn("total", total)))


def create_collider_dataset():
    """Column 0 shares a child with each of three others, so its Markov blanket has six members."""
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(4, 1000))
    values = [*roots, *(roots[0] + roots[1:] + rng.normal(size=(3, 1000)))]
    return Dataset(tuple(ContinuousColumn(f"v{v}", column) for v, column in enumerate(values)))


def create_random_problem(score, kind, seed):
    """Seeds 1 to 3 each add some of weights, interventions, rules, a constant and a limit."""
    rng, row_count = np.random.default_rng(seed), {"wide": 5}.get(kind, [300, 60][seed % 2])
    if kind == "categorical":
        dataset = create_parity_dataset(seed, 6, row_count)
    else:
        noise = {"collinear": 0.0, "ill-conditioned": 10.0 ** -(4 + seed % 4)}.get(kind, 0.1)
        dataset = create_dense_dataset(seed, 6, row_count, noise, 2 * (kind == "mixed"))
    weights = [None, rng.integers(1, 4, row_count) * 1.0, 0.5 + rng.random(row_count), None]
    intervened = {1: np.arange(row_count), 4: np.arange(row_count // 3)} if seed % 4 > 1 else {}
    dataset = replace(dataset, weights=weights[seed % 4], intervened=intervened)
    problem = create_unrestricted_problem(dataset, score, 4 if seed % 4 == 2 else None)
    if seed % 4 == 3:
        constant = create_categorical("constant", np.zeros(row_count))
        dataset = replace(dataset, columns=(constant, *dataset.columns[1:]))
    if seed % 2 and kind != "wide":
        rules = replace(create_random_rules(seed, dataset), slack=0.0)
        return replace(problem, dataset=dataset, rules=rules)
    return replace(problem, dataset=dataset)


def run_bound_search(search, seed=None):
    """Return each bound. With a `seed`, three workers lose tasks and return them out of order."""
    rng, bounds, leased_tasks, shared = random.Random(seed), [search.bound], {}, None
    while not search.is_finished:
        if search.shared is not shared:
            shared = search.shared
            workspaces = [Workspace(pickle.loads(pickle.dumps(shared))) for _ in range(3)]
        for worker_id in range(1 if seed is None else 3):
            if worker_id not in leased_tasks and (task := search.lease_task(worker_id)):
                leased_tasks[worker_id] = task, workspaces[worker_id]
        task, workspace = leased_tasks.pop(worker_id := rng.choice(sorted(leased_tasks)))
        if seed is not None and rng.random() < 0.1:
            workspace.scratch.clear()
            search.release_task(task)
            search.clear_reservation(worker_id)
        else:
            search.accept_result(task, pickle.loads(pickle.dumps(task)).run(workspace))
        bounds.append(search.bound)
    return bounds
