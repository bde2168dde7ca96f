"""Naming the runs of a study that is measured afresh.

With `afresh`, each run is a study of its own, with a name such as nightly@2027-03-09T02:00Z-1a2b3c4d. Together these
studies form a series. A run that was cut short is continued instead, so that its paid replies are used.
"""

import time
from datetime import UTC, datetime

from alphalaw.errors import InputError
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import batches, history, progress
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study

CONTINUED_FOR_HOURS = 12
"""After this, the replies of an unfinished run are too old to be mixed with fresh ones, unless the user asks."""
SECONDS_PER_HOUR = 3600
RUN_ID_CHARACTERS = 8
"""A study's name ends with this much of its flow run's id."""
MAX_SERIES_CHARACTERS = 170
"""This leaves room for the date and the id within the longest name that a study may have."""


def resolve_series_run(
    study: Study, ledger: Database | None, run_id: str, is_scheduled: bool = False
) -> tuple[Study, str]:
    """Return the study that this flow run is to measure, and the name of its series.

    Args:
        study: The settings as the user gave them.
        ledger: The workspace's ledger, if it has one.
        run_id: The id of the flow run. A retry has the same id.
        is_scheduled: Whether a schedule started the flow run.
    """
    series = study.name or study.default_name()
    short_id = run_id[-RUN_ID_CHARACTERS:]
    continued = _find_run_to_continue(study, series, ledger, short_id, is_scheduled) if ledger else None
    if continued:
        return continued
    name = f"{series[:MAX_SERIES_CHARACTERS]}@{datetime.now(UTC):%Y-%m-%dT%H:%M}Z-{short_id}"
    # A new replicate gives new call keys, so that no stored reply is reused.
    return study.model_copy(update={"name": name, "replicate": study.replicate + run_id}), series


def _find_run_to_continue(
    study: Study, series: str, ledger: Database, short_id: str, is_scheduled: bool
) -> tuple[Study, str] | None:
    """Return an earlier run to continue and the name of its series, or None if a new run is to begin.

    A run is continued if the user names it or Prefect retries it. If the settings still match, so is a run with an
    open batch, and so is the latest run if it is recent and unfinished, unless a schedule started this flow run.
    """
    statuses = progress.study_statuses(ledger)
    unfinished = {status.study for status in statuses if status.done + status.skipped < status.planned}
    with_open_batch = {batch.study for batch in batches.outstanding_batches(ledger)}

    for n_later_runs, run in enumerate(history.series_runs(ledger, series)):
        earlier = study.model_copy(update={"name": run.study, "replicate": run.replicate})
        # The user may give one run's full, dated name, which then arrives here as `series`.
        is_named = run.study == series
        is_retried = run.study.endswith(short_id)
        if is_named or is_retried:
            return earlier, run.series

        is_recent = n_later_runs == 0 and time.time() - run.created_at < CONTINUED_FOR_HOURS * SECONDS_PER_HOUR
        should_resume = run.study in unfinished and is_recent and not is_scheduled
        if run.study in with_open_batch or should_resume:
            # A run's replicate is the user's own label followed by the id of its flow run.
            is_same_replicate = earlier.replicate.startswith(study.replicate)
            if is_same_replicate and _matches_locked_settings(earlier, ledger):
                return earlier, run.series
    return None


def _matches_locked_settings(study: Study, ledger: Database) -> bool:
    try:
        StudySetup(study, ledger)
    except InputError:
        return False
    return True
