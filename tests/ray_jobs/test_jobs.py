"""The job commands against a fake dashboard. test_cluster.py runs them against a real one."""

import inspect
import io
import json
import zipfile

import pytest

import distbn
from distbn.api.jobs import collect, status
from distbn.api.watch import watch
from distbn.cli.application import run_command_line
from distbn.cli.commands import learn as learn_command
from distbn.cli.commands import submit as submit_command
from distbn.cli.views.status import format_status
from distbn.errors import DistbnError, InputError
from distbn.ray_jobs import packages
from distbn.ray_jobs.job_environment import fetch_input, read_job_spec
from distbn.ray_jobs.watcher import watch_run
from distbn.results.progress import Progress
from distbn.runtime.node_check import ERROR_PREFIX
from distbn.storage.run_directory import RunDirectory
from tests.support.fake_dashboard import JOB_ID, TOKEN, FakeDashboard
from tests.support.ports import reserve_closed_port

RESULT = json.dumps(
    {"format_version": 2, "status": "optimal", "score": -5.0, "bound": -5.0}
    | {"search_space": {"bound": -5.0}, "seconds": {"total": 900}}
).encode()


def build_progress_log(record_count):
    lines = (
        {"seconds": n, "score": -1000 + n, "bound": 1000 - n, "search_space_bound": -n}
        for n in range(record_count)
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


@pytest.fixture
def dashboard(monkeypatch):
    server = FakeDashboard()
    for name in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN_PATH", "RAY_API_SERVER_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("RAY_ADDRESS", server.address)
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "it's a; table.csv"
    path.write_text("a,b\n" + "".join(f"x{n % 2},y{n % 3}\n" for n in range(200)))
    return path


def extract_packages(contents, directory, monkeypatch):
    """Put each package on `sys.path`, as Ray does."""
    for index, content in enumerate(contents):
        zipfile.ZipFile(io.BytesIO(content)).extractall(directory / str(index))
        monkeypatch.syspath_prepend(directory / str(index))


def test_submit_accepts_every_option_of_learn_except_statistics():
    learn_options, submit_options = (
        set(inspect.signature(module.run_command).parameters)
        for module in (learn_command, submit_command)
    )
    assert submit_options == learn_options - {"statistics"}


def test_input_round_trips_through_chunks(table, tmp_path, monkeypatch):
    contents = list(packages.build_input_packages(table, chunk_bytes=100))
    assert len(contents) > 10
    extract_packages(contents, tmp_path, monkeypatch)
    packages.assemble_input(tmp_path / "assembled")
    assert (tmp_path / "assembled").read_bytes() == table.read_bytes()


def test_submit_sends_spec_and_input_as_packages(dashboard, table, tmp_path, monkeypatch, capsys):
    assert run_command_line(["submit", str(table), "--score", "bdeu", "--time-limit", "60"]) == 0
    [submission] = dashboard.submissions
    assert capsys.readouterr().out == submission["submission_id"] + "\n"
    assert TOKEN not in json.dumps(submission)
    assert "table" not in submission["entrypoint"]
    uris = submission["runtime_env"]["py_modules"]
    contents = [dashboard.packages[uri.removeprefix("gcs://")] for uri in uris]
    extract_packages(contents, tmp_path, monkeypatch)
    spec = read_job_spec()
    assert (spec.job_id, spec.original_path) == (submission["submission_id"], table)
    assert (spec.options.score.name, spec.limits.time_limit) == ("bdeu", 60)
    assert fetch_input(spec.source, tmp_path / "0").read_bytes() == table.read_bytes()


def test_submit_uploads_only_spec_when_input_is_unchanged(dashboard, table):
    distbn.submit(table)
    previous_packages, upload_count = set(dashboard.packages), dashboard.upload_count
    distbn.submit(table, score="k2", top=2, gap=0.5)
    assert dashboard.upload_count == upload_count + 1
    [name] = dashboard.packages.keys() - previous_packages
    archive = zipfile.ZipFile(io.BytesIO(dashboard.packages[name]))
    document = json.loads(archive.read(packages.JOB_SPEC_FILE))
    assert (document["question"]["score"], document["question"]["asked"]["top"]) == ("k2", 2)
    assert document["budget"] == {"time_limit": None, "gap": 0.5, "memory": None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["submit", "{table}.missing"], "no such readable file"),
        (["submit", "{table}", "--ignore", "c"], "'c'"),
        (["submit", "{table}", "--memory", "lots"], "--memory"),
        (["submit", "{table}", "--out", "run"], "distbn collect"),
        (["status", "../version"], "not a job id"),
        (["stop", "distbn-20270101-120000-000000"], "has no job"),
        (["watch", "nowhere"], "neither a job id nor a run"),
        (["status", JOB_ID, "--address", "ray://127.0.0.1:1"], "not a dashboard URL"),
        (["status", JOB_ID, "--address", f"http://me:{TOKEN}@127.0.0.1:1"], "no password"),
    ],
)
def test_job_command_submits_nothing_when_input_is_invalid(
    dashboard, table, capsys, arguments, cause
):
    assert run_command_line([argument.format(table=table) for argument in arguments]) == 2
    output = capsys.readouterr()
    assert cause in output.err
    assert TOKEN not in output.err
    assert (output.out, dashboard.submissions) == ("", [])


