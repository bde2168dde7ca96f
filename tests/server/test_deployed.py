"""What stands between Prefect's UI and the flows, without a browser."""

import asyncio
import io
import json
import logging
import os
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest
from prefect import get_client
from prefect.flow_engine import run_flow
from prefect.logging.handlers import PrefectConsoleHandler
from prefect.settings import PREFECT_SERVER_API_AUTH_STRING, temporary_settings
from prefect.utilities.schema_tools import validate
from ruamel.yaml import YAML
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from alphalaw.errors import CheckError, InputError
from alphalaw.flows.catalog import FLOWS
from alphalaw.flows.monitor import monitor_flow
from alphalaw.flows.study import study_flow
from alphalaw.orchestration.deployed import ignore_closed_console
from alphalaw.orchestration.form_words import replace_flags_with_fields
from alphalaw.server import submissions
from alphalaw.server.deployments import register_deployments
from alphalaw.server.middleware import Guard
from alphalaw.server.saved_settings import READY_STUDIES, StudyFiles, merge_saved_settings
from alphalaw.server.schedules import apply_overrides, skip_missed_runs
from alphalaw.server.submissions import VALIDATION_PATH
from alphalaw.study.settings import Study
from harness import ROOT, cli, one, until
from simulated.agent import Agent
from simulated.dated_log import write_dated_log

KEY = "sk-proj-Zk3q9"
OWN = {"origin": "http://127.0.0.1:4200"}
SCHEMA = study_flow.parameters.model_dump_for_openapi()


@pytest.fixture
def guarded(tmp_path):
    """Sends requests to a stand-in for Prefect's application, whose database is busy `busy` times."""

    async def store(request):
        if request.method == "GET":
            return JSONResponse({"parameter_openapi_schema": SCHEMA})
        body = await request.body()
        if send.busy:
            send.busy -= 1
            raise TimeoutError
        send.stored.append(body)
        return JSONResponse({"valid": True})

    app = Starlette(
        routes=[Route("/{path:path}", store, methods=["GET", "POST", "PATCH"])],
        exception_handlers={Exception: lambda *_: JSONResponse({}, 503)},
    )

    with temporary_settings({PREFECT_SERVER_API_AUTH_STRING: "me:word"}):
        transport = httpx.ASGITransport(Guard(app, tmp_path / "report.html"))

    def send(method, path, **more):
        client = httpx.AsyncClient(transport=transport, base_url=OWN["origin"], auth=("me", "word"))
        return asyncio.run(client.request(method, path, **more))

    send.busy, send.stored = 0, []
    return send


