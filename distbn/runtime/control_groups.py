"""The limits that a container, systemd or a batch system sets on this process."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP_PATH = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def read_cpu_quota() -> float:
    """Return the CPU quota in cores, or infinity if there is none."""
    settings = _read_settings("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"])
    return min((quota / period for quota, period in settings), default=math.inf)


def read_memory_limit() -> float:
    """Return the memory limit in bytes, or infinity if there is none."""
    settings = _read_settings("memory", ["memory.limit_in_bytes"], ["memory.max"])
    return min((limit for (limit,) in settings), default=math.inf)


def _read_settings(
    controller: str, v1_file_names: list[str], v2_file_names: list[str]
) -> Iterator[list[int]]:
    """Yield the integers in the given files, for the process's cgroup and for each ancestor."""
    for line in _MEMBERSHIP_PATH.read_text().splitlines() if _MEMBERSHIP_PATH.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        root, file_names = (
            (_CGROUP_ROOT / controller, v1_file_names)
            if controllers
            else (_CGROUP_ROOT, v2_file_names)
        )
        group_path = Path(group.lstrip("/"))
        for directory in (group_path, *group_path.parents):
            # A container mounts its cgroup as the root, so deeper directories may not exist.
            with suppress(OSError):
                tokens = " ".join(
                    (root / directory / name).read_text() for name in file_names
                ).split()
                # `max` and -1 both mean unlimited.
                if all(map(str.isdigit, tokens)):
                    yield [*map(int, tokens)]
