"""One study's published tables, as the sections read them."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property

from duckdb import DuckDBPyConnection

from alphalaw.sql import query
from alphalaw.store.results.query import rows, table_names
from alphalaw.store.results.table import CELL, Record

KEYS = CELL.split()[1:]


class ReportData:
    def __init__(self, connection: DuckDBPyConnection, study: str) -> None:
        self.connection, self.study = connection, study
        self.tables = table_names(connection)
        self._read: dict[str, list[Record]] = {}

    def rows(self, table: str, **equal: object) -> list[Record]:
        """In the order in which the analysis made them."""
        if table not in self._read:
            sql = f"select * from {table} where study = ? order by rowid"
            self._read[table] = rows(self.connection, sql, [self.study])
        return [row for row in self._read[table] if all(row[name] == value for name, value in equal.items())]

    def of_cell(self, table: str, cell: Record, **equal: object) -> list[Record]:
        return self.rows(table, **{name: cell[name] for name in KEYS} | equal)

    def of_baseline(self, table: str, **equal: object) -> list[Record]:
        return [row for row in self.rows(table, **equal) if self.role(row) == "baseline"]

    def role(self, cell: Record) -> str | None:
        return next((row["role"] for row in self.rows("conditions", condition=cell["condition"])), None)

    def select(self, name: str) -> list[Record]:
        return rows(self.connection, query(name), {"study": self.study})

    @cached_property
    def about(self) -> Record:
        return self.rows("studies")[0]

    def values(self, column: str) -> list[str]:
        """The study's models, datasets, elicitations or conditions."""
        return list(dict.fromkeys(row[column] for row in self.rows("quality")))

    def in_order(self, records: Iterable[Record]) -> list[Record]:
        """By dataset, elicitation and condition, and within those with the models as the first screen ranks them."""
        return sorted(records, key=lambda row: (*(row[name] for name in KEYS[1:]), self._places.get(row["model"], 0)))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {model: place for place, model in enumerate(dict.fromkeys(row["model"] for row in self.leading))}

    @cached_property
    def scored(self) -> list[Record]:
        """The scorecard's rows for the cells that are not excluded."""
        return self.in_order(filter(_is_scored, self.rows("scorecard")))

    @cached_property
    def leading(self) -> list[Record]:
        """The cells that the first screen ranks: a model's profile, else its baseline, else all with a verdict."""

        def preference(row: Record) -> int:
            return {"profile": 0, "baseline": 1}.get(self.role(row) or "", 3 if row["verdict_kind"] == "none" else 2)

        def place(row: Record) -> tuple[object, ...]:
            return (*(row[name] for name in KEYS[1:]), row["rank"] or math.inf, row["distance"] or 0)

        best: dict[str, int] = {}
        for row in self.rows("scorecard"):
            best[row["model"]] = min(preference(row), best.get(row["model"], preference(row)))
        found = (row for row in self.rows("scorecard") if _is_scored(row) and preference(row) == best[row["model"]])
        return sorted(found, key=place)

    @property
    def is_profiled(self) -> bool:
        return any(self.role(row) != "baseline" for row in self.rows("reliability_curve"))

    @cached_property
    def _short_names(self) -> dict[str, str]:
        """Each model's last path part, where that tells them apart."""
        models = {row["model"] for table in ("quality", "progress") for row in self.rows(table)}
        names = {model: model.rstrip("/").rpartition("/")[2] for model in models}
        return names if len(set(names.values())) == len(names) else {}

    @cached_property
    def _varying(self) -> list[str]:
        return [name for name in ("dataset", "elicitation") if len(self.values(name)) > 1]

    def model(self, name: str) -> str:
        return "The logged model" if name == "imported" else self._short_names.get(name, name)

    def label(self, row: Record) -> str:
        """The model or pair of models, and the dataset and elicitation where the study has several."""
        forms = {"dataset": " on {}", "elicitation": " ({})"}
        details = (forms[name].format(row[name]) for name in self._varying if name in row)
        models = (self.model(row[name]) for name in ("model", "model_b", "model_a") if name in row)
        return " less ".join(models) + "".join(details)

    def labeller(self, records: Iterable[Record]) -> Callable[[Record], str]:
        """Labels that also name the condition, if these rows have several."""
        has_several = len({row.get("condition") for row in records}) > 1
        return lambda row: self.label(row) + (f" under {row['condition']}" if has_several else "")


def _is_scored(row: Record) -> bool:
    return row["reason"] != "excluded" and bool(row["n"])
