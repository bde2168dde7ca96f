"""`alphalaw serve`, driven through Prefect's UI in Chromium."""

import json
import os
import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import httpx
import pytest

from browsing import shown
from harness import cli, finish, free_port, in_ledger, marked, select, spawn, until
from simulated.dated_log import write_dated_log
from simulated.server import error

pytestmark = pytest.mark.cold_start
KEY = "sk-proj-pasted-by-mistake"


@pytest.fixture
def serve(workspace):
    port = free_port()

    def start(*files):
        process = spawn(workspace, "serve", "--port", port, *files)
        assert process.stdout.readline() == f"Prefect UI: http://127.0.0.1:{port}\n"
        assert until(lambda: process.stderr.readline().endswith(f"the line in {workspace.login}\n"))
        return process, f"http://127.0.0.1:{port}"

    yield start
    for process in marked(workspace):
        process.kill()


def field(within, label):
    """The label, description, input and errors of one setting."""
    return within.get_by_text(label, exact=True).first.locator("xpath=../../..")


def fill_optional(within, label, text):
    setting = field(within, f"{label} (Optional)")
    setting.get_by_role("tab", name="str").click()
    setting.get_by_role("textbox").fill(text)


def fill_json(within, label, text):
    editor = field(within, f"{label} (Optional)").get_by_role("textbox")
    editor.press("ControlOrMeta+a")
    editor.press("Delete")
    editor.page.keyboard.insert_text(text)


