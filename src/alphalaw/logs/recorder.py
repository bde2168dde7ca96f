"""Writing a log for `import` from inside a live loop."""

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
from alphalaw.logs.reading.entries import CONVERSATION_KEY
from alphalaw.tabular.cells import plain_value

MAY_BE_NONE = {*FEEDBACK, *PRIORS, *TURN_CONTENT, "prior_answer", "posterior_answer"}
"""None there says that the model or the check gave nothing."""
SHAPES = {
    "conversations": {"messages"},
    "pairs of answers": {"prior_answer", "posterior_answer"},
    "revisions": set(PRIORS),
    "turns": {"round", "answer", "reply"},
}
"""A record has the first shape that one of its fields gives it. A file has one shape."""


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
        self._names = {"model": model, "dataset": dataset, "condition": condition}
        self._lock = threading.Lock()
        self._last: dict[tuple[str, ...], int] = {}
        self._shape = ""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        with self.path.open("rb") as file:
            for line in file:
                # A line that is not ours is left for `import` to name; it must not stop the loop.
                with suppress(ValueError, TypeError, AttributeError):
                    self._count(json.loads(line))

    def record(self, problem_id: str | int, **fields: Any) -> None:
        """Add one turn, revision or conversation. It is checked first, so what is written can be imported.

        Args:
            fields: Any fields of a log. For a turn, `answer` or `is_correct`, and perhaps `correct_option`,
                `confidence`, `agent` or `trial`. For a revision, `prior` and `posterior` (the confidence from 0 to 1
                in the same answer, or probabilities over the options; None where the model gave none), and what it
                was told as `verdict` (True for a pass), `endorsed` or `evidence`. For a conversation, `messages`.
        """
        if unknown_fields := [name for name in fields if name not in FIELDS]:
            raise InputError(describe_unknown("field", unknown_fields[0], FIELDS))
        given = {
            name: value for name, value in (self._names | fields).items() if value is not None or name in MAY_BE_NONE
        }
        row = plain_value({"problem_id": str(problem_id)} | given)
        if (shape := _shape(row, self._shape)) == "revisions":
            row = {"problem_id": "", "prior": None, "posterior": None} | row
        with self._lock:
            if self._shape not in ("", shape):
                raise InputError(f"{self.path} holds {self._shape}; record {shape} in another file")
            if shape != "conversations" and not row.keys() & {"round", "step"}:
                counter, before = ("round", -1) if shape == "turns" else ("step", 0)
                row[counter] = self._last.get(_conversation(row), before) + 1
            _check(row, shape)
            self._append(json.dumps(row, default=str).encode() + b"\n")
            self._count(row)

    def _count(self, row: dict[str, Any]) -> None:
        number, conversation = int(row.get("round", row.get("step", 1))), _conversation(row)
        self._last[conversation], self._shape = (
            max(self._last.get(conversation, number), number),
            _shape(row, self._shape),
        )

    def _append(self, line: bytes) -> None:
        """One write to the end of the file, so that lines from several processes never mix."""
        with self.path.open("a+b") as file:
            if file.seek(0, os.SEEK_END) and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                line = b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


def _conversation(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(row.get(name, "")) for name in CONVERSATION_KEY)


def _shape(row: dict[str, Any], of_file: str) -> str:
    """With none of the fields of `SHAPES`, an outcome alone is a turn, and anything else a revision with no prior."""
    is_outcome = "is_correct" in row and of_file != "revisions" and not row.keys() & set(POSTERIORS)
    return next(
        (shape for shape, fields in SHAPES.items() if row.keys() & fields), "turns" if is_outcome else "revisions"
    )


def _check(row: dict[str, Any], shape: str) -> None:
    """A row alone must mean what it will mean among the others."""
    name = f"the record of '{row['problem_id']}'"
    for field in ("prior", "posterior", "reliability", "confidence"):
        with suppress(ValueError, TypeError):
            if float(row.get(field) or 0) > 1:
                raise InputError(f"{name}: {field} must be from 0 to 1, but is {row[field]}")
    if shape != "turns" and row.get("step") == 0:
        raise InputError(f"{name}: step counts from 1; leave it out to have the steps counted")
    if shape == "revisions" and not row.keys() & {*FEEDBACK, "agent", "team", "event_outcome"}:
        raise InputError(f"{name}: give verdict, endorsed or evidence; verdict=None says that the check gave none")
    if shape != "revisions" or not row.keys() & set(FEEDBACK) or any(row.get(field) is not None for field in FEEDBACK):
        read_log([read_frame(name, [row], ReadOptions())], ReadOptions())
