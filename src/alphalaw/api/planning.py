"""`plan` says which calls a study would make and what they would cost. The package `cost` works the numbers out.

A *quote* is a count of the calls and tokens that are still needed. A *hosted* model is one that runs at a provider or
on the user's server, and not inside alphalaw.
"""

import asyncio
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from alphalaw.activity import show_activity
from alphalaw.api.event_loops import call_outside_event_loop
from alphalaw.api.running import as_study
from alphalaw.cost.batch_notes import describe_batches, describe_budget_rounds
from alphalaw.cost.forecast import Forecast, describe_function_costs
from alphalaw.cost.model_quote import ModelQuote, Usage
from alphalaw.cost.quote import StudyQuote
from alphalaw.cost.spending import QUICK_ESTIMATE_PROBLEMS, quote_expected_work
from alphalaw.protocol.messages import Message
from alphalaw.report.numbers import money
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.runner.resolving import resolve_study
from alphalaw.runner.series import resolve_series_run
from alphalaw.store.ledger.calls import commitments
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Folder, Workspace

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_HEADING = "Sample conversations. The model's replies are made up, except those that are already stored."
CEILING_NOTE = (
    "The ceiling assumes that every reply reaches its token limit and is retried. Calls that time out cost extra."
)
GUESS_NOTE = (
    "The estimate guesses how long the replies and any thinking will be. "
    "Run the study with --limit 10 first, and plan will use the measured lengths."
)


@dataclass(frozen=True)
class PlanRow:
    """What one model still has to do, either as expected or at most."""

    model: str
    """The model, as the study names it."""
    kind: Literal["estimate", "ceiling"]
    """Whether the numbers are what is expected, or the most that can happen."""
    calls: int
    """The number of calls."""
    prompt_tokens: int
    """The tokens sent."""
    completion_tokens: int
    """The tokens received, thinking included."""
    cost_usd: float | None
    """The cost in US dollars. None if the model has no known price."""


@dataclass(frozen=True, repr=False)
class Plan:
    """The calls that a study still has to make, and their cost. `plan` returns it, and printing it gives a summary.

    Costs are in US dollars. A cost is None if any model has no known price.

    Example:
        planned = alphalaw.plan("study.yaml")
        print(planned.calls, planned.cost_usd)
        planned.table()
    """

    study: str
    """The study's name."""
    calls: int
    """The expected number of calls, with those to judges."""
    most_calls: int
    """The most calls that the study can make."""
    cost_usd: float | None
    """The expected cost."""
    cost_range_usd: tuple[float, float] | None
    """The cost if the models whose replies have not been measured never think, and if they think up to the limit."""
    most_cost_usd: float | None
    """The cost if every reply reaches its token limit and is retried."""
    spent_usd: float
    """What the study has cost so far."""
    conversations: dict[str, list[Message]]
    """A sample conversation for each condition. The model's replies are made up, unless they are already stored."""
    rows: list[PlanRow]
    """An estimate and a ceiling for each model."""
    notes: list[str]
    """Sentences on the total, and on what the numbers assume."""

    def table(self) -> "pd.DataFrame":
        """Return `rows` as a data frame."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def preview(self) -> str:
        """Return the sample conversations as text."""
        if not self.conversations:
            return ""
        lines = [PREVIEW_HEADING]
        for condition, messages in self.conversations.items():
            lines += ["", f"== {condition} =="]
            lines += [f"{message['role']}:\n{textwrap.indent(message['content'], '    ')}" for message in messages]
        return "\n".join(lines)

    def __repr__(self) -> str:
        calls = f"Study '{self.study}' needs about {self.calls:,} more calls, and at most {self.most_calls:,}."
        return "\n".join([self.preview(), "", calls, *self.notes]).strip()


def plan(study: Study | str | Path, workspace: Folder = None) -> Plan:
    """Count the calls that running a study would make, and estimate their cost.

    No model is called, and no verifier function is run. Replies that the workspace already holds are not counted.

    Args:
        study: A `Study`, the path of a study file, or the name of a bundled study such as "profile".
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.

    Returns:
        The expected and the greatest calls and cost, with a sample conversation for each condition.

    Raises:
        InputError: If the study's settings or datasets are not valid.

    Example:
        print(alphalaw.plan(alphalaw.Study(models="gpt-5.2", limit=100)))
    """
    return call_outside_event_loop(lambda: _build_plan(as_study(study), Workspace.at(workspace)))


def forecast_without_budget(study: Study, workspace: Workspace) -> Forecast | None:
    """Return a quick estimate of a study's cost, or None if it has a budget from this run or an earlier one."""
    with show_activity("Estimating the cost"), _resolve_next_run(study, workspace) as (resolved, ledger):
        if resolved.study.budget is not None:
            return None
        quote, _ = asyncio.run(quote_expected_work(resolved, ledger, QUICK_ESTIMATE_PROBLEMS))
        return Forecast.from_quote(quote)