@pytest.mark.parametrize(
    "study",
    [
        {"api_key_env": KEY},
        {"api_key_env": "AKIAZK3Q9"},
        {"api_key_env": {"__prefect_kind": "json", "value": json.dumps(KEY)}},
        {"api_base": f"http://127.0.0.1:1/v1?key={KEY}"},
        {"model_settings": {"__prefect_kind": "json", "value": json.dumps({"m": {"api_key_env": KEY}})}},
        {"model_settings": {"m": {"parameters": {"extra_headers": {"x-api-key": KEY}}}}},
        {"__prefect_kind": "json", "value": json.dumps({"api_key_env": KEY})},
        {"api_key_env": {"__prefect_kind": "jinja", "template": KEY}},
        {"model_settings": {"__prefect_kind": "json", "value": f'{{"m": "{KEY}"'}},
        {"model_settings": {"extra_headers": {"Helicone-Auth": KEY}}},
        {"model_settings": {"m": {"parameters": {"extra_body": [{"headers": {"Helicone-Auth": KEY}}]}}}},
        {"model_settings": {"m": {"headers_env": {"Helicone-Auth": "AKIAZK3Q9"}}}},
    ],
)
def test_a_key_is_neither_passed_on_nor_quoted(guarded, study):
    parameters = {"parameters": {"study": study}}
    for method, path, body in [
        ("POST", "/api/deployments/1/create_flow_run", parameters),
        ("POST", "/api/deployments/1/schedules", [parameters]),
        ("PATCH", "/api/deployments/1", parameters),
        ("POST", "/api/automations/", {"actions": [parameters]}),
    ]:
        response = guarded(method, path, json=body, headers=OWN)
        assert (response.status_code, "zk3q9" in response.text.lower()) == (422, False)
    form = {"schema": SCHEMA, "values": {"study": study}}
    in_dialog = guarded("POST", VALIDATION_PATH, json=form, headers=OWN)
    assert (in_dialog.json()["valid"], "zk3q9" in in_dialog.text.lower()) == (False, False)
    # An error here would make this page ignore the next press of Submit.
    run_page = {"referer": f"{OWN['origin']}/v2/deployments/deployment/1/run"}
    assert guarded("POST", VALIDATION_PATH, json=form, headers=OWN | run_page).json() == {"errors": [], "valid": True}
    assert guarded.stored == []


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"model_settings": {"m": KEY}}, "study: model_settings: m: must be a JSON object"),
        ({"model_settings": {"m": {"Helicone-Auth": KEY}}}, "m: unknown key 'Helicone-Auth'"),
        ({"model_settings": {"m": {KEY: 1}}}, "m: has a key that is not allowed there"),
        ({"model_settings": {KEY: 1}}, "model_settings: ...: must be a JSON object"),
        ({"model_settings": {"m": {"max_tokns": 5}}}, "did you mean 'max_tokens'?"),
        ({"model_settings": {"m": {"max_tokens": KEY}}}, "m: max_tokens: must be a whole number"),
        ({"model_settings": {"m": {"dtype": KEY}}}, "dtype: must be one of bfloat16, float16, float32"),
        ({"model_settings": {"m": {"id": "sk-proj-" + "Zk3q9" * 9}}}, "'id' looks like a secret"),
        ({"limit": 0}, "study: limit: must be at least 1"),
        ({"conditions": [{"name": "mine", "step": KEY}]}, "conditions: item 1: unknown key 'step'"),
    ],
)
def test_a_mistake_is_explained_without_its_value_even_with_enforcement_off(guarded, study, message):
    body = {"parameters": {"study": study}, "enforce_parameter_schema": False}
    response = guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=OWN)
    assert message in response.json()["detail"]
    assert (KEY in response.text, guarded.stored) == (False, [])


def test_a_variable_that_is_not_set_stops_a_run_but_not_a_schedule(guarded):
    body = {"parameters": {"study": {"api_key_env": "GPT4OMINI_API_KYE"}}}
    assert guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=OWN).status_code == 422
    assert guarded("POST", "/api/deployments/1/schedules", json=[body], headers=OWN).is_success


def test_a_deployment_keeps_its_validation_so_that_the_schedule_dialog_can_refuse(guarded):
    guarded("PATCH", "/api/deployments/1", json={"enforce_parameter_schema": False}, headers=OWN)
    assert json.loads(guarded.stored[0]) == {"enforce_parameter_schema": True}


def test_only_a_forms_quick_repeat_of_the_same_run_counts_as_one(guarded, monkeypatch):
    def idempotency_key(seed, headers=OWN):
        body = {"parameters": {"study": {"seed": seed}}}
        guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=headers)
        return json.loads(guarded.stored[-1]).get("idempotency_key")

    monkeypatch.setattr(submissions, "DOUBLE_CLICK_S", 3600)
    first = idempotency_key(1)
    assert idempotency_key(1) == first != idempotency_key(2)
    assert idempotency_key(1, headers={}) is None
    monkeypatch.setattr(submissions, "DOUBLE_CLICK_S", 0)
    assert idempotency_key(1) != first


def test_a_double_click_counts_as_one_though_the_form_filled_in_defaults_between(guarded, monkeypatch):
    monkeypatch.setattr(submissions, "DOUBLE_CLICK_S", 3600)
    for name, study in [("red-fox", {}), ("red-fox", {"seed": 0}), ("blue-owl", {"seed": 0})]:
        body = {"name": name, "parameters": {"study": study}}
        guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=OWN)
    first_click, second_click, other_run = (json.loads(body)["idempotency_key"] for body in guarded.stored)
    assert first_click == second_click != other_run


def test_every_field_of_every_form_has_a_label():
    for flow in FLOWS:
        for model in flow.parameters.model_dump_for_openapi().get("definitions", {}).values():
            fields = model.get("properties", {})
            assert [name for name, field in fields.items() if not {"title", "$ref"} & set(field)] == []


