"""`alphalaw serve`, driven through Prefect's UI in Chromium. The tests share one server, but each can run alone."""

import json
import os
import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import httpx
import pytest

from alphalaw.workspace import Workspace
from browsing import chromium_page, shown
from harness import cli, in_ledger, marked, select, until
from prefect_ui import PrefectUI, field, fill_json, fill_optional
from simulated.agent import write_problems
from simulated.dated_log import write_dated_log
from simulated.server import Server, error

pytestmark = [pytest.mark.cold_start, pytest.mark.xdist_group("serve")]
KEY = "sk-proj-pasted-by-mistake"
CALLS_PER_PROBLEM = 2


@pytest.fixture(scope="module")
def provider():
    with Server() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("serve").resolve()


@pytest.fixture(scope="module")
def nightly(provider, folder):
    """The settings of the study that `serve` is given as a file."""
    return {
        "name": "nightly",
        "models": ["openai/b"],
        "model_settings": {"openai/b": {"input_usd_per_million": 1, "output_usd_per_million": 1}},
        "api_base": provider.url,
        "datasets": [str(write_problems(folder / "items.jsonl", 6))],
        "limit": 2,
        "afresh": True,
        "budget": 3,
    }


@pytest.fixture(scope="module")
def shared_ui(nightly, folder):
    study_file = folder / "nightly.yaml"
    study_file.write_text(json.dumps(nightly))
    with chromium_page() as page:
        ui = PrefectUI(Workspace(folder / "workspace"), study_file, page)
        try:
            ui.start()
            ui.log_in()
            yield ui
        finally:
            for process in marked(ui.workspace):
                process.kill()


@pytest.fixture
def ui(shared_ui, provider):
    if shared_ui.process is None:
        shared_ui.start()
    provider.latency = 0
    provider.fault = lambda received: None
    yield shared_ui
    shared_ui.leave()


@pytest.fixture
def small_monitor(ui, nightly):
    """A monitor with 20 problems, which is too few, and with no schedule."""
    name = "monitor/nightly"
    ui.change(name, "PATCH", body={"parameters": {"study": nightly | {"datasets": ["starter"], "limit": 20}}})
    yield name
    for schedule in ui.deployment(name)["schedules"]:
        ui.change(name, "DELETE", f"/schedules/{schedule['id']}")


def start_a_slow_run(ui, provider, nightly):
    """Start a run of six problems, and return its id once its first call is in flight."""
    provider.latency = 2
    n_before = len(provider.received)
    slow_study = nightly | {"concurrency": 1, "limit": 6}
    run = ui.change("study/nightly", "POST", "/create_flow_run", {"parameters": {"study": slow_study}}).json()
    until(lambda: len(provider.received) > n_before, 400)
    return run["id"]


