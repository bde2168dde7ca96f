"""The base class of every row that the report shows.

`data.ReportData` reads rows from the results, `naming.name_rows` labels them, and a section may add entries to them.
Python code reads a subclass's typed fields. Blocks, whose columns are named in YAML, use `Row.entry` and `Row.value`.

A block is one table or figure of a section.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from alphalaw.report.rows.entries import Entry, Selection
from alphalaw.report.styles import Style
from alphalaw.store.ledger.studies import Cell

Item = TypeVar("Item")
GroupKey = TypeVar("GroupKey", bound=Hashable)


@dataclass(frozen=True)
class Badge:
    """A diagnosis, as a chart shows it under a model's name."""

    code: str
    """A key of `DIAGNOSES`, or `none`. The page uses it as a CSS class."""
    label: str
    """The words on the badge."""


@dataclass(frozen=True)
class Annotation:
    """Text that a plot writes in place of a mark."""

    text: str
    """What is written."""
    tooltip: str
    """What appears when the reader points at it."""
    address: str
    """The conversations that a click on it opens."""


@dataclass(frozen=True, kw_only=True)
class Row:
    """One row of a table, or one mark of a figure."""

    SOURCE: ClassVar[str]
    """In a subclass, the table or the query in sql/ that its rows come from."""

    columns: Mapping[str, Any] = field(repr=False)
    """All of its columns, as SQL gave them."""
    added_entries: Mapping[str, Entry] = field(default_factory=dict)
    """The columns that a section has added for its blocks to show."""
    subject: str = ""
    """Whom it is about: a model, a pair of models or a team."""
    group: str = ""
    """The dataset, elicitation or condition, where one is needed to tell rows apart. It becomes a heading."""
    label: str = ""
    """The subject and the group together, such as `gpt-5.2 (mmlu-pro)`. Sentences call the row by this."""
    position: int = 0
    """The subject's place among the study's models, from 0. It orders the rows and picks their colour."""
    style: Style | None = None
    """How its mark looks in a figure."""
    selection: Selection = field(default_factory=Selection)
    """The conversations that its numbers link to."""
    detail: str = ""
    """A line under the label in its tooltip."""
    badges: Sequence[Badge] = ()
    """The diagnoses that a chart shows under the subject."""
    remark: str = ""
    """Small print that a chart shows under the subject."""
    annotation: Annotation | None = None
    """The text that a plot writes at the row's point, if the row's style has the shape `text`."""

    @classmethod
    def read(cls, columns: Mapping[str, Any]) -> Self:
        """Build a row from a row of SQL, filling each field of the subclass from the column of the same name."""
        values = {}
        for name, field_type in cls._column_fields().items():
            is_entry = isinstance(field_type, type) and issubclass(field_type, Entry)
            values[name] = field_type.read(columns, name) if is_entry else columns[name]
        # A query whose rows are not about one model names their subject in a column `who`.
        return cls(columns=columns, subject=columns.get("who", ""), **values)

    @classmethod
    @cache
    def _column_fields(cls) -> dict[str, Any]:
        """Return the name and the type of each field that the subclass adds to `Row`."""
        base_names = {base_field.name for base_field in fields(Row)}
        return {column.name: column.type for column in fields(cls) if column.name not in base_names}

    def entry(self, name: str) -> Entry:
        """Return what the row holds in a column. The entry is empty if there is no such column."""
        if name in self.added_entries:
            return self.added_entries[name]
        if name in self._column_fields():
            content = getattr(self, name)
            return content if isinstance(content, Entry) else Entry(content)
        return Entry.read(self.columns, name)

    def value(self, name: str) -> Any:
        """Return the value in a column, without its interval. It is None if there is no such column."""
        if name in self.added_entries or name in self._column_fields():
            return self.entry(name).value
        return self.columns.get(name)

    def with_entries(self, **entries: Entry) -> Self:
        """Return a copy of the row that also has these columns."""
        return replace(self, added_entries={**self.added_entries, **entries})

    def with_tags(self, *tags: str) -> Self:
        """Return a copy of the row whose numbers link to the conversations with these tags.

        A tag is a fact about one round of a conversation, such as `round 1` or `changed`.
        """
        return replace(self, selection=replace(self.selection, tags=tags))


@dataclass(frozen=True, kw_only=True)
class CellRow(Row):
    """A row that belongs to one cell."""

    study: str
    """The study's name."""
    model: str
    """The model, as the study names it."""
    dataset: str
    """The dataset's name."""
    elicitation: str
    """`stated`, `logprobs`, `answer` or, in a log, `imported`."""
    condition: str
    """The condition's name."""

    @property
    def cell(self) -> Cell:
        """The cell that it belongs to."""
        return Cell._make((self.study, self.model, self.dataset, self.elicitation, self.condition))


RowT = TypeVar("RowT", bound=Row)
CellRowT = TypeVar("CellRowT", bound=CellRow)


def group_by(items: Iterable[Item], key: Callable[[Item], GroupKey]) -> dict[GroupKey, list[Item]]:
    """Return the items for each value of `key`. Groups and their items keep the order in which they came."""
    groups: dict[GroupKey, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_label(rows: Iterable[RowT]) -> dict[str, list[RowT]]:
    """Return the rows for each label. That is usually the rows of each cell."""
    return group_by(rows, lambda row: row.label)


def by_group(rows: Iterable[RowT]) -> dict[str, list[RowT]]:
    """Return the rows that stand under each heading."""
    return group_by(rows, lambda row: row.group)
