import math

import pytest

from distbn.runtime import control_groups

PERIOD = "100000\n"


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({}, math.inf, math.inf),
        (
            {"membership": "0::/\n", "cpu.max": "max 100000\n", "memory.max": "max\n"},
            math.inf,
            math.inf,
        ),
        ({"membership": "0::/\n", "cpu.max": "250000 100000\n", "memory.max": "9000\n"}, 2.5, 9000),
        (
            {
                "membership": "0::/job/step\n",
                "job/cpu.max": "400000 100000\n",
                "job/step/cpu.max": "100000 50000\n",
                "job/memory.max": "5000\n",
                "job/step/memory.max": "max\n",
            },
            2,
            5000,
        ),
        (
            {
                "membership": "4:memory:/unseen\n3:cpu,cpuacct:/job\n2:cpuset:/other\n0::/\n",
                "memory/memory.limit_in_bytes": "7000\n",
                "cpu/cpu.cfs_quota_us": "-1\n",
                "cpu/cpu.cfs_period_us": PERIOD,
                "cpu/job/cpu.cfs_quota_us": "50000\n",
                "cpu/job/cpu.cfs_period_us": PERIOD,
                "cpu/other/cpu.cfs_quota_us": "1000\n",
                "cpu/other/cpu.cfs_period_us": PERIOD,
            },
            0.5,
            7000,
        ),
    ],
    ids=["none", "unlimited", "container", "nested", "version 1"],
)
def test_limits_are_minimum_over_enclosing_groups(tmp_path, monkeypatch, files, cores, memory):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(control_groups, "_MEMBERSHIP_PATH", tmp_path / "membership")
    monkeypatch.setattr(control_groups, "_CGROUP_ROOT", tmp_path)
    assert (control_groups.read_cpu_quota(), control_groups.read_memory_limit()) == (cores, memory)
