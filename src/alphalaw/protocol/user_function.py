"""Loading and calling a user's Python function: a verifier, a grader or an agent.

It runs on threads of its own, so that one which blocks or hangs cannot hold up the study or the replies in flight.
"""

import asyncio
import inspect
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import AlphalawError, InputError, unknown
from alphalaw.protocol.code_hashes import helpers_hash, own_modules, source_hash


class FunctionError(AlphalawError):
    """A user's function raised, hung, or returned something of the wrong kind."""


class UserFunction:
    def __init__(self, function: str | Callable[..., Any], name: str, role: str) -> None:
        """`function` is file.py:name, package.module:name or the function itself. `role` is for messages."""
        self.name = name
        self._function = _load(function, role) if isinstance(function, str) else function
        self.bound = {"function": source_hash(self._function), "helpers": helpers_hash(self._function)}
        """What its study is bound to."""

    async def call(self, argument: Any, timeout_s: float) -> Any:
        outcome: Future[Any] = Future()
        outcome.set_running_or_notify_cancel()
        given = deepcopy(argument), timeout_s, outcome
        threading.Thread(target=self._run, args=given, name=self.name, daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(outcome), timeout_s)
        except TimeoutError:
            raise FunctionError(f"{self.name} did not return within {timeout_s:g} s; see timeout_s") from None

    def _run(self, argument: Any, timeout_s: float, outcome: Future[Any]) -> None:
        try:
            returned = self._function(argument)
            if inspect.isawaitable(returned):
                returned = asyncio.run_coroutine_threadsafe(_awaited(returned, timeout_s + 1), _users_loop()).result()
            outcome.set_result(returned)
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            outcome.set_exception(FunctionError(f"{self.name} raised {error!r:.300} ({where})"))


async def _awaited(call: Any, timeout_s: float) -> Any:
    try:
        async with asyncio.timeout(timeout_s):
            return await call
    except SystemExit as error:
        # It would end the loop that all async functions share.
        raise RuntimeError(repr(error)) from None


@cache
def _users_loop() -> asyncio.AbstractEventLoop:
    """One loop for the life of the process, because a user's HTTP client belongs to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async functions", daemon=True).start()
    return loop


def _load(reference: str, role: str) -> Callable[..., Any]:
    where, _, name = reference.rpartition(":")
    try:
        defined = vars(_module_at(Path(where)) if where.endswith(".py") else import_module(where))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the {role} {reference}: {type(error).__name__}: {error}") from None
    if not callable(function := defined.get(name)):
        functions = [key for key, value in defined.items() if inspect.isfunction(value)]
        raise InputError(f"{where}: {unknown('function', name, functions)}")
    return function  # type: ignore[no-any-return]


def _module_at(path: Path) -> ModuleType:
    """The file and the modules beside it that it imports are run afresh, so that a notebook sees the latest edits."""
    path = path.expanduser().resolve(strict=True)
    files = {str(file) for file, _ in own_modules(path, path.parent)}
    for name, module in list(sys.modules.items()):
        if name != "__main__" and inspect.ismodule(module) and vars(module).get("__file__") in files:
            del sys.modules[name]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec = spec_from_file_location(f"user_{digest(str(path))[:8]}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
