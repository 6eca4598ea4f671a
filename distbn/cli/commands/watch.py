"""`distbn watch`."""

from typing import Annotated

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import DashboardOption

TargetArgument = Annotated[
    str, typer.Argument(metavar="ID|DIR", help="A job id or a run directory.")
]


def run_command(
    target: TargetArgument, address: DashboardOption = None, as_json: JsonFlag = False
) -> None:
    """Chart the score and the bound of a job or a run directory. Ctrl-C does not stop the run."""
    from distbn.api.watch import watch
    from distbn.cli.views.status import print_status
    from distbn.cli.views.watch import display_until_ended

    status = display_until_ended(watch(target, address=address))
    print_status(status, as_json)
    if status.state == "failed":
        raise typer.Exit(1)
