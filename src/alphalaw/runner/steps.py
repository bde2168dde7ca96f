"""The single steps of a conversation: one model's samples, one agent's belief, or one source's verdict.

`conversation` puts them in order. Each step raises `StepError` if it gets no result, and `NotApplicable` if the
condition does not suit the problem.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from alphalaw.digest import digest
from alphalaw.errors import AlphalawError, StorageError
from alphalaw.models.faults import HaltedError
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.exchanges.labelling import Labelling, label_exchange
from alphalaw.protocol.exchanges.logged import Exchange
from alphalaw.protocol.exchanges.replay_trial import ReplayTrial
from alphalaw.protocol.grading.dollar_sign import passes_key
from alphalaw.protocol.requests import Stage
from alphalaw.protocol.sampling import SampleSet, draw_samples
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import Trial
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.protocol.verifiers.verdict import Case
from alphalaw.runner.problem_run import ProblemRun, StepError
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.verdicts import VerdictKey
from alphalaw.study.belief import Belief
from alphalaw.study.teams import Agent
from alphalaw.study.treatments import Speaker

VERIFIERS_THAT_NEED_ONLY_THE_KEY = ("right", "wrong", "fallible", "silent")
HALTS_THAT_ARE_FAILURES = ("misconfigured", "unavailable")
"""A model that stops for another reason, such as the budget or a batch, only postpones its trials."""


@dataclass(frozen=True)
class AnswerToVerify:
    """One agent's answer, at the moment when one source is to give its verdict on it."""

    trial: Trial
    """The conversation."""
    speaker: Speaker
    """The source, with its settings for this problem."""
    agent: Agent
    """Whose answer it is."""
    answer: ElicitedBelief
    """The agent's latest answer."""
    step: int
    """The round that the verdict opens, from 1."""

    def verdict_key(self, run: ProblemRun) -> VerdictKey:
        """Return the key under which a function's verdict on this answer is stored."""
        return VerdictKey(
            study=run.setup.name,
            model=self.agent.model,
            dataset=run.dataset,
            elicitation=self.trial.elicitation,
            condition=self.trial.condition.name,
            problem_id=run.problem.id,
            step=self.step,
            agent=self.agent.number,
            source=str(self.speaker.number),
        )


async def sample_model(run: ProblemRun, model: str) -> None:
    """Sample one model's solutions, extract their answers, and store them in the ledger and in `run.samples`."""
    with as_step("sample", model):
        grader = partial(_grade_open_answer, run) if run.setup.grader else None
        samples = await draw_samples(run.callers[model], run.setup.study, run.problem, grader)
        record = samples.record()
        cell = run.cells[0]._replace(model=model)
        store = partial(progress.finish_sampling, cell=cell, problem_id=run.problem.id, record=record)
        # If another run has stored its samples meanwhile, those are returned and used.
        stored_record = await run.ledger.write(store)
        run.samples[model] = SampleSet.from_record(stored_record or record)


async def elicit_prior(run: ProblemRun, trial: Trial, agent: Agent, draw: int) -> ElicitedBelief:
    """Ask an agent for its first answer, or for its belief over the candidates."""
    with as_step("prior", agent.model):
        prior = await trial.elicit(run.callers[agent.model], agent, draw)
        return await add_grade(run, trial, prior)


async def verify(run: ProblemRun, subject: AnswerToVerify) -> list[Signal]:
    """Get a source's verdict on an agent's answer, and return it as the signals that the agent will be shown."""
    with as_step("verify", subject.agent.model):
        source = subject.speaker.source
        verifier = run.setup.verifiers[source]
        case = subject.trial.build_case(subject.speaker, subject.answer, subject.step)
        if isinstance(verifier, UserVerifier):
            verdict = await run.get_function_verdict(verifier, case, subject.verdict_key(run))
        else:
            verdict = await verifier(case, run.callers[source.judge or subject.agent.model])

        # A verdict endorses a candidate by its index, and an open answer by its text, which has to be graded.
        endorses_correct_answer = None
        if isinstance(verdict.endorses, str):
            endorses_correct_answer = await _grade_open_answer(run, verdict.endorses, verdict.text)
        return subject.trial.build_signals(subject.speaker, case, verdict, endorses_correct_answer)


