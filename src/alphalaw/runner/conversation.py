"""The protocol for one problem, in three stages: sample, elicit, then verify and revise.

Each stage covers all of the problem's trials, which run side by side. An error ends only the trial that it occurs in.
The study flow runs each stage as a Prefect task (see `tasks/`). `plan` and most tests call `run_problem` instead.

A replay's trials take the same stages. A scan asks no questions, and has the one stage `label_exchanges` instead.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from alphalaw.errors import StorageError
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.concurrency import gather_all
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.exchanges.logged import TOOL_CALL_ONLY, LoggedConversation
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trace_trial import TraceTrial
from alphalaw.protocol.trial import RoundBeliefs, Trial
from alphalaw.runner.problem_run import OpenTrial, ProblemRun, StepError
from alphalaw.runner.steps import (
    DEFAULT_STEPS,
    AnswerToVerify,
    RoundSteps,
    build_unshown_signals,
    elicit_prior,
    label_logged_exchange,
    sample_model,
)
from alphalaw.runner.trace_steps import prepare_trace, read_later_cut
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.teams import Agent


@dataclass
class StageResult:
    """What kept trials from getting through one stage. The ledger already knows; this is for Prefect's UI."""

    n_trials: int
    """How many trials entered the stage."""
    errors: dict[Cell, StepError] = field(default_factory=dict)
    """The trials that failed or were postponed."""
    skip_reasons: dict[Cell, str] = field(default_factory=dict)
    """The trials whose condition does not apply to the problem."""
    is_private: bool = False
    """Whether the errors may quote a user's transcripts, which Prefect must not store."""


async def run_problem(run: ProblemRun, steps: RoundSteps = DEFAULT_STEPS) -> None:
    """Take a problem through all of its stages, without Prefect."""
    if run.setup.study.scan:
        await label_exchanges(run)
        return
    await sample_solutions(run)
    await elicit_priors(run)
    await run_rounds(run, steps)


async def sample_solutions(run: ProblemRun) -> StageResult:
    """Stage 1: sample the solutions that are still missing. All trials share them, so they also share any error."""
    if not run.models_to_sample:
        return StageResult(n_trials=0)

    def sample_all_models() -> Awaitable[list[None]]:
        return gather_all(sample_model(run, model) for model in run.models_to_sample)

    async def wait_for_samples(_cell: Cell) -> None:
        await run.run_once("samples", sample_all_models)

    return await _run_stage(run, wait_for_samples)


async def elicit_priors(run: ProblemRun) -> StageResult:
    """Stage 2: in each trial, have every agent answer alone."""
    return await _run_stage(run, partial(_open_trial, run))


async def run_rounds(run: ProblemRun, steps: RoundSteps = DEFAULT_STEPS) -> StageResult:
    """Stage 3: in each trial, round by round, verify the answers, show the verdicts and ask again. Then store it."""
    return await _run_stage(run, partial(_complete_trial, run, steps))


async def label_exchanges(run: ProblemRun) -> StageResult:
    """A scan's only stage: label all exchanges of a logged conversation side by side, and store them as one trial."""
    exchanges = LoggedConversation.from_problem(run.problem).exchanges()

    async def label_and_store(cell: Cell) -> None:
        labellings = await gather_all(label_logged_exchange(run, exchange) for exchange in exchanges)
        pairs = zip(exchanges, labellings, strict=True)
        records = [{"step": exchange.step, **labelling.record()} for exchange, labelling in pairs]
        record = {"labeller": run.model, "labelled_at": time.time(), "exchanges": records}
        # A reply that only calls a tool has no words to label, which is no fault of the labeller.
        n_unusable = sum(labelling.fault not in (None, TOOL_CALL_ONLY) for labelling in labellings)
        await run.finish_labelling(cell, record, is_fallback=n_unusable > len(exchanges) / 2)

    return await _run_stage(run, label_and_store)


async def _run_stage(run: ProblemRun, advance_trial: Callable[[Cell], Awaitable[None]]) -> StageResult:
    """Advance every active trial at once, and take out those that are skipped, fail or have to wait."""
    result = StageResult(n_trials=len(run.active_cells), is_private=run.setup.study.kind != "study")

    async def advance_or_stop(cell: Cell) -> None:
        try:
            await advance_trial(cell)
        except NotApplicable as reason:
            result.skip_reasons[cell] = str(reason)
            await run.skip_trial(cell, str(reason))
        except StepError as error:
            result.errors[cell] = error
            await run.stop_trial(cell, error)

    async def advance_unless_storage_fails(cell: Cell) -> None:
        # The ledger's writer keeps its error for the run's outcome, and each gateway stops at its next call.
        with suppress(StorageError):
            await advance_or_stop(cell)

    await asyncio.gather(*[advance_unless_storage_fails(cell) for cell in run.active_cells])
    return result


