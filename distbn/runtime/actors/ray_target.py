"""Selects the Ray instance on which actors run, without importing Ray."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

from distbn.errors import InputError
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.cores import count_usable_cores


@dataclass(frozen=True, slots=True)
class RayTarget:
    """An embedded Ray on this machine, a cluster at `address`, or the caller's Ray session.

    `max_workers=None` uses every CPU that the cluster has or can add.
    """

    kind: Literal["embedded", "cluster", "session"]
    max_workers: int | None
    address: str = "local"


def select_ray_target(options: RuntimeOptions) -> RayTarget:
    if options.address:
        if "://" in options.address:
            raise InputError(
                "--address is a URL, but this command takes the head node's HOST:PORT, or auto, on "
                "a node of the cluster. From any other machine, use `distbn submit`."
            )
        return RayTarget("cluster", options.workers, options.address)
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        return RayTarget("session", options.workers)
    # A URL in RAY_ADDRESS is the dashboard's address, which only the job commands use.
    address = os.environ.get("RAY_ADDRESS", "")
    if address not in ("", "local") and "://" not in address:
        return RayTarget("cluster", options.workers, address)
    return RayTarget("embedded", options.workers or count_usable_cores())
