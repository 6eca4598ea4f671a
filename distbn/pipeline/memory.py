"""The memory limit per worker, and the worker count that fits in the available memory."""

import os
from dataclasses import replace

from distbn.options.limits import parse_size
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.actors.ray_target import select_ray_target
from distbn.runtime.control_groups import read_memory_limit
from distbn.runtime.cores import count_usable_cores

# The remainder is for the driver, the scored families and other programs.
_WORKER_MEMORY_FRACTION = 0.6
# As measured on Linux: Python with the libraries and the kernels, and an idle embedded Ray.
_PROCESS_BYTES = 220 * 10**6
_RAY_BYTES = 500 * 10**6
# Enough for all the parent sets that `--max-parents auto` may keep.
_MIN_WORKING_BYTES = 150 * 10**6


def compute_working_memory(memory: int | str | None, runtime: RuntimeOptions) -> int:
    """Return a worker's limit in bytes minus the process overhead, but at least a quarter of it."""
    if memory is not None:
        return _subtract_process_overhead(parse_size(memory))
    worker_count = runtime.workers or count_usable_cores()
    if runtime.runtime == "local":
        return _subtract_process_overhead(_compute_total_worker_memory()) // worker_count
    if _is_on_cluster(runtime):
        # A cluster's nodes are assumed to have as much memory per core as this one.
        worker_count = min(worker_count, count_usable_cores())
    return _subtract_process_overhead(_compute_total_worker_memory() // worker_count)


def fit_runtime_to_memory(runtime: RuntimeOptions) -> RuntimeOptions:
    """Choose the runtime and worker count that `runtime` leaves unset to fit in memory."""
    if _is_on_cluster(runtime):
        return runtime
    worker_memory, core_count = _compute_total_worker_memory(), count_usable_cores()
    max_actor_count = worker_memory // (_PROCESS_BYTES + _MIN_WORKING_BYTES)
    if runtime.runtime == "ray":
        return replace(runtime, workers=runtime.workers or max(1, min(core_count, max_actor_count)))
    has_memory_for_ray = get_total_memory() - worker_memory >= _RAY_BYTES + _PROCESS_BYTES
    if (
        runtime.runtime == "auto"
        and has_memory_for_ray
        and max_actor_count >= (runtime.workers or core_count)
    ):
        return runtime
    if runtime.workers and runtime.runtime == "local":
        return runtime
    thread_count = runtime.workers or max(
        1, _subtract_process_overhead(worker_memory) // _MIN_WORKING_BYTES
    )
    return RuntimeOptions(min(core_count, thread_count), "local")


def _subtract_process_overhead(limit_bytes: int) -> int:
    return max(limit_bytes - _PROCESS_BYTES, limit_bytes // 4)


def _compute_total_worker_memory() -> int:
    return int(get_total_memory() * _WORKER_MEMORY_FRACTION)


def get_total_memory() -> float:
    """Return the bytes of this machine or container. Free memory would make runs irreproducible."""
    return min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), read_memory_limit())


def _is_on_cluster(runtime: RuntimeOptions) -> bool:
    return runtime.runtime != "local" and select_ray_target(runtime).kind != "embedded"
