"""Checks that a cluster node has the Python version and the libraries that distbn requires.

A job runs this file as a script before it imports distbn, whose source needs Python 3.14. It
therefore imports only the standard library, and uses only the syntax of Python 3.7.
"""

from __future__ import annotations

import os
import re
import shlex
import socket
import sys

ERROR_PREFIX = "distbn failed: "
"""Marks the message in a job's log that the client reports as the cause of the failure."""

REQUIREMENTS_VARIABLE = "DISTBN_NODE_REQUIREMENTS"
"""The environment variable that holds a job's requirements, separated by spaces."""

_REQUIREMENT = re.compile(r"([\w.-]+)(?:\[.*\])?(.*)")
_CLAUSE = re.compile(r"(>=|<)([\d.]+)|==([\d.]+)\.\*")


def find_node_error(requirements: list[str]) -> str | None:
    """Return a message that says what to install, or None if all `requirements` are satisfied.

    The first requirement is on Python, such as `python==3.14.*`. The others are pip requirements.
    """
    python_requirement, *libraries = requirements
    location = f"Node {socket.gethostname()} ({sys.executable})"
    python_version = ".".join(map(str, sys.version_info[:3]))
    if not is_satisfied(python_requirement, python_version):
        return (
            f"{location} has Python {python_version}, but distbn requires {python_requirement}. "
            "On every node, install that version as `python`, restart Ray with it, and run: "
            f"{_format_install_command(libraries)}"
        )
    installed = {library: _find_installed_version(library) for library in libraries}
    unsatisfied = {
        library: version
        for library, version in installed.items()
        if version is None or not is_satisfied(library, version)
    }
    if not unsatisfied:
        return None
    details = ", ".join(
        f"{parse_requirement(library)[0]} is {version or 'not installed'}"
        for library, version in unsatisfied.items()
    )
    return (
        f"{location} does not satisfy distbn's requirements: {details}. "
        f"On every node, run: {_format_install_command(list(unsatisfied))}"
    )


def parse_requirement(requirement: str) -> tuple[str, list[str]]:
    """Return the distribution name and the version clauses."""
    name, specifier = _REQUIREMENT.findall(requirement)[0]
    return name, specifier.split(",") if specifier else []


def is_satisfied(requirement: str, version: str) -> bool:
    """Compare release numbers only. A clause has the form `>=X`, `<X` or `==X.*`."""
    return all(_is_clause_satisfied(each, version) for each in parse_requirement(requirement)[1])


def _is_clause_satisfied(clause: str, version: str) -> bool:
    match = _CLAUSE.fullmatch(clause)
    if match is None:
        raise ValueError(f"Unsupported version clause {clause!r}; use >=X, <X or ==X.*.")
    operator = match[1] or "=="
    expected = _parse_release(match[2] or match[3])
    actual = (_parse_release(version) + [0] * len(expected))[: len(expected)]
    return {">=": actual >= expected, "<": actual < expected, "==": actual == expected}[operator]


def _parse_release(version: str) -> list[int]:
    return [int(number) for number in re.split(r"[^\d.]", version)[0].split(".") if number]


def _find_installed_version(requirement: str) -> str | None:
    from importlib import metadata  # Python 3.7 does not have it.

    try:
        return metadata.version(parse_requirement(requirement)[0])
    except metadata.PackageNotFoundError:
        return None


def _format_install_command(libraries: list[str]) -> str:
    return " ".join(["pip install", *map(shlex.quote, libraries)])


if __name__ == "__main__":
    error = find_node_error(os.environ[REQUIREMENTS_VARIABLE].split())
    if error is not None:
        sys.exit(ERROR_PREFIX + error)
