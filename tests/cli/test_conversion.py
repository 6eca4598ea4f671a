"""Conversion without pydantic gives the same values and errors as typer."""

import subprocess
import sys

import pytest
import typer

from distbn.cli.application import create_application
from tests.support.programs import ENVIRONMENT

COMMANDS = typer.main.get_command(create_application()).commands
VALUES = [
    "0",
    "007",
    "-1",
    "2.5",
    "1e3",
    "nan",
    "1_0",
    "٣",
    "",
    ".",
    "absent",
    "dag",
    "DAG",
    "a\udcff",
]


def describe_outcome(process_value, *arguments):
    try:
        return repr(process_value(*arguments))
    except typer.BadParameter as error:
        return error.format_message()


@pytest.mark.parametrize("name", COMMANDS)
def test_conversion_matches_typer(name):
    context = typer.Context(COMMANDS[name])
    for parameter in COMMANDS[name].params:
        typer_method = type(parameter).process_value
        for value in [parameter.default, None, *VALUES]:
            expected = describe_outcome(typer_method, parameter, context, value)
            actual = describe_outcome(parameter.process_value, context, value)
            assert actual == expected, (parameter.name, value)


def test_valid_command_line_does_not_import_pydantic():
    program = (
        "import sys; from distbn.cli.application import run_command_line; "
        "run_command_line('learn a.csv --gap 0.5 --class tree --workers 0 --json'.split()); "
        "print('pydantic' in sys.modules)"
    )
    process = subprocess.run(
        [sys.executable, "-c", program], env=ENVIRONMENT, capture_output=True, text=True, check=True
    )
    assert "--workers" in process.stderr
    assert process.stdout == "False\n"
