"""`distbn submit`."""

import dataclasses
from typing import Annotated

import typer

from distbn.cli.options.analyses import LearnFlags
from distbn.cli.options.output import JsonFlag
from distbn.cli.options.resources import LimitFlags, RuntimeFlags
from distbn.cli.views.text import print_output

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="INPUT",
        help="A table or local scores: a file to upload, or a URI that the cluster reads.",
    ),
]
StorageOption = Annotated[
    str | None,
    typer.Option(
        metavar="URI",
        help="Mirror the run directory to s3://, gs:// or a shared file:// path.",
    ),
]


def run_command(
    source: SourceArgument,
    flags: LearnFlags,
    limit_flags: LimitFlags,
    runtime: RuntimeFlags,
    out: StorageOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run learn as a job on the Ray cluster whose dashboard is at --address, and print its id."""
    from distbn.api.submit import submit

    job_id = submit(
        source,
        address=runtime.address,
        out=out,
        time_limit=limit_flags.time_limit,
        gap=limit_flags.gap,
        memory=limit_flags.memory,
        # Here --address is the dashboard's, so it does not conflict with --runtime local.
        runtime=dataclasses.replace(runtime, address=None).build_options(),
        **flags.build_keywords(),
    )
    print_output({"id": job_id} if as_json else [job_id])
