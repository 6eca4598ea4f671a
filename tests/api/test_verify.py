import json
import random
import shutil
import zipfile

import numpy as np
import pyarrow.csv
import pytest

import distbn
from distbn.api.jobs import collect
from distbn.formats.archive import read_archive, write_archive
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.local import LocalCut
from distbn.search.proof_log import ProofLog, encode_families
from distbn.search.proof_steps import BranchStep, LagrangianStep, ProofSegment
from distbn.search.subproblem import Decision
from distbn.storage.manifest import read_manifest
from tests.support.programs import EXAMPLE, run_distbn, write_scores
from tests.support.proofs import create_block_scores
from tests.support.reference import compute_score_by_name
from tests.support.verification import (
    assert_invalid,
    claim_bounds,
    edit_certificate,
    edit_json,
    learn_certified,
    verify_run,
    verify_with_enumeration_limit,
)
from tests.test_cases import build_scoring_options, list_cases

# Only one variable can have both others as parents. One cut proves this in each branch.
LOCAL_SCORES = [{(): 0.0, (1, 2): 2.0}, {(): 0.0, (0, 2): 2.0}, {(): 0.0, (0, 1): 2.0}]
ONE_SINK = LocalCut((0, 1, 2), np.array([0, 6, 1, 1, 5, 1, 2, 3, 1], "<i4").tobytes(), 1)
PROOF = [
    ProofSegment((), (), (BranchStep(1, 0),)),
    ProofSegment(
        (), (Decision(1, 0, True),), (LagrangianStep((ONE_SINK,), np.array([2.0]), -np.inf),)
    ),
    ProofSegment(
        (),
        (Decision(1, 0, False),),
        (LagrangianStep((ClusterCut((1, 2)),), np.array([2.0]), -np.inf),),
    ),
]


@pytest.fixture(scope="module")
def original_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("verify")
    learn_certified(write_scores(directory / "a.jkl", LOCAL_SCORES), directory / "run")
    archive, proof_log = read_archive(path := directory / "run" / "certificate.npz"), ProofLog()
    for segment in PROOF:
        proof_log.add_segment(segment)
    write_archive(path, archive.header, archive.arrays | proof_log.export_state())
    return directory


@pytest.fixture
def run_directory(original_directory, tmp_path):
    return shutil.copytree(original_directory / "run", tmp_path / "run")


@pytest.fixture
def dataset_run_directory(tmp_path):
    learn_certified(shutil.copy(EXAMPLE, tmp_path / "a.csv"), tmp_path / "run", max_parents=2)
    return tmp_path / "run"


def test_verify_accepts_valid_proof(run_directory):
    verification = verify_run(run_directory)
    assert (verification.valid, verification.status) == (True, "optimal")
    assert verification.parent_sets_from == "file"
    assert 0 <= verification.proved_bound - verification.score < 2e-6


def test_verify_rejects_compressed_certificate(run_directory):
    with zipfile.ZipFile(run_directory / "certificate.npz", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(10**6))
    assert_invalid(run_directory, "cannot be unpacked")


def corrupt_arrays(arrays, rng):
    name = rng.choice([*arrays, "nodes", "nodes", "cuts", "cuts"])
    number = rng.choice([-1, 0, 1, 2, 3, 6, 63, 2**31 - 1])
    if name == "nodes":
        node = rng.choice(arrays[name])
        container = rng.choice([node, *node["steps"], *node["steps"]])
        kinds = ["bound", "order", "exhaust", "branch", "split", "forest", "root", "chordal"]
        invalid_values = [
            None,
            [],
            {},
            [number],
            [[number]],
            [0, number],
            1e308,
            np.nan,
            rng.choice(kinds),
        ]
        container[rng.choice([*container])] = rng.choice([number, *invalid_values])
    elif rng.random() < 0.7:
        arrays[name] = arrays[name].astype(np.result_type(arrays[name], np.int64))
        arrays[name][rng.randrange(len(arrays[name]))] = number
    else:
        array = arrays[name]
        arrays[name] = rng.choice([array[1:], array[:0], array[None], array / 2, array.astype("S")])


@pytest.mark.slow
def test_proved_bound_stays_valid_when_certificate_is_corrupt(run_directory):
    original_bytes = (run_directory / "certificate.npz").read_bytes()
    rng = random.Random(0)
    validities = set()
    for _ in range(200):
        (run_directory / "certificate.npz").write_bytes(original_bytes)
        edit_certificate(run_directory, lambda arrays: corrupt_arrays(arrays, rng))
        verification = verify_run(run_directory)
        assert not verification.valid or verification.proved_bound >= 2
        validities.add(verification.valid)
    assert validities == {True, False}


