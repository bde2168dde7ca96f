"""Decide what an export covers: one study and, if the user asks, only some of its models and datasets.

Narrowing only leaves rows out. Ranks and colours stay as they are in the report, so that figures of different models
agree with each other.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from duckdb import DuckDBPyConnection

from alphalaw.errors import InputError, describe_unknown
from alphalaw.report.blocks.chart import Chart
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.blocks.table import ShownTable
from alphalaw.report.data import ReportData
from alphalaw.report.rows.row import Row, RowT
from alphalaw.store.results.query import study_names

logger = logging.getLogger("alphalaw")

BlockT = TypeVar("BlockT", bound=Chart | Plot | ShownTable)
MODEL_COLUMNS = ("model", "model_a", "model_b")
"""The columns that can name a row's model. A row that compares two models has the last two."""


@dataclass(frozen=True)
class Scope:
    """The models and datasets to export. An empty list stands for all of them."""

    models: Sequence[str] = ()
    """The models, as the study names them."""
    datasets: Sequence[str] = ()
    """The datasets' names."""

    @property
    def is_narrowed(self) -> bool:
        """Whether anything is left out."""
        return bool(self.models or self.datasets)

    def select(self, rows: Iterable[RowT]) -> list[RowT]:
        """Return the rows that are about these models and datasets alone.

        A row that names no model is dropped if models are chosen, and likewise for datasets. A team's row is kept if
        any of its members is chosen.
        """
        return list(filter(self._has_dataset, filter(self._has_model, rows)))

    def narrow(self, block: BlockT) -> BlockT:
        """Return a table or a figure with only the selected rows."""
        return replace(block, rows=self.select(block.rows)) if self.is_narrowed else block

    def _has_model(self, row: Row) -> bool:
        if not self.models:
            return True
        team_members = row.value("models")
        if team_members:
            return any(model in self.models for model in team_members)
        models = {row.value(column) for column in MODEL_COLUMNS} - {None}
        return bool(models) and models.issubset(self.models)

    def _has_dataset(self, row: Row) -> bool:
        return not self.datasets or row.value("dataset") in self.datasets


def choose_study(connection: DuckDBPyConnection, study: str | None) -> ReportData:
    """Return the results of the named study, or by default of the one that was run last.

    Raises:
        InputError: If the results hold no study.
    """
    names = study_names(connection)
    if not names:
        raise InputError("The workspace holds no study yet. Run one first.")
    if study is None and len(names) > 1:
        logger.warning("Using the study '%s', which was run last. Choose another with --study.", names[0])
    return ReportData(connection, study or names[0])


def choose_scope(studies: Sequence[ReportData], models: Sequence[str], datasets: Sequence[str]) -> Scope:
    """Return the scope that the user's names stand for. A model may be given by the short name that the report shows.

    Raises:
        InputError: If none of the studies has one of the models or datasets.
    """
    if not models and not datasets:
        return Scope()
    models_by_name: dict[str, str] = {}
    known_datasets = []
    for data in studies:
        models_by_name |= {data.model_name(model): model for model in data.ranked_models}
        known_datasets += data.distinct("dataset")
    # Full names are added last, so that they win over another model's short name.
    for data in studies:
        models_by_name |= {model: model for model in data.ranked_models}

    for model in models:
        if model not in models_by_name:
            raise InputError(describe_unknown("model", model, models_by_name))
    for dataset in datasets:
        if dataset not in known_datasets:
            raise InputError(describe_unknown("dataset", dataset, dict.fromkeys(known_datasets)))
    return Scope([models_by_name[model] for model in models], datasets)
