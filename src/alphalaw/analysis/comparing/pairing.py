"""Choose the pairs of cells for a comparison, and match the problems within each pair.

`compare` and `check --baseline` both start here. Differences are paired by problem, so the same question must have the
same id on both sides, even when the sides come from different logs. This module also refuses to compare replies with
themselves, and warns of anything else that differs between the sides.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, TypeVar

from duckdb import DuckDBPyConnection

from alphalaw.analysis.data.study_data import StudyData, cell_of_row
from alphalaw.errors import InputError
from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import default_cells
from alphalaw.store.results.query import fetch_rows
from alphalaw.study.locked_settings import LockedSettings, Owner, SettingKey
from alphalaw.study.prompts import PARAPHRASES
from alphalaw.study.settings import MEASUREMENT_SETTINGS
from alphalaw.study.sources import TEMPLATE_NAMES

Key = TypeVar("Key")
Selection = dict[str, str]
"""Values for some of a cell's keys, such as `{"study": "march"}`. It selects the cells that have them all.

In this module, a cell's keys are its study, model, dataset, elicitation and condition.
"""
PAIRING_PRIORITY = ("dataset", "elicitation", "condition", "model", "study")
"""The keys in which two paired cells should agree, with the most important first."""


class SharedRepliesError(InputError):
    """The two sides of a comparison are the same replies."""


@dataclass(frozen=True)
class Pair:
    """Two cells, read so that a problem has the same id on both sides."""

    a: Cell
    """The first cell."""
    b: Cell
    """The second cell."""
    study_a: StudyData
    """The study that holds a."""
    study_b: StudyData
    """The study that holds b, with its problems counted under a's ids."""
    warnings: list[str]
    """What else differs between the sides, and could explain a difference."""


class MatchedStudy(NamedTuple):
    """Side b's study, once its problems have been matched with side a's."""

    study_data: StudyData
    """The study, with a's ids for the problems that both have."""
    n_reused_ids: int
    """How many of its ids mean another problem on side a."""


class Pairing:
    """Pairs cells of any studies in the results, and reads each study only once."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.connection = connection
        self._roles = read_cell_roles(connection)
        self._studies: dict[str, StudyData] = {}
        self._matched_studies: dict[tuple[str, ...], MatchedStudy] = {}

    def study(self, name: str) -> StudyData:
        """Return the data of one study."""
        if name not in self._studies:
            self._studies[name] = StudyData(self.connection, name)
        return self._studies[name]

    def pairs(self, first: Selection, second: Selection) -> list[Pair]:
        """Return the pairs of a cell from each selection that agree in as many of their other keys as possible.

        Raises:
            InputError: A selection matches no cell, or both match the same one.
            SharedRepliesError: A pair would compare stored replies with themselves.
        """
        cell_pairs = [(a, b) for a, b in product(self._select_cells(first), self._select_cells(second)) if a != b]
        if not cell_pairs:
            raise InputError("Both sides name the same results. Name two different models, studies or conditions.")
        for key in PAIRING_PRIORITY:
            agreeing_pairs = [(a, b) for a, b in cell_pairs if getattr(a, key) == getattr(b, key)]
            if agreeing_pairs:
                cell_pairs = agreeing_pairs
        return [self._build_pair(a, b) for a, b in cell_pairs]

    def _select_cells(self, selection: Selection) -> list[Cell]:
        """Return the selected cells. If any are of the conditions baseline or varied, return only those."""
        roles = {cell: role for cell, role in self._roles.items() if is_selected(cell, selection)}
        if not roles:
            description = ", ".join(f"{key} {name!r}" for key, name in selection.items())
            raise InputError(f"There are no results with {description}. Check the names.")
        return default_cells(roles)

    def _build_pair(self, a: Cell, b: Cell) -> Pair:
        study_a = self.study(a.study)
        _refuse_shared_replies(study_a, a, b)
        datasets = (a.study, a.dataset, b.study, b.dataset)
        if datasets not in self._matched_studies:
            self._matched_studies[datasets] = self._match_problems(a, b)
        study_b, n_reused_ids = self._matched_studies[datasets]

        warnings = []
        if n_reused_ids:
            warnings.append(f"{n_reused_ids} problems share an id but not their text, so they are treated as different")
        if a.dataset != b.dataset:
            warnings.append(
                "the datasets differ, so problems are matched by their text or, if that is missing, by their id"
            )
        warnings += _setting_warnings(study_a, a, study_b, b)
        return Pair(a, b, study_a, study_b, warnings)

    def _match_problems(self, a: Cell, b: Cell) -> MatchedStudy:
        """Give each of b's problems the id that the same text has in a."""
        study_a = self.study(a.study)
        study_b = self.study(b.study)
        if (a.study, a.dataset) == (b.study, b.dataset):
            return MatchedStudy(study_b, n_reused_ids=0)

        # Where b's log does not give a problem's text, its id is taken to mean what it means in a.
        # `cluster_ids` maps a dataset and a problem's own id to the id that the problem is counted under.
        cluster_ids = {}
        for (dataset, problem_id), first_id in study_a.cluster_ids.items():
            if dataset == a.dataset:
                cluster_ids[b.dataset, problem_id] = first_id

        sides = {"study_a": a.study, "dataset_a": a.dataset, "study_b": b.study, "dataset_b": b.dataset}
        matches = fetch_rows(self.connection, query("matched_problems"), sides)
        unmatched = [match for match in matches if not match["id_of_same_text"]]
        reused_ids = {match["id_b"] for match in unmatched if match["is_id_reused"]}
        for match in matches:
            own_id = study_b.cluster_id(b.dataset, match["id_b"])
            if own_id in reused_ids:
                # Side a uses this id for another problem, so b's problem gets a new id that a cannot have.
                own_id = f"{own_id} in {b.study}/{b.dataset}"
            cluster_ids[b.dataset, match["id_b"]] = match["id_of_same_text"] or own_id
        return MatchedStudy(StudyData(self.connection, b.study, cluster_ids), len(reused_ids))


