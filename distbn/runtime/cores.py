"""The number of cores that this process may use."""

import os

from distbn.runtime.control_groups import read_cpu_quota


def count_usable_cores() -> int:
    """Count the cores that both the affinity mask and the cgroup's CPU quota allow."""
    return max(1, int(min(os.process_cpu_count() or 1, read_cpu_quota())))
