"""Telling Prefect's server less about tasks that end quickly.

Prefect sends an event when a task is created, when it starts and when it ends, and the three cost more than the
rest of a model call. The last one holds all that the others do. Prefect has no setting for this, so the function
that its task engine sends them with is wrapped.
"""

import asyncio
from typing import Any
from uuid import UUID

from prefect import Task, task_engine
from prefect.client.schemas.objects import State, TaskRun
from prefect.events import Event
from prefect.utilities.engine import emit_task_run_state_change_event as emit

SHOW_AFTER_S = 5
_brief_tasks: set[str] = set()
_unannounced: dict[UUID, asyncio.TimerHandle] = {}


def announce_briefly(*tasks: Task[Any, Any]) -> None:
    """These async tasks report their final state, and Running only once they have lasted a while."""
    _brief_tasks.update(task.task_key for task in tasks)
    task_engine.emit_task_run_state_change_event = _emit  # type: ignore[attr-defined]


def _emit(
    task_run: TaskRun, initial_state: State[Any] | None, validated_state: State[Any], follows: Event | None = None
) -> Event | None:
    if timer := _unannounced.pop(task_run.id, None):
        timer.cancel()
    if task_run.task_key not in _brief_tasks or validated_state.is_final():
        return emit(task_run, initial_state, validated_state, follows)
    if validated_state.is_running():
        loop = asyncio.get_running_loop()
        _unannounced[task_run.id] = loop.call_later(SHOW_AFTER_S, emit, task_run, initial_state, validated_state)
    return None
