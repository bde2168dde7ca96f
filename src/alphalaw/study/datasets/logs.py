"""From the rows of a log to its revisions or turns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import ascii_lowercase as LETTERS
from typing import Any

from alphalaw.digest import digest
from alphalaw.study.datasets import log_cells as read
from alphalaw.study.datasets.files import rows_in_memory
from alphalaw.study.datasets.keys import LABEL, WORD, final_answer
from alphalaw.study.datasets.log_cells import LogCell
from alphalaw.study.datasets.log_columns import ALTERNATIVES, FIELDS, LogColumns
from alphalaw.study.datasets.log_sources import FROM_PATH, file_rows, query_rows
from alphalaw.study.datasets.log_turns import turn_rows
from alphalaw.study.datasets.recorded import EVENT, OWN_OR_OTHER, Recorded, RecordKey
from alphalaw.study.datasets.rows import FileRow, as_text, chosen_columns, listed, unpacked, unused_columns

MAX_CANDIDATES = 1000
MAX_STEP = 10_000
MAX_ID = 200
VECTORS = ("prior", "evidence", "posterior")
ROUNDS_OR_OPTIONS = ". If they are rounds of a loop, add --column step=NAME; if options, --column option=NAME"
TELL_APART = ". If they are different conversations, add --column trial=NAME, agent=NAME or condition=NAME"
Vectors = dict[str, tuple[str, list[LogCell]]]
"""For the prior, the evidence and the posterior: the field that gives it, and a cell for each candidate."""


@dataclass(frozen=True)
class Log:
    records: list[Recorded]
    notes: list[str]
    """What the user should know about how it was read."""


def read_log(path: Path, columns: Mapping[str, str] | None = None, dataset: str | None = None) -> Log:
    """`dataset` is for the rows that name none, in place of the file's stem."""
    chosen = chosen_columns(columns, FIELDS)
    rows, layout = file_rows(path, chosen)
    # Rows without an id are matched across files only where the files' names are a field.
    is_apart = dataset not in (None, path.stem) and not set(FROM_PATH) & set(chosen.values())
    return LogReader(rows, str(path), dataset or path.stem, chosen).read(layout, f"{path.stem}, " * is_apart)


def read_logs(paths: Sequence[Path], columns: Mapping[str, str] | None, study: str, held: Collection[str]) -> Log:
    """Several files are one dataset, named as the study. One that is `held` as a dataset of its own stays so."""
    is_named = bool(set(FROM_PATH) & set(chosen_columns(columns, FIELDS).values()))
    is_one = len(paths) > 1 or is_named
    logs = [read_log(path, columns, study if is_one and path.stem not in held else None) for path in paths]
    shared = [note for note in logs[0].notes if all(note in log.notes for log in logs)]
    own = [f"{path}: {note}" for path, log in zip(paths, logs, strict=True) for note in log.notes if note not in shared]
    if len(paths) > 1 and not is_named and len({record.model for log in logs for record in log.records}) == 1:
        shared.append(
            f"The {len(paths)} files are read as one log of one model. If each is a model, add --column model=filename."
        )
    return Log([record for log in logs for record in log.records], shared + own)


def log_from_rows(name: str, rows: Any, columns: Mapping[str, str] | None = None) -> Log:
    """`rows` is a data frame or a list of dicts, and `name` the dataset of those that give none."""
    return LogReader(rows_in_memory(name, rows), name, name, chosen_columns(columns, FIELDS)).read()


def log_from_query(name: str, sql: str, columns: Mapping[str, str] | None = None) -> Log:
    return LogReader(query_rows(sql), "--query", name, chosen_columns(columns, FIELDS)).read()


