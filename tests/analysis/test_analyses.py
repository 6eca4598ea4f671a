"""Margins, top-k classes and audits, compared with an enumeration of all DAGs."""

import dataclasses
import itertools
import json
import math
import random
import re
from pathlib import Path

import pytest

import distbn
from distbn.analysis.analysis_problem import AnalysisProblem
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.storage.analysis_options_codec import decode_analysis_options, encode_analysis_options
from distbn.storage.margins_codec import decode_margins
from tests.support.analysis_reference import (
    DagEnumeration,
    compute_class_key,
    compute_unpruned_scores,
    is_adjacent,
    write_random_table,
)
from tests.support.programs import EXAMPLE, write_scores
from tests.support.reference import compute_score, create_random_scores, enumerate_dags
from tests.support.runs import create_new_run, execute_on_one_worker

CASES = Path(__file__).parents[1] / "cases"
FARM = CASES / "03-knowledge" / "farm.csv"
PARITY = CASES / "12-parity" / "parity.csv"
ONE_WORKER = distbn.RuntimeOptions(workers=1, runtime="local")
ANALYSES = distbn.Asked(top=8, margins=True, absent=3)
# By default, inputs this small are scored without pruning, and the slack never grows.
PRUNING_PARAMETERS = DEFAULT_PARAMETERS.override_values(
    analysis={"max_unpruned_variables": 0, "initial_slack": 0.5}
)


def learn_with_pruning(source, analyses=ANALYSES, **keywords):
    request = create_new_run(source, asked=analyses, parameters=PRUNING_PARAMETERS, **keywords)
    return execute_on_one_worker(request)


def approximate_score(expected):
    return pytest.approx(expected, rel=0, abs=1e-5)


def list_seeds(count, fast_count):
    return [
        pytest.param(seed, marks=[] if seed < fast_count else [pytest.mark.slow])
        for seed in range(count)
    ]


def assert_margins_match(result, reference):
    get_index, margins = result.dag.variables.index, result.answers.margins

    def approximate_loss(score):
        return approximate_score(reference.optimum - score)

    assert len(margins.edges) == len(result.dag.arcs)
    for edge in margins.edges:
        tail, head = map(get_index, edge.between)
        assert edge.adjacency.value == approximate_loss(reference.maximize_without_edge(tail, head))
        assert (edge.reversal is None) == (edge.between not in result.essential_graph.directed)
        if edge.reversal:
            assert edge.reversal.value == approximate_loss(reference.maximize_with_arc(head, tail))
            expected = approximate_loss(reference.maximize_without_arc(tail, head))
            assert edge.orientation.value == expected
    losses = {
        pair: reference.optimum - reference.maximize_with_edge(*pair)
        for pair in itertools.combinations(range(len(reference.scores)), 2)
        if not is_adjacent(result.dag.parents, *pair)
    }
    smallest = sorted(loss for loss in losses.values() if loss < math.inf)[: ANALYSES.absent]
    assert [edge.addition.value for edge in margins.absent] == approximate_score(smallest)
    for edge in margins.absent:
        pair = tuple(map(get_index, edge.between))
        assert edge.addition.value == approximate_score(losses.pop(pair))
    assert margins.others_at_least <= min(losses.values(), default=math.inf) + 1e-5


def assert_classes_match(result, reference, targets):
    classes = result.answers.alternatives.classes
    expected = reference.list_class_scores(ANALYSES.top, targets)
    assert [entry.score for entry in classes] == approximate_score(expected)
    assert len({compute_class_key(entry.dag.parents, targets) for entry in classes}) == len(classes)
    assert classes[0].dag == result.dag
    for entry in classes:
        assert reference.is_feasible(entry.dag.parents)
        expected = compute_score(reference.scores, entry.dag.parents)
        assert entry.bound == entry.score == approximate_score(expected)


def assert_result_matches(result, reference, targets=()):
    assert (result.status, result.score) == ("optimal", approximate_score(reference.optimum))
    assert_margins_match(result, reference)
    assert_classes_match(result, reference, targets)


@pytest.mark.slow
@pytest.mark.parametrize("seed", list_seeds(6, fast_count=2))
def test_analyses_match_enumeration_on_tables(seed, tmp_path):
    path = write_random_table(tmp_path / "table.csv", seed)
    score = distbn.ScoreSpec(["bic", "bdeu", "k2", "bdeu"][seed % 4])
    max_parents = [None, 2][seed % 2]
    result = learn_with_pruning(path, score=score, max_parents=max_parents or "auto")
    reference = DagEnumeration(compute_unpruned_scores(path, max_parents, score=score))
    assert_result_matches(result, reference)


