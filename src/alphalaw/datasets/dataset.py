"""Loading a dataset by name, from a file or from memory, and putting its problems in a study's seeded order.

This is the entry point of the package. A study calls it before its first model call, and so does `alphalaw problems`.
"""

import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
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
from alphalaw.tabular.headers import MissingColumns, RequiredColumns
from alphalaw.tabular.read import read_rows, rows_in_memory
from alphalaw.tabular.rows import FileRow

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
    """The columns that no field was read from."""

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


@dataclass(frozen=True)
class StudyNeeds:
    """What a study needs of a dataset's problems."""

    has_grader: bool = False
    """Whether a user's function grades the open answers, so that an open question needs no answer key."""
    uses_key: bool = True
    """Whether any condition works from the answer key. If none does, a file of multiple choice may have no key."""
    columns: frozenset[str] = frozenset()
    """The further columns that the study's templates and verifiers read. They are not reported as unused."""


USUAL_NEEDS = StudyNeeds()


def load_dataset(
    source: str, columns: Mapping[str, str] | None = None, answer_is: str | None = None, needs: StudyNeeds = USUAL_NEEDS
) -> Dataset:
    """Load a built-in dataset or a problem file.

    Args:
        source: One of `DATASET_NAMES`, or the path of a file.
        columns: The column that holds each field, where it is not the usual one. These are the user's `--column`.
        answer_is: How the file gives its keys: letter, text, index0 or index1. By default this is worked out.
        needs: What the study needs of the problems. By default each must have an answer key.

    Raises:
        InputError: If the dataset cannot be found, downloaded or read.
    """
    if source == "base-rates":
        problems = generate_problems()
        revision = digest([(problem.question, problem.answer) for problem in problems])
        return Dataset(source, "generated", revision, problems, skipped={})

    if source in BENCHMARKS:
        reader = ProblemReader(columns, answer_is, needs_key=not needs.has_grader)
        path, revision = download_benchmark(source)
        reader.read(source, read_rows(path, reader.required_columns))
        return _build_dataset(source, BENCHMARKS[source].repository, revision, reader, needs)

    path = STARTER_FILE if source == "starter" else Path(source).expanduser()
    if not path.suffix and not path.exists():
        raise InputError(describe_unknown("dataset or missing file", source, DATASET_NAMES))
    reader = _read_problems(str(path), partial(read_rows, path), columns, answer_is, needs)
    return _build_dataset(path.stem, path.name, hash_file(path), reader, needs)


def dataset_from_rows(
    name: str,
    rows: Any,
    columns: Mapping[str, str] | None = None,
    answer_is: str | None = None,
    needs: StudyNeeds = USUAL_NEEDS,
) -> Dataset:
    """Build a dataset called `name` from a list of dicts or a data frame. The other arguments are `load_dataset`'s."""
    file_rows = rows_in_memory(name, rows)
    reader = _read_problems(name, lambda _: file_rows, columns, answer_is, needs)

    # Empty cells are left out of the hash, so that a data frame and the dicts that it was made from agree.
    content_hash = hashlib.sha256()
    for row in file_rows:
        texts = {column: as_text(cell) for column, cell in row.cells.items()}
        content_hash.update(digest({column: text for column, text in texts.items() if text}).encode())
    return _build_dataset(name, "rows in memory", content_hash.hexdigest(), reader, needs)


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file's bytes, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_problems(
    name: str,
    get_rows: Callable[[RequiredColumns], Iterable[FileRow]],
    columns: Mapping[str, str] | None,
    answer_is: str | None,
    needs: StudyNeeds,
) -> ProblemReader:
    """Return a reader that has read the rows. They are read without a key only if no column holds one."""
    reader = ProblemReader(columns, answer_is, needs_key=not needs.has_grader)
    try:
        reader.read(name, get_rows(reader.required_columns))
    except MissingColumns as error:
        if needs.uses_key or needs.has_grader:
            raise
        reader = ProblemReader(columns, answer_is, needs_key=False, has_no_key=True)
        reader.read(name, get_rows(reader.required_columns))
        if not all(problem.options for problem in reader.problems.values()):
            raise InputError(
                f"{error} Without an answer key, every problem needs options, such as a judge's possible verdicts."
            ) from None
    return reader


def _build_dataset(name: str, source: str, revision: str, reader: ProblemReader, needs: StudyNeeds) -> Dataset:
    """Return what a reader has read, after warning of anything in a user's own file that may surprise them."""
    if reader.has_no_key:
        log.warning(
            "%s has no answer key, so changes of answer can be measured, but accuracy cannot. "
            "If a column holds the correct answers, name it with --column answer=NAME.",
            name,
        )
    unused = [column for column in reader.unused if column not in needs.columns]
    if reader.layout is USERS_OWN and unused:
        log.warning(
            "%s: these columns are not part of the problems: %s. To read one, name it with --column.",
            name,
            join_names(unused),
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
