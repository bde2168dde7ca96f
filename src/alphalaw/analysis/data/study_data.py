"""A study's clean revisions, selected from DuckDB as they are needed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from duckdb import DuckDBPyConnection

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.signals import Signals
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.sql import query
from alphalaw.stats.resolution import estimate_resolution
from alphalaw.stats.revisions import Mask, Revisions, pad_rows
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.table import TableRow

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
BELIEFS = ("written_prior", "even_unless_stated", "written_posterior")
PADDING = {"b": False, "i": -1, "f": np.nan, "O": ""}
"""For each of numpy's kinds of array."""
ClusterIds = Mapping[tuple[str, str], str]
"""For a dataset and a problem id, the id that the problem is counted under, where that is not its own."""


class StudyData:
    """What the analyses read a study through.

    A log may run one question many times, each under an id of its own. Those runs are not independent, so this class
    hands all of them to the analyses under one id. Intervals, which are clustered by id, then count the question once.

    Args:
        connection: The result tables.
        study: The study's name.
        cluster_ids: By default, each repeated problem is counted under the first id that asks it.
    """

    def __init__(self, connection: DuckDBPyConnection, study: str, cluster_ids: ClusterIds | None = None) -> None:
        self.connection = connection
        self.study = study
        self._given_cluster_ids = cluster_ids
        self.made: set[str] = set()
        """The tables that have been made from it."""
        self._made: dict[object, Any] = {}

    def once(self, make: Callable[..., T], *arguments: object) -> T:
        """`make(self, *arguments)`, remembered."""
        if (key := (make, *arguments)) not in self._made:
            self._made[key] = make(self, *arguments)
        return self._made[key]  # type: ignore[no-any-return]

    def select(self, name: str, **parameters: Any) -> list[TableRow]:
        """Run one of the queries in sql/, by default for this study.

        A column `problem_id`, or a list of ids named `problems`, comes back with the ids that intervals are clustered
        by. A query that also needs the log's own id selects it under another name.
        """
        selected = fetch_rows(self.connection, query(name), parameters or {"study": self.study})
        for row in selected:
            dataset = row.get("dataset", parameters.get("dataset", ""))
            if "problem_id" in row:
                row["problem_id"] = self.cluster_id(dataset, row["problem_id"])
            if "problems" in row:
                row["problems"] = [self.cluster_id(dataset, problem_id) for problem_id in row["problems"]]
        return selected

    def cluster_id(self, dataset: str, problem_id: str) -> str:
        """Return the id that a problem is counted under."""
        return self.cluster_ids.get((dataset, problem_id), problem_id)

    @cached_property
    def cluster_ids(self) -> ClusterIds:
        if self._given_cluster_ids is not None:
            return self._given_cluster_ids
        repeats = fetch_rows(self.connection, query("repeated_problems"), {"study": self.study})
        return {(row["dataset"], row["problem_id"]): row["first_id"] for row in repeats}

    @cached_property
    def cells(self) -> dict[Cell, TableRow]:
        """Each cell's counts, and its condition's factors."""
        return {Cell(*(row[name] for name in Cell._fields)): row for row in self.select("cell_counts")}

    def all_steps(self, cell: Cell, *, even_if_excluded: bool = False) -> CellData:
        data = self.once(StudyData.pooled, cell)
        if self.cells[cell]["exclusion"] is None or even_if_excluded:
            return data
        return replace(data.take(np.zeros(len(data), dtype=bool)), withheld="excluded")

    def first_step(self, cell: Cell) -> CellData:
        return self.all_steps(cell).at_step(1)

    def baselines(self) -> Iterator[tuple[Cell, CellData]]:
        """The first revisions with stated evidence under the paper's protocol, which most of its tables rest on."""
        return ((cell, self.first_step(cell).stated) for cell, row in self.cells.items() if row["role"] == "baseline")

    def siblings(self, cell: Cell, **factors: object) -> list[Cell]:
        """The cells of the same model, dataset and elicitation whose conditions have these factors."""
        alike = (other for other in self.cells if other._replace(condition=cell.condition) == cell)
        return [other for other in alike if factors.items() <= self.cells[other].items()]

    def pooled(self, cell: Cell, conditions: list[str] | None = None) -> CellData:
        """The cell's model, dataset and elicitation under all these conditions together; by default, its own."""
        every = self.once(_under_every_condition, cell.model, cell.dataset, cell.elicitation)
        is_chosen = np.isin(every["condition"].to_numpy(), conditions or [cell.condition])
        return self._arrays_of(cell, every.filter(is_chosen))

    def with_signals_of(self, cell: Cell, condition: str) -> CellData:
        """Return the cell's first revisions, with the signals that the same problems had under another condition."""
        parameters = {name: value for name, value in cell._asdict().items() if name != "condition"}
        parameters |= {
            "control": cell.condition,
            "debate": condition,
            "uses_logprobs": _uses_logprobs(cell.elicitation),
        }
        return self._arrays_of(cell, self.connection.sql(query("cell_revisions"), params=parameters).to_arrow_table())

    def _arrays_of(self, cell: Cell, found: "pa.Table") -> CellData:
        # The cells of one dataset are equally wide, so that their arrays line up.
        width = max(row["widest"] or 2 for other, row in self.cells.items() if other.dataset == cell.dataset)
        clusters = [self.cluster_id(cell.dataset, problem_id) for problem_id in found["problem_id"].to_pylist()]
        return _cell_data(found, clusters, width)