def files_with_the_key(workspace):
    return [file for file in workspace.root.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_nothing_is_shown_or_run_without_the_login(ui):
    assert httpx.post(f"{ui.address}/api/flows/filter").status_code == 401
    assert httpx.get(f"{ui.address}/report.html").status_code == 401
    assert not any(ui.login in " ".join(process.info["cmdline"] or ()) for process in marked(ui.workspace))

    stranger = ui.page.context.browser.new_page()
    stranger.goto(f"{ui.address}/report.html")
    stranger.get_by_role("link", name="Log in to Prefect's UI").wait_for()
    stranger.close()


def test_the_bundled_studies_are_ready_to_run(ui):
    assert ui.deployment("study/debate")["parameters"]["study"]["conditions"][0] == "debate"
    ui.page.goto(f"{ui.home}deployments")
    for name in ("profile", "sources", "debate"):
        ui.page.get_by_role("link", name=name, exact=True).first.wait_for()


def test_the_graders_field_has_its_name(ui):
    ui.open_run_form("study/study")
    ui.page.get_by_text("Api Key Env (Optional)", exact=True).wait_for()
    assert ui.page.get_by_text("Grader (Optional)", exact=True).count() == 1


def test_the_form_refuses_a_pasted_key(ui):
    earlier_runs = ui.runs("study/study")
    submit = ui.open_run_form("study/study")
    fill_optional(ui.page, "Api Key Env", KEY)
    response = ui.click(submit, "create_flow_run")

    ui.page.get_by_text("never the key itself").first.wait_for()
    assert not response.ok
    assert KEY not in response.text()
    assert len(ui.runs("study/study")) == len(earlier_runs)


def test_a_mistake_in_model_settings_gets_a_message_that_quotes_no_key(ui):
    submit = ui.open_run_form("study/study")
    for text, message in [
        (f'{{"openai/a": "{KEY}"}}', "openai/a: must be a JSON object"),
        ('{"openai/a": {"max_tokns": 5}}', "did you mean 'max_tokens'?"),
        (f'{{"openai/a": {KEY}}}', "is not valid JSON"),
    ]:
        fill_json(ui.page, "Model Settings", text)
        submit.click()
        assert KEY not in ui.page.get_by_text(message).first.inner_text()


def test_a_headers_key_is_not_stored_with_schema_enforcement_off(ui):
    submit = ui.open_run_form("study/study")
    ui.page.get_by_role("switch", name="Enforce Parameter Schema").click()
    fill_json(ui.page, "Model Settings", f'{{"openai/a": {{"Helicone-Auth": "{KEY}"}}}}')
    response = ui.click(submit, "create_flow_run")

    assert not response.ok
    ui.page.get_by_text("unknown key 'Helicone-Auth'").first.wait_for()
    assert files_with_the_key(ui.workspace) == []


def test_a_run_from_the_form_fails_in_part_and_retry_calls_only_for_what_is_missing(ui, provider, nightly):
    page = ui.page
    provider.fault = lambda received: error(400) if "Item 1:" in received.text or "Item 4:" in received.text else None
    submit = ui.open_run_form("study/study")
    field(page, "Models (Optional)").get_by_role("textbox").fill("openai/a")
    field(page, "Datasets (Optional)").get_by_role("textbox").fill(nightly["datasets"][0])
    fill_optional(page, "Api Base", provider.url)
    field(page, "Afresh (Optional)").get_by_role("switch").click()
    conditions = field(page, "Conditions (Optional)")
    conditions.get_by_role("tab", name="Define your own").last.click()
    field(conditions, "Name").get_by_role("textbox").fill("peer")
    fill_optional(conditions, "Feedback", "A colleague says that option {letter} is correct.")
    # Submit works again once a mistake has been put right.
    fill_json(page, "Model Settings", '{"openai/a": {"max_tokns": 5}}')
    submit.click()
    page.get_by_text("did you mean 'max_tokens'?").first.wait_for()
    fill_json(page, "Model Settings", "{}")
    run_id = ui.submit(submit, "create_flow_run")["id"]

    assert ui.final_state(run_id)["type"] == "FAILED"
    assert {row["problem_id"] for row in select(ui.workspace, "from failures")} == {"p1", "p4"}
    log = ui.log(run_id)
    assert log.count("4 trials are left") == 1
    assert "under Model Settings" in log
    assert "--" not in log

    provider.fault = lambda received: None
    n_before = len(provider.received)
    page.goto(f"{ui.home}runs/flow-run/{run_id}")
    report_link = page.get_by_role("link", name="report.html").first.get_attribute("href")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Retry").click()
    ui.submit(page.locator("[role$=dialog]").get_by_role("button", name="Retry"), "set_state")

    assert ui.final_state(run_id, attempt=2)["type"] == "COMPLETED"
    # Each of the two problems needs a prior, and a posterior in each condition.
    assert len(provider.received) - n_before == 2 * 3
    assert sum("A colleague says" in received.text for received in provider.replies) == 6
    revisions = select(ui.workspace, "from revisions where model = 'openai/a'")
    assert sorted(row["condition"] for row in revisions) == ["baseline"] * 6 + ["peer"] * 6
    tasks = ui.api.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [run_id]}}}).json()
    states = [task["state_type"] for task in tasks if "openai/a" in task["name"]]
    assert sorted(states) == ["COMPLETED"] * 6 * 2 + ["FAILED"] * 2
    assert ui.api.get(report_link).content == ui.workspace.report.read_bytes()
    page.goto(report_link)
    shown(page, ".plotly-of .main-svg").first.wait_for(state="attached")


