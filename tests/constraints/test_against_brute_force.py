"""Every graph class and statement kind, alone and combined, against enumeration of all DAGs."""

import functools
import math
import random

import pandas as pd
import pytest

import distbn
from distbn.api.options_builder import build_learn_options
from distbn.constraints.family_filters import find_legal_families
from distbn.constraints.separation import separate_constraint_cuts
from distbn.learning.compiled_constraints import CompiledConstraints
from distbn.model.column_types import ColumnTypes
from distbn.model.problem import Problem
from distbn.options.parameters.constraints import ConstraintParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.solvers.defaults import DEFAULT_PLUGINS
from tests.support.constraints import (
    CLASSES,
    KINDS,
    NAMES,
    ONE_WORKER,
    build_constraint_options,
    build_local_scores,
    compute_graph_features,
    create_dummy_columns,
    create_equivalent_scores,
    create_random_statements,
    create_score_function,
    rank_dags,
    satisfies_statements,
)
from tests.support.reference import (
    compute_score,
    create_families,
    create_random_scores,
    enumerate_dags,
    list_subsets,
    run_search,
)

KNOWLEDGE = set(KINDS) - {"within", "max_degree"}


@functools.cache
def create_instance(seed):
    scores = create_equivalent_scores(seed, 5)
    return scores, rank_dags(scores)


def find_optimum(ranked, statements):
    return next(
        (score for score, dag in ranked if satisfies_statements(dag, statements)), -math.inf
    )


def compile_statements(statements, count):
    options = build_learn_options(**build_constraint_options(statements))
    return CompiledConstraints(options, tuple(NAMES[:count]), ColumnTypes())


def assert_matches_brute_force(statements, seed, uses_score_function, runtime=ONE_WORKER):
    scores, ranked = create_instance(seed % 4)
    expected = find_optimum(ranked, statements)
    source, keywords = build_local_scores(scores), build_constraint_options(statements)
    if uses_score_function:
        source = pd.DataFrame(create_dummy_columns(5))
        keywords["score"] = create_score_function(scores)
    if expected == -math.inf:
        with pytest.raises(distbn.InputError, match="satisfies all of these"):
            distbn.learn(source, **keywords, runtime=runtime)
        return None
    result = distbn.learn(source, **keywords, runtime=runtime)
    assert (result.status, result.score) == ("optimal", pytest.approx(expected)), statements
    assert result.bound == pytest.approx(expected)
    assert compute_score(scores, result.dag.parents) == pytest.approx(expected)
    assert satisfies_statements(result.dag.parents, statements)
    assert_orientations_match(result, statements)
    return result


@functools.cache
def group_equivalent_dags(count):
    classes = {}
    for dag in enumerate_dags(count):
        classes.setdefault(compute_graph_features(dag)[1:3], []).append(dag)
    return classes


def assert_orientations_match(result, statements):
    knowledge = [statement for statement in statements if statement[0] in KNOWLEDGE]
    members = group_equivalent_dags(5)[compute_graph_features(result.dag.parents)[1:3]]
    compelled_arcs = set.intersection(*(compute_graph_features(dag)[0] for dag in members))
    common_arcs = set.intersection(
        *(compute_graph_features(dag)[0] for dag in members if satisfies_statements(dag, knowledge))
    )
    expected = sorted((NAMES[p], NAMES[c]) for p, c in common_arcs - compelled_arcs)
    assert sorted(result.essential_graph.oriented_by_knowledge) == expected, statements


@pytest.mark.slow
@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("kind", [None, *KINDS])
def test_learn_matches_brute_force_with_one_statement_kind(name, kind):
    rng = random.Random(f"{name} {kind}")
    for seed in range(3):
        assert_matches_brute_force(
            create_random_statements(rng, 5, name, [kind] * (seed + 1) if kind else []),
            seed,
            seed == 1,
        )


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.slow
def test_learn_matches_brute_force_with_combined_statements(name):
    rng = random.Random(name)
    for seed in range(18):
        kinds = rng.choices(KINDS, k=rng.randint(2, 6))
        assert_matches_brute_force(
            create_random_statements(rng, 5, name, kinds), seed, seed % 3 == 0
        )


