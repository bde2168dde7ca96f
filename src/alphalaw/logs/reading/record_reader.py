"""Reading what turns and revisions have in common: confidences, a reliability and a cost.

`turn_reader` and `revision_reader` build on this. A reader is made for a whole file, because only all of a column
shows whether its numbers are fractions or percentages.
"""

from collections.abc import Sequence

from alphalaw.logs import values
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.entries import Entry
from alphalaw.logs.reading.vectors import (
    shared_value,
)
from alphalaw.logs.records import LogRecord


class RecordReader:
    """Fills in the records of one file from its entries. An entry holds a turn's or a revision's values by field."""

    has_row_for_each_option = False

    def __init__(self, entries: Sequence[Entry], options: ReadOptions) -> None:
        self.options = options
        self.confidence_scale = 1 if self.has_row_for_each_option else confidence_scale(entries)
        reliabilities = [(entry.get("reliability"), "") for entry in entries if entry.has("reliability")]
        self.reliability_scale = values.find_scale(reliabilities)

    def read(self, record: LogRecord, entries: Sequence[Entry]) -> LogRecord | None:
        """Fill in a record that has only its id. Returns None for one that is to be left out."""
        if entries[0].has("reliability"):
            record.reliability = values.read_probability(shared_value(entries, "reliability"), self.reliability_scale)
        if entries[0].has("cost_usd"):
            record.cost_usd = values.read_dollars(shared_value(entries, "cost_usd"))
        return record

    def read_confidence(self, entry: Entry, name: str) -> float | None:
        """Return the single probability in the field `name`, or else the one that `{name}_logprobs` gives."""
        field, row_value = entry.belief(name)
        if field.endswith("logprobs") and not row_value.is_missing:
            return values.probability_from_logprob(row_value)
        return values.read_probability(row_value, self.confidence_scale)


def confidence_scale(entries: Sequence[Entry]) -> int:
    """Return 100 if these entries give their single probabilities as percentages, and otherwise 1."""
    return values.find_scale(single_probabilities(entries), are_forecasts=entries[0].has("event_outcome"))


def single_probabilities(entries: Sequence[Entry]) -> list[tuple[values.RowValue, str]]:
    """Return each prior, posterior or confidence that is one number and not a list, with its field."""
    probabilities = []
    for entry in entries:
        for name in filter(entry.has, ("prior", "posterior", "confidence")):
            field, row_value = entry.belief(name)
            if field == name and not row_value.is_collection:
                probabilities.append((row_value, field))
    return probabilities