def test_the_link_to_the_report_needs_no_second_login(ui, no_shared_server):
    """The run is started from the command line, which finds the server and its login by itself."""
    assert cli(ui.workspace, "run", ui.study_file, "--no-afresh").status == 0
    (run,) = ui.api.post("/flow_runs/filter", json={"flow_runs": {"name": {"any_": ["nightly"]}}}).json()
    ui.page.goto(f"{ui.home}runs/flow-run/{run['id']}")
    link = ui.page.get_by_role("link", name="report.html").first.get_attribute("href")

    ui.page.goto(link)
    shown(ui.page, "h1, h2").first.wait_for()
    assert ui.page.url == link


def test_the_schedule_dialog_stays_open_to_refuse_a_key(ui, small_monitor):
    dialog = ui.open_schedule_dialog(small_monitor)
    fill_optional(dialog, "Api Key Env", KEY)
    dialog.get_by_role("button", name="Save").click()

    dialog.get_by_text("never the key itself").wait_for()
    assert ui.deployment(small_monitor)["schedules"] == []


def test_a_schedule_with_a_mistyped_variable_is_saved_and_its_run_fails_with_the_cause(ui, small_monitor):
    dialog = ui.open_schedule_dialog(small_monitor)
    field(dialog, "Limit (Optional)").get_by_role("tab", name="int").click()
    field(dialog, "Limit (Optional)").get_by_role("spinbutton").fill("40")
    fill_optional(dialog, "Api Key Env", "OPENAI_API_KYE")
    ui.submit(dialog.get_by_role("button", name="Save"), "schedules")

    (schedule,) = ui.deployment(small_monitor)["schedules"]
    assert "OPENAI_API_KYE" in ui.failure_message(ui.fire(small_monitor, schedule))


def test_a_double_click_starts_one_run(ui, small_monitor):
    """Both requests are held back until the second is sent, as on a slow connection."""
    earlier_runs = ui.runs(small_monitor)
    submit = ui.open_run_form(small_monitor)
    held_requests = []
    with ui.page.route("**/create_flow_run", lambda route: held_requests.append(route)):
        for _ in range(2):
            with ui.page.expect_request("**/create_flow_run"):
                submit.click()
        # Playwright runs the route's handler only while it is waiting.
        until(lambda: ui.page.wait_for_timeout(50) or len(held_requests) == 2, 20)
        for route in held_requests:
            route.continue_()
        responses = [route.request.response() for route in held_requests]

    assert all(response.ok for response in responses)
    assert len(ui.runs(small_monitor)) == len(earlier_runs) + 1


def test_a_monitor_with_too_few_problems_is_refused_before_it_pays(ui, small_monitor, provider):
    n_before = len(provider.received)
    run = ui.submit(ui.open_run_form(small_monitor), "create_flow_run")
    message = ui.failure_message(run["id"])

    assert len(provider.received) == n_before
    assert "at least 40 problems" in message


def test_given_only_a_path_the_log_monitor_compares_yesterday_with_the_week_before(ui, tmp_path):
    today = datetime.now(UTC).date()
    accuracies = {today - timedelta(days): 0.9 if days > 1 else 0.4 for days in range(4)}
    log_file = write_dated_log(tmp_path / "app.jsonl", accuracies, n_problems=60)
    submit = ui.open_run_form("monitor-log/monitor-log")
    files = field(ui.page, "Files (Optional)")
    files.get_by_role("button", name="Add").click()
    files.get_by_role("textbox").fill(str(log_file))
    run = ui.submit(submit, "create_flow_run")

    message = ui.failure_message(run["id"])
    assert "final_accuracy" in message
    assert "worse" in message


