"""Recording what a study asks for: its settings and its cells."""

import json
import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal, NamedTuple

from alphalaw.store.ledger.database import Database
from alphalaw.study.locked_settings import FileHashes, LockedSettings, Owner
from alphalaw.study.settings import ElicitationName

PACKAGES = ("alphalaw", "litellm", "prefect", "duckdb", "great-expectations", "transformers", "torch")


class Cell(NamedTuple):
    study: str
    model: str
    dataset: str
    elicitation: ElicitationName | Literal["imported"]
    condition: str


PlannedProblems = dict[Cell, list[str]]
"""For each cell, the problems that it is to cover."""
ONE_CELL = "study = ? and model = ? and dataset = ? and elicitation = ? and condition = ?"
HAS_FAILED = "select 1 from failures where study = ? limit 1"
GRADED = "select 1 from verdicts where study = ? and substr(source, 1, 6) = 'grader' limit 1"


def register_study(
    database: Database,
    name: str,
    locked: LockedSettings,
    definition: str,
    series: str | None = None,
    is_simulated: bool = False,
) -> None:
    """Create a study or extend it. Raise InputError if that would change one of its locked settings."""
    recorded = locked_settings(database, name)
    merged = locked if recorded is None else recorded.merge(locked, name)
    database.run(
        f"""insert into studies (study, series, locked_settings, definition, versions, is_simulated, created_at, tick)
        values (?, ?, ?, ?, ?, ?, {database.now}, ?) on conflict (study) do update
        set locked_settings = excluded.locked_settings, definition = excluded.definition,
        versions = excluded.versions,
        is_simulated = studies.is_simulated | excluded.is_simulated, tick = excluded.tick""",
        *(name, series, merged.to_json(), definition, _versions()),
        *(int(is_simulated), database.tick),
    )


def lock_files(database: Database, study: str, owner: Owner, files: FileHashes) -> None:
    """Add the files that a user's function has newly opened to its study's locked settings."""
    locked = stored_locked_settings(database, study) or LockedSettings()
    locked.add_files(owner, files, study)
    store_locked_settings(database, study, locked)


def stored_locked_settings(database: Database, study: str) -> LockedSettings | None:
    """Return all that the ledger holds of a study's locked settings, or None for a new study."""
    text = database.value("select locked_settings from studies where study = ?", study)
    return None if text is None else LockedSettings.from_json(text)


def store_locked_settings(database: Database, study: str, locked: LockedSettings) -> None:
    """Replace a study's locked settings."""
    database.run("update studies set locked_settings = ? where study = ?", locked.to_json(), study)


def locked_settings(database: Database, study: str) -> LockedSettings | None:
    """Return the settings that a new run of a study must agree with, or None for a new study.

    A model or condition that has only failed, as after a typo in an address, locks nothing.
    """
    locked = stored_locked_settings(database, study)
    if locked is None:
        return None
    models, conditions = _unanswered(database, study)
    # A grader that has only raised may be mended.
    has_grader_only_failed = bool(database.value(HAS_FAILED, study)) and not database.value(GRADED, study)
    return locked.without(models=models, conditions=conditions, grader=has_grader_only_failed)


def last_definition(database: Database, name: str) -> dict[str, Any]:
    """A study as it was last run. For a new one of a series, the series' last run; empty for any other new study."""
    last = "select definition from studies where study = ? or series = ? order by study = ? desc, created_at desc"
    return dict(json.loads(database.value(last, name, name.rpartition("@")[0], name) or "{}"))


def _unanswered(database: Database, study: str) -> tuple[set[str], set[str]]:
    """The models, judges included, and the conditions for which a study with failures holds nothing."""
    if not database.value(HAS_FAILED, study):
        return set(), set()
    named = (stored_locked_settings(database, study) or LockedSettings()).model_ids
    models = {model for model in named if database.run_query("is_silent_judge", study=study, model=model)[0][0]}
    models |= {model for (model,) in database.run_query("unanswered_models", study=study)}
    return models, {condition for (condition,) in database.run_query("unanswered_conditions", study=study)}


def forget_unanswered(database: Database, study: str) -> None:
    """Before a new run: what has only ever failed stays in the study only if that run asks for it again."""
    locked = locked_settings(database, study)
    if locked is None:
        return
    models, conditions = _unanswered(database, study)
    for model in models:
        database.run("delete from cells where study = ? and model = ?", study, model)
    for condition in conditions:
        database.run_query("forget_failed_condition", study=study, condition=condition)
    database.run_query("forget_stale_failures", study=study)
    store_locked_settings(database, study, locked)


def _versions() -> str:
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return json.dumps(found)


def plan_cells(database: Database, planned: PlannedProblems) -> None:
    """The latest run's problems stand first, where its shards look for them."""
    for cell, ids in planned.items():
        merged = list(dict.fromkeys([*ids, *planned_problems(database, cell)]))
        database.run(
            f"""insert into cells ({", ".join(Cell._fields)}, problem_ids, n_planned) values (?, ?, ?, ?, ?, ?, ?)
            on conflict (study, model, dataset, elicitation, condition)
            do update set problem_ids = excluded.problem_ids, n_planned = excluded.n_planned""",
            *(*cell, json.dumps(merged), len(merged)),
        )


def planned_problems(database: Database, cell: Cell) -> list[str]:
    return list(json.loads(database.value(f"select problem_ids from cells where {ONE_CELL}", *cell) or "[]"))
