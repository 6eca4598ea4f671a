"""What the long-running commands share: a run context with a progress view, output, and exit."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from distbn.cli.views.progress import open_progress_view
from distbn.cli.views.summary import format_summary
from distbn.cli.views.text import print_output, print_stderr
from distbn.options.learn_options import LearnOptions
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.pipeline.context import RunContext, open_run_context
from distbn.pipeline.input_source import InputSource
from distbn.pipeline.run import DefaultLocation, NewRun, ResumedRun, execute_run
from distbn.results.result import Result, RunFailed


@contextmanager
def open_cli_context(limits: Limits, runtime: RuntimeOptions) -> Iterator[RunContext]:
    with (
        open_progress_view() as on_progress,
        open_run_context(limits, runtime, on_progress, owns_process=True) as context,
    ):
        try:
            yield context
        except KeyboardInterrupt:
            print_stderr("Interrupted, without waiting for a result.")
            raise create_signal_exit(context) from None


def create_signal_exit(context: RunContext) -> typer.Exit:
    """Return an exit with status 128 plus the signal number, as is the shell's convention."""
    return typer.Exit(128 + (context.signal_number or signal.SIGINT))


def create_new_run(source: Path, options: LearnOptions, output_directory: Path | None) -> NewRun:
    return NewRun(InputSource(source, options), output_directory or DefaultLocation(source))


def run_and_print(
    request: NewRun | ResumedRun,
    limits: Limits,
    runtime: RuntimeOptions,
    *,
    as_json: bool,
    with_statistics: bool = False,
    select_analysis: Callable[[Result], Any] = lambda result: None,
) -> None:
    """Execute a run and print its result, even if it failed. A signal sets the exit status.

    The JSON is that of `select_analysis(result)`, or of the whole result if that is None.
    """

    def print_result(result: Result) -> None:
        output = (
            (select_analysis(result) or result).to_json() if as_json else format_summary(result)
        )
        if with_statistics:
            from distbn.cli.views.statistics import append_statistics

            output = append_statistics(output, result.statistics)
        print_output(output)

    try:
        with open_cli_context(limits, runtime) as context:
            result = execute_run(request, context)
    except RunFailed as failure:
        print_result(failure.result)
        raise
    print_result(result)
    if result.status == "interrupted" and context.signal_number:
        raise create_signal_exit(context)
