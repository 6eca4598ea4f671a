"""The clock, limits, runtime options and signal handling of one invocation."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from types import FrameType

from distbn.errors import DistbnError
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.pipeline.memory import compute_working_memory, fit_runtime_to_memory
from distbn.results.progress import ProgressCallback

# `timeout` and shells send one signal to the process and again to its group.
_DUPLICATE_SIGNAL_SECONDS = 1.0
# Before there is an incumbent, a step may overrun by this long, so that the run has a result.
_SIGNAL_GRACE_SECONDS = 1.0
_TIME_LIMIT_GRACE_SECONDS = 5.0
_POLL_SECONDS = 0.05
# A command has only imported modules so far, so its CPU time approximates its elapsed time.
_PROCESS_START_TIME = time.monotonic() - time.process_time()


class RunContext:
    """`signal_number` is the first signal received. `memory` is a worker's working memory in bytes.

    Times are seconds since `start_time`, a value of `time.monotonic`.
    """

    def __init__(
        self,
        limits: Limits,
        runtime: RuntimeOptions,
        on_progress: ProgressCallback,
        start_time: float,
    ) -> None:
        self.time_limit = math.inf if limits.time_limit is None else limits.time_limit
        self.gap = limits.gap
        self.runtime = fit_runtime_to_memory(runtime)
        self.memory = compute_working_memory(limits.memory, self.runtime)
        self.on_progress = on_progress
        self.signal_number: int | None = None
        self._start_time = start_time
        self._signal_seconds = 0.0

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    @property
    def remaining_seconds(self) -> float:
        return self.time_limit - self.elapsed_seconds

    @property
    def should_stop(self) -> bool:
        return self.signal_number is not None or self.remaining_seconds <= 0

    def handle_signal(self, signal_number: int, frame: FrameType | None = None) -> None:
        """Request a stop with the incumbent. A second SIGINT raises KeyboardInterrupt."""
        if self.signal_number is None:
            self.signal_number, self._signal_seconds = signal_number, self.elapsed_seconds
        elif (
            signal_number == signal.SIGINT
            and self.elapsed_seconds - self._signal_seconds > _DUPLICATE_SIGNAL_SECONDS
        ):
            raise KeyboardInterrupt

    def run_interruptibly[Value](
        self, step: Callable[[], Value], input_name: str | None = None
    ) -> Value:
        """Run a blocking `step`, such as a library's read, on a daemon thread.

        A signal abandons it and raises KeyboardInterrupt. The time limit applies only if
        `input_name` is set, to the input that `step` reads.
        """
        results: SimpleQueue[tuple[Value] | BaseException] = SimpleQueue()

        def run_step() -> None:
            try:
                results.put((step(),))
            except BaseException as error:
                results.put(error)

        start_seconds = self.elapsed_seconds
        threading.Thread(target=run_step, name="distbn-step", daemon=True).start()
        while True:
            try:
                result = results.get(timeout=_POLL_SECONDS)
            except Empty:
                self._raise_if_overdue(start_seconds, input_name)
                continue
            if isinstance(result, BaseException):
                raise result
            return result[0]

    def _raise_if_overdue(self, start_seconds: float, input_name: str | None) -> None:
        signal_deadline = max(start_seconds, self._signal_seconds) + _SIGNAL_GRACE_SECONDS
        if self.signal_number and self.elapsed_seconds > signal_deadline:
            raise KeyboardInterrupt
        read_deadline = max(start_seconds, self.time_limit) + _TIME_LIMIT_GRACE_SECONDS
        if input_name and self.elapsed_seconds > read_deadline:
            raise DistbnError(
                f"{input_name}: the time limit was reached while reading this input, so there is "
                "no network. Raise --time-limit."
            )


@contextmanager
def open_run_context(
    limits: Limits,
    runtime: RuntimeOptions | None = None,
    on_progress: ProgressCallback | None = None,
    owns_process: bool = False,
) -> Iterator[RunContext]:
    """Start the clock, and convert SIGINT and SIGTERM to a stop request.

    With `owns_process`, time counts from the start of the process. Otherwise, the previous handlers
    are restored on exit and SIGTERM is raised again, since it was meant for the host program.
    """
    start_time = _PROCESS_START_TIME if owns_process else time.monotonic()
    context = RunContext(
        limits, runtime or RuntimeOptions(), on_progress or (lambda _: None), start_time
    )
    is_main_thread = threading.current_thread() is threading.main_thread()
    signal_numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
    previous_handlers = {
        signal_number: signal.signal(signal_number, context.handle_signal)
        for signal_number in signal_numbers
        if owns_process or signal.getsignal(signal_number) != signal.SIG_IGN
    }
    try:
        yield context
    finally:
        if not owns_process:
            for signal_number, handler in previous_handlers.items():
                signal.signal(signal_number, signal.SIG_DFL if handler is None else handler)
            if context.signal_number == signal.SIGTERM:
                signal.raise_signal(signal.SIGTERM)
