"""Pausing Python's garbage collector, to import large libraries and to read large logs faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
"""Python's own threshold is 2,000 or less, which suits a program with far fewer objects."""


@contextmanager
def fast_imports() -> Iterator[None]:
    """Speed up the imports in a block.

    Imports make millions of objects that are never freed, and searching them for garbage takes a third of the time.
    """
    # If the collector is off already, this block is nested in another that has paused it.
    is_outermost = gc.isenabled()
    with pause_garbage_collection():
        yield
        if is_outermost:
            _exempt_existing_objects()


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Switch the collector off during a block that makes many objects and no reference cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _exempt_existing_objects() -> None:
    """Tell the collector to ignore every object that exists now, and to run less often.

    The cache makes this happen only once. Otherwise each study that a notebook runs would make its garbage permanent.
    """
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
