"""Filling in the record of a revision: a prior, what the model was told, and a posterior.

`logs.read` uses this for a log whose rows give all three. Each may be a *vector*, with a number for each option.
`Entry.belief(name)` returns the field that gives one, such as `prior` or `prior_logprobs`, and then its value.
"""

from collections.abc import Sequence

from alphalaw.logs import values
from alphalaw.logs.fields import VERDICTS
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.entries import Entry
from alphalaw.logs.reading.record_reader import RecordReader
from alphalaw.logs.reading.vectors import (
    VECTORS,
    Vector,
    count_options,
    find_candidate,
    listed_vectors,
    shared_value,
    vectors_by_option,
)
from alphalaw.logs.records import OWN_OR_OTHER, LogRecord


class RevisionReader(RecordReader):
    """Reads a prior, what the model was told, and a posterior: from one row, or from a row for each option."""

    def __init__(self, entries: Sequence[Entry], options: ReadOptions) -> None:
        beliefs = (entry.belief(name)[1] for entry in entries for name in ("prior", "posterior"))
        self.has_row_for_each_option = entries[0].has("option") and not any(
            row_value.is_collection for row_value in beliefs
        )
        if not entries[0].has("problem_id") and (self.has_row_for_each_option or entries[0].has("agent", "team")):
            unit = "option" if self.has_row_for_each_option else "agent"
            raise entries[0].row.error(f"a log with a row for each {unit} needs --column problem_id=NAME")
        super().__init__(entries, options)

    def read(self, record: LogRecord, entries: Sequence[Entry]) -> LogRecord | None:
        """Returns None for a revision in which the model was told nothing, as when a verifier timed out."""
        super().read(record, entries)
        if self.has_row_for_each_option:
            return self._read_vectors(record, entries, *vectors_by_option(entries))
        if any(entries[0].belief(name)[1].is_collection for name in VECTORS):
            return self._read_vectors(record, entries, *listed_vectors(entries[0], VECTORS))
        return self._read_single_confidences(record, entries[0])

    def _read_single_confidences(self, record: LogRecord, entry: Entry) -> LogRecord | None:
        """Read one confidence before and one after. Candidate 0 is the model's answer, and 1 is anything else."""
        record.candidates = OWN_OR_OTHER
        passed = values.read_truth(entry.get("verdict"))
        if passed is None:
            if all(entry.get(field).is_missing for field in ("evidence", "endorsed", "endorsed_index")):
                return None
            if all(entry.belief(name)[1].is_missing for name in VECTORS):
                # With no belief at all the options are not known, but the revision is kept, as a fallback.
                return record
            raise entry.row.error(
                "needs prior and posterior as lists, or one row per option with a column option, "
                "or a pass or fail verdict beside its single confidences"
            )
        record.prior = values.with_complement(self.read_confidence(entry, "prior"))
        record.posterior = values.with_complement(self.read_confidence(entry, "posterior"))
        is_correct = values.read_score(entry.get("is_correct"), self.options.pass_score)
        record.correct_index = None if is_correct is None else int(not is_correct)
        record.set_verdict_on(0, passed)
        return record

    def _read_vectors(
        self, record: LogRecord, entries: Sequence[Entry], names: list[str] | None, vectors: dict[str, Vector]
    ) -> LogRecord | None:
        first = entries[0]
        record.prior = vectors["prior"].read()
        record.evidence = vectors["evidence"].read()
        record.posterior = vectors["posterior"].read()
        record.is_prior_from_logprobs = vectors["prior"].is_from_logprobs
        record.is_posterior_from_logprobs = vectors["posterior"].is_from_logprobs
        longest = max(len(vector.row_values) for vector in vectors.values())
        n_options = count_options(first, [names, record.prior, record.evidence, record.posterior], longest)
        record.candidates = names or [str(index) for index in range(n_options)]

        record.endorsed_index = find_candidate(entries, names, n_options, "endorsed_index", "endorsed")
        if record.endorsed_index is None:
            passed = values.read_truth(shared_value(entries, "verdict"))
            if passed is not None:
                own_index = record.prior.index(max(record.prior)) if record.prior else None
                record.set_verdict_on(own_index, passed)
            elif record.evidence is None and first.has(*VERDICTS):
                return None
            elif record.evidence is None:
                raise first.row.error("evidence is missing or all zero")
        if record.evidence is not None and not any(record.evidence):
            raise first.row.error("evidence is missing or all zero")
        key_fields = ("correct_index", "correct_option", "is_correct")
        record.correct_index = find_candidate(entries, names, n_options, *key_fields)
        return record
