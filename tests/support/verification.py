"""Certified runs, and edits of their files."""

import json

import numpy as np

import distbn
from distbn.api.verification.run_verifier import RunVerifier
from distbn.formats.archive import read_archive, write_archive

ONE_WORKER = distbn.RuntimeOptions(workers=1, runtime="local")


def learn_certified(source, directory, **options):
    return distbn.learn(
        source, out=directory, certificate=True, **{"runtime": ONE_WORKER, **options}
    )


def verify_run(directory, **options):
    return distbn.verify(directory, runtime=ONE_WORKER, **options)


def verify_with_enumeration_limit(directory, max_enumeration_cost):
    return RunVerifier(directory, 2**30, ONE_WORKER, max_enumeration_cost).verify_run()


def assert_invalid(directory, reason):
    verification = verify_run(directory)
    assert not verification.valid
    assert reason in verification.reason


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def edit_certificate(directory, change):
    """The file gets a correct checksum, so only the proof checks can reject it."""
    archive = read_archive(directory / "certificate.npz")
    arrays = {**archive.arrays, "nodes": json.loads(archive.arrays["nodes"].tobytes())}
    change(arrays)
    arrays["nodes"] = np.frombuffer(json.dumps(arrays["nodes"]).encode(), np.uint8)
    write_archive(directory / "certificate.npz", archive.header, arrays)


def edit_result(directory, **fields):
    edit_json(directory / "result.json", lambda result: result.update(fields))


def claim_bounds(directory, score, bound, search_space_bound=None, **fields):
    """Write the score and the bounds with matching gaps. By default, both bounds are equal."""
    local_bound = bound if search_space_bound is None else search_space_bound

    def update_result(result):
        gap = None if bound is None else bound - score
        result.update(score=score, bound=bound, gap=gap, **fields)
        result["search_space"].update(bound=local_bound, gap=local_bound - score)

    edit_json(directory / "result.json", update_result)


def write_parity_table(path):
    """D is the parity of A, B and C, with noise, and E is a noisy copy of D."""
    rng = np.random.default_rng(0)
    columns = [*rng.integers(2, size=(3, 300))]
    columns.append(columns[0] ^ columns[1] ^ columns[2] ^ (rng.random(300) < 0.05))
    columns.append(columns[3] ^ (rng.random(300) < 0.2))
    np.savetxt(path, np.transpose(columns), "x%d", ",", header="A,B,C,D,E", comments="")
    return path
