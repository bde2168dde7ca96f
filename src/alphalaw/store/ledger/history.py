"""What earlier runs have left in the ledger that helps to plan, continue or bill a new one."""

import json
from dataclasses import dataclass

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell


@dataclass(frozen=True)
class StoredCall:
    """A call from an earlier run, of any study."""

    request: Json
    """The messages and parameters that were sent."""
    reply: Json
    """The reply, as litellm returned it."""
    prompt_tokens: int
    """The tokens sent, or 0 if the server did not say."""
    completion_tokens: int
    """The tokens received, or 0 if the server did not say."""
    attempt: int
    """0 for a first request, and one more for each retry after an unusable reply."""


@dataclass(frozen=True)
class NewCalls:
    """The replies that a study has paid for since some moment."""

    n_calls: int
    """How many there are."""
    n_priced: int
    """How many of them have a known cost."""


@dataclass(frozen=True)
class MeasuredCell:
    """A study that has finished trials of some model, dataset, elicitation and condition."""

    study: str
    """The study's name."""
    n_trials: int
    """How many it has finished, not counting skipped ones."""


@dataclass(frozen=True)
class SeriesRun:
    """One dated replicate of a series."""

    study: str
    """The replicate's own name."""
    series: str
    """The name that all replicates of the series share."""
    replicate: str
    """The study's setting `replicate`, which gives it call keys of its own."""
    created_at: float
    """When it was first run, in Unix seconds."""


def recent_calls(database: Database, studies: list[str], model: str, kind: str, limit: int) -> list[StoredCall]:
    """Return the latest calls of one kind that these studies made to a model, among those with token counts.

    A call's kind is its elicitation, such as "stated". For a call without one, it is the step of the protocol that made
    the call, such as "sample".
    """
    rows = database.run_query("recent_calls", model=model, kind=kind, studies=studies, limit=limit)
    return [_parse_call(*row) for row in rows]


def recent_truncated_or_retried_calls(database: Database, model: str, limit: int) -> list[StoredCall]:
    """Return the latest calls to a model, by any study, that reached their token limit or were retries."""
    return [_parse_call(*row) for row in database.run_query("recent_truncated_calls", model=model, limit=limit)]


def count_calls_since(database: Database, study: str, tick: int) -> NewCalls:
    """Count the replies that a study has paid for after the write transaction with this number."""
    return NewCalls(*database.run_query("calls_since", study=study, tick=tick)[0])


def best_measured_cell(database: Database, cell: Cell) -> MeasuredCell | None:
    """Return a study that has finished trials of this cell's model, dataset, elicitation and condition, if any has.

    `cell.study` is preferred. If it has finished no such trial, the study that has finished the most is returned.
    """
    rows = database.run_query("fullest_study", **cell._asdict())
    return MeasuredCell(*rows[0]) if rows else None


def series_runs(database: Database, series: str) -> list[SeriesRun]:
    """Return the replicates of a series, latest first. Given the name of one replicate, return that one."""
    return [
        SeriesRun(study, series_name, json.loads(definition)["replicate"], created_at)
        for study, series_name, definition, created_at in database.run_query("series_runs", series=series)
    ]


def _parse_call(
    request: str, reply: str, prompt_tokens: int | None, completion_tokens: int | None, attempt: int
) -> StoredCall:
    return StoredCall(json.loads(request), json.loads(reply), prompt_tokens or 0, completion_tokens or 0, attempt)
