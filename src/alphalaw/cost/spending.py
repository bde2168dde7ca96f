"""Entering a study in the ledger, and buying what it lacks."""

import asyncio
from copy import copy
from math import inf

from alphalaw.cost import precision
from alphalaw.cost.bill import QUICK_ESTIMATE_PROBLEMS, Bill
from alphalaw.cost.quote import StudyQuote
from alphalaw.runner.outcome import Buy, Outcome
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database


async def quote_expected_work(
    resolved: ResolvedStudy, ledger: Database | None, most_problems: float = inf
) -> tuple[StudyQuote, list[str]]:
    """With a precision, it covers the problems that the run is expected to need, and the notes say why."""
    expected, notes = copy(resolved), []
    if half_width := resolved.study.precision:
        targets = precision.targets(resolved, half_width)
        notes = [precision.expect(resolved, target, ledger) for target in targets]
        expected.sizes = precision.sizes_of(targets)
    return await StudyQuote(expected, ledger).walk(most_problems), notes


async def run_with_cost_report(
    resolved: ResolvedStudy, ledger: Database, buy: Buy, series: str | None = None
) -> Outcome:
    resolved.check_can_call_models()
    quotation, _ = await quote_expected_work(resolved, ledger, QUICK_ESTIMATE_PROBLEMS)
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
    if not outcome.storage_error:
        outcome.n_new_replies = bill.settle()
    outcome.count_left(ledger, resolved.name, resolved.planned())
    return outcome
