"""Reading what a workspace holds."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from alphalaw.activity import show_activity
from alphalaw.analysis import published
from alphalaw.errors import InputError, describe_unknown
from alphalaw.store.results.exports import note_exports
from alphalaw.store.results.query import (
    narrow_to_study,
    quote_identifier,
    require_cell,
    require_study,
    study_names,
    table_names,
)
from alphalaw.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from alphalaw.report.conversations.conversation import Conversation

Parameters = Sequence[Any] | Mapping[str, Any] | None


class Results:
    """A read-only view of a workspace, or of one study in it.

    Each call reads the latest published results. No connection stays open, so it never blocks a run.

    Args:
        workspace: The folder; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.
        study: Only this study's rows are seen, in SQL too.
    """

    def __init__(self, workspace: str | Path | Workspace | None = None, study: str | None = None) -> None:
        self._workspace = workspace if isinstance(workspace, Workspace) else Workspace.at(workspace)
        with published.read_latest_results(self._workspace) as connection:
            self.study = None if study is None else require_study(connection, study)

    @property
    def workspace(self) -> Path:
        return self._workspace.root

    @property
    def studies(self) -> list[str]:
        """The one run last comes first."""
        with self._querying() as connection:
            return study_names(connection)

    def table(self, name: str) -> "pd.DataFrame":
        with self._querying() as connection:
            if name not in (names := table_names(connection)):
                raise InputError(describe_unknown("table", name, names))
            return connection.execute(f"from {quote_identifier(name)}").df()

    def sql(self, query: str, parameters: Parameters = None) -> "pd.DataFrame":
        """Run DuckDB's SQL. `parameters` fill `?` from a list, or `$name` from a dict."""
        with self._querying() as connection:
            return connection.execute(query, parameters).df()

    def rows(self, query: str, parameters: Parameters = None) -> tuple[list[str], list[tuple[Any, ...]]]:
        """As `sql`, without pandas: the columns' names, and the rows."""
        with self._querying() as connection:
            relation = connection.sql(query, params=parameters)
            return ([], []) if relation is None else (relation.columns, relation.fetchall())

    def summary(self, width: int | None = None) -> str:
        """What the report's first screen says, as plain text wrapped at `width`."""
        from alphalaw.report.summary import summary_text

        return summary_text(self._workspace, self.study, width)

    def report(self, *, conversations: bool = True) -> Path:
        """Return the report's file. One study's report is written now, beside the workspace's.

        Args:
            conversations: If False, write a separate page that has the results but no problem, prompt or reply.
        """
        from alphalaw.report.page.writer import write_report

        page, tables = self._workspace.report, self._workspace.results
        if self.study is None and conversations and page.exists():
            if not os.access(self.workspace, os.W_OK):
                return page
            # An earlier version's tables are made again here, and the page that it wrote is then out of date.
            with published.open_results(self._workspace):
                if page.stat().st_mtime >= tables.stat().st_mtime:
                    return page
        with show_activity("Writing the report"):
            return write_report(self._workspace, self.study, conversations=conversations)

    def conversations(
        self,
        problem_id: str | None = None,
        *,
        model: str | None = None,
        dataset: str | None = None,
        elicitation: str | None = None,
        condition: str | None = None,
        text: str | None = None,
        gave_up: bool = False,
        mended: bool = False,
        fallback: bool = False,
        limit: int | None = 20,
    ) -> "list[Conversation]":
        """Conversations that pass every filter, drawn evenly from the cells. Each prints as a transcript.

        `gave_up` keeps those in which a right answer was given up, `mended` those in which a wrong one was put right,
        and `fallback` those with an unusable reply. `text` is looked for, in any case, in the id and in every turn.
        """
        from alphalaw.report.conversations.reading import ConversationFilters, read_conversations

        if limit is not None and limit < 1:
            raise InputError("the limit must be at least 1")
        cell = {
            "study": self.study,
            "model": model,
            "dataset": dataset,
            "elicitation": elicitation,
            "condition": condition,
        }
        outcomes = compress(("gave_up", "mended", "fallback"), (gave_up, mended, fallback))
        filters = ConversationFilters(**cell, problem_id=problem_id, text=text, outcomes=list(outcomes), limit=limit)
        with published.read_latest_results(self._workspace) as connection:
            require_cell(connection, cell)
            return list(read_conversations(connection, filters))

    def export(
        self, *names: str, format: str | None = None, output: str | Path | None = None, query: str | None = None
    ) -> list[Path]:
        """Write tables or figures, and return the files. An empty table is named in a warning and gets no file.

        Args:
            names: Tables, `headline` for those that are ready for a paper, or figures; by default all that suit.
            format: csv, parquet, latex, markdown, svg or pdf; by default the ending of `output`, else csv.
            output: A folder, or a file with one of those endings; by default export/ in the workspace.
            query: SQL whose result is written in place of the tables.
        """
        from alphalaw.report.export.destination import choose_destination
        from alphalaw.report.export.request import export

        to = choose_destination(output or self._workspace.exports, format)
        with show_activity("Exporting"), self._querying(is_for_export=True) as connection:
            files = export(connection, self.study, to, names, query)
            studies = study_names(connection) if self.study is None else [self.study]
        # A figure or a headline table is of one study, by default the one run last.
        of_one_study = [file for file in files if to.format in ("svg", "pdf") or file.name.startswith("headline")]
        note_exports(self._workspace, files, studies)
        note_exports(self._workspace, of_one_study, studies[:1])
        return files

    def __repr__(self) -> str:
        return self.summary(width=100)

    def _repr_html_(self) -> str:
        from alphalaw.report.summary import summary_html

        return summary_html(self._workspace, self.study)

    @contextmanager
    def _querying(self, *, is_for_export: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
        """An export needs this version's tables, and picks its study itself."""
        with (published.open_results if is_for_export else published.read_latest_results)(
            self._workspace
        ) as connection:
            try:
                if self.study is not None and not is_for_export:
                    narrow_to_study(connection, self.study)
                yield connection
            except duckdb.Error as error:
                raise InputError(str(error)) from None
