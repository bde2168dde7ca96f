"""The life of a call in the ledger, which makes sure that each request is paid for once and within the budget.

1. `claim_call` records that a runner (a process that runs a study) is about to send it, and reserves its cost.
2. The runner sends the request.
3. `store_reply` stores the reply and its real cost. If there is no reply, `release_claim` gives the claim up.

A call that may have been billed without our learning the amount leaves a *charge* for the most that it can have cost.
Runners show that they are alive by a heartbeat, so that the claims of a killed one can be charged and freed.

Functions that write must be called in a write transaction, which a running study gets from `writer.py`.
"""

import json
from dataclasses import dataclass
from enum import Enum, auto
from uuid import uuid4

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.connection import placeholders
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import stored_locked_settings
from alphalaw.study.locked_settings import Owner

DEAD_AFTER_S = 10
"""A runner that has sent no heartbeat for this long is taken to have ended."""
CLAIM_COLUMNS = "call_id, runner, study, model, prompt_tokens, completion_tokens, cost_usd"
"""The columns of the table `claims`, in the order of the fields of `Claim`."""


class Permit(Enum):
    """The outcome of trying to claim a call that has no stored reply."""

    GRANTED = auto()
    """The caller now holds the claim, and may send the request."""
    WAIT = auto()
    """Another runner holds the call, or calls in flight have reserved the rest of the budget. Try again soon."""
    BATCHED = auto()
    """A batch holds the call, or has reserved the rest of the budget. That can last a day."""
    OVER_BUDGET = auto()
    """The call could cost more than the study has left to spend."""


@dataclass(frozen=True)
class Claim:
    """A call that is about to be sent, with the most that it can use and cost."""

    call_id: str
    """The call key."""
    runner: str
    """The id of the runner that will send it. For a call in a batch, the batch's id."""
    study: str
    """The study that will pay."""
    model: str
    """The model, as the study names it."""
    prompt_tokens: int
    """An upper bound on the tokens sent."""
    completion_tokens: int
    """An upper bound on the tokens received."""
    cost_usd: float | None
    """An upper bound on the cost, or None if the model's prices are unknown."""


@dataclass(frozen=True)
class Receipt:
    """A reply as it came back, with what it used and cost. Each field is a column of the table `calls`."""

    stage: str
    """The step of the protocol that made the call: sample, prior, verify or posterior."""
    elicitation: str | None
    """How a belief was asked for, or None if the call asked for none."""
    attempt: int
    """0 for the first request, and one more for each retry after an unusable reply."""
    request: str
    """The request, as JSON."""
    reply: str
    """The reply, as JSON."""
    finish_reason: str | None
    """Why the reply's first choice ended, such as "stop" or "length"."""
    prompt_tokens: int | None
    """The tokens sent, or None if the server reported no usage."""
    completion_tokens: int | None
    """The tokens received, or None if the server reported no usage."""
    cost_usd: float | None
    """The cost, or None if the price or the usage is unknown."""
    latency_s: float
    """Seconds from sending the request to receiving the reply."""
    is_batched: int = 0
    """1 if the reply came in a batch, and else 0. The ledger has no boolean type."""

    @property
    def is_cost_unknowable(self) -> bool:
        """Whether the reply gave neither a cost nor the token counts to work one out from."""
        return self.prompt_tokens is None and self.cost_usd is None


@dataclass(frozen=True)
class Commitments:
    """All the money that counts against a study's budget. It is unrelated to the profile's term "commitment"."""

    spent_usd: float
    """The cost of its stored replies and of its charges."""
    batched_usd: float
    """What is reserved for calls that wait in batches."""
    in_flight_usd: float
    """What is reserved for calls that are being sent now."""

    @property
    def total_usd(self) -> float:
        """The sum of what is spent and what is reserved."""
        return self.spent_usd + self.batched_usd + self.in_flight_usd


@dataclass(frozen=True)
class Payment:
    """Who paid for a stored reply, and when."""

    study: str
    """The study that paid."""
    tick: int
    """The write transaction that last changed the reply's row."""


# Reading


def stored_reply(database: Database, call_id: str) -> Json | None:
    """Return a call's reply, or None if it has none yet."""
    text = database.value("select reply from calls where call_id = ?", call_id)
    return None if text is None else dict(json.loads(text))