def _uses_logprobs(elicitation: str) -> bool:
    """Return whether a cell's beliefs are token probabilities. Those of an imported log count as written."""
    return elicitation in ELICITATIONS and ELICITATIONS[elicitation].uses_logprobs


def _under_every_condition(data: StudyData, model: str, dataset: str, elicitation: str) -> "pa.Table":
    """The conditions share one query, since planning it takes longer than running it."""
    parameters: TableRow = {"study": data.study, "model": model, "dataset": dataset, "elicitation": elicitation}
    parameters |= {"control": None, "debate": None, "uses_logprobs": _uses_logprobs(elicitation)}
    return data.connection.sql(query("cell_revisions"), params=parameters).to_arrow_table()


def _cell_data(found: "pa.Table", clusters: list[str], width: int) -> CellData:
    """Build the arrays from the rows of sql/analyses/cell_revisions.sql, and the id that each row is counted under."""
    column = {name: found[name].to_numpy() for name in found.column_names if name not in ("signals", "other_evidence")}
    prior, evidence, posterior = (pad_rows(column.pop(name), width) for name in BELIEFS)
    revisions = Revisions(prior, evidence, posterior, np.array(clusters, dtype=str), column.pop("unlisted"))
    width = prior.shape[1]
    is_given, given = _flattened(found["other_evidence"], least=0)
    others = np.repeat(evidence[:, None], is_given.shape[1], axis=1)
    others[is_given] = pad_rows(given.to_numpy(zero_copy_only=False), width)
    facts = column | {"true_prior": pad_rows(column["true_prior"], width), "other_evidence": others}
    facts["second_prior"] = pad_rows(column["second_prior"], width)
    for name in ("draws_before", "draws_after"):
        facts[name] = (pad_rows(column[name])[..., None] == np.arange(width)).sum(axis=1)
    signals = _signals(found["signals"], width)
    answers: dict[str, Any] = {name: facts[name] for name in ("answer_before", "answer_after")}
    resolution = estimate_resolution(revisions.take(facts["has_probabilities"]))
    return CellData(revisions, resolution, facts, Signals(**signals, **answers))


def _flattened(lists: "pa.ChunkedArray", least: int) -> tuple[Mask, "pa.Array"]:
    """Where each list's entries stand when all are padded to one length, and the entries."""
    joined = lists.combine_chunks()
    counts = joined.value_lengths().to_numpy()
    return np.arange(counts.max(initial=least)) < counts[:, None], joined.flatten()


def _signals(lists: "pa.ChunkedArray", width: int) -> dict[str, Any]:
    """Each field of a list of signals for each revision, as a padded array."""
    is_shown, flat = _flattened(lists, least=1)
    arrays = {"is_shown": is_shown}
    for name in flat.type.names:
        values = flat.field(name).to_numpy(zero_copy_only=False)
        values = pad_rows(values, width)[:, :width] if name == "likelihood" else values
        arrays[name] = np.full(is_shown.shape + values.shape[1:], PADDING[values.dtype.kind], values.dtype)
        arrays[name][is_shown] = values
    return arrays