@pytest.mark.parametrize("seed", list_seeds(4, fast_count=2))
def test_analyses_match_enumeration_on_local_scores(seed, tmp_path):
    scores = create_random_scores(seed, 5, set_count=2 + 3 * seed)
    runtime = distbn.RuntimeOptions(workers=3, runtime="local")
    result = distbn.learn(write_scores(tmp_path / "s.jkl", scores), asked=ANALYSES, runtime=runtime)
    assert_result_matches(result, DagEnumeration(scores))
    assert any("Only the parent sets in the input" in note for note in result.notes)


@pytest.mark.slow
def test_analyses_use_interventional_equivalence():
    path = CASES / "17-interventions" / "knockdown.csv"
    table = distbn.TableOptions(interventions="target", categorical="all")
    result = learn_with_pruning(path, table=table)
    target_names = {line.split(",")[-1] for line in path.read_text().splitlines()[1:]} - {""}
    targets = [{result.dag.variables.index(name)} for name in target_names]
    reference = DagEnumeration(compute_unpruned_scores(path, table=table))
    assert_result_matches(result, reference, targets)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["03-knowledge", "11-xor-ties"])
def test_analyses_match_acceptance_cases(case, tmp_path):
    expected = json.loads((CASES / case / "expected.json").read_text())[0]
    path, table = CASES / case / expected["data"], distbn.TableOptions(categorical="all")
    distbn.learn(path, table=table, top=5, out=tmp_path, runtime=ONE_WORKER)
    alternatives = json.loads((tmp_path / "result.json").read_text())["alternatives"]
    assert [entry["score"] for entry in alternatives] == approximate_score(expected["top_classes"])
    document = distbn.margins(tmp_path, runtime=ONE_WORKER).to_json()
    assert document == json.loads((tmp_path / "margins.json").read_text())
    actual = {frozenset(e["between"]): e["adjacency_margin"] for e in document["edges"]}
    actual |= {frozenset(e["between"]): -e["addition_margin"] for e in document["absent"]}
    expected_margins = {frozenset(pair): margin for *pair, margin in expected["margins"]}
    assert actual == approximate_score(expected_margins)


def test_shared_edges_are_common_to_all_classes():
    result = distbn.learn(FARM, top=3, runtime=ONE_WORKER)
    pairs = [["crop", "price"], ["crop", "rain"], ["crop", "soil"], ["pests", "rain"]]
    assert result.to_json()["shared_edges"]["undirected"] == pairs
    alternatives = distbn.learn(PARITY, top=2, runtime=ONE_WORKER).answers.alternatives
    first, second = (entry.essential_graph for entry in alternatives.classes)
    common_arcs = set(first.directed) & set(second.directed)
    assert set(alternatives.shared_edges.directed) == common_arcs != set()


def test_margins_return_valid_intervals_and_reuse_stored_ones_when_time_limit_is_zero(tmp_path):
    path, run_directory = write_random_table(tmp_path / "table.csv", 4), tmp_path / "run"
    distbn.learn(path, out=run_directory, runtime=ONE_WORKER)
    original_result = (run_directory / "result.json").read_bytes()
    stopped = distbn.margins(run_directory, time_limit=0, runtime=ONE_WORKER)
    exact = distbn.margins(run_directory, runtime=ONE_WORKER)
    assert (stopped.status, exact.status) == ("time_limit", "complete")
    expected = {edge.between: edge.adjacency.value for edge in exact.edges}
    for edge in stopped.edges:
        assert edge.adjacency.low - 1e-6 <= expected[edge.between] <= edge.adjacency.high
    assert stopped.to_json()["edges"][0]["adjacency_margin"] is None
    reused = distbn.margins(run_directory, time_limit=0, absent=0, runtime=ONE_WORKER)
    assert reused.edges == exact.edges
    assert (run_directory / "result.json").read_bytes() == original_result


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [{"format_version": 3}, {"score": 0.0}, {"parents": {}}, {"edges": [1]}, {"max_parents": "x"}],
)
def test_margins_ignore_stored_file_when_it_is_stale_or_invalid(changes, tmp_path):
    distbn.learn(FARM, out=tmp_path, runtime=ONE_WORKER)
    margins = distbn.margins(tmp_path, runtime=ONE_WORKER)
    assert decode_margins(margins.to_json(), margins.dag.variables) == margins
    (tmp_path / "margins.json").write_text(json.dumps(margins.to_json() | changes))
    stopped = distbn.margins(tmp_path, time_limit=0, runtime=ONE_WORKER)
    assert not any(edge.adjacency.is_exact for edge in stopped.edges)
    assert json.loads((tmp_path / "margins.json").read_text()) == stopped.to_json()


