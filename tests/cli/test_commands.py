"""Whole commands: HTTP, the Prefect flow, the ledger, DuckDB and what is printed."""

import csv
import io
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from alphalaw import activity
from harness import cli, in_ledger, select, until
from simulated.agent import Agent
from simulated.server import error


@pytest.fixture
def run(workspace, server, prefect):
    return lambda path, *more: cli(
        workspace, "run", "--model", "openai/a", "--api-base", server.url, "--dataset", path, *more
    )


def latest_run(api):
    """The newest flow run, and its task runs."""
    (flow_run,) = api.post("/flow_runs/filter", json={"sort": "START_TIME_DESC", "limit": 1}).json()
    wanted = {"flow_runs": {"id": {"any_": [flow_run["id"]]}}}
    count = api.post("/task_runs/count", json=wanted).json()
    pages = (api.post("/task_runs/filter", json=wanted | {"offset": offset}).json() for offset in range(0, count, 200))
    return flow_run, [task for page in pages for task in page]


def test_a_planted_alpha_comes_out_of_the_whole_product(run, workspace, server, problems, prefect, tmp_path):
    server.agents["a"] = Agent(1.5, noise=0.3, floor=0.01)
    path, flags = problems(200), (tmp_path / "study.yaml", "--condition", "baseline")
    flags[0].write_text("simulated: true")
    result = run(path, *flags)
    assert result.status == 0
    assert all(
        text in result.out
        for text in ("[simulated]", "more strongly than Bayes", str(workspace.results), str(workspace.report))
    )
    (row,) = cli(workspace, "sql", "from alpha where estimator = 'censored'", "--format", "json").json
    assert row["ci_low"] < 1.5 < row["ci_high"] < row["ci_low"] + 0.25
    assert row["bayes_reference"] == pytest.approx(1, abs=0.01)
    flow_run, tasks = latest_run(prefect)
    assert {task["state_type"] for task in tasks} == {flow_run["state_type"]} == {"COMPLETED"}
    assert sum(" · openai/a · " in task["name"] for task in tasks) == 2 * 200
    assert {"elicit · openai/a · p7", "verify and revise · openai/a · p7"} < {task["name"] for task in tasks}
    assert "| a | 1.4" in prefect.get("/artifacts/headline/latest").json()["data"]

    assert run(path, *flags).out == result.out
    assert len(server.received) == 400
    assert not any(" · openai/a · " in task["name"] for task in latest_run(prefect)[1])


def test_failures_end_the_flow_failed_and_the_same_command_continues(run, workspace, server, problems, prefect):
    server.fault = lambda received: (
        error(400, "flagged") if "Item 3:" in received.text and "%" in received.text else None
    )
    path = problems(5, n_open=1)
    result = run(path)
    assert (result.status, latest_run(prefect)[0]["state_type"]) == (1, "FAILED")
    assert "1 failed at posterior: the request was rejected: flagged" in result.err
    assert "unfinished" in result.out
    assert cli(workspace, "status").out.splitlines()[2].split()[1:5] == ["12", "11", "1", "0"]
    assert "failed at posterior" in cli(workspace, "show", "p3").out
    server.fault, before = lambda received: None, len(server.received)
    assert (run(path).status, len(server.received) - before) == (0, 1)

    tables = select(workspace, "from revisions order by all")
    workspace.results.unlink()
    assert cli(workspace, "analyze").status == 0
    assert select(workspace, "from revisions order by all") == tables
    assert cli(workspace, "report").out == f"{workspace.report}\n"
    assert cli(workspace, "sql", "from nowhere").status == cli(workspace, "sql", "drop table alpha").status == 2
    assert cli(workspace, "show", "nothing").status == 2

    formula = "select '=1+1' as a, -5 as b, '@x' as c, ['+'] as d, 'nan'::double as e"
    assert list(csv.reader(io.StringIO(cli(workspace, "sql", formula, "--format", "csv").out)))[1][:4] == [
        "'=1+1",
        "-5",
        "'@x",
        '["+"]',
    ]
    assert cli(workspace, "sql", formula, "--format", "json").json == [
        {"a": "=1+1", "b": -5, "c": "@x", "d": ["+"], "e": None}
    ]
    for kind in ("csv", "parquet", "latex"):
        assert cli(workspace, "export", "--format", kind).status == 0
    exported = workspace.root / "export"
    assert (
        pq.read_table(exported / "alpha.parquet").num_rows
        == len((exported / "alpha.csv").read_text().splitlines()) - 1
        == 6
    )
    assert r"no\_evidence" in (exported / "alpha.tex").read_text()
    assert (exported / "alpha.tex").read_text().isascii()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model nonsense", "The model 'nonsense' is unknown"),
        ("--model local/./no/such/folder", "unknown model ./no/such/folder"),
        ("--model gpt-5.2", "Set OPENAI_API_KEY"),
        ("--model claude-sonnet-4-6", "Set ANTHROPIC_API_KEY"),
        ("--dataset missing.csv", "missing.csv: there is no such file"),
        ("missing.yaml", "missing.yaml: there is no such file"),
        ("--limit 0", "limit"),
        ("--limit many", "many"),
        ("--limit 2.5", "2.5"),
        ("--condition placebo", "unknown condition"),
        ("--frobnicate", "Unknown option"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(workspace, prefect, arguments, message):
    result = cli(workspace, "run", *arguments.split())
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert message in result.err
    assert not workspace.ledger.exists()


def test_a_model_that_the_endpoint_does_not_know_binds_the_study_to_nothing(run, workspace, server, problems):
    server.fault = lambda received: error(404, "no such model")
    result = run(problems(3), "--name", "s")
    assert (result.status, "does not know this model" in result.err) == (2, True)
    server.fault = lambda received: None
    assert run(problems(3), "--name", "s", "--api-base", server.root).status == 0
    assert in_ledger(workspace, "select count(*) from failures") == 0


def test_only_a_slow_step_says_what_is_happening(notices, monkeypatch):
    with activity.show_activity("Being quick"):
        pass
    monkeypatch.setattr(activity, "QUIET_SECONDS", 0.01)
    with activity.show_activity("Being slow"):
        until(lambda: notices)
    assert notices == ["Being slow..."]


def test_help_loads_nothing_heavy():
    code = "import sys, alphalaw.cli.main as m; m.execute(['-h']); print(*sys.modules)"
    assert not set(subprocess.check_output([sys.executable, "-c", code], text=True).split()) & {
        "prefect",
        "litellm",
        "duckdb",
        "scipy",
    }
