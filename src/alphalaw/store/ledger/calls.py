"""Buying a call exactly once: claim it and reserve its cost, then store the reply or give the claim up."""

import json
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple
from uuid import uuid4

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import stored_locked_settings
from alphalaw.study.locked_settings import Owner

DEAD_AFTER_S = 10
CLAIM_COLUMNS = "call_id, runner, study, model, prompt_tokens, completion_tokens, cost_usd"


class Permit(Enum):
    """The answer to a claim, where no reply is stored yet."""

    GRANTED = auto()
    WAIT = auto()
    """Another runner holds the call, or what is left of the budget is reserved."""
    BATCHED = auto()
    """A batch holds the call, or what is left of the budget. That can last a day."""
    OVER_BUDGET = auto()


@dataclass(frozen=True)
class Claim:
    """A call about to be sent, with the most that it can use and cost."""

    call_id: str
    runner: str
    study: str
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Receipt:
    """A reply as it came back."""

    stage: str
    elicitation: str | None
    attempt: int
    request: str
    reply: str
    finish_reason: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    cost_usd: float | None
    latency_s: float
    is_batched: int = 0


class Commitments(NamedTuple):
    """What a study has spent, and has reserved for its batches and for its calls in flight."""

    spent_usd: float
    batched_usd: float
    in_flight_usd: float


def stored_reply(database: Database, call_id: str) -> Json | None:
    text = database.value("select reply from calls where call_id = ?", call_id)
    return None if text is None else dict(json.loads(text))


def is_stored(database: Database, call_id: str) -> bool:
    return bool(database.value("select 1 from calls where call_id = ?", call_id))


def stored_replies(database: Database, call_ids: list[str]) -> dict[str, Json]:
    rows = database.run_for_values("select call_id, reply from calls where call_id in", list(set(call_ids)))
    return {call_id: json.loads(reply) for call_id, reply in rows}


def recorded_route(database: Database, study: str, model: str) -> Json:
    """What a study is bound to for one model, as `Route` takes it. Empty where the model is new to the study."""
    locked = stored_locked_settings(database, study)
    return locked.of(Owner(model=model)) if locked else {}


def count_finished_problems(database: Database, study: str, model: str) -> dict[str, int]:
    """For how many problems a model has finished a trial, by elicitation."""
    return dict(database.run_query("asked_problems", study=study, model=model))


def count_rejected_problems(database: Database, study: str, model: str) -> int:
    """How many problems stand failed because a request of their own was turned down."""
    return int(database.run_query("rejected_problems", study=study, model=model)[0][0])


def commitments(database: Database, study: str) -> Commitments:
    return Commitments(*database.run_query("commitments", study=study)[0])


def total_cost(database: Database, call_ids: set[str]) -> float:
    """Return what these calls cost, whichever study paid."""
    rows = database.run_for_values("select cost_usd from calls where call_id in", sorted(call_ids))
    return sum(cost_usd or 0.0 for (cost_usd,) in rows)


def is_any_in_flight(database: Database) -> bool:
    return bool(database.value("select 1 from claims limit 1"))


def find_payments(database: Database, call_ids: set[str]) -> dict[str, tuple[str, int]]:
    """For each of these calls that is stored, the study that paid and the tick at which it did."""
    found = database.run_for_values("select call_id, study, tick from calls where call_id in", sorted(call_ids))
    return {call_id: (study, tick) for call_id, study, tick in found}


def claim_call(database: Database, claim: Claim, budget: float | None) -> Json | Permit:
    """The stored reply if there is one by now; else try to claim the call."""
    ((reply, is_claimed, is_batched),) = database.run_query("call_state", call_id=claim.call_id)
    if reply is not None:
        return dict(json.loads(reply))
    if is_claimed or is_batched:
        return Permit.WAIT if is_claimed else Permit.BATCHED
    if budget is not None and claim.cost_usd:
        spent, batched, in_flight = commitments(database, claim.study)
        if claim.cost_usd > budget - spent:
            return Permit.OVER_BUDGET
        if claim.cost_usd > budget - spent - batched - in_flight:
            return Permit.WAIT if in_flight else Permit.BATCHED
    database.run(f"insert into claims ({CLAIM_COLUMNS}) values (?, ?, ?, ?, ?, ?, ?)", *vars(claim).values())
    return Permit.GRANTED


