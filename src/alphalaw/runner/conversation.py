"""The protocol: sample, elicit, then rounds of verify and elicit. `run`, `plan` and the tests all go through here."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.concurrency import gather_all
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import RoundBeliefs, Trial
from alphalaw.runner.problem_run import Occasion, ProblemRun
from alphalaw.runner.steps import Steps, unshown_signals, verify
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.teams import Agent


async def run_problem(run: ProblemRun, steps: Steps) -> None:
    async with run.recording_failure(run.cells):
        if run.unsampled:
            await steps.sample(run)
        await asyncio.gather(*(_run_trial(run, cell, steps) for cell in run.cells))


async def _run_trial(run: ProblemRun, cell: Cell, steps: Steps) -> None:
    async with run.recording_failure([cell]):
        try:
            trial = run.open_trial(cell)
            await converse(run, trial, steps)
        except NotApplicable as reason:
            return await run.skip(cell, str(reason))
        return await run.finish(cell, trial)


async def converse(run: ProblemRun, trial: Trial, steps: Steps) -> None:
    """Every agent answers alone. Then, round by round, each hears its peers and the sources, and answers again."""
    agents, transcript = trial.agents, trial.transcript
    asks = [partial(run.shared_prior, steps.elicit_prior, trial, agent) for agent in agents]
    answers = await gather_all(_drawn(ask, trial.n_draws(0)) for ask in asks)
    transcript.add_round(answers)
    if transcript.has_broken_off:
        return transcript.add_round([None] * len(agents), [await unshown_signals(run, trial)] * len(agents))
    for step in trial.steps:
        beliefs = dict(zip(agents, answers, strict=True))
        try:
            shown = await gather_all(_signals(run, trial, steps, agent, beliefs, step) for agent in agents)
            turns = zip(agents, answers, shown, strict=True)
            asks = [partial(steps.elicit_posterior, run, trial, *turn) for turn in turns]
            answers = await gather_all(_drawn(ask, trial.n_draws(step)) for ask in asks)
        except NotApplicable:
            # The rounds that are done still count.
            if step == 1:
                raise
            break
        transcript.add_round(answers, shown)
        if transcript.has_broken_off:
            break
    return None


async def _drawn(ask: Callable[[int], Awaitable[ElicitedBelief]], times: int) -> ElicitedBelief:
    """The conversation goes on from the first draw."""
    own, *others = await gather_all(map(ask, range(times)))
    return replace(own, other_draws=others)


async def _signals(
    run: ProblemRun, trial: Trial, steps: Steps, agent: Agent, beliefs: RoundBeliefs, step: int
) -> list[Signal]:
    # The placebo has nothing to verify, so it is spared a task.
    speak = verify if trial.condition.is_silent else steps.verify
    # In a team, an agent goes on after an unusable reply, but there is no answer of its own to verify.
    speakers = [] if beliefs[agent].belief.fault else trial.assignment.speakers
    spoken = []
    for said in await gather_all(
        speak(run, Occasion(trial, speaker, agent, beliefs[agent], step)) for speaker in speakers
    ):
        if isinstance(said, str):
            raise NotApplicable(said)
        spoken.append(said)
    return trial.gather_signals(agent, beliefs, spoken)
