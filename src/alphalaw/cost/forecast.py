"""A quote summed over its models, and put into words for `plan` and for the start of a run.

A *quote* counts the calls and tokens that a study still needs. It is made by *walking* the study: going through its
conversations without calling a model. A model's replies are *measured* once the ledger has enough to show their length.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Self

from alphalaw.cost.model_quote import ModelQuote
from alphalaw.cost.quote import StudyQuote
from alphalaw.models.reasoning_effort import may_think
from alphalaw.report.numbers import money
from alphalaw.runner.resolved_study import ResolvedStudy

NOTABLE_CHANGE = 0.1
"""The share by which an estimate must move to be stated again."""


@dataclass(frozen=True)
class Forecast:
    """What a study's remaining calls are expected to cost. The dollars leave out models that have no known price.

    As text, it completes a sentence such as "The study needs ...".
    """

    calls: int
    """The expected number of calls."""
    cost_usd: float
    """Their expected cost."""
    low_usd: float
    """The cost if the models whose replies have not been measured do not think at all."""
    high_usd: float
    """The cost if each of those unmeasured models that can think does so up to its token limit."""
    unpriced: list[str]
    """The models that have no known price."""
    off_peak: list[str]
    """The models that are estimated at a price which holds only in some hours."""
    is_measured: bool
    """Whether the replies of every model that costs money have been measured."""

    @classmethod
    def from_quote(cls, study_quote: StudyQuote) -> Self:
        """Sum a quote over its models, and scale it up if only a share of the problems was walked."""
        quotes = list(study_quote.quotes.values())
        estimates = {quote: quote.estimate() for quote in quotes}
        costs = {quote: quote.cost(estimate) for quote, estimate in estimates.items()}
        quotes_with_calls = [quote for quote in quotes if quote.planned_calls]

        def total(values: Iterable[float | None]) -> float:
            return sum(value or 0 for value in values) / study_quote.share_walked

        return cls(
            calls=round(total(estimate.calls for estimate in estimates.values())),
            cost_usd=total(costs.values()),
            low_usd=total(quote.cost(quote.estimate(thinking_tokens=0)) for quote in quotes),
            high_usd=total(map(_cost_with_most_thinking, quotes)),
            unpriced=[quote.route.model for quote, cost in costs.items() if cost is None],
            off_peak=[quote.route.model for quote in quotes_with_calls if quote.is_off_peak],
            is_measured=all(quote.is_measured for quote in quotes if quote.cost(quote.ceiling)),
        )

    @property
    def notes(self) -> list[str]:
        """Sentences on what may make the cost differ from the estimate."""
        notes = []
        if money(self.low_usd) != money(self.high_usd):
            notes.append(
                f"The cost may be anywhere between {money(self.low_usd)} and {money(self.high_usd)}, because the "
                "length of the thinking is not measured yet."
            )
        if self.off_peak:
            notes.append(
                f"The estimate uses the off-peak price of {', '.join(self.off_peak)}. In peak hours it is higher."
            )
        return notes

    def differs_notably_from(self, earlier: "Forecast") -> bool:
        """Return whether a user who was told the `earlier` forecast should be told this one.

        A rise is told at once. A fall waits until the forecast no longer rests on a guess.
        """
        if self.cost_usd > (1 + NOTABLE_CHANGE) * earlier.cost_usd:
            return True
        has_fallen = self.cost_usd < (1 - NOTABLE_CHANGE) * earlier.cost_usd
        return self.is_measured and (has_fallen or not earlier.is_measured)

    def __str__(self) -> str:
        calls = f"about {self.calls:,} calls"
        if self.unpriced:
            return f"{calls}. No price is known for {', '.join(self.unpriced)}. To see the cost, give one with --price."
        cost = f"for about {money(self.cost_usd)}" if self.cost_usd else "at no cost"
        return " ".join([f"{calls}, {cost}.", *self.notes])


def describe_function_costs(resolved: ResolvedStudy) -> str:
    """Return a note that the user's own functions may spend money uncounted, or "" if no model is a function."""
    functions = ", ".join(model for model, route in resolved.routes.items() if route.function)
    if not functions:
        return ""
    return f"Any money that {functions} spends in its own calls is not counted here, and no budget limits it."


def _cost_with_most_thinking(quote: ModelQuote) -> float | None:
    estimate = quote.estimate(thinking_tokens=inf) if may_think(quote.route) else quote.estimate()
    return quote.cost(estimate)
