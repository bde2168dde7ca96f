"""A bundle holds no API key and none of this machine's paths."""

import json
import shutil
from pathlib import Path

import pytest

from alphalaw.store.bundles import scrubbing
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from harness import in_ledger, measure, one
from simulated.agent import write_problems
from stored_workspaces import (
    read_zip,
    send_bundle,
    whole_ledger,
)

pytestmark = pytest.mark.usefixtures("without_fits")
KEY = "sk-0123456789abcdefghij"
CHECKS = """
import os, pathlib
from alphalaw import Verdict
pathlib.Path(__file__).with_suffix(".ran").touch()

def check(case):
    if case.problem.id == "p1":
        raise OSError(f"no '/srv/alice data/p1.txt' for {os.environ['MY_KEY']}")
    return Verdict(passes=case.own_index == case.correct_index, text=f"See {__file__} and /usr/alice/venv/x.py")
"""
"""A verifier that leaks an API key and paths into errors and verdicts, and leaves a file behind when it is loaded."""


def test_a_bundle_holds_no_key_and_no_path_and_runs_no_code(workspace, receiver, server, tmp_path, monkeypatch):
    home = tmp_path / "alice's files"
    home.mkdir()
    (home / "checks.py").write_text(CHECKS)
    monkeypatch.setenv("MY_KEY", KEY)
    models = [f"openai//srv/alice/{run}/final" for run in ("run1", "run2")]
    condition = {"name": "tests", "verifier": {"function": f"{home}/checks.py:check"}}
    settings = {"name": "s", "models": models, "api_base": server.url, "api_key_env": "MY_KEY"}
    templates = {"rejection": "Wrong. {verdict}", "approval": "Right. {verdict}"}
    problems = write_problems(home / "items.jsonl", 3)
    assert measure(workspace, **settings, datasets=[str(problems)], conditions=[condition | templates]).left == 2
    with Database.open(workspace) as ledger:
        ledger.run("update calls set reply = json_set(reply, '$.model', '/srv/alice/served.gguf')")
    assert all(text in str(whole_ledger(workspace)) for text in ("/usr/alice/venv", "/srv/alice data", str(tmp_path)))
    (home / "checks.ran").unlink()

    restored = send_bundle(workspace, "s", receiver)
    everything = "".join(read_zip(tmp_path / "sent.zip").values())
    assert [text for text in (KEY, "alice", str(tmp_path)) if text in everything] == []
    assert not (home / "checks.ran").exists()
    study = Study.load(str(restored.study_file))
    assert study.models == ["openai/run1/final", "openai/run2/final"]
    assert study.datasets == ["items.jsonl"]
    assert study.conditions[0].verifier.function == "checks.py:check"
    assert in_ledger(receiver, "select count(*) from verdicts") == 4

    # Sent back, the bundle's short names are recognised as the original paths.
    before = whole_ledger(workspace)
    send_bundle(receiver, "s", workspace)
    assert whole_ledger(workspace) == before

    # With the two files beside its study file, the receiver can continue the study.
    for file in ("items.jsonl", "checks.py"):
        shutil.copy(home / file, receiver.studies)
    n_requests_before = len(server.received)
    assert measure(receiver, **Study.load(str(restored.study_file)).model_dump(exclude_unset=True)).left == 2
    # Only the failed problem's priors, since a call's key holds the model's name.
    assert len(server.received) - n_requests_before == 2


def test_a_path_that_is_part_of_a_problem_stays_and_is_warned_of(run_study, workspace, receiver, tmp_path, notices):
    question = f"Item 1: what is in {Path.home()}/notes and /etc/ssh/config?"
    (tmp_path / "own.jsonl").write_text(
        json.dumps({"question": question, "options": ["right", "no"], "answer": "right"})
    )
    run_study(1, datasets=[str(tmp_path / "own.jsonl")])
    send_bundle(workspace, "s", receiver)
    assert one(receiver, "from problems").question == question
    assert "The study's problems name a folder of this machine" in notices[-1]


def test_models_and_files_keep_names_that_tell_them_apart():
    paths = {"local//a/m": ("local/", "/a/m"), "local/~/b/m": ("local/", "~/b/m"), "local/./n": ("local/", "./n")}
    names = scrubbing._shortest_endings(paths | {"/x/y.csv": ("", "/x/y.csv")}, taken={"local/n"})
    assert sorted(names.values()) == ["local/a/m", "local/b/m", "local/n-2", "y.csv"]
