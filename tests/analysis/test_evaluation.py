"""Scoring of given graphs."""

import csv
import math
from collections import Counter

import pytest

import distbn
from tests.support.programs import EXAMPLE, write_scores
from tests.support.reference import create_random_scores


def compute_naive_bic(rows, child, parents):
    cell_counts = Counter((*(row[parent] for parent in parents), row[child]) for row in rows)
    configuration_counts = Counter(tuple(row[parent] for parent in parents) for row in rows)
    arity = {name: len({row[name] for row in rows}) for name in (child, *parents)}
    log_likelihood = sum(
        count * math.log(count / configuration_counts[cell[:-1]])
        for cell, count in cell_counts.items()
    )
    parameter_count = (arity[child] - 1) * math.prod(arity[parent] for parent in parents)
    return log_likelihood - parameter_count * math.log(len(rows)) / 2


def test_evaluate_scores_each_family_and_isolates_omitted_variables():
    with EXAMPLE.open(newline="") as file:
        rows = list(csv.DictReader(file))
    evaluation = distbn.evaluate(EXAMPLE, "[Home][Season][Mood|Home:Season]")
    expected = {name: compute_naive_bic(rows, name, ()) for name in rows[0]}
    expected["Mood"] = compute_naive_bic(rows, "Mood", ("Home", "Season"))
    assert evaluation.local_scores == pytest.approx(expected)
    assert evaluation.score == pytest.approx(sum(expected.values()))


@pytest.mark.parametrize("name", ["", "result.json", "edges.csv", "essential.dot"])
def test_evaluate_returns_optimum_for_files_of_run(tmp_path, name):
    result = distbn.learn(EXAMPLE, out=tmp_path)
    assert distbn.evaluate(EXAMPLE, tmp_path / name).score == pytest.approx(result.score)


def test_evaluate_uses_precomputed_scores_and_names_missing_family(tmp_path):
    scores = create_random_scores(0, 6, set_count=2)
    source, parents = write_scores(tmp_path / "a.jkl", scores), list(scores[2])[-1]
    graph = distbn.Dag.from_arcs([(str(parent), "2") for parent in parents])
    assert distbn.evaluate(source, graph).score == pytest.approx(scores[2][parents] - 250)
    with pytest.raises(distbn.InputError, match="no score for '2' given '0'"):
        distbn.evaluate(source, distbn.Dag.from_arcs([("0", "2")]))


def test_evaluate_rejects_unknown_variable():
    with pytest.raises(distbn.InputError, match="Moood"):
        distbn.evaluate(EXAMPLE, distbn.Dag.from_arcs([("Home", "Moood")]))
