"""`distbn score`."""

from pathlib import Path
from typing import Annotated

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import TableArgument
from distbn.cli.options.problem import ProblemFlags
from distbn.cli.options.resources import MemoryOption, RuntimeFlags
from distbn.cli.views.text import format_notes, format_path, print_output, print_stderr
from distbn.options.limits import Limits
from distbn.text import format_count


def run_command(
    source: TableArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.jkl", help="A new file; .gz compresses it.")],
    flags: ProblemFlags,
    runtime: RuntimeFlags,
    memory: MemoryOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a table's pruned local scores, which learn, GOBNILP and MINOBS read."""
    from distbn.api.options_builder import build_learn_options
    from distbn.cli.execution import create_signal_exit, open_cli_context
    from distbn.cli.views.summary import format_parent_limit
    from distbn.pipeline.input_source import InputSource
    from distbn.pipeline.scoring_run import execute_scoring

    input_source = InputSource(source, build_learn_options(**flags.build_keywords()))
    with open_cli_context(Limits(memory=memory), runtime.build_options()) as context:
        scores = execute_scoring(input_source, context, out)
    if scores is None:
        print_stderr(
            "Interrupted. No file was written, since .jkl cannot mark scores as incomplete."
        )
        raise create_signal_exit(context)
    coverage, family_count = scores.coverage, scores.families.family_count
    report = {
        "out": str(out),
        "variables": scores.variables,
        "score": scores.score,
        "max_parents": coverage.max_parents,
        "larger_sets": coverage.larger_set_count,
        "parent_sets": family_count,
        "notes": scores.notes,
        "seconds": round(context.elapsed_seconds, 3),
    }
    lines = [
        f"Wrote {format_count(family_count, 'parent set')} of "
        f"{format_count(len(scores.variables), 'variable')} to {format_path(out)}.",
        f"They cover {format_parent_limit(coverage.max_parents, coverage.larger_set_count)}.",
        *format_notes(scores.notes),
    ]
    print_output(report if as_json else lines)
