"""Let code that starts its own event loop be called from a notebook, where a loop is always running already."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from alphalaw.runner.interrupts import Interrupt

Result = TypeVar("Result")


def call_outside_event_loop(work: Callable[[], Result], interrupt: Interrupt | None = None) -> Result:
    """Call `work` and return its result. If this thread has a running loop, `work` gets another thread.

    Args:
        work: A function that may call `asyncio.run`.
        interrupt: Ctrl-C reaches only the main thread, so this is set to pass it on to the thread that runs `work`.
    """
    if not _has_running_loop():
        return work()
    with ThreadPoolExecutor(max_workers=1, thread_name_prefix="alphalaw") as executor:
        try:
            return executor.submit(copy_context().run, work).result()
        except KeyboardInterrupt:
            if interrupt:
                interrupt.set()
            raise


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
