"""A study's clean revisions, selected from DuckDB a cell at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from alphalaw.analysis.cell_data import CellData
from alphalaw.sql import query
from alphalaw.stats.resolution import estimate_resolution
from alphalaw.stats.revisions import Revisions, padded
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import rows
from alphalaw.store.results.table import Record

BELIEFS = ("written_prior", "even_unless_stated", "written_posterior")


class StudyData:
    def __init__(self, connection: DuckDBPyConnection, study: str) -> None:
        self.connection, self.study = connection, study
        self.made: set[str] = set()
        """The tables that have been made from it."""
        self._cells: dict[Cell, CellData] = {}

    def select(self, name: str, **parameters: Any) -> list[Record]:
        """Run one of the queries in sql/, by default for this study."""
        return rows(self.connection, query(name), parameters or {"study": self.study})

    @cached_property
    def cells(self) -> dict[Cell, Record]:
        """Each cell's counts, and its condition's factors."""
        return {Cell(*(row[name] for name in Cell._fields)): row for row in self.select("cell_counts")}

    def all_steps(self, cell: Cell, *, even_if_excluded: bool = False) -> CellData:
        if cell not in self._cells:
            self._cells[cell] = self.pooled(cell, [cell.condition])
        data = self._cells[cell]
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

    def pooled(self, cell: Cell, conditions: list[str]) -> CellData:
        """The cell's model, dataset and elicitation under all these conditions together."""
        parameters = cell._asdict() | {"condition": conditions}
        found = self.connection.sql(query("cell_revisions"), params=parameters).to_arrow_table()
        column = {name: found[name].to_numpy() for name in found.column_names}
        # The cells of one dataset are equally wide, so that their arrays line up.
        width = max(row["widest"] for other, row in self.cells.items() if other.dataset == cell.dataset)
        prior, evidence, posterior = (padded(column.pop(name), width) for name in BELIEFS)
        revisions = Revisions(prior, evidence, posterior, column.pop("problem_id").astype(str), column.pop("unlisted"))
        others = np.repeat(evidence[:, None], max(map(len, column["other_evidence"]), default=0), axis=1)
        for row in np.flatnonzero(list(map(len, column["other_evidence"]))):
            others[row] = padded(column["other_evidence"][row], width)
        facts = column | {"true_prior": padded(column["true_prior"], width), "other_evidence": others}
        return CellData(revisions, estimate_resolution(revisions), facts)
