"""`distbn learn`."""

from distbn.cli.options.analyses import LearnFlags
from distbn.cli.options.output import JsonFlag, StatisticsFlag
from distbn.cli.options.paths import InputArgument, OutputDirectoryOption
from distbn.cli.options.resources import LimitFlags, RuntimeFlags


def run_command(
    source: InputArgument,
    flags: LearnFlags,
    limit_flags: LimitFlags,
    runtime: RuntimeFlags,
    out: OutputDirectoryOption = None,
    statistics: StatisticsFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the best-scoring DAG for a table or for local scores, and prove it optimal."""
    from distbn.api.options_builder import build_learn_options
    from distbn.cli.execution import create_new_run, run_and_print

    request = create_new_run(source, build_learn_options(**flags.build_keywords()), out)
    limits, runtime_options = limit_flags.build_limits(), runtime.build_options()
    run_and_print(request, limits, runtime_options, as_json=as_json, with_statistics=statistics)
