"""The steps that only a trial with a trace has: getting the trace, and reading the model's belief at a later cut.

`conversation` calls them. Like those in `steps`, each raises `StepError` if it gets no result.

A condition's `trace_control` makes it an experimental control. With `borrowed`, the model is given its reasoning about
another problem. With `run_on`, it continues from the first cut by itself.
"""

from functools import partial

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.trace_trial import TraceTrial
from alphalaw.protocol.traces import Trace
from alphalaw.runner.problem_run import ProblemRun
from alphalaw.runner.steps import add_grade, as_step


async def prepare_trace(run: ProblemRun, trial: TraceTrial) -> None:
    """Give a trial the trace that it cuts: the model's own, or under the control `borrowed` another problem's."""
    with as_step("prior", run.model):
        trial.trace = await _shared_trace(run, trial)
        if trial.condition.settings.trace_control == "borrowed" and not trial.trace.fault:
            trial.trace = trial.trace.with_text_of(await _borrow_trace(run, trial))


async def read_later_cut(run: ProblemRun, trial: TraceTrial, step: int) -> ElicitedBelief:
    """Read the model's belief at a step after the first."""
    caller = run.callers[run.model]
    with as_step("posterior", run.model):
        # Under this control, the model reasons afresh from the first cut to its natural end.
        if trial.condition.settings.trace_control == "run_on":
            reading = await trial.run_on(caller)
        else:
            reading = await trial.read_cut(caller, trial.cut_of(step))
        return await add_grade(run, trial, reading)


async def _shared_trace(run: ProblemRun, trial: TraceTrial) -> Trace:
    return await run.run_once(trial.trace_key, partial(trial.write_trace, run.callers[run.model]))


async def _borrow_trace(run: ProblemRun, trial: TraceTrial) -> Trace:
    """Return the trace of the problem before this one. It costs nothing, as that problem's trial makes the same call.

    The first problem borrows from the second. No choice depends on the study's limit, so more problems can be added.
    """
    lender_place = trial.place - 1 if trial.place else 1
    lender = run.setup.problem_at(run.dataset, lender_place, run.ledger.reader)
    if lender is None:
        raise NotApplicable("there is no other problem to borrow reasoning from")
    if not (lender.problem.options or trial.is_open):
        raise NotApplicable("reasoning is borrowed only from a problem with options, or under the elicitation answer")

    lenders_trial = TraceTrial(trial.study, run.model, lender, trial.elicitation, trial.condition, trial.samples)
    trace = await _shared_trace(run, lenders_trial)
    if not trace.text:
        raise NotApplicable("the problem that it would borrow reasoning from has none")
    # Reasoning that was truncated serves as well as any, since it is not about this problem anyway.
    return Trace(trace.call_id, trace.text, trace.marks, trace.n_tokens)
