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
from functools import cache, partial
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

MAX_ERROR_CHARACTERS = 300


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
        """The files that it has read and written."""
        self.save_files: Callable[[FileHashes], Awaitable[None]] | None = None
        """Stores the hashes of newly opened files. It is awaited before the call's result is used."""
        module = None
        with self.files.watching() as reads:
            if isinstance(function, str):
                module, function = load_function(function, role)
        self._function = function
        self._format_3_hash = helpers_hash(function)

        named_file = file_of(module) if module and module.__name__ != "__main__" else None
        # These are the file that the user named and the one that defines the function. They differ if the named file
        # imports the function from another.
        entry_files = [file.resolve() for file in (named_file, defining_file(function)) if file]
        self.files.folder = entry_files[0].parent if entry_files else _script_folder()
        self.files.code_files = imported_files(file for file in entry_files if file.suffix == ".py")

        self._hashes = {"function": source_hash(function)}
        # A function that is given as file.py:name is made by running that file, so the hash of the file's code covers
        # any arguments that it was made with. One that is passed in from Python needs a hash of those as well.
        if named_file is None:
            ingredients = Ingredients(function)
            self._hashes["arguments"] = digest(ingredients.hash, code_hash(ingredients.files))
        self._hashes["code"] = code_hash(self.files.code_files)
        self.files.record(reads)

    @property
    def fingerprint(self) -> dict[str, Any]:
        """The hashes of its source, code, arguments and files, as the JSON that its study locks."""
        return self._hashes | {"files": dict(self.files.hashes)}

    def continue_from(self, recorded: Mapping[str, Any]) -> None:
        """Take in what the study's earlier runs locked for this function, so that `fingerprint` can be compared."""
        self.files.continue_from(recorded.get("files", {}))
        # Only a study that was begun in ledger format 3 has this hash.
        if "helpers" in recorded:
            self._hashes["helpers"] = self._format_3_hash

    async def call(self, argument: Any, timeout_s: float) -> Any:
        """Call the function with a copy of `argument`, and raise FunctionError if it gives no result."""
        self._refuse_if_a_file_changed()
        outcome: Future[Any] = Future()
        # A running future cannot be cancelled, so a thread that ends after the timeout can still set its result.
        outcome.set_running_or_notify_cancel()
        run = partial(self._run, deepcopy(argument), timeout_s, outcome)
        threading.Thread(target=run, name=self.name, daemon=True).start()
        try:
            result = await asyncio.wait_for(asyncio.wrap_future(outcome), timeout_s)
        except TimeoutError:
            raise FunctionError(f"{self.name} did not return within {timeout_s:g} s; see timeout_s") from None
        finally:
            await self._save_new_files()
        self._refuse_if_a_file_changed()
        return result

    async def _save_new_files(self) -> None:
        if self.save_files is None:
            return
        new_files = self.files.take_unsaved()
        if new_files:
            await self.save_files(new_files)

    def _refuse_if_a_file_changed(self) -> None:
        if self.files.changed:
            raise FunctionError(
                f"{self.name} reads {self.files.changed}, which changed during the run; "
                "restore it or choose another --name"
            )

    def _run(self, argument: Any, timeout_s: float, outcome: Future[Any]) -> None:
        """Call the function, and put its result or its error in `outcome`. This runs on the call's own thread."""
        try:
            with self.files.watching() as reads:
                result = self._function(argument)
                if inspect.isawaitable(result):
                    # The shared loop is started in an empty context, so that it belongs to no one function.
                    loop = Context().run(_users_loop)
                    # `call` reports the timeout. This later one only cancels the work that it gave up on.
                    call = _await_with_timeout(result, timeout_s + 1)
                    result = asyncio.run_coroutine_threadsafe(call, loop).result()
            self.files.record(reads)
            outcome.set_result(result)
        except BaseException as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}, line {frame.lineno}"
            # What a failed call read is not locked, because mending that file may be the cure.
            self.files.record(None)
            outcome.set_exception(
                FunctionError(f"{self.name} raised {quote_for_error(error, MAX_ERROR_CHARACTERS)} ({where})")
            )


def _script_folder() -> Path:
    """Return the folder of the user's running script, or the working folder if there is none."""
    script = file_of(sys.modules.get("__main__"))
    return Path.cwd() if script is None or is_installed(script) else script.resolve().parent


def check_imports_are_separate(functions: list[UserFunction]) -> None:
    """Refuse functions that would get each other's module, because they import one name when they are called.

    Raises:
        InputError: If a function imports a module inside its body, and two functions' folders have one of that name.
    """
    for function in functions:
        for name in sorted(late_imports(function.files.code_files)):
            folders = {str(other.files.folder) for other in functions if _has_module(other.files.folder, name)}
            if len(folders) > 1:
                raise InputError(
                    f"{function.name} imports '{name}' inside a function, and {' and '.join(sorted(folders))} "
                    "each have a module of that name; move the import to the top of the file"
                )


def _has_module(folder: Path, name: str) -> bool:
    return (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py"))


async def _await_with_timeout(call: Any, timeout_s: float) -> Any:
    try:
        async with asyncio.timeout(timeout_s):
            return await call
    except SystemExit as error:
        # SystemExit would end the loop that all async functions share.
        raise RuntimeError(repr(error)) from None


@cache
def _users_loop() -> asyncio.AbstractEventLoop:
    """Return the event loop on which all async functions run.

    There is one for the life of the process, because a user's HTTP client belongs to the loop that first used it.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async functions", daemon=True).start()
    return loop


def load_function(reference: str, role: str) -> tuple[ModuleType, Callable[..., Any]]:
    """Return the module that a reference names, and the function in it.

    Args:
        reference: file.py:name or package.module:name.
        role: What the function is for, such as "grader", for messages.

    Raises:
        InputError: If the module cannot be loaded, or has no such function.
    """
    location, _, name = reference.rpartition(":")
    try:
        if location.endswith(".py"):
            module = run_file(Path(location).expanduser().resolve(strict=True))
        else:
            module = import_module(location)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the {role} {reference}: {type(error).__name__}: {error}") from None
    function = vars(module).get(name)
    if not callable(function):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(f"{location}: {describe_unknown('function', name, functions)}")
    return module, function