def is_stored(database: Database, call_id: str) -> bool:
    """Return whether a call has a stored reply."""
    return bool(database.value("select 1 from calls where call_id = ?", call_id))


def stored_replies(database: Database, call_ids: list[str]) -> dict[str, Json]:
    """Return the replies of those of these calls that have one, by call id."""
    rows = database.run_for_values("select call_id, reply from calls where call_id in", list(set(call_ids)))
    return {call_id: json.loads(reply) for call_id, reply in rows}


def recorded_route(database: Database, study: str, model: str) -> Json:
    """Return a study's locked settings for one model, as `Route` takes them. A new model has none."""
    locked = stored_locked_settings(database, study)
    return locked.of(Owner(model=model)) if locked else {}


def count_finished_problems(database: Database, study: str, model: str) -> dict[str, int]:
    """Return the number of problems for which a model has finished a trial, by elicitation."""
    return dict(database.run_query("asked_problems", study=study, model=model))


def count_rejected_problems(database: Database, study: str, model: str) -> int:
    """Return how many problems have failed because of their own content, such as a prompt that is too long."""
    return int(database.run_query("rejected_problems", study=study, model=model)[0][0])


def commitments(database: Database, study: str) -> Commitments:
    """Return what a study has spent and reserved. All are 0 for a study that has not begun."""
    return Commitments(*database.run_query("commitments", study=study)[0])


def total_cost(database: Database, call_ids: set[str]) -> float:
    """Return what these calls cost, whichever study paid."""
    rows = database.run_for_values("select cost_usd from calls where call_id in", sorted(call_ids))
    return sum(cost_usd or 0.0 for (cost_usd,) in rows)


def is_any_in_flight(database: Database) -> bool:
    """Return whether any runner holds a claim."""
    return bool(database.value("select 1 from claims limit 1"))


def find_payments(database: Database, call_ids: set[str]) -> dict[str, Payment]:
    """Return who paid for each of these calls that has a stored reply, by call id."""
    rows = database.run_for_values("select call_id, study, tick from calls where call_id in", sorted(call_ids))
    return {call_id: Payment(study, tick) for call_id, study, tick in rows}


# Claiming and storing


def claim_call(database: Database, claim: Claim, budget: float | None) -> Json | Permit:
    """Try to claim a call and to reserve its cost.

    Args:
        database: The ledger, in a write transaction.
        claim: The call.
        budget: The most that the study may spend in dollars, or None for no limit.

    Returns:
        The call's reply if one has been stored meanwhile, and otherwise whether the caller may send it.
    """
    reply, is_claimed, is_batched = database.run_query("call_state", call_id=claim.call_id)[0]
    if reply is not None:
        return dict(json.loads(reply))
    if is_claimed:
        return Permit.WAIT
    if is_batched:
        return Permit.BATCHED

    if budget is not None and claim.cost_usd:
        committed = commitments(database, claim.study)
        unspent_usd = budget - committed.spent_usd
        if claim.cost_usd > unspent_usd:
            return Permit.OVER_BUDGET
        # Reservations are upper bounds, so money usually comes free when those calls end: soon for calls in flight,
        # but perhaps only in a day if batches alone hold it.
        if claim.cost_usd > unspent_usd - committed.batched_usd - committed.in_flight_usd:
            return Permit.WAIT if committed.in_flight_usd else Permit.BATCHED

    values = vars(claim).values()
    database.run(f"insert into claims ({CLAIM_COLUMNS}) values ({placeholders(len(values))})", *values)
    return Permit.GRANTED


def store_reply(database: Database, claim: Claim, receipt: Receipt, *, is_usable: bool = True) -> Json | None:
    """Store a reply, add its cost to the study's spending, and end its claim.

    Every reply is stored, since it was paid for. Two kinds get a random suffix on their id, so that no request finds
    them: an unusable one, and a second reply to one request. A second reply arises when our heartbeat was late, so
    that another runner freed our claim and sent the same request.

    Args:
        database: The ledger, in a write transaction.
        claim: The call.
        receipt: Its reply.
        is_usable: False if the server broke the reply off, so that the request must be sent again.

    Returns:
        The reply that another runner stored first, which the caller must use in place of its own, or else None.
    """
    earlier_reply = stored_reply(database, claim.call_id)
    call_id = claim.call_id
    if earlier_reply is not None or not is_usable:
        call_id += f"-{uuid4().hex[:8]}"

    row = {"call_id": call_id, "study": claim.study, "model": claim.model, "tick": database.tick, **vars(receipt)}
    database.run(
        f"insert into calls ({', '.join(row)}, created_at) values ({placeholders(len(row))}, {database.now})",
        *row.values(),
    )
    _add_spending(database, claim.study, receipt.cost_usd)
    release_claim(database, claim, "no usage reported" if receipt.is_cost_unknowable else None)
    return earlier_reply


