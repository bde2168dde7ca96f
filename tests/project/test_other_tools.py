"""Older DuckDB clients, the Hugging Face hub, the terminal, and platforms other than this one."""

import io
import json
import os
import subprocess
import sys
import threading
import tomllib
from contextlib import redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import duckdb
import pytest
from packaging.requirements import Requirement

from alphalaw import InputError
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.cli.main import execute
from alphalaw.datasets.dataset import load_dataset
from alphalaw.models.local import weights
from alphalaw.store.results.table import Table
from harness import ROOT, analyse, cli, measure, select

ESCAPE = "\x1b]52;c;aGk=\x07"
DESCRIBE_TABLES = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
tables = connection.sql("select table_name, comment from duckdb_tables() order by all").fetchall()
rows = {name: connection.sql(f"select columns(*)::varchar from {name} order by all").fetchall() for name, _ in tables}
print(json.dumps({"version": duckdb.__version__, "tables": tables, "rows": rows}))
"""


@pytest.fixture
def old_duckdb():
    if not (folder := os.environ.get("ALPHALAW_TEST_OLD_DUCKDB")):
        pytest.skip("ALPHALAW_TEST_OLD_DUCKDB does not name a folder in which DuckDB 1.4 is installed")
    return folder


def read_with(file, **environment):
    command = [sys.executable, "-c", DESCRIBE_TABLES, file]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def test_duckdb_1_4_reads_every_table(workspace, server, problems, old_duckdb, real_add_comments, monkeypatch):
    monkeypatch.setattr(Table, "add_comments", real_add_comments)
    settings = {"name": "s", "models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(6))]}
    # The second publish changes a copy of the first one's file.
    for limit in (3, 6):
        measure(workspace, **settings, limit=limit)
        analyse(workspace, only=["alpha"])
    old = read_with(workspace.results, PYTHONPATH=old_duckdb)
    assert old == read_with(workspace.results) | {"version": "1.4.0"}
    assert len(old["rows"]["problems"]) == 6
    assert all(comment for _, comment in old["tables"])


def with_table_in_duckdb_2_format(workspace, value):
    """Replace the results by a file as earlier versions wrote them, in which a user has made a table."""
    with refreshed_draft(workspace):
        pass
    workspace.results.resolve().unlink()
    with duckdb.connect(workspace.results.resolve()) as connection:
        connection.execute(f"create table mine as select {value} as answer")
    with refreshed_draft(workspace):
        pass


def test_a_file_in_duckdb_2s_format_is_converted_with_its_users_tables(workspace, server, problems, old_duckdb):
    measure(workspace, models=["openai/a"], api_base=server.url, datasets=[str(problems(1))])
    with_table_in_duckdb_2_format(workspace, "42")
    assert read_with(workspace.results, PYTHONPATH=old_duckdb)["rows"]["mine"] == [["42"]]


def test_a_users_table_that_needs_duckdb_2_is_kept(workspace, server, problems, warned):
    measure(workspace, models=["openai/a"], api_base=server.url, datasets=[str(problems(1))])
    with_table_in_duckdb_2_format(workspace, "42::variant")
    assert select(workspace, "select answer::integer as answer from mine") == [{"answer": 42}]
    assert "does not open in DuckDB 1.x" in warned[-1]


@pytest.mark.parametrize(("status", "advice"), [(401, "Set HF_TOKEN"), (403, "Check that HF_TOKEN may read it")])
def test_a_refusal_by_the_hub_is_not_blamed_on_the_connection(tmp_path, monkeypatch, status, advice):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(weights, "find_spec", lambda _: True)
        for fetch in (lambda: load_dataset("mmlu-pro"), lambda: weights.find_weights("someone/model", "float32")):
            with pytest.raises(InputError, match=rf"\({status}\)\. {advice}") as refused:
                fetch()
            assert "connection" not in str(refused.value)
        hub.shutdown()


def test_a_command_leaves_no_semaphore_behind():
    """Python 3.14 starts processes by a fork server, as this does, and then tracks every semaphore."""
    script = """
import multiprocessing
from alphalaw.activity import progress_bar
from alphalaw.cli import main

def execute():
    with progress_bar(leave=False, delay=60):
        return 0

multiprocessing.set_start_method("forkserver")
main.execute = execute
main.main()
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stderr == ""


def test_an_intel_mac_installs_without_torch_and_is_told_why_local_models_do_not_run(monkeypatch):
    local = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["local"]
    (torch,) = (Requirement(line) for line in local if line.startswith("torch"))
    platforms = [("darwin", "x86_64"), ("darwin", "arm64"), ("linux", "x86_64")]
    is_installed = [torch.marker.evaluate({"sys_platform": name, "platform_machine": cpu}) for name, cpu in platforms]
    assert is_installed == [False, True, True]

    monkeypatch.setattr(weights, "find_spec", lambda _: None)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(InputError, match="no current build for Intel Macs"):
        weights.find_weights("someone/model", None)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_escapes_reach_a_pipe_exactly_and_never_a_terminal(workspace, server, tmp_path, notices):
    path = tmp_path / "items.jsonl"
    path.write_text(json.dumps({"question": f"Item 1: {ESCAPE}?", "options": ["right", "no"], "answer": "right"}))
    measure(workspace, name=f"s{ESCAPE}", models=["openai/a"], api_base=server.url, datasets=[str(path)])
    analyse(workspace, only=[])
    assert notices[0].startswith("Study 's\\x1b]52;c;aGk=\\x07' needs")

    query = "select question from problems"
    assert ESCAPE in cli(workspace, "sql", query, "--format", "csv").out
    formats = ("table", "csv", "json", "markdown")
    commands = [["sql", query, "--format", name, "--workspace", str(workspace.root)] for name in formats]
    for command in [*commands, ["problems", str(path), "--format", "csv"]]:
        with redirect_stdout(Terminal()) as terminal:
            assert execute(command) == 0
        assert "aGk=" in terminal.getvalue()
        assert not {"\x1b", "\x07"} & set(terminal.getvalue())