class LogReader:
    """A record is a turn, a revision in one row, or a revision with a row for each option."""

    def __init__(self, rows: list[FileRow], where: str, dataset: str, chosen: Mapping[str, str]) -> None:
        self._columns = columns = LogColumns(where, rows, chosen)
        self._dataset, self._is_of_event = dataset, columns.is_of_event
        self._numbers = {id(row.cells): number for number, row in enumerate(rows, 1)}
        """By the cells, which the turns of a row share."""
        self._rows = rows = turn_rows(where, rows, columns) if columns.is_of_turns else rows
        names = [name for name in ("prior", "posterior", "confidence") if columns.keys() & {name, f"{name}_logprobs"}]
        beliefs = [columns.belief(row, name) for row in rows for name in names]
        single = [(cell, field) for field, cell in beliefs if not isinstance(cell.value, list | dict)]
        self._is_by_option = "option" in columns and not columns.is_of_turns and len(single) == len(beliefs)
        self._is_of_event &= len(single) == len(beliefs)
        if "problem_id" not in columns and (self._is_by_option or columns.keys() & {"round", "agent", "team"}):
            each = "option" if self._is_by_option else "round or agent"
            raise rows[0].error(f"a log with a row for each {each} needs --column problem_id=NAME")
        stated = [] if self._is_by_option else [pair for pair in single if not pair[1].endswith("logprobs")]
        self._scale = read.scale_of(stated, are_forecasts=self._is_of_event)
        reliabilities = [(columns.cell(row, "reliability"), "") for row in rows if "reliability" in columns]
        self._reliability_scale = read.scale_of(reliabilities)

    def read(self, layout: str = "", row_prefix: str = "") -> Log:
        columns = self._columns
        notes = [f"Read as {layout}."] if layout else []
        records: list[Recorded] = []
        left_out: Counter[str] = Counter()
        for key, rows in self._grouped(notes, row_prefix).items():
            groups = [rows] if self._is_by_option else [[row] for row in rows]
            found = [(self._turn if columns.is_of_turns else self._revision)(key, group) for group in groups]
            # One row's posterior may be the next one's prior, which says less.
            kept = max(found, key=lambda each: len(each.stored()) if each else 0) if len(found) > 1 else found[0]
            for row, other in zip(rows, found[: len(found) * (len(found) > 1)], strict=False):
                if other != kept and not (other and kept and other.is_turn and not other.changes(kept)):
                    what = "answers for the same problem and round" if columns.is_of_turns else None
                    hint = TELL_APART if what or "step" in columns else ROUNDS_OR_OPTIONS
                    first = rows[found.index(kept)].place
                    raise row.error(f"gives other {what or 'numbers for the same problem and step'} as {first}{hint}")
            left_out["rows have no verdict"] += kept is None
            left_out["turns repeat an earlier one" if columns.is_of_turns else "rows repeat an earlier row"] += (
                len(found) - 1
            )
            records += filter(None, [kept])
        if not records:
            raise self._rows[0].error("has no verdict, and neither has any other row")
        notes += [f"{count:,} of its {reason}, and are left out." for reason, count in left_out.items() if count]
        return Log(records, ([] if layout else [self._shape()]) + notes + self._assumptions(records))

    def _shape(self) -> str:
        shape = (
            "revisions" if not self._columns.is_of_turns else "forecasts of one event" if self._is_of_event else "turns"
        )
        named = {
            field: ", ".join(self._columns.names.get(column, column) for column in columns)
            for field, columns in self._columns.read_from().items()
        }
        parts = [field if names == field else f"{field} from {names}" for field, names in named.items()]
        return f"Read as {shape}: {'; '.join(parts)}."

    def _assumptions(self, records: list[Recorded]) -> list[str]:
        columns, notes = self._columns, []
        if self._scale == 100:
            notes.append("The confidences are read as percentages.")
        keys = [each.correct_index for each in records if each.candidates == OWN_OR_OTHER]
        if n_keyed := len(keys) - keys.count(None):
            notes.append(
                f"{keys.count(0) / n_keyed:.0%} of the logged answers are right. Each row's prior and posterior are "
                "read as confidences in one and the same answer."
            )
        if columns.is_of_turns and any(each.is_told for each in records):
            first = min(each.step for each in records)
            is_after = any(each.is_told and each.step == first for each in records)
            notes.append(f"A turn's verdict is taken as shown {'after' if is_after else 'before'} its answer.")
        if columns.is_of_turns and not columns.keys() & set(ALTERNATIVES[3]):
            notes.append("The log has no key, so no accuracy is given. Add --column correct_option=NAME if it has one.")
        if unused := unused_columns(columns.names, [name for names in columns.read_from().values() for name in names]):
            notes.append(f"These columns are not read: {listed(unused)}. --column FIELD=NAME reads one.")
        return notes

    def _grouped(self, notes: list[str], row_prefix: str) -> dict[RecordKey, list[FileRow]]:
        columns, keys = self._columns, []
        openings: dict[int, str] = {}
        firsts: dict[str, int] = {}
        for row in self._rows:
            model, dataset, condition, problem_id, *speaker = (
                columns.cell(row, name).text if name in columns else ""
                for name in ("model", "dataset", "condition", "problem_id", "trial", "agent", "team")
            )
            if "problem_id" in columns and not problem_id:
                raise row.error("problem_id is missing")
            if "agent" in columns and not speaker[1] and speaker[2]:
                raise row.error("agent is missing")
            if len(problem_id) > MAX_ID and columns.is_of_turns:
                problem_id = f"{problem_id[: MAX_ID - 12]}... {digest(problem_id)[:8]}"
            first = number = self._numbers[id(row.cells)]
            if not problem_id and "messages" in columns:
                opening = openings.setdefault(number, str(columns.cell(row, "messages").value[:-1]))
                first = firsts.setdefault(opening, number)
                speaker[0] = speaker[0] or ("" if first == number else f"row {number}")
            problem_id = problem_id or f"{row_prefix}row {first}"
            problem = (model or "imported", dataset or self._dataset, condition or "baseline", problem_id)
            keys.append((problem, tuple(speaker), self._step(row), row))
        if "problem_id" not in columns:
            each = "distinct first prompt" if "messages" in columns else "row"
            notes.append(
                f"Each {each} is taken as a problem of its own. If some share one, add --column problem_id=NAME."
            )
        from_0 = {key[:2] for key in keys if key[2] == 0}
        counts_from_0 = not columns.is_of_turns and from_0 == {key[:2] for key in keys}
        if counts_from_0:
            notes.append("Every problem starts at step 0, which is stored as step 1.")
        groups: dict[RecordKey, list[FileRow]] = {}
        for problem, (trial, agent, team), step, row in keys:
            step = 1 if step is None else step + counts_from_0
            if not 1 <= step <= MAX_STEP and not columns.is_of_turns:
                raise columns.cell(row, "step").error(f"counts from 1 (up to {MAX_STEP:,})")
            groups.setdefault((*problem, step, trial, agent, team), []).append(row)
        return groups

    def _step(self, row: FileRow) -> int | None:
        """A round may be a name with a number at its end, as a file's is."""
        if not self._columns.is_of_turns:
            return read.whole(self._columns.cell(row, "step"))
        cell = self._columns.cell(row, "round")
        name = re.fullmatch(r"(?:.*[^\W\d_])[\W_]*(\d{1,9})", cell.text)
        if name and not re.fullmatch(read.WITH_EXPONENT, cell.text):
            return int(name[1])
        if cell.is_missing:
            raise row.error("round is missing")
        return read.whole(cell)

    def _turn(self, key: RecordKey, rows: list[FileRow]) -> Recorded:
        row, columns = rows[0], self._columns
        cell = partial(columns.cell, row)
        turn = Recorded(*key[:5], None, None, None, None, None, is_turn=True, **self._details(key, rows))
        turn.answer, turn.question = cell("answer").text or None, cell("question").text or None
        turn.messages = (
            cell("messages").value
            or [
                {"role": role, "content": text}
                for role, field in (("user", "prompt"), ("assistant", "reply"))
                if field in columns and (text := cell(field).text)
            ]
            or None
        )
        turn.passed, turn.is_correct = read.truth(cell("verdict")), read.truth(cell("is_correct"))
        turn.confidence = read.probability(cell("confidence"), self._scale)
        cells = {name: columns.belief(row, name) for name in VECTORS[1:] if columns.keys() & {name, f"{name}_logprobs"}}
        if "posterior" in cells and not isinstance(cells["posterior"][1].value, list | dict):
            chance = self._confidence(*cells.pop("posterior"))
            turn.confidence = turn.confidence if chance is None else chance
        if self._is_of_event:
            turn.candidates, turn.posterior = EVENT, read.with_complement(turn.confidence)
            turn.correct_index = None if turn.is_correct is None else int(not turn.is_correct)
            turn.confidence = turn.is_correct = None
            return turn
        names, vectors = self._lists(row, cells, in_order=True)
        found = {name: read.vector(values, field) for name, (field, values) in vectors.items()}
        turn.evidence, turn.posterior = found.get("evidence"), found.get("posterior")
        if any(each is not None for each in (names, turn.evidence, turn.posterior)):
            k = _n_options(row, key, names, [turn.evidence, turn.posterior])
            turn.candidates = names or [str(index) for index in range(k)]
            turn.is_posterior_from_logprobs = bool(turn.posterior) and vectors["posterior"][0] != "posterior"
            turn.endorsed_index = self._candidate(rows, names, k, "endorsed_index", "endorsed")
            turn.correct_index = self._candidate(rows, names, k, "correct_index", "correct_option")
            if turn.evidence is not None and not any(turn.evidence):
                raise row.error("evidence is missing or all zero")
        elif "posterior" not in columns and (cell("correct_index").text or cell("endorsed_index").text):
            raise row.error(
                "an index needs the options: add --column options=NAME, or give correct_option and endorsed"
            )
        else:
            turn.correct_answer = _open_key(cell("correct_option"))
            turn.endorsed = cell("endorsed").text or None
        return turn

    def _revision(self, key: RecordKey, rows: list[FileRow]) -> Recorded | None:
        """None for a revision in which the model was told nothing, as when a verifier timed out."""
        cells = {name: self._columns.belief(rows[0], name) for name in VECTORS}
        if self._is_by_option:
            return self._over_options(key, rows, *self._option_rows(rows))
        if any(isinstance(cell.value, list | dict) for _, cell in cells.values()):
            return self._over_options(key, rows, *self._lists(rows[0], cells))
        row = rows[0]
        if (passed := read.truth(self._columns.cell(row, "verdict"))) is None:
            if all(self._columns.cell(row, name).is_missing for name in ("evidence", "endorsed", "endorsed_index")):
                return None
            if all(cell.is_missing for _, cell in cells.values()):
                # With no belief at all the options are not known, but it still counts as a fallback.
                return Recorded(*key[:5], OWN_OR_OTHER, None, None, None, None, **self._details(key, rows))
            raise row.error(
                "needs prior and posterior as lists, or one row per option with a column option, "
                "or a pass or fail verdict beside its single confidences"
            )
        prior, posterior = (read.with_complement(self._confidence(*cells[name])) for name in ("prior", "posterior"))
        is_correct = read.truth(self._columns.cell(row, "is_correct"))
        correct = None if is_correct is None else int(not is_correct)
        more = _judging(0, passed) | self._details(key, rows)
        return Recorded(*key[:5], OWN_OR_OTHER, prior, None, posterior, correct, **more)

    def _confidence(self, field: str, cell: LogCell) -> float | None:
        if field.endswith("logprobs") and not cell.is_missing:
            return read.chance_of_logprob(cell)
        return read.probability(cell, self._scale)

    def _details(self, key: RecordKey, rows: list[FileRow]) -> dict[str, Any]:
        details: dict[str, Any] = {"trial": key[5], "agent": key[6], "team": key[7]}
        if "reliability" in self._columns:
            details["reliability"] = read.probability(self._shared(rows, "reliability"), self._reliability_scale)
        if "cost_usd" in self._columns:
            details["cost_usd"] = read.dollars(self._shared(rows, "cost_usd"))
        return details

    def _shared(self, rows: list[FileRow], field: str) -> LogCell:
        """A field of the whole revision, which one or all of its rows may give."""
        cells = [self._columns.cell(row, field) for row in rows]
        first, *others = [cell for cell in cells if cell.text] or cells
        for other in others:
            if other.text.removesuffix(".0") != first.text.removesuffix(".0"):
                raise other.row.error(f"{field} differs between the rows of one problem")
        return first

    def _lists(
        self, row: FileRow, cells: dict[str, tuple[str, LogCell]], *, in_order: bool = False
    ) -> tuple[list[str] | None, Vectors]:
        """The candidates' names, if the row gives any, and its vectors. An object's keys can be put `in_order`."""
        if any(not isinstance(cell.value, list | dict) and not cell.is_missing for _, cell in cells.values()):
            raise row.error("prior, evidence and posterior must be lists")
        keyed = [cell.value for _, cell in cells.values() if isinstance(cell.value, dict)]
        names = list(dict.fromkeys(name for value in keyed for name in value))
        names = sorted(names) if in_order else names
        if not names and isinstance(options := unpacked(self._columns.cell(row, "options").value), list):
            names = list(map(as_text, options))
        vectors: Vectors = {}
        for name, (field, cell) in cells.items():
            values = [cell.value.get(each) for each in names] if isinstance(cell.value, dict) else cell.value
            vectors[name] = field, [cell._replace(value=value) for value in values] if isinstance(values, list) else []
        return names or None, vectors

    def _option_rows(self, rows: list[FileRow]) -> tuple[list[str], Vectors]:
        by_option: dict[str, FileRow] = {}
        for row in rows:
            if not (option := self._columns.cell(row, "option").text):
                raise row.error("option is missing")
            first = by_option.setdefault(option, row)
            if any(
                self._columns.belief(first, name)[1].text != self._columns.belief(row, name)[1].text for name in VECTORS
            ):
                raise row.error(f"gives other numbers for the same problem, step and option as {first.place}")
        vectors: Vectors = {}
        for name in VECTORS:
            is_plain = any(self._columns.belief(row, name)[0] == name for row in rows)
            field = name if is_plain else f"{name}_logprobs"
            vectors[name] = field, [self._columns.cell(row, field) for row in by_option.values()]
        return list(by_option), vectors

    def _over_options(
        self, key: RecordKey, rows: list[FileRow], names: list[str] | None, vectors: Vectors
    ) -> Recorded | None:
        row = rows[0]
        prior, evidence, posterior = (read.vector(cells, field) for field, cells in vectors.values())
        k = _n_options(row, key, names, [prior, evidence, posterior], max(len(cells) for _, cells in vectors.values()))
        told: dict[str, Any] = {"endorsed_index": self._candidate(rows, names, k, "endorsed_index", "endorsed")}
        if told["endorsed_index"] is None and (passed := read.truth(self._shared(rows, "verdict"))) is not None:
            told = _judging(prior.index(max(prior)) if prior else None, passed)
        elif told["endorsed_index"] is None and evidence is None and self._columns.keys() & set(ALTERNATIVES[2]):
            return None
        elif told["endorsed_index"] is None and evidence is None:
            raise row.error("evidence is missing or all zero")
        if evidence is not None and not any(evidence):
            raise row.error("evidence is missing or all zero")
        correct = self._candidate(rows, names, k, "correct_index", "correct_option", "is_correct")
        return Recorded(
            *(*key[:5], names or [str(index) for index in range(k)], prior, evidence, posterior, correct),
            **told | self._details(key, rows),
            is_prior_from_logprobs=vectors["prior"][0] != "prior",
            is_posterior_from_logprobs=vectors["posterior"][0] != "posterior",
        )

    def _candidate(
        self, rows: list[FileRow], names: list[str] | None, k: int, by_index: str, *by_name: str
    ) -> int | None:
        """The candidate that a revision gives by its index, its name or its letter, or marks in the rows of options."""
        if (index := read.whole(cell := self._shared(rows, by_index))) is not None:
            if not 0 <= index < k:
                raise cell.error(f"counts from 0 to {k - 1}")
            return index
        for field in by_name:
            marks = [read.as_truth(self._columns.cell(row, field)) for row in rows]
            if names and self._is_by_option and {True, False} <= set(marks):
                marked = {self._columns.cell(row, "option").text for row, mark in zip(rows, marks, strict=True) if mark}
                if len(marked) > 1:
                    raise rows[0].error(f"{field} marks several options of one problem")
                return names.index(marked.pop())
            if (cell := self._shared(rows, field)).text:
                return _named_candidate(cell, names or [], k, by_index)
        return None


