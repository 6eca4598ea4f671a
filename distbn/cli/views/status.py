"""The status of a job or a run, as one line or as JSON."""

from distbn.cli.views.text import escape_unprintable, format_bounds, print_output
from distbn.results.run_status import RunStatus


def format_status(status: RunStatus) -> str:
    parts = [f"{status.state} ({status.status})" if status.status else status.state]
    if status.history:
        record = status.history[-1]
        parts += [*format_bounds(record), f"at {record.seconds:.1f} s"]
    if status.scored is not None:
        parts.append(f"scoring {status.scored:.0%}")
    elif status.state == "running" and not status.history:
        parts.append("no bound yet")
    return escape_unprintable("  ".join([*parts, status.message] if status.message else parts))


def print_status(status: RunStatus, as_json: bool) -> None:
    print_output(status.to_json() if as_json else [format_status(status)])
