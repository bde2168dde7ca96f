"""Seeing how a problem file is read."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from alphalaw.datasets.dataset import Dataset as Dataset
from alphalaw.datasets.dataset import dataset_from_rows, load_dataset
from alphalaw.datasets.problem import Problem

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = Mapping[str, str] | None


def problems(dataset: Any, *, columns: Columns = None, answer_is: str | None = None) -> "DataFrame":
    """The problems that a study would get from a dataset, one a row. Nothing is bought or stored.

    Args:
        dataset: A dataset's name, a file's path, a list of dicts or a data frame.
        columns: The column that holds a field, such as `{"question": "prompt"}`.
        answer_is: `letter`, `text`, `index0` or `index1`, where the answers do not show which.
    """
    import pandas as pd

    return pd.DataFrame(map(problem_record, read_dataset(dataset, columns, answer_is).problems))


def read_dataset(dataset: Any, columns: Columns, answer_is: str | None) -> Dataset:
    if isinstance(dataset, str | os.PathLike):
        return load_dataset(str(dataset), columns, answer_is)
    return dataset_from_rows("dataset", dataset, columns, answer_is)


def problem_record(problem: Problem) -> dict[str, Any]:
    """As in the table `problems`, an open problem's options are None."""
    return {
        "problem_id": problem.id,
        "question": problem.question,
        "options": list(problem.options) or None,
        "answer": problem.answer,
        "domain": problem.domain,
        "is_ordered": problem.is_ordered,
    }
