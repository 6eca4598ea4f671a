"""Loads the commands, runs one, and maps errors to exit statuses.

A command is a module in `distbn.cli.commands` with a function `run_command`, annotated for typer.
"""

import importlib
from collections.abc import Sequence
from typing import Annotated

import typer

import distbn
from distbn.cli.conversion import FastConversionCommand, FastConversionGroup
from distbn.cli.options.groups import expand_option_groups
from distbn.cli.views.text import escape_unprintable, print_stderr
from distbn.errors import DistbnError, InputError

# The headings of `--help`, in order.
_PANELS = {
    "Learn": ("learn", "resume", "score"),
    "Analyse": ("verify", "margins", "bootstrap", "evaluate", "report"),
    "Graphs and networks": ("compare", "convert", "fit", "sample"),
    "Cluster": ("submit", "status", "watch", "stop", "collect"),
    "Setup": ("compile",),
}


def run_command_line(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        typer.main.get_command(create_application(arguments)).main(
            list(arguments), prog_name="distbn"
        )
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    except (DistbnError, OSError) as error:
        print_stderr(f"error: {escape_unprintable(str(error), keep_newlines=True)}")
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        print_stderr(
            "error: out of memory. Lower --memory or --workers, or use a subset of the data."
        )
        return 1
    return 0


def create_application(arguments: Sequence[str] = ()) -> typer.Typer:
    """Register only the command that `arguments` names, to shorten start-up, or else all."""
    application = typer.Typer(
        cls=FastConversionGroup,
        help=distbn.__doc__,
        callback=_declare_global_options,
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    panel_by_command = {name: panel for panel, names in _PANELS.items() for name in names}
    for name in panel_by_command.keys() & arguments[:1] or panel_by_command:
        command = importlib.import_module(f"distbn.cli.commands.{name}").run_command
        application.command(
            name, cls=FastConversionCommand, rich_help_panel=panel_by_command[name]
        )(expand_option_groups(command))
    return application


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"distbn {distbn.__version__}")
        raise typer.Exit


def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
