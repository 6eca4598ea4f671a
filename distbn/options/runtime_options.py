"""The runtime on which a run executes, and its worker count."""

import os
from dataclasses import dataclass
from typing import Literal, get_args

from distbn.errors import InputError

RuntimeName = Literal["auto", "local", "ray"]

# Moderate oversubscription is harmless, but thousands of threads would exhaust the machine.
_MAX_EXCESS_THREADS = 64


@dataclass(frozen=True, slots=True)
class RuntimeOptions:
    """`workers=None` means all cores, or the whole cluster. `address` names an existing cluster."""

    workers: int | None = None
    runtime: RuntimeName = "auto"
    address: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers is {self.workers}, but must be 1 or more.")
        if self.runtime not in get_args(RuntimeName):
            raise InputError(f"--runtime is {self.runtime!r}. Choose auto, local or ray.")
        core_count = os.process_cpu_count() or 1
        if self.runtime == "local" and (self.workers or 0) > core_count + _MAX_EXCESS_THREADS:
            raise InputError(
                f"--workers is {self.workers}, but this machine has {core_count} cores. "
                "Lower it, or replace --runtime local with the --address of a cluster."
            )
        if self.runtime == "local" and self.address:
            raise InputError(
                "--runtime local runs on this machine, but --address names a cluster. "
                "Omit one of the two options."
            )
