"""Filling in the record of a turn: its answer, reply, score, confidence and key.

`logs.read` uses this for a log of turns. The answer is stored as the log wrote it, and `grading/` reads it later.
"""

from collections.abc import Sequence

from alphalaw.datasets.answer_text import WORD, final_answer
from alphalaw.errors import InputError
from alphalaw.logs import values
from alphalaw.logs.fields import POSTERIORS
from alphalaw.logs.formats.inspect_logs import ACCEPTED, LEFT_OUT
from alphalaw.logs.grading.error_texts import is_provider_error
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.entries import ROW_SCORE, Entry
from alphalaw.logs.reading.record_reader import RecordReader
from alphalaw.logs.reading.vectors import (
    count_options,
    find_candidate,
    listed_vectors,
)
from alphalaw.logs.records import EVENT, LogRecord
from alphalaw.redaction import quote_for_error
from alphalaw.tabular.cells import as_text, unpack_cell

NO_KEY = ("", "n/a", "#n/a", "nan", "?", "tbd")
NO_NUMERIC_KEY = ("unknown", "none", "null", "na", "-")
"""These stand for a missing key if most keys in the file are numbers. Otherwise they may be real keys."""


class TurnReader(RecordReader):
    """Reads one answer, outcome or forecast."""

    def __init__(self, entries: Sequence[Entry], options: ReadOptions) -> None:
        super().__init__(entries, options)
        self.n_found_by_user = 0
        """The turns in which the user's pattern or function found an answer."""
        self.other_errors: list[values.RowValue] = []
        """The errors that do not look like a provider's."""
        keys = [entry.text("correct_option") for entry in entries]
        has_numeric_keys = sum(key[:1].isdigit() for key in keys) > len(keys) / 2
        self.words_for_no_key = (*NO_KEY, *NO_NUMERIC_KEY) if has_numeric_keys else NO_KEY

    def read(self, record: LogRecord, entries: Sequence[Entry]) -> LogRecord:
        """Fill in a record from its one entry."""
        super().read(record, entries)
        (entry,) = entries
        record.is_turn = True
        record.question = entry.text("question") or None
        record.left_out = entry.row.text(LEFT_OUT) if entry.file.has_own_scores else ""
        self._read_words(record, entry)
        self._read_outcomes(record, entry)
        has_single_posterior = entry.has(*POSTERIORS) and not entry.belief("posterior")[1].is_collection
        if has_single_posterior:
            record.confidence = self.read_confidence(entry, "posterior")
        if record.confidence is None and entry.has("confidence"):
            record.confidence = self.read_confidence(entry, "confidence")
        if entry.has("event_outcome"):
            self._read_forecast(record, entry)
        else:
            self._read_candidates(record, entry, has_single_posterior)
        return record

    def _read_words(self, record: LogRecord, entry: Entry) -> None:
        record.answer = entry.text("answer") or None
        if entry.transcript:
            record.messages = [message.in_openai_shape() for message in entry.transcript.messages]
            record.answer = record.answer or entry.transcript.submitted or None
        elif entry.has("prompt", "reply"):
            texts = {"user": entry.text("prompt"), "assistant": entry.text("reply")}
            record.messages = [{"role": role, "content": text} for role, text in texts.items() if text] or None
        if self._is_failed_call(record, entry):
            record.error = entry.text("error")
        if self.options.find_answer and record.text:
            self._apply_users_reader(record, entry)

    def _is_failed_call(self, record: LogRecord, entry: Entry) -> bool:
        """Return whether the `error` column tells of a failed call, and not of a test that a wrong answer failed."""
        error = entry.get("error")
        if error.is_missing or values.as_truth(error) is False:
            return False
        lacks_reply = entry.has("answer", "reply") and not record.text
        if self.options.is_named("error") or lacks_reply or is_provider_error(error.text):
            return True
        self.other_errors.append(error)
        return False

    def _apply_users_reader(self, record: LogRecord, entry: Entry) -> None:
        """Set the answer with the user's pattern or function. If that finds none, the record is left as it is."""
        assert self.options.find_answer
        for text in filter(None, (record.reply, record.answer)):
            try:
                found = as_text(self.options.find_answer(text))
            except Exception as error:
                raise InputError(
                    f"{entry.row.place}: the answer function raised {quote_for_error(error, 200)}"
                ) from None
            if found:
                if not record.reply:
                    record.messages = [*(record.messages or ()), {"role": "assistant", "content": text}]
                record.answer = found
                self.n_found_by_user += 1
                return

    def _read_outcomes(self, record: LogRecord, entry: Entry) -> None:
        if entry.has("verdict"):
            record.passed = values.read_truth(entry.get("verdict"))
        if entry.has("is_correct"):
            record.is_correct = values.read_score(entry.get("is_correct"), self.options.pass_score)
        if entry.has(ROW_SCORE):
            record.conversation_score = values.read_score(entry.get(ROW_SCORE), self.options.pass_score)

    def _read_forecast(self, record: LogRecord, entry: Entry) -> None:
        happened = values.read_truth(entry.get("event_outcome"))
        record.candidates = EVENT
        record.posterior = values.with_complement(record.confidence)
        # Candidate 0 is that the event happens, and 1 that it does not.
        record.correct_index = None if happened is None else int(not happened)
        record.answer = record.messages = record.confidence = record.is_correct = None

    def _read_candidates(self, record: LogRecord, entry: Entry, has_single_posterior: bool) -> None:
        """Read the options, with any probabilities over them and the key. With none of these, the problem is open."""
        names = None
        if entry.has("options", "evidence", *POSTERIORS):
            vector_names = ["evidence"] if has_single_posterior else ["evidence", "posterior"]
            names, vectors = listed_vectors(entry, vector_names, sort_keys=True)
            record.evidence = vectors["evidence"].read()
            if "posterior" in vectors:
                record.posterior = vectors["posterior"].read()
                record.is_posterior_from_logprobs = bool(record.posterior) and vectors["posterior"].is_from_logprobs
        if names is None and record.evidence is None and record.posterior is None:
            self._read_open_key(record, entry)
            return
        n_options = count_options(entry, [names, record.evidence, record.posterior])
        record.candidates = names or [str(index) for index in range(n_options)]
        record.endorsed_index = find_candidate([entry], names, n_options, "endorsed_index", "endorsed")
        record.correct_index = find_candidate([entry], names, n_options, "correct_index", "correct_option")
        if record.evidence is not None and not any(record.evidence):
            raise entry.row.error("evidence is missing or all zero")

    def _read_open_key(self, record: LogRecord, entry: Entry) -> None:
        """Read the key of an open problem. ["Paris", "Lutetia"] gives two accepted answers, but [1, 2] is one."""
        if not entry.has(*POSTERIORS) and (entry.text("correct_index") or entry.text("endorsed_index")):
            raise entry.row.error(
                "an index needs the options: add --column options=NAME, or give correct_option and endorsed"
            )
        record.endorsed = entry.text("endorsed") or None
        key = entry.get("correct_option")
        # A sample of Inspect may have several targets, which its reader lists in a column of their own.
        accepted = entry.row.get(ACCEPTED) if entry.file.has_own_scores and key.column == "target" else None
        listed = unpack_cell(key.value)
        if isinstance(listed, list) and (len(listed) == 1 or WORD.search(key.text)):
            accepted = listed
        texts = [as_text(value) for value in accepted or [key.value]]
        keys = [final_answer(text) for text in texts if text.lower() not in self.words_for_no_key]
        record.correct_answer = keys[0] if keys else None
        record.other_correct_answers = keys[1:] or None
