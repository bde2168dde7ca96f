"""`vllm/ID` starts its server, waits for it and stops it. All but the last test run a stand-in for vLLM."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from alphalaw import InputError, Study
from alphalaw.models.local import vllm_server
from alphalaw.models.route import Route
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.replies import choices
from alphalaw.store.ledger.database import Database
from harness import in_ledger, measure, until

REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
START_AND_WAIT = """
import asyncio, sys
from alphalaw.models.local.vllm_server import VllmServer, find_vllm_model
from alphalaw.study.model_settings import ModelSettings

async def main():
    server = VllmServer(find_vllm_model("model", ModelSettings(id=f"vllm/{sys.argv[1]}")))
    await server.start()
    print("ready", flush=True)
    await asyncio.sleep(600)

asyncio.run(main())
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A model's folder, which the stand-in serves."""
    program = tmp_path / "vllm"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("vllm_stand_in.py")}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("ALPHALAW_VLLM", str(program))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    # The server's log goes to the temporary folder.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text("{}")
    return tmp_path / "model"


@pytest.fixture
def run(folder, workspace, problems):
    def run_study(settings=None, **study):
        model_settings = {"served": {"id": f"vllm/{folder}"} | (settings or {})}
        defaults = {"models": ["served"], "model_settings": model_settings, "conditions": ["baseline"]}
        return measure(workspace, datasets=[str(problems(2))], **defaults | study)

    return run_study


def events(folder, kind):
    lines = (folder / "events.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if kind in event]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until_all_have_stopped(folder):
    for start in events(folder, "pids"):
        until(lambda start=start: not any(map(is_running, start["pids"])), seconds=30)


def test_a_study_starts_one_server_and_stops_it_and_a_finished_study_starts_none(run, folder, workspace):
    study = {"elicitations": ["logprobs", "stated"], "samples": 3}
    outcome = run(**study)

    assert (outcome.causes, outcome.halts, outcome.left) == ([], {}, 0)
    wait_until_all_have_stopped(folder)
    requests = [event["request"] for event in events(folder, "request")]
    assert any(request.get("n") == 3 for request in requests)
    assert any(request.get("top_logprobs") == 20 for request in requests)
    assert any("response_format" in request for request in requests)
    assert in_ledger(workspace, "select max(cost_usd) from calls") == 0
    assert not list(folder.parent.glob("alphalaw-vllm-*.log"))

    assert run(**study).left == 0
    assert len(events(folder, "pids")) == 1


def test_the_settings_reach_the_server(run, folder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
    parameters = {"enable_thinking": True, "top_p": 0.9}
    run({"device": "cuda:0,cuda:2", "vllm_arguments": ["--max-model-len=99"], "parameters": parameters})

    (start,) = events(folder, "pids")
    assert start["gpus"] == "4,6"
    assert start["arguments"][-3:] == ["--tensor-parallel-size", "2", "--max-model-len=99"]
    request = events(folder, "request")[0]["request"]
    assert request["chat_template_kwargs"] == {"enable_thinking": True}
    assert request["top_p"] == 0.9


def test_one_models_server_is_stopped_before_the_next_one_starts(run, folder, monkeypatch):
    start_server = vllm_server.ServerProcess
    were_running = []

    def check_and_start(model):
        if (folder / "events.jsonl").exists():
            were_running.append(is_running(events(folder, "pids")[0]["pids"][0]))
        return start_server(model)

    monkeypatch.setattr(vllm_server, "ServerProcess", check_and_start)
    settings = {dtype: {"id": f"vllm/{folder}", "dtype": dtype} for dtype in ("float16", "float32")}
    assert run(models=list(settings), model_settings=settings).left == 0
    assert were_running == [False]


def test_a_server_that_fails_to_start_stops_the_model_with_its_own_error(run, folder):
    (folder / "fail_to_start").touch()
    halt = run().halts["served"]
    assert halt.kind == "misconfigured"
    assert "ValueError: No available memory" in str(halt)
    assert len(events(folder, "pids")) == 1
    wait_until_all_have_stopped(folder)


def test_a_server_that_crashes_is_started_again_and_leaves_no_process(run, folder, warned):
    (folder / "crash_once").touch()
    assert run().left == 0
    assert len(events(folder, "pids")) == 2
    assert any("vLLM ended unexpectedly" in warning for warning in warned)
    wait_until_all_have_stopped(folder)


def test_the_server_stops_when_alphalaw_is_killed(folder):
    with subprocess.Popen([sys.executable, "-c", START_AND_WAIT, folder], stdout=subprocess.PIPE) as alphalaw:
        assert alphalaw.stdout.readline() == b"ready\n"
        assert all(map(is_running, events(folder, "pids")[0]["pids"]))
        alphalaw.kill()
    wait_until_all_have_stopped(folder)


def test_a_rejected_request_fails_with_the_servers_words(run):
    outcome = run({"parameters": {"unknown_parameter": 1}})
    assert "the request was rejected: unknown_parameter is not allowed" in str(outcome.causes)


def test_a_missing_program_is_named(run, monkeypatch):
    monkeypatch.setenv("ALPHALAW_VLLM", "no-such-vllm")
    assert "cannot find the program no-such-vllm" in str(run().halts["served"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"api_base": "http://127.0.0.1:1/v1"}, "use hosted_vllm/NAME"),
        ({"vllm_arguments": ["--port=1"]}, "sets --port itself"),
        ({"device": "mps"}, "lists GPUs by number"),
    ],
)
def test_settings_that_do_not_suit_a_started_server_are_refused(folder, settings, cause):
    model = f"vllm/{folder}"
    with pytest.raises(InputError, match=cause):
        Route(Study(models=[model], model_settings={model: settings}), model)


