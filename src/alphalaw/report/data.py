"""One study's published tables, as the sections read them."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.figures import PALETTE, Key
from alphalaw.sql import query
from alphalaw.store.results.query import fetch_rows, table_names
from alphalaw.store.results.table import CELL, TableRow

KEYS = CELL.split()[1:]
UNNAMED_MODEL = "The logged model"
ERROR_COLUMNS = {"progress": "cause", "omissions": "why"}
"""By table or query, the column that holds an error's text."""
ELICITATION_LABELS = {name: elicitation.label for name, elicitation in ELICITATIONS.items()}


class ReportData:
    def __init__(self, connection: DuckDBPyConnection, study: str, *, quotes_text: bool = True) -> None:
        self.connection = connection
        self.study = study
        self.quotes_text = quotes_text
        """Whether the page may show the study's templates, and errors, which can quote a prompt or a reply."""
        self._tables = table_names(connection)
        self._read: dict[str, list[TableRow]] = {}

    def rows(self, source: str, **equal: object) -> list[TableRow]:
        """Of a table, in the order in which the analysis made them, or else of the query of that name in sql/."""
        if source not in self._read:
            sql = f"from {source} where study = $study order by rowid" if source in self._tables else query(source)
            self._read[source] = fetch_rows(self.connection, sql, {"study": self.study})
            if not self.quotes_text and source in ERROR_COLUMNS:
                self._read[source] = [row | {ERROR_COLUMNS[source]: None} for row in self._read[source]]
        return [row for row in self._read[source] if all(row[name] == value for name, value in equal.items())]

    def of_cell(self, table: str, cell: TableRow, **equal: object) -> list[TableRow]:
        return self.rows(table, **{name: cell[name] for name in KEYS} | equal)

    def of_baseline(self, table: str, **equal: object) -> list[TableRow]:
        return [row for row in self.rows(table, **equal) if self.factors(row)["role"] == "baseline"]

    def shown(self, source: str) -> list[TableRow]:
        """The paper's α and τ are the baseline's, and its simulation is shown only beside them."""
        if source == "identifiability" and all(row["alpha"] is None for row in self.of_baseline("alpha")):
            return []
        return self.of_baseline(source) if source in ("alpha", "tau") else self.rows(source)

    def factors(self, cell: TableRow) -> TableRow:
        """Its row of `conditions`."""
        return self.rows("conditions", condition=cell["condition"])[0]

    def is_in_team(self, cell: TableRow) -> bool:
        """Return whether its model answers in a team, be that a debate or a control in which no one sees the others."""
        return any(cell["model"] in row["models"] for row in self.rows("group_rounds", condition=cell["condition"]))

    def is_team(self, cell: TableRow) -> bool:
        """Whether its agents are each other's peers, as a planted crowd is not."""
        teams = self.rows("group_rounds", condition=cell["condition"], is_reflection=False)
        return any(cell["model"] in row["models"] for row in teams)

    @cached_property
    def about(self) -> TableRow:
        return self.rows("studies")[0]

    @cached_property
    def is_log(self) -> bool:
        return "imported" in self.values("elicitation")

    @property
    def is_profiled(self) -> bool:
        return any(self.factors(row)["role"] != "baseline" for row in self.rows("reliability_curve"))

    def values(self, column: str) -> list[str]:
        """The study's models, datasets, elicitations or conditions."""
        return list(dict.fromkeys(row[column] for row in self.rows("quality")))

    @cached_property
    def scored(self) -> list[TableRow]:
        """The scorecard's rows for the cells that are not excluded."""
        return [row for row in self.rows("scorecard") if row["reason"] != "excluded" and row["n"]]

    @cached_property
    def with_results(self) -> list[TableRow]:
        """The same, and the cells of a log that have too many unread turns for anything but bounded rates."""
        cards = self.rows("scorecard")
        return [row for row in cards if row in self.scored or self.has_accuracy(row) or self._has_change_rate(row)]

    def _has_change_rate(self, cell: TableRow) -> bool:
        return any(row["change_rate"] is not None for row in self.of_cell("belief_rounds", cell, has_key=False))

    def has_accuracy(self, cell: TableRow) -> bool:
        """Return whether the cell's accuracy is known before some revision and after it."""
        return sum(row["accuracy"] is not None for row in self.of_cell("rounds", cell)) > 1

    @cached_property
    def leading(self) -> list[TableRow]:
        """The cells that diagnoses come from, nearest to Bayes first.

        A run has one for each model, dataset and elicitation. Nothing says which of a log's conditions is the main
        one, so each of them counts, except a placebo.
        """
        cards = []
        for row in self.scored:
            if row["is_main"] or (self.is_log and self.factors(row)["role"] != "placebo"):
                cards.append(row)
        return sorted(cards, key=lambda row: (row["rank"] or math.inf, row["distance"] or 0))

    @cached_property
    def _models(self) -> list[str]:
        rows = (*self.leading, *self.rows("quality"), *self.rows("progress"))
        return list(dict.fromkeys(row["model"] for row in rows))

    @cached_property
    def _short_names(self) -> dict[str, str]:
        """Each model's last path part, where that tells them apart."""
        names = {model: model.rstrip("/").rpartition("/")[2] for model in self._models}
        return names if len(set(names.values())) == len(names) else {}

    def model(self, name: str) -> str:
        return UNNAMED_MODEL if name == "imported" else self._short_names.get(name, name)

    def in_ranking_order(self, labels: Iterable[Any]) -> list[Any]:
        """The labels, with any models' names in the order of the ranking, so that each keeps its colour."""
        places = {self.model(name): place for place, name in enumerate(self._models)}
        return sorted(labels, key=lambda label: places.get(label, len(places)))

    def _needs_naming(self, column: str, records: list[TableRow]) -> bool:
        shown = {row.get(column) for row in records}
        is_part_of_log = self.is_log and None not in shown and len(self.values(column)) > 1
        return len(shown) > 1 or is_part_of_log

    def named(self, records: Iterable[TableRow], apart: Sequence[str] = KEYS[1:]) -> list[TableRow]:
        """The rows in the order of the ranking, each with the words, colour and tags that show it.

        `who` is its model, pair of models or team. `group` has those of the columns `apart` that differ among the rows,
        or in a log among any of its cells, so that a part is never taken for the whole. `label` has both. `tags` are
        those of its round.
        """
        found, places = list(records), {model: place for place, model in enumerate(self._models)}
        varying = [name for name in apart if self._needs_naming(name, found)]
        others = list(dict.fromkeys(row.get("who") for row in found))

        def named(row: TableRow) -> TableRow:
            models = [self.model(row[name]) for name in ("model", "model_b", "model_a") if name in row]
            who = row.get("who") or " less ".join(models)
            words = (
                ELICITATION_LABELS.get(row[name], row[name]) if name == "elicitation" else row[name] for name in varying
            )
            group = " · ".join(map(str, words))
            place = places.get(row["model"], 0) if "model" in row else others.index(row.get("who"))
            shown = {"who": who, "group": group, "label": f"{who} ({group})" if group else who, "place": place}
            looks = {"key": Key(who, PALETTE[place % len(PALETTE)]), "tags": [f"round {row.get('step', 1)}"]}
            return looks | row | shown

        return sorted(map(named, found), key=lambda row: (row["group"], row["place"]))