@pytest.mark.parametrize("token", ["wrong-token", "wrong\ntoken"])
def test_authentication_error_omits_token(dashboard, monkeypatch, token):
    monkeypatch.setenv("RAY_AUTH_TOKEN", token)
    with pytest.raises(InputError, match="RAY_AUTH_TOKEN") as error:
        status(JOB_ID)
    assert "wrong" not in str(error.value)


def test_address_argument_overrides_environment(dashboard):
    with reserve_closed_port() as port, pytest.raises(DistbnError, match="No Ray cluster responds"):
        status(JOB_ID, address=f"http://127.0.0.1:{port}")


def test_status_reports_each_stage_of_job(dashboard):
    def get_status_values():
        status_json = status(JOB_ID).to_json()
        return [
            status_json[key]
            for key in ("state", "status", "score", "bound", "gap", "search_space_gap")
        ]

    assert get_status_values() == ["running", None, None, None, None, None]
    dashboard.files["checkpoint/scored.json"] = b'{"seconds": 2, "scored": 0.25}'
    assert status(JOB_ID).scored == 0.25
    dashboard.files["progress.jsonl"] = build_progress_log(3) + b'{"seconds": 3, "sco'
    assert get_status_values() == ["running", None, -998, 998, 1996, 996]
    dashboard.files["result.json"], dashboard.job["status"] = RESULT, "SUCCEEDED"
    assert get_status_values() == ["succeeded", "optimal", -5, -5, 0, 0]


def test_watch_prints_cause_when_job_failed(dashboard, capsys):
    log = f"Job entrypoint command failed\n{ERROR_PREFIX}row 3 is ragged {TOKEN}\n"
    dashboard.job |= {"status": "FAILED", "message": log}
    assert run_command_line(["watch", JOB_ID]) == 1
    assert capsys.readouterr().out == "failed  row 3 is ragged <token>\n"


def test_watch_recovers_full_history_after_outage(dashboard):
    statuses = watch_run(JOB_ID, poll_seconds=0)
    for record_count in (10, 20):
        dashboard.files["progress.jsonl"] = build_progress_log(record_count)
        assert len(next(statuses).history) == record_count
    dashboard.failing_path_prefix = "/"
    assert "retrying" in next(statuses).message
    dashboard.files["progress.jsonl"] = build_progress_log(700)
    dashboard.failing_path_prefix, dashboard.job["status"] = None, "STOPPED"
    [last] = statuses
    assert [record.seconds for record in last.history] == list(range(700))


def test_watch_follows_run_directory_until_lock_is_released(tmp_path):
    run_directory = RunDirectory.create_empty(tmp_path)
    statuses = watch_run(tmp_path, poll_seconds=0)
    (tmp_path / "checkpoint").mkdir()
    run_directory.write_scoring_progress(Progress("scoring", 2.0, scored=0.5))
    assert format_status(next(statuses)) == "running  scoring 50%"
    (tmp_path / "progress.jsonl").write_bytes(build_progress_log(5))
    assert (next(statuses).state, len(next(statuses).history)) == ("running", 5)
    run_directory.close()
    assert "distbn resume" in list(statuses)[-1].message
    (tmp_path / "result.json").write_bytes(RESULT)
    assert [(item.state, item.status) for item in watch(tmp_path)] == [("succeeded", "optimal")]


def test_collect_copies_run_directory_without_overwriting(dashboard, tmp_path):
    files = {"checkpoint/search": bytes(range(256)), "progress.jsonl": b"", "result.json": RESULT}
    dashboard.files = files | {
        ".0123.tmp": b"partial",
        "../outside": b"",
        "checkpoint/../../x": b"",
    }
    dashboard.failing_path_prefix = "/api/v0/logs/file"
    with pytest.raises(DistbnError):
        collect(JOB_ID, tmp_path / "run")
    assert list(tmp_path.iterdir()) == []
    dashboard.failing_path_prefix = None
    collect(JOB_ID, tmp_path / "run")
    copied = (path for path in tmp_path.rglob("*") if path.is_file())
    assert {str(path.relative_to(tmp_path / "run")): path.read_bytes() for path in copied} == files
    with pytest.raises(InputError, match="not an empty"):
        collect(JOB_ID, tmp_path / "run")
