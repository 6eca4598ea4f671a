"""Resampling, the optima of resamples, edge frequencies and the consensus graph."""

import json

import numpy as np
import pytest

import distbn
from distbn.analysis.resampling import draw_resample
from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset
from distbn.model.scope import Scope
from distbn.options.learn_options import LearnOptions
from distbn.pipeline.input_source import InputSource
from distbn.results.bootstrap import ResampleOptimum
from tests.support.analysis_reference import compute_unpruned_scores, write_random_table
from tests.support.programs import write_scores
from tests.support.reference import create_random_scores, solve_by_subset_dp


def create_runtime(worker_count=1):
    return distbn.RuntimeOptions(workers=worker_count, runtime="local")


def create_row_index_dataset(row_count, **keywords):
    return Dataset((ContinuousColumn("row", np.arange(row_count, dtype=float)),), **keywords)


def test_bootstrap_solves_each_resample_exactly(tmp_path):
    path = write_random_table(tmp_path / "table.csv", 5, variable_count=6, row_count=60)
    bootstrap = distbn.bootstrap(path, 6, seed=11, runtime=create_runtime())
    assert (bootstrap.status, sorted(bootstrap.solved)) == ("complete", [*range(6)])
    dataset = InputSource(path, LearnOptions()).data
    for index, optimum in bootstrap.solved.items():
        resample = draw_resample(dataset, np.random.default_rng([11, index]))
        assert optimum.score == pytest.approx(solve_by_subset_dp(compute_unpruned_scores(resample)))
    assert len({optimum.score for optimum in bootstrap.solved.values()}) == 6


@pytest.mark.slow
def test_bootstrap_depends_only_on_seed_when_optima_tie_or_run_is_resumed(tmp_path):
    path = write_random_table(tmp_path / "table.csv", 3, variable_count=7, row_count=50)
    run_directory = tmp_path / "run"

    def run_bootstrap(seed, worker_count, out=None):
        runtime = create_runtime(worker_count)
        return distbn.bootstrap(path, 8, seed=seed, runtime=runtime, out=out).to_json()

    expected = run_bootstrap(seed=4, worker_count=1, out=run_directory)
    assert run_bootstrap(seed=4, worker_count=3) == expected
    assert run_bootstrap(seed=5, worker_count=1)["edges"] != expected["edges"]

    incomplete = expected | {"resamples": expected["resamples"][::3]}
    (run_directory / "bootstrap.json").write_text(json.dumps(incomplete))
    stopped = distbn.resume(run_directory, time_limit=0, runtime=create_runtime())
    assert (stopped.status, sorted(stopped.answers.bootstrap.solved)) == ("time_limit", [0, 3, 6])
    frequencies = {frozenset(edge["between"]): edge["frequency"] for edge in expected["edges"]}
    for edge in stopped.answers.bootstrap.edges:
        assert edge.interval.low <= frequencies[frozenset(edge.between)] <= edge.interval.high
    assert distbn.resume(run_directory, runtime=create_runtime(2)).status == "optimal"
    assert json.loads((run_directory / "bootstrap.json").read_text()) == expected


@pytest.mark.parametrize("text", ["{", '{"format_version": 3}'])
def test_resume_rejects_and_keeps_corrupt_bootstrap_file(text, tmp_path):
    path, run_directory = write_random_table(tmp_path / "table.csv", 1), tmp_path / "run"
    distbn.bootstrap(path, 1, runtime=create_runtime(), out=run_directory)
    (run_directory / "bootstrap.json").write_text(text)
    original_result = (run_directory / "result.json").read_bytes()
    with pytest.raises(distbn.InputError, match=r"bootstrap\.json: the file is corrupt"):
        distbn.resume(run_directory, runtime=create_runtime())
    assert (run_directory / "bootstrap.json").read_text() == text
    assert (run_directory / "result.json").read_bytes() == original_result


def test_bootstrap_rejects_local_scores(tmp_path):
    path = write_scores(tmp_path / "s.jkl", create_random_scores(0, 4))
    with pytest.raises(distbn.InputError, match="no rows"):
        distbn.bootstrap(path, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_resample_preserves_experiment_sizes():
    dataset = create_row_index_dataset(40, intervened={0: np.arange(5, 15), 1: np.arange(12, 20)})
    resample = draw_resample(dataset, np.random.default_rng(0))
    source_rows = resample.columns[0].values
    assert len(set(source_rows)) < len(source_rows) == 40
    for variable, intervened_rows in dataset.intervened.items():
        expected = np.flatnonzero(np.isin(source_rows, intervened_rows))
        assert resample.intervened[variable].tolist() == expected.tolist()
        assert len(expected) == len(intervened_rows)


def test_resample_draws_cases_when_weights_are_integers():
    dataset = create_row_index_dataset(2, weights=np.array([9000.0, 1000.0]))
    resample = draw_resample(dataset, np.random.default_rng(0))
    assert resample.weights.sum() == 10_000
    assert 0 < abs(resample.weights[1] - 1000) < 150


def test_resample_draws_rows_when_weights_are_fractional():
    weights = np.arange(30) + 0.5
    dataset = create_row_index_dataset(30, weights=weights)
    resample = draw_resample(dataset, np.random.default_rng(0))
    draw_counts = resample.weights / weights[resample.columns[0].values.astype(int)]
    assert draw_counts.tolist() == pytest.approx(draw_counts.round().tolist())
    assert (draw_counts.sum(), draw_counts.min()) == pytest.approx((30, 1))


def test_resample_drops_unused_categories():
    column = CategoricalColumn("id", tuple(map(str, range(30))), np.arange(30, dtype=np.uint8))
    dataset = Dataset((column, *create_row_index_dataset(30).columns))
    ids, source_rows = draw_resample(dataset, np.random.default_rng(0)).columns
    assert [int(ids.labels[code]) for code in ids.codes] == source_rows.values.tolist()
    assert len(ids.labels) == len(set(source_rows.values)) < 30


def create_bootstrap(*graphs, threshold=0.5):
    """Each graph is a pair of strings such as "ab bc": its directed and its undirected edges."""
    variables, solved = tuple("abcd"), {}
    for index, graph in enumerate(graphs):
        edges = (tuple(map(tuple, text.split())) for text in graph)
        solved[index] = ResampleOptimum(
            0.0, Scope.SEARCH_SPACE, None, distbn.EssentialGraph(variables, *edges)
        )
    options = distbn.Asked(resamples=len(graphs), threshold=threshold)
    return distbn.Bootstrap("complete", variables, 0, options, solved)


def test_bootstrap_computes_frequencies_and_consensus():
    bootstrap = create_bootstrap(("ba cd", "bc"), ("ba dc", "bc"), ("ba", "cd ad"), ("ab", ""))
    rows = [(e.between, e.frequency, e.forward, e.backward, e.undirected) for e in bootstrap.edges]
    assert rows == [
        (("b", "a"), 1, 0.75, 0.25, 0),
        (("c", "d"), 0.75, 0.25, 0.25, 0.25),
        (("b", "c"), 0.5, 0, 0, 0.5),
        (("a", "d"), 0.25, 0, 0, 0.25),
    ]
    consensus = bootstrap.consensus
    assert (consensus.directed, consensus.undirected) == ((("b", "a"),), (("c", "d"),))


def test_consensus_has_no_directed_cycle():
    graphs = [("ab bc", ""), ("ab bc", ""), ("bc ca", ""), ("ab ca", "")]
    consensus = create_bootstrap(*graphs, threshold=0.4).consensus
    assert (consensus.directed, consensus.undirected) == ((("a", "b"), ("b", "c")), (("a", "c"),))
