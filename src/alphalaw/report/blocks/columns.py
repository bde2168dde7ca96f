"""How one column of the results is shown in tables, figures and tooltips. columns.yaml has the settings.

A number on the page links to the conversations behind it. The link selects them by tags, which are facts about one
round of a conversation, such as `right` or `changed`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any

from ruamel.yaml import YAML

from alphalaw.report.formats import FORMATS_BY_NAME, PLAIN, Format
from alphalaw.report.links import link_to_conversations
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import Row
from alphalaw.report.styles import Shape

AXIS_DEFAULTS: dict[str, dict[str, Any]] = {
    "share": {"ticks": {0: "0%", 0.5: "50%", 1: "100%"}},
    "points": {"dashed_line": 0, "axis_covers": [-0.05, 0.05]},
}
"""The settings that a column gets from its format, unless it has its own."""
TITLE_WORDS = {
    "alpha": "α",
    "anova": "ANOVA",
    "bayes": "Bayes",
    "delta": "Δ",
    "ece": "ECE",
    "f": "F",
    "is": "",
    "k": "K",
    "kl": "KL",
    "r2": "R²",
    "sd": "SD",
    "tau": "τ",
}
"""How these words of a column's SQL name are written in a title that is made from that name."""


@dataclass(frozen=True)
class Reference:
    """Another column that is drawn beside a column for comparison, such as what Bayes' rule would score."""

    label: str
    """Its name in the legend."""
    shape: Shape
    """Its mark in a chart. A plot draws it as a dashed line."""
    tooltip: str | None = None
    """What a tooltip calls its value, where the label names a line and not a number. An empty text leaves it out."""


@dataclass(frozen=True)
class Link:
    """A piece of text that opens some conversations."""

    text: str
    """What the reader sees."""
    address: str
    """Where it leads. It is empty if no filter selects exactly the conversations that the text counts."""


@dataclass(frozen=True)
class Column:
    """How one column is shown. Its fields are the settings that columns.yaml may give."""

    name: str
    """The column of the row that it shows."""
    title: str
    """Its heading in a table, and the title of its axis."""
    format: Format = PLAIN
    """How its values are written."""
    hint: str = ""
    """Small print under its title in a chart, such as its unit."""
    meaning: str = ""
    """Its definition, which the page lists under a chart."""
    dashed_line: float | None = None
    """The value at which a dashed line crosses its axis, such as Bayes' value."""
    dashed_label: str = "no difference"
    """What that line stands for, in a tooltip and in the legend of an exported figure."""
    band_label: str = "margin that a finding must clear"
    """What the shaded range behind its marks stands for, in the legend of an exported figure."""
    axis_covers: Sequence[float] = ()
    """Values that its axis must reach, whatever the data."""
    ticks: Mapping[float, str] | None = None
    """The values at which its axis has ticks, each with its label. By default plotly chooses them."""
    is_whole_number: bool = False
    """Whether a plot's x axis should have a tick at each of its values."""
    references: Mapping[str, Reference] = field(default_factory=dict)
    """The columns that are drawn beside it, by their names."""
    total_tags: Sequence[str] = ("usable",)
    """The tags that a conversation must have to be included in the column's value.

    For a rate, they select its total.
    """
    count_tags: Sequence[str] = ()
    """For a rate, the further tags that select its count, which is the 2 in `2 of 12`."""

    def entry(self, row: Row) -> Entry:
        """Return what a row holds in this column."""
        return row.entry(self.name)

    def is_known_in(self, rows: Sequence[Row]) -> bool:
        """Return whether any of the rows has a value or a bound in this column."""
        return any(self.entry(row).is_known for row in rows)

    def text(self, row: Row) -> str:
        """Return all that a table shows for a row, such as `17% [5%, 45%], 2 of 12`."""
        entry = self.entry(row)
        return ", ".join(filter(None, [self.format.with_interval(entry), entry.fraction]))

    def address(self, row: Row) -> str:
        """Return the address of the conversations behind a row's value.

        For a rate such as `2 of 12`, it opens the 2.
        """
        entry = self.entry(row)
        count_tags = self._count_tags_of(entry)
        expected_count = entry.count if count_tags else entry.total
        tags = [*self.total_tags, *count_tags]
        return link_to_conversations(row, tags, selection=entry.selection, expected_count=expected_count)

    def fraction_links(self, row: Row) -> list[Link]:
        """Return a link for a rate's count and one for its total. An entry that is not a rate gets no links."""
        entry = self.entry(row)
        if entry.fraction_parts is None:
            return []
        count_text, total_text = entry.fraction_parts
        # Without tags of its own, the count would open all the conversations of the total.
        count_address = self.address(row) if self._count_tags_of(entry) else ""
        total_address = link_to_conversations(
            row, self.total_tags, selection=entry.selection, expected_count=entry.total
        )
        return [Link(count_text, count_address), Link(total_text, total_address)]

    def _count_tags_of(self, entry: Entry) -> Sequence[str]:
        """Return the tags that select what a rate counts. An entry's own tags take the place of the column's."""
        if entry.selection and entry.selection.count_tags is not None:
            return entry.selection.count_tags
        return self.count_tags

    def numbers(self, row: Row) -> dict[str, Any]:
        """Return a row's value, interval and counts, each under its own name, for a CSV file."""
        entry = self.entry(row)
        return {
            self.name: entry.value,
            f"{self.name}_low": entry.low,
            f"{self.name}_high": entry.high,
            f"{self.name}_count": entry.count,
            f"{self.name}_total": entry.total,
        }

    def tooltip_lines(self, row: Row) -> list[str]:
        """Return the lines that describe a row's mark: its estimate, its size and what it is compared with."""
        entry = self.entry(row)
        lines = [f"{self.title}: {self.format.with_interval(entry)}"]

        n_problems = row.value("n") if entry.n is None else entry.n
        if entry.fraction:
            lines.append(entry.fraction)
        elif n_problems is not None:
            lines.append(f"n = {n_problems:,}")

        for name, reference in self.references.items():
            label = reference.label if reference.tooltip is None else reference.tooltip
            if label and row.value(name) is not None:
                lines.append(f"{label}: {self.format.write(row.value(name))}")
        if self.dashed_line is not None and not self.references:
            lines.append(f"{self.dashed_label}: {self.format.write(self.dashed_line)}")
        return lines


@cache
def get_column(key: str) -> Column:
    """Return the column that columns.yaml lists under `key`. One that is not listed is shown plainly."""
    settings = dict(_load_column_settings().get(key, {}))
    format_name = settings.pop("format", "plain")
    column_format = replace(FORMATS_BY_NAME[format_name], words=settings.pop("words", {}))
    references = {name: Reference(**reference) for name, reference in settings.pop("references", {}).items()}
    # The settings in columns.yaml override these.
    defaults: dict[str, Any] = {"name": key, "title": _title_from_name(key)} | AXIS_DEFAULTS.get(format_name, {})
    return Column(**(defaults | settings), format=column_format, references=references)


@cache
def _load_column_settings() -> dict[str, dict[str, Any]]:
    text = (files("alphalaw.report.blocks") / "columns.yaml").read_text(encoding="utf-8")
    return dict(YAML(typ="safe").load(text))


def _title_from_name(name: str) -> str:
    """Return a title such as `Mean KL` for `mean_kl`. A first word of one letter is a symbol, and keeps its case."""
    title = " ".join(TITLE_WORDS.get(word, word) for word in name.split("_")).strip()
    starts_with_symbol = len(title.split()[0]) == 1
    return title if starts_with_symbol else title[0].upper() + title[1:]
