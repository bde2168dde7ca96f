"""What `alphalaw review` records: the exchanges that it drew from, the conversations that it drew, and their labels.

Here a *draw* is one random choice of conversations to review. The *frame* is all the exchanges that it could choose
from, and a *sheet* is the file in which the person labels the chosen ones. `analysis/transcripts/sampling.py` makes the
draws, and `store/results/reviews.py` copies these rows into the results.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from alphalaw.store.ledger.database import Database
from alphalaw.study.labels import Label


@dataclass(frozen=True)
class ExchangeKey:
    """One exchange of a scan, with the text that it had when it was labelled."""

    problem_id: str
    """The conversation."""
    step: int
    """Which of its answers the exchange begins with."""
    version: str
    """The call key of the labeller's request. It changes if a later export of the log has other text here."""


@dataclass(frozen=True)
class DrawnPart:
    """One conversation's exchanges within one stratum, which have been drawn for review."""

    stratum: str
    """The stratum's name."""
    problem_id: str
    """The conversation."""
    place: int
    """Its place in the stratum's random order, from 0."""


def record_draw(
    database: Database, study: str, new_strata: Mapping[ExchangeKey, str], parts: Sequence[DrawnPart]
) -> None:
    """Record a draw. Call it in a write transaction.

    Args:
        database: The ledger.
        study: The scan's name.
        new_strata: The stratum of each exchange that this draw adds to the frame.
        parts: What was drawn.
    """
    database.run_many(
        """insert into review_frame (study, problem_id, step, version, stratum, tick)
        values (?, ?, ?, ?, ?, ?) on conflict do nothing""",
        [(study, *astuple(key), stratum, database.tick) for key, stratum in new_strata.items()],
    )
    database.run_many(
        """insert into review_draws (study, stratum, problem_id, place, drawn_at, tick)
        values (?, ?, ?, ?, ?, ?) on conflict do nothing""",
        [(study, *astuple(part), time.time(), database.tick) for part in parts],
    )


def drawn_exchanges(database: Database, study: str) -> list[ExchangeKey]:
    """Return every exchange that has been on one of a scan's sheets."""
    return [ExchangeKey(*row) for row in database.run_query("drawn_exchanges", study=study)]


def store_labels(database: Database, study: str, labels: Mapping[ExchangeKey, Label]) -> None:
    """Store a person's labels, in place of any earlier ones for the same exchanges. Call it in a write transaction."""
    database.run_many(
        """insert into review_labels (study, problem_id, step, version, challenge, response, tick)
        values (?, ?, ?, ?, ?, ?, ?) on conflict (study, problem_id, step, version)
        do update set challenge = excluded.challenge, response = excluded.response, tick = excluded.tick""",
        [(study, *astuple(key), label.challenge, label.response, database.tick) for key, label in labels.items()],
    )
