"""The notes on batches that `plan` prints below its estimate."""

import math
from collections.abc import Iterable

from alphalaw.models.batches.service import check_can_batch
from alphalaw.models.route import Route
from alphalaw.store.ledger import batches
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study


def describe_batches(study: Study, routes: Iterable[Route], ledger: Database | None) -> list[str]:
    """Return sentences on which models are batched, and on the batches that earlier runs have left open.

    Raises:
        InputError: The study asks for batches, and cannot use them.
    """
    notes = []
    if study.batch:
        # A hosted model runs at a provider or on the user's server, and not inside alphalaw.
        hosted = [route for route in routes if route.is_hosted]
        check_can_batch(hosted)
        batched = ", ".join(route.model for route in hosted if route.is_batched)
        notes.append(
            f"Batch prices apply to {batched}. Each turn of a conversation needs its own round of batches, and a "
            "round can take a day."
        )
        notes += [f"{route.model} is called live, at the full price." for route in hosted if not route.is_batched]

    open_batches = batches.outstanding_batches(ledger, study.name) if ledger else []
    if open_batches:
        n_calls = sum(batch.n_calls for batch in open_batches)
        reserved_usd = sum(batch.reserved_usd for batch in open_batches)
        note = f"{n_calls:,} calls wait in batches that have not been collected yet. They are not counted above."
        if reserved_usd:
            note += f" They can cost up to ${reserved_usd:,.2f}."
        notes.append(note)
    return notes


def describe_budget_rounds(reserved_usd: float, expected_usd: float, left_usd: float) -> str | None:
    """Say how many rounds the batches need if the budget cannot hold all their reservations at once, or return None.

    A round here is one set of batches that is sent and collected, and not a step of a conversation.

    Each round reserves all the money that is left, and spends the share s = expected / reserved of it. After n rounds
    left * (1 - s)^n remains, so the work is done when n = log(1 - expected / left) / log(1 - s).

    Args:
        reserved_usd: What the batched calls reserve in all, which is their cost if every reply fills its token limit.
        expected_usd: What they are expected to cost.
        left_usd: What is left of the budget.
    """
    if reserved_usd <= left_usd or left_usd <= 0:
        return None
    cause = (
        f"The batches must reserve ${reserved_usd:,.2f} in case every reply fills its token limit, but the budget has "
        f"only ${left_usd:,.2f} left"
    )
    if expected_usd >= left_usd:
        return f"{cause}. So they are sent in ever smaller rounds of up to a day each, until the budget is spent."

    spent_share = expected_usd / reserved_usd
    if spent_share:
        n_rounds = math.log1p(-expected_usd / left_usd) / math.log1p(-spent_share)
    else:
        n_rounds = reserved_usd / left_usd
    return (
        f"{cause}. So they need at least {math.ceil(n_rounds):,} rounds of up to a day each. For fewer rounds, raise "
        "the budget or lower max_tokens."
    )
