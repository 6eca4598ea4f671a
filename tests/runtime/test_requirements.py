"""The check of a cluster node's Python version and libraries."""

import os
import shutil
import subprocess
import sys
from importlib import metadata

import pytest

from distbn.runtime import node_check
from distbn.runtime.node_check import find_node_error, is_satisfied
from distbn.runtime.requirements import build_job_entrypoint, get_node_requirements
from tests.support.programs import ROOT


def run_entrypoint(interpreter, directory):
    """Run a job's entrypoint with `interpreter` as the node's `python`."""
    (directory / "python").write_text(f'#!/bin/sh\nexec "{interpreter}" "$@"')
    (directory / "python").chmod(0o755)
    return subprocess.run(
        ["/bin/sh", "-c", build_job_entrypoint("distbn --version")],
        cwd=ROOT,
        env={"PATH": str(directory)},
        capture_output=True,
        text=True,
        check=False,
    )


def find_interpreter(name):
    """Return the first working `name` on PATH. A pyenv shim may fail, depending on its settings."""
    for directory in os.get_exec_path():
        if path := shutil.which(name, path=directory):
            command = [path, "-c", "import sys; print(sys.executable)"]
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            if process.returncode == 0:
                return process.stdout.strip()
    return None


@pytest.mark.parametrize(
    ("requirement", "version", "expected"),
    [
        ("a", "0", True),
        ("a>=2.9", "2.10", True),
        ("a>=2.10", "2.9.9", False),
        ("a>=2.0.0", "2", True),
        ("a>=3.1.6", "3.1.5.post1", False),
        ("a[extra]<0.69,>=0.68", "0.68.1+local", True),
        ("a>=0.68,<0.69", "0.69.0rc1", False),
        ("python==3.14.*", "3.14.8", True),
        ("python==3.14.*", "3.15.0", False),
    ],
)
def test_is_satisfied_compares_release_numbers(requirement, version, expected):
    assert is_satisfied(requirement, version) is expected


def test_requirements_have_project_specifiers_and_no_client_libraries():
    python_requirement, *libraries = requirements = get_node_requirements()
    clauses = dict(map(node_check.parse_requirement, libraries))
    assert python_requirement == f"python=={(ROOT / '.python-version').read_text().strip()}.*"
    assert {"highspy", "numba", "python-calamine", "ray", "rustworkx"} <= clauses.keys()
    assert "matplotlib" not in clauses
    assert all(clauses.values())
    assert find_node_error(requirements) is None


def test_requirements_come_from_environment_when_inside_job(monkeypatch):
    monkeypatch.setenv(node_check.REQUIREMENTS_VARIABLE, "python>=3 numpy>=1")
    assert get_node_requirements() == ["python>=3", "numpy>=1"]


def test_node_error_lists_missing_and_outdated_libraries():
    error = find_node_error(["python>=3", "numba>=99", "numpy>=1", "absent[extra]>=1"])
    assert f"numba is {metadata.version('numba')}, absent is not installed" in error
    assert error.endswith("pip install 'numba>=99' 'absent[extra]>=1'")


@pytest.mark.slow
def test_entrypoint_runs_module_when_requirements_are_satisfied(tmp_path):
    process = run_entrypoint(sys.executable, tmp_path)
    assert process.stdout.startswith("distbn "), process.stderr


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.11", "3.15"])
def test_entrypoint_fails_before_import_when_python_differs(tmp_path, version):
    interpreter = find_interpreter(f"python{version}") or pytest.skip(f"no python{version} on PATH")
    process = run_entrypoint(interpreter, tmp_path)
    assert process.returncode == 1
    assert process.stderr.startswith(node_check.ERROR_PREFIX)
    assert f"has Python {version}." in process.stderr
    assert "requires python==3.14.*" in process.stderr
    assert "pip install" in process.stderr
