"""Groups of options that are declared once and shared by several commands.

A group is a dataclass whose fields are annotated for typer, or are groups themselves. A command
declares a parameter of that type, and receives an instance.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import typer


def create_panel_option(panel: str, help_text: str, metavar: str | None = None, *flags: str) -> Any:
    """Return an option that `--help` lists under the heading `panel`."""
    return typer.Option(*flags, help=help_text, metavar=metavar, rich_help_panel=panel)


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` in a function with one parameter per option, as typer requires."""

    @functools.wraps(command)
    def call_command(**values: Any) -> None:
        _call_with_groups(command, values)

    options = list(_flatten_parameters(command))
    call_command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    call_command.__annotations__ = {option.name: option.annotation for option in options}
    return call_command


def _flatten_parameters(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if _is_group(parameter):
            yield from _flatten_parameters(parameter.annotation)
        else:
            yield parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)


def _call_with_groups(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    return function(
        **{
            name: _call_with_groups(parameter.annotation, values)
            if _is_group(parameter)
            else values[name]
            for name, parameter in inspect.signature(function).parameters.items()
        }
    )


def _is_group(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
