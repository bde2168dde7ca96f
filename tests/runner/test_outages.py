"""A terminal, a pipe or PostgreSQL goes away in mid-run. Every reply that the server gave must reach the ledger."""

import os
import select
import signal
import socket
import threading
from contextlib import suppress

import pytest

from alphalaw.errors import StorageError
from alphalaw.runner import interrupts
from alphalaw.runner.fan_out import RunHooks
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.writer import LedgerWriter
from harness import analyse, finish, in_ledger, measure, spawn, until
from simulated.server import error


class Proxy:
    """Stands before the tests' PostgreSQL server. While `is_down`, it drops every connection."""

    def __init__(self, url):
        import psycopg

        with psycopg.connect(url) as connection:
            self._host = connection.info.host
            self._port = connection.info.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        proxy_address = {"host": "127.0.0.1", "port": self._listener.getsockname()[1], "sslmode": "disable"}
        self.url = psycopg.conninfo.make_conninfo(url, **proxy_address)
        self.is_down = False
        self.refused = 0
        self.commits_to_cut = 0
        """So many commits of a reply succeed without the client's hearing of it."""
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.refused += self.is_down
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client):
        is_local = self._host.startswith("/")
        with suppress(OSError), client, socket.socket(socket.AF_UNIX if is_local else socket.AF_INET) as database:
            database.connect(f"{self._host}/.s.PGSQL.{self._port}" if is_local else (self._host, self._port))
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            has_reply = False
            while not self.is_down:
                for side in select.select([client, database], [], [], 0.05)[0]:
                    data = side.recv(2**16)
                    if not data:
                        return
                    has_reply |= b"insert into calls" in data
                    if side is database and has_reply and b"COMMIT" in data and self.commits_to_cut:
                        self.commits_to_cut -= 1
                        return
                    (database if side is client else client).sendall(data)


@pytest.fixture
def proxy(postgres, monkeypatch):
    running = Proxy(postgres)
    monkeypatch.setenv("ALPHALAW_LEDGER_URL", running.url)
    yield running
    running.close()


@pytest.fixture
def study(server, problems):
    """It needs 36 calls."""
    server.latency = 0.1
    return {"models": ["openai/a"], "datasets": [str(problems(12))], "api_base": server.url, "concurrency": 4}


def at_request(server, number, act):
    server.fault = lambda received: act() if received.number == number else None


def counts(workspace, server):
    """Return the numbers of replies that the server gave, of calls in the ledger, and of charges without a reply."""
    return len(server.replies), *(
        in_ledger(workspace, f"select count(*) from {table}") for table in ("calls", "charges")
    )


def test_replies_are_held_for_as_long_as_postgres_is_away(workspace, server, study, proxy):
    def come_back():
        until(lambda: proxy.refused >= 8)
        proxy.is_down = False

    at_request(server, 10, lambda: setattr(proxy, "is_down", True))
    threading.Thread(target=come_back, daemon=True).start()
    assert measure(workspace, **study, timeout_s=1).left == 0
    assert (counts(workspace, server), proxy.refused >= 8) == ((36, 36, 0), True)


def test_a_commit_whose_answer_is_lost_is_not_repeated(workspace, server, study, proxy):
    proxy.commits_to_cut = 2
    assert measure(workspace, **study).left == 0
    assert (counts(workspace, server), proxy.commits_to_cut) == ((36, 36, 0), 0)


def test_after_an_outage_the_reader_is_back_and_no_runner_is_taken_for_dead(workspace, proxy, postgres):
    import psycopg

    with LedgerWriter(workspace) as writer, psycopg.connect(postgres, autocommit=True) as direct:
        proxy.is_down = True
        until(lambda: proxy.refused)
        direct.execute("insert into runners (runner, seen_at) values ('silent too', 0)")
        direct.execute("update runners set seen_at = 0")
        proxy.is_down = False
        until(lambda: calls.is_runner_alive(writer.reader, writer.runner))
        assert writer.reader.value("select count(*) from runners") == 2


def test_ctrl_c_ends_the_wait_for_postgres(workspace, server, study, proxy):
    hooks = RunHooks()

    def go_down():
        proxy.is_down = True
        hooks.interrupt.set(grace_s=0.2)

    at_request(server, 10, go_down)
    with pytest.raises(StorageError, match="cannot use the PostgreSQL ledger"):
        measure(workspace, hooks, **study)


def test_the_address_keeps_its_own_options_and_gets_none_of_ours(workspace, postgres, monkeypatch):
    import psycopg

    monkeypatch.setenv("ALPHALAW_LEDGER_URL", postgres)
    with Database(workspace) as ledger:
        ledger.run("create schema mine")
        assert ledger.run("select name from pg_settings where source = 'client'") == []
    monkeypatch.setenv("ALPHALAW_LEDGER_URL", psycopg.conninfo.make_conninfo(postgres, options="-c search_path=mine"))
    with Database.open(workspace, create=True) as ledger:
        assert ledger.value("select schemaname from pg_tables where tablename = 'calls'") == "mine"


@pytest.mark.parametrize("is_nohup", [False, True])
def test_a_closed_terminal_waits_for_slow_replies_and_nohup_goes_on(workspace, server, study, monkeypatch, is_nohup):
    monkeypatch.setattr(interrupts, "GRACE_S", 0)
    at_request(server, 10, lambda: os.kill(os.getpid(), signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN if is_nohup else lambda *_: None)
    try:
        outcome = measure(workspace, **study)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert (outcome.was_interrupted, outcome.left == 0) == (not is_nohup, is_nohup)
    assert counts(workspace, server) == (len(server.received), len(server.received), 0)


def test_a_closed_pipe_stops_no_run_and_hides_no_failure(workspace, server, study, fork):
    flags = ["--model", "openai/a", "--api-base", server.url, "--dataset", *study["datasets"], "--concurrency", 4]
    server.fault = lambda received: error(400) if "Item 1:" in received.text else None
    assert finish(fork(workspace, "run", *flags, is_unread=True)).status == 1
    assert counts(workspace, server) == (33, 33, 0)


def test_a_query_is_quiet_when_its_reader_leaves(workspace, study):
    measure(workspace, **study, limit=1)
    analyse(workspace, only=[])
    process = spawn(workspace, "sql", "from range(100000)", "--format", "csv")
    assert process.stdout.readline() == "range\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait(400)) == ("", 0)
