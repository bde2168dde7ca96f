"""Loading a dataset, and drawing a study's problems from it."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from alphalaw.datasets.base_rates import base_rates
from alphalaw.datasets.hub import BENCHMARKS, DATASET_NAMES, download
from alphalaw.datasets.layouts import OWN
from alphalaw.datasets.problem import Problem
from alphalaw.datasets.reader import ProblemReader
from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import join_names
from alphalaw.tabular.read import read_rows, rows_in_memory

log = logging.getLogger("alphalaw")


@dataclass(frozen=True)
class Dataset:
    name: str
    source: str
    revision: str
    """The hub's commit, the file's SHA-256, or a hash of rows that were generated or held in memory."""
    problems: Sequence[Problem]
    skipped: dict[str, int]
    """Rows left out, by reason."""
    layout: str = ""
    """Whose columns the file was taken to have."""
    read_from: dict[str, list[str]] = field(default_factory=dict)
    """The columns that each field was read from."""
    unused: list[str] = field(default_factory=list)
    """The columns that are no part of any problem."""

    @cached_property
    def by_id(self) -> Mapping[str, Problem]:
        return {problem.id: problem for problem in self.problems}

    def in_seeded_order(self, seed: int, taken: Sequence[str] = ()) -> list[Problem]:
        """Return the problems in a seeded order, whose first N are the sample for a limit of N.

        The ids in `taken` stay in front, so that rows added later never displace a study's problems.
        """
        places = {problem_id: place for place, problem_id in enumerate(taken)}

        def rank(problem: Problem) -> tuple[int, str]:
            return places.get(problem.id, len(places)), digest(seed, "sample", problem.id)

        return sorted(self.problems, key=rank)


def load_dataset(
    source: str, columns: Mapping[str, str] | None = None, answer_is: str | None = None, needs_key: bool = True
) -> Dataset:
    """`source` is a dataset's name or a file's path. `columns` names the column that holds a field."""
    if source == "base-rates":
        problems = base_rates()
        return Dataset(source, "generated", digest([(each.question, each.answer) for each in problems]), problems, {})
    reader = ProblemReader(columns, answer_is, needs_key)
    if source in BENCHMARKS:
        path, revision = download(source)
        reader.read(source, read_rows(path, reader.wanted))
        return _dataset(source, BENCHMARKS[source].repository, revision, reader)
    path = Path(str(files("alphalaw.datasets") / "starter.jsonl") if source == "starter" else source).expanduser()
    if not path.suffix and not path.exists():
        raise InputError(describe_unknown("dataset or missing file", source, DATASET_NAMES))
    reader.read(str(path), read_rows(path, reader.wanted))
    return _dataset(path.stem, path.name, hash_file(path), reader)


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def dataset_from_rows(
    name: str, rows: Any, columns: Mapping[str, str] | None = None, answer_is: str | None = None, needs_key: bool = True
) -> Dataset:
    """Problems from a list of dicts or a data frame."""
    reader, content = ProblemReader(columns, answer_is, needs_key), hashlib.sha256()
    found = rows_in_memory(name, rows)
    reader.read(name, found)
    for row in found:
        content.update(digest({column: text for column, cell in row.cells.items() if (text := as_text(cell))}).encode())
    return _dataset(name, "rows in memory", content.hexdigest(), reader)


def _dataset(name: str, source: str, revision: str, reader: ProblemReader) -> Dataset:
    if reader.unused and reader.layout is OWN:
        log.warning("%s: these columns are no part of the problems: %s", name, join_names(reader.unused))
    problems = list(reader.problems.values())
    if reader.layout is OWN and reader.guessed_distractors:
        log.warning(
            "%s: the questions are asked as multiple choice, with wrong options from %s. "
            "To ask them as open questions, add --column distractors=",
            name,
            join_names(reader.guessed_distractors),
        )
    return Dataset(
        name, source, revision, problems, dict(reader.skipped), reader.layout.name, reader.read_from, reader.unused
    )
