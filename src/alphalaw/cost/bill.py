"""What a run tells the user about money: an estimate at the start, better ones as replies come, and the total.

The estimates come from a *quote*, which counts the calls and tokens that a study still needs.
"""

import asyncio
import logging
from collections import Counter
from contextlib import suppress

from alphalaw.cost.forecast import Forecast, describe_function_costs
from alphalaw.cost.model_quote import ENOUGH_REPLIES
from alphalaw.cost.quote import StudyQuote
from alphalaw.errors import StorageError
from alphalaw.report.numbers import money
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import calls, history, progress
from alphalaw.store.ledger.database import Database

log = logging.getLogger("alphalaw")

POLL_S = 0.5
GROWTH_BETWEEN_REVISIONS = 0.25
"""The estimate is revised each time the number of replies has grown by this share."""


class Bill:
    """The cost of one run of a study. Create it before the first call, since it counts only the calls made later."""

    def __init__(self, resolved: ResolvedStudy, ledger: Database) -> None:
        self._resolved = resolved
        self._ledger = ledger
        self._start_tick = ledger.last_tick()
        """The ledger numbers its writes, so this separates the run's own calls from earlier ones."""
        self._spent_before_usd = self._read_spent_usd()

    def log_estimate(self, quote: StudyQuote) -> None:
        """Say how many calls the run needs and what they should cost, unless it needs none."""
        forecast = Forecast.from_quote(quote)
        if not forecast.calls:
            return
        log.info("Study '%s' needs %s%s", self._resolved.name, forecast, self._describe_budget())
        note = describe_function_costs(self._resolved)
        if note:
            log.info("%s", note)

    async def keep_revising_estimate(self, quote: StudyQuote) -> None:
        """Measure the replies as they come, and state the estimate again when it changes. Cancel this to end it."""
        last_stated = Forecast.from_quote(quote)
        next_revision_at = ENOUGH_REPLIES
        while last_stated.cost_usd and not last_stated.unpriced:
            await asyncio.sleep(POLL_S)
            # The run itself reports a ledger that cannot be read.
            with suppress(StorageError), self._ledger.without_waiting():
                n_replies = history.count_calls_since(self._ledger, self._resolved.name, self._start_tick).n_calls
                if n_replies < next_revision_at:
                    continue
                next_revision_at = n_replies + max(ENOUGH_REPLIES, int(GROWTH_BETWEEN_REVISIONS * n_replies))
                for model_quote in quote.quotes.values():
                    model_quote.measure_again()
                forecast = Forecast.from_quote(quote)
                if forecast.differs_notably_from(last_stated):
                    log.info("Going by the first %d replies, the whole run needs %s", n_replies, forecast)
                    last_stated = forecast

    def log_total(self) -> int:
        """Say what the run paid for and what it reused, and return its number of new replies."""
        new_calls = history.count_calls_since(self._ledger, self._resolved.name, self._start_tick)
        spent_usd = self._read_spent_usd()
        paid = _describe_new_replies(new_calls.n_calls, new_calls.n_priced, spent_usd - self._spent_before_usd)
        message = f"This run got {paid}, and reused {self._describe_reused_replies()}."
        if self._spent_before_usd:
            message += f" The study has cost {money(spent_usd)} in all."
        log.info("%s", message)
        return new_calls.n_calls

    def _read_spent_usd(self) -> float:
        # `commitments` totals the money that the study has spent or reserved.
        return calls.commitments(self._ledger, self._resolved.name).spent_usd

    def _describe_budget(self) -> str:
        budget = self._resolved.study.budget
        if budget is None:
            return ""
        if self._spent_before_usd:
            return f" Its budget is ${budget:g}, of which {money(self._spent_before_usd)} is spent."
        return f" Its budget is ${budget:g}."

    def _describe_reused_replies(self) -> str:
        """Count the study's replies that an earlier run or another study paid for, and name each other study."""
        name = self._resolved.name
        call_ids = progress.call_ids_of(self._ledger, self._resolved.planned())
        n_reused_by_payer: Counter[str] = Counter()
        for payment in calls.find_payments(self._ledger, call_ids).values():
            is_paid_by_this_run = payment.study == name and payment.tick > self._start_tick
            if not is_paid_by_this_run:
                n_reused_by_payer[payment.study] += 1

        total = f"{n_reused_by_payer.total():,} stored ones"
        others = [f"{count:,} from study '{payer}'" for payer, count in n_reused_by_payer.items() if payer != name]
        return f"{total} ({', '.join(others)})" if others else total


def _describe_new_replies(n_replies: int, n_priced: int, cost_usd: float) -> str:
    # A call that timed out has a cost but no reply.
    if n_replies == 0 and cost_usd <= 0:
        return "no new replies"
    if n_priced == n_replies:
        return f"{n_replies:,} new replies for {money(cost_usd)}"
    if n_priced == 0:
        return f"{n_replies:,} new replies at an unknown price"
    return f"{n_replies:,} new replies for {money(cost_usd)} ({n_replies - n_priced:,} of them at an unknown price)"
