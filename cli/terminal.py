"""Print text and tables, and ask questions, for every command.

What is printed often quotes a model or a dataset. So secrets are hidden, and control characters are escaped so that
they cannot act on the terminal.
"""

import shutil
import sys
import textwrap
from collections.abc import Sequence

import alphalaw
from alphalaw.errors import InputError
from alphalaw.redaction import escape_control_characters, redact
from alphalaw.report.table_formats.text import TableRows, as_text
from alphalaw.workspace import Workspace

MAX_LINE_WIDTH = 110


def print_line(text: str = "") -> None:
    """Print text as it is, without wrapping it."""
    print(_make_safe(text))


def print_error(text: str) -> None:
    """Print text on standard error."""
    print(_make_safe(text), file=sys.stderr)


def print_paragraph(text: str, prefix: str = "") -> None:
    """Print text wrapped to the terminal's width. It starts with `prefix`, and later lines are indented to match."""
    # Secrets are hidden before wrapping, because one that was broken over two lines would not be found.
    wrapped = textwrap.fill(
        redact(text),
        width=_line_width() or sys.maxsize,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )
    print_line(wrapped)


def print_table(names: Sequence[str], rows: TableRows) -> None:
    """Print a table with aligned columns."""
    print_line(as_text(names, rows))


def print_data(text: str) -> None:
    """Print CSV or another format for programs. Only at a terminal is it redacted and escaped."""
    print(_make_safe(text) if sys.stdout.isatty() else text, end="")


def print_summary(folder: str | None, *studies: str | None) -> None:
    """Print the summary of each study, and then where the tables and the report are."""
    workspace = Workspace.at(folder)
    for study in studies:
        print_line("\n" + alphalaw.Results(workspace, study).summary(_line_width()))
    print_line(f"\nTables: {workspace.results}\nReport: {workspace.report}")


def confirm(question: str, if_unanswered: str = "nothing was done.") -> bool:
    """Ask a yes-or-no question, and return whether the answer is yes.

    It is asked on standard error, which a user still sees when the output goes to a file.

    Args:
        question: What to ask.
        if_unanswered: The end of the error message for when there is no input.

    Raises:
        InputError: If standard input has ended, as it does in a script.
    """
    print(escape_control_characters(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        raise InputError(f"The question was not answered, so {if_unanswered}")
    return answer.strip().lower() in ("y", "yes")


def _make_safe(text: str) -> str:
    return escape_control_characters(redact(text))


def _line_width() -> int | None:
    """Return the width to wrap text at for a person, or None for a pipe, which gets each paragraph on one line."""
    if not sys.stdout.isatty():
        return None
    return min(shutil.get_terminal_size().columns, MAX_LINE_WIDTH)
