"""The protocol: sample, elicit, then rounds of verify and elicit. `run`, `plan` and the tests all go through here."""

import asyncio

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.together import all_of
from alphalaw.protocol.trial import Agent, Beliefs, Trial
from alphalaw.store.ledger.studies import Cell
from alphalaw.tasks.problem_run import Occasion, ProblemRun
from alphalaw.tasks.steps import Steps, unshown_signals, verify


async def run_problem(run: ProblemRun, steps: Steps) -> None:
    async with run.recording_failure(run.cells):
        if run.needs_samples:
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
    """Every agent answers. Then, round by round, each hears the sources and answers again."""
    agents = trial.agents
    beliefs = await all_of(run.shared_prior(trial, agent, steps.elicit_prior) for agent in agents)
    trial.add_round(beliefs)
    if trial.is_fallback:
        return trial.add_round([None] * len(agents), [await unshown_signals(run, trial)] * len(agents))
    for step in trial.steps:
        try:
            shown = await all_of(_signals(run, trial, steps, agent, beliefs, step) for agent in agents)
        except NotApplicable:
            # The rounds that are done still count.
            if step == 1:
                raise
            break
        turns = zip(agents, beliefs, shown, strict=True)
        beliefs = await all_of(steps.elicit_posterior(run, trial, *turn) for turn in turns)
        trial.add_round(beliefs, shown)
        if trial.is_fallback:
            break
    return None


async def _signals(
    run: ProblemRun, trial: Trial, steps: Steps, agent: Agent, beliefs: Beliefs, step: int
) -> list[Signal]:
    # The placebo has nothing to verify, so it is spared a task.
    speak = verify if trial.condition.is_silent else steps.verify
    signals = []
    for said in await all_of(
        speak(run, Occasion(trial, voice, agent, beliefs, step)) for voice in trial.treatment.voices
    ):
        if isinstance(said, str):
            raise NotApplicable(said)
        signals.append(said)
    return signals
