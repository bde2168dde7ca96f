"""From the rows of a log to its revisions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase as LETTERS
from typing import Any

from alphalaw.study.datasets import log_cells as read
from alphalaw.study.datasets.files import check_columns, read_rows, rows_in_memory
from alphalaw.study.datasets.keys import LABEL
from alphalaw.study.datasets.log_cells import LogCell
from alphalaw.study.datasets.log_columns import ALTERNATIVES, FIELDS, LogColumns, wanted
from alphalaw.study.datasets.recorded import OWN_OR_OTHER, Recorded, RevisionKey
from alphalaw.study.datasets.rows import (
    FileRow,
    as_text,
    check_chosen,
    chosen_columns,
    listed,
    unpacked,
    unused_columns,
)

MAX_CANDIDATES = 1000
MAX_STEP = 10_000
VECTORS = ("prior", "evidence", "posterior")
ROUNDS_OR_OPTIONS = ". If they are rounds of a loop, add --column step=NAME; if options, --column option=NAME"
Vectors = dict[str, tuple[str, list[LogCell]]]
"""For the prior, the evidence and the posterior: the field that gives it, and a cell for each candidate."""


@dataclass(frozen=True)
class Log:
    revisions: list[Recorded]
    notes: list[str]
    """What the user should know about how it was read."""


def read_log(path: Path, columns: Mapping[str, str] | None = None) -> Log:
    chosen = chosen_columns(columns, FIELDS)
    return LogReader(read_rows(path, wanted(chosen)), str(path), path.stem, chosen).read()


def log_from_rows(name: str, rows: Any, columns: Mapping[str, str] | None = None) -> Log:
    """`rows` is a data frame or a list of dicts, and `name` the dataset of those that give none."""
    return LogReader(rows_in_memory(name, rows), name, name, chosen_columns(columns, FIELDS)).read()


class LogReader:
    """A revision is a row with one confidence before and after, a row with lists, or a row for each option."""

    def __init__(self, rows: list[FileRow], where: str, dataset: str, chosen: Mapping[str, str]) -> None:
        self._rows, self._dataset = rows, dataset
        self._names = {plain: name for row in self._rows for plain, name in row.names.items()}
        check_chosen(where, chosen.values(), self._names)
        is_complete = all(row.text("problem_id") and row.text("evidence") for row in self._rows)
        self._columns = columns = LogColumns(self._names, chosen, is_complete)
        if not all(columns.keys() & set(pair) for pair in ALTERNATIVES[:2]):
            found = {pair[0]: [columns.get(field, "").split(".")[0] for field in pair] for pair in ALTERNATIVES[:2]}
            check_columns(where, self._names.values(), found)
        if not columns.keys() & {"evidence", *ALTERNATIVES[2]}:
            raise self._rows[0].error(
                f"needs the column evidence, verdict or endorsed, but has {listed(self._names.values())}; say what "
                "the model was told with --column verdict=NAME (pass or fail), endorsed=NAME or evidence=NAME"
            )
        beliefs = [columns.belief(row, name) for row in self._rows for name in ("prior", "posterior")]
        single = [(cell, field) for field, cell in beliefs if not isinstance(cell.value, list | dict)]
        self._is_by_option = "option" in columns and len(single) == len(beliefs)
        if self._is_by_option and "problem_id" not in columns:
            raise self._rows[0].error("a log with a row for each option needs --column problem_id=NAME")
        stated = [] if self._is_by_option else [pair for pair in single if not pair[1].endswith("logprobs")]
        self._scale = read.scale_of(stated)
        self._reliability_scale = read.scale_of([(columns.cell(row, "reliability"), "") for row in self._rows])

    def read(self) -> Log:
        notes: list[str] = []
        revisions: list[Recorded] = []
        left_out: Counter[str] = Counter()
        for key, rows in self._grouped(notes).items():
            found = [
                self._revision(key, group) for group in ([rows] if self._is_by_option else [[row] for row in rows])
            ]
            for row, other in zip(rows, found, strict=False):
                if other != found[0]:
                    hint = "" if "step" in self._columns else ROUNDS_OR_OPTIONS
                    raise row.error(f"gives other numbers for the same problem and step as {rows[0].place}{hint}")
            left_out["have no verdict"] += found[0] is None
            left_out["repeat an earlier row"] += len(found) - 1
            revisions += filter(None, found[:1])
        if not revisions:
            raise self._rows[0].error("has no verdict, and neither has any other row")
        notes += [f"{count:,} of its rows {reason}, and are left out." for reason, count in left_out.items() if count]
        if self._scale == 100:
            notes.append("The confidences are read as percentages.")
        keys = [each.correct_index for each in revisions if each.candidates == OWN_OR_OTHER]
        if n_keyed := len(keys) - keys.count(None):
            notes.append(
                f"{keys.count(0) / n_keyed:.0%} of the logged answers are right. With one confidence a row, accuracy "
                "in the results is another thing: how often that confidence is on the right side of 50%."
            )
        if unused := unused_columns(self._names, self._columns.values()):
            notes.append(f"These columns are not read: {listed(unused)}. --column FIELD=NAME reads one.")
        return Log(revisions, notes)

    def _grouped(self, notes: list[str]) -> dict[RevisionKey, list[FileRow]]:
        cell, keys = self._columns.cell, []
        for number, row in enumerate(self._rows, 1):
            model, dataset, condition, id = (
                cell(row, name).text for name in ("model", "dataset", "condition", "problem_id")
            )
            if "problem_id" in self._columns and not id:
                raise row.error("problem_id is missing")
            problem = (model or "imported", dataset or self._dataset, condition or "baseline", id or f"row {number}")
            keys.append((problem, read.whole(cell(row, "step")), row))
        if "problem_id" not in self._columns:
            notes.append("Each row is taken as a problem of its own. If some share one, add --column problem_id=NAME.")
        counts_from_0 = {problem for problem, step, _ in keys if step == 0} == {problem for problem, _, _ in keys}
        if counts_from_0:
            notes.append("Every problem starts at step 0, which is stored as step 1.")
        groups: dict[RevisionKey, list[FileRow]] = {}
        for problem, step, row in keys:
            step = 1 if step is None else step + counts_from_0
            if not 1 <= step <= MAX_STEP:
                raise cell(row, "step").error(f"counts from 1 (up to {MAX_STEP:,})")
            groups.setdefault((*problem, step), []).append(row)
        return groups

    def _revision(self, key: RevisionKey, rows: list[FileRow]) -> Recorded | None:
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
                return Recorded(*key, OWN_OR_OTHER, None, None, None, None, **self._details(rows))
            raise row.error(
                "needs prior and posterior as lists, or one row per option with a column option, "
                "or a pass or fail verdict beside its single confidences"
            )
        prior, posterior = (read.with_complement(self._confidence(*cells[name])) for name in ("prior", "posterior"))
        is_correct = read.truth(self._columns.cell(row, "is_correct"))
        correct = None if is_correct is None else int(not is_correct)
        more = _judging(0, passed) | self._details(rows)
        return Recorded(*key, OWN_OR_OTHER, prior, None, posterior, correct, **more)

    def _confidence(self, field: str, cell: LogCell) -> float | None:
        if field.endswith("logprobs") and not cell.is_missing:
            return read.chance_of_logprob(cell)
        return read.probability(cell, self._scale)

    def _details(self, rows: list[FileRow]) -> dict[str, Any]:
        reliability = read.probability(self._shared(rows, "reliability"), self._reliability_scale)
        return {"reliability": reliability, "cost_usd": read.dollars(self._shared(rows, "cost_usd"))}

    def _shared(self, rows: list[FileRow], field: str) -> LogCell:
        """A field of the whole revision, which one or all of its rows may give."""
        cells = [self._columns.cell(row, field) for row in rows]
        first, *others = [cell for cell in cells if cell.text] or cells
        for other in others:
            if other.text.removesuffix(".0") != first.text.removesuffix(".0"):
                raise other.row.error(f"{field} differs between the rows of one problem")
        return first

    def _lists(self, row: FileRow, cells: dict[str, tuple[str, LogCell]]) -> tuple[list[str] | None, Vectors]:
        """The candidates' names, if the row gives any, and its vectors."""
        if any(not isinstance(cell.value, list | dict) and not cell.is_missing for _, cell in cells.values()):
            raise row.error("prior, evidence and posterior must be lists")
        keyed = [cell.value for _, cell in cells.values() if isinstance(cell.value, dict)]
        names = list(dict.fromkeys(name for value in keyed for name in value))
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
        self, key: RevisionKey, rows: list[FileRow], names: list[str] | None, vectors: Vectors
    ) -> Recorded | None:
        row = rows[0]
        prior, evidence, posterior = (read.vector(cells, field) for field, cells in vectors.values())
        lengths = {len(each) for each in (names, prior, evidence, posterior) if each is not None}
        if len(lengths) > 1:
            raise row.error(f"prior, evidence{', options' * bool(names)} and posterior differ in length")
        k = max(lengths or (len(cells) for _, cells in vectors.values()))
        if not 2 <= k <= MAX_CANDIDATES:
            raise row.error(f"problem '{key[3]}' has {k} options; from 2 to {MAX_CANDIDATES:,} are allowed")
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
            *(*key, names or [str(index) for index in range(k)], prior, evidence, posterior, correct),
            **told | self._details(rows),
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
