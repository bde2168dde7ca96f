"""The steps of the protocol. The study flow runs each as a Prefect task; `plan` calls them as they are."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from alphalaw.errors import AlphalawError, StorageError
from alphalaw.models.faults import HaltedError
from alphalaw.protocol.asking import Elicited, Sampled, Stage, draw_samples
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import Agent, Trial
from alphalaw.protocol.verifiers.function import Function
from alphalaw.store.ledger import progress, verdicts
from alphalaw.study.belief import Belief
from alphalaw.tasks.problem_run import Occasion, ProblemRun, StageError

FROM_THE_KEY_ALONE = ("right", "wrong", "fallible", "silent")


async def sample(run: ProblemRun) -> None:
    """Sample solutions and extract their answers."""
    with _stage("sample"):
        record = (await draw_samples(run.buyers[run.model], run.setup.study, run.problem)).record()
        store = partial(progress.finish_sampling, cell=run.cells[0], problem_id=run.problem.id, record=record)
        run.sampled = Sampled.from_record(await run.ledger.write(store) or record)


async def elicit_prior(run: ProblemRun, trial: Trial, agent: Agent) -> Elicited:
    """Ask for a belief over the candidates."""
    with _stage("prior"):
        return await trial.elicit_prior(run.buyers[agent.model], agent)


async def verify(run: ProblemRun, occasion: Occasion) -> Signal | str:
    """Get a source's verdict on an agent's answer, and put it into words; or give the reason why there is none."""
    with _stage("verify"):
        source, case = occasion.voice.source, occasion.case
        verifier = run.setup.verifiers[source]
        if not (verdict := run.stored_verdict(occasion)):
            try:
                verdict = await verifier(case, run.buyers[source.judge or occasion.agent.model])
            except NotApplicable as reason:
                return str(reason)
            if isinstance(verifier, Function):
                # A function may answer differently next time, and the reply to this verdict is about to be paid for.
                store = partial(verdicts.store, key=run.verdict_key(occasion), verdict=verdict)
                verdict = await run.ledger.write(store) or verdict
        return occasion.trial.signal(occasion.voice, case, verdict)


async def elicit_posterior(
    run: ProblemRun, trial: Trial, agent: Agent, prior: Elicited, shown: list[Signal]
) -> Elicited:
    """Show what the sources said, and ask again."""
    with _stage("posterior"):
        return await trial.elicit_posterior(run.buyers[agent.model], agent, prior, shown)


class Steps(NamedTuple):
    """By default they are plain calls."""

    sample: Callable[[ProblemRun], Awaitable[None]] = sample
    elicit_prior: Callable[[ProblemRun, Trial, Agent], Awaitable[Elicited]] = elicit_prior
    verify: Callable[[ProblemRun, Occasion], Awaitable[Signal | str]] = verify
    elicit_posterior: Callable[[ProblemRun, Trial, Agent, Elicited, list[Signal]], Awaitable[Elicited]] = (
        elicit_posterior
    )


async def unshown_signals(run: ProblemRun, trial: Trial) -> list[Signal]:
    """What would have followed an unusable prior, from the sources that do not look at the answer."""
    signals, k = [], len(trial.candidates)
    for voice in trial.treatment.voices:
        case = trial.case(voice, Belief([1 / k] * k), step=1)
        if voice.source.verifier in FROM_THE_KEY_ALONE and not case.is_pass_fail:
            signals.append(
                trial.signal(voice, case, await run.setup.verifiers[voice.source](case, run.buyers[run.model]))
            )
    return signals


@contextmanager
def _stage(name: Stage) -> Iterator[None]:
    """Name the stage in any error. Stopping for a budget, an interrupt or a full disk is no fault of the problem's."""
    try:
        yield
    except HaltedError as halt:
        raise StageError(str(halt), name, halt.kind in ("misconfigured", "unavailable")) from None
    except StorageError as error:
        raise StageError(str(error), name, is_failure=False) from None
    except Exception as error:
        raise StageError(str(error) if isinstance(error, AlphalawError) else repr(error), name) from None