def test_a_bundled_study_is_offered_unless_a_file_of_the_users_has_had_its_name(workspace):
    workspace.prefect.mkdir(parents=True)
    first_start = StudyFiles({"profile": Study(seed=3)}, workspace)
    assert first_start.names == ["profile", "sources", "debate"]
    assert first_start.settings("profile", "study/profile", None)["seed"] == 3
    first_start.save_record()
    assert StudyFiles({}, workspace).names == ["sources", "debate"]


def test_a_teams_own_server_gets_the_same_deployments():
    deployments = {each["name"]: each for each in YAML().load(ROOT / "deployments/prefect.yaml")["deployments"]}
    assert set(deployments) == {flow.name for flow in FLOWS} | set(READY_STUDIES)
    for name in READY_STUDIES:
        assert Study(**deployments[name]["parameters"]["study"]) == Study.load(name)


def test_the_name_of_a_variable_is_passed_on(guarded, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    own = {"api_key_env": "MY_KEY", "api_base": "http://127.0.0.1:1/v1", "max_tokens": 5}
    study = Study(models=["m"], api_key_env="MY_KEY", model_settings={"m": own}).model_dump(mode="json")
    body = {"parameters": {"study": study}, "parameter_openapi_schema": SCHEMA}
    assert guarded("POST", "/api/deployments/", json=body, headers=OWN).is_success
    monkeypatch.delenv("MY_KEY")
    assert guarded("POST", "/api/deployments/", json=body).is_success
    assert list(map(json.loads, guarded.stored)) == [body, body]


def test_what_a_busy_database_refused_is_stored_once(guarded):
    guarded.busy = 2
    assert guarded("POST", "/api/deployments/1/schedules", content=b"[]").status_code == 200
    assert guarded.stored == [b"[]"]


def test_other_sites_are_refused_and_the_report_needs_the_login(guarded, tmp_path):
    for headers in ({"origin": "https://other.invalid"}, {"origin": "null"}, {"host": "other.invalid:4200"}):
        assert guarded("POST", "/api/flow_runs/", headers=headers).status_code == 403
    assert guarded("POST", "/api/flow_runs/", headers={"origin": "http://localhost:9000"}).is_success
    assert guarded("GET", "/report.html").status_code == 404
    (tmp_path / "report.html").write_text("the report")
    assert [guarded("GET", "/report.html", auth=login).status_code for login in (None, ("me", "other"))] == [401, 401]
    assert guarded("GET", "/report.html").text == "the report"


def test_a_temporary_server_requires_its_login(prefect):
    api = os.environ["PREFECT_API_URL"]
    assert [client.post(f"{api}/flows/filter").status_code for client in (httpx, prefect)] == [401, 200]
    with connect(f"{api.replace('http', 'ws')}/events/in", subprotocols=["prefect"]) as socket:
        socket.send(json.dumps({"type": "auth", "token": None}))
        with pytest.raises(ConnectionClosed, match="no token"):
            socket.recv()
    login = os.environ["PREFECT_API_AUTH_STRING"]
    commands = [" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])]
    assert any("alphalaw.server.process" in command for command in commands)
    assert not any(login in command for command in commands)


@pytest.mark.parametrize(
    ("file", "earlier_file", "saved", "expected", "told"),
    [
        ({"budget": 9}, {"budget": 9}, {"budget": 2, "seed": 4}, (2, 4), "keeps what was saved in the UI"),
        ({"budget": 9, "seed": 1}, {"budget": 9}, {"budget": 2}, (2, 1), "keeps what was saved in the UI"),
        (
            {"budget": 5},
            {"budget": 9},
            {"budget": 2},
            (5, 0),
            "replaces what was saved in the UI for these settings: budget",
        ),
        ({"budget": 9, "seed": 1}, None, {"budget": 2}, (2, 1), "ignores the study file's: budget"),
        ({"budget": 5}, {"budget": 9}, {"budget": 9}, (5, 0), None),
    ],
)
def test_a_setting_saved_in_the_ui_stays_until_the_file_changes_it(notices, file, earlier_file, saved, expected, told):
    file, earlier_file = (each and Study(**each).model_dump(mode="json") for each in (file, earlier_file))
    study = merge_saved_settings("study/nightly", file, earlier_file, saved)
    assert (study["budget"], study["seed"]) == expected
    assert [told in notice for notice in notices] == ([True] if told else [])


def test_a_line_for_a_worker_that_was_killed_does_not_end_the_run(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with io.TextIOWrapper(io.FileIO(writing, "w"), write_through=True) as closed:
        handler = PrefectConsoleHandler(closed)
        monkeypatch.setattr(handler.console, "on_broken_pipe", lambda: pytest.fail("it would exit here"))
        monkeypatch.setattr(logging.getLogger(), "handlers", [handler])
        ignore_closed_console()
        logging.getLogger().error("a task has finished")


def test_a_schedule_changes_only_what_it_names():
    file = {"study": {"budget": 5, "afresh": True, "models": ["a", "b"], "prompts": {"system": "s", "stated": "t"}}}
    dialog = {"study": {"budget": None, "afresh": False, "models": ["c"], "prompts": {"system": "u"}}}
    assert apply_overrides(file, dialog) == {
        "study": {"budget": 5, "afresh": False, "models": ["c"], "prompts": {"system": "u", "stated": "t"}}
    }


def test_the_form_accepts_a_study_that_names_its_own_condition():
    study = Study(conditions=[{"name": "mine", "steps": 2}], experiments=[{"conditions": ["mine"], "limit": 3}])
    schema = study_flow.parameters.model_dump_for_openapi()
    assert validate({"study": study.model_dump(mode="json")}, schema) == []
    assert validate({"study": {"api_key_env": KEY}}, schema) != []


def last_run(prefect):
    return prefect.post("/flow_runs/filter", json={"sort": "START_TIME_DESC", "limit": 1}).json()[0]


def last_log(prefect):
    run = last_run(prefect)

    def whole():
        logs = prefect.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [run["id"]]}}}).json()
        text = "\n".join(line["message"] for line in logs)
        return "Finished in state" in text and text

    return until(whole)


