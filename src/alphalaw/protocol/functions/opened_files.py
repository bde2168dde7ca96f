"""Noticing which files a user's function reads, such as a prompt kept in a text file.

Python's audit hooks report every file that is opened. Those that the function reads are hashed, so that a study can
refuse to go on once one has changed. Those that it writes, such as a log or a cache, are its output and may change.
"""

import hashlib
import inspect
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from alphalaw.digest import digest
from alphalaw.protocol.functions.user_modules import file_of, is_installed, normalised_code
from alphalaw.study.locked_settings import FILE_IS_MISSING, FILE_IS_OUTPUT, FileHashes

MAX_FILES = 1000
"""How many inputs are watched for one function, and how many outputs."""
HASH_BLOCKS = 256
HASH_BLOCK_BYTES = 1 << 20
"""A file of up to 256 MB is hashed whole, and a larger one in evenly spaced blocks."""
SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/run", "/var/run", "/usr/lib", "/usr/share", "/System", "/Library")
# Matches ".env.local", "openai_api_key.txt" and "credentials.json", but not "tokenizer.json" or "answer_key.csv".
CREDENTIALS = re.compile(
    r"^\.env\b|\.(env|pem|key|crt)$|(?<![a-z])(api.?keys?|credentials?|secrets?|token)(?![a-z])", re.IGNORECASE
)
SCRIPT_SUFFIXES = (".py", ".sh", ".js")
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
EVENTS = frozenset({"open", "os.rename", "os.remove", "subprocess.Popen", "os.system"})
"""The audit events that show a file being read or written."""
FILE_CLOCK_LAG_S = 0.02
"""A file's time comes from a coarser clock than `time.time()`, so it can seem this much earlier."""
HASH_CHARACTERS = 32


@dataclass(eq=False)
class Reads:
    """The files that one call of a function has opened for reading."""

    owner: "OpenedFiles"
    """The record of the function that is being called."""
    existed: dict[Path, bool] = field(default_factory=dict)
    """For each path that the call tried to read, whether it existed then."""


_current_call: ContextVar[Reads | None] = ContextVar("reads", default=None)
_running_calls: set[Reads] = set()


class OpenedFiles:
    """The files that one function has read and written."""

    def __init__(self) -> None:
        self.folder = Path.cwd()
        """Files are named relative to this, so that a project can move."""
        self.code_files: set[Path] = set()
        """These are hashed as the function's code, and are left out here."""
        self.hashes: FileHashes = {}
        """For each file's name, its hash, or a mark that it is missing or is the function's output."""
        self.changed: str | None = None
        """A file that has changed since the function first read it."""
        self._written: set[Path] = set()
        self._newly_written: list[Path] = []
        self._unsaved: FileHashes = {}
        self._first_subprocess_at: float | None = None
        self._lock = threading.Lock()

    @contextmanager
    def watching(self) -> Iterator[Reads]:
        """Collect the files that are opened in this block, and by the tasks and threads that it starts."""
        _install_hook()
        reads = Reads(self)
        token = _current_call.set(reads)
        _running_calls.add(reads)
        try:
            yield reads
        finally:
            _current_call.reset(token)
            _running_calls.discard(reads)

    def record(self, reads: Reads | None) -> None:
        """Hash what a call has read, and note what was written. A call that failed passes None."""
        with self._lock:
            # The dictionary is copied, because a thread that the call started may still be adding to it.
            paths_read = dict(reads.existed) if reads else {}
            for path, existed in paths_read.items():
                self._record_read(path, existed)
            while self._newly_written:
                self._record_output(self._newly_written.pop().resolve())

    def take_unsaved(self) -> FileHashes:
        """Return the hashes that are new since the last time."""
        with self._lock:
            unsaved = self._unsaved
            self._unsaved = {}
        return unsaved

    def continue_from(self, recorded: FileHashes) -> None:
        """Take in the files that a study's earlier runs opened, each with the hash that it has now."""
        for name, old_hash in recorded.items():
            if old_hash == FILE_IS_OUTPUT:
                self.hashes[name] = FILE_IS_OUTPUT
            elif name not in self.hashes:
                file = (self.folder / Path(name).expanduser()).resolve()
                new_hash = file_hash(file)
                # A file elsewhere on the disk stays behind when the project moves.
                is_left_behind = new_hash == FILE_IS_MISSING and not file.is_relative_to(self.folder)
                self.hashes[name] = old_hash if is_left_behind else new_hash

    def _record_read(self, path: Path, existed: bool) -> None:
        """Hash a file that a call has read, and note if it differs from the first time."""
        if path.suffix == ".pyc":
            with suppress(ValueError):
                path = Path(source_from_cache(str(path)))
        if is_installed(path):
            return
        file = path.resolve()
        if not self._should_watch(file):
            return
        new_hash = file_hash(file)
        if path in self._written or self._may_be_from_subprocess(file):
            self._record_output(file)
            return
        # A file that existed and has since vanished was temporary, and is ignored. A file in the project that the call
        # looked for but did not find is recorded as missing, since creating it could change the function's results.
        if new_hash == FILE_IS_MISSING and (existed or not file.is_relative_to(self.folder)):
            return
        name = self._name_of(file)
        if name not in self.hashes:
            self._add(name, new_hash)
        elif self.hashes[name] not in (new_hash, FILE_IS_OUTPUT):
            self.changed = name

    def _record_output(self, file: Path) -> None:
        name = self._name_of(file)
        if name in self.hashes and self.hashes[name] != FILE_IS_OUTPUT:
            self._set_hash(name, FILE_IS_OUTPUT)
        elif name not in self.hashes and self._should_watch(file) and _is_file(file):
            self._add(name, FILE_IS_OUTPUT)

    def _add(self, name: str, new_hash: str) -> None:
        """Watch one more input or output, unless `MAX_FILES` of that kind are watched already."""
        n_outputs = list(self.hashes.values()).count(FILE_IS_OUTPUT)
        n_of_this_kind = n_outputs if new_hash == FILE_IS_OUTPUT else len(self.hashes) - n_outputs
        if n_of_this_kind < MAX_FILES:
            self._set_hash(name, new_hash)

    def _set_hash(self, name: str, new_hash: str) -> None:
        self.hashes[name] = new_hash
        self._unsaved[name] = new_hash

    def _may_be_from_subprocess(self, file: Path) -> bool:
        """Return whether a program that the function started may have written this file, which no hook would see."""
        with suppress(OSError):
            return self._first_subprocess_at is not None and file.stat().st_mtime >= self._first_subprocess_at
        return False

    def _should_watch(self, file: Path) -> bool:
        """Return whether a file is the user's data, as opposed to code, a library or system file, or a credential."""
        script = file_of(sys.modules.get("__main__"))
        if file in self.code_files or (script and file == script.resolve()):
            return False
        if is_installed(file) or "__pycache__" in file.parts or CREDENTIALS.search(file.name):
            return False
        if file.is_relative_to(self.folder):
            return True
        if any(file.is_relative_to(folder) for folder in SYSTEM_FOLDERS):
            return False
        # Libraries keep their caches and logins in hidden folders, such as ~/.cache and ~/.aws.
        # A hidden folder that also holds the project does not count.
        common_ancestor = os.path.commonpath([file, self.folder])
        return not any(part.startswith(".") for part in file.relative_to(common_ancestor).parts)

    def _name_of(self, file: Path) -> str:
        """Name a file without naming the home folder, since the name travels in bundles and reports."""
        home = Path.home()
        if file.is_relative_to(home) and not self.folder.is_relative_to(home):
            return str("~" / file.relative_to(home))
        return os.path.relpath(file, self.folder)

    def on_event(self, event: str, arguments: tuple[Any, ...], reads: Reads) -> None:
        """Handle one audit event. This runs inside the user's own call, so it opens nothing."""
        if event == "open":
            path, mode, flags = arguments
            if flags & WRITE_FLAGS:
                self._on_write(path)
            elif mode is not None:  # Without a mode it is os.open, whose path may be relative to any folder.
                _on_read(path, reads)
        elif event == "os.remove":
            self._on_write(arguments[0])
        elif event == "os.rename":
            _source, destination, *_ = arguments
            self._on_write(destination)
        else:
            self._first_subprocess_at = self._first_subprocess_at or time.time() - FILE_CLOCK_LAG_S
            if event == "subprocess.Popen":
                _executable, command, folder, *_ = arguments
                _on_command(command, folder, reads)

    def _on_write(self, path: Any) -> None:
        absolute = Path(os.fsdecode(path)).absolute()
        if absolute not in self._written:
            self._written.add(absolute)
            self._newly_written.append(absolute)


