"""`distbn bootstrap`."""

from typing import Annotated

import typer

from distbn.cli.options.analyses import ResamplesOption, ThresholdOption
from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import OutputDirectoryOption, TableArgument
from distbn.cli.options.problem import ProblemFlags
from distbn.cli.options.resources import LimitFlags, RuntimeFlags
from distbn.options.analysis_options import DEFAULT_CONSENSUS_THRESHOLD, Asked


def run_command(
    source: TableArgument,
    flags: ProblemFlags,
    limit_flags: LimitFlags,
    runtime: RuntimeFlags,
    resamples: ResamplesOption = 100,
    threshold: ThresholdOption = DEFAULT_CONSENSUS_THRESHOLD,
    out: OutputDirectoryOption = None,
    as_json: JsonFlag = False,
    seed: Annotated[int, typer.Option(help="Determines the resamples, for any worker count.")] = 0,
) -> None:
    """Compute edge frequencies over the optima of bootstrap resamples, and a consensus graph."""
    from distbn.api.options_builder import build_learn_options
    from distbn.cli.execution import create_new_run, run_and_print

    analyses = Asked.create_for_bootstrap(resamples, threshold)
    options = build_learn_options(**flags.build_keywords(), asked=analyses, seed=seed)
    run_and_print(
        create_new_run(source, options, out),
        limit_flags.build_limits(),
        runtime.build_options(),
        as_json=as_json,
        select_analysis=lambda result: result.answers.bootstrap,
    )
