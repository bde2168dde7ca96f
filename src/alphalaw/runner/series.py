"""A study that is measured afresh becomes a series of dated studies."""

import time
from datetime import UTC, datetime

from alphalaw.errors import InputError
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import batches, history, progress
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study

CONTINUED_FOR_HOURS = 12
"""After this, the replies of an unfinished run are too old to be mixed with fresh ones unasked."""


def resolve_series_run(
    study: Study, ledger: Database | None, run_id: str, is_scheduled: bool = False
) -> tuple[Study, str]:
    """This flow run's own study, and the series' name. It may be an earlier run's study, which is then continued."""
    series, suffix = study.name or study.default_name(), run_id[-8:]
    if ledger and (found := _to_continue(study, series, ledger, suffix, is_scheduled)):
        return found
    name = f"{series[:170]}@{datetime.now(UTC):%Y-%m-%dT%H:%M}Z-{suffix}"
    return study.model_copy(update={"name": name, "replicate": study.replicate + run_id}), series


def _to_continue(
    study: Study, series: str, ledger: Database, suffix: str, is_scheduled: bool
) -> tuple[Study, str] | None:
    """The run that is named or retried; else one that has paid for a batch, or that was cut short just now."""
    runs = history.series_runs(ledger, series)
    unfinished = {each.study for each in progress.study_statuses(ledger) if each.done + each.skipped < each.planned}
    with_batches = {batch.study for batch in batches.outstanding_batches(ledger)}
    for place, run in enumerate(runs):
        name = run.study
        earlier = study.model_copy(update={"name": name, "replicate": run.replicate})
        if name == series or name.endswith(suffix):
            return earlier, run.series
        is_recent = place == 0 and time.time() - run.created_at < CONTINUED_FOR_HOURS * 3600
        is_due = name in with_batches or (name in unfinished and is_recent and not is_scheduled)
        if is_due and earlier.replicate.startswith(study.replicate) and _has_same_settings(earlier, ledger):
            return earlier, run.series
    return None


def _has_same_settings(study: Study, ledger: Database) -> bool:
    try:
        StudySetup(study, ledger)
    except InputError:
        return False
    return True
