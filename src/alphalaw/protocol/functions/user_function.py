"""Loading and calling a user's Python function: a verifier, a grader or an agent.

It runs on threads of its own, so that one which blocks or hangs cannot hold up the study or the replies in flight.
"""

import asyncio
import inspect
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextvars import Context
from copy import deepcopy
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import AlphalawError, InputError, describe_unknown
from alphalaw.protocol.functions.code_hashes import Ingredients, code_hash, defining_file, source_hash
from alphalaw.protocol.functions.format_3_hash import helpers_hash
from alphalaw.protocol.functions.opened_files import OpenedFiles
from alphalaw.protocol.functions.user_modules import file_of, imported_files, is_installed, late_imports, run_file
from alphalaw.redaction import quote_for_error
from alphalaw.study.locked_settings import FileHashes


class FunctionError(AlphalawError):
    """A user's function raised, hung, or returned something of the wrong kind."""


class UserFunction:
    """A user's function, with the hashes by which a study notices that it has changed.

    Args:
        function: file.py:name, package.module:name, or the function itself.
        name: What messages call it.
        role: "agent", "verifier" or "grader", for messages.
    """

    def __init__(self, function: str | Callable[..., Any], name: str, role: str) -> None:
        self.name = name
        self.files = OpenedFiles()
        self.save_files: Callable[[FileHashes], Awaitable[None]] | None = None
        """Stores the hashes of newly opened files. It is awaited before the call's result is used."""
        module = None
        with self.files.watching() as reads:
            if isinstance(function, str):
                module, function = load_function(function, role)
        self._function = function
        self._hashes = {"function": source_hash(function)}
        self._helpers_hash = helpers_hash(function)

        named_file = file_of(module) if module and module.__name__ != "__main__" else None
        entry_files = [file.resolve() for file in (named_file, defining_file(function)) if file]
        if entry_files:
            self.files.folder = entry_files[0].parent
        elif script := file_of(sys.modules.get("__main__")):
            self.files.folder = Path.cwd() if is_installed(script) else script.resolve().parent
        self.files.code_files = imported_files(file for file in entry_files if file.suffix == ".py")
        # A named file makes its function afresh each time, so the file's code already holds the arguments.
        if named_file is None:
            ingredients = Ingredients(function)
            self._hashes["arguments"] = digest(ingredients.hash, code_hash(ingredients.files))
        self._hashes["code"] = code_hash(self.files.code_files)
        self.files.record(reads)

    @property
    def bound(self) -> dict[str, Any]:
        """The settings that its study locks."""
        return self._hashes | {"files": dict(self.files.hashes)}

    def continue_from(self, recorded: Mapping[str, Any]) -> None:
        """Take in what the study's earlier runs locked for this function, so that `bound` can be compared with it."""
        self.files.continue_from(recorded.get("files", {}))
        if "helpers" in recorded:
            self._hashes["helpers"] = self._helpers_hash

    async def call(self, argument: Any, timeout_s: float) -> Any:
        """Call the function with a copy of `argument`, and raise FunctionError if it gives no result."""
        self._refuse_if_a_file_changed()
        outcome: Future[Any] = Future()
        outcome.set_running_or_notify_cancel()
        arguments = deepcopy(argument), timeout_s, outcome
        threading.Thread(target=self._run, args=arguments, name=self.name, daemon=True).start()
        try:
            result = await asyncio.wait_for(asyncio.wrap_future(outcome), timeout_s)
        except TimeoutError:
            raise FunctionError(f"{self.name} did not return within {timeout_s:g} s; see timeout_s") from None
        finally:
            if self.save_files and (new_files := self.files.take_unsaved()):
                await self.save_files(new_files)
        self._refuse_if_a_file_changed()
        return result

    def _refuse_if_a_file_changed(self) -> None:
        if self.files.changed:
            raise FunctionError(
                f"{self.name} reads {self.files.changed}, which changed during the run; "
                "restore it or choose another --name"
            )

    def _run(self, argument: Any, timeout_s: float, outcome: Future[Any]) -> None:
        try:
            with self.files.watching() as reads:
                result = self._function(argument)
                if inspect.isawaitable(result):
                    # The shared loop is started in an empty context, so that it belongs to no one function.
                    loop = Context().run(_users_loop)
                    result = asyncio.run_coroutine_threadsafe(_awaited(result, timeout_s + 1), loop).result()
            self.files.record(reads)
            outcome.set_result(result)
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            # What a failed call read is not locked, because mending that file may be the cure.
            self.files.record(None)
            outcome.set_exception(FunctionError(f"{self.name} raised {quote_for_error(error, 300)} ({where})"))


def check_imports_are_separate(functions: list[UserFunction]) -> None:
    """Refuse functions that would get each other's module, because they import one name when they are called."""
    for function in functions:
        for name in sorted(late_imports(function.files.code_files)):
            places = [other.files.folder / name for other in functions]
            owners = {place.parent for place in places if place.with_suffix(".py").is_file() or _is_package(place)}
            if len(owners) > 1:
                raise InputError(
                    f"{function.name} imports '{name}' inside a function, and {' and '.join(sorted(map(str, owners)))} "
                    "each have a module of that name; move the import to the top of the file"
                )


def _is_package(folder: Path) -> bool:
    return any(folder.glob("*.py"))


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


def load_function(reference: str, role: str) -> tuple[ModuleType, Callable[..., Any]]:
    """Return the module that a reference names, and the function in it."""
    where, _, name = reference.rpartition(":")
    try:
        is_file = where.endswith(".py")
        module = run_file(Path(where).expanduser().resolve(strict=True)) if is_file else import_module(where)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the {role} {reference}: {type(error).__name__}: {error}") from None
    function = vars(module).get(name)
    if not callable(function):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(f"{where}: {describe_unknown('function', name, functions)}")
    return module, function
