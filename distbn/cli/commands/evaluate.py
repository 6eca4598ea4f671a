"""`distbn evaluate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import InputArgument
from distbn.cli.options.problem import ProblemFlags
from distbn.cli.options.resources import LimitFlags, RuntimeFlags
from distbn.cli.views.text import format_name, format_notes, format_score, print_output
from distbn.errors import InputError
from distbn.options.analysis_options import Asked

if TYPE_CHECKING:
    from distbn.results.evaluation import Evaluation


def run_command(
    source: InputArgument,
    graph: Annotated[
        str,
        typer.Argument(metavar="GRAPH", help="A run directory, a graph file or a model string."),
    ],
    flags: ProblemFlags,
    limit_flags: LimitFlags,
    runtime: RuntimeFlags,
    audit: Annotated[
        bool, typer.Option("--audit", help="Also compute its gap to the optimum, per variable.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score a graph, in total and per variable."""
    from distbn.api.options_builder import build_learn_options
    from distbn.pipeline.input_source import InputSource

    if audit:
        from distbn.cli.execution import run_and_print
        from distbn.pipeline.run import NewRun

        options = build_learn_options(**flags.build_keywords(), asked=Asked(audit=graph))
        run_and_print(
            NewRun(InputSource(source, options)),
            limit_flags.build_limits(),
            runtime.build_options(),
            as_json=as_json,
            select_analysis=lambda result: result.answers.audit,
        )
    elif (flags.max_parents.lower(), limit_flags, runtime) != (
        "auto",
        LimitFlags(),
        RuntimeFlags(),
    ):
        raise InputError(
            "--max-parents and the limit and runtime options apply only to the search of an "
            "audit. Add --audit, or omit them."
        )
    else:
        from distbn.api.evaluate import evaluate_input

        options = build_learn_options(**flags.build_keywords())
        evaluation = evaluate_input(InputSource(source, options), graph)
        print_output(evaluation.to_json() if as_json else _format_evaluation(evaluation))


def _format_evaluation(evaluation: Evaluation) -> Iterator[str]:
    for name, parents in evaluation.dag.parents_by_name.items():
        parent_list = f" <- {', '.join(map(format_name, parents))}" if parents else ""
        yield f"{format_score(evaluation.local_scores[name]):>16}  {format_name(name)}{parent_list}"
    yield f"{format_score(evaluation.score):>16}  total ({evaluation.score_name}; larger is better)"
    yield from format_notes(evaluation.notes)
