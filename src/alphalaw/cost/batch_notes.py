"""What a plan says about batches."""

import math
from collections.abc import Iterable

from alphalaw.models.batches.service import check_can_batch
from alphalaw.models.route import Route
from alphalaw.store.ledger import batches
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study


def describe_batches(study: Study, routes: Iterable[Route], ledger: Database | None) -> list[str]:
    """What a plan says about batches."""
    hosted, notes = [route for route in routes if route.is_hosted], []
    if study.batch:
        check_can_batch(hosted)
        names = ", ".join(route.model for route in hosted if route.is_batched)
        notes += [f"Batch prices apply to {names}. Each turn of a conversation is a round, which can take a day."]
        notes += [f"{route.model} is called live, at the full price." for route in hosted if not route.is_batched]
    if waiting := ledger and batches.outstanding_batches(ledger, study.name):
        calls, reserved = sum(batch.n_calls for batch in waiting), sum(batch.reserved_usd for batch in waiting)
        cost = f" They can cost up to ${reserved:,.2f}." if reserved else ""
        notes += [f"{calls:,} calls wait in batches that are not collected yet, and are not counted above.{cost}"]
    return notes


def describe_budget_rounds(reserved_usd: float, expected_usd: float, left_usd: float) -> str | None:
    """What a plan says where the budget cannot hold the reservations of all batched calls at once.

    `reserved_usd` is what those calls reserve in all, `expected_usd` what they should cost, and `left_usd` what is
    left of the budget. Each round reserves all that the earlier ones have left.
    """
    if reserved_usd <= left_usd or left_usd <= 0:
        return None
    start = f"The batches reserve ${reserved_usd:,.2f} for their token caps, and the budget has ${left_usd:,.2f} left"
    if expected_usd >= left_usd:
        return f"{start}, so they go in ever smaller rounds of up to a day each, until the budget is spent."
    # A round spends this share of what it reserves, so what is left shrinks geometrically.
    share = expected_usd / reserved_usd
    rounds = math.log1p(-expected_usd / left_usd) / math.log1p(-share) if share else reserved_usd / left_usd
    return (
        f"{start}, so they need at least {math.ceil(rounds):,} rounds of up to a day each. "
        "A higher budget or a lower max_tokens means fewer."
    )