def test_verify_rejects_cyclic_graph(run_directory):
    best = {
        str(v): [*map(str, max(parents, key=parents.get))] for v, parents in enumerate(LOCAL_SCORES)
    }
    score = compute_score_by_name(LOCAL_SCORES, best)
    claim_bounds(run_directory, score, score, parents=best)
    assert_invalid(run_directory, "has a cycle")


@pytest.mark.parametrize("node", range(len(PROOF)))
def test_verify_rejects_missing_subtree(run_directory, node):
    edit_certificate(run_directory, lambda arrays: arrays["nodes"].pop(node))
    assert_invalid(run_directory, "not proved optimal")


def test_verify_rejects_negative_multiplier(run_directory):
    edit_certificate(run_directory, lambda arrays: arrays["multipliers"].put(0, -1e-9))
    assert_invalid(run_directory, "multiplier is negative")


def test_verify_rejects_unknown_cut_type(run_directory):
    edit_certificate(run_directory, lambda arrays: arrays["cuts"].put(0, 99))
    assert_invalid(run_directory, "A cut has the unknown type 99.")


@pytest.mark.parametrize("component", [[], [7]], ids=["reachable", "unreachable"])
def test_verify_rejects_unknown_step_kind(run_directory, component):
    node = {"part": component, "path": [], "steps": [{"kind": "future"}]}
    edit_certificate(run_directory, lambda arrays: arrays["nodes"].append(node))
    assert_invalid(run_directory, "A step has the unknown kind 'future'.")


@pytest.mark.parametrize(
    ("key", "value"),
    [("score", "aic"), ("class", "tree"), ("restricted_by", ["--within"]), ("max_parents", 3)],
)
def test_verify_rejects_incorrect_search_space(dataset_run_directory, key, value):
    result_path = dataset_run_directory / "result.json"
    edit_json(result_path, lambda result: result["search_space"].update({key: value}))
    assert_invalid(dataset_run_directory, f"search_space.{key} is {value!r}")


def test_verify_rejects_invalid_cut(run_directory):
    edit_certificate(run_directory, lambda arrays: arrays["cuts"].put(1, ONE_SINK.rhs - 1))
    assert_invalid(run_directory, "local cut is not valid")


@pytest.mark.parametrize("name", ["certificate.npz", "result.json", "checkpoint/run.json"])
@pytest.mark.parametrize("fraction", [0, 0.5, 0.99])
def test_verify_rejects_truncated_file(run_directory, name, fraction):
    content = (run_directory / name).read_bytes()
    (run_directory / name).write_bytes(content[: int(fraction * len(content))])
    assert_invalid(run_directory, name)


def test_proved_bound_stays_valid_when_one_value_changes(original_directory, tmp_path):
    rng, score = random.Random(0), verify_run(original_directory / "run").score

    def corrupt_value(arrays):
        name = rng.choice(sorted(arrays))
        if name == "nodes":
            step = rng.choice(rng.choice(arrays["nodes"])["steps"])
            step[rng.choice(sorted(step))] = rng.choice([None, -1, 1e308, "x", [], [[-1]], [5, 2]])
        else:
            arrays[name] = arrays[name].astype(np.result_type(arrays[name], np.int64))
            arrays[name][rng.randrange(len(arrays[name]))] = rng.choice([-1, 0, 3, 70, 2**40])

    verifications = []
    for number in range(40):
        edit_certificate(
            copy := shutil.copytree(original_directory / "run", tmp_path / str(number)),
            corrupt_value,
        )
        verifications.append(verify_run(copy))
    assert all(
        verification.proved_bound >= score for verification in verifications if verification.valid
    )
    assert sum(not verification.valid for verification in verifications) > 20


def test_verify_rejects_changed_input_when_digest_matches(dataset_run_directory, tmp_path):
    lines = (source := tmp_path / "a.csv").read_text().splitlines()
    source.write_text("\n".join(lines[:-1]))
    assert_invalid(dataset_run_directory, "the input has changed")
    learn_certified(source, tmp_path / "other", max_parents=2)
    for name in ("checkpoint/run.json", "result.json"):
        shutil.copy(tmp_path / "other" / name, dataset_run_directory / name)
    assert_invalid(dataset_run_directory, "belongs to another input")
    archive = read_archive(path := dataset_run_directory / "certificate.npz")
    write_archive(
        path, archive.header | {"run": read_manifest(dataset_run_directory).digest}, archive.arrays
    )
    assert not verify_run(dataset_run_directory).valid


