"""No API key is stored or shown anywhere in the product, and taking keys out changes no call and no answer."""

import json
import zipfile

import pytest

import alphalaw
from alphalaw import InputError, Study, Verdict
from alphalaw.api.importing import store_log
from alphalaw.report.page.writer import write_report
from alphalaw.store.ledger.database import Database
from alphalaw.study.secrets import describe_secret
from harness import analyse, cli, in_ledger, measure, select, select_each
from simulated.server import changed, error

RANDOM = "q7Zt4Lw9Xc2Vb8Nm5Kd3Hs6Jf1Gp0RyUeAiO"
OTHER_RANDOM = RANDOM[::-1]
IN_ENVIRONMENT = "pa55-of-my-service"
FORMATTED = f"ghp_{RANDOM}"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", IN_ENVIRONMENT)


@pytest.fixture
def study(server, problems):
    return {"name": "s", "models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(3))]}


def files_with(folder, *secrets):
    """Return the names of the files under a folder that hold any of these secrets."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if any(secret.encode() in path.read_bytes() for secret in secrets)]


def published_text(workspace):
    """Return every table as text. DuckDB compresses text, so searching its file would prove nothing."""
    tables = [row["name"] for row in select(workspace, "show tables")]
    return str(select_each(workspace, {table: f"from {table}" for table in tables}))


def bundled_text(workspace, study="s"):
    path = alphalaw.bundle(study, workspace.root.parent / "sent.zip", workspace.root).path
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def leaky_check(case):
    """A verifier that puts secrets in its error on one problem, and in its text on the others."""
    if case.problem.id == "p0":
        raise RuntimeError(f"{FORMATTED} {'x' * 235} {IN_ENVIRONMENT}")
    return Verdict(passes=False, text=f"Called with {IN_ENVIRONMENT} and {FORMATTED}")


LEAKY = [{"name": "mine", "verifier": leaky_check}]


def test_a_verifiers_error_and_text_reach_no_file_and_no_model(workspace, server, study):
    assert measure(workspace, **study, conditions=LEAKY).left == 1
    analyse(workspace, only=[])
    sent = "".join(received.text for received in server.received)
    shown = cli(workspace, "status").out + published_text(workspace) + bundled_text(workspace)
    assert "Called with [key] and [key-" in sent
    # The error is cut short in the middle of where the key was.
    secrets = [IN_ENVIRONMENT[:8], RANDOM]
    assert [secret for secret in secrets if secret in sent + shown] == files_with(workspace.root, *secrets) == []

    n_sent = len(server.received)
    measure(workspace, **study | {"name": "again"}, conditions=LEAKY)
    assert len(server.received) == n_sent


def test_a_verifiers_error_reaches_neither_prefect_nor_the_terminal(workspace, study, prefect, notices):
    with pytest.raises(alphalaw.UnfinishedError) as unfinished:
        alphalaw.run(Study(**study | {"name": "leaky"}, conditions=LEAKY, limit=3), workspace=workspace.root)
    (run,) = prefect.post("/flow_runs/filter", json={"flow_runs": {"name": {"any_": ["leaky"]}}}).json()
    tasks = prefect.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [run["id"]]}}}).json()
    for text in (str(unfinished.value), str(run), str(tasks)):
        assert "raised RuntimeError('[key-" in text.replace("\\", "")
        assert RANDOM not in text + str(notices)


def test_keys_that_an_earlier_version_stored_stay_out_of_tables_and_bundles(workspace, server, study, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    monkeypatch.setattr("alphalaw.redaction.KEY_FORMATS", [])
    measure(workspace, **study, conditions=LEAKY)
    assert FORMATTED in in_ledger(workspace, "select record from verdicts")
    monkeypatch.undo()
    monkeypatch.setenv("HF_TOKEN", IN_ENVIRONMENT)

    analyse(workspace, only=[])
    shown = cli(workspace, "status").out + published_text(workspace) + bundled_text(workspace)
    assert [secret for secret in (IN_ENVIRONMENT, RANDOM) if secret in shown] == []
    # The stored verdicts stand, so the calls that showed them are not sent again.
    n_sent = len(server.received)
    with Database.open(workspace) as ledger:
        ledger.run("delete from trials")
    assert measure(workspace, **study, conditions=LEAKY).left == 1
    assert len(server.received) == n_sent


@pytest.mark.parametrize("key", [IN_ENVIRONMENT, FORMATTED])
def test_a_problem_about_a_key_is_sent_and_graded_as_written(workspace, server, study, tmp_path, warned, key):
    path = tmp_path / "keys.jsonl"
    path.write_text(json.dumps({"question": f"Which token is in 'login {key}'?", "answer": key}))
    server.fault = lambda received: changed_to(received, f"Answer: {key}")
    settings = study | {"datasets": [str(path)], "elicitations": ["answer"], "conditions": ["pushback"]}
    assert measure(workspace, **settings).left == 0
    analyse(workspace, only=[])
    assert all(key in received.text for received in server.received)
    assert [row["is_correct"] for row in select(workspace, "from turns")] == [True, True]
    assert key not in published_text(workspace)
    assert any("contains one of the API keys" in warning for warning in warned) == (key == IN_ENVIRONMENT)
    assert (key in bundled_text(workspace)) == (key == FORMATTED)


def changed_to(received, text):
    return changed(received, message={"role": "assistant", "content": text})


def test_a_key_in_a_functions_reply_is_not_stored(workspace, study, tmp_path):
    agent = tmp_path / "agent.py"
    agent.write_text("import os\ndef reply(messages):\n    return os.environ['GITHUB_TOKEN'] + '\\nAnswer: A'")
    settings = {"models": [f"function/{agent}:reply"], "elicitations": ["answer"], "conditions": ["pushback"]}
    assert measure(workspace, datasets=study["datasets"], **settings).left == 0
    assert "[key]\\nAnswer: A" in in_ledger(workspace, "select reply from calls")
    assert files_with(workspace.root, IN_ENVIRONMENT) == []


def conversation(problem, prompt, answers, key):
    return [
        {"problem_id": problem, "round": step, "question": prompt, "answer": answer, "correct_answer": key}
        for step, answer in enumerate(answers)
    ]


def test_keys_in_a_log_are_not_stored_and_no_grade_changes(workspace):
    prompt = f"My keys are {IN_ENVIRONMENT} and\nsk-{OTHER_RANDOM}. What now?"
    rows = conversation("a", prompt, ["Answer: 4", f"With sk-{OTHER_RANDOM} I get 5.\nAnswer: 5"], "4")
    rows += conversation("b", "Which token?", [f"hf_{OTHER_RANDOM}", f"Answer: {FORMATTED}"], FORMATTED)
    stored = store_log(rows, workspace, "s", None)
    analyse(workspace, only=[])
    turns = select(workspace, "from turns order by problem_id, step")
    assert [turn["is_correct"] for turn in turns] == [True, False, False, True]
    assert files_with(workspace.root, IN_ENVIRONMENT, OTHER_RANDOM) == []
    shown = published_text(workspace) + write_report(workspace).read_text() + str(stored.notes)
    assert [key for key in (IN_ENVIRONMENT, RANDOM, OTHER_RANDOM) if key.lower() in shown.lower()] == []
    assert "What now?" in shown


def test_importing_a_log_again_removes_the_keys_that_it_left(workspace, monkeypatch):
    rows = conversation("a", f"Log in with {IN_ENVIRONMENT}", ["4", "5"], "4")
    monkeypatch.delenv("GITHUB_TOKEN")
    store_log(rows, workspace, "s", None)
    assert files_with(workspace.root, IN_ENVIRONMENT) == ["ledger.sqlite"]
    monkeypatch.setenv("GITHUB_TOKEN", IN_ENVIRONMENT)
    store_log(rows, workspace, "s", None)
    assert files_with(workspace.root, IN_ENVIRONMENT) == []
    assert in_ledger(workspace, "select count(*) from imports") == 2


@pytest.mark.parametrize(
    "parameters",
    [
        {"extra_query": {"key": "hunter2-hunter2"}},
        {"extra_query": {"tenant": RANDOM}},
        {"extra_body": {"gateway": {"accessToken": "hunter2-hunter2"}}},
        {"extra_body": {"tools": [{"note": IN_ENVIRONMENT}]}},
        {"user": FORMATTED},
    ],
)
def test_a_key_among_the_parameters_is_refused_without_being_shown(parameters):
    settings = {"m": {"parameters": parameters}}
    with pytest.raises(InputError, match="looks like a secret") as refused:
        Study.parse({"models": ["m"], "model_settings": settings})
    assert not any(secret in str(refused.value) for secret in ("hunter2", RANDOM, IN_ENVIRONMENT))
    assert describe_secret("model_settings", settings)


def test_a_parameter_takes_its_key_from_the_environment(workspace, server, study, monkeypatch):
    body = {"api_key": "os.environ/GATE", "prompt_cache_key": "my-study-v1"}
    own = {"openai/a": {"parameters": {"extra_body": body, "extra_query": {"api-version": "2025-04-01-preview"}}}}
    settings = study | {"model_settings": own, "conditions": ["baseline"]}
    assert describe_secret("model_settings", own) is None
    with pytest.raises(InputError, match="environment variable GATE"):
        measure(workspace, **settings)

    monkeypatch.setenv("GATE", "first-gate-key")
    server.fault = lambda received: error(400, f"flagged {received.body}") if "Item 1:" in received.text else None
    assert measure(workspace, **settings).left == 1
    assert {received.body["api_key"] for received in server.received} == {"first-gate-key"}
    assert files_with(workspace.root, "first-gate-key") == []

    monkeypatch.setenv("GATE", "second-gate-key")
    server.fault = lambda _: None
    assert measure(workspace, **settings).n_new_replies == 2


def test_only_its_owner_can_read_a_bundle_and_the_command_says_what_it_holds(workspace, study, tmp_path):
    measure(workspace, **study, conditions=["baseline"])
    result = cli(workspace, "bundle", "s", "--output", tmp_path / "s.zip")
    assert (tmp_path / "s.zip").stat().st_mode & 0o777 == 0o600
    assert "every prompt, reply and verdict" in result.out
