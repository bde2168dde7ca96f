"""Loading a dataset by name, from a file or from memory, and putting its problems in a study's seeded order.

This is the entry point of the package. A study calls it before its first model call, and so does `alphalaw problems`.
"""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from alphalaw.datasets.base_rates import generate_problems
from alphalaw.datasets.hub import BENCHMARKS, DATASET_NAMES, download_benchmark
from alphalaw.datasets.layouts import USERS_OWN
from alphalaw.datasets.problem import Problem
from alphalaw.datasets.reader import ProblemReader
from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import join_names
from alphalaw.tabular.read import read_rows, rows_in_memory

STARTER_FILE = Path(str(files("alphalaw.datasets") / "starter.jsonl"))

log = logging.getLogger("alphalaw")


@dataclass(frozen=True)
class Dataset:
    """The problems of one file, with a record of how it was read."""

    name: str
    """Its name in every table: a built-in name, or the file's name without its suffix."""
    source: str
    """Where it came from: the hub's repository, the file's name, "generated" or "rows in memory"."""
    revision: str
    """Its version: the hub's commit, the file's SHA-256, or a hash of rows that were generated or held in memory."""
    problems: Sequence[Problem]
    """The problems, in the file's order."""
    skipped: dict[str, int]
    """The number of rows that were left out, by reason."""
    layout: str = ""
    """The name of the layout that the file was taken to have, such as that of a benchmark."""
    read_from: dict[str, list[str]] = field(default_factory=dict)
    """The columns that each field was read from."""
    unused: list[str] = field(default_factory=list)
    """The columns that are no part of any problem."""

    @cached_property
    def by_id(self) -> Mapping[str, Problem]:
        """The problems by their ids."""
        return {problem.id: problem for problem in self.problems}

    def in_seeded_order(self, seed: int, taken: Sequence[str] = ()) -> list[Problem]:
        """Return the problems in a seeded order, whose first N are the sample for a limit of N.

        Args:
            seed: The study's seed.
            taken: The ids of the problems that the study's earlier runs took, in their order. They stay in front, so
                that rows added to the file later never displace them.
        """
        places = {problem_id: place for place, problem_id in enumerate(taken)}

        def rank(problem: Problem) -> tuple[int, str]:
            return places.get(problem.id, len(places)), digest(seed, "sample", problem.id)

        return sorted(self.problems, key=rank)


def load_dataset(
    source: str, columns: Mapping[str, str] | None = None, answer_is: str | None = None, needs_key: bool = True
) -> Dataset:
    """Load a built-in dataset or a problem file.

    Args:
        source: One of `DATASET_NAMES`, or the path of a file.
        columns: The column that holds each field, where it is not the usual one. These are the user's `--column`.
        answer_is: How the file gives its keys: letter, text, index0 or index1. By default this is worked out.
        needs_key: Whether every problem must have an answer key. With a grader, an open question needs none.

    Raises:
        InputError: If the dataset cannot be found, downloaded or read.
    """
    if source == "base-rates":
        problems = generate_problems()
        revision = digest([(problem.question, problem.answer) for problem in problems])
        return Dataset(source, "generated", revision, problems, skipped={})

    reader = ProblemReader(columns, answer_is, needs_key)
    if source in BENCHMARKS:
        path, revision = download_benchmark(source)
        reader.read(source, read_rows(path, reader.required_columns))
        return _build_dataset(source, BENCHMARKS[source].repository, revision, reader)

    path = STARTER_FILE if source == "starter" else Path(source).expanduser()
    if not path.suffix and not path.exists():
        raise InputError(describe_unknown("dataset or missing file", source, DATASET_NAMES))
    reader.read(str(path), read_rows(path, reader.required_columns))
    return _build_dataset(path.stem, path.name, hash_file(path), reader)


def dataset_from_rows(
    name: str, rows: Any, columns: Mapping[str, str] | None = None, answer_is: str | None = None, needs_key: bool = True
) -> Dataset:
    """Build a dataset called `name` from a list of dicts or a data frame. The other arguments are `load_dataset`'s."""
    reader = ProblemReader(columns, answer_is, needs_key)
    file_rows = rows_in_memory(name, rows)
    reader.read(name, file_rows)

    # Empty cells are left out of the hash, so that a data frame and the dicts that it was made from agree.
    content_hash = hashlib.sha256()
    for row in file_rows:
        texts = {column: as_text(cell) for column, cell in row.cells.items()}
        content_hash.update(digest({column: text for column, text in texts.items() if text}).encode())
    return _build_dataset(name, "rows in memory", content_hash.hexdigest(), reader)


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file's bytes, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _build_dataset(name: str, source: str, revision: str, reader: ProblemReader) -> Dataset:
    """Return what a reader has read, after warning of anything in a user's own file that may surprise them."""
    if reader.layout is USERS_OWN and reader.unused:
        log.warning(
            "%s: these columns are not part of the problems: %s. To read one, name it with --column.",
            name,
            join_names(reader.unused),
        )
    if reader.layout is USERS_OWN and reader.guessed_distractors:
        log.warning(
            "%s: the questions are asked as multiple choice, with wrong options from %s. "
            "To ask them as open questions, add --column distractors=",
            name,
            join_names(reader.guessed_distractors),
        )
    return Dataset(
        name=name,
        source=source,
        revision=revision,
        problems=list(reader.problems.values()),
        skipped=dict(reader.skipped),
        layout=reader.layout.name,
        read_from=reader.read_from,
        unused=reader.unused,
    )
