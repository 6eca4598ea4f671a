"""One job on a cluster: its submission, state, termination and files.

The Jobs API cannot download files, but the dashboard serves a node's log directory. A job therefore
writes its run directory there, which is readable during the run and after any exit.
"""

import itertools
import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from distbn.errors import DistbnError, InputError
from distbn.ray_jobs.dashboard_client import DashboardClient
from distbn.ray_jobs.packages import build_code_package, compute_package_name
from distbn.runtime.node_check import ERROR_PREFIX
from distbn.runtime.requirements import build_job_entrypoint
from distbn.storage.paths import select_complete_files

type JobState = Literal["pending", "running", "succeeded", "stopped", "failed"]

_STOP_TIMEOUT_SECONDS = 120
"""The time that a stopped job has to write its result. Ray's default is 3 s."""

_STOP_POLL_SECONDS = 0.3
_JOB_ID_PATTERN = re.compile(r"distbn-[0-9]{8}-[0-9]{6}-[0-9a-f]{6}")


@dataclass(frozen=True, slots=True)
class JobInfo:
    """`node_id` is the driver's node, or None before the job starts.

    `failure_message` is None unless the job has failed.
    """

    state: JobState
    node_id: str | None
    failure_message: str | None

    @property
    def has_ended(self) -> bool:
        return self.state not in ("pending", "running")


def generate_job_id() -> str:
    return f"distbn-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def is_job_id(text: str) -> bool:
    return _JOB_ID_PATTERN.fullmatch(text) is not None


class RayJob:
    def __init__(self, client: DashboardClient, job_id: str) -> None:
        if not is_job_id(job_id):
            raise InputError(f"{job_id!r} is not a job id. Use the id that `submit` printed.")
        self.id = job_id
        self._client = client

    def submit_module(
        self, module: str, spec_package: bytes, input_packages: Iterable[bytes]
    ) -> None:
        """Upload distbn and the given packages, and run `module` on the head node.

        The command line contains no user input, which a shell would interpret and Ray would log.
        """
        client = self._client
        packages = itertools.chain([build_code_package(), spec_package], input_packages)
        code_uri, *module_uris = _upload_packages(client, packages)
        submission = {
            "submission_id": self.id,
            "entrypoint": build_job_entrypoint(module),
            "runtime_env": {
                "working_dir": code_uri,
                "py_modules": module_uris,
                "env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": str(_STOP_TIMEOUT_SECONDS)},
            },
        }
        if not client.send_request("POST", "/api/jobs/", is_transfer=True, json=submission).ok:
            raise DistbnError(
                f"{client.address} accepts no jobs. Install ray[default] on the head node."
            )

    def fetch_info(self) -> JobInfo:
        details = self._client.fetch_json(f"/api/jobs/{self.id}")
        if "status" not in details:
            raise InputError(
                f"The cluster at {self._client.address} has no job {self.id}. Check the id and the "
                "address; a restart of the cluster deletes its job records."
            )
        state, failure_message = details["status"].lower(), None
        if state == "failed":
            # Ray's message ends with the tail of the job's log.
            message = self._client.redact_token(details.get("message") or "")
            failure_message = message.rpartition(ERROR_PREFIX)[2].strip()
        return JobInfo(state, details.get("driver_node_id"), failure_message)

    def stop_and_wait(self) -> None:
        if not self.fetch_info().has_ended:
            self._client.send_request("POST", f"/api/jobs/{self.id}/stop", is_transfer=True)
        timeout_seconds = 2 * _STOP_TIMEOUT_SECONDS
        deadline = time.monotonic() + timeout_seconds
        while not self.fetch_info().has_ended:
            if time.monotonic() > deadline:
                raise DistbnError(
                    f"{self.id} did not stop within {timeout_seconds} s. See the Ray dashboard."
                )
            time.sleep(_STOP_POLL_SECONDS)

    def list_files(self, node_id: str) -> list[str]:
        """List the complete files of the run directory, by relative path."""
        listing = self._client.fetch_json("/api/v0/logs", node_id=node_id, glob=f"{self.id}/**/*")
        groups = listing.get("data", {}).get("result", {}).values()
        paths = (path for path in itertools.chain(*groups) if not path.endswith("/"))
        return select_complete_files(paths, self.id)

    def read_file(self, node_id: str, name: str, tail_line_count: int | None = None) -> bytes:
        query = {
            "node_id": node_id,
            "filename": f"{self.id}/{name}",
            "lines": tail_line_count or -1,
        }
        is_transfer = tail_line_count is None
        response = self._client.send_request("GET", "/api/v0/logs/file", is_transfer, params=query)
        if not response.ok:
            raise DistbnError(f"{self._client.address} does not serve the files of {self.id}.")
        return response.content


def _upload_packages(client: DashboardClient, packages: Iterable[bytes]) -> list[str]:
    names: list[str] = []
    for content in packages:
        names.append(compute_package_name(content))
        # Ray deletes a package ten minutes after the last request for it, so each iteration also
        # renews those already uploaded.
        is_stored = [client.send_request("GET", f"/api/packages/gcs/{name}").ok for name in names]
        if not is_stored[-1]:
            client.send_request(
                "PUT", f"/api/packages/gcs/{names[-1]}", is_transfer=True, data=content
            )
    return [f"gcs://{name}" for name in names]
