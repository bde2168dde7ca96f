"""A user's Python function as the verifier.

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
from string import ascii_uppercase as LETTERS
from types import ModuleType
from typing import Any

import numpy as np

from alphalaw.digest import digest
from alphalaw.errors import InputError, unknown
from alphalaw.protocol.asking import Buyer
from alphalaw.protocol.verifiers.code import helpers_hash, own_modules, source_hash
from alphalaw.protocol.verifiers.verdict import Case, Verdict, VerifierError
from alphalaw.study.verifiers import FunctionVerifier

MOST_CHARACTERS = 20_000


class Function:
    def __init__(self, settings: FunctionVerifier) -> None:
        self._settings, self._name = settings, settings.reference.rpartition(":")[2]
        self._function = _load(settings.function) if isinstance(settings.function, str) else settings.function
        self._turns = asyncio.Semaphore(settings.concurrency)
        self.bound = {"function": source_hash(self._function), "helpers": helpers_hash(self._function)}
        """What its study is bound to."""

    async def __call__(self, case: Case, buyer: Buyer) -> Verdict:
        outcome: Future[Any] = Future()
        outcome.set_running_or_notify_cancel()
        async with self._turns:
            threading.Thread(target=self._run, args=(deepcopy(case), outcome), name="verifier", daemon=True).start()
            try:
                returned = await asyncio.wait_for(asyncio.wrap_future(outcome), self._settings.timeout_s)
            except TimeoutError:
                raise VerifierError(
                    f"{self._name} gave no verdict within {self._settings.timeout_s:g} s; see its timeout_s"
                ) from None
        try:
            return _checked(returned, case)
        except ValueError as error:
            raise VerifierError(f"{self._name} {error}") from None

    def _run(self, case: Case, outcome: Future[Any]) -> None:
        try:
            returned = self._function(case)
            if inspect.isawaitable(returned):
                awaited = _awaited(returned, self._settings.timeout_s + 1)
                returned = asyncio.run_coroutine_threadsafe(awaited, _users_loop()).result()
            outcome.set_result(returned)
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            outcome.set_exception(VerifierError(f"{self._name} raised {error!r:.300} ({where})"))


async def _awaited(call: Any, timeout_s: float) -> Any:
    try:
        async with asyncio.timeout(timeout_s):
            return await call
    except SystemExit as error:
        # It would end the loop that all async verifiers share.
        raise RuntimeError(repr(error)) from None


@cache
def _users_loop() -> asyncio.AbstractEventLoop:
    """One loop for the life of the process, because a user's HTTP client belongs to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async verifiers", daemon=True).start()
    return loop


def _load(reference: str) -> Callable[[Case], Any]:
    where, _, name = reference.rpartition(":")
    try:
        defined = vars(_module_at(Path(where)) if where.endswith(".py") else import_module(where))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the verifier {reference}: {type(error).__name__}: {error}") from None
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
    spec = spec_from_file_location(f"verifier_{digest(str(path))[:8]}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _checked(returned: Any, case: Case) -> Verdict:
    """A bare number is refused, because it could be a candidate's place or the answer itself."""
    if isinstance(returned, bool | np.bool_):
        return Verdict(passes=bool(returned))
    verdict = Verdict(endorses=returned) if isinstance(returned, str) else returned
    if not isinstance(verdict, Verdict) or (verdict.endorses is None) == (verdict.passes is None):
        raise ValueError(
            f"returned {returned!r:.80}; return True or False, a candidate's letter or text, "
            "or a Verdict with either endorses or passes"
        )
    if not isinstance(verdict.passes, bool | np.bool_ | None):
        raise ValueError(f"gave passes={verdict.passes!r:.80}, which is neither True nor False")
    text = str(verdict.text)[:MOST_CHARACTERS].encode(errors="replace").decode()
    if verdict.endorses is None:
        return Verdict(passes=bool(verdict.passes), text=text)
    return Verdict(endorses=_place(verdict.endorses, case), text=text)


def _place(named: int | str, case: Case) -> int:
    places = [
        place
        for place, text in enumerate(case.candidates)
        if named in (place, LETTERS[place], text) and not isinstance(named, bool)
    ]
    if len(places) > 1:
        raise ValueError(f"endorsed {named!r}, one candidate's letter and another's text; give Verdict(endorses=PLACE)")
    if not places:
        raise ValueError(f"endorsed {named!r:.80}, which is no candidate's letter, text or place")
    return places[0]
