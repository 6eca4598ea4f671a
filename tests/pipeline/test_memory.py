import pytest

from distbn import RuntimeOptions
from distbn.options.limits import Limits, parse_size
from distbn.pipeline import memory
from distbn.pipeline.context import open_run_context

GB = 10**9


def test_parse_size_accepts_units():
    sizes = ["2GB", "1.5 gib", "500M", 3_000_000]
    assert [*map(parse_size, sizes)] == [2 * GB, 3 * 2**29, GB // 2, 3 * 10**6]


def test_memory_limit_includes_process_overhead():
    working_bytes = [
        memory.compute_working_memory(size, RuntimeOptions(1)) for size in ("1GB", "100MB")
    ]
    assert working_bytes == [780 * 10**6, 25 * 10**6]


@pytest.mark.parametrize(
    ("limit", "requested", "expected"),
    [
        (GB // 4, RuntimeOptions(), RuntimeOptions(1, "local")),
        (GB, RuntimeOptions(), RuntimeOptions(2, "local")),
        (3 * GB, RuntimeOptions(), RuntimeOptions(10, "local")),
        (3 * GB, RuntimeOptions(4), RuntimeOptions(4)),
        (GB, RuntimeOptions(65, "local"), RuntimeOptions(65, "local")),
        (GB, RuntimeOptions(16), RuntimeOptions(16, "local")),
        (GB, RuntimeOptions(runtime="ray"), RuntimeOptions(1, "ray")),
        (GB, RuntimeOptions(address="head:6379"), RuntimeOptions(address="head:6379")),
    ],
)
def test_default_runtime_fits_container_memory_limit(monkeypatch, limit, requested, expected):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(memory, "count_usable_cores", lambda: 64)
    monkeypatch.setattr(memory, "read_memory_limit", lambda: limit)
    with open_run_context(Limits(), requested) as context:
        assert context.runtime == expected
        assert context.memory * (expected.workers or 64) < 0.6 * limit
