"""Printing text and tables. A model's or a user's text must never act on the terminal, or show a secret."""

import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import alphalaw
from alphalaw.errors import InputError
from alphalaw.redaction import escape_control_characters, redact
from alphalaw.report.table_formats.text import as_text
from alphalaw.workspace import Workspace


def say(text: str = "") -> None:
    print(escape_control_characters(redact(text)))


def complain(text: str) -> None:
    """Print a line on standard error."""
    print(escape_control_characters(redact(text)), file=sys.stderr)


def print_data(text: str) -> None:
    """Print CSV or another format for programs. A pipe or a file gets it exactly, and a terminal gets it harmless."""
    print(escape_control_characters(redact(text)) if sys.stdout.isatty() else text, end="")


def is_confirmed(question: str, unanswered: str = "nothing was done") -> bool:
    """Ask on standard error, which a user still sees when the output goes to a file."""
    print(escape_control_characters(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise InputError(f"no answer was given, so {unanswered}")
    return answer.strip().lower() in ("y", "yes")


def line_width() -> int | None:
    """Text is wrapped for a person, and left on one line for a pipe."""
    return min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else None


def paragraph(text: str, indent: str = "") -> None:
    width = line_width() or sys.maxsize
    # A key that was broken over two lines would not be found.
    text = redact(text)
    say(textwrap.fill(text, width, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False))


def print_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    say(as_text(names, rows))


def print_records(records: Sequence[Mapping[str, Any]]) -> None:
    if records:
        print_table(list(records[0]), [list(record.values()) for record in records])


def print_summary(folder: str | None, *studies: str | None) -> None:
    """What is printed when studies have been measured or analysed."""
    workspace = Workspace.at(folder)
    for study in studies:
        say("\n" + alphalaw.Results(workspace, study).summary(line_width()))
    say(f"\nTables: {workspace.results}\nReport: {workspace.report}")
