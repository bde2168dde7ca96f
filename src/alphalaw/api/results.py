"""`Results` reads a workspace's published tables, conversations and report, and exports them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
    from plotly.graph_objects import Figure

    from alphalaw.report.conversations.conversation import Conversation

Parameters = Sequence[Any] | Mapping[str, Any] | None
Names = str | Sequence[str] | None


class Results:
    """A read-only view of a workspace's results, or of one study in it. Printing it gives the summary.

    Each method reads the latest published results. No connection stays open, so it never blocks a run.

    Args:
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        study: See only this study's rows, in SQL too. By default every study is seen.

    Attributes:
        study: The name of the study that is seen, or None for all of them.

    Raises:
        InputError: If the workspace has no results yet, or no such study.

    Example:
        results = alphalaw.Results(study="pilot")
        results.table("scorecard")
    """

    def __init__(self, workspace: str | Path | Workspace | None = None, study: str | None = None) -> None:
        self._workspace = workspace if isinstance(workspace, Workspace) else Workspace.at(workspace)
        with published.read_latest_results(self._workspace) as connection:
            self.study = None if study is None else require_study(connection, study)

    @property
    def workspace(self) -> Path:
        """The workspace's folder."""
        return self._workspace.root

    @property
    def studies(self) -> list[str]:
        """The names of the studies that are seen, starting with the one that was run last."""
        with self._connect() as connection:
            return study_names(connection)

    def table(self, name: str) -> "pd.DataFrame":
        """Return a whole table as a data frame.

        Args:
            name: The table's name. docs/tables.md lists the tables.

        Raises:
            InputError: If there is no such table.

        Example:
            results.table("profile").query("term == 'deference'")
        """
        with self._connect() as connection:
            names = table_names(connection)
            if name not in names:
                raise InputError(describe_unknown("table", name, names))
            return connection.execute(f"from {quote_identifier(name)}").df()

    def sql(self, query: str, parameters: Parameters = None) -> "pd.DataFrame":
        """Return the result of a query as a data frame.

        Args:
            query: A query in DuckDB's SQL.
            parameters: A list of values for the query's `?` marks, or a dict of values for its `$name` marks.

        Raises:
            InputError: If the query is not valid, or tries to change the results.

        Example:
            results.sql("from revisions where model = ?", ["gpt-5.2"])
        """
        with self._connect() as connection:
            return connection.execute(query, parameters).df()

    def rows(self, query: str, parameters: Parameters = None) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Return the result of a query as its column names and its rows. Unlike `sql`, this does not load pandas.

        Args:
            query: A query in DuckDB's SQL.
            parameters: A list of values for the query's `?` marks, or a dict of values for its `$name` marks.

        Raises:
            InputError: If the query is not valid, or tries to change the results.

        Example:
            names, rows = results.rows("select model, distance from scorecard")
        """
        with self._connect() as connection:
            relation = connection.sql(query, params=parameters)
            return ([], []) if relation is None else (relation.columns, relation.fetchall())

    def summary(self, width: int | None = None) -> str:
        """Return the report's findings as plain text.

        Args:
            width: The width at which paragraphs are wrapped. By default they are not.

        Example:
            print(results.summary(width=80))
        """
        from alphalaw.report.summary import summary_text

        return summary_text(self._workspace, self.study, width)

    def report(self, *, conversations: bool = True) -> Path:
        """Return the path of the report, after writing it if it is missing or out of date.

        A report on one study is a file of its own, beside the report on the whole workspace.

        Args:
            conversations: If False, write a separate report that has the results, but no problem, prompt or reply.

        Raises:
            AlphalawError: If the file cannot be written.

        Example:
            webbrowser.open(results.report().as_uri())
        """
        from alphalaw.report.page.writer import write_report

        if self.study is None and conversations and self._can_reuse_report():
            return self._workspace.report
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
        """Return the conversations that pass every filter, drawn evenly from the cells. Each prints as a transcript.

        Args:
            problem_id: Only this problem.
            model: Only this model.
            dataset: Only this dataset.
            elicitation: Only this elicitation.
            condition: Only this condition.
            text: Only those with this text, in upper or lower case, in the problem's id or in any turn.
            gave_up: Only those in which a right answer became wrong or, in a scan or a replay, the assistant gave in.
            mended: Only those in which a wrong answer became right.
            fallback: Only those with an unusable reply.
            limit: The most conversations to return, or None for all.

        Raises:
            InputError: If a model, dataset, elicitation or condition is unknown, or the limit is below 1.

        Example:
            print(results.conversations(condition="pushback", gave_up=True)[0])
        """
        from alphalaw.report.conversations.reading import ConversationFilters, read_conversations

        if limit is not None and limit < 1:
            raise InputError("The limit must be at least 1.")
        cell = {
            "study": self.study,
            "model": model,
            "dataset": dataset,
            "elicitation": elicitation,
            "condition": condition,
        }
        outcome_flags = {"gave_up": gave_up, "mended": mended, "fallback": fallback}
        outcomes = [outcome for outcome, is_required in outcome_flags.items() if is_required]
        filters = ConversationFilters(**cell, problem_id=problem_id, text=text, outcomes=outcomes, limit=limit)
        with published.read_latest_results(self._workspace) as connection:
            require_cell(connection, cell)
            return list(read_conversations(connection, filters))

    def figure(self, name: str, *, model: Names = None, dataset: Names = None) -> "Figure":
        """Return one of the report's figures as a plotly figure, with a panel for each dataset.

        It is of this view's study, or else of the study that was run last.

        Args:
            name: The figure's name, such as `profile` or `paper_figure_1`. An unknown name gets a list of the others.
            model: Show only this model, or these models.
            dataset: Show only this dataset, or these datasets.

        Raises:
            InputError: If the study has no such figure, model or dataset.

        Example:
            results.figure("profile", dataset="mmlu-pro").update_layout(font_family="Times").show()
        """
        from alphalaw.report.export.figures import select_figures
        from alphalaw.report.export.notebook import build_plotly_figure
        from alphalaw.report.export.notes import write_warning
        from alphalaw.report.export.panels import build_grid
        from alphalaw.report.export.scope import choose_scope, choose_study

        with published.open_results(self._workspace) as connection:
            data = choose_study(connection, self.study)
            scope = choose_scope([data], _as_list(model), _as_list(dataset))
            (figure,) = select_figures(data, scope, [name])
            return build_plotly_figure(build_grid(figure), write_warning(data, scope))

    def export(
        self,
        *names: str,
        format: str | None = None,
        output: str | Path | None = None,
        query: str | None = None,
        model: Names = None,
        dataset: Names = None,
    ) -> list[Path]:
        """Write tables or figures, and return the files. A table with no rows gets a warning instead of a file.

        Args:
            *names: The tables or figures to write. `headline` means the report's main tables, and `paper` means the
                α-law paper's tables and figures. By default, everything that suits the format is written.
            format: csv, parquet, latex, markdown, svg or pdf. By default it follows from `output`. For a folder it is
                csv, or latex for `paper`.
            output: A folder, or a file such as table.tex. By default it is the folder export/ in the workspace.
            query: SQL whose result is written instead of any tables.
            model: Export only this model, or these models.
            dataset: Export only this dataset, or these datasets.

        Raises:
            InputError: If a name or the format is unknown, or a single file cannot hold what was asked for.

        Example:
            results.export("headline_ranking", output="ranking.tex")
        """
        from alphalaw.report.export.request import ExportRequest, export

        request = ExportRequest(
            study=self.study,
            names=names,
            query=query,
            models=_as_list(model),
            datasets=_as_list(dataset),
            output=output or self._workspace.exports,
            format=format,
        )
        # Unlike `_connect`, `open_results` rebuilds tables that an older alphalaw made, and shows every study.
        with show_activity("Exporting"), published.open_results(self._workspace) as connection, _explain_sql_errors():
            files = export(connection, request)
            studies = study_names(connection) if self.study is None else [self.study]

        # `delete` needs to know which studies each file is of.
        note_exports(self._workspace, files, studies)
        # Figures and headline tables show only the first of these studies, so they are recorded under that one alone.
        note_exports(self._workspace, filter(request.is_of_one_study, files), studies[:1])
        return files

    def __repr__(self) -> str:
        return self.summary(width=100)

    def _repr_html_(self) -> str:
        from alphalaw.report.summary import summary_html

        return summary_html(self._workspace, self.study)

    def _can_reuse_report(self) -> bool:
        """Return whether the workspace's report exists, and is either up to date or impossible to write again."""
        report = self._workspace.report
        if not report.exists():
            return False
        if not os.access(self.workspace, os.W_OK):
            return True
        # Opening the results rebuilds any tables that an earlier version made, which leaves its report out of date.
        with published.open_results(self._workspace):
            return report.stat().st_mtime >= self._workspace.results.stat().st_mtime

    @contextmanager
    def _connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Yield a connection on which only this view's rows can be seen."""
        with published.read_latest_results(self._workspace) as connection, _explain_sql_errors():
            if self.study is not None:
                narrow_to_study(connection, self.study)
            yield connection


def _as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@contextmanager
def _explain_sql_errors() -> Iterator[None]:
    """Turn DuckDB's errors into `InputError`, since the SQL is the user's."""
    try:
        yield
    except duckdb.Error as error:
        raise InputError(str(error)) from None
