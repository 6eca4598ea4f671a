"""Converts valid command-line values without pydantic, whose import takes about 0.15 s.

typer imports pydantic when it converts its first value. Any value that is not clearly valid is
still passed to typer, so the accepted values and the error messages are typer's.
"""

import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from typer.core import TyperCommand, TyperGroup, TyperOption

_NUMBER_PATTERNS = {int: r"[0-9]{1,18}", float: r"[0-9]{1,18}(\.[0-9]+)?"}


class FastConversionGroup(TyperGroup):
    """The top-level command, which has only boolean flags."""

    def get_help_option(self, ctx: Any) -> TyperOption | None:
        return _set_false_default(super().get_help_option(ctx))


class FastConversionCommand(TyperCommand):
    """A command whose parameters have no typer constraints, such as `min=` or `exists=`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        declarations = inspect.signature(keywords["callback"]).parameters
        for parameter in keywords["params"]:
            if parameter.callback is None:
                value_type = _unwrap_annotation(declarations[parameter.name].annotation)
                parameter.process_value = partial(
                    _process_value, value_type, parameter.required, parameter.process_value
                )

    def get_help_option(self, ctx: Any) -> TyperOption | None:
        return _set_false_default(super().get_help_option(ctx))


def _set_false_default(flag: TyperOption | None) -> TyperOption | None:
    """typer skips conversion for a flag whose value is a bool, but `--help` defaults to None."""
    if flag is not None:
        flag.default = False
    return flag


def _unwrap_annotation(annotation: Any) -> Any:
    """Return T for `Annotated[T | None, ...]`."""
    if get_origin(annotation) is Annotated:
        return _unwrap_annotation(get_args(annotation)[0])
    if get_origin(annotation) is Union and get_args(annotation)[1:] == (NoneType,):
        return get_args(annotation)[0]
    return annotation


def _process_value(
    value_type: Any, is_required: bool, fallback: Callable[..., Any], context: Any, value: Any
) -> Any:
    if value is None and not is_required:
        return None
    converted = _convert_value(value, value_type)
    return fallback(context, value) if converted is None else converted


def _convert_value(value: Any, value_type: Any) -> Any:
    """Return None unless `value` is clearly valid."""
    if type(value) is value_type:
        return value
    if not isinstance(value, str):
        return None
    if get_origin(value_type) is Literal:
        return value if value in get_args(value_type) else None
    if value_type is Path:
        # typer rejects a path that exists but is not readable.
        return Path(value) if os.access(value, os.R_OK) or not os.path.lexists(value) else None
    pattern = _NUMBER_PATTERNS.get(value_type)
    return value_type(value) if pattern and re.fullmatch(pattern, value) else None
