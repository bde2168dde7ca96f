"""Recording what a study asks for: its settings, and the problems that each of its cells is to cover.

Every run does this before it sends any call. Functions that write must be called in a write transaction.
"""

import json
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal, NamedTuple

from alphalaw.store.ledger.database import Database
from alphalaw.study.locked_settings import FileHashes, LockedSettings, Owner
from alphalaw.study.settings import AnyElicitationName

RECORDED_PACKAGES = ("alphalaw", "litellm", "prefect", "duckdb", "great-expectations", "transformers", "torch")
"""The packages whose versions are stored with each study."""


class Cell(NamedTuple):
    """One combination of study, model, dataset, elicitation and condition."""

    study: str
    """The study's name."""
    model: str
    """The model, as the study names it."""
    dataset: str
    """The dataset's name."""
    elicitation: AnyElicitationName | Literal["imported"]
    """How beliefs are asked for, or "imported" for a log."""
    condition: str
    """The condition's name."""


PlannedProblems = dict[Cell, list[str]]
"""For each cell, the ids of the problems that it is to cover."""
ONE_CELL = "study = ? and model = ? and dataset = ? and elicitation = ? and condition = ?"
"""A SQL condition whose parameters are the fields of a `Cell`, in order."""


def register_study(
    database: Database,
    name: str,
    locked: LockedSettings,
    definition: str,
    series: str | None = None,
    is_simulated: bool = False,
) -> None:
    """Create a study, or extend one that exists.

    Args:
        database: The ledger.
        name: The study's name.
        locked: The settings that this run locks. They are added to those of earlier runs.
        definition: All of this run's settings, as JSON. It replaces that of the last run.
        series: The series that a new study belongs to, if it is a replicate.
        is_simulated: Whether this run's models are simulated. A study stays marked once any run was.

    Raises:
        InputError: If this run would change a setting that an earlier run locked.
    """
    earlier = locked_settings(database, name)
    merged = locked if earlier is None else earlier.merge(locked, name)
    values = (name, series, merged.to_json(), definition, _versions_json(), int(is_simulated), database.tick)
    database.run(
        f"""insert into studies (study, series, locked_settings, definition, versions, is_simulated, tick, created_at)
        values (?, ?, ?, ?, ?, ?, ?, {database.now})
        on conflict (study) do update set
            locked_settings = excluded.locked_settings,
            definition = excluded.definition,
            versions = excluded.versions,
            is_simulated = studies.is_simulated | excluded.is_simulated,
            tick = excluded.tick""",
        *values,
    )


def last_definition(database: Database, name: str) -> dict[str, Any]:
    """Return the settings that a study was last run with, as the JSON that `Study` wrote.

    A new replicate, whose name is SERIES@DATE, gets those of the series' latest study. Any other new study gets {}.
    They are not parsed into a `Study`, because an earlier version may have allowed settings that this one refuses.
    """
    series = name.rpartition("@")[0]
    # The order puts the study of exactly this name first, if there is one, and then the latest of the series.
    statement = "select definition from studies where study = ? or series = ? order by study = ? desc, created_at desc"
    return dict(json.loads(database.value(statement, name, series, name) or "{}"))


def _versions_json() -> str:
    versions = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return json.dumps(versions)


# Locked settings


def stored_locked_settings(database: Database, study: str) -> LockedSettings | None:
    """Return all that the ledger holds of a study's locked settings, or None for a new study."""
    text = database.value("select locked_settings from studies where study = ?", study)
    return None if text is None else LockedSettings.from_json(text)


def store_locked_settings(database: Database, study: str, locked: LockedSettings) -> None:
    """Replace a study's locked settings."""
    database.run("update studies set locked_settings = ? where study = ?", locked.to_json(), study)


def lock_files(database: Database, study: str, owner: Owner, files: FileHashes) -> None:
    """Add the files that a user's function has newly opened to its study's locked settings."""
    locked = stored_locked_settings(database, study) or LockedSettings()
    locked.add_files(owner, files, study)
    store_locked_settings(database, study, locked)


def locked_settings(database: Database, study: str) -> LockedSettings | None:
    """Return the settings that a new run of a study must agree with, or None for a new study.

    These are the `stored_locked_settings`, without those of any model, condition or grader that has only ever failed.
    So the user can correct a mistake, such as a typo in an address, and keep the study's name.
    """
    locked = stored_locked_settings(database, study)
    if locked is None:
        return None
    grader_verdicts = "select 1 from verdicts where study = ? and substr(source, 1, 6) = 'grader' limit 1"
    return locked.without(
        models=_unanswered_models(database, study),
        conditions=_unanswered_conditions(database, study),
        grader=_has_failures(database, study) and not database.value(grader_verdicts, study),
    )


def forget_unanswered(database: Database, study: str) -> None:
    """Remove the models and conditions that have only ever failed, before a new run registers its own.

    They then stay in the study only if that run asks for them again.
    """
    locked = locked_settings(database, study)
    if locked is None:
        return
    models = _unanswered_models(database, study)
    conditions = _unanswered_conditions(database, study)
    for model in models:
        database.run("delete from cells where study = ? and model = ?", study, model)
    for condition in conditions:
        database.run_query("forget_failed_condition", study=study, condition=condition)
    database.run_query("forget_stale_failures", study=study)
    store_locked_settings(database, study, locked)


def _has_failures(database: Database, study: str) -> bool:
    return bool(database.value("select 1 from failures where study = ? limit 1", study))


def _unanswered_models(database: Database, study: str) -> set[str]:
    """Return the models, judges included, that have never replied. A study without failures has none."""
    if not _has_failures(database, study):
        return set()
    models = {model for (model,) in database.run_query("unanswered_models", study=study)}
    locked = stored_locked_settings(database, study) or LockedSettings()
    for model in locked.model_ids:
        (is_silent_judge,) = database.run_query("is_silent_judge", study=study, model=model)[0]
        if is_silent_judge:
            models.add(model)
    return models


def _unanswered_conditions(database: Database, study: str) -> set[str]:
    """Return the conditions that have no finished trial and no verdict. A study without failures has none."""
    if not _has_failures(database, study):
        return set()
    return {condition for (condition,) in database.run_query("unanswered_conditions", study=study)}


# Cells


def plan_cells(database: Database, planned: PlannedProblems) -> None:
    """Add a run's problems to their cells.

    Each cell stores a list of problem ids. This run's ids go before those of earlier runs, because the run's shards
    take their problems from the start of the list.
    """
    for cell, problem_ids in planned.items():
        merged_ids = list(dict.fromkeys([*problem_ids, *planned_problems(database, cell)]))
        database.run(
            """insert into cells (study, model, dataset, elicitation, condition, problem_ids, n_planned)
            values (?, ?, ?, ?, ?, ?, ?)
            on conflict (study, model, dataset, elicitation, condition)
            do update set problem_ids = excluded.problem_ids, n_planned = excluded.n_planned""",
            *cell,
            json.dumps(merged_ids),
            len(merged_ids),
        )


def planned_problems(database: Database, cell: Cell) -> list[str]:
    """Return the ids of all the problems that any run has planned for a cell, starting with the latest run's."""
    return list(json.loads(database.value(f"select problem_ids from cells where {ONE_CELL}", *cell) or "[]"))
