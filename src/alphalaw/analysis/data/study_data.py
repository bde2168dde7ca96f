"""Give the analyses one study's data, selected from DuckDB when it is first needed.

Every analysis takes a `StudyData`. Most loop over its `cells`, and ask for each cell's `first_step` or `all_steps`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from duckdb import DuckDBPyConnection

from alphalaw.analysis.data.arrow_rows import build_cell_data
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.cell_info import CellInfo
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.table import TableRow

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
MIN_CANDIDATES = 2
ClusterIds = Mapping[tuple[str, str], str]
"""Maps a dataset and a problem id to the id that the problem is counted under, where that is not its own."""


class StudyData:
    """One study's cells and revisions.

    A log may run one question many times, each under an id of its own. Those runs are not independent, so this class
    hands all of them to the analyses under one id. Intervals, which are clustered by id, then count the question once.

    Args:
        connection: The results database.
        study: The study's name.
        cluster_ids: By default, each repeated problem is counted under the first id that asks it.

    Attributes:
        filled_tables: The names of the tables that analyses have filled from this object.
    """

    def __init__(self, connection: DuckDBPyConnection, study: str, cluster_ids: ClusterIds | None = None) -> None:
        self.connection = connection
        self.study = study
        self.filled_tables: set[str] = set()
        self._custom_cluster_ids = cluster_ids
        self._cache: dict[object, Any] = {}

    def cached(self, compute: Callable[..., T], *arguments: object) -> T:
        """Return `compute(self, *arguments)`, which is computed only once however many analyses ask for it."""
        key = (compute, *arguments)
        if key not in self._cache:
            self._cache[key] = compute(self, *arguments)
        return cast(T, self._cache[key])

    def select(self, name: str, **parameters: Any) -> list[TableRow]:
        """Run the query of this name in sql/. With no parameters, it gets this study's name as `$study`.

        A column `problem_id`, or a list of ids named `problems`, comes back with the ids that intervals are clustered
        by. A query that also needs the log's own id selects it under another name.
        """
        rows = fetch_rows(self.connection, query(name), parameters or {"study": self.study})
        for row in rows:
            dataset = row.get("dataset", parameters.get("dataset", ""))
            if "problem_id" in row:
                row["problem_id"] = self.cluster_id(dataset, row["problem_id"])
            if "problems" in row:
                row["problems"] = [self.cluster_id(dataset, problem_id) for problem_id in row["problems"]]
        return rows

    def cluster_id(self, dataset: str, problem_id: str) -> str:
        """Return the id that a problem is counted under."""
        return self.cluster_ids.get((dataset, problem_id), problem_id)

    @cached_property
    def cluster_ids(self) -> ClusterIds:
        """The problems that are counted under another id than their own."""
        if self._custom_cluster_ids is not None:
            return self._custom_cluster_ids
        repeats = fetch_rows(self.connection, query("repeated_problems"), {"study": self.study})
        return {(row["dataset"], row["problem_id"]): row["first_id"] for row in repeats}

    @cached_property
    def cells(self) -> dict[Cell, CellInfo]:
        """Every cell of the study that has revisions."""
        cells = {}
        for row in self.select("cell_counts"):
            cells[cell_of_row(row)] = CellInfo(**{field.name: row[field.name] for field in fields(CellInfo)})
        return cells

    def siblings(self, cell: Cell, **info: object) -> list[Cell]:
        """Return the cells with this cell's model, dataset and elicitation, which may include the cell itself.

        Keywords narrow them by fields of `CellInfo`, as in `siblings(cell, role="placebo")`.
        """
        siblings = []
        for other, other_info in self.cells.items():
            if other._replace(condition=cell.condition) != cell:
                continue
            if all(getattr(other_info, name) == value for name, value in info.items()):
                siblings.append(other)
        return siblings

    def all_steps(self, cell: Cell, *, even_if_excluded: bool = False) -> CellData:
        """Return a cell's clean revisions. An excluded cell has none, and gives `excluded` as the reason."""
        data = self.cached(StudyData.pool_conditions, cell)
        if self.cells[cell].exclusion is None or even_if_excluded:
            return data
        no_revisions = data.take(np.zeros(len(data), dtype=bool))
        return replace(no_revisions, missing_reason="excluded")

    def first_step(self, cell: Cell) -> CellData:
        """Return the cell's clean revisions that follow the first feedback."""
        return self.all_steps(cell).at_step(1)

    def baselines(self) -> Iterator[tuple[Cell, CellData]]:
        """Yield each cell that follows the paper's protocol, with its first revisions that have known evidence."""
        for cell, info in self.cells.items():
            if info.role == "baseline":
                yield cell, self.first_step(cell).with_known_evidence

    def pool_conditions(self, cell: Cell, conditions: list[str] | None = None) -> CellData:
        """Return the revisions of the cell's model, dataset and elicitation under `conditions`, or the cell's own."""
        rows = self.cached(_select_all_conditions, cell.model, cell.dataset, cell.elicitation)
        is_selected = np.isin(rows["condition"].to_numpy(), conditions or [cell.condition])
        return self._to_cell_data(cell, rows.filter(is_selected))

    def control_with_debate_signals(self, control: Cell, debate_condition: str) -> CellData:
        """Return a control's first revisions, with the signals that the same problems had in the debate.

        The control never saw those signals. So it shows how often a model moves to the peers' answers by chance.
        """
        rows = _select_revisions(
            self, control.model, control.dataset, control.elicitation, control.condition, debate_condition
        )
        return self._to_cell_data(control, rows)

    def _to_cell_data(self, cell: Cell, rows: "pa.Table") -> CellData:
        # The cells of one dataset are padded to the same K, so that their arrays line up.
        widths = [info.widest or MIN_CANDIDATES for other, info in self.cells.items() if other.dataset == cell.dataset]
        cluster_ids = [self.cluster_id(cell.dataset, problem_id) for problem_id in rows["problem_id"].to_pylist()]
        return build_cell_data(rows, cluster_ids, max(widths))


def cell_of_row(row: TableRow) -> Cell:
    """Return the cell that a query's row belongs to."""
    return Cell(*(row[name] for name in Cell._fields))


def _select_all_conditions(study_data: StudyData, model: str, dataset: str, elicitation: str) -> "pa.Table":
    """Select the revisions of all conditions at once, since the query takes longer to plan than to run."""
    return _select_revisions(study_data, model, dataset, elicitation, control=None, debate=None)


def _select_revisions(
    study_data: StudyData, model: str, dataset: str, elicitation: str, control: str | None, debate: str | None
) -> "pa.Table":
    parameters = {
        "study": study_data.study,
        "model": model,
        "dataset": dataset,
        "elicitation": elicitation,
        "uses_logprobs": elicitation in ELICITATIONS and ELICITATIONS[elicitation].uses_logprobs,
        "control": control,
        "debate": debate,
    }
    return study_data.connection.sql(query("cell_revisions"), params=parameters).to_arrow_table()
