"""`problems` shows how a dataset is read, so that a user can check that before paying for a study of it."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from alphalaw.datasets.dataset import Dataset, StudyNeeds, dataset_from_rows, load_dataset
from alphalaw.datasets.problem import Problem

if TYPE_CHECKING:
    from pandas import DataFrame


def problems(dataset: Any, *, columns: Mapping[str, str] | None = None, answer_is: str | None = None) -> "DataFrame":
    """Return the problems that a study would get from a dataset. No model is called, and nothing is stored.

    Args:
        dataset: A dataset's name, a file's path, a list of dicts or a data frame.
        columns: For any field that is not found by itself, the column that holds it, such as `{"question": "prompt"}`.
        answer_is: How the answer key is written, if that is ambiguous: `letter`, `text`, `index0` or `index1`.

    Returns:
        A data frame with a row for each problem, and the columns `problem_id`, `question`, `options`, `answer`,
        `domain` and `is_ordered`.

    Raises:
        InputError: If the dataset cannot be found or read.

    Example:
        alphalaw.problems("questions.csv", columns={"question": "prompt"}).head()
    """
    import pandas as pd

    return pd.DataFrame(map(problem_as_row, read_dataset(dataset, columns, answer_is).problems))


def read_dataset(dataset: Any, columns: Mapping[str, str] | None, answer_is: str | None) -> Dataset:
    """Read a dataset from a name, a path, or rows in memory. The arguments are those of `problems`."""
    # No study is known here, and some need no answer key.
    needs = StudyNeeds(uses_key=False)
    if isinstance(dataset, str | os.PathLike):
        return load_dataset(str(dataset), columns, answer_is, needs)
    return dataset_from_rows("dataset", dataset, columns, answer_is, needs)


def problem_as_row(problem: Problem) -> dict[str, Any]:
    """Return a problem as the user gets it in a data frame, CSV or JSON. An open problem's options are None."""
    return {
        "problem_id": problem.id,
        "question": problem.question,
        "options": list(problem.options) or None,
        "answer": problem.answer,
        "domain": problem.domain,
        "is_ordered": problem.is_ordered,
    }
