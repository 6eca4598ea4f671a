import pytest

from distbn.runtime.actors.scaling_policy import CpuCounts, ScalingPolicy


@pytest.mark.parametrize(
    ("max_workers", "joined_count", "expected"), [(None, 16, 32), (20, 16, 20), (None, 1, 5)]
)
def test_target_count_grows_only_after_sustained_saturation(max_workers, joined_count, expected):
    policy, cpu_counts = ScalingPolicy(max_workers), CpuCounts(joined_count, 0)
    for is_saturated in [True] * 4 + [False] + [True] * 5:
        assert policy.compute_target_count(cpu_counts, joined_count, 0) == joined_count
        policy.record_saturation(is_saturated)
    assert policy.compute_target_count(cpu_counts, joined_count, 0) == expected
    policy.record_saturation(False)
    assert (
        policy.compute_target_count(cpu_counts, joined_count, expected - joined_count)
        == joined_count
    )


def test_target_count_is_one_when_cluster_is_empty_or_full():
    assert ScalingPolicy(None).compute_target_count(CpuCounts(0, 0), 0, 0) == 1
    assert ScalingPolicy(None).compute_target_count(CpuCounts(16, 0), 0, 0) == 1


def test_target_count_excludes_cpus_of_other_jobs():
    compute_count = ScalingPolicy(None).compute_target_count
    assert compute_count(CpuCounts(16, 10), joined_count=0, pending_count=0) == 10
    assert compute_count(CpuCounts(16, 10), joined_count=0, pending_count=10) == 10, "unscheduled"
    assert compute_count(CpuCounts(16, 0), joined_count=3, pending_count=7) == 10, "starting"
    assert compute_count(CpuCounts(24, 8), joined_count=10, pending_count=0) == 18, "node added"
    assert compute_count(CpuCounts(24, 6), joined_count=18, pending_count=0) == 24, "job ended"


def test_target_count_adds_only_one_node_when_cpu_race_is_lost():
    policy = ScalingPolicy(None)
    assert policy.compute_target_count(CpuCounts(8, 8), joined_count=0, pending_count=0) == 8
    assert policy.compute_target_count(CpuCounts(8, 0), joined_count=6, pending_count=2) == 8
    assert policy.compute_target_count(CpuCounts(16, 6), joined_count=6, pending_count=2) == 14
