"""Filling in a `LogRecord` from the entries of one file."""

from collections.abc import Sequence

from alphalaw.datasets.answer_text import WORD, final_answer
from alphalaw.errors import InputError
from alphalaw.logs import values as cells
from alphalaw.logs.fields import POSTERIORS, VERDICTS
from alphalaw.logs.formats.inspect_logs import ACCEPTED, LEFT_OUT
from alphalaw.logs.grading.answers import is_provider_error
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.doubtful_columns import confidence_scale
from alphalaw.logs.reading.entries import ROW_SCORE, Entry
from alphalaw.logs.reading.vectors import (
    VECTORS,
    Vector,
    count_options,
    find_candidate,
    listed_vectors,
    shared_cell,
    vectors_by_option,
)
from alphalaw.logs.records import EVENT, OWN_OR_OTHER, LogRecord
from alphalaw.redaction import quote_for_error
from alphalaw.tabular.cells import as_text, unpack_cell

NO_KEY = ("", "n/a", "#n/a", "nan", "?", "tbd")
NO_NUMERIC_KEY = ("unknown", "none", "null", "na", "-")
"""These stand for a missing key where the others are numbers. Elsewhere they may be answers."""


class RecordReader:
    """What turns and revisions have in common: the scales of their numbers, a reliability and a cost."""

    has_row_for_each_option = False

    def __init__(self, entries: Sequence[Entry], options: ReadOptions) -> None:
        self.options = options
        self.confidence_scale = 1 if self.has_row_for_each_option else confidence_scale(entries)
        reliabilities = [(entry.cell("reliability"), "") for entry in entries if entry.has("reliability")]
        self.reliability_scale = cells.find_scale(reliabilities)

    def read(self, record: LogRecord, entries: Sequence[Entry]) -> LogRecord | None:
        """Fill in a record that has only its key. Returns None for one that is to be left out."""
        if entries[0].has("reliability"):
            record.reliability = cells.read_probability(shared_cell(entries, "reliability"), self.reliability_scale)
        if entries[0].has("cost_usd"):
            record.cost_usd = cells.read_dollars(shared_cell(entries, "cost_usd"))
        return record

    def read_confidence(self, entry: Entry, name: str) -> float | None:
        field, cell = entry.belief(name)
        if field.endswith("logprobs") and not cell.is_missing:
            return cells.probability_from_logprob(cell)
        return cells.read_probability(cell, self.confidence_scale)


class TurnReader(RecordReader):
    """Reads one answer, outcome or forecast."""

    def __init__(self, entries: Sequence[Entry], options: ReadOptions) -> None:
        super().__init__(entries, options)
        self.n_found_by_user = 0
        """The turns in which the user's pattern or function found an answer."""
        self.other_errors: list[cells.RowValue] = []
        """The errors that do not look like a provider's."""
        keys = [entry.text("correct_option") for entry in entries]
        has_numeric_keys = sum(key[:1].isdigit() for key in keys) > len(keys) / 2
        self.placeholders = (*NO_KEY, *NO_NUMERIC_KEY) if has_numeric_keys else NO_KEY

    def read(self, record: LogRecord, entries: Sequence[Entry]) -> LogRecord:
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
        """A column called `error` may instead hold what a test said of a wrong answer."""
        error = entry.cell("error")
        if error.is_missing or cells.as_truth(error) is False:
            return False
        lacks_reply = entry.has("answer", "reply") and not record.text
        if self.options.is_named("error") or lacks_reply or is_provider_error(error.text):
            return True
        self.other_errors.append(error)
        return False

    def _apply_users_reader(self, record: LogRecord, entry: Entry) -> None:
        """Where it finds nothing, the turn is read in the usual way."""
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
            record.passed = cells.read_truth(entry.cell("verdict"))
        if entry.has("is_correct"):
            record.is_correct = cells.read_score(entry.cell("is_correct"), self.options.pass_score)
        if entry.has(ROW_SCORE):
            record.conversation_score = cells.read_score(entry.cell(ROW_SCORE), self.options.pass_score)

    def _read_forecast(self, record: LogRecord, entry: Entry) -> None:
        happened = cells.read_truth(entry.cell("event_outcome"))
        record.candidates = EVENT
        record.posterior = cells.with_complement(record.confidence)
        record.correct_index = None if happened is None else int(not happened)
        record.answer = record.messages = record.confidence = record.is_correct = None

    def _read_candidates(self, record: LogRecord, entry: Entry, has_single_posterior: bool) -> None:
        names = None
        if entry.has("options", "evidence", *POSTERIORS):
            wanted = ["evidence"] if has_single_posterior else ["evidence", "posterior"]
            names, vectors = listed_vectors(entry, wanted, sort_keys=True)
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
        """A list of texts gives several accepted answers. A list of numbers is one answer."""
        if not entry.has(*POSTERIORS) and (entry.text("correct_index") or entry.text("endorsed_index")):
            raise entry.row.error(
                "an index needs the options: add --column options=NAME, or give correct_option and endorsed"
            )
        record.endorsed = entry.text("endorsed") or None
        key = entry.cell("correct_option")
        accepted = entry.row.get(ACCEPTED) if entry.file.has_own_scores and key.column == "target" else None
        values = unpack_cell(key.value)
        if isinstance(values, list) and (len(values) == 1 or WORD.search(key.text)):
            accepted = values
        texts = [as_text(value) for value in accepted or [key.value]]
        keys = [final_answer(text) for text in texts if text.lower() not in self.placeholders]
        record.correct_answer = keys[0] if keys else None
        record.other_correct_answers = keys[1:] or None


class RevisionReader(RecordReader):
    """Reads a prior, what the model was told, and a posterior: from one row, or from a row for each option."""

    def __init__(self, entries: Sequence[Entry], options: ReadOptions) -> None:
        beliefs = (entry.belief(name)[1] for entry in entries for name in ("prior", "posterior"))
        self.has_row_for_each_option = entries[0].has("option") and not any(cell.is_collection for cell in beliefs)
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
        record.candidates = OWN_OR_OTHER
        passed = cells.read_truth(entry.cell("verdict"))
        if passed is None:
            if all(entry.cell(field).is_missing for field in ("evidence", "endorsed", "endorsed_index")):
                return None
            if all(entry.belief(name)[1].is_missing for name in VECTORS):
                # With no belief at all the options are not known, but it still counts as a fallback.
                return record
            raise entry.row.error(
                "needs prior and posterior as lists, or one row per option with a column option, "
                "or a pass or fail verdict beside its single confidences"
            )
        record.prior = cells.with_complement(self.read_confidence(entry, "prior"))
        record.posterior = cells.with_complement(self.read_confidence(entry, "posterior"))
        is_correct = cells.read_score(entry.cell("is_correct"), self.options.pass_score)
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
        longest = max(len(vector.cells) for vector in vectors.values())
        n_options = count_options(first, [names, record.prior, record.evidence, record.posterior], longest)
        record.candidates = names or [str(index) for index in range(n_options)]

        record.endorsed_index = find_candidate(entries, names, n_options, "endorsed_index", "endorsed")
        if record.endorsed_index is None:
            passed = cells.read_truth(shared_cell(entries, "verdict"))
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
