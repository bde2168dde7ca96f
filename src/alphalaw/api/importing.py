"""`import_log` analyses conversations that another program recorded. `logs` reads them, and `store` keeps them."""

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
    """Store answers, outcomes, transcripts or revisions that were recorded elsewhere as a study, and analyse them.

    Importing a file again replaces what it gave before. How the log was read is reported through the logger `alphalaw`.

    Args:
        log: A file's path, a list of paths, a list of dicts or a data frame.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        name: The study's name. By default it is a single file's name without its ending, or else "log". Give an
            existing study's name to add files to it.
        columns: The column that holds a field, such as `{"verdict": "tests_ok"}`. If each round has its own column,
            list them in order, as in `{"answer": "first,second"}`.
        query: A DuckDB query to read instead of `log`. Its columns must be named after the fields.
        answer_pattern: A regular expression that finds the answer in a reply. The last match counts. If the expression
            has a group, that group is the answer.
        answer_function: Instead of a pattern, a function from a reply to its answer or None, or "file.py:name".
        pass_score: The lowest score that counts as right, if the log's scores are not just 0 and 1.
        round_order: The rounds' names from first to last, if they are not numbered.
        since: Keep only the conversations that began at this time or later. It can be a date, a time, "yesterday" or
            a phrase such as "7 days ago".
        until: Keep only the conversations that began before this time.

    Returns:
        The results of the imported study.

    Raises:
        InputError: If the log cannot be read. The message names the row or the argument, and nothing is stored.

    Example:
        results = alphalaw.import_log("retries.csv", columns={"is_correct": "tests_ok"})
        results.table("rounds")
    """
    from alphalaw.api.results import Results

    folder = Workspace.at(workspace)
    stored = store_log(
        log,
        folder,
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
    publish_imports(folder)
    return Results(folder, stored.study)


def publish_imports(workspace: Workspace) -> None:
    """Make the tables and the report after an import, and tell the user while the slow libraries load."""
    with show_activity("Loading the analysis"), fast_imports():
        from alphalaw.api.publishing import publish_results
        from alphalaw.store.results.validation import import_great_expectations

        import_great_expectations()
    publish_results(workspace)
