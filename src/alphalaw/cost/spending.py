"""Running a study's missing trials, with an estimate of their cost before and a bill after.

The study flow calls `run_with_cost_report`, and `plan` calls `quote_expected_work`. A *quote* counts the calls and
tokens that a study still needs.
"""

import asyncio
import logging
from copy import copy
from math import inf

from alphalaw.cost import precision
from alphalaw.cost.bill import Bill
from alphalaw.cost.quote import StudyQuote
from alphalaw.runner.outcome import Outcome, RunTrials
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database

log = logging.getLogger("alphalaw")

QUICK_ESTIMATE_PROBLEMS = 150
"""A run estimates its cost from at most this many problems, so that its first call need not wait long."""


async def run_with_cost_report(
    resolved: ResolvedStudy, ledger: Database, run_trials: RunTrials, series: str | None = None
) -> Outcome:
    """Register a study in the ledger, run its unfinished trials, and tell the user what they cost.

    Args:
        resolved: The study. Under `--precision`, its sizes change as the run goes.
        ledger: The workspace's ledger.
        run_trials: Runs the trials that it is given. Under `--precision`, it is called once for each block.
        series: The name of the series, if the study is one of a series' replicates.

    Raises:
        InputError: A model cannot be called. Nothing has been stored or paid for.
    """
    resolved.check_can_call_models()
    quote, _ = await quote_expected_work(resolved, ledger, QUICK_ESTIMATE_PROBLEMS)
    targets = precision.build_targets(resolved)
    resolved.sizes |= precision.current_sizes(targets)
    resolved.register(ledger, series)

    for note in resolved.notes:
        log.info("%s", note)
    bill = Bill(resolved, ledger)
    bill.log_estimate(quote)
    revising_estimate = asyncio.create_task(bill.keep_revising_estimate(quote))
    try:
        if targets:
            outcome = await precision.run_until_precise(resolved, targets, ledger, run_trials)
        else:
            outcome = await run_trials(progress.unfinished_problems(ledger, resolved.planned()))
    finally:
        revising_estimate.cancel()

    if not outcome.storage_error:
        # The count comes from the ledger, so it includes the replies that shards got.
        outcome.n_new_replies = bill.log_total()
    outcome.count_unfinished(ledger, resolved.name, resolved.planned())
    return outcome


async def quote_expected_work(
    resolved: ResolvedStudy, ledger: Database | None, max_problems: float = inf
) -> tuple[StudyQuote, list[str]]:
    """Return a quote for the calls that a run is expected to make, and notes on what that expectation rests on.

    Under `--precision` a run may stop early, so the quote covers only the problems that it is expected to need. Other
    studies have no notes. `max_problems` is passed to `StudyQuote.walk`.
    """
    expected = copy(resolved)
    targets = precision.build_targets(resolved)
    notes = [precision.move_to_expected_size(resolved, target, ledger) for target in targets]
    if targets:
        expected.sizes = precision.current_sizes(targets)
    return await StudyQuote(expected, ledger).walk(max_problems), notes
