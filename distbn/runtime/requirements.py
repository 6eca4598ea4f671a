"""The Python version and the libraries that cluster nodes need. The code is shipped to them."""

import os
import shlex
import tomllib
from importlib import metadata
from pathlib import Path

import distbn
from distbn.runtime import node_check

# These serve the terminal, the report and graph files, none of which a node uses.
_CLIENT_ONLY = {"anyascii", "jinja2", "matplotlib", "plotille", "pygraphviz", "rich", "typer"}


def get_node_requirements() -> list[str]:
    """Return the argument of `find_node_error`. Inside a job, it comes from the client."""
    if job_requirements := os.environ.get(node_check.REQUIREMENTS_VARIABLE):
        return job_requirements.split()
    python_specifier, libraries = _read_project_requirements()
    node_libraries = [
        library
        for library in libraries
        if node_check.parse_requirement(library)[0] not in _CLIENT_ONLY
    ]
    return [f"python{python_specifier}", *node_libraries]


def build_job_entrypoint(module: str) -> str:
    """Return a shell command that checks the node, and then runs `module`.

    Its working directory must contain the `distbn` package.
    """
    requirements = shlex.quote(" ".join(get_node_requirements()))
    script = f"{node_check.__name__.replace('.', '/')}.py"
    return (
        f"export {node_check.REQUIREMENTS_VARIABLE}={requirements} && "
        f"python {script} && exec python -m {module}"
    )


def _read_project_requirements() -> tuple[str, list[str]]:
    """A clone runs without being installed, so its only metadata is pyproject.toml."""
    path = Path(distbn.__file__).parent.with_name("pyproject.toml")
    project = tomllib.loads(path.read_text("utf-8")).get("project", {}) if path.is_file() else {}
    if project.get("name") == "distbn":
        return project["requires-python"], project["dependencies"]
    return metadata.metadata("distbn")["Requires-Python"], metadata.requires("distbn") or []