@pytest.mark.ray
def test_learn_matches_brute_force_on_ray(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    statements = [("class", "chordal"), ("max_degree", 3), ("ancestors", (4, 0))]
    statements += [("adjacent", (1, 2)), ("non_ancestors", (3, 1)), ("forbidden", (4, 0))]
    result = assert_matches_brute_force(
        statements, 0, False, distbn.RuntimeOptions(workers=2, runtime="ray")
    )
    assert sum(worker.search_tasks for worker in result.workers)


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.slow
def test_branch_and_cut_matches_brute_force_without_presolve(name):
    """Uses asymmetric scores and missing families, without the forest or chordal solvers."""
    rng = random.Random(name)
    for seed in range(4):
        scores = create_random_scores(seed, 5, set_count=11)
        ranked = rank_dags(scores)
        for _ in range(3):
            statements = create_random_statements(rng, 5, name, rng.choices(KINDS, k=2))
            if (expected := find_optimum(ranked, statements)) > -math.inf:
                compiled = compile_statements(statements, 5)
                families = create_families(scores)
                legal_indices = find_legal_families(families, compiled.constraint_set)
                problem = Problem(families.select_families(legal_indices), compiled.constraint)
                solver, bounds = run_search(problem, BranchAndCutSolver(problem, DEFAULT_PLUGINS))
                assert solver.score == pytest.approx(expected), statements
                assert min(bounds) >= expected - 1e-9


@pytest.mark.parametrize("name", CLASSES)
def test_separated_rows_are_violated_and_valid(name):
    rng, row_count = random.Random(name), 0

    def compute_coefficient(row, child, parents):
        if isinstance(row, ClusterCut):
            return child in row.members and not {*parents}.isdisjoint(row.members)
        terms = (term for term in row.terms if term.child == child)
        return sum(
            t.weight
            for t in terms
            if t.min_count <= len({*parents} & {*t.variables}) <= t.max_count
        )

    for _ in range(25):
        kinds = rng.sample(["adjacent", "ancestors", "non_ancestors", "max_degree"], 2)
        statements = create_random_statements(rng, 4, name, kinds)
        constraints = compile_statements(statements, 4).constraint_set
        legal = [dag for dag in enumerate_dags(4) if satisfies_statements(dag, statements)]
        point = []
        for v in range(4):
            sets = list_subsets(constraints.allowed[v].nonzero()[0].tolist(), constraints.limits[v])
            point.append(
                dict(zip(rng.sample(sets, 2), (0.8, 0.2), strict=True)) if sets[1:] else {(): 1}
            )
        for row in separate_constraint_cuts(
            create_families(point), constraints, ConstraintParameters()
        ):
            row_count += 1
            contributions = (
                x * compute_coefficient(row, v, parents)
                for v in range(4)
                for parents, x in point[v].items()
            )
            assert sum(contributions) > row.rhs
            for dag in legal:
                assert (
                    sum(compute_coefficient(row, *family) for family in enumerate(dag)) <= row.rhs
                )
    assert row_count >= 10


@pytest.mark.slow
@pytest.mark.parametrize("name", CLASSES)
def test_reported_conflict_is_minimal(name):
    rng, conflict_count = random.Random(name), 0
    for _ in range(60):
        statements = create_random_statements(rng, 4, name, rng.choices(KINDS, k=8))
        statements = [statement for statement in statements if statement[0] != "max_clique"]
        compiled = compile_statements(statements, 4)
        if any(satisfies_statements(dag, statements) for dag in enumerate_dags(4)):
            compiled.validate_consistency()
            continue
        conflict_count += 1
        with pytest.raises(distbn.InputError) as error_info:
            compiled.validate_consistency()
        texts = str(error_info.value).partition("these: ")[2].partition(". Remove")[0].split("; ")
        conflicting = [
            statement for statement in statements if format_statement(statement) in texts
        ]
        assert len(conflicting) == len(texts)
        assert not any(satisfies_statements(dag, conflicting) for dag in enumerate_dags(4))
        for removed in conflicting:
            others = [statement for statement in conflicting if statement != removed]
            assert any(satisfies_statements(dag, others) for dag in enumerate_dags(4))
    assert conflict_count >= 15


def format_statement(statement):
    minimal = [statement] if statement[0] == "class" else [("class", "dag"), statement]
    return next((statement.text for statement in compile_statements(minimal, 4).statements), None)
