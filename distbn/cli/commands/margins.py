"""`distbn margins`."""

from distbn.cli.options.analyses import AbsentOption
from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import MovedInputOption, RunDirectoryArgument
from distbn.cli.options.resources import MemoryOption, RuntimeFlags, TimeLimitOption
from distbn.cli.views.text import format_notes, print_output
from distbn.options.analysis_options import DEFAULT_ABSENT_COUNT
from distbn.options.limits import Limits


def run_command(
    run_directory: RunDirectoryArgument,
    runtime: RuntimeFlags,
    absent: AbsentOption = DEFAULT_ABSENT_COUNT,
    time_limit: TimeLimitOption = None,
    memory: MemoryOption = None,
    source: MovedInputOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Compute the exact score loss of removing each edge of a run, or adding an absent one."""
    from distbn.cli.execution import create_signal_exit, open_cli_context
    from distbn.cli.views.analyses import format_margins
    from distbn.pipeline.margins_run import compute_run_margins

    with open_cli_context(Limits(time_limit, memory=memory), runtime.build_options()) as context:
        margins = compute_run_margins(run_directory, source, absent, context)
    print_output(
        margins.to_json() if as_json else [*format_margins(margins), *format_notes(margins.notes)]
    )
    if margins.status == "interrupted" and context.signal_number:
        raise create_signal_exit(context)
