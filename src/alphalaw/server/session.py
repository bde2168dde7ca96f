"""Finding a Prefect server to report to, or starting one."""

import logging
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from alphalaw.activity import show_activity
from alphalaw.errors import AlphalawError, InputError
from alphalaw.offline import TELEMETRY_SWITCHES, switch_off_telemetry
from alphalaw.server.database import database_settings
from alphalaw.server.users_server import USE_OUR_OWN, UsersServer, find_users_server
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
HOST = "127.0.0.1"
START_S, STOP_S = 180, 3
ADDRESS_FILE = "serving"
CLIENT_SETTINGS = {
    "PREFECT_LOGGING_SETTINGS_PATH": str(Path(__file__).with_name("logging.yaml")),
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
}
# One event at a time, the server falls behind a study and loses task states.
SERVER = {
    f"PREFECT_SERVER_SERVICES_{service}_{setting}": value
    for service in ("TASK_RUN_RECORDER", "EVENT_PERSISTER")
    for setting, value in (("BATCH_SIZE", "200"), ("FLUSH_INTERVAL", "1"))
}
TEMPORARY = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    # The event feed is a third of the server's work, and nobody can watch it here. Task states are still recorded.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "false",
}
USERS_SERVER_SETTINGS = ("PREFECT_UI_", "PREFECT_SERVER_UI_", "PREFECT_SERVER_SERVICES_", "PREFECT_SERVER_LOGGING_")
"""The only settings in the user's environment that apply to a server of ours. None says where anything is stored."""
_ONE_SERVER_AT_A_TIME = threading.RLock()
"""Prefect's client sends all of a process's events to one server, so runs in one process take turns."""


def is_healthy(api_url: str) -> bool:
    try:
        # Never through a proxy: this is loopback.
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{api_url}/health", timeout=5):
            return True
    except OSError:
        return False


def served_api(workspace: Workspace) -> str | None:
    """`serve` holds a lock for as long as it lives, so an address left by a killed one is ignored."""
    address_file = workspace.prefect / ADDRESS_FILE
    if not address_file.exists():
        return None
    try:
        with FileLock(f"{address_file}.lock", blocking=False):
            return None
    except Timeout:
        url = address_file.read_text()
        return url if url and is_healthy(url) else None


def _is_served_at(url: str, workspace: Workspace) -> bool:
    """Whether an address that the user gave is that of this workspace's `serve`."""
    return url.rstrip("/").replace("//localhost:", f"//{HOST}:") == served_api(workspace)


def _new_login() -> str:
    return f"alphalaw:{secrets.token_urlsafe(24)}"


def _kept_login(workspace: Workspace) -> str:
    """The login of `serve`: the user's own, or else the last one, so that a browser stays logged in."""
    workspace.login.touch(0o600)
    login = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or workspace.login.read_text().strip() or _new_login()
    workspace.login.write_text(login)
    return login


def _server_environment(folder: Path, *, is_temporary: bool) -> dict[str, str]:
    """Return our environment without the settings that would lead a server to the user's database or message broker."""
    environment = SERVER | (TEMPORARY if is_temporary else {})
    for name, value in os.environ.items():
        is_prefects = name.upper().startswith("PREFECT_")
        if (
            not is_prefects
            or name in CLIENT_SETTINGS
            or name in TELEMETRY_SWITCHES
            or name.startswith(USERS_SERVER_SETTINGS)
        ):
            environment[name] = value
    if search_path := environment.get("PYTHONPATH"):
        # The server starts in another folder.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))
    environment["PREFECT_HOME"] = str(folder)
    environment["PREFECT_UI_STATIC_DIRECTORY"] = str(folder / "ui")
    return environment | database_settings(folder)