def _build_plan(study: Study, workspace: Workspace) -> Plan:
    with show_activity("Counting the calls"), _resolve_next_run(study, workspace) as (resolved, ledger):
        expected_work, precision_notes = asyncio.run(quote_expected_work(resolved, ledger))
        # A study with a precision is expected to stop early, but may have to go through all of its problems.
        all_work = asyncio.run(StudyQuote(resolved, ledger).walk()) if study.precision else expected_work
        batch_notes = describe_batches(resolved.study, resolved.routes.values(), ledger)
        notes = [*resolved.notes, *batch_notes, *precision_notes]
        # `commitments` totals the money that the study has spent or reserved. It is not the profile's commitment.
        spent_usd = commitments(ledger, resolved.name).spent_usd if ledger else 0.0

    quotes = list(expected_work.quotes.values())
    estimates = [_build_row(quote, "estimate", quote.estimate()) for quote in quotes]
    ceilings = [_build_row(quote, "ceiling", quote.ceiling) for quote in all_work.quotes.values()]
    cost_usd = _total_cost(estimates)
    most_cost_usd = _total_cost(ceilings)
    forecast = Forecast.from_quote(expected_work)

    if cost_usd is None or most_cost_usd is None:
        unpriced = ", ".join(row.model for row in ceilings if row.cost_usd is None)
        notes.append(
            f"The total is unknown, because no price is known for {unpriced}. Give one with --price or model_settings."
        )
    else:
        notes.append(
            f"In all: about {money(cost_usd)}, and at most {money(most_cost_usd)}. Spent so far: {money(spent_usd)}."
        )
        notes += forecast.notes
    if resolved.study.budget is not None:
        notes += _describe_budget(resolved.study.budget, spent_usd, quotes)
    notes += _describe_assumptions(resolved, quotes)

    rows = []
    for estimate, ceiling in zip(estimates, ceilings, strict=True):
        rows += [estimate, ceiling]
    return Plan(
        study=resolved.name,
        calls=sum(row.calls for row in estimates),
        most_calls=sum(row.calls for row in ceilings),
        cost_usd=cost_usd,
        cost_range_usd=None if cost_usd is None else (forecast.low_usd, forecast.high_usd),
        most_cost_usd=most_cost_usd,
        spent_usd=spent_usd,
        conversations={name: all_work.examples[name] for name in resolved.conditions if all_work.examples.get(name)},
        rows=rows,
        notes=notes,
    )


def _describe_budget(budget_usd: float, spent_usd: float, quotes: Sequence[ModelQuote]) -> Iterator[str]:
    yield f"The study stops at its budget of ${budget_usd:g}."
    batched = [quote for quote in quotes if quote.route.is_batched]
    expected_usd = sum(quote.cost(quote.estimate()) or 0 for quote in batched)
    reserved_usd = sum(quote.reserved_usd for quote in batched)
    batch_note = describe_budget_rounds(reserved_usd, expected_usd, budget_usd - spent_usd)
    if batch_note:
        yield batch_note


def _describe_assumptions(resolved: ResolvedStudy, quotes: Sequence[ModelQuote]) -> Iterator[str]:
    yield CEILING_NOTE
    function_note = describe_function_costs(resolved)
    if function_note:
        yield function_note
    if any(quote.route.is_hosted and not quote.is_measured for quote in quotes):
        yield GUESS_NOTE


@contextmanager
def _resolve_next_run(study: Study, workspace: Workspace) -> Iterator[tuple[ResolvedStudy, Database | None]]:
    """Yield the study as its next run would find it, and the open ledger if the workspace has one yet."""
    with Database.open(workspace) if workspace.has_ledger else nullcontext() as ledger:
        if study.afresh:
            # There is no flow run yet, so any text serves as its id.
            study, _ = resolve_series_run(study, ledger, "next-run")
        yield resolve_study(study, ledger), ledger


def _build_row(quote: ModelQuote, kind: Literal["estimate", "ceiling"], usage: Usage) -> PlanRow:
    return PlanRow(
        model=quote.route.model,
        kind=kind,
        calls=round(usage.calls),
        prompt_tokens=round(usage.prompt_tokens),
        completion_tokens=round(usage.completion_tokens),
        cost_usd=quote.cost(usage),
    )


def _total_cost(rows: Sequence[PlanRow]) -> float | None:
    if any(row.cost_usd is None for row in rows):
        return None
    return float(sum(row.cost_usd or 0 for row in rows))