@pytest.mark.skipif("ALPHALAW_TEST_VLLM" not in os.environ, reason="ALPHALAW_TEST_VLLM does not name a real vllm")
@pytest.mark.xdist_group("local")
def test_a_real_vllm_gives_samples_valid_json_and_the_logprobs_of_local(workspace, monkeypatch):
    """Run with -s to see the largest difference."""
    monkeypatch.setenv("ALPHALAW_VLLM", os.environ["ALPHALAW_TEST_VLLM"])
    common = {"dtype": "float32", "sample_max_tokens": 8, "max_tokens": 64}
    arguments = ["--enforce-eager", "--max-model-len=1024", "--kv-cache-memory-bytes=500000000"]
    settings = {
        "vllm": {"id": f"vllm/{REAL_MODEL}", "vllm_arguments": arguments, **common},
        "local": {"id": f"local/{REAL_MODEL}", **common},
    }
    study = {"elicitations": ["logprobs", "stated"], "conditions": ["baseline"], "limit": 3, "samples": 3}

    outcome = measure(workspace, models=list(settings), model_settings=settings, **study)

    assert (outcome.causes, outcome.halts, outcome.left) == ([], {}, 0)
    with Database.open(workspace) as ledger:

        def first_replies(model, condition):
            query = f"select request, reply from calls where model = ? and attempt = 0 and {condition}"
            rows = ledger.run(query, model)
            return {str(json.loads(request)["messages"]): json.loads(reply) for request, reply in rows}

        samples = first_replies("vllm", "stage = 'sample'")
        stated = first_replies("vllm", "stage = 'prior' and elicitation = 'stated'")
        served = first_replies("vllm", "stage = 'prior' and elicitation = 'logprobs'")
        local = first_replies("local", "stage = 'prior' and elicitation = 'logprobs'")

    assert [len(reply["choices"]) for reply in samples.values()] == [3, 3, 3]
    # The schema fixes the keys, but not the sum, and a model this small may write digits until its limit.
    assert all(
        choices(reply)[0].text.replace(" ", "").replace("\n", "").startswith('{"A":') for reply in stated.values()
    )
    assert {ELICITATIONS["stated"].read(reply, "ABCD").fault for reply in stated.values()} <= {
        None,
        "bad sum",
        "truncated",
    }
    differences = []
    for conversation, reply in served.items():
        served_logprobs = dict(choices(reply)[0].positions()[0].alternatives)
        local_logprobs = dict(choices(local[conversation])[0].positions()[0].alternatives)
        # A is left out, because local/ sets apart the sentences that begin with it.
        differences += [abs(served_logprobs[letter] - local_logprobs[letter]) for letter in "BCD"]
    print(f"\n{len(differences)} letters differ by at most {max(differences):.2g} in log-probability")
    assert max(differences) < 0.01
