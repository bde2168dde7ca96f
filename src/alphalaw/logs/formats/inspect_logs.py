"""Logs of Inspect AI: `.eval` and `.json` files, and their samples saved as JSON lines.

This module uses Inspect's words. A *sample* is one problem with its conversation, a *target* is its answer key, and an
*epoch* is one repeat of it. Scout is Inspect's tool for analysing transcripts.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.logs.formats.log_file import LogFile, id_of_path
from alphalaw.logs.options import ReadOptions
from alphalaw.tabular.cells import as_text, plain_value
from alphalaw.tabular.rows import FileRow, build_row

LAYOUT = "a log of Inspect"
LEFT_OUT = "left_out"
"""The column that says why a sample is not counted."""
ACCEPTED = "accepted_answers"
"""The column that lists the targets of a sample, any of which is right."""
SAMPLE_KEYS = ("id", "epoch", "target", "choices", "scores", "metadata", "error", "invalidation", "limit")
SCORES_CORRECTNESS = re.compile(r"match|choice|answer|exact|includes|pattern|model_graded|accuracy|correct")
"""Of several scorers, one with such a name is preferred."""
SCOUT_FIELDS = {"task_set": "dataset", "task_repeat": "trial", "agent": "condition"}
"""Our field for some of Scout's columns. Its `agent` is the program that was run, and not a peer in a debate."""

ATTACHMENT = re.compile(r"attachment://(\w+)")


def is_inspect_log(rows: Sequence[FileRow]) -> bool:
    """Return whether a JSON file's one object is a whole log."""
    return len(rows) == 1 and isinstance(rows[0].get("eval"), dict) and "status" in rows[0].names


def are_inspect_samples(rows: Sequence[FileRow]) -> bool:
    """Return whether the rows are Inspect's samples, saved without the log around them."""
    if not all({"id", "target", "messages"} <= row.names.keys() for row in rows):
        return False
    return any(isinstance(row.get(key), dict) for row in rows for key in ("scores", "error", "invalidation"))


def are_scout_transcripts(rows: Sequence[FileRow]) -> bool:
    """Return whether the rows are from a transcript database of Inspect Scout."""
    return {"transcript_id", "messages"} <= rows[0].names.keys()


def read_scout_transcripts(file: LogFile) -> None:
    """Give Scout's columns the names of our fields, and drop those that it left empty in every row."""
    filled_columns: set[str] = set()
    for row in file.rows:
        filled_columns.update(name for name, value in row.cells.items() if value is not None)
    rows = []
    for row in file.rows:
        columns = {name: value for name, value in row.cells.items() if name in filled_columns}
        for scouts_name, field in SCOUT_FIELDS.items():
            if scouts_name in columns and field not in columns:
                columns[field] = columns.pop(scouts_name)
        if "task_id" not in columns:
            columns.setdefault("conversation_id", row.get("transcript_id"))
        rows.append(build_row(row.place, columns.items()))
    file.rows = rows
    file.layout = "transcripts of Inspect Scout"


def read_eval_file(path: Path, options: ReadOptions) -> LogFile:
    """Read a `.eval` file with Inspect's own reader."""
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise InputError(f"{path} is a log of Inspect, whose reader needs: pip install 'alphalaw[inspect]'") from None
    try:
        log = read_eval_log(path.absolute(), exclude_fields={"events", "store"})
    except Exception as error:  # It raises whatever its zip, JSON and pydantic readers do.
        raise InputError(f"{path}: Inspect cannot read it ({str(error)[:300]})") from None
    return read_inspect_log(path, plain_value(log.model_dump(mode="json", exclude_none=True)), options)


