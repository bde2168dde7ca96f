"""Choosing the Prefect server that a command's flows report to, and starting one if there is none.

Every function of `alphalaw.api` that runs a flow does so inside a `PrefectSession`. This module does not import
Prefect until it must, so that a server can be starting while the caller loads its libraries.
"""

import logging
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from filelock import FileLock

from alphalaw.activity import show_activity
from alphalaw.errors import AlphalawError, InputError
from alphalaw.offline import switch_off_telemetry
from alphalaw.server.address import address_file, address_lock, find_served_api, is_healthy
from alphalaw.server.environment import CLIENT_SETTINGS, build_server_environment, exempt_from_proxy
from alphalaw.server.users_server import TEMPORARY_SERVER_ADVICE, UsersServer, find_users_server
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")

HOST = "127.0.0.1"
SERVER_MODULE = "alphalaw.server.process"
START_TIMEOUT_S = 180
STOP_TIMEOUT_S = 3
POLL_S = 0.05

_ONE_SERVER_AT_A_TIME = threading.RLock()
"""Prefect's client sends all of a process's events to one server, so the runs of one process take turns."""


class PrefectSession:
    """A context manager that provides a Prefect server, and on exit stops the server if it started it.

    It prefers the user's own server, then this workspace's running `serve`, and else starts a temporary server. That
    one keeps its state in the workspace, so its runs show in a later `serve`. It starts in the background:

        with PrefectSession(workspace) as session:
            ...  # Slow imports can go here.
            with session.connected():
                ...  # Run flows here.

    Attributes:
        url: The address of the server's API.
        login: Its `name:password`. It is empty for the user's server, whose login is in their own settings.
    """

    def __init__(self, workspace: Workspace, ui_port: int | None = None) -> None:
        """With `ui_port`, the session is that of `serve`: it always starts a server, with the UI on that port."""
        self.url = ""
        self.login = ""
        self._workspace = workspace
        self._ui_port = ui_port
        self._is_serving = ui_port is not None
        self._server_log = workspace.prefect / "server.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._users_server: UsersServer | None = None
        self._locks_until_started = ExitStack()
        self._locks_until_exit = ExitStack()

    def __enter__(self) -> Self:
        switch_off_telemetry()
        self._workspace.create()
        for name, value in CLIENT_SETTINGS.items():
            os.environ.setdefault(name, value)

        if not self._is_serving:
            self._users_server = self._choose_users_server()
        if self._users_server:
            self.url = self._users_server.url
            return self

        try:
            self._locks_until_exit.enter_context(_ONE_SERVER_AT_A_TIME)
            self.url = self._find_or_start()
        except BaseException:
            self.__exit__()
            raise
        exempt_from_proxy(HOST)
        return self

    def __exit__(self, *_: object) -> None:
        if self._process and self._process.stdin:
            # The server ends when its standard input closes.
            self._process.stdin.close()
            try:
                self._process.wait(STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._locks_until_started.close()
        self._locks_until_exit.close()

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Wait for the server, and have the flows in the block report to it.

        Raises:
            AlphalawError: The server did not start, does not answer, or refuses a request.
        """
        from prefect.exceptions import PrefectHTTPStatusError
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        login = self.login or PREFECT_API_AUTH_STRING.value()
        with temporary_settings({PREFECT_API_URL: self.url, PREFECT_API_AUTH_STRING: login}):
            if self._process:
                self._wait_until_started(self._process)
            else:
                self._check_users_server_answers()
            if not self._users_server:
                # This also ends the background senders, which may still point at an earlier session's server.
                _flush_logs_and_events()
            try:
                yield
            except PrefectHTTPStatusError as error:
                # A login may be allowed to read but not to create runs, or may expire during one.
                if self._users_server:
                    raise self._users_server.error_for_status(error.response.status_code) from None
                raise
            finally:
                _flush_logs_and_events()

    def _choose_users_server(self) -> UsersServer | None:
        """Return the user's server, unless it is only this workspace's `serve`, or is optional and down."""
        server = find_users_server()
        if server is None or _is_own_serve(server.url, self._workspace):
            return None
        if server.is_required:
            return server
        if not server.is_reachable():
            log.warning(
                "The Prefect server in your settings, %s, does not answer. This run goes on, but will not be shown "
                "there.",
                server.address,
            )
            return None
        log.info("This run is shown on %s, the Prefect server in your settings.", server.address)
        return server

    def _find_or_start(self) -> str:
        """Return the API URL of this workspace's `serve`, or else of a server that is started now."""
        self._workspace.prefect.mkdir(0o700, exist_ok=True)
        served_url = find_served_api(self._workspace)
        if served_url is None:
            return self._start()
        if self._is_serving:
            address = served_url.removesuffix("/api")
            raise InputError(
                f"This workspace is already being served at {address}. Open that address, or stop that server first."
            )
        self.login = self._workspace.login.read_text().strip()
        return served_url

    def _start(self) -> str:
        """Start a server in a child process, and return its API URL without waiting for it."""
        # Two servers must not create or migrate the database at once.
        self._locks_until_started.enter_context(FileLock(self._workspace.prefect / "starting.lock"))
        try:
            listener = socket.create_server((HOST, self._ui_port or 0))
        except (OSError, OverflowError):
            raise InputError(f"The server cannot listen on port {self._ui_port}. Choose another with --port.") from None

        with listener:
            port = listener.getsockname()[1]
            url = f"http://{HOST}:{port}/api"
            # Even a temporary server needs a login, because any user of this machine can reach loopback.
            self.login = _load_or_create_login(self._workspace) if self._is_serving else _create_login()
            self._process = self._spawn(listener, url)

        if self._is_serving:
            self._locks_until_exit.enter_context(address_lock(self._workspace))
            address_file(self._workspace).write_text(url)
        return url

    def _spawn(self, listener: socket.socket, url: str) -> subprocess.Popen[bytes]:
        folder = self._workspace.prefect
        # -P keeps the current folder off the child's import path.
        command = [sys.executable, "-P", "-m", SERVER_MODULE, str(listener.fileno())]
        if self._is_serving:
            command.append(str(self._workspace.report))
        with self._server_log.open("ab") as server_log:
            return subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=server_log,
                stderr=server_log,
                pass_fds=[listener.fileno()],
                env=build_server_environment(folder, url, self.login, is_temporary=not self._is_serving),
                # Prefect would read the user's .env, prefect.toml and pyproject.toml in the current folder.
                cwd=folder,
                # Ctrl-C must not reach the server, which has to outlive the flow that reports to it.
                start_new_session=True,
            )

    def _wait_until_started(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_S
        with show_activity("Waiting for Prefect's server"):
            while not is_healthy(self.url):
                has_exited = process.poll() is not None
                if has_exited or time.monotonic() > deadline:
                    raise AlphalawError(f"Prefect's server did not start. Its log, {self._server_log}, may say why.")
                time.sleep(POLL_S)
        self._locks_until_started.close()

    def _check_users_server_answers(self) -> None:
        server = self._users_server
        if server and server.is_required and not server.is_reachable():
            raise InputError(
                f"No Prefect server answers at PREFECT_API_URL ({server.address}). {TEMPORARY_SERVER_ADVICE}"
            )


def _is_own_serve(url: str, workspace: Workspace) -> bool:
    """Return whether an address that the user gave is that of this workspace's `serve`."""
    normalised_url = url.rstrip("/").replace("//localhost:", f"//{HOST}:")
    return normalised_url == find_served_api(workspace)


def _create_login() -> str:
    return f"alphalaw:{secrets.token_urlsafe(24)}"


def _load_or_create_login(workspace: Workspace) -> str:
    """Return the login of `serve`: the user's own, or else the previous one, so that a browser stays logged in."""
    workspace.login.touch(0o600)
    previous_login = workspace.login.read_text().strip()
    login = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or previous_login or _create_login()
    workspace.login.write_text(login)
    return login


def _flush_logs_and_events() -> None:
    """Send the logs and events that Prefect's client still holds."""
    if "prefect.events.worker" not in sys.modules:
        return
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=1)
    EventsWorker.drain_all(timeout=1)