def test_a_schedule_runs_the_files_study_with_only_what_the_dialog_changed(ui, provider):
    name = "study/nightly"
    n_before = len(provider.received)
    dialog = ui.open_schedule_dialog(name)
    field(dialog, "Seed (Optional)").get_by_role("spinbutton").fill("7")
    ui.submit(dialog.get_by_role("button", name="Save"), "schedules")
    (schedule,) = ui.deployment(name)["schedules"]
    assert schedule["parameters"]["study"]["budget"] is None

    run_id = ui.fire(name, schedule)
    assert ui.final_state(run_id)["type"] == "COMPLETED"
    assert [received.model for received in provider.received[n_before:]] == ["b"] * 2 * 3
    (study,) = select(ui.workspace, "from studies where series = 'nightly'")
    assert json.loads(study["settings"])["seed"] == 7
    log = ui.log(run_id)
    link = f"{ui.address}/report.html#answer?{urlencode({'study': study['study']})}"
    for fact in (study["study"], "a budget of $3", "4 of 4 trials done", "6 calls have cost $", link, "results.duckdb"):
        assert fact in log

    # A copy of an upcoming run starts from its parameters, so they must be whole.
    ui.change(name, "POST", "/schedule", {"max_runs": 1})

    def upcoming_study():
        studies = [run["parameters"]["study"] for run in ui.runs(name, ["SCHEDULED"])]
        return studies and all(study["budget"] for study in studies) and studies[0]

    upcoming = until(upcoming_study)
    assert (upcoming["models"], upcoming["budget"], upcoming["seed"]) == (["openai/b"], 3, 7)


def test_cancel_stores_the_replies_in_flight_and_is_not_taken_for_a_crash(ui, provider, nightly):
    n_before = len(provider.received)
    run_id = start_a_slow_run(ui, provider, nightly)
    ui.api.post(f"/flow_runs/{run_id}/set_state", json={"state": {"type": "CANCELLING"}}).raise_for_status()

    assert ui.final_state(run_id)["type"] == "CANCELLED"
    history = ui.api.get(f"/flow_run_states/?flow_run_id={run_id}").json()
    assert "CRASHED" not in [state["type"] for state in history]
    assert len(provider.received) - n_before < 6 * CALLS_PER_PROBLEM
    assert in_ledger(ui.workspace, "select count(*) from calls") == len(provider.replies)


def test_after_a_kill_the_replies_in_flight_and_what_was_saved_in_the_ui_are_kept(ui, provider, nightly):
    name = "study/nightly"
    saved = ui.deployment(name)["parameters"]
    saved["study"]["budget"] = 2
    ui.change(name, "PATCH", body={"parameters": saved, "tags": ["mine"], "concurrency_limit": 3})
    ui.change(name, "POST", "/schedules", [{"schedule": {"cron": "0 0 29 2 *"}, "active": True}])
    n_before = len(provider.received)
    run_id = start_a_slow_run(ui, provider, nightly)

    ui.process.kill()
    ui.wait_for_exit()
    assert len(provider.received) - n_before < 6 * CALLS_PER_PROBLEM
    assert in_ledger(ui.workspace, "select count(*) from calls") == len(provider.replies)

    ui.start()
    deployment = ui.deployment(name)
    assert not deployment["paused"]
    assert {schedule["active"] for schedule in deployment["schedules"]} == {True}
    assert deployment["tags"] == ["mine"]
    assert deployment["global_concurrency_limit"]["limit"] == 3
    assert deployment["parameters"]["study"]["budget"] == 2
    assert ui.final_state(run_id)["type"] == "CRASHED"


def test_ctrl_c_stops_a_run_in_progress_and_switches_off_no_schedule(ui, provider, nightly):
    ui.change("study/nightly", "POST", "/schedules", [{"schedule": {"cron": "0 1 29 2 *"}, "active": True}])
    start_a_slow_run(ui, provider, nightly)
    os.killpg(ui.process.pid, signal.SIGINT)

    assert ui.wait_for_exit() == 0
    with closing(sqlite3.connect(f"file:{ui.workspace.prefect / 'prefect.db'}?mode=ro", uri=True)) as history:
        assert history.execute("select id from flow_run where state_type = 'RUNNING'").fetchall() == []
        assert history.execute("select id from deployment where paused").fetchall() == []
        assert history.execute("select id from deployment_schedule where not active").fetchall() == []
    # The key that the tests above pasted has reached no terminal, database or log.
    assert KEY not in ui.output
    assert (ui.workspace.prefect / "server.log").exists()
    assert files_with_the_key(ui.workspace) == []
