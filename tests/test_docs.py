"""Runs the `sh` and `python` examples of each page in order, in a separate directory.

The line `<!-- not run: REASON -->` before a block exempts it, as when it needs a cluster. A
`text` block right after an example must be part of its output; `...` matches omitted lines.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import distbn
from distbn.cli.application import create_application
from tests.support.programs import ENVIRONMENT, ROOT, TIMEOUT_SECONDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(<!-- not run: [^\n]+ -->\n+)?```(\w*)\n(.*?)^```$(?:\n+```text\n(.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
COMMANDS = typer.main.get_command(create_application()).commands


def read_page(page):
    return page.read_text(encoding="utf-8")


def find_examples(page):
    return [
        (language, code, expected_output)
        for exempt, language, code, expected_output in BLOCK.findall(read_page(page))
        if language in ("sh", "bash", "python") and not exempt
    ]


def get_page_name(page):
    return str(page.relative_to(ROOT))


def get_flags(command):
    return {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if find_examples(page)], ids=get_page_name)
def test_examples_print_documented_output(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (scripts := tmp_path / "scripts").mkdir()
    (scripts / "distbn").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m distbn "$@"')
    (scripts / "distbn").chmod(0o755)
    path = os.pathsep.join([str(scripts), str(Path(sys.executable).parent), os.environ["PATH"]])
    namespace = {"__name__": "example"}
    for language, code, expected_output in find_examples(page):
        if language == "python":
            exec(compile(code, get_page_name(page), "exec"), namespace)
            output = capsys.readouterr().out
        else:
            run = subprocess.run(
                ["bash", "-e", "-c", code],
                env={**ENVIRONMENT, "PATH": path},
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            assert run.returncode == 0, f"{code}\n{run.stderr}"
            output = run.stdout + run.stderr
        for fragment in re.split(r"(?m)^ *\.\.\.$", expected_output):
            assert " ".join(fragment.split()) in " ".join(output.split()), output


def test_exempt_examples_use_existing_commands_and_options():
    calls = [
        call
        for page in PAGES
        for exempt, _, code, _ in BLOCK.findall(read_page(page))
        for call in (re.findall(r"\bdistbn (\w+)(.*)", code) if exempt else ())
    ]
    assert calls
    for name, arguments in calls:
        assert set(re.findall(r"--[\w-]+", arguments)) <= get_flags(COMMANDS[name])


def test_reference_lists_every_command_option_and_public_name():
    page = read_page(ROOT / "docs" / "cli.md")
    flags = set().union(*map(get_flags, COMMANDS.values()))
    options = {flag for flag in flags if flag.startswith("--")}
    assert set(re.findall(r"--\w[\w-]*", page)) - {"--help", "--version"} == options
    assert not [name for name in COMMANDS if f"`{name}" not in page]
    page = read_page(ROOT / "docs" / "python.md")
    assert not [name for name in distbn.__all__ if not re.search(rf"`{name}\b", page)]


def test_readme_links_every_page():
    assert not [
        page for page in PAGES[1:] if f"]({get_page_name(page)})" not in read_page(PAGES[0])
    ]


def test_link_targets_exist():
    def read_prose(page):
        return BLOCK.sub("", read_page(page))

    def is_valid_target(target, anchor):
        if not (anchor and target.exists()):
            return target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", read_prose(target).lower())
        return anchor in (re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings)

    link = r'(?:\]\(|<img src=")(?!https?:)([^)#"\s]*)#?([^)"\s]*)'
    broken = [
        f"{get_page_name(page)}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in re.findall(link, re.sub(r"`[^`\n]*`", "", read_prose(page)))
        if not is_valid_target(page.parent / path if path else page, anchor)
    ]
    assert not broken
