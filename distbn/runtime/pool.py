"""The event loop that runs a `Work` on any executor."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Protocol, runtime_checkable

from distbn.errors import DistbnError
from distbn.model.work import Work
from distbn.options.runtime_options import RuntimeOptions
from distbn.results.worker_record import WorkerRecord
from distbn.runtime.executor import Executor, ExecutorFailed, LoadReport
from distbn.runtime.executor_factory import create_executor
from distbn.runtime.lease_manager import LeaseManager

_POLL_SECONDS = 0.04
_CHECK_INTERVAL_SECONDS = 1.0
_STOP_GRACE_SECONDS = 0.3

# Returns the score, the global bound and the search-space bound; an unknown value is infinite.
type GaugeSource = Callable[[], tuple[float, float, float]]


@runtime_checkable
class _BoundedWork(Protocol):
    """The members of a `Solver` that a load report includes."""

    score: float
    bound: float
    open_count: int


class Pool:
    """Runs one work at a time. The workers persist between works.

    `gauge_source`, if set, replaces the work as the source of the monitoring gauges.
    """

    def __init__(self, executor: Executor) -> None:
        self.gauge_source: GaugeSource | None = None
        self._executor = executor
        self._leases = LeaseManager(executor)
        self._next_expiry_check_time = self._next_report_time = 0.0
        self._executor_error: DistbnError | None = None

    @property
    def worker_records(self) -> list[WorkerRecord]:
        """One record per worker that has joined, including those that have since left."""
        return self._leases.worker_records

    @property
    def worker_count(self) -> int:
        """The number of workers currently in the pool."""
        return self._leases.worker_count

    def run_work(
        self,
        work: Work,
        should_stop: Callable[[], bool] = lambda: False,
        on_result: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `work` until it is finished or `should_stop()`. No task is leased afterwards.

        Both callbacks run on the calling thread: `should_stop` at least every 50 ms, and
        `on_result` after each accepted result. If `work.shared` becomes another object, the
        leased tasks are released and the workers receive the new input.
        """
        executor, leases = self._executor, self._leases
        shared = work.shared
        leases.begin_work(work)
        try:
            while not work.is_finished and not should_stop():
                # Checked after `should_stop`: a signal that stops the run may also terminate Ray.
                if self._executor_error:
                    raise self._executor_error
                if work.shared is not shared:
                    shared = work.shared
                    leases.end_work(work)
                    leases.begin_work(work)
                leases.assign_tasks(work)
                if not work.is_finished:
                    self._process_next_event(work, on_result)
            executor.request_stop()
            deadline = executor.get_time() + _STOP_GRACE_SECONDS
            while (
                not work.is_finished
                and work.shared is shared
                and leases.has_leased_tasks
                and executor.get_time() < deadline
            ):
                self._process_next_event(work, on_result)
        finally:
            leases.end_work(work)

    def _process_next_event(self, work: Work, on_result: Callable[[], None]) -> None:
        executor = self._executor
        # If this thread was delayed, the queue may still hold the heartbeat that renews a lease.
        if executor.get_time() >= self._next_expiry_check_time and executor.event_queue.empty():
            self._next_expiry_check_time = executor.get_time() + _CHECK_INTERVAL_SECONDS
            if self._leases.expire_leases(work):
                return
        if executor.get_time() >= self._next_report_time:
            self._next_report_time = executor.get_time() + _CHECK_INTERVAL_SECONDS
            executor.report_load(self._build_load_report(work))
        event = executor.poll_event(_POLL_SECONDS)
        if isinstance(event, ExecutorFailed):
            self._executor_error = event.error
        elif event is not None and self._leases.handle_event(event, work):
            on_result()

    def _build_load_report(self, work: Work) -> LoadReport:
        is_saturated = not self._leases.has_idle_workers
        gauges: dict[str, float] = {"workers": self.worker_count}
        if self.gauge_source:
            gauges |= _build_bound_gauges(*self.gauge_source())
        elif isinstance(work, _BoundedWork):
            # A solver knows only its own search space.
            gauges |= _build_bound_gauges(work.score, math.inf, work.bound)
        if isinstance(work, _BoundedWork):
            # Workers that run heuristics for lack of subproblems do not justify scaling up.
            is_saturated &= work.open_count > self.worker_count
        return LoadReport(is_saturated, gauges)


def _build_bound_gauges(score: float, bound: float, search_space_bound: float) -> dict[str, float]:
    return {
        "score": score,
        "bound": bound,
        "gap": bound - score,
        "search_space_bound": search_space_bound,
        "search_space_gap": search_space_bound - score,
    }


@contextmanager
def open_pool(options: RuntimeOptions) -> Iterator[Pool]:
    """Start the workers that `options` specifies, and stop all of them on exit."""
    with closing(create_executor(options)) as executor:
        yield Pool(executor)