def read_cell_roles(connection: DuckDBPyConnection) -> dict[Cell, str | None]:
    """Return every cell of every study, with its condition's role."""
    return {cell_of_row(row): row["role"] for row in fetch_rows(connection, query("every_cell"))}


def is_selected(cell: Cell, selection: Selection) -> bool:
    """Return whether a cell has all of a selection's values."""
    return selection.items() <= cell._asdict().items()


def _refuse_shared_replies(study_data: StudyData, a: Cell, b: Cell) -> None:
    """Raise an error if the two cells would be compared on the very same stored replies.

    Two conditions may share some replies, wherever their requests happen to be equal, but not all of them. Two studies
    that ran the same condition must share none.
    """
    (counts,) = study_data.select("shared_replies", a=list(a), b=list(b))
    n_shared = counts["n_shared"]
    n_paired = counts["n_paired"]
    is_rerun = a.study != b.study and a.condition == b.condition
    if n_shared and (is_rerun or n_shared == n_paired):
        raise SharedRepliesError(
            f"{n_shared:,} of the {n_paired:,} replies of {b.model} that '{_distinguishing_name(a, b)}' "
            f"and '{_distinguishing_name(b, a)}' would be compared on are the same stored replies, because a request "
            "that was answered before is not sent again. They can show no change. For fresh replies, run the study "
            "under a new --name with --replicate LABEL, or with --afresh"
        )


def _distinguishing_name(cell: Cell, other: Cell) -> str:
    """Name a cell by the parts in which it differs from the other."""
    return "/".join(part for part, other_part in zip(cell, other, strict=True) if part != other_part)


def _setting_warnings(study_a: StudyData, a: Cell, study_b: StudyData, b: Cell) -> list[str]:
    """Return a warning for each way in which the two cells were measured differently."""
    settings_a = _read_locked_settings(study_a)
    settings_b = _read_locked_settings(study_b)
    if settings_a.is_imported or settings_b.is_imported:
        return ["an imported log does not show its prompts, so they may differ between the two sides"]

    warnings = []
    templates_a = _templates(settings_a, a.condition, study_a.cells[a].wording)
    templates_b = _templates(settings_b, b.condition, study_b.cells[b].wording)
    if _differing_keys(templates_a, templates_b):
        warnings.append("their prompts differ, and the wording alone can change the result")
    if a.elicitation != b.elicitation:
        warnings.append("their beliefs were asked for in different ways, so their prompts differ too")
    # Replicates are meant to differ in their label, so that is no cause for a warning.
    relevant_keys = {SettingKey(name) for name in MEASUREMENT_SETTINGS - {"replicate"}}
    if a.condition == b.condition:
        relevant_keys.add(SettingKey("definition", Owner(condition=a.condition)))
    differing_keys = _differing_keys(settings_a.values, settings_b.values) & relevant_keys
    if differing_keys:
        names = ", ".join(sorted(key.describe() for key in differing_keys))
        warnings.append(f"their settings differ: {names}")
    return warnings


def _read_locked_settings(study_data: StudyData) -> LockedSettings:
    return LockedSettings.from_json(study_data.select("study_conditions")[0]["locked_settings"])


def _differing_keys(first: Mapping[Key, Any], second: Mapping[Key, Any]) -> set[Key]:
    """Return the keys that both have with different values. An older study lacks the settings that came after it."""
    return {key for key in first.keys() & second.keys() if first[key] != second[key]}


def _templates(locked: LockedSettings, condition: str, wording: str) -> dict[str, Any]:
    """Return the prompt templates that a condition used: those of its wording, overridden by its own."""
    # A condition starts from a paraphrase if it names one, and otherwise from the study's own prompts.
    inherited_wording = wording if wording in PARAPHRASES else "prompts"
    inherited = locked.of(Owner(wording=inherited_wording))
    overrides = locked.definition_of(condition) or {}
    return {name: text for name, text in (inherited | overrides).items() if name in TEMPLATE_NAMES}