@pytest.mark.parametrize(("max_cost", "origin"), [(10**9, "enumeration"), (0, "scorer")])
def test_verify_rejects_missing_or_misscored_parent_set(dataset_run_directory, max_cost, origin):
    assert verify_with_enumeration_limit(dataset_run_directory, max_cost).parent_sets_from == origin
    families = distbn.score(EXAMPLE, max_parents=2).families
    unused = np.flatnonzero(np.diff(families.starts) == 1)[-1]
    reduced = families.select_families(np.delete(np.arange(families.family_count), unused))
    edit_certificate(dataset_run_directory, lambda arrays: arrays.update(encode_families(reduced)))
    assert "omits" in verify_with_enumeration_limit(dataset_run_directory, max_cost).reason
    families.scores[unused] -= 1e-3
    edit_certificate(dataset_run_directory, lambda arrays: arrays.update(encode_families(families)))
    verification = verify_with_enumeration_limit(dataset_run_directory, max_cost)
    assert "but the input gives" in verification.reason


def test_verify_rejects_overstated_search_space(tmp_path):
    learn_certified(EXAMPLE, tmp_path, max_parents=1)
    edit_json(tmp_path / "result.json", lambda r: r["search_space"].update(max_parents=None))
    assert not verify_run(tmp_path).valid


@pytest.mark.parametrize("limit", [1, 2, 4])
def test_verify_accepts_score_file_with_any_parent_limit(tmp_path, limit):
    distbn.score(EXAMPLE, max_parents=2, out=tmp_path / "a.jkl")
    learn_certified(tmp_path / "a.jkl", tmp_path / "run", max_parents=limit)
    assert verify_run(tmp_path / "run").reason is None


@pytest.mark.slow
@pytest.mark.parametrize(("case", "case_directory"), list_cases("optimum"))
def test_verify_accepts_reference_cases(case, case_directory, tmp_path):
    limit = case.get("max_parents", "auto")
    learn_certified(
        case_directory / case["data"], tmp_path, **build_scoring_options(case), max_parents=limit
    )
    verification = verify_run(tmp_path)
    assert verification.reason is None
    assert verification.score_error < 1e-4


def test_verify_confirms_bound_before_and_after_resume(tmp_path):
    source, run = write_scores(tmp_path / "a.jkl", create_block_scores(0)), tmp_path / "run"
    stopped = learn_certified(source, run, gap=distbn.learn(source, time_limit=0).gap / 3)
    assert (stopped.status, verify_run(run).valid) == ("gap_reached", True)
    claim_bounds(run, stopped.score, stopped.score)
    assert_invalid(run, "is not proved")
    distbn.resume(run, runtime=distbn.RuntimeOptions(workers=2, runtime="local"))
    verification = verify_run(run)
    assert (verification.valid, verification.status) == (True, "optimal")


def test_verify_accepts_run_when_time_limit_is_zero(tmp_path):
    assert learn_certified(EXAMPLE, tmp_path, time_limit=0).status == "time_limit"
    assert verify_run(tmp_path).valid


def test_verify_requires_in_memory_source_and_score_function(tmp_path):
    def score(child, parents):
        return random.Random(str((child, parents))).random()

    families = pyarrow.csv.read_csv(EXAMPLE)
    learn_certified(families, tmp_path, score=score, max_parents=2)
    with pytest.raises(distbn.InputError, match="source="):
        verify_run(tmp_path, score=score)
    with pytest.raises(distbn.InputError, match="score="):
        verify_run(tmp_path, source=families)
    assert verify_run(tmp_path, source=families, score=score).valid
    assert not verify_run(tmp_path, source=families, score=lambda *family: 2 * score(*family)).valid


def test_verify_accepts_collected_run_with_local_source(tmp_path):
    learn_certified(source := shutil.copy(EXAMPLE, tmp_path / "a.csv"), tmp_path / "stored")
    source.unlink()
    collect((tmp_path / "stored").as_uri(), tmp_path / "run")
    assert verify_run(tmp_path / "run", source=EXAMPLE).valid


def test_certificate_requires_output_directory():
    with pytest.raises(distbn.InputError, match="out="):
        distbn.learn(EXAMPLE, certificate=True)


@pytest.mark.slow
def test_verify_command_sets_exit_status(tmp_path):
    run_distbn("learn", EXAMPLE, "--certificate", "--out", "run", cwd=tmp_path)
    valid = run_distbn("verify", "run", "--json", cwd=tmp_path)
    assert (valid.returncode, json.loads(valid.stdout)["valid"]) == (0, True)
    (tmp_path / "run" / "certificate.npz").unlink()
    invalid = run_distbn("verify", "run", cwd=tmp_path)
    assert invalid.returncode == 1
    assert "only with --certificate" in invalid.stdout
    assert run_distbn("verify", "nowhere", cwd=tmp_path).returncode == 2