def release_claim(database: Database, claim: Claim, charged_for: str | None) -> None:
    """End a claim, if this runner still holds it.

    Args:
        database: The ledger, in a write transaction.
        claim: The call.
        charged_for: Why the call may have been billed for an unknown amount, in which case its reservation becomes a
            charge. None frees the reservation.
    """
    delete = "delete from claims where call_id = ? and runner = ? returning 1"
    was_claimed = bool(database.run(delete, claim.call_id, claim.runner))
    if was_claimed and charged_for:
        charge(database, claim, charged_for)


def charge(database: Database, claim: Claim, cause: str) -> None:
    """Count the most that a call can have cost against its study's budget, because its real cost is unknown."""
    database.run(
        """insert into charges (call_id, study, model, cause, prompt_tokens, completion_tokens, cost_usd)
        values (?, ?, ?, ?, ?, ?, ?)""",
        claim.call_id,
        claim.study,
        claim.model,
        cause,
        claim.prompt_tokens,
        claim.completion_tokens,
        claim.cost_usd,
    )
    _add_spending(database, claim.study, claim.cost_usd)


def price_unpriced_calls(database: Database, study: str, model: str, per_input: float, per_output: float) -> None:
    """Put a cost on the calls and charges from before a model's prices were known, so that a budget covers them.

    Args:
        database: The ledger, in a write transaction.
        study: The study that paid.
        model: The model, as the study names it.
        per_input: Dollars for each token sent.
        per_output: Dollars for each token received.
    """
    cost = "prompt_tokens * cast(? as double precision) + completion_tokens * cast(? as double precision)"
    unpriced = "where study = ? and model = ? and cost_usd is null and prompt_tokens is not null returning cost_usd"
    # A batched call is half price. `is_batched` is 1 or 0, so the cost is divided by 2 or by 1.
    price_calls = f"update calls set cost_usd = ({cost}) / (1 + is_batched), tick = ? {unpriced}"
    new_costs = database.run(price_calls, per_input, per_output, database.tick, study, model)
    new_costs += database.run(f"update charges set cost_usd = {cost} {unpriced}", per_input, per_output, study, model)
    _add_spending(database, study, sum(cost_usd for (cost_usd,) in new_costs))


def _add_spending(database: Database, study: str, cost_usd: float | None) -> None:
    if cost_usd:
        database.run("update studies set spent_usd = spent_usd + ? where study = ?", cost_usd, study)


# Runners


def record_heartbeat(database: Database, runner: str) -> None:
    """Record that this runner is alive, and charge and free the claims of the runners that are not."""
    now = database.now
    database.run(
        f"insert into runners (runner, seen_at) values (?, {now}) on conflict (runner) do update set seen_at = {now}",
        runner,
    )
    database.run(f"delete from runners where seen_at < {now} - {DEAD_AFTER_S}")
    _charge_abandoned_claims(database)


def retire_runner(database: Database, runner: str) -> None:
    """Record that a runner has ended, and charge and free any claims that it still holds."""
    database.run("delete from runners where runner = ?", runner)
    _charge_abandoned_claims(database)


def is_runner_alive(database: Database, prefix: str) -> bool:
    """Return whether any runner whose id starts with `prefix` has sent a recent heartbeat."""
    live_runners = database.run(f"select runner from runners where seen_at >= {database.now} - {DEAD_AFTER_S}")
    return any(runner.startswith(prefix) for (runner,) in live_runners)


def _charge_abandoned_claims(database: Database) -> None:
    for row in database.run_query("release_dead_claims"):
        charge(database, Claim(*row), "the run ended while it was in flight")
