"""The entry point of the `distbn` command."""

import io
import sys
from typing import NoReturn

from distbn.cli.process import exit_without_teardown, optimize_startup

_INTERRUPTED_EXIT_STATUS = 130


def main() -> NoReturn:
    """Run the process's command line and exit."""
    try:
        optimize_startup()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        # Imported here, where garbage collection is disabled and Ctrl-C prints no traceback.
        from distbn.cli.application import run_command_line
        from distbn.cli.compile_notice import install_compile_notice

        install_compile_notice()
        exit_status = run_command_line(sys.argv[1:])
    except KeyboardInterrupt:
        exit_status = _INTERRUPTED_EXIT_STATUS
    exit_without_teardown(exit_status)
