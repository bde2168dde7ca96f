"""What our flows need around them, above all when Prefect starts one from a form or a schedule."""

import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TextIO, TypeVar, cast

from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import PrefectConsoleHandler
from prefect.states import Cancelled, Failed

from alphalaw.activity import ErrorIgnoringStream
from alphalaw.errors import AlphalawError
from alphalaw.orchestration.form_words import replace_flags_with_fields, reword
from alphalaw.runner.interrupts import stopping_with_parent
from alphalaw.server.schedules import is_superseded, skipped
from alphalaw.study.strict import StrictSettings

P = ParamSpec("P")
T = TypeVar("T")
LATE = timedelta(minutes=5)
"""A run that starts later than this was missed, for instance while the machine slept."""


def deployable(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Use it under `@flow(validate_parameters=False)`: Prefect's own check prints the values that it refuses."""

    @wraps(function)
    async def run(*arguments: P.args, **named: P.kwargs) -> Any:
        call = signature(function).bind(*arguments, **named)
        flow_run = context.flow_run if (context := FlowRunContext.get()) else None
        if is_deployed := bool(flow_run and flow_run.deployment_id):
            # Such a run has its process to itself.
            logging.getLogger("alphalaw").addFilter(reword)
            outlive_the_console()
        if flow_run and is_deployed and is_scheduled():
            if await _was_missed(flow_run):
                return skipped()
            async with get_client() as client:
                call.arguments.update(await complete_parameters(client, flow_run))
        try:
            for name, value in call.arguments.items():
                kind = function.__annotations__.get(name)
                if isinstance(kind, type) and issubclass(kind, StrictSettings):
                    call.arguments[name] = kind.parse(value, f"{name}: ")
            with stopping_with_parent() if is_deployed else nullcontext():
                return await function(*call.args, **call.kwargs)
        except AlphalawError as error:
            # Its message says all, so the log needs no traceback. A caller in this process still gets the error.
            return Failed(message=replace_flags_with_fields(str(error)) if is_deployed else str(error), data=error)
        except TerminationSignal:
            # While replies are being bought, we handle SIGTERM ourselves, and Prefect takes a Cancel for a crash.
            if flow_run and await _is_cancelling(flow_run):
                return Cancelled(message="The replies bought so far are stored. Retry buys only the rest.")
            raise

    return run


def outlive_the_console() -> None:
    """Drop log lines once a killed worker has closed our output.

    Prefect's console would otherwise end the process at its next line, and lose the replies in flight.
    """
    for handler in logging.getLogger().handlers:
        if isinstance(handler, PrefectConsoleHandler):
            handler.console.file = cast(TextIO, ErrorIgnoringStream(handler.stream, OSError))


def is_scheduled() -> bool:
    """Whether a schedule started the current flow run."""
    context = FlowRunContext.get()
    return bool(context and context.flow_run and context.flow_run.auto_scheduled)


def with_overrides(settings: Any, overrides: Any) -> Any:
    """The schedule dialog sends null for each optional field that was left alone, so null changes nothing."""
    if isinstance(settings, dict) and isinstance(overrides, dict):
        return settings | {key: with_overrides(settings.get(key), value) for key, value in overrides.items()}
    return settings if overrides is None else overrides


async def complete_parameters(client: PrefectClient, flow_run: FlowRun) -> dict[str, Any]:
    """Prefect replaces a whole parameter with a schedule's overrides; users expect them to change single settings."""
    assert flow_run.deployment_id
    deployment, overrides = await client.read_deployment(flow_run.deployment_id), flow_run.parameters
    for schedule in deployment.schedules:
        # The run was created ahead of time, with the study file as it then was. A retry keeps what it began with.
        if flow_run.run_count <= 1 and flow_run.created_by and flow_run.created_by.id == schedule.id:
            overrides = schedule.parameters
    parameters: dict[str, Any] = with_overrides(deployment.parameters, overrides)
    if parameters != flow_run.parameters:
        await client.update_flow_run(flow_run.id, parameters=parameters)
    return parameters


async def _was_missed(flow_run: FlowRun) -> bool:
    due = flow_run.expected_start_time
    if flow_run.run_count > 1 or due is None or datetime.now(UTC) - due < LATE:
        return False
    async with get_client() as client:
        return await is_superseded(client, flow_run)


async def _is_cancelling(flow_run: FlowRun) -> bool:
    async with get_client() as client:
        state = (await client.read_flow_run(flow_run.id)).state
    return state is not None and state.is_cancelling()
