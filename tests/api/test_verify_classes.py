"""Certificates under every class and kind of knowledge."""

import json
import random

import numpy as np
import pytest

import distbn
from distbn import GraphClass
from distbn.formats.archive import read_archive
from tests.support.verification import (
    ONE_WORKER,
    assert_invalid,
    claim_bounds,
    edit_json,
    learn_certified,
    verify_run,
    verify_with_enumeration_limit,
)

NAMES = "ABCDEF"
PAIRS = ("required", "forbidden", "adjacent", "non_adjacent", "ancestors", "non_ancestors")
RING = [*zip(NAMES, NAMES[1:] + NAMES[0], strict=True), ("A", "C"), ("A", "D")]
CLASSES = [
    GraphClass(),
    GraphClass(max_degree=1),
    GraphClass(max_degree=2),
    GraphClass(within=RING),
    GraphClass("forest"),
    GraphClass("forest", max_degree=2),
    GraphClass("tree"),
    GraphClass("tree", max_degree=2),
    GraphClass("chordal"),
    GraphClass("chordal", max_clique=3, within=RING),
]


def write_dataset(path, seed):
    """A is a hub, and F is nearly independent."""
    rng = np.random.default_rng(seed)
    columns = [rng.integers(2, size=300)]
    for noise in (0.1, 0.15, 0.1, 0.2, 0.5):
        cause = columns[0] | columns[rng.integers(len(columns))] * rng.integers(2)
        columns.append(cause ^ (rng.random(300) < noise))
    np.savetxt(path, np.transpose(columns), "x%d", ",", header=",".join(NAMES), comments="")
    return path


def create_random_knowledge(rng):
    knowledge = {kind: [rng.sample(NAMES, 2)] for kind in rng.sample(PAIRS, 2)}
    others = [{}, {"tiers": [["E"], ["B", "C"]]}, {"max_parents": {"C": 1}}]
    return knowledge | rng.choice(others)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("graph_class", CLASSES)
def test_verify_accepts_constrained_optimum(graph_class, seed, tmp_path):
    rng, source = random.Random(f"{graph_class}{seed}"), write_dataset(tmp_path / "a.csv", seed)
    while True:
        options = {
            "graph_class": graph_class,
            "knowledge": create_random_knowledge(rng) if seed else None,
        }
        try:
            expected = distbn.learn(source, **options).score
            break
        except distbn.InputError as conflict:
            if "satisfies all" not in str(conflict):
                raise
    learn_certified(source, tmp_path / "run", **options)
    verification = verify_with_enumeration_limit(tmp_path / "run", 0 if seed % 2 else 10**8)
    assert (verification.reason, verification.status) == (None, "optimal")
    assert verification.score == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("graph_class", "step", "illegal", "violation"),
    [
        (GraphClass("tree"), "forest", "[A]", "not connected"),
        (GraphClass("tree", max_degree=2), "root", "[A][B|A][C|A][D|A]", "too many neighbours"),
        (GraphClass("chordal"), "chordal", "[A][B][C|A:B]", "v-structure"),
    ],
)
def test_verify_proves_graph_class_after_resume(tmp_path, graph_class, step, illegal, violation):
    source, run_directory = write_dataset(tmp_path / "a.csv", 0), tmp_path / "run"
    learn_certified(source, run_directory, graph_class=graph_class, gap=1e9)
    assert verify_run(run_directory).valid
    assert (
        distbn.resume(run_directory, runtime=ONE_WORKER).status
        == verify_run(run_directory).status
        == "optimal"
    )
    nodes = json.loads(read_archive(run_directory / "certificate.npz").arrays["nodes"].tobytes())
    assert nodes[0]["steps"][0]["kind"] == step
    for model, reason in ("[A][F|A][B|F][C|B][D|C][E|D]", "not proved"), (illegal, violation):
        other = distbn.evaluate(source, model).to_json()
        claim_bounds(run_directory, other["score"], other["score"], parents=other["parents"])
        assert_invalid(run_directory, reason)


def test_verify_rejects_result_that_omits_constraints(tmp_path):
    source, run_directory = write_dataset(tmp_path / "a.csv", 0), tmp_path / "run"
    learn_certified(source, run_directory, knowledge={"non_adjacent": [["A", "B"]]})
    edit_json(
        run_directory / "result.json", lambda result: result["search_space"].pop("restricted_by")
    )
    assert_invalid(run_directory, "restrict")
