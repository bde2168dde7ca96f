"""Importing a log that another program wrote."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from alphalaw.activity import show_activity
from alphalaw.garbage_collection import fast_imports
from alphalaw.logs.times import TimeLike
from alphalaw.store.importing import store_log as store_log
from alphalaw.workspace import Folder, Workspace

if TYPE_CHECKING:
    from alphalaw.api.results import Results

logger = logging.getLogger("alphalaw")


def import_log(
    log: Any = None,
    workspace: Folder = None,
    *,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    query: str | None = None,
    answer_pattern: str | re.Pattern[str] | None = None,
    answer_function: Callable[[str], object] | str | None = None,
    pass_score: float | None = None,
    round_order: Sequence[str] | None = None,
    since: TimeLike = None,
    until: TimeLike = None,
) -> "Results":
    """Analyse answers, outcomes, transcripts or revisions that were recorded elsewhere.

    Importing a file again replaces what it gave before.

    Args:
        log: A file's path, a list of paths, a list of dicts or a data frame.
        workspace: The folder for the ledger and results; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.
        name: The study's name; by default the stem of a single file, or "log". Name a study to add files to it.
        columns: The column that holds a field, such as `{"verdict": "tests_ok"}` or `{"answer": "first,second"}`.
        query: In place of `log`, a DuckDB query whose columns are the fields.
        answer_pattern: A regular expression whose last match in a reply, or that match's group, is the answer.
        answer_function: In place of a pattern, a function from a reply to its answer or None, or "file.py:name".
        pass_score: The lowest of the log's scores that counts as right, where they are not only 0 and 1.
        round_order: The names of the rounds from first to last, where they are not numbered.
        since: Keep only conversations that began at this time or later: a date, a time, "yesterday" or "7 days ago".
        until: Keep only those that began before this time.

    Raises:
        InputError: If the log cannot be read. The message names the row or the argument, and nothing is stored.
    """
    from alphalaw.api.results import Results

    place = Workspace.at(workspace)
    stored = store_log(
        log,
        place,
        name,
        columns,
        query,
        answer_pattern=answer_pattern,
        answer_function=answer_function,
        pass_score=pass_score,
        round_order=round_order,
        since=since,
        until=until,
    )
    for note in (*stored.notes, "\n".join(stored.example)):
        logger.warning("%s", note)
    publish_imports(place)
    return Results(place, stored.study)


def publish_imports(workspace: Workspace) -> None:
    """Make the tables and the report. No flow is run, since starting Prefect would take longer than the analysis."""
    with show_activity("Loading the analysis"), fast_imports():
        from alphalaw.analysis.published import publish
        from alphalaw.report.page.writer import write_report
        from alphalaw.store.results.validation import import_great_expectations

        import_great_expectations()
    with show_activity("Making the tables and the report"):
        publish(workspace)
        write_report(workspace)
