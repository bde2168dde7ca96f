"""The `deployable` decorator, which prepares a flow to be started from Prefect's UI or by a schedule.

Such a run is called *deployed*. It has a process to itself, and its parameters arrive as JSON.
"""

import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from functools import wraps
from inspect import BoundArguments, signature
from typing import Any, ParamSpec, TextIO, TypeVar, cast

from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import PrefectConsoleHandler
from prefect.states import Cancelled, Failed

from alphalaw.activity import ErrorIgnoringStream
from alphalaw.errors import AlphalawError
from alphalaw.orchestration.form_words import replace_flags_in_log_record, replace_flags_with_fields
from alphalaw.runner.interrupts import stopping_with_parent
from alphalaw.server.schedules import complete_parameters, is_superseded, skipped_state
from alphalaw.study.strict import StrictSettings

P = ParamSpec("P")
T = TypeVar("T")

MAX_LATENESS = timedelta(minutes=5)
"""A scheduled run that starts later than this was missed, for instance while the machine slept."""


def deployable(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Wrap a flow's function so that it behaves well however it is started.

    The wrapper skips a missed run, completes a scheduled run's parameters, and parses the settings. It turns our own
    errors into a Failed state with no traceback, and the UI's Cancel into a Cancelled state.

    If the function takes settings, use it under `@flow(validate_parameters=False)`. Prefect's own check prints the
    values that it refuses, and one of them may be an API key.
    """

    @wraps(function)
    async def run(*args: P.args, **kwargs: P.kwargs) -> Any:
        call = signature(function).bind(*args, **kwargs)
        flow_run = _current_flow_run()
        is_deployed = bool(flow_run and flow_run.deployment_id)
        if is_deployed:
            logging.getLogger("alphalaw").addFilter(replace_flags_in_log_record)
            ignore_closed_console()
        if flow_run and is_deployed and flow_run.auto_scheduled:
            if await _was_missed(flow_run):
                return skipped_state()
            async with get_client() as client:
                call.arguments.update(await complete_parameters(client, flow_run))

        try:
            _parse_settings(call, function.__annotations__)
            with stopping_with_parent() if is_deployed else nullcontext():
                return await function(*call.args, **call.kwargs)
        except AlphalawError as error:
            message = error.message_for_prefect or str(error)
            if is_deployed:
                message = replace_flags_with_fields(message)
            # With `data`, a caller in this process still gets the error raised.
            return Failed(message=message, data=error)
        except TerminationSignal:
            # We handle SIGTERM ourselves while calls are in flight, so Prefect would take a Cancel for a crash.
            if flow_run and await _is_cancelling(flow_run):
                return Cancelled(
                    message="The replies so far are stored. Press Retry to make only the calls that are missing."
                )
            raise

    return run


def is_scheduled() -> bool:
    """Return whether a schedule started the current flow run."""
    flow_run = _current_flow_run()
    return bool(flow_run and flow_run.auto_scheduled)


def ignore_closed_console() -> None:
    """Drop log lines once a killed worker has closed our output.

    Prefect's console would otherwise end the process at its next line, and lose the replies in flight.
    """
    for handler in logging.getLogger().handlers:
        if isinstance(handler, PrefectConsoleHandler):
            handler.console.file = cast(TextIO, ErrorIgnoringStream(handler.stream, OSError))


def _current_flow_run() -> FlowRun | None:
    context = FlowRunContext.get()
    return context.flow_run if context else None


def _parse_settings(call: BoundArguments, annotations: dict[str, Any]) -> None:
    """Replace the JSON of each argument that is annotated as settings, such as a `Study`, with the parsed object."""
    for name, value in call.arguments.items():
        annotation = annotations.get(name)
        if isinstance(annotation, type) and issubclass(annotation, StrictSettings):
            call.arguments[name] = annotation.parse(value, f"{name}: ")


async def _was_missed(flow_run: FlowRun) -> bool:
    """Return whether a scheduled run is late and the next one is already due. A retry never counts as missed."""
    is_retry = flow_run.run_count > 1
    due_at = flow_run.expected_start_time
    if is_retry or due_at is None or datetime.now(UTC) - due_at < MAX_LATENESS:
        return False
    async with get_client() as client:
        return await is_superseded(client, flow_run)


async def _is_cancelling(flow_run: FlowRun) -> bool:
    async with get_client() as client:
        current = await client.read_flow_run(flow_run.id)
    return current.state is not None and current.state.is_cancelling()
