"""What a run says about money: its estimate at the start, a better one after the first replies, and what it spent."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from typing import Self

from alphalaw.cost.quote import ENOUGH_REPLIES, StudyQuote
from alphalaw.cost.thinking import may_think
from alphalaw.errors import StorageError
from alphalaw.report.numbers import money
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import calls, history, progress
from alphalaw.store.ledger.database import Database

log = logging.getLogger("alphalaw")
QUICK_ESTIMATE_PROBLEMS = 150
NOTABLE_CHANGE = 0.1
"""The share by which an estimate must move to be stated again."""
POLL_S = 0.5


@dataclass(frozen=True)
class Forecast:
    """What is still to buy. Dollars leave out the models that have no known price."""

    calls: int
    cost_usd: float
    low_usd: float
    """If no model thinks whose replies have not been measured."""
    high_usd: float
    """If each of them that may think does so up to its token cap."""
    unpriced: list[str]
    off_peak: list[str]
    """The models that are estimated at a price which holds only in some hours."""
    is_measured: bool
    """Whether the replies of every model that costs money have been measured."""

    @classmethod
    def from_quote(cls, quotation: StudyQuote) -> Self:
        quotes = quotation.quotes.values()

        def total(costs: Iterable[float | None]) -> float:
            return sum(cost or 0 for cost in costs) / quotation.share

        return cls(
            round(total(quote.estimate().calls for quote in quotes)),
            total(quote.cost(quote.estimate()) for quote in quotes),
            total(quote.cost(quote.estimate(0)) for quote in quotes),
            total(quote.cost(quote.estimate(inf if may_think(quote.route) else None)) for quote in quotes),
            [quote.route.model for quote in quotes if quote.cost(quote.estimate()) is None],
            [quote.route.model for quote in quotes if quote.planned and quote.is_off_peak],
            all(quote.is_measured for quote in quotes if quote.cost(quote.ceiling)),
        )

    @property
    def notes(self) -> list[str]:
        """What may make the cost differ from the estimate."""
        notes = []
        if money(self.low_usd) != money(self.high_usd):
            notes.append(
                f"Thinking is not measured yet, and decides where between {money(self.low_usd)} and "
                f"{money(self.high_usd)} the cost falls."
            )
        if self.off_peak:
            notes.append(f"The price of {', '.join(self.off_peak)} is off-peak now, and higher in peak hours.")
        return notes

    def is_news_after(self, stated: "Forecast") -> bool:
        """Return whether to tell a user who has heard `stated`. A fall waits until it no longer rests on a guess."""
        if self.cost_usd > (1 + NOTABLE_CHANGE) * stated.cost_usd:
            return True
        has_fallen = self.cost_usd < (1 - NOTABLE_CHANGE) * stated.cost_usd
        return self.is_measured and (has_fallen or not stated.is_measured)

    def __str__(self) -> str:
        if self.unpriced:
            return (
                f"about {self.calls:,} calls. No price is known for {', '.join(self.unpriced)}; give one with --price."
            )
        cost = f"for about {money(self.cost_usd)}" if self.cost_usd else "at no cost"
        return f"about {self.calls:,} calls, {cost}. {' '.join(self.notes)}".strip()


def describe_function_costs(resolved: ResolvedStudy) -> str:
    functions = ", ".join(model for model, route in resolved.routes.items() if route.function)
    return functions and f"What {functions} spends inside is not counted, and no budget limits it."


class Bill:
    """One run's. Make it before anything is bought."""

    def __init__(self, resolved: ResolvedStudy, ledger: Database) -> None:
        self._resolved, self._ledger = resolved, ledger
        self._tick, self._spent_before = ledger.last_tick(), self._spent()

    def _spent(self) -> float:
        return calls.commitments(self._ledger, self._resolved.name).spent_usd

    def _bought(self) -> tuple[int, int]:
        """How many replies the study has bought since, and how many of them have a price."""
        new_calls = history.count_calls_since(self._ledger, self._resolved.name, self._tick)
        return new_calls.n_calls, new_calls.n_priced

    def announce(self, quotation: StudyQuote) -> None:
        if (forecast := Forecast.from_quote(quotation)).calls:
            budget = self._resolved.study.budget
            spent = f", of which {money(self._spent_before)} is spent" * bool(self._spent_before)
            limit = "" if budget is None else f" Its budget is ${budget:g}{spent}."
            log.info("Study '%s' needs %s%s", self._resolved.name, forecast, limit)
            if note := describe_function_costs(self._resolved):
                log.info("%s", note)

    async def revise(self, quotation: StudyQuote) -> None:
        """Measure the replies as they come, and state the estimate again when that changes it."""
        stated = Forecast.from_quote(quotation)
        next_look = ENOUGH_REPLIES
        while stated.cost_usd and not stated.unpriced:
            await asyncio.sleep(POLL_S)
            # The run itself reports a ledger that cannot be read.
            with suppress(StorageError), self._ledger.without_waiting():
                n_bought, _ = self._bought()
                if n_bought < next_look:
                    continue
                next_look = n_bought + max(ENOUGH_REPLIES, n_bought // 4)
                for quote in quotation.quotes.values():
                    quote.measure_again()
                forecast = Forecast.from_quote(quotation)
                if forecast.is_news_after(stated):
                    log.info("Going by the first %d replies, this run needs in all %s", n_bought, forecast)
                    stated = forecast

    def settle(self) -> int:
        """Say what was bought and what was reused. Returns the number of replies bought."""
        name, (bought, priced) = self._resolved.name, self._bought()
        used = calls.find_payments(self._ledger, progress.call_ids_of(self._ledger, self._resolved.planned()))
        payers = Counter(paid.study for paid in used.values() if paid.tick <= self._tick or paid.study != name)
        cost = money(self._spent() - self._spent_before)
        if priced < bought:
            cost = f"{cost} ({bought - priced:,} of them at an unknown price)" if priced else "an unknown price"
        others = ", ".join(f"{count:,} from study '{payer}'" for payer, count in payers.items() if payer != name)
        log.info(
            "This run bought %s, and reused %s%s.%s",
            f"{bought:,} replies for {cost}" if bought or self._spent() > self._spent_before else "no replies",
            *(f"{payers.total():,}", f" ({others})" * bool(others)),
            f" The study has cost {money(self._spent())} in all." * bool(self._spent_before),
        )
        return bought
