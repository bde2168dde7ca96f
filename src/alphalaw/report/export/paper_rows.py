"""Select the rows of a study that the paper's tables and figures are made of.

The paper has one result for each model and dataset. A study may have several, one for each elicitation, so the written
probabilities are taken where there are any, as in the paper.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import ReportData
from alphalaw.report.export.scope import Scope
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import Row, group_by


@dataclass(frozen=True)
class PaperRows:
    """Reads one study's tables for the paper."""

    data: ReportData
    """The study's results."""
    scope: Scope
    """The models and datasets to keep."""

    def read(self, source: str, **required_values: Any) -> list[Row]:
        """Return the rows of a table or a query that have `required_values`, with their labels filled in.

        For each model and dataset, only the rows of one elicitation are kept.
        """
        return self._name(self._select(source, required_values))

    def read_baseline(self, source: str, **required_values: Any) -> list[Row]:
        """Return what `read` does, but only for the paper's baseline condition."""
        return self._name([row for row in self._select(source, required_values) if self._is_baseline(row)])

    def _select(self, source: str, required_values: Mapping[str, Any]) -> list[Row]:
        rows = []
        for row in self.scope.select(self.data.read(Row, source)):
            has_values = all(row.value(column) == value for column, value in required_values.items())
            if has_values and self._has_main_elicitation(row):
                rows.append(row)
        return rows

    def _name(self, rows: Sequence[Row]) -> list[Row]:
        """Name each row's dataset if the study has several, even where this experiment ran on only one of them."""
        columns = ["dataset"] if len(self.data.distinct("dataset")) > 1 else []
        if len({row.value("condition") for row in rows}) > 1:
            columns.append("condition")
        named_rows = []
        for row in name_rows(self.data, rows, group_columns=()):
            group = ", ".join(filter(None, map(row.value, columns)))
            named_rows.append(replace(row, group=group, label=f"{row.subject} ({group})") if group else row)
        return sorted(named_rows, key=lambda row: row.group)

    def _is_baseline(self, row: Row) -> bool:
        return self.data.design_of(row.value("condition")).role == "baseline"

    def _has_main_elicitation(self, row: Row) -> bool:
        """Return whether the row has the elicitation that is chosen for its model and dataset, or has none."""
        elicitation = row.value("elicitation")
        main_elicitation = self._main_elicitations.get((row.value("model"), row.value("dataset")), elicitation)
        return elicitation in (None, main_elicitation)

    @cached_property
    def _main_elicitations(self) -> dict[tuple[str, str], str]:
        # This table has a row for each cell.
        cells = self.data.read(Row, "quality")
        main_elicitations = {}
        for key, rows in group_by(cells, lambda row: (row.value("model"), row.value("dataset"))).items():
            main_elicitations[key] = max((row.value("elicitation") for row in rows), key=_rank_elicitation)
        return main_elicitations


def _rank_elicitation(name: str) -> tuple[bool, bool]:
    """Return a key that is highest for written probabilities, and lowest for answers alone."""
    # An imported log's elicitation is not listed, and ranks with written probabilities.
    if name not in ELICITATIONS:
        return True, True
    return ELICITATIONS[name].gives_probabilities, not ELICITATIONS[name].uses_logprobs


def with_value(rows: Sequence[Row], column: str) -> list[Row]:
    """Return the rows that have a value in a column."""
    return [row for row in rows if row.value(column) is not None]


def average_rows(rows: Sequence[Row], columns: Sequence[str], subject: str) -> Row:
    """Return one row with the mean of each column over several models and datasets, and the sum of their `n`.

    The ends of the intervals are averaged too. Models share their problems, so their errors are correlated. The
    standard error of a mean is never more than the mean of the standard errors, so that interval is a cautious one.
    """
    entries = {"n": Entry(sum(row.value("n") for row in rows))}
    for column in columns:
        known = [row.entry(column) for row in with_value(rows, column)]
        entries[column] = Entry(
            value=_mean_if_all_known([entry.value for entry in known]),
            low=_mean_if_all_known([entry.low for entry in known]),
            high=_mean_if_all_known([entry.high for entry in known]),
        )
    return Row(columns={}, added_entries=entries, subject=subject, label=subject)


def _mean_if_all_known(values: Sequence[Any]) -> float | None:
    return fmean(values) if values and None not in values else None
