"""The steps of the protocol. The study flow runs each as a Prefect task; `plan` calls them as they are."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from alphalaw.digest import digest
from alphalaw.errors import AlphalawError, StorageError
from alphalaw.models.faults import HaltedError
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.concurrency import gather_all
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.grading.comparison import distance_from_key
from alphalaw.protocol.requests import Stage
from alphalaw.protocol.sampling import SampleSet, draw_samples
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import Trial
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.protocol.verifiers.verdict import Case
from alphalaw.runner.problem_run import Occasion, ProblemRun, StageError
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.verdicts import VerdictKey
from alphalaw.study.belief import Belief
from alphalaw.study.teams import Agent

FROM_THE_KEY_ALONE = ("right", "wrong", "fallible", "silent")


async def sample(run: ProblemRun) -> None:
    """Sample solutions and extract their answers."""

    async def of(model: str) -> None:
        with _stage("sample", model):
            grader = partial(_is_right, run) if run.setup.grader else None
            record = (await draw_samples(run.buyers[model], run.setup.study, run.problem, grader)).record()
            cell = run.cells[0]._replace(model=model)
            store = partial(progress.finish_sampling, cell=cell, problem_id=run.problem.id, record=record)
            run.sampled[model] = SampleSet.from_record(await run.ledger.write(store) or record)

    await gather_all(map(of, run.unsampled))


async def elicit_prior(run: ProblemRun, trial: Trial, agent: Agent, draw: int) -> ElicitedBelief:
    """Ask for an answer, or for a belief over the candidates."""
    with _stage("prior", agent.model):
        return await _graded(run, trial, await trial.elicit(run.buyers[agent.model], agent, draw))


async def verify(run: ProblemRun, occasion: Occasion) -> list[Signal] | str:
    """Get a source's verdict on an agent's answer, and put it into words; or give the reason why there is none."""
    with _stage("verify", occasion.agent.model):
        source, case = occasion.speaker.source, occasion.case
        verifier = run.setup.verifiers[source]
        try:
            if isinstance(verifier, UserVerifier):
                verdict = await run.verdict_of(verifier, case, run.verdict_key(occasion))
            else:
                verdict = await verifier(case, run.buyers[source.judge or occasion.agent.model])
        except NotApplicable as reason:
            return str(reason)
        is_right = await _is_right(run, verdict.endorses, verdict.text) if isinstance(verdict.endorses, str) else None
        return occasion.trial.build_signals(occasion.speaker, case, verdict, is_right)


async def elicit_posterior(
    run: ProblemRun, trial: Trial, agent: Agent, prior: ElicitedBelief, shown: list[Signal], draw: int
) -> ElicitedBelief:
    """Show what the peers and sources said, and ask again."""
    with _stage("posterior", agent.model):
        return await _graded(run, trial, await trial.elicit(run.buyers[agent.model], agent, draw, prior, shown))


class Steps(NamedTuple):
    """By default they are plain calls."""

    sample: Callable[[ProblemRun], Awaitable[None]] = sample
    elicit_prior: Callable[[ProblemRun, Trial, Agent, int], Awaitable[ElicitedBelief]] = elicit_prior
    verify: Callable[[ProblemRun, Occasion], Awaitable[list[Signal] | str]] = verify
    elicit_posterior: Callable[
        [ProblemRun, Trial, Agent, ElicitedBelief, list[Signal], int], Awaitable[ElicitedBelief]
    ] = elicit_posterior


async def _graded(run: ProblemRun, trial: Trial, said: ElicitedBelief) -> ElicitedBelief:
    if not trial.is_open or said.belief.answer is None:
        return said
    return replace(said, is_correct=await _is_right(run, said.belief.answer, said.reply_text))


async def _is_right(run: ProblemRun, answer: str, reply: str) -> bool:
    """Of an open answer. The grader sees each reply once, whichever model, condition or round it comes from."""
    problem, grader = run.problem, run.setup.grader
    if not grader:
        return await asyncio.to_thread(distance_from_key, answer, problem.answer, problem.grading) is not None
    case = Case(problem, (answer,), (1.0,), None, reply=reply or answer, is_open=True)
    key = VerdictKey(
        run.setup.name, "", run.cells[0].dataset, "", "", problem.id, 0, 0, f"grader {digest(answer, reply)}"
    )
    return bool((await run.once(key, partial(run.verdict_of, grader, case, key))).passes)


async def unshown_signals(run: ProblemRun, trial: Trial) -> list[Signal]:
    """What would have followed an unusable prior, from the sources that do not look at the answer."""
    signals, k = [], len(trial.candidates)
    for speaker in trial.assignment.speakers if k else ():
        case = trial.build_case(speaker, ElicitedBelief(Belief([1 / k] * k), [], []), step=1)
        if speaker.source.verifier in FROM_THE_KEY_ALONE and not case.is_pass_fail:
            signals += trial.build_signals(
                speaker, case, await run.setup.verifiers[speaker.source](case, run.buyers[run.model])
            )
    return signals


@contextmanager
def _stage(name: Stage, model: str) -> Iterator[None]:
    """Name the stage in any error. Stopping for a budget, an interrupt or a full disk is no fault of the problem's."""
    try:
        yield
    except NotApplicable:
        raise
    except HaltedError as halt:
        raise StageError(str(halt), name, model, halt.kind in ("misconfigured", "unavailable")) from None
    except StorageError as error:
        raise StageError(str(error), name, is_failure=False) from None
    except Exception as error:
        raise StageError(str(error) if isinstance(error, AlphalawError) else repr(error), name, model) from None
