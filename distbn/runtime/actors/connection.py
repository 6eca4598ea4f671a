"""Connects the relay as a Ray driver, to an embedded Ray or to an existing cluster."""

import logging
import socket
import sys
from pathlib import Path
from typing import Any

import distbn
from distbn.errors import InputError
from distbn.runtime.actors.job_config import is_submitted_job

_CONNECT_TIMEOUT_SECONDS = 4.0
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_LOGGING_OPTIONS: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
_UNUSED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")


def start_embedded_ray(cpu_count: int, home_directory: Path) -> None:
    import ray
    from ray._private import node, utils

    # `ray.init` has no option to skip the services that only a dashboard or an autoscaler needs,
    # which take a third of its time. If Ray renames one of these methods, that service starts as
    # usual.
    for service in _UNUSED_SERVICES:
        setattr(node.Node, service, lambda *_, **__: None)
    utils.get_dashboard_dependency_error = ImportError  # As if `ray[default]` were absent.
    ray.init(
        "local",
        num_cpus=cpu_count,
        num_gpus=0,
        include_dashboard=False,
        _temp_dir=str(home_directory),
        **_LOGGING_OPTIONS,
    )


def connect_to_cluster(address: str) -> None:
    if address != "auto":
        _validate_head_address(address)
    import ray

    # A submitted job has a runtime environment. Any other driver uploads this package to the nodes.
    runtime_env = None if is_submitted_job() else {"py_modules": [distbn]}
    try:
        ray.init(address, runtime_env=runtime_env, **_LOGGING_OPTIONS)
    except ray.exceptions.AuthenticationError:
        raise InputError(
            f"The Ray cluster at {address} requires an authentication token. Set RAY_AUTH_TOKEN."
        ) from None
    except ConnectionError:
        raise InputError(
            f"This machine is not a node of a Ray cluster at {address}. Run on one of its "
            "nodes, or use `distbn submit`."
        ) from None
    except RuntimeError as error:
        if not str(error).startswith("Version mismatch"):
            raise
        raise InputError(
            f"{str(error).rstrip()}\nInstall Python {sys.version_info.major}."
            f"{sys.version_info.minor} and ray[default]=={ray.__version__} on every node, and "
            "restart Ray."
        ) from None


def _validate_head_address(address: str) -> None:
    """Fail fast unless a head node listens at `address`: `ray.init` would retry for minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection(
            (host.strip("[]"), int(port)), _CONNECT_TIMEOUT_SECONDS
        ) as probe:
            probe.sendall(_HTTP2_PREFACE)
            response = probe.recv(5)
    except OSError, ValueError, OverflowError:
        raise InputError(
            f"No Ray cluster responds at {address}. Set --address to the head node's HOST:PORT, "
            "or use --runtime local."
        ) from None
    if response == b"HTTP/":
        raise InputError(
            f"{address} is a web server, such as Ray's dashboard. Use the head node's GCS port, "
            "usually 6379, or use `distbn submit`."
        )
