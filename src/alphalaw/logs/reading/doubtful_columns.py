"""Testing the columns of a log of turns against their values.

A column's name can mislead. `answer` may be the key, `confidence` a rating, and `correct` the final score repeated
on every row. A column that we guessed is set aside when its values do not fit, and one that the user named is refused.
"""

from collections.abc import Callable, Sequence
from itertools import islice

from alphalaw.datasets.answer_text import final_answer
from alphalaw.errors import InputError
from alphalaw.logs import fields
from alphalaw.logs import values as cells
from alphalaw.logs.grading.answers import is_closed_answer, read_answer, same_answer
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.columns import MAYBE_KEY
from alphalaw.logs.reading.entries import ROW_SCORE, Entry, group_conversations
from alphalaw.logs.reading.hints import column_flag
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import join_names

MANY_CONVERSATIONS = 10
SAMPLED_CONVERSATIONS = 300
CLOSE_AGREEMENT = 0.9
"""Two readers of the same replies agree at least this often."""


class ColumnReview:
    """Corrects the entries' fields in place, and says in `notes` what it changed."""

    def __init__(self, entries: list[Entry], options: ReadOptions, notes: list[str]) -> None:
        self.entries = entries
        self.options = options
        self.notes = notes
        self.conversations = group_conversations(entries)
        self.revised = [turns for turns in self.conversations if len(turns) > 1]

    def run(self) -> None:
        """Raises InputError where a column is ambiguous, or where nothing is left to read."""
        self._check_problem_ids()
        self._review_answer_column()
        self._review_scores()
        self._review_forecasts()
        self._review_repeated_score()
        self._set_aside_if_unreadable(self._read_confidences, "confidence", "posterior")
        self._set_aside_if_unreadable(self._reader(cells.read_truth, "verdict"), "verdict")
        self._set_aside_if_unreadable(self._reader(cells.read_dollars, "cost_usd"), "cost_usd")
        self._review_pair_of_beliefs()

    def _has(self, *any_of: str) -> bool:
        return any(entry.has(*any_of) for entry in self.entries)

    def _column_names(self, *of_fields: str) -> str:
        names = (entry.cells[field].column_name for field in of_fields for entry in self.entries if entry.has(field))
        return join_names(dict.fromkeys(names))

    def _drop(self, *dropped: str) -> None:
        for entry in self.entries:
            for field in dropped:
                entry.cells.pop(field, None)

    def _rename(self, field: str, new_field: str) -> None:
        for entry in self.entries:
            if entry.has(field):
                entry.cells[new_field] = entry.cells.pop(field)

    def _never_changes(self, field: str) -> bool:
        """Return whether the field has one value in every conversation, of which some have several turns."""
        if not any(turns[0].text(field) for turns in self.revised):
            return False
        return all(len({turn.text(field) for turn in turns} - {""}) <= 1 for turns in self.revised)

    def _check_problem_ids(self) -> None:
        rounds: dict[str, set[float]] = {}
        for entry in self.entries:
            if not entry.has("problem_id") and (entry.cell("round").column or entry.has("agent", "team")):
                raise entry.row.error(
                    "a log with a row for each round or agent needs --column problem_id=NAME, for the column that a "
                    f"problem's rows share. It has {join_names(entry.row.names.values())}"
                )
            rounds.setdefault(entry.text("problem_id"), set()).add(entry.round)
        has_several_rounds = len({entry.round for entry in self.entries}) > 1
        if has_several_rounds and len(rounds) >= MANY_CONVERSATIONS and all(len(own) == 1 for own in rounds.values()):
            raise InputError(
                f"no two rounds share a value of {self._column_names('problem_id')}, so no answer follows another. "
                "Name the column that a problem's rounds share with --column problem_id=NAME"
            )

    def _review_answer_column(self) -> None:
        """Find out whether a column that never changes from round to round is the key."""
        if not self.options.is_named("answer") and self._never_changes("answer") and self._is_one_column("answer"):
            self._review_unchanging_answer()
        is_unused = not any(entry.cell("answer").column == "answer" for entry in self.entries)
        may_be_key = is_unused and "correct_option" not in self.options.columns and not self._has(*fields.KEYS)
        if may_be_key and self._has(*fields.ANSWERS) and self._never_changes(MAYBE_KEY):
            limit = 1 if self._has("answer") else CLOSE_AGREEMENT
            if max(self._agreement(MAYBE_KEY, 0) or 0, self._agreement(MAYBE_KEY, -1) or 0) < limit:
                self._rename(MAYBE_KEY, "correct_option")
                self.notes.append(
                    "The column answer is the same in every round and often differs from the model's answer, so it is "
                    "read as the key. If it is not, add --column correct_option= (with no name)."
                )
        self._drop(MAYBE_KEY)

    def _is_one_column(self, field: str) -> bool:
        """Return whether the field is a plain column, with a row for each round."""
        turns = self.revised[0]
        return turns[0].row is not turns[-1].row or turns[0].cell(field) is turns[-1].cell(field)

    def _review_unchanging_answer(self) -> None:
        column = self._column_names("answer")
        is_many = len(self.revised) >= MANY_CONVERSATIONS
        equals_key = all(entry.text("answer") == entry.text("correct_option") for entry in self.entries)
        if self._has("reply", "messages"):
            agreements = [self._agreement("answer", place, only_replies=True) for place in (0, -1)]
            are_unread = agreements == [None, None]
            if equals_key or (are_unread and is_many) or any(share is not None and share < 1 for share in agreements):
                self._drop("answer")
                self.notes.append(f"The column {column} never changes, so the answers are read from the replies.")
        elif self._has("is_correct") and not self._never_changes("is_correct"):
            self._drop("answer")
        elif is_many and (equals_key or not self._has(*fields.KEYS, "confidence", *fields.POSTERIORS)):
            sign = "always equals the key" if equals_key else "never changes from one round to the next"
            raise InputError(
                f"the column {column} {sign}, so it looks like the key and not like the model's answer. Name the "
                f"model's column with --column answer=NAME. If it is this one, add {column_flag('answer', column)}"
            )

    def _agreement(self, field: str, place: int, *, only_replies: bool = False) -> float | None:
        """Return how often the answer of the first or last turn equals a field. None if no answer can be read."""
        matches = []
        for turns in islice(self.revised, SAMPLED_CONVERSATIONS):
            turn = turns[place]
            other = final_answer(turn.text(field))
            text = "" if only_replies else turn.text("answer")
            text = text or (turn.transcript.submitted if turn.transcript else "") or turn.reply
            if self.options.find_answer:
                text = as_text(self.options.find_answer(text)) or text
            answer = read_answer(text, (), other).answer
            if answer and other:
                matches.append(same_answer(answer, other))
        return sum(matches) / len(matches) if matches else None

    def _review_scores(self) -> None:
        for field in ("is_correct", ROW_SCORE):
            filled = [entry.cells[field] for entry in self.entries if not entry.cell(field).is_missing]
            if not filled:
                continue
            is_guessed = not self.options.is_named("is_correct")
            may_be_key = is_guessed and not self._has(*fields.KEYS) and not self.entries[0].file.has_own_scores
            are_letters = all(len(cell.text) == 1 and cell.text in "ABCDEFGHIJ" for cell in filled)
            has_other_letters = not {cell.text for cell in filled} <= {*cells.INSPECT_SCORES, "F"}
            if may_be_key and are_letters and has_other_letters:
                self._rename(field, "correct_option")
                continue
            try:
                for cell in filled:
                    cells.read_score(cell, self.options.pass_score)
            except InputError as error:
                if not is_guessed or not self._has(*fields.KEYS):
                    raise
                self.notes.append(f"The log's scores are set aside, and the answers are graded by the key: {error}.")
                self._drop(field)

    def _review_forecasts(self) -> None:
        """Find out whether single probabilities are forecasts of an event, whose outcome is the same in every round."""
        beliefs = (entry.belief("posterior")[1] for entry in self.entries)
        has_probability = self._has("confidence", *fields.POSTERIORS) and not any(b.is_collection for b in beliefs)
        if self.options.is_named("event_outcome"):
            if not has_probability:
                raise InputError("event_outcome needs the forecasts: add --column posterior=NAME")
            return
        if not has_probability or self._has(*fields.ANSWERS):
            self._drop("event_outcome")
            return
        if self._has("event_outcome"):
            return
        score = ROW_SCORE if self._has(ROW_SCORE) else "is_correct"
        has_peers = self._has("agent", "team") and self._has(*fields.POSTERIORS)
        if has_peers and not self._has(score):
            for entry in self.entries:
                entry.cells["event_outcome"] = entry.cell("event_outcome")
        elif self._never_changes(score) and (has_peers or not (self._has(*fields.FEEDBACK) or self._is_bare_pair())):
            self.notes.append(
                f"The column {self._column_names(score)} never changes between rounds, so it is read as the outcome "
                "of an event, and the probabilities as forecasts of it."
            )
            self._rename(score, "event_outcome")

    def _is_bare_pair(self) -> bool:
        """Return whether each row has a prior and a posterior, with no word of what came between them."""
        if self._has(*fields.ANSWERS, "agent", "team", "is_correct", "event_outcome") or not self.revised:
            return False
        is_series = any("," in self.options.columns.get(field, "") for field in fields.POSTERIORS)
        columns = {turn.belief("posterior")[1].column for turn in self.revised[0]}
        return len(columns) == 2 and not is_series

    def _review_pair_of_beliefs(self) -> None:
        if not self._is_bare_pair():
            return
        advice = (
            "say what the model was told with --column verdict=NAME (pass or fail), endorsed=NAME or evidence=NAME. "
            "If agents saw each other's numbers, add --column agent=NAME. For forecasts of an event, add "
            "--column event_outcome=NAME"
        )
        first = self.entries[0]
        has_options = "option" in first.row.names or any(e.belief("posterior")[1].is_collection for e in self.entries)
        if has_options or self._has(ROW_SCORE, *fields.KEYS):
            names = join_names(first.row.names.values())
            raise first.row.error(f"needs the column evidence, verdict or endorsed, but has {names}; {advice}")
        self.notes.append(f"Only the confidences are read. To compare them with Bayes' rule, {advice}.")

    def _review_repeated_score(self) -> None:
        """Find a score that stands for the whole conversation, and so says nothing of each turn."""
        has_key = self._has(*fields.KEYS)
        if self._has(ROW_SCORE) and not has_key and not self.entries[0].file.has_own_scores:
            self._review_score_without_key()
        if not self._never_changes("is_correct"):
            return
        column = self._column_names("is_correct")
        if sum(map(self._has_two_right_answers, self.revised)) >= 2:
            finding = f"{column} never changes between rounds, even where it marks two different answers as right"
            if not has_key:
                raise InputError(
                    f"{finding}. It looks like a final score or the outcome of an event. Give the key with --column "
                    "correct_option=NAME, or a score for each round with --column is_correct=NAME"
                )
            self._drop("is_correct")
            self.notes.append(f"The column {finding}. It is set aside, and the answers are graded by the key.")
        elif len(self.revised) >= MANY_CONVERSATIONS:
            self.notes.append(
                f"The column {column} never changes between rounds. If it is a final score repeated on every row, "
                "no gain or loss can be read from it: name each round's own with --column is_correct=NAME."
            )

    def _review_score_without_key(self) -> None:
        if not self.revised or not self._has(*fields.ANSWERS):
            return
        column = self._column_names(ROW_SCORE)
        problem = (
            "a row holds several turns, so give a column for each, with commas between them, or add the key with "
            "--column correct_option=NAME"
        )
        if self.options.is_named("is_correct"):
            raise InputError(f"--column is_correct={column}: {problem}")
        self.notes.append(f"The one score in {column} is set aside: {problem}.")
        self._drop(ROW_SCORE)

    def _has_two_right_answers(self, turns: Sequence[Entry]) -> bool:
        if not cells.read_score(turns[-1].cell("is_correct"), self.options.pass_score):
            return False
        key = final_answer(turns[0].text("correct_option"))
        first, last = (read_answer(turn.text("answer") or turn.reply, (), key).answer for turn in (turns[0], turns[-1]))
        if not first or not last:
            return False
        return is_closed_answer(first) and is_closed_answer(last) and not same_answer(first, last)

    def _reader(self, read: Callable[[cells.RowValue], object], field: str) -> Callable[[], object]:
        return lambda: [read(entry.cells[field]) for entry in self.entries if entry.has(field)]

    def _read_confidences(self) -> None:
        by_file: dict[str, list[Entry]] = {}
        for entry in self.entries:
            by_file.setdefault(entry.file.id, []).append(entry)
        for entries in by_file.values():
            scale = confidence_scale(entries)
            for cell, _ in _single_probabilities(entries):
                cells.read_probability(cell, scale)

    def _set_aside_if_unreadable(self, read_all: Callable[[], object], *doubted: str) -> None:
        """Drop fields that were only guessed if they cannot be read, provided that the turns have other content."""
        if not self._has(*doubted):
            return
        try:
            read_all()
        except InputError as error:
            is_named = any(self.options.is_named(field) for field in doubted)
            is_prior_named = "posterior" in doubted and self.options.is_named("prior")
            if is_named or is_prior_named:
                raise
            if not self._has(*(set(fields.TURN_CONTENT) - set(doubted))):
                advice = "If the log has answers or scores, name them with --column answer=NAME or is_correct=NAME"
                raise InputError(f"{error}. {advice}") from None
            self.notes.append(f"We could not read {self._column_names(*doubted)}, and go on without: {error}.")
            self._drop(*doubted)


def confidence_scale(entries: Sequence[Entry]) -> int:
    """Return 100 if these entries give their single probabilities as percentages, and otherwise 1."""
    return cells.find_scale(_single_probabilities(entries), are_forecasts=entries[0].has("event_outcome"))


def _single_probabilities(entries: Sequence[Entry]) -> list[tuple[cells.RowValue, str]]:
    found = []
    for entry in entries:
        for name in filter(entry.has, ("prior", "posterior", "confidence")):
            field, cell = entry.belief(name)
            if field == name and not cell.is_collection:
                found.append((cell, field))
    return found
