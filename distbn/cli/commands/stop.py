"""`distbn stop`."""

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import DashboardOption, JobArgument


def run_command(
    job_id: JobArgument, address: DashboardOption = None, as_json: JsonFlag = False
) -> None:
    """Stop a job. It writes its best DAG, a valid bound and a checkpoint, for collect."""
    from distbn.api.jobs import stop
    from distbn.cli.views.status import print_status

    print_status(stop(job_id, address=address), as_json)
