"""`distbn status`."""

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import DashboardOption, JobArgument


def run_command(
    job_id: JobArgument, address: DashboardOption = None, as_json: JsonFlag = False
) -> None:
    """Show a job's state, its best score (primal bound) and its dual bound."""
    from distbn.api.jobs import status
    from distbn.cli.views.status import print_status

    print_status(status(job_id, address=address), as_json)