async def _open_trial(run: ProblemRun, cell: Cell) -> None:
    trial = run.build_trial(cell)
    if isinstance(trial, TraceTrial):
        await prepare_trace(run, trial)
    prior_key = trial.prior_key

    def shared_prior(agent: Agent, draw: int) -> Awaitable[ElicitedBelief]:
        # Trials that open with the same prompt share one and the same prior.
        return run.run_once((prior_key, agent, draw), partial(elicit_prior, run, trial, agent, draw))

    # Each agent gives its first answer, with as many draws as step 0 needs.
    priors = await gather_all(_repeat(partial(shared_prior, agent), trial.n_draws(0)) for agent in trial.agents)
    trial.transcript.add_round(priors)
    if trial.can_go_on:
        run.open_trials[cell] = OpenTrial(trial, priors)
        return

    # No belief could be read, so the trial ends here. Its first round is stored as never answered.
    n_agents = len(trial.agents)
    unshown_signals = await build_unshown_signals(run, trial)
    trial.transcript.add_round([None] * n_agents, [unshown_signals] * n_agents)
    await run.finish_trial(cell, trial)


async def _complete_trial(run: ProblemRun, steps: RoundSteps, cell: Cell) -> None:
    trial = run.open_trials[cell].trial
    if isinstance(trial, TraceTrial) and trial.condition.settings.cuts:
        # No cut depends on the reading of another, so all are read at once.
        for reading in await gather_all(read_later_cut(run, trial, step) for step in trial.steps):
            trial.transcript.add_round([reading])
    else:
        await _run_feedback_rounds(run, steps, trial, run.open_trials[cell].priors)
    await run.finish_trial(cell, trial)


async def _run_feedback_rounds(run: ProblemRun, steps: RoundSteps, trial: Trial, priors: list[ElicitedBelief]) -> None:
    """Run a trial's rounds in order. `trial.steps` are their numbers, and `steps` the functions that each one calls."""
    answers = priors
    for step in trial.steps:
        try:
            answers = await _run_round(run, steps, trial, answers, step)
        except NotApplicable:
            # The condition does not suit this problem. If no round is done yet, the whole trial is skipped.
            if step == 1:
                raise
            # The rounds that are done still count.
            break
        if trial.transcript.has_broken_off:
            break


async def _run_round(
    run: ProblemRun, steps: RoundSteps, trial: Trial, answers: list[ElicitedBelief], step: int
) -> list[ElicitedBelief]:
    """Have each agent hear its peers and the sources, and return the agents' new answers."""
    beliefs = dict(zip(trial.agents, answers, strict=True))
    shown = await gather_all(_collect_signals(run, steps, trial, agent, beliefs, step) for agent in trial.agents)

    revisions = []
    for agent, signals in zip(trial.agents, shown, strict=True):
        ask_again = partial(steps.elicit_posterior, run, trial, agent, beliefs[agent], signals)
        revisions.append(_repeat(ask_again, trial.n_draws(step)))
    new_answers = await gather_all(revisions)
    trial.transcript.add_round(new_answers, shown)
    return new_answers


async def _collect_signals(
    run: ProblemRun, steps: RoundSteps, trial: Trial, agent: Agent, beliefs: RoundBeliefs, step: int
) -> list[Signal]:
    """Return all that one agent is told in a round: each source's verdict on its answer, and its peers' answers."""
    answer = beliefs[agent]
    # In a team, an agent goes on after an unreadable reply, but it has no answer to verify.
    speakers = [] if answer.belief.fault else trial.assignment.speakers
    signals_by_source = await gather_all(
        steps.verify(run, AnswerToVerify(trial, speaker, agent, answer, step)) for speaker in speakers
    )
    return trial.gather_signals(agent, beliefs, signals_by_source)


async def _repeat(ask: Callable[[int], Awaitable[ElicitedBelief]], n_draws: int) -> ElicitedBelief:
    """Ask for a turn `n_draws` times. The conversation goes on from the first draw.

    That draw is returned, with the later ones in its `other_draws`.
    """
    first_draw, *other_draws = await gather_all(ask(draw) for draw in range(n_draws))
    return replace(first_draw, other_draws=other_draws)