async def elicit_posterior(
    run: ProblemRun, trial: Trial, agent: Agent, prior: ElicitedBelief, shown: list[Signal], draw: int
) -> ElicitedBelief:
    """Show an agent what its peers and the sources said, and ask for its answer again."""
    with as_step("posterior", agent.model):
        posterior = await trial.elicit(run.callers[agent.model], agent, draw, prior, shown)
        posterior = await add_grade(run, trial, posterior)
    if not isinstance(trial, ReplayTrial):
        return posterior
    with as_step("label", agent.model):
        return await trial.label(run.callers[trial.labeller], posterior)


async def label_logged_exchange(run: ProblemRun, exchange: Exchange) -> Labelling:
    """Ask a scan's labeller about one exchange of the problem's conversation."""
    with as_step("label", run.model):
        # `second_askings` is the study's setting for retrying a reply that cannot be used.
        return await label_exchange(run.callers[run.model], exchange, run.setup.study.second_askings)


@dataclass(frozen=True)
class RoundSteps:
    """The two steps of a round. `cost/quote.py` wraps them when it estimates a study's cost in a dry run."""

    verify: Callable[[ProblemRun, AnswerToVerify], Awaitable[list[Signal]]]
    """Called like `verify`."""
    elicit_posterior: Callable[[ProblemRun, Trial, Agent, ElicitedBelief, list[Signal], int], Awaitable[ElicitedBelief]]
    """Called like `elicit_posterior`."""


DEFAULT_STEPS = RoundSteps(verify, elicit_posterior)


async def build_unshown_signals(run: ProblemRun, trial: Trial) -> list[Signal]:
    """Return the signals that would have followed an unreadable prior, from the sources that ignore the answer.

    The model never sees them. They are stored so that the trial's record says what evidence it would have had.
    """
    n_candidates = len(trial.candidates)
    if n_candidates == 0:
        return []
    uniform_belief = ElicitedBelief(Belief([1 / n_candidates] * n_candidates), [], [])
    signals = []
    for speaker in trial.assignment.speakers:
        case = trial.build_case(speaker, uniform_belief, step=1)
        if speaker.source.verifier in VERIFIERS_THAT_NEED_ONLY_THE_KEY and not case.is_pass_fail:
            verdict = await run.setup.verifiers[speaker.source](case, run.callers[run.model])
            signals += trial.build_signals(speaker, case, verdict)
    return signals


async def add_grade(run: ProblemRun, trial: Trial, elicited: ElicitedBelief) -> ElicitedBelief:
    """Grade an open answer. The trial has already graded an answer that is one of its candidates."""
    if not trial.is_open or elicited.belief.answer is None:
        return elicited
    is_correct = await _grade_open_answer(run, elicited.belief.answer, elicited.reply_text)
    return replace(elicited, is_correct=is_correct)


async def _grade_open_answer(run: ProblemRun, answer: str, reply: str) -> bool:
    """Return whether an open answer is correct, according to the user's grader or else to the key."""
    problem = run.problem
    grader = run.setup.grader
    if not grader:
        return await asyncio.to_thread(passes_key, answer, reply, problem)

    # The answer is the only candidate, and has probability 1.
    case = Case(problem, (answer,), (1.0,), None, reply=reply or answer, is_open=True)
    # The verdict's key names no model, condition or round, so that the grader sees each reply only once.
    key = VerdictKey(
        study=run.setup.name,
        model="",
        dataset=run.dataset,
        elicitation="",
        condition="",
        problem_id=problem.id,
        step=0,
        agent=0,
        source=f"grader {digest(answer, reply)}",
    )
    verdict = await run.run_once(key, partial(run.get_function_verdict, grader, case, key))
    return bool(verdict.passes)


@contextmanager
def as_step(stage: Stage, model: str) -> Iterator[None]:
    """Turn any error in the block, except `NotApplicable`, into a `StepError` that names the step and the model."""
    try:
        yield
    except NotApplicable:
        raise
    except HaltedError as halt:
        raise StepError(str(halt), stage, model, is_failure=halt.kind in HALTS_THAT_ARE_FAILURES) from None
    except StorageError as error:
        # A full disk is no fault of the problem's.
        raise StepError(str(error), stage, model, is_failure=False) from None
    except AlphalawError as error:
        raise StepError(str(error), stage, model, is_failure=True) from None
    except Exception as error:
        raise StepError(repr(error), stage, model, is_failure=True) from None