def _on_read(path: Any, reads: Reads) -> None:
    absolute = Path(os.fsdecode(path)).absolute()
    reads.existed.setdefault(absolute, absolute.exists())


def _on_command(words: list[Any], folder: Any, reads: Reads) -> None:
    """Count a script that the function runs, as in `["python", "solver.py"]`, as a file that it reads."""
    for word in map(os.fsdecode, words):
        script = Path(os.fsdecode(folder or ""), word)
        if word.endswith(SCRIPT_SUFFIXES) and script.is_file():
            _on_read(script, reads)


@cache
def _install_hook() -> None:
    """Python cannot remove an audit hook, so there is one for the life of the process."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in EVENTS:
        return
    # An error here would be raised in the user's code. Opening a file by its descriptor causes such an error.
    with suppress(Exception):
        for reads in _calls_in_this_thread():
            reads.owner.on_event(event, arguments, reads)


def _calls_in_this_thread() -> list[Reads]:
    """Return the calls that this thread may be working for.

    A thread that the function starts does not inherit `_current_call`. Such a thread is matched to a call by finding
    one of the function's files on its stack.
    """
    reads = _current_call.get()
    if reads:
        return [reads]
    if not _running_calls or threading.current_thread() is threading.main_thread():
        return []
    on_stack = {_real_path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(inspect.currentframe())}
    return [reads for reads in list(_running_calls) if not on_stack.isdisjoint(reads.owner.code_files)]


@lru_cache(maxsize=1024)
def _real_path(path: str) -> Path:
    return Path(path).resolve()


def _is_file(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file()
    return False


def file_hash(file: Path) -> str:
    """Hash a file's content. Comments in Python code do not count, and a large file is sampled."""
    try:
        if not _is_file(file):
            return FILE_IS_MISSING
        if file.suffix == ".py":
            return digest(normalised_code(file))
        status = file.stat()
        return _content_hash(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return FILE_IS_MISSING


@lru_cache(maxsize=4 * MAX_FILES)
def _content_hash(file: Path, size: int, *_times: int) -> str:
    """Hash a file's bytes. `_times` only serves as part of the cache's key, so that an unchanged file is read once."""
    content = hashlib.sha256(str(size).encode())
    stride = max(HASH_BLOCK_BYTES, size // HASH_BLOCKS)
    with file.open("rb") as stream:
        for start in range(0, size, stride):
            stream.seek(start)
            content.update(stream.read(HASH_BLOCK_BYTES))
    return content.hexdigest()[:HASH_CHARACTERS]