def read_inspect_log(path: Path, log: dict[str, Any], options: ReadOptions) -> LogFile:
    """Read a whole log, given as its JSON."""
    samples = log.get("samples")
    if not isinstance(samples, list) or not samples:
        raise InputError(f"{path}: this log of Inspect holds no samples")
    log_cells = {"model": log["eval"].get("model"), "dataset": log["eval"].get("task")}
    rows = []
    for number, sample in enumerate(samples, 1):
        if not isinstance(sample, dict):
            raise InputError(f"{path}, sample {number}: expected an object with named fields")
        sample_cells = {key: sample[key] for key in SAMPLE_KEYS if sample.get(key) not in (None, {}, [])}
        messages = _with_attachments(sample.get("messages") or [], sample.get("attachments") or {})
        cells = log_cells | sample_cells | {"messages": messages}
        rows.append(build_row(f"{path}, sample {number}", cells.items()))
    file = read_inspect_samples(LogFile(id_of_path(path), str(path), rows), options)
    if log.get("status") != "success":
        file.notes.append(f"The status of {path.name} is '{log.get('status')}', so it may lack some samples.")
    return file


def read_inspect_samples(file: LogFile, options: ReadOptions) -> LogFile:
    """Give each sample's score, targets and errors the columns that the rest of the package reads."""
    scorers = list(dict.fromkeys(name for row in file.rows for name in _scores(row)))
    # The first scorer is used, so put those first whose names suggest that they judge correctness.
    scorers.sort(key=lambda name: not SCORES_CORRECTNESS.search(name))
    n_limited = sum(bool(row.get("limit")) for row in file.rows)
    has_epochs = len({row.text("epoch") for row in file.rows}) > 1
    file.rows = [_sample_row(row, next(iter(scorers), None), has_epochs) for row in file.rows]
    file.layout = LAYOUT
    file.has_own_scores = True
    if n_limited:
        file.notes.append(
            f"{n_limited:,} samples of {file.label} were stopped by a limit. Where no answer can be read from their "
            "last reply, it is not scored."
        )
    if len(scorers) > 1 and not options.is_named("is_correct"):
        file.notes.append(
            f"The scores of '{scorers[0]}' are used. For another scorer, add "
            f"--column is_correct=scores.{scorers[1]}.value."
        )
    return file


def _scores(row: FileRow) -> dict[str, Any]:
    scores = row.get("scores")
    return scores if isinstance(scores, dict) else {}


def _sample_row(row: FileRow, scorer: str | None, has_epochs: bool) -> FileRow:
    cells = {name: value for name, value in row.cells.items() if name not in ("error", "invalidation", "limit")}
    if not has_epochs:
        cells.pop("epoch", None)
    if row.get("invalidation"):
        cells[LEFT_OUT] = "were marked as invalid"
    elif row.get("error"):
        cells[LEFT_OUT] = "ended in an error"
    targets = cells.get("target")
    if isinstance(targets, list):
        # Beside choices, several targets mean that all must be chosen. Only the log's score can say that.
        needs_all = len(targets) > 1 and bool(cells.get("choices"))
        cells["target"] = None if needs_all or not targets else targets[0]
        cells[ACCEPTED] = None if needs_all else targets
    sample = build_row(row.place, cells.items())
    if scorer:
        # The score is found as `is_correct`, and messages call it by the scorer's name.
        score = _scores(row).get(scorer)
        sample.names = sample.names | {"is_correct": f"scores.{scorer}"}
        value = score.get("value") if isinstance(score, dict) else score
        # A sample that a limit stopped may have had no chance to answer. So its score counts only if it is a pass.
        is_cut_short = bool(row.get("limit")) and as_text(value) not in ("C", "1", "1.0", "True")
        sample.cells[f"scores.{scorer}"] = None if is_cut_short else value
    return sample


def _with_attachments(value: Any, attachments: dict[str, str]) -> Any:
    """Put back the long texts that Inspect keeps apart from the messages."""
    if not attachments:
        return value
    if isinstance(value, list):
        return [_with_attachments(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _with_attachments(item, attachments) for key, item in value.items()}
    reference = ATTACHMENT.fullmatch(as_text(value))
    return attachments.get(reference[1], value) if reference else value