class PrefectSession:
    """In order of preference: the user's server, this workspace's `serve`, or a server of our own.

    Ours keeps its state in the workspace, so its runs show in a later `serve`. It starts in the
    background; run flows inside `connected`.
    """

    def __init__(self, workspace: Workspace, ui_port: int | None = None) -> None:
        self._workspace, self._ui_port = workspace, ui_port
        self._address_file = workspace.prefect / ADDRESS_FILE
        self._process: subprocess.Popen[bytes] | None = None
        self._starting, self._cleanup = ExitStack(), ExitStack()
        self._users_server: UsersServer | None = None
        self.url = ""
        self.login = ""
        """As `name:password`. Empty for the user's server, whose login is in their own settings."""

    def __enter__(self) -> Self:
        switch_off_telemetry()
        self._workspace.create()
        os.environ.update({name: value for name, value in CLIENT_SETTINGS.items() if name not in os.environ})
        self._users_server = self._choose_users_server() if self._ui_port is None else None
        if self._users_server:
            self.url = self._users_server.url
            return self
        try:
            self._cleanup.enter_context(_ONE_SERVER_AT_A_TIME)
            self.url = self._find_or_start()
        except BaseException:
            self.__exit__()
            raise
        exempt = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
        os.environ["no_proxy"] = ",".join(filter(None, dict.fromkeys([*exempt, HOST])))
        return self

    def _choose_users_server(self) -> UsersServer | None:
        server = find_users_server()
        if server is None or _is_served_at(server.url, self._workspace):
            return None
        if server.is_required:
            return server
        if not server.answers():
            log.warning(
                "your Prefect settings name %s, which does not answer; this run is not shown there", server.address
            )
            return None
        log.info("Reporting to %s, which your Prefect settings name", server.address)
        return server

    def _find_or_start(self) -> str:
        self._workspace.prefect.mkdir(0o700, exist_ok=True)
        served = served_api(self._workspace)
        if served and self._ui_port is not None:
            raise InputError(f"this workspace is already being served at {served.removesuffix('/api')}")
        if served:
            self.login = self._workspace.login.read_text().strip()
        return served or self._start()

    def _start(self) -> str:
        # Two servers must not create or migrate the database at once.
        self._starting.enter_context(FileLock(self._workspace.prefect / "starting.lock"))
        try:
            listener = socket.create_server((HOST, self._ui_port or 0))
        except (OSError, OverflowError):
            raise InputError(f"cannot listen on port {self._ui_port}; choose another with --port") from None
        url = f"http://{HOST}:{listener.getsockname()[1]}/api"
        mode = "temporary" if self._ui_port is None else "serve"
        settings = _server_environment(self._workspace.prefect, is_temporary=mode == "temporary")
        settings["PREFECT_API_URL"] = url
        # Any user of this machine can reach loopback. Only we can read the server's environment.
        self.login = _kept_login(self._workspace) if mode == "serve" else _new_login()
        settings |= {"PREFECT_SERVER_API_AUTH_STRING": self.login, "PREFECT_API_AUTH_STRING": self.login}
        arguments = [str(listener.fileno()), mode, str(self._workspace.report)]
        with listener, (self._workspace.prefect / "server.log").open("ab") as server_log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "alphalaw.server.process", *arguments],
                stdin=subprocess.PIPE,
                stdout=server_log,
                stderr=server_log,
                pass_fds=[listener.fileno()],
                env=settings,
                # Prefect reads .env, prefect.toml and pyproject.toml in the folder where it starts.
                cwd=self._workspace.prefect,
                # Ctrl-C is ours to handle: the server must outlive the flow that reports to it.
                start_new_session=True,
            )
        if mode == "serve":
            self._cleanup.enter_context(FileLock(f"{self._address_file}.lock"))
            self._address_file.write_text(url)
        return url

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Wait for the server, and have the flows in the block report to it."""
        from prefect.exceptions import PrefectHTTPStatusError
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        login = self.login or PREFECT_API_AUTH_STRING.value()
        with temporary_settings({PREFECT_API_URL: self.url, PREFECT_API_AUTH_STRING: login}):
            self._wait()
            if not self._users_server:
                self._flush()
            try:
                yield
            except PrefectHTTPStatusError as error:
                # A login may be allowed to read but not to create runs, or may expire during one.
                if self._users_server:
                    raise self._users_server.refusal(error.response.status_code) from None
                raise
            finally:
                self._flush()

    def _wait(self) -> None:
        if self._process is None:
            return self._check_reachable()
        deadline = time.monotonic() + START_S
        with show_activity("Waiting for Prefect's server"):
            while not is_healthy(self.url):
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise AlphalawError(f"Prefect's server did not start; see {self._workspace.prefect / 'server.log'}")
                time.sleep(0.05)
        return self._starting.close()

    def _check_reachable(self) -> None:
        server = self._users_server
        if server and server.is_required and not server.answers():
            raise InputError(f"no Prefect server answers at PREFECT_API_URL ({server.address}). {USE_OUR_OWN}")

    def _flush(self) -> None:
        """Send the logs and events that Prefect's client still holds."""
        if "prefect.events.worker" in sys.modules:
            from prefect.events.worker import EventsWorker
            from prefect.logging.handlers import APILogWorker

            for worker in (APILogWorker, EventsWorker):
                worker.drain_all(timeout=1)

    def __exit__(self, *_: object) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            try:
                self._process.wait(STOP_S)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._starting.close()
        self._cleanup.close()
