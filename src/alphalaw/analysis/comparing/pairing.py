"""Pairing the cells of a comparison, and the problems within them."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.errors import InputError
from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results import conditions
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.table import TableRow
from alphalaw.study.locked_settings import LockedSettings, Owner, SettingKey
from alphalaw.study.prompts import PARAPHRASES
from alphalaw.study.settings import MEASUREMENT_SETTINGS
from alphalaw.study.sources import TEMPLATE_NAMES

Selection = dict[str, str]
"""Some of a cell's keys, such as {"study": "march"}."""


class SharedRepliesError(InputError):
    """The two sides of a comparison are the same replies."""


@dataclass(frozen=True)
class Pair:
    """Two cells, read so that a problem has the same id on both sides."""

    a: Cell
    b: Cell
    study_a: StudyData
    study_b: StudyData
    warnings: list[str]
    """What else differs between the sides, and could explain a difference."""


class Pairing:
    """Pairs cells from the result tables, and reads each study only once."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.connection = connection
        self.roles = read_cell_roles(connection)
        self._studies: dict[str, StudyData] = {}
        self._matched: dict[tuple[str, ...], tuple[StudyData, int]] = {}

    def study(self, name: str) -> StudyData:
        if name not in self._studies:
            self._studies[name] = StudyData(self.connection, name)
        return self._studies[name]

    def pairs(self, first: Selection, second: Selection) -> list[Pair]:
        """Return the pairs of cells that agree in what the selections leave open, as far as there are such pairs."""
        cell_pairs = [(a, b) for a, b in product(self._cells(first), self._cells(second)) if a != b]
        if not cell_pairs:
            raise InputError("both sides name the same revisions")
        for kind in ("dataset", "elicitation", "condition", "model", "study"):
            agreeing = [(a, b) for a, b in cell_pairs if getattr(a, kind) == getattr(b, kind)]
            cell_pairs = agreeing or cell_pairs
        return [self._pair(a, b) for a, b in cell_pairs]

    def _cells(self, selection: Selection) -> list[Cell]:
        matching = {cell: role for cell, role in self.roles.items() if selection.items() <= cell._asdict().items()}
        if not matching:
            described = ", ".join(f"{kind} {name!r}" for kind, name in selection.items())
            raise InputError(f"no revisions have {described}")
        return conditions.default_cells(matching)

    def _pair(self, a: Cell, b: Cell) -> Pair:
        study_a = self.study(a.study)
        _refuse_shared_replies(study_a, a, b)
        datasets = (a.study, a.dataset, b.study, b.dataset)
        if datasets not in self._matched:
            self._matched[datasets] = self._match_problems(a, b)
        study_b, n_reused_ids = self._matched[datasets]

        warnings = []
        if n_reused_ids:
            warnings.append(f"{n_reused_ids} problems share an id but not their text, and are not paired")
        if a.dataset != b.dataset:
            warnings.append("the datasets differ; problems are paired by their text, or else by id")
        warnings += _setting_warnings(study_a, a, study_b, b)
        return Pair(a, b, study_a, study_b, warnings)

    def _match_problems(self, a: Cell, b: Cell) -> tuple[StudyData, int]:
        """Return b's study with a's ids for the same problems, and how many of its ids mean another problem in a."""
        study_a = self.study(a.study)
        study_b = self.study(b.study)
        if (a.study, a.dataset) == (b.study, b.dataset):
            return study_b, 0

        # Where b's log does not give a problem's text, its id is taken to mean what it means in a.
        cluster_ids = {}
        for (dataset, problem_id), first_id in study_a.cluster_ids.items():
            if dataset == a.dataset:
                cluster_ids[b.dataset, problem_id] = first_id

        sides = {"study_a": a.study, "dataset_a": a.dataset, "study_b": b.study, "dataset_b": b.dataset}
        matches = fetch_rows(self.connection, query("matched_problems"), sides)
        reused_ids = {match["id_b"] for match in matches if match["is_id_reused"] and not match["id_of_same_text"]}
        for match in matches:
            own_id = study_b.cluster_id(b.dataset, match["id_b"])
            if own_id in reused_ids:
                own_id = f"{own_id} in {b.study}/{b.dataset}"
            cluster_ids[b.dataset, match["id_b"]] = match["id_of_same_text"] or own_id
        return StudyData(self.connection, b.study, cluster_ids), len(reused_ids)


def read_cell_roles(connection: DuckDBPyConnection) -> dict[Cell, str | None]:
    """Return every cell of every study, with its condition's role."""
    return {
        Cell(*(row[name] for name in Cell._fields)): row["role"] for row in fetch_rows(connection, query("every_cell"))
    }


def _refuse_shared_replies(study_data: StudyData, a: Cell, b: Cell) -> None:
    """Two conditions share the replies to whatever they happen to ask alike. Two runs of one must share none."""
    (counts,) = study_data.select("shared_replies", a=list(a), b=list(b))
    is_rerun = a.study != b.study and a.condition == b.condition
    if counts["n_shared"] and (is_rerun or counts["n_shared"] == counts["n_paired"]):
        raise SharedRepliesError(
            f"{counts['n_shared']:,} of the {counts['n_paired']:,} replies of {b.model} that '{_name_beside(a, b)}' "
            f"and '{_name_beside(b, a)}' would be compared on are the same stored replies, because a request that was "
            "answered before is not sent again. They can show no change. For fresh replies, run the study under a new "
            "--name with --replicate LABEL, or with --afresh"
        )


def _name_beside(cell: Cell, other: Cell) -> str:
    """Name a cell by the parts in which it differs from the other."""
    return "/".join(own for own, theirs in zip(cell, other, strict=True) if own != theirs)


def _setting_warnings(study_a: StudyData, a: Cell, study_b: StudyData, b: Cell) -> list[str]:
    settings_a = LockedSettings.from_json(study_a.select("study_conditions")[0]["locked_settings"])
    settings_b = LockedSettings.from_json(study_b.select("study_conditions")[0]["locked_settings"])
    if settings_a.is_imported or settings_b.is_imported:
        return ["the prompts of imported revisions are not known, and may differ"]

    warnings = []
    if _differing_keys(_prompts(settings_a, study_a.cells[a]), _prompts(settings_b, study_b.cells[b])):
        warnings.append("their prompts differ, and wording alone can move the result")
    if a.elicitation != b.elicitation:
        warnings.append("their elicitations differ, and so do their prompts")
    watched = {SettingKey(name) for name in MEASUREMENT_SETTINGS - {"replicate"}}
    if a.condition == b.condition:
        watched.add(SettingKey("definition", Owner(condition=a.condition)))
    differing = sorted(key.describe() for key in _differing_keys(settings_a.values, settings_b.values) & watched)
    if differing:
        warnings.append(f"their settings differ: {', '.join(differing)}")
    return warnings


def _differing_keys(first: dict[Any, Any], second: dict[Any, Any]) -> set[Any]:
    """A study does not record a setting that came after it, so only the keys that both hold count."""
    return {key for key in first.keys() & second.keys() if first[key] != second[key]}


def _prompts(locked: LockedSettings, factors: TableRow) -> TableRow:
    """Return the templates that a condition used: its wording's, and then its own."""
    wording = factors["wording"] if factors["wording"] in PARAPHRASES else "prompts"
    inherited = locked.of(Owner(wording=wording))
    own = locked.definition_of(factors["condition"]) or {}
    return {name: text for name, text in (inherited | own).items() if name in TEMPLATE_NAMES}