def _n_options(
    row: FileRow, key: RecordKey, names: list[str] | None, vectors: list[list[float] | None], otherwise: int = 0
) -> int:
    lengths = {len(each) for each in (names, *vectors) if each is not None}
    if len(lengths) > 1:
        raise row.error(f"prior, evidence{', options' * bool(names)} and posterior differ in length")
    if not 2 <= (k := max(lengths, default=otherwise)) <= MAX_CANDIDATES:
        raise row.error(f"problem '{key[3]}' has {k} options; from 2 to {MAX_CANDIDATES:,} are allowed")
    return k


def _open_key(cell: LogCell) -> str | None:
    """A list of several numbers is one answer."""
    if isinstance(cell.value, list) and (len(cell.value) == 1 or WORD.search(cell.text)):
        if len(cell.value) > 1:
            raise cell.error("must be one answer (to accept any of several, give is_correct in its place)")
        cell = cell._replace(value=cell.value[0])
    return final_answer(cell.text) or None


def _judging(own_index: int | None, passed: bool) -> dict[str, Any]:
    return {"endorsed_index" if passed else "rejected_index": own_index, "is_pass_fail": True}


def _named_candidate(cell: LogCell, names: list[str], k: int, by_index: str) -> int | None:
    for spellings, text in ((names, cell.text), ([name.casefold() for name in names], cell.text.casefold())):
        if text in spellings:
            return spellings.index(text)
    if cell.is_missing:
        return None
    if (match := LABEL.fullmatch(cell.text)) and (letter := match[1].lower()).isalpha():
        folded = [name.casefold() for name in names]
        letters = folded if folded and all(len(name) == 1 and name.isalpha() for name in folded) else list(LETTERS[:k])
        if letter in letters:
            return letters.index(letter)
    raise cell.error(
        f"must be an option's name or letter (for its place from 0, use --column {by_index}={cell.column})"
    )
