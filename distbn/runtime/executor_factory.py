"""Selects the executor that `RuntimeOptions` specifies."""

from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.actors.ray_target import select_ray_target
from distbn.runtime.auto_executor import AutoExecutor
from distbn.runtime.cores import count_usable_cores
from distbn.runtime.executor import Executor
from distbn.runtime.thread_executor import ThreadExecutor


def create_executor(options: RuntimeOptions) -> Executor:
    if options.runtime == "local":
        return ThreadExecutor(options.workers or count_usable_cores())
    target = select_ray_target(options)
    if options.runtime == "auto":
        core_count = count_usable_cores()
        return AutoExecutor(target, min(target.max_workers or core_count, core_count))
    from distbn.runtime.actors.executor import ActorExecutor

    return ActorExecutor(target)
