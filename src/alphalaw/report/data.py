"""Read one study's published tables as typed rows. Every section starts from a `ReportData`.

A card is one cell's row of the scorecard, the table of main results. A condition's `role` says what it is for, such as
`baseline` (the paper's plain condition) or `placebo`.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.analysis.transcripts.exchanges import StudyKind, transcript_studies
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.rounds import BeliefRoundRow, RoundRow, TeamRoundRow
from alphalaw.report.rows.row import CellRowT, RowT, group_by
from alphalaw.report.rows.study import ConditionRow, ProgressRow, QualityRow, StudyRow
from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import fetch_rows, table_names

UNNAMED_MODEL = "The logged model"
"""What the report calls the model of a log that names none."""
ERROR_COLUMNS = {"progress": "cause", "omissions": "why"}
"""For each table or query, the column that holds an error's text."""


class ReportData:
    """One study's results. Each table is read once, when it is first needed.

    Args:
        connection: An open connection to the published results.
        study: The study's name.
        quotes_text: Whether the report may show the study's templates, and errors, which can quote a prompt or a
            reply. It is False for a page that is written without conversations.
    """

    def __init__(self, connection: DuckDBPyConnection, study: str, *, quotes_text: bool = True) -> None:
        self.connection = connection
        self.study = study
        self.quotes_text = quotes_text
        self._table_names = table_names(connection)
        self._sql_rows: dict[str, list[dict[str, Any]]] = {}
        self._typed_rows: dict[tuple[type, str], list[Any]] = {}
        self._rows_by_cell: dict[type, dict[Cell, list[Any]]] = {}

    # Reading tables

    def read(self, row_type: type[RowT], source: str | None = None) -> Sequence[RowT]:
        """Return the study's rows of a table or a query, in the order in which the analysis made them.

        Args:
            row_type: The class to build the rows as.
            source: The name of a table, or of a query in sql/. By default it is the class's `SOURCE`.
        """
        source = source or row_type.SOURCE
        if (row_type, source) not in self._typed_rows:
            self._typed_rows[row_type, source] = [row_type.read(columns) for columns in self._fetch(source)]
        return self._typed_rows[row_type, source]

    def read_cell(self, row_type: type[CellRowT], cell: Cell) -> Sequence[CellRowT]:
        """Return one cell's rows of a table."""
        if row_type not in self._rows_by_cell:
            self._rows_by_cell[row_type] = group_by(self.read(row_type), lambda row: row.cell)
        return self._rows_by_cell[row_type].get(cell, [])

    def read_baseline(self, row_type: type[CellRowT]) -> list[CellRowT]:
        """Return a table's rows for the paper's plain condition."""
        return [row for row in self.read(row_type) if self.design_of(row.condition).role == "baseline"]

    def _fetch(self, source: str) -> list[dict[str, Any]]:
        if source not in self._sql_rows:
            is_table = source in self._table_names
            sql = f"from {source} where study = $study order by rowid" if is_table else query(source)
            rows = fetch_rows(self.connection, sql, {"study": self.study})
            if not self.quotes_text and source in ERROR_COLUMNS:
                rows = [row | {ERROR_COLUMNS[source]: None} for row in rows]
            self._sql_rows[source] = rows
        return self._sql_rows[source]

    # The study's design

    @property
    def about(self) -> StudyRow:
        """The study's row of the table `studies`."""
        return self.read(StudyRow)[0]

    @cached_property
    def transcript_kind(self) -> StudyKind | None:
        """`scan` or `replay` for a study of the user's own transcripts, and otherwise None."""
        return transcript_studies(self.connection).get(self.study)

    @cached_property
    def is_log(self) -> bool:
        """Whether the study was imported from another program's log."""
        return "imported" in self.distinct("elicitation")

    @cached_property
    def has_profile_design(self) -> bool:
        """Whether any condition beyond the paper's baseline tells the model how reliable its source is."""
        # This table has rows only for cells that state several reliabilities.
        conditions = {columns["condition"] for columns in self._fetch("reliability_curve")}
        return any(self.design_of(condition).role != "baseline" for condition in conditions)

    def distinct(self, column: str) -> list[str]:
        """Return the study's values of `model`, `dataset`, `elicitation` or `condition`."""
        return list(dict.fromkeys(row.value(column) for row in self.read(QualityRow)))

    def design_of(self, condition: str) -> ConditionRow:
        """Return the design of the condition with this name."""
        return next(row for row in self.read(ConditionRow) if row.condition == condition)

    def has_cuts(self, condition: str) -> bool:
        """Return whether a condition's steps are cuts of the model's reasoning, and not rounds of feedback."""
        return "cuts" in (self.design_of(condition).varies or ())

    def is_in_team(self, cell: Cell) -> bool:
        """Return whether the cell's model answers in a team, in a debate or in its control without peers."""
        return bool(self.team_rounds(cell))

    def is_in_debate(self, cell: Cell) -> bool:
        """Return whether the cell's model sees the answers of real teammates. A scripted crowd is not a debate."""
        return any(not row.is_reflection for row in self.team_rounds(cell))

    def team_rounds(self, cell: Cell) -> list[TeamRoundRow]:
        """Return the rounds of each team that the cell's model is in, in order."""
        rounds = [row for row in self.read(TeamRoundRow) if cell.model in row.models]
        shared_columns = ("dataset", "elicitation", "condition")
        return [row for row in rounds if all(row.value(name) == getattr(cell, name) for name in shared_columns)]

    # Which cells have results

    def scorecard(self, cell: Cell) -> ScorecardRow:
        """Return the cell's row of the scorecard."""
        return self.read_cell(ScorecardRow, cell)[0]

    @cached_property
    def scored_cards(self) -> list[ScorecardRow]:
        """The scorecard's rows for the cells that have usable revisions, are not excluded and have no cuts."""
        return [card for card in self.read(ScorecardRow) if card.is_scored and not self.has_cuts(card.condition)]

    @cached_property
    def cards_with_results(self) -> list[ScorecardRow]:
        """The scored rows, and those of a log's cells that have so many unread turns that only bounds are known."""
        return [card for card in self.read(ScorecardRow) if self._has_results(card)]

    def _has_results(self, card: ScorecardRow) -> bool:
        """Return whether the cell is scored, has accuracies or, with no answer key, has a rate of changed answers."""
        if card.is_scored or self.has_accuracies(card.cell):
            return True
        rounds = self.read_cell(BeliefRoundRow, card.cell)
        return any(not row.has_key and row.change_rate.value is not None for row in rounds)

    def has_accuracies(self, cell: Cell) -> bool:
        """Return whether the cell's accuracy is known in at least two rounds."""
        return sum(row.accuracy.value is not None for row in self.read_cell(RoundRow, cell)) > 1

    @cached_property
    def main_cards(self) -> list[ScorecardRow]:
        """The scorecard's rows that diagnoses come from, with the nearest to Bayes' rule first.

        A run has one such row for each model, dataset and elicitation. Nothing says which of a log's conditions is the
        main
        one, so each of them counts, except a placebo.
        """
        cards = []
        for card in self.scored_cards:
            if card.is_main or (self.is_log and self.design_of(card.condition).role != "placebo"):
                cards.append(card)
        return sorted(cards, key=lambda card: (card.rank is None, card.distance.value or 0))

    # Models

    @cached_property
    def ranked_models(self) -> list[str]:
        """Every model of the study in the order of the ranking, with those that have no result last."""
        models = [card.model for card in self.main_cards]
        models += [row.model for row in self.read(QualityRow)]
        models += [row.model for row in self.read(ProgressRow)]
        return list(dict.fromkeys(models))

    def model_name(self, model: str) -> str:
        """Return what the report calls a model: the last part of its path, if that tells all the models apart."""
        # A log that names no model is stored under this name.
        if model == "imported":
            return UNNAMED_MODEL
        return self._short_names.get(model, model)

    @cached_property
    def _short_names(self) -> dict[str, str]:
        short_names = {model: model.rstrip("/").rpartition("/")[2] for model in self.ranked_models}
        are_distinct = len(set(short_names.values())) == len(short_names)
        return short_names if are_distinct else {}
