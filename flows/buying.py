"""Entering a study in the ledger, and buying what it lacks."""

import asyncio
from copy import copy
from math import inf

from alphalaw.flows.money import precision
from alphalaw.flows.money.bill import SAMPLED_PROBLEMS, Bill
from alphalaw.flows.money.quote import Quotation
from alphalaw.flows.outcome import Buy, Outcome
from alphalaw.flows.resolved import ResolvedStudy
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database


async def expected_quotation(
    resolved: ResolvedStudy, ledger: Database | None, most_problems: float = inf
) -> tuple[Quotation, list[str]]:
    """With a precision, it covers the problems that the run is expected to need, and the notes say why."""
    expected, notes = copy(resolved), []
    if half_width := resolved.study.precision:
        targets = precision.targets(resolved, half_width)
        notes = [precision.expect(resolved, target, ledger) for target in targets]
        expected.sizes = precision.sizes_of(targets)
    return await Quotation(expected, ledger).walk(most_problems), notes


async def buy_study(resolved: ResolvedStudy, ledger: Database, buy: Buy, series: str | None = None) -> Outcome:
    resolved.check_can_buy()
    quotation, _ = await expected_quotation(resolved, ledger, SAMPLED_PROBLEMS)
    targets = precision.targets(resolved, resolved.study.precision) if resolved.study.precision else []
    resolved.sizes |= precision.sizes_of(targets)
    resolved.register(ledger, series)
    bill = Bill(resolved, ledger)
    bill.announce(quotation)
    revising = asyncio.create_task(bill.revise(quotation))
    try:
        if targets:
            outcome = await precision.buy_until_precise(resolved, targets, ledger, buy)
        else:
            outcome = await buy(progress.unfinished_problems(ledger, resolved.planned()))
    finally:
        revising.cancel()
    if not outcome.trouble:
        outcome.bought = bill.settle()
    outcome.count_left(ledger, resolved.name, resolved.planned())
    return outcome
