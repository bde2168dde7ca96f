"""The base class of the reviews in `doubtful_columns`, `answer_column` and `score_columns`.

A *review* here checks that a column's values fit the field that it was matched to. An `Entry` is one turn of the log,
with its values by field.
"""

from alphalaw.logs import fields
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.entries import Entry, group_conversations
from alphalaw.tabular.columns import join_names

MANY_CONVERSATIONS = 10
"""A pattern that holds in at least this many conversations is not taken for chance."""


class ColumnReview:
    """The entries under review. A review corrects their fields in place, and says in `notes` what it changed."""

    def __init__(self, entries: list[Entry], options: ReadOptions, notes: list[str]) -> None:
        self.entries = entries
        self.options = options
        self.notes = notes
        self.revised = [turns for turns in group_conversations(entries) if len(turns) > 1]
        """The turns of each conversation that has more than one."""

    def has(self, *any_of: str) -> bool:
        """Return whether the log has a column for any of these fields."""
        return any(entry.has(*any_of) for entry in self.entries)

    def column_names(self, *of_fields: str) -> str:
        """Return the names of these fields' columns, for a message."""
        names = (
            entry.row_values[field].column_name for field in of_fields for entry in self.entries if entry.has(field)
        )
        return join_names(dict.fromkeys(names))

    def drop(self, *dropped: str) -> None:
        """Stop reading these fields."""
        for entry in self.entries:
            for field in dropped:
                entry.row_values.pop(field, None)

    def rename(self, field: str, new_field: str) -> None:
        """Read a field's column as another field."""
        for entry in self.entries:
            if entry.has(field):
                entry.row_values[new_field] = entry.row_values.pop(field)

    def never_changes(self, field: str) -> bool:
        """Return whether a field keeps its value from round to round within each conversation.

        It is False unless some conversation with several turns gives the field in its first turn.
        """
        if not any(turns[0].text(field) for turns in self.revised):
            return False
        return all(len({turn.text(field) for turn in turns} - {""}) <= 1 for turns in self.revised)

    def has_beliefs_without_feedback(self) -> bool:
        """Return whether each row has a prior and a posterior, and no answer, score, peer or outcome with them."""
        if self.has(*fields.ANSWERS, "agent", "team", "is_correct", "event_outcome") or not self.revised:
            return False
        # Two columns are a prior and a posterior, unless the user listed them as rounds: `posterior=first,second`.
        is_series = any("," in self.options.columns.get(field, "") for field in fields.POSTERIORS)
        columns = {turn.belief("posterior")[1].column for turn in self.revised[0]}
        return len(columns) == 2 and not is_series