def store_reply(database: Database, claim: Claim, receipt: Receipt, *, is_usable: bool = True) -> Json | None:
    """Keep a reply. If another runner took us for dead and bought it too, both are kept and theirs is returned.

    One that is not usable, because the server broke it off, is kept and paid for under a key that nothing asks for.
    """
    earlier = stored_reply(database, claim.call_id)
    call_id = claim.call_id if earlier is None and is_usable else f"{claim.call_id}-{uuid4().hex[:8]}"
    database.run(
        f"""insert into calls (call_id, study, model, {", ".join(vars(receipt))}, created_at, tick)
        values (?, ?, ?, {", ".join("?" * len(vars(receipt)))}, {database.now}, ?)""",
        *(call_id, claim.study, claim.model, *vars(receipt).values(), database.tick),
    )
    _spend(database, claim.study, receipt.cost_usd)
    is_unknown = receipt.prompt_tokens is None and receipt.cost_usd is None
    release_claim(database, claim, "no usage reported" if is_unknown else None)
    return earlier


def release_claim(database: Database, claim: Claim, charged_for: str | None) -> None:
    """End a claim. With a cause, the call may have been billed, and its reservation stays charged."""
    mine = "delete from claims where call_id = ? and runner = ? returning 1"
    if database.run(mine, claim.call_id, claim.runner) and charged_for:
        charge(database, claim, charged_for)


def record_heartbeat(database: Database, runner: str) -> None:
    """Show that this runner lives, and charge and free the claims of those that do not."""
    now = database.now
    upsert = f"values (?, {now}) on conflict (runner) do update set seen_at = {now}"
    database.run(f"insert into runners (runner, seen_at) {upsert}", runner)
    database.run(f"delete from runners where seen_at < {now} - {DEAD_AFTER_S}")
    _write_off(database)


def retire_runner(database: Database, runner: str) -> None:
    database.run("delete from runners where runner = ?", runner)
    _write_off(database)


def is_runner_alive(database: Database, prefix: str) -> bool:
    """Whether a runner whose name starts so has shown itself lately."""
    fresh = f"select runner from runners where seen_at >= {database.now} - {DEAD_AFTER_S}"
    return any(runner.startswith(prefix) for (runner,) in database.run(fresh))


def price_unpriced_calls(database: Database, study: str, model: str, per_input: float, per_output: float) -> None:
    """Put prices on what was bought while they were unknown, so that a budget covers it."""
    cost = "prompt_tokens * cast(? as double precision) + completion_tokens * cast(? as double precision)"
    unpriced = "where study = ? and model = ? and cost_usd is null and prompt_tokens is not null returning cost_usd"
    prices = (per_input, per_output)
    rows = database.run(
        f"update calls set cost_usd = ({cost}) / (1 + is_batched), tick = ? {unpriced}",
        *(*prices, database.tick, study, model),
    )
    rows += database.run(f"update charges set cost_usd = {cost} {unpriced}", *prices, study, model)
    _spend(database, study, sum(cost for (cost,) in rows))


def _write_off(database: Database) -> None:
    for row in database.run_query("release_dead_claims"):
        charge(database, Claim(*row), "the run ended while it was in flight")


def charge(database: Database, claim: Claim, cause: str) -> None:
    database.run(
        """insert into charges (call_id, study, model, cause, prompt_tokens, completion_tokens, cost_usd)
        values (?, ?, ?, ?, ?, ?, ?)""",
        *(claim.call_id, claim.study, claim.model, cause, claim.prompt_tokens, claim.completion_tokens, claim.cost_usd),
    )
    _spend(database, claim.study, claim.cost_usd)


def _spend(database: Database, study: str, cost_usd: float | None) -> None:
    if cost_usd:
        database.run("update studies set spent_usd = spent_usd + ? where study = ?", cost_usd, study)
