"""The commands in the manual's `console` blocks print what the manual shows.

Each page's commands run in order, in an empty folder that has the examples in it. In a block, a line of `...` stands
for any lines, and spacing does not matter. With ALPHALAW_UPDATE_MANUAL=1, the output is written into the page instead,
except under a command whose shown output has `...`.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess

import pytest

from alphalaw.cli.main import execute
from harness import BIN, ROOT

BLOCK = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if BLOCK.search(page.read_text())]
ELLIPSIS = "..."


def run_command(command, folder):
    """Return what a command prints, with the folder's own path left out. `alphalaw` runs in this process."""
    program, *arguments = shlex.split(command.replace("\\\n", " "), comments=True)
    if program == "alphalaw":
        output = io.StringIO()
        errors = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            status = execute(arguments)
        # Of standard error, the manual shows only the message that a failed command ends with.
        failure = errors.getvalue()[errors.getvalue().rfind("alphalaw: ") :] if status else ""
        printed = output.getvalue() + failure
    else:
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        finished = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        printed = finished.stdout + (finished.stderr if finished.returncode else "")
    return printed.replace(f"{folder}/", "")


def matches(shown, printed):
    """Return whether the printed text is the shown text, apart from spacing and the lines that `...` stands for."""
    pieces = re.split(rf"(?m)^{re.escape(ELLIPSIS)}$", shown)
    pattern = ".*".join(re.escape(" ".join(piece.split())) for piece in pieces)
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_shows_what_its_commands_print(page, prefect, tmp_path, monkeypatch):
    folder = tmp_path.resolve()
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("*-workspace", "__pycache__"))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "120")
    is_updating = bool(os.environ.get("ALPHALAW_UPDATE_MANUAL"))

    def check_command(match):
        command, shown = match.groups()
        printed = run_command(command, folder)
        if matches(shown, printed):
            return match[0]
        if is_updating and ELLIPSIS not in shown.splitlines():
            return f"$ {command}\n{printed}"
        pytest.fail(f"{page.name} shows other output for `{command}`. It prints:\n{printed}")

    checked = BLOCK.sub(lambda block: COMMAND_AND_OUTPUT.sub(check_command, block[0]), page.read_text())
    if is_updating:
        page.write_text(checked)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("a  1\nb 2\nc 3\n", True),
        ("a 1\n...\n", True),
        ("...\nb 2\n...\n", True),
        ("a 1\n", False),
        ("...\nb 9\n...\n", False),
    ],
)
def test_shown_output_must_match_apart_from_spacing_and_ellipses(shown, expected):
    assert matches(shown, "a 1\nb 2\nc 3\n") is expected
