"""The time and the memory of one command or one call. Memory is measured on Linux only."""

import ctypes
import re
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import distbn
from scripts.benchmark import measure_process

_TIMEOUT_EXIT_STATUS = 124


class Cost(NamedTuple):
    """`megabytes` is None if unknown. `is_truncated` means that a time limit was reached."""

    seconds: float
    megabytes: float | None
    is_truncated: bool = False


class MeasurementError(Exception):
    """The measured command or call failed."""


def run_distbn(arguments: str) -> tuple[Cost, str]:
    """Return the cost of the entire process, and its output."""
    program = ["env", f"PYTHONPATH={Path(distbn.__file__).parents[1]}", sys.executable]
    run = measure_process([*program, "-m", "distbn", *shlex.split(arguments)], Path.cwd())
    if run.exit_status:
        raise MeasurementError(f"distbn {arguments}\n{run.output}")
    return Cost(run.seconds, run.megabytes), run.output


def run_peer(command: str, timeout_seconds: float) -> Cost:
    run = measure_process(["timeout", str(timeout_seconds), *shlex.split(command)], Path.cwd())
    if run.exit_status == _TIMEOUT_EXIT_STATUS:
        return Cost(run.seconds, None, is_truncated=True)
    if run.exit_status:
        raise MeasurementError(f"{command}\n{run.output}")
    return Cost(run.seconds, run.megabytes)


def measure_call(function: Callable[[], object]) -> Cost:
    """The reported memory is the increase in this process's peak RSS during the call."""
    ctypes.CDLL(None).malloc_trim(0)  # Otherwise the call would reuse freed heap memory.
    Path("/proc/self/clear_refs").write_text("5")
    before, start_time = _read_peak_megabytes(), time.perf_counter()
    try:
        function()
    except distbn.DistbnError as error:
        raise MeasurementError(str(error)) from error
    return Cost(time.perf_counter() - start_time, max(0.0, _read_peak_megabytes() - before))


def _read_peak_megabytes() -> float:
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
