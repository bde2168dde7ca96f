"""Writing a log for `import` from inside a live loop."""

import json
import os
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError, unknown
from alphalaw.study.datasets.log_columns import FIELDS
from alphalaw.study.datasets.logs import log_from_rows
from alphalaw.study.datasets.rows import plain_value

PROBLEM = ("model", "dataset", "condition", "problem_id")
TOLD = ("verdict", "endorsed", "endorsed_index", "evidence")


class Recorder:
    """Appends revisions to a JSONL file that `alphalaw import` reads. Threads may share one.

    Each revision is on disk when `record` returns. A problem that the file already holds goes on at its next step.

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
        self._last_step: Counter[tuple[str, ...]] = Counter()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        with self.path.open("rb") as file:
            for line in file:
                # A line that is not ours is left for `import` to name; it must not stop the loop.
                with suppress(ValueError, TypeError, AttributeError):
                    self._count(json.loads(line))

    def record(self, problem_id: str | int, *, prior: Any = None, posterior: Any = None, **fields: Any) -> None:
        """Add one revision. It is checked first, so what is written can be imported.

        Args:
            prior, posterior: The confidence from 0 to 1 in the same answer before and after the verdict, or
                probabilities over the options as a list or dict. None where the model gave none.
            fields: What the model was told, as `verdict` (True for a pass), `endorsed` or `evidence`, and any other
                field of a log, such as `is_correct`, `cost_usd`, `reliability`, `step` or `condition`.
        """
        if unknown_fields := [name for name in fields if name not in FIELDS]:
            raise InputError(unknown("field", unknown_fields[0], FIELDS))
        given = {name: value for name, value in (self._names | fields).items() if value is not None or name in TOLD}
        row = plain_value({"problem_id": str(problem_id), "prior": prior, "posterior": posterior} | given)
        _check(row)
        with self._lock:
            row.setdefault("step", self._last_step[_problem(row)] + 1)
            self._append(json.dumps(row, default=str).encode() + b"\n")
            self._count(row)

    def _count(self, row: dict[str, Any]) -> None:
        self._last_step[_problem(row)] = max(self._last_step[_problem(row)], int(row.get("step", 1)))

    def _append(self, line: bytes) -> None:
        """One write to the end of the file, so that lines from several processes never mix."""
        with self.path.open("a+b") as file:
            if file.seek(0, os.SEEK_END) and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                line = b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


def _problem(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(row.get(name, "")) for name in PROBLEM)


def _check(row: dict[str, Any]) -> None:
    """A row alone must mean what it will mean among the others."""
    name = f"the record of '{row['problem_id']}'"
    for field in ("prior", "posterior", "reliability"):
        with suppress(ValueError, TypeError):
            if float(row.get(field) or 0) > 1:
                raise InputError(f"{name}: {field} must be from 0 to 1, but is {row[field]}")
    if row.get("step") == 0:
        raise InputError(f"{name}: step counts from 1; leave it out to have the steps counted")
    if not row.keys() & set(TOLD):
        raise InputError(f"{name}: give verdict, endorsed or evidence; verdict=None says that the check gave none")
    if any(row.get(field) is not None for field in TOLD):
        log_from_rows(name, [row])
