"""A job's manifest records the path of the submitted input, not that of the cluster's copy."""

import shutil
import signal
import zipfile

import pytest

import distbn
from distbn.ray_jobs import job_environment, job_runner
from tests.support.fake_dashboard import TOKEN, FakeDashboard
from tests.support.programs import EXAMPLE


@pytest.fixture
def run_as_job(tmp_path, monkeypatch):
    """Submits to a fake dashboard, runs the job in this process, and returns its run directory."""

    def run_job(source):
        runtime = distbn.RuntimeOptions(1, "local")
        job = distbn.submit(source, address=server.address, certificate=True, runtime=runtime)
        for name, content in server.packages.items():
            (tmp_path / name).write_bytes(content)
            package_directory = tmp_path / f"{name}.unpacked"
            zipfile.ZipFile(tmp_path / name).extractall(package_directory)
            if not (package_directory / "distbn").exists():
                monkeypatch.syspath_prepend(package_directory)
        assert job_runner.main() == 0
        return shutil.move(tmp_path / "logs" / job, tmp_path / "collected")

    server = FakeDashboard()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", '{"runtime_env": {}}')
    monkeypatch.setattr(job_environment, "get_log_directory", lambda: tmp_path / "logs")
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    yield run_job
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("as_uri", [False, True])
@pytest.mark.slow
def test_verify_finds_submitted_input(tmp_path, monkeypatch, run_as_job, as_uri):
    (data := tmp_path / "my data").mkdir()
    source = shutil.copy(EXAMPLE, data / "a.csv")
    monkeypatch.chdir(data)
    run_directory = run_as_job(source.as_uri() if as_uri else "a.csv")
    monkeypatch.chdir(run_directory)
    assert distbn.verify(run_directory).valid
    source.rename(tmp_path / "b.csv")
    with pytest.raises(distbn.InputError, match=r"no longer at .*my data/a\.csv"):
        distbn.verify(run_directory)
    (tmp_path / "b.csv").rename(tmp_path / "a.csv")
    assert distbn.verify(".").valid, "the parent of the run directory is searched too"
