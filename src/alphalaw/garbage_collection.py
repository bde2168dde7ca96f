"""Importing large libraries, and reading large logs, quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@contextmanager
def fast_imports() -> Iterator[None]:
    """Imports make millions of objects that live for good; collecting among them wastes a third of the time."""
    is_outermost = gc.isenabled()
    with pause_garbage_collection():
        yield
        if is_outermost:
            _settle()


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """For work that makes many objects and no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _settle() -> None:
    """Once only, or a notebook's garbage would be kept for good with each study that it runs."""
    gc.freeze()
    gc.set_threshold(50_000)
