"""Writing a log from inside a user's own loop, for `alphalaw import` to read later.

Each row is checked with the importer's own reader before it is written, so a mistake shows while the loop still runs.
"""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError, describe_unknown
from alphalaw.logs.fields import FEEDBACK, FIELDS, POSTERIORS, PRIORS, TURN_CONTENT
from alphalaw.logs.formats.files import read_frame
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.read import read_log
from alphalaw.logs.reading.entries import CONVERSATION_ID_FIELDS
from alphalaw.tabular.cells import plain_value

FIELDS_THAT_KEEP_NONE = {*FEEDBACK, *PRIORS, *TURN_CONTENT, "prior_answer", "posterior_answer"}
"""In these fields None is written, and means that the model or the verifier gave nothing.

Any other field whose value is None is left out of the row.
"""
SHAPES = {
    "conversations": {"messages"},
    "pairs of answers": {"prior_answer", "posterior_answer"},
    "revisions": set(PRIORS),
    "turns": {"round", "answer", "reply"},
}
"""The shapes that a row can have, each with the fields that show it. All the rows of a file must have one shape."""


class Recorder:
    """Appends turns or revisions to a JSONL file that `alphalaw import` reads. Threads may share one.

    Each is on disk when `record` returns. A conversation that the file already holds goes on at its next round or step.

    Args:
        path: A .jsonl file, which is made if it is missing.
        model, dataset, condition: Names for the tables. The dataset's is by default the file's stem.
    """

    def __init__(
        self, path: str | Path, *, model: str | None = None, dataset: str | None = None, condition: str | None = None
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        if self.path.suffix.lower() != ".jsonl":
            raise InputError(f"{path}: a Recorder's file must end in .jsonl")
        self._labels = {"model": model, "dataset": dataset, "condition": condition}
        self._lock = threading.Lock()
        self._last_number_by_conversation: dict[tuple[str, ...], int] = {}
        self._shape = ""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        with self.path.open("rb") as file:
            for line in file:
                # A malformed line must not stop the user's loop. `import` will report it.
                with suppress(ValueError, TypeError, AttributeError):
                    self._remember(json.loads(line))

    def record(self, problem_id: str | int, **fields: Any) -> None:
        """Add one turn, revision or conversation. It is checked first, so what is written can be imported.

        Args:
            problem_id: The problem that the conversation is about.
            fields: Any fields of a log. For a turn, `answer` or `is_correct`, and perhaps `correct_option`,
                `confidence`, `agent` or `trial`. For a revision, `prior` and `posterior` (the confidence from 0 to 1
                in the same answer, or probabilities over the options; None where the model gave none), and what it
                was told as `verdict` (True for a pass), `endorsed` or `evidence`. For a conversation, `messages`.
        """
        unknown_fields = [name for name in fields if name not in FIELDS]
        if unknown_fields:
            raise InputError(describe_unknown("field", unknown_fields[0], FIELDS))
        row: dict[str, Any] = {"problem_id": str(problem_id)}
        for name, value in (self._labels | fields).items():
            if value is not None or name in FIELDS_THAT_KEEP_NONE:
                row[name] = plain_value(value)
        shape = _find_shape(row, self._shape)
        if shape == "revisions":
            # A revision is recognised by having both columns, so they are written even when empty.
            row = {"problem_id": "", "prior": None, "posterior": None} | row
        with self._lock:
            if self._shape not in ("", shape):
                raise InputError(f"{self.path} holds {self._shape}; record {shape} in another file")
            if shape != "conversations" and not row.keys() & {"round", "step"}:
                self._add_next_number(row, shape)
            _check_row(row, shape)
            self._append(json.dumps(row, default=str).encode() + b"\n")
            self._remember(row)

    def _add_next_number(self, row: dict[str, Any], shape: str) -> None:
        """Give a row the next number in its conversation. Rounds count from 0, and steps from 1."""
        last_number = self._last_number_by_conversation.get(_conversation_id(row))
        if shape == "turns":
            row["round"] = 0 if last_number is None else last_number + 1
        else:
            row["step"] = 1 if last_number is None else last_number + 1

    def _remember(self, row: dict[str, Any]) -> None:
        """Note the shape of a row that is in the file, and how far its conversation has come."""
        number = int(row.get("round", row.get("step", 1)))
        conversation_id = _conversation_id(row)
        last_number = self._last_number_by_conversation.get(conversation_id, number)
        self._last_number_by_conversation[conversation_id] = max(last_number, number)
        self._shape = _find_shape(row, self._shape)

    def _append(self, line: bytes) -> None:
        """Add a line to the file in a single write, so that lines from several processes never mix."""
        with self.path.open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            ends_in_open_line = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            if ends_in_open_line:
                line = b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


def _conversation_id(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(row.get(name, "")) for name in CONVERSATION_ID_FIELDS)


def _find_shape(row: dict[str, Any], shape_of_file: str) -> str:
    """Return the first of `SHAPES` that a row shows. Failing that, `is_correct` alone makes it a turn."""
    for shape, fields in SHAPES.items():
        if row.keys() & fields:
            return shape
    is_only_outcome = "is_correct" in row and not row.keys() & set(POSTERIORS)
    return "turns" if is_only_outcome and shape_of_file != "revisions" else "revisions"


def _check_row(row: dict[str, Any], shape: str) -> None:
    """Raise InputError if a row cannot be imported, or would change how the other rows are read."""
    name = f"the record of '{row['problem_id']}'"
    # One number above 1 would make the importer take the whole column for percentages.
    for field in ("prior", "posterior", "reliability", "confidence"):
        with suppress(ValueError, TypeError):
            if float(row.get(field) or 0) > 1:
                raise InputError(f"{name}: {field} must be from 0 to 1, but is {row[field]}.")
    if shape != "turns" and row.get("step") == 0:
        raise InputError(f"{name}: step counts from 1. Leave it out to have the steps counted.")
    if shape == "revisions":
        if not row.keys() & {*FEEDBACK, "agent", "team", "event_outcome"}:
            raise InputError(f"{name}: give verdict, endorsed or evidence. If the check gave none, give verdict=None.")
        feedback = [row[field] for field in FEEDBACK if field in row]
        if feedback and all(value is None for value in feedback):
            # The importer skips such a row, and would refuse a log that has no other.
            return
    read_log([read_frame(name, [row], ReadOptions())], ReadOptions())