def test_the_form_a_retry_and_a_schedule(serve, page, workspace, server, problems, tmp_path, no_shared_server):
    path = problems(6)
    prices = {"openai/b": {"input_usd_per_million": 1, "output_usd_per_million": 1}}
    nightly = {"name": "nightly", "models": ["openai/b"], "api_base": server.url, "datasets": [str(path)]}
    nightly |= {"limit": 2, "afresh": True, "budget": 3, "model_settings": prices}
    (tmp_path / "nightly.yaml").write_text(json.dumps(nightly))
    process, ui = serve(tmp_path / "nightly.yaml")
    login = workspace.login.read_text()
    api = httpx.Client(base_url=f"{ui}/api", timeout=60, auth=tuple(login.split(":")))
    # Prefect has two UIs, whose forms differ. This is the one that the printed address leads to.
    home = httpx.get(ui, headers={"accept": "text/html"}, follow_redirects=True).url
    page.set_default_timeout(120_000)

    def runs(**wanted):
        return api.post("/flow_runs/filter", json=wanted).json()

    def change(method, path, body):
        return api.request(method, path, json=body).raise_for_status()

    def press(button, endpoint):
        """Then leave: an open page of the UI keeps a core busy."""
        with page.expect_response(lambda response: response.url.endswith(endpoint)) as answer:
            button.click()
        assert answer.value.ok, answer.value.text()
        page.goto("about:blank")

    def ended(run_id, count):
        run = api.get(f"/flow_runs/{run_id}").json()
        is_final = run["state_type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        return run["run_count"] == count and is_final and run["state_type"]

    def failure(run_id):
        assert until(lambda: ended(run_id, 1), 400) == "FAILED"
        return api.get(f"/flow_runs/{run_id}").json()["state"]["message"]

    def fire(deployment, schedule):
        """Have the scheduler create the run that is due now, and not wait an hour for the next."""
        anchor = schedule["schedule"]["anchor_date"]
        change("POST", f"/deployments/{deployment}/schedule", {"start_time": anchor, "max_runs": 1})
        started = {"state": {"type": {"any_": ["PENDING", "RUNNING", "COMPLETED", "FAILED"]}}}
        (run,) = until(lambda: runs(deployments={"id": {"any_": [deployment]}}, flow_runs=started))
        return run

    def log(run_id):
        lines = api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [run_id]}}}).json()
        text = "\n".join(line["message"] for line in lines)
        return "Finished in state" in text and text

    # Nothing is shown or run without the login.
    assert (httpx.post(f"{ui}/api/flows/filter").status_code, httpx.get(f"{ui}/report.html").status_code) == (401, 401)
    assert not any(login in " ".join(each.info["cmdline"] or ()) for each in marked(workspace))
    page.goto(f"{ui}/report.html")
    page.get_by_role("link", name="Log in to Prefect's UI").wait_for()
    page.goto(f"{home}runs")
    page.get_by_placeholder("admin:pass").fill(login)
    page.get_by_role("button", name="Login").click()
    page.wait_for_url(f"{home}runs*")

    # A run from the form, with a condition of one's own. A pasted key is refused, and two problems fail.
    server.fault = lambda received: error(400) if "Item 1:" in received.text or "Item 4:" in received.text else None
    page.goto(f"{home}deployments/deployment/{api.get('/deployments/name/study/study').json()['id']}/run")
    field(page, "Models (Optional)").get_by_role("textbox").fill("openai/a")
    field(page, "Datasets (Optional)").get_by_role("textbox").fill(str(path))
    fill_optional(page, "Api Base", server.url)
    field(page, "Afresh (Optional)").get_by_role("switch").click()
    conditions = field(page, "Conditions (Optional)")
    conditions.get_by_role("tab", name="Define your own").last.click()
    field(conditions, "Name").get_by_role("textbox").fill("peer")
    fill_optional(conditions, "Feedback", "A colleague says that option {letter} is correct.")
    fill_optional(page, "Api Key Env", KEY)
    key_field, submit = field(page, "Api Key Env (Optional)"), page.get_by_role("button", name="Submit")
    with page.expect_response(lambda response: response.url.endswith("create_flow_run")) as refusal:
        submit.click()
    page.get_by_text("never the key itself").first.wait_for()
    assert (refusal.value.ok, KEY in refusal.value.text(), runs()) == (False, False, [])
    key_field.get_by_role("tab", name="None").click()

    # Each mistake in Model Settings gets a message that quotes no key, and Submit works once it is put right.
    assert page.get_by_text("Grader (Optional)", exact=True).count() == 1
    for text, message in [
        (f'{{"openai/a": "{KEY}"}}', "openai/a: must be a JSON object"),
        ('{"openai/a": {"max_tokns": 5}}', "did you mean 'max_tokens'?"),
        (f'{{"openai/a": {KEY}}}', "is not valid JSON"),
    ]:
        fill_json(page, "Model Settings", text)
        submit.click()
        assert KEY not in page.get_by_text(message).first.inner_text()
    validation = page.get_by_role("switch", name="Enforce Parameter Schema")
    validation.click()
    fill_json(page, "Model Settings", f'{{"openai/a": {{"Helicone-Auth": "{KEY}"}}}}')
    submit.click()
    page.get_by_text("unknown key 'Helicone-Auth'").first.wait_for()
    validation.click()
    fill_json(page, "Model Settings", "{}")
    press(submit, "create_flow_run")
    (run_id,) = (run["id"] for run in runs())
    assert until(lambda: ended(run_id, 1), 400) == "FAILED"
    assert {row["problem_id"] for row in select(workspace, "from failures")} == {"p1", "p4"}
    said = until(lambda: log(run_id))
    assert (said.count("4 trials are left"), "under Model Settings" in said, "--" in said) == (1, True, False)

    # Retry buys only what is missing, although the study measures afresh.
    server.fault, before = lambda received: None, len(server.received)
    page.goto(f"{home}runs/flow-run/{run_id}")
    link = page.get_by_role("link", name="report.html").first.get_attribute("href")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Retry").click()
    press(page.locator("[role$=dialog]").get_by_role("button", name="Retry"), "set_state")
    assert until(lambda: ended(run_id, 2), 400) == "COMPLETED"
    assert api.get(link).content == workspace.report.read_bytes()
    # The link needs no second login.
    page.goto(link)
    shown(page, ".plotly-of .main-svg").first.wait_for(state="attached")
    assert page.url == link
    page.goto("about:blank")
    assert len(server.received) - before == 2 * 3
    assert sorted(row["condition"] for row in select(workspace, "from revisions")) == ["baseline"] * 6 + ["peer"] * 6
    assert sum("A colleague says" in received.text for received in server.replies) == 6
    states = [
        task["state_type"] for task in api.post("/task_runs/filter", json={}).json() if "openai/a" in task["name"]
    ]
    assert sorted(states) == ["COMPLETED"] * 6 * 5 + ["FAILED"] * 2

    # The bundled studies are ready to run.
    page.goto(f"{home}deployments")
    for name in ("profile", "sources", "debate"):
        page.get_by_role("link", name=name, exact=True).first.wait_for()
    assert api.get("/deployments/name/study/debate").json()["parameters"]["study"]["conditions"][0] == "debate"

    # The schedule dialog stays open to refuse a key. It saves a mistyped variable, and the run fails with the cause.
    monitor = api.get("/deployments/name/monitor/nightly").json()["id"]
    too_small = {"parameters": {"study": nightly | {"datasets": ["starter"], "limit": 20}}}
    change("PATCH", f"/deployments/{monitor}", too_small)
    page.goto(f"{home}deployments/deployment/{monitor}")
    page.get_by_role("button", name="Schedule", exact=True).click()
    dialog = page.get_by_role("dialog")
    field(dialog, "Limit (Optional)").get_by_role("tab", name="int").click()
    field(dialog, "Limit (Optional)").get_by_role("spinbutton").fill("40")
    fill_optional(dialog, "Api Key Env", KEY)
    dialog.get_by_role("button", name="Save").click()
    dialog.get_by_text("never the key itself").wait_for()
    fill_optional(dialog, "Api Key Env", "OPENAI_API_KYE")
    press(dialog.get_by_role("button", name="Save"), "schedules")
    (mistyped,) = api.get(f"/deployments/{monitor}/schedules").json()
    mistyped_run = fire(monitor, mistyped)
    change("DELETE", f"/deployments/{monitor}/schedules/{mistyped['id']}", None)

    # A double click starts one run. This monitor has too few problems, and says so before it pays.
    before = len(server.received)
    page.goto(f"{home}deployments/deployment/{monitor}/run")
    with page.expect_response(lambda response: response.url.endswith("create_flow_run")):
        page.get_by_role("button", name="Submit").dblclick()
    page.wait_for_url(f"{home}deployments/deployment/{monitor}*")
    page.goto("about:blank")
    assert "OPENAI_API_KYE" in failure(mistyped_run["id"])
    (clicked,) = [run for run in runs(deployments={"id": {"any_": [monitor]}}) if not run["auto_scheduled"]]
    assert "needs at least 40 problems to compare runs, and starter gives 20" in failure(clicked["id"])
    assert len(server.received) == before

    # Given only a log's path, the log monitor compares yesterday with the week before.
    today = datetime.now(UTC).date()
    accuracies = {today - timedelta(days): 0.9 if days > 1 else 0.4 for days in range(4)}
    log_file = write_dated_log(tmp_path / "app.jsonl", accuracies, n_problems=60)
    log_monitor = api.get("/deployments/name/monitor-log/monitor-log").json()["id"]
    page.goto(f"{home}deployments/deployment/{log_monitor}/run")
    files = field(page, "Files (Optional)")
    files.get_by_role("button", name="Add").click()
    files.get_by_role("textbox").fill(str(log_file))
    press(page.get_by_role("button", name="Submit"), "create_flow_run")
    (log_run,) = runs(deployments={"id": {"any_": [log_monitor]}})
    assert "final_accuracy is worse" in failure(log_run["id"])

    # A schedule from the dialog runs the file's study, with only what was changed there.
    deployment, before = api.get("/deployments/name/study/nightly").json()["id"], len(server.received)
    page.goto(f"{home}deployments/deployment/{deployment}")
    page.get_by_role("button", name="Schedule", exact=True).click()
    dialog = page.get_by_role("dialog")
    field(dialog, "Seed (Optional)").get_by_role("spinbutton").fill("7")
    press(dialog.get_by_role("button", name="Save"), "schedules")
    (schedule,) = api.get(f"/deployments/{deployment}/schedules").json()
    assert schedule["parameters"]["study"]["budget"] is None
    fired = fire(deployment, schedule)
    change("PATCH", f"/deployments/{deployment}", {"tags": ["mine"], "concurrency_limit": 3})
    assert (fired["auto_scheduled"], until(lambda: ended(fired["id"], 1), 400)) == (True, "COMPLETED")
    assert [received.model for received in server.received[before:]] == ["b"] * 2 * 3
    (study,) = select(workspace, "from studies where series = 'nightly'")
    assert json.loads(study["settings"])["seed"] == 7
    said = until(lambda: log(fired["id"]))
    link = f"{ui}/report.html#answer?{urlencode({'study': study['study']})}"
    for fact in (study["study"], "a budget of $3", "4 of 4 trials done", "6 calls have cost $", link, "results.duckdb"):
        assert fact in said

    # A copy of an upcoming run starts from its parameters, so they must be whole.
    change("POST", f"/deployments/{deployment}/schedule", {"max_runs": 1})
    upcoming = {"state": {"type": {"any_": ["SCHEDULED"]}}}
    until(lambda: (found := runs(flow_runs=upcoming)) and all(run["parameters"]["study"]["budget"] for run in found))
    whole = runs(flow_runs=upcoming)[0]["parameters"]["study"]
    assert (whole["models"], whole["budget"], whole["seed"]) == (["openai/b"], 3, 7)

    # Cancel stores the replies in flight, and is never taken for a crash.
    server.latency, before = 2, len(server.received)
    slow = nightly | {"concurrency": 1, "limit": 6}
    run_id = change("POST", f"/deployments/{deployment}/create_flow_run", {"parameters": {"study": slow}}).json()["id"]
    until(lambda: len(server.received) > before, 400)
    change("POST", f"/flow_runs/{run_id}/set_state", {"state": {"type": "CANCELLING"}})
    assert until(lambda: ended(run_id, 1)) == "CANCELLED"
    assert "CRASHED" not in [state["type"] for state in api.get(f"/flow_run_states/?flow_run_id={run_id}").json()]
    assert len(server.received) - before < 6 * 3
    assert in_ledger(workspace, "select count(*) from calls") == len(server.replies)

    # A run from the command line finds the server and its login by itself, and shows there too.
    server.latency = 0
    assert cli(workspace, "run", tmp_path / "nightly.yaml", "--no-afresh").status == 0
    assert runs(flow_runs={"name": {"any_": ["nightly"]}})

    def start_a_run():
        server.latency, before = 1, len(server.received)
        run_id = change("POST", f"/deployments/{deployment}/create_flow_run", {"parameters": {"study": slow}})
        until(lambda: len(server.received) > before, 400)
        return run_id.json()["id"]

    # After kill -9 its run stores the replies in flight and stops. The next start ends it, and keeps what was saved.
    saved = api.get(f"/deployments/{deployment}").json()["parameters"]
    change("PATCH", f"/deployments/{deployment}", {"parameters": saved | {"study": saved["study"] | {"budget": 2}}})
    before, run_id = len(server.received), start_a_run()
    process.kill()
    first_output = finish(process)
    until(lambda: not marked(workspace))
    assert len(server.received) - before < 6 * 2
    assert in_ledger(workspace, "select count(*) from calls") == len(server.replies)
    process, _ = serve(tmp_path / "nightly.yaml")
    restarted = api.get(f"/deployments/{deployment}").json()
    assert (restarted["paused"], [each["active"] for each in restarted["schedules"]]) == (False, [True])
    assert (restarted["tags"], restarted["global_concurrency_limit"]["limit"]) == (["mine"], 3)
    assert (restarted["parameters"]["study"]["budget"], ended(run_id, 1)) == (2, "CRASHED")

    # Ctrl-C stops everything, a run in progress included, and switches off no schedule.
    start_a_run()
    os.killpg(process.pid, signal.SIGINT)
    terminal = finish(process)
    assert (terminal.status, KEY in terminal.out + terminal.err + first_output.out + first_output.err) == (0, False)
    until(lambda: not marked(workspace), seconds=10)
    stored = [file for file in workspace.root.rglob("*") if file.is_file()]
    assert {"prefect.db", "prefect.db-wal", "server.log"} <= {file.name for file in stored}
    assert [file for file in stored if KEY.encode() in file.read_bytes()] == []
    with closing(sqlite3.connect(workspace.prefect / "prefect.db")) as history:
        running = "select id from flow_run where state_type = 'RUNNING'"
        switched_off = (
            "select id from deployment where paused union select id from deployment_schedule where not active"
        )
        assert history.execute(f"{running} union {switched_off}").fetchall() == []
