"""What a study would ask, and what it would cost."""

import asyncio
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alphalaw.activity import show_activity
from alphalaw.api.running import as_study, outside_any_loop
from alphalaw.cost.batch_notes import describe_batches, describe_budget_rounds
from alphalaw.cost.forecast import Forecast, describe_function_costs
from alphalaw.cost.model_quote import ModelQuote, Usage
from alphalaw.cost.quote import StudyQuote
from alphalaw.cost.spending import QUICK_ESTIMATE_PROBLEMS, quote_expected_work
from alphalaw.protocol.messages import Message
from alphalaw.report.numbers import money
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.runner.series import resolve_series_run
from alphalaw.store.ledger.calls import commitments
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Folder, Workspace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Plan:
    """What is still to buy. Dollars are None where a model has no known price."""

    study: str
    calls: int
    """Expected, judges included."""
    most_calls: int
    cost_usd: float | None
    cost_range_usd: tuple[float, float] | None
    """From no thinking to thinking up to the token cap, for the models whose replies have not been measured."""
    most_cost_usd: float | None
    spent_usd: float
    conversations: dict[str, list[Message]]
    """An example for each condition. The model's turns are made up unless they were already bought."""
    rows: list[dict[str, Any]]
    """For each model, an estimate and a ceiling."""
    notes: list[str]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows)

    def preview(self) -> str:
        lines = ["Sample conversations (the model's turns are made up unless they were already bought)."]
        for condition, turns in self.conversations.items():
            lines += ["", f"== {condition} =="]
            lines += [f"{turn['role']}:\n{textwrap.indent(turn['content'], '    ')}" for turn in turns]
        return "\n".join(lines) if self.conversations else ""

    def __repr__(self) -> str:
        calls = f"Study '{self.study}' needs about {self.calls:,} more calls, and at most {self.most_calls:,}."
        return "\n".join([self.preview(), "", calls, *self.notes]).strip()


def plan(study: Study | str | Path, workspace: Folder = None) -> Plan:
    """Walk through a study without buying anything or running a verifier function."""
    return outside_any_loop(lambda: _plan(as_study(study), Workspace.at(workspace)))


def _plan(study: Study, workspace: Workspace) -> Plan:
    with show_activity("Counting the calls"), _resolved(study, workspace) as (resolved, ledger):
        expected, notes = asyncio.run(quote_expected_work(resolved, ledger))
        most = asyncio.run(StudyQuote(resolved, ledger).walk()) if study.precision else expected
        notes[:0] = describe_batches(resolved.study, resolved.routes.values(), ledger)
        spent = commitments(ledger, resolved.name).spent_usd if ledger else 0.0
    quotes, forecast = expected.quotes.values(), Forecast.from_quote(expected)
    estimates = [_row(quote, "estimate", quote.estimate()) for quote in quotes]
    ceilings = [_row(quote, "ceiling", quote.ceiling) for quote in most.quotes.values()]
    cost, most_cost = _total(estimates), _total(ceilings)
    if cost is None or most_cost is None:
        unpriced = ", ".join(row["model"] for row in ceilings if row["cost_usd"] is None)
        notes += [f"The total is unknown: no price is known for {unpriced}. Give one with --price or model_settings."]
    else:
        notes += [f"In all: about {money(cost)}, and at most {money(most_cost)}. Spent so far: {money(spent)}."]
        notes += forecast.notes
    if resolved.study.budget is not None:
        notes += [f"The study stops at its budget of ${resolved.study.budget:g}."]
        batched = [quote for quote in quotes if quote.route.is_batched]
        likely = sum(quote.cost(quote.estimate()) or 0 for quote in batched)
        reserved = sum(quote.reserved_usd for quote in batched)
        notes += filter(None, [describe_budget_rounds(reserved, likely, resolved.study.budget - spent)])
    notes.append(
        "The ceiling has every reply fill its token cap and be asked for again; calls that time out come on top."
    )
    notes += filter(None, [describe_function_costs(resolved)])
    if any(quote.route.is_hosted and not quote.is_measured for quote in quotes):
        notes.append(
            "The estimate guesses at reply lengths and thinking. Run with --limit 10 first, and it uses measured ones."
        )
    return Plan(
        study=resolved.name,
        calls=sum(row["calls"] for row in estimates),
        most_calls=sum(row["calls"] for row in ceilings),
        cost_usd=cost,
        cost_range_usd=None if cost is None else (forecast.low_usd, forecast.high_usd),
        most_cost_usd=most_cost,
        spent_usd=spent,
        conversations={name: turns for name in resolved.conditions if (turns := most.examples.get(name))},
        rows=[row for pair in zip(estimates, ceilings, strict=True) for row in pair],
        notes=notes,
    )


def unbudgeted_cost(study: Study, workspace: Workspace) -> Forecast | None:
    """A quick estimate for a study that has no budget, given now or earlier."""
    with show_activity("Estimating the cost"), _resolved(study, workspace) as (resolved, ledger):
        if resolved.study.budget is not None:
            return None
        return Forecast.from_quote(asyncio.run(quote_expected_work(resolved, ledger, QUICK_ESTIMATE_PROBLEMS))[0])


@contextmanager
def _resolved(study: Study, workspace: Workspace) -> Iterator[tuple[ResolvedStudy, Database | None]]:
    """The study as its next run would find it."""
    with Database.open(workspace) if workspace.has_ledger else nullcontext() as ledger:
        yield ResolvedStudy(resolve_series_run(study, ledger, "next-run")[0] if study.afresh else study, ledger), ledger


def _row(quote: ModelQuote, kind: str, amount: Usage) -> dict[str, Any]:
    counts = {name: round(getattr(amount, name)) for name in ("calls", "prompt_tokens", "completion_tokens")}
    return {"model": quote.route.model, "kind": kind, **counts, "cost_usd": quote.cost(amount)}


def _total(rows: list[dict[str, Any]]) -> float | None:
    costs = [row["cost_usd"] for row in rows]
    return None if None in costs else float(sum(costs))
