"""A table as the report shows it. The page, the summaries and the exports each lay it out in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar
from urllib.parse import quote

from alphalaw.report.blocks.columns import Column
from alphalaw.report.naming import GROUP_COLUMNS, is_named_in_group
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import Row, by_group
from alphalaw.report.table_formats.text import as_csv
from alphalaw.store.ledger.studies import Cell

HEADLINE = "headline"
"""A table whose name starts with this is ready for a paper. `export` and the summaries offer only such tables."""
IDENTIFYING_COLUMNS = (*Cell._fields, "team", "model_a", "model_b", "level", "variant", "challenge")
"""The columns that say what a row is about. A CSV file starts with those that its rows have."""


@dataclass(frozen=True)
class ShownTable:
    """A table whose rows each start with their subject, and stand under a heading for each group.

    A subject is whom the row is about, usually a model. A group is, for example, a dataset.
    """

    kind: ClassVar[str] = "table"

    name: str
    """Its name in `export`, and the name of its CSV file."""
    caption: str
    """The text that goes with it."""
    rows: Sequence[Row]
    """Its rows."""
    columns: Sequence[Column]
    """The columns that follow the subject. Those that are empty in every row are not shown."""
    subject_title: str = "Model"
    """The heading of the first column."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to show."""
        return not any(column.is_known_in(self.rows) for column in self.columns)

    @property
    def is_headline(self) -> bool:
        """Whether it is one of the tables that are ready for a paper."""
        return self.name.startswith(HEADLINE)

    @cached_property
    def shown_rows(self) -> list[Row]:
        """The rows, reordered so that those of one group are together. Each also gets a column `subject`."""
        rows = chain.from_iterable(by_group(self.rows).values())
        return [row.with_entries(subject=Entry(row.subject)) for row in rows]

    @cached_property
    def shown_columns(self) -> list[Column]:
        """The subject's column and the others, without those that are empty."""
        columns = [Column("subject", self.subject_title), *self.columns]
        return [column for column in columns if column.is_known_in(self.shown_rows)]

    @property
    def titles(self) -> list[str]:
        """The heading of each shown column."""
        return [column.title for column in self.shown_columns]

    @property
    def group_headings(self) -> list[str]:
        """For each shown row, the heading that it stands under."""
        return [row.group for row in self.shown_rows]

    def body_text(self) -> list[list[str]]:
        """Return the text of each shown row, column by column."""
        return [[column.text(row) for column in self.shown_columns] for row in self.shown_rows]

    def flat_text(self) -> list[list[str]]:
        """Return the titles and then the rows, for formats that have no headings. Any groups become a first column."""
        lines = [self.titles, *self.body_text()]
        if not any(self.group_headings):
            return lines
        first_column = [self._title_groups(), *self.group_headings]
        return [[first, *line] for first, line in zip(first_column, lines, strict=True)]

    def _title_groups(self) -> str:
        """Return the title of the column that holds the group headings, such as `Dataset · condition`."""
        columns = []
        for column in ("model", *GROUP_COLUMNS):
            # What the first column already shows is not named again.
            is_subject = column == self.subject_title.lower()
            if not is_subject and all(is_named_in_group(row, column) for row in self.rows):
                columns.append(column)
        return " · ".join(columns).capitalize() or "Group"

    def numbers(self) -> tuple[list[str], list[list[Any]]]:
        """Return column names and rows in which each estimate, interval end and count is a number of its own."""
        records = []
        for row in self.rows:
            record = {name: row.value(name) for name in IDENTIFYING_COLUMNS}
            for column in self.columns:
                record |= column.numbers(row)
            records.append(record)
        names = [name for name in records[0] if any(record[name] is not None for record in records)]
        return names, [[record[name] for name in names] for record in records]

    @property
    def csv_address(self) -> str:
        """A `data:` URL that holds the numbers as CSV, for the page's download link."""
        return "data:text/csv;charset=utf-8," + quote(as_csv(*self.numbers()), safe=",")