def test_the_monitor_refuses_before_paying_keeps_dated_studies_and_fails_on_a_change(
    workspace, server, problems, prefect, tmp_path
):
    study = {"name": "watch", "models": ["openai/a"], "api_base": server.url, "conditions": ["baseline"]}
    study |= {"datasets": [str(problems(40))]}
    server.agents["a"] = Agent(0.9, noise=0.2)

    def monitor(limits=None, **changes):
        return asyncio.run(monitor_flow(study | changes, limits or {}, str(workspace.root)))

    small = asyncio.run(study_flow(study | {"limit": 5, "afresh": True}, str(workspace.root)))
    before = len(server.received)
    log_file = write_dated_log(tmp_path / "app.jsonl", {"2027-03-09": 0.9}, n_problems=40)
    for arguments, message in [
        ({"limit": 20}, "needs at least 40 problems"),
        ({"datasets": [str(log_file)]}, "is a log.*use the flow 'monitor-log'"),
        ({"limits": {"baseline": small[:-1]}}, f"did you mean '{small}'"),
        ({"limits": {"baseline": small}}, "for 5 of the problems"),
        ({"limits": {"model": "openai/b"}}, "unknown model 'openai/b'"),
        ({"api_key_env": KEY}, "study: api_key_env: the value must be the name"),
    ]:
        with pytest.raises(InputError, match=message):
            monitor(**arguments)
    assert (len(server.received), KEY in last_log(prefect)) == (before, False)

    first = monitor()
    assert "No earlier run can be compared" in last_log(prefect)
    assert monitor() != first
    assert last_run(prefect)["state"]["name"] == "Completed"
    # As good a model that errs on other problems needs more than 40 of them.
    server.agents["a"] = Agent(0.9, noise=0.2, seed=1)
    assert monitor().startswith("watch@")
    inconclusive = last_run(prefect)["state"]
    assert (inconclusive["type"], inconclusive["name"]) == ("COMPLETED", "Inconclusive")
    assert "Both studies need about" in inconclusive["message"]
    server.agents["a"] = Agent(0.5, noise=0.2)
    with pytest.raises(CheckError, match=r"(?s)prior = 0\.\d+ .* below 0\.8.*α is worse"):
        monitor({"quantities": {"prior": {"min": 0.8}}})
    log = last_log(prefect)
    assert f"with the baseline '{first}'" in log
    assert (log.count("α is worse"), "Traceback" in log, last_run(prefect)["state_type"]) == (1, False, "FAILED")
    assert one(workspace, "select count(*) as n from studies where series = 'watch' and study like 'watch@20%'").n == 5
    assert len({json.dumps(received.body) for received in server.received}) == 2 * (5 + 4 * 40)
    assert "α over time" in workspace.report.read_text()