def test_ranking_reports_time_limit_and_resumes_when_stopped(tmp_path):
    path, run_directory = write_random_table(tmp_path / "table.csv", 1), tmp_path / "run"
    expected = DagEnumeration(compute_unpruned_scores(path)).list_class_scores(6)
    stopped = distbn.learn(path, top=6, time_limit=0, out=run_directory, runtime=ONE_WORKER)
    assert stopped.status == "time_limit"
    with pytest.raises(distbn.InputError, match="distbn resume"):
        distbn.margins(run_directory, runtime=ONE_WORKER)
    classes = distbn.resume(run_directory, runtime=ONE_WORKER).answers.alternatives.classes
    assert [entry.score for entry in classes] == approximate_score(expected)


def test_ranking_applies_gap_to_every_rank(tmp_path):
    scores = create_random_scores(2, 5, set_count=9)
    path = write_scores(tmp_path / "s.jkl", scores)
    result = distbn.learn(path, top=6, gap=0.5, runtime=ONE_WORKER)
    classes = result.answers.alternatives.classes
    assert result.status in ("optimal", "gap_reached")
    for entry, expected in zip(classes, DagEnumeration(scores).list_class_scores(6), strict=True):
        assert entry.score - 1e-6 <= expected <= entry.bound + 1e-6 <= entry.score + 0.5 + 1e-5


@pytest.mark.slow
def test_ranking_keeps_previous_bound_when_stopped_after_slack_increase(monkeypatch):
    run_batch, bounds = AnalysisProblem.run_batch, []

    def skip_third_batch(self, ranking, label):
        if len(bounds) < 2:
            run_batch(self, ranking, label)
        bounds.append(ranking.open_bound)

    def rank_classes():
        result = learn_with_pruning(EXAMPLE, distbn.Asked(top=4), max_parents=2)
        return result.answers.alternatives.classes

    exact_classes = rank_classes()
    monkeypatch.setattr(AnalysisProblem, "run_batch", skip_third_batch)
    stopped_classes = rank_classes()
    assert len(bounds) == 3
    assert bounds[2] <= bounds[1] < bounds[0]
    for stopped, exact in zip(stopped_classes, exact_classes, strict=True):
        assert stopped.bound >= exact.score - 1e-6


def test_analysis_options_round_trip_through_json():
    graph = distbn.EssentialGraph(("a", "b", "c"), (("a", "b"),), (("b", "c"),))
    text = json.dumps(encode_analysis_options(distbn.Asked(3, True, 2, 50, 0.7, graph)))
    decoded = decode_analysis_options(json.loads(text))
    assert json.dumps(encode_analysis_options(decoded)) == text
    assert decoded.audit.undirected == graph.undirected
    assert decode_analysis_options({"top": 2}) == distbn.Asked(top=2)
    with pytest.raises(TypeError, match="bottom"):
        decode_analysis_options({"bottom": 2})


@pytest.mark.parametrize(
    "options",
    [{"top": 0}, {"top": 1.5}, {"absent": -1}, {"absent": 3}, {"threshold": 1}, {"threshold": 0.2}],
)
def test_analysis_options_reject_invalid_values(options):
    with pytest.raises(distbn.InputError, match=f"--{next(iter(options))}"):
        distbn.Asked(**options)


def test_audit_reports_no_shortfall_for_equivalent_orientation():
    other_arcs = [("rain", "crop"), ("soil", "crop"), ("crop", "price")]
    for arc in ("pests", "rain"), ("rain", "pests"):
        audit = distbn.audit(FARM, distbn.Dag.from_arcs([arc, *other_arcs]), runtime=ONE_WORKER)
        assert (audit.gap, audit.shortfalls, audit.edits) == ((0, 0), {}, ())
        audit = distbn.audit(FARM, distbn.Dag.from_arcs([arc, *other_arcs[:2]]), runtime=ONE_WORKER)
        assert audit.shortfalls == {"price": approximate_score(audit.gap.value)}


@pytest.mark.parametrize("seed", range(2))
def test_audit_shortfalls_sum_to_gap_and_edits_lead_to_best_dag(seed, tmp_path):
    path = write_random_table(tmp_path / "table.csv", seed)
    reference = DagEnumeration(compute_unpruned_scores(path))
    score, parents = reference.scored_dags[2000 + 3001 * seed]
    user_dag = distbn.Dag(tuple(f"v{v}" for v in range(5)), parents)
    audit = distbn.audit(path, user_dag, runtime=ONE_WORKER)
    assert audit.gap.value == approximate_score(reference.optimum - score)
    assert sum(audit.shortfalls.values()) == approximate_score(audit.gap.value)
    arcs, gains = set(user_dag.arcs), []
    for edit in audit.edits:
        toggled_arcs = {edit.arc, edit.arc[::-1]} if edit.action == "reverse" else {edit.arc}
        arcs ^= toggled_arcs
        if edit.gain is not None:
            edited_dag = distbn.Dag.from_arcs(set(user_dag.arcs) ^ toggled_arcs, user_dag.variables)
            edited_score = compute_score(reference.scores, edited_dag.parents)
            assert edit.gain == approximate_score(edited_score - score)
            gains.append(edit.gain)
    assert arcs == set(audit.best.dag.arcs)
    assert gains == sorted(gains, reverse=True) != []


