"""scripts/distbn, on a clone with an empty lock file. No test contacts a package index."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import ROOT, TIMEOUT_SECONDS

UV = shutil.which("uv") or shutil.which(f"{sys.prefix}.uv")
BASE_PYTHON = Path(sys.executable).resolve()
SYSTEM_COMMANDS = "cmp cp find head ls mkdir mktemp mv readlink rm touch"
MAIN_MODULE = """
import os, sys
if sys.argv[1:] == ["compile"] and "FAIL_INSTALL" in os.environ:
    sys.exit(1)
print(os.getpid(), sys.argv[1:])
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(UV is None, reason="uv is missing; scripts/test installs it"),
]


def write_script(path, command):
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)


@pytest.fixture
def bin_directory(tmp_path, monkeypatch):
    """The only directory on PATH. It has uv, Python and the system commands that scripts use."""
    (directory := tmp_path / "bin").mkdir()
    for name in SYSTEM_COMMANDS.split():
        (directory / name).symlink_to(shutil.which(name))
    write_script(directory / "uv", f'exec "{UV}" "$@"')
    write_script(directory / "python3", f'exec "{BASE_PYTHON}" "$@"')
    for name in list(os.environ):
        if name.startswith(("DISTBN_", "PIP_", "PYTHON", "UV_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.chdir(tmp_path)
    return directory


@pytest.fixture
def clone(tmp_path, bin_directory):
    clone = tmp_path / "a clone"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    shutil.copy(ROOT / ".python-version", clone)
    (clone / "requirements.lock").write_text("# empty\n")
    (clone / "distbn").mkdir()
    (clone / "distbn" / "__main__.py").write_text(MAIN_MODULE)
    (clone / "distbn" / "__init__.py").touch()
    return clone


def start_launcher(script):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([script, "a b", "*"], text=True, **pipes)


def has_installed(process):
    """Wait for the launcher, and assert that it executed the program and kept stdout clean."""
    stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert stdout == f"{process.pid} ['a b', '*']\n", stderr
    assert "warning" not in stderr.lower()
    return "installing" in stderr


def launch_clone(clone):
    return start_launcher(clone / "scripts" / "distbn")


def read_error(process):
    stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert (process.returncode, stdout) == (1, "")
    return stderr


def write_uv_wheel(directory):
    """Write a wheel whose `uv` executable runs the real one."""
    script = zipfile.ZipInfo("uv-99.data/scripts/uv")
    script.external_attr = 0o100755 << 16
    with zipfile.ZipFile(directory / "uv-99-py3-none-any.whl", "w") as wheel:
        wheel.writestr(script, f'#!/bin/sh\nexec "{UV}" "$@"\n')
        wheel.writestr("uv-99.dist-info/METADATA", "Metadata-Version: 2.1\nName: uv\nVersion: 99\n")
        wheel.writestr("uv-99.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("uv-99.dist-info/RECORD", "")


def test_launcher_installs_once_when_called_concurrently_through_symlink(clone, tmp_path):
    for name in ("distbn", "fcntl", "pathlib", "pip", "venv"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed by current directory')")
    (link := tmp_path / "link").symlink_to(clone / "scripts" / "distbn")
    processes = [start_launcher(link), start_launcher(link)]
    assert sorted(map(has_installed, processes)) == [False, True]


def test_launcher_needs_neither_uv_nor_python_when_clone_was_moved(clone, bin_directory):
    assert has_installed(launch_clone(clone))
    for name in ("uv", "python3"):
        write_script(bin_directory / name, "exit 1")
    assert not has_installed(launch_clone(clone.rename(clone.with_name("moved"))))


def test_launcher_reinstalls_when_lock_file_changed(clone):
    assert has_installed(launch_clone(clone))
    (clone / "requirements.lock").write_text("# changed\n")
    assert has_installed(launch_clone(clone))


def test_launcher_repeats_failed_install(clone, monkeypatch):
    monkeypatch.setenv("FAIL_INSTALL", "1")
    assert "could not be installed" in read_error(launch_clone(clone))
    monkeypatch.delenv("FAIL_INSTALL")
    assert has_installed(launch_clone(clone))


def test_launcher_replaces_environment_of_other_python(clone):
    (environment := clone / ".venv" / "locked").joinpath("bin").mkdir(parents=True)
    environment.with_name("locked.guard").touch()
    write_script(environment / "bin" / "python", "echo another Python")
    shutil.copy(clone / "requirements.lock", environment)
    assert has_installed(launch_clone(clone))
    assert not (environment / "requirements.lock").exists()


def test_launcher_installs_into_relative_environment_directory(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("DISTBN_ENVIRONMENT", "custom/environment/")
    assert has_installed(launch_clone(clone))
    assert not has_installed(launch_clone(clone))
    assert (tmp_path / "custom" / "environment" / "pyvenv.cfg").exists()


def test_launcher_rejects_nonempty_environment_directory(clone, monkeypatch):
    monkeypatch.setenv("DISTBN_ENVIRONMENT", str(clone / "distbn"))
    for _ in range(2):
        assert "is in use" in read_error(launch_clone(clone))
    assert (clone / "distbn" / "__main__.py").exists()


def test_launcher_uses_python_from_uv_when_path_has_none(clone, bin_directory):
    (bin_directory / "python3").unlink()
    write_script(bin_directory / "uv", f'PATH="{BASE_PYTHON.parent}" exec "{UV}" "$@"')
    assert has_installed(launch_clone(clone))


def test_launcher_installs_uv_when_missing(clone, bin_directory, tmp_path, monkeypatch):
    (bin_directory / "uv").unlink()
    assert "cannot install uv" in read_error(launch_clone(clone))
    write_uv_wheel(tmp_path)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert has_installed(launch_clone(clone))
    assert {path.name for path in (clone / ".venv").iterdir()} == {
        "locked",
        "locked.guard",
        "locked.uv",
    }


def test_launcher_reports_missing_python_and_uv(clone, bin_directory):
    for name in ("uv", "python3"):
        (bin_directory / name).unlink()
    assert "needs Python 3 or uv" in read_error(launch_clone(clone))
