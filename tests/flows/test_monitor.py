"""The monitor flow, and the study flow that it runs."""

import asyncio
import json

import pytest

from alphalaw.errors import CheckError, InputError
from alphalaw.flows.monitor import monitor_flow
from alphalaw.flows.study import study_flow
from harness import cli, one, until
from simulated.agent import Agent
from simulated.dated_log import write_dated_log

KEY = "sk-proj-Zk3q9"


def last_run(prefect):
    latest_monitor_run = {"flows": {"name": {"any_": ["monitor"]}}, "sort": "START_TIME_DESC", "limit": 1}
    return prefect.post("/flow_runs/filter", json=latest_monitor_run).json()[0]


def last_log(prefect):
    """Return the log of the latest flow run, once all of it has reached the server."""
    own_lines = {"logs": {"flow_run_id": {"any_": [last_run(prefect)["id"]]}}}

    def complete_log():
        text = "\n".join(line["message"] for line in prefect.post("/logs/filter", json=own_lines).json())
        return text if "Finished in state" in text else None

    return until(complete_log)


@pytest.fixture
def study(server, problems):
    server.agents["a"] = Agent(0.9, noise=0.2)
    return {
        "name": "watch",
        "models": ["openai/a"],
        "api_base": server.url,
        "conditions": ["baseline"],
        "datasets": [str(problems(40))],
    }


@pytest.fixture
def monitor(study, workspace, prefect):
    """Runs the monitor on the study, with any limits and changed settings, and returns the run's study name."""

    def run(limits=None, **changes):
        return asyncio.run(monitor_flow(study | changes, limits or {}, str(workspace.root)))

    return run


def test_the_monitor_refuses_before_it_calls_the_model(monitor, study, workspace, server, prefect, tmp_path):
    small_run = asyncio.run(study_flow(study | {"limit": 5, "afresh": True}, str(workspace.root)))
    n_calls_before = len(server.received)
    log_file = write_dated_log(tmp_path / "app.jsonl", {"2027-03-09": 0.9}, n_problems=40)

    for arguments, message in [
        ({"limit": 20}, "needs at least 40 problems"),
        ({"datasets": [str(log_file)]}, "is a log.*use the flow 'monitor-log'"),
        ({"limits": {"baseline": small_run[:-1]}}, f"did you mean '{small_run}'"),
        ({"limits": {"baseline": small_run}}, "for 5 of the problems"),
        ({"limits": {"model": "openai/b"}}, "unknown model 'openai/b'"),
        ({"api_key_env": KEY}, "study: api_key_env: the value must be the name"),
    ]:
        with pytest.raises(InputError, match=message):
            monitor(**arguments)
    assert len(server.received) == n_calls_before
    assert KEY not in last_log(prefect)


def test_the_monitor_keeps_dated_studies_and_fails_on_a_change(monitor, study, workspace, server, prefect):
    # An earlier run of the series that is too small must not become the baseline.
    asyncio.run(study_flow(study | {"limit": 5, "afresh": True}, str(workspace.root)))
    first_run = monitor()
    assert "No earlier run can be compared" in last_log(prefect)

    assert monitor() != first_run
    assert last_run(prefect)["state"]["name"] == "Completed"

    # An equally good model that errs on other problems needs more than 40 of them.
    server.agents["a"] = Agent(0.9, noise=0.2, seed=1)
    assert monitor().startswith("watch@")
    state = last_run(prefect)["state"]
    assert (state["type"], state["name"]) == ("COMPLETED", "Inconclusive")
    assert "Both studies need about" in state["message"]

    server.agents["a"] = Agent(0.5, noise=0.2)
    with pytest.raises(CheckError, match=r"(?s)\(prior\) is 0\.\d+ .* below the minimum of 0\.8.*α is worse"):
        monitor({"quantities": {"prior": {"min": 0.8}}})
    log = last_log(prefect)
    assert f"with the baseline '{first_run}'" in log
    assert log.count("α is worse") == 1
    assert "Traceback" not in log
    assert last_run(prefect)["state_type"] == "FAILED"

    assert one(workspace, "select count(*) as n from studies where series = 'watch' and study like 'watch@20%'").n == 5
    distinct_requests = {json.dumps(received.body) for received in server.received}
    assert len(distinct_requests) == 2 * (5 + 4 * 40)
    assert "Has the model changed over time?" in workspace.report.read_text()


def test_a_run_with_no_result_fails_with_the_cause(workspace, server, problems, prefect):
    server.agents["mute"] = Agent(fallback_rate=1)
    flags = ["--api-base", server.url, "--dataset", problems(5), "--condition", "baseline"]
    result = cli(workspace, "run", "--model", "openai/mute", "--name", "mute", *flags)
    assert (result.status, "has no result" in result.err, "could not be used" in result.err) == (1, True, True)
    assert cli(workspace, "run", "--model", "openai/a", "--name", "sound", *flags).status == 0