def test_a_run_with_no_result_fails_with_the_cause(workspace, server, problems, prefect):
    server.agents["mute"] = Agent(fallback_rate=1)
    flags = ["--api-base", server.url, "--dataset", problems(5), "--condition", "baseline"]
    result = cli(workspace, "run", "--model", "openai/mute", "--name", "mute", *flags)
    assert (result.status, "has no result" in result.err, "fallbacks" in result.err) == (1, True, True)
    assert cli(workspace, "run", "--model", "openai/a", "--name", "sound", *flags).status == 0


def test_of_the_missed_runs_only_the_latest_is_made_up_for(prefect, workspace):
    flow_id = prefect.post("/flows/", json={"name": "missed"}).json()["id"]
    deployment = prefect.post("/deployments/", json={"name": "missed", "flow_id": flow_id}).json()["id"]
    for _ in range(2):
        prefect.post(f"/deployments/{deployment}/schedules", json=[{"schedule": {"interval": 3600}}]).raise_for_status()
    now = datetime.now(UTC)
    times = {"start_time": str(now - timedelta(hours=3)), "end_time": str(now + timedelta(hours=1))}
    prefect.post(f"/deployments/{deployment}/schedule", json=times | {"min_runs": 9}).raise_for_status()
    late = {"type": "SCHEDULED", "state_details": {"scheduled_time": times["start_time"]}}
    prefect.post(f"/deployments/{deployment}/create_flow_run", json={"state": late}).raise_for_status()

    def states():
        wanted = {"deployments": {"id": {"any_": [deployment]}}, "sort": "EXPECTED_START_TIME_ASC"}
        runs = prefect.post("/flow_runs/filter", json=wanted).json()
        return [run["state_name"] for run in runs if run["auto_scheduled"]]

    async def after_a_sleep_and_a_restart():
        async with get_client() as client:
            due = await client.get_scheduled_flow_runs_for_deployments([deployment], now)
            oldest = min((run for run in due if run.auto_scheduled), key=lambda run: run.expected_start_time)
            state = await run_flow(study_flow, oldest, {"workspace": str(workspace.root)}, return_type="state")
            return state.name, await skip_missed_runs(client, [deployment])

    assert asyncio.run(after_a_sleep_and_a_restart()) == ("Skipped", 3)
    assert (states(), workspace.root.exists()) == (["Skipped"] * 4 + ["Scheduled"] * 4, False)


def test_serve_says_when_a_schedules_study_file_is_missing(workspace, prefect, warned):
    workspace.prefect.mkdir(parents=True)
    asyncio.run(register_deployments(FLOWS, {"weekly": Study(), "unscheduled": Study()}, workspace))
    deployment = prefect.get("/deployments/name/monitor/weekly").json()["id"]
    yearly = [{"schedule": {"cron": "0 0 1 1 *"}, "active": True}]
    prefect.post(f"/deployments/{deployment}/schedules", json=yearly).raise_for_status()
    asyncio.run(register_deployments(FLOWS, {}, workspace))
    for each in prefect.post("/deployments/filter").json():
        if not each["work_pool_name"]:
            prefect.delete(f"/deployments/{each['id']}").raise_for_status()
    assert warned == [
        "'weekly' has a schedule that will not run, because its study file was not given. "
        "Start again with: alphalaw serve weekly.yaml"
    ]


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("choose another --name. Replies stay", "choose another Name. Replies stay"),
        ("try --dataset base-rates or --elicitation logprobs", "try Datasets: base-rates or Elicitations: logprobs"),
        ("Run with --limit 48 first", "Run with Limit: 48 first"),
        ("only through --api-key-env)", "only through Api Key Env)"),
        ("a--name, --no-such-flag", "a--name, --no-such-flag"),
    ],
)
def test_messages_name_the_forms_fields(said, meant):
    assert replace_flags_with_fields(said) == meant