def test_audit_reports_negative_gap_when_graph_exceeds_max_parents():
    optimum = distbn.learn(PARITY, runtime=ONE_WORKER).dag
    audit = distbn.audit(PARITY, optimum, max_parents=3, runtime=ONE_WORKER)
    assert audit.gap.value == pytest.approx(-1705.2571 + 1465.7499, abs=1e-3)
    assert "outside the search space" in audit.notes[0]


def has_path(dag, start, end):
    return any(parent == start or has_path(dag, start, parent) for parent in dag[end])


STATEMENT_PREDICATES = {
    "required": lambda dag, a, b: a in dag[b],
    "forbidden": lambda dag, a, b: a not in dag[b],
    "adjacent": is_adjacent,
    "non_adjacent": lambda dag, a, b: not is_adjacent(dag, a, b),
    "ancestors": has_path,
    "non_ancestors": lambda dag, a, b: not has_path(dag, a, b),
}
CLASS_PREDICATES = {
    "dag": lambda dag: True,
    "chordal": lambda dag: not compute_class_key(dag)[1],
    "forest": lambda dag: max(map(len, dag)) <= 1,
    "matching": lambda dag: len(set().union(*compute_class_key(dag)[0])) == 2 * sum(map(len, dag)),
    "tree": lambda dag: sorted(map(len, dag)) == [0, 1, 1, 1, 1],
}


def draw_satisfiable_statements(rng, is_in_class):
    witness = rng.choice([dag for dag in enumerate_dags(5) if is_in_class(dag) and any(dag)])
    satisfied = [
        (kind, *pair)
        for kind, predicate in STATEMENT_PREDICATES.items()
        for pair in itertools.permutations(range(5), 2)
        if predicate(witness, *pair)
    ]
    return [
        rng.choice([statement for statement in satisfied if statement[0] == kind] or satisfied)
        for kind in rng.sample(list(STATEMENT_PREDICATES), 3)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", list_seeds(10, fast_count=2))
def test_analyses_match_enumeration_under_class_and_knowledge(seed, tmp_path):
    class_name = list(CLASS_PREDICATES)[seed // 2]
    graph_class = distbn.GraphClass(max_degree=1) if class_name == "matching" else class_name
    is_in_class = CLASS_PREDICATES[class_name]
    path = write_random_table(tmp_path / "table.csv", seed)
    scores, prefix = compute_unpruned_scores(path), "v"
    if seed % 2:
        path, prefix = write_scores(tmp_path / "s.jkl", scores), ""
    statements = draw_satisfiable_statements(random.Random(seed), is_in_class)
    knowledge = {}
    for kind, first, second in statements:
        knowledge.setdefault(kind, []).append([f"{prefix}{first}", f"{prefix}{second}"])

    def create_predicate(subset):
        return lambda dag: (
            all(STATEMENT_PREDICATES[kind](dag, *pair) for kind, *pair in subset)
            and is_in_class(dag)
        )

    analyses = dataclasses.replace(ANALYSES, audit=distbn.Dag.from_arcs([], [f"{prefix}0"]))
    result = learn_with_pruning(path, analyses, graph_class=graph_class, knowledge=knowledge)
    reference = DagEnumeration(scores, create_predicate(statements))
    assert_result_matches(result, reference)

    reference.is_feasible = lambda dag: True

    def approximate_gain(subset):
        score = reference.maximize_score(create_predicate(subset))
        return approximate_score(score - reference.optimum)

    costs = result.answers.audit.constraint_costs
    assert costs.total.value == approximate_gain([])
    for statement in statements:
        kind, first, second = statement
        pattern = rf"{kind} '{prefix}{first}' .. '{prefix}{second}'"
        [actual] = [cost for cost in costs.statements if re.fullmatch(pattern, cost.text)]
        assert actual.cost.value == approximate_gain([s for s in statements if s != statement])
        assert actual.is_satisfied == STATEMENT_PREDICATES[kind]([()] * 5, first, second)


def test_analyses_return_results_when_writes_fail(tmp_path, monkeypatch):
    def raise_disk_full(path, text):
        raise distbn.DistbnError(f"{path}: the disk is full.")

    monkeypatch.setattr("distbn.storage.analysis_store.write_atomically", raise_disk_full)
    analyses = distbn.Asked(margins=True, absent=0, resamples=2)
    result = distbn.learn(EXAMPLE, max_parents=1, asked=analyses, runtime=ONE_WORKER, out=tmp_path)
    assert (result.answers.margins.status, len(result.answers.bootstrap.solved)) == ("complete", 2)
    assert sum("the disk is full" in note for note in result.notes) == 1
