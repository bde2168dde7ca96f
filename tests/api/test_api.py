"""The Python API, as a script and a notebook use it."""

import asyncio
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import alphalaw
from harness import ROOT, clean_environment, cli, in_ledger, marked, until
from simulated.server import error

ROWS = [{"question": f"Item {item}?", "options": ["right", "wrong", "worse"], "answer": "A"} for item in range(4)]


@pytest.fixture
def study(server):
    return lambda **more: alphalaw.Study(**{"models": "openai/a", "api_base": server.url, "datasets": ROWS} | more)


def test_rows_and_frames_are_one_dataset_and_a_run_works_under_a_loop(study, workspace, server, prefect):
    async def in_a_notebook():
        return alphalaw.run(study(datasets=[pd.DataFrame(ROWS)]), workspace.root)

    planned = alphalaw.plan(study(), workspace.root)
    assert (planned.calls, planned.cost_usd, list(planned.conversations)) == (12, None, ["baseline", "no_evidence"])
    results = asyncio.run(in_a_notebook())
    assert (results.study, len(results.table("revisions")), len(server.received)) == (planned.study, 8, 12)
    assert alphalaw.plan(study(), workspace.root).calls == 0
    named = asyncio.run(alphalaw.run_async(study(name="named", datasets={"mine": ROWS}), workspace.root))
    assert (set(named.table("revisions").dataset), len(server.received)) == ({"mine"}, 12)


def test_cancelling_keeps_the_replies_in_flight(study, workspace, server, prefect):
    async def cancelled():
        running = asyncio.create_task(alphalaw.run_async(study(concurrency=1), workspace.root))
        await asyncio.to_thread(until, lambda: server.received)
        running.cancel()
        await running

    server.latency = 1
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    assert 0 < in_ledger(workspace, "select count(*) from calls") == len(server.received) < 12


def test_a_refused_key_leaves_the_study_unfinished_everywhere(study, workspace, server, prefect):
    server.fault = lambda received: error(401, "bad key") if received.model == "b" else None
    with pytest.raises(alphalaw.UnfinishedError, match="openai/b stopped: the API key was refused"):
        alphalaw.run(study(name="s", models=["openai/a", "openai/b"]), workspace.root)
    status, checked = cli(workspace, "status").out, cli(workspace, "check", "s", "--max-fallback-rate", 1)
    assert (status.splitlines()[2].split()[1:3], checked.status) == (["16", "8"], 3)
    for text in (
        status,
        checked.out + checked.err,
        repr(alphalaw.Results(workspace.root)),
        workspace.report.read_text(),
    ):
        unwrapped = " ".join(text.split())
        assert all(part in unwrapped for part in ("unfinished", "openai/b", "the API key was refused"))
    # Once the model is left out, it is no longer missed.
    results = alphalaw.run(study(name="s"), workspace.root)
    assert results.table("progress")[["model", "n_planned", "n_finished"]].values.tolist() == [["openai/a", 8, 8]]


def test_importing_the_library_loads_nothing_heavy():
    code = "import sys, alphalaw; alphalaw.Study, alphalaw.Verdict; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"prefect", "litellm", "duckdb", "pandas", "scipy", "torch"}


UNSURE = r"""
import json, re

def respond(messages):
    letters = re.findall(r"^([A-Z])\. ", messages[0]["content"], re.MULTILINE)
    if not letters:
        return "Answer: 1"
    return json.dumps({letter: (1 + (letter == "B")) / (len(letters) + 1) for letter in letters})
"""


@pytest.mark.cold_start
def test_the_example_notebook(tmp_path, workspace):
    """It starts its own server twice. A function stands in for the model, on fewer problems."""
    (tmp_path / "unsure.py").write_text(UNSURE)
    notebook = nbformat.read(ROOT / "examples/two_studies.ipynb", as_version=4)
    (settings,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    settings.source += '\nMODEL, LIMIT = "function/unsure.py:respond", 4'
    environment = clean_environment(TEST_MARK=str(workspace.root), ALPHALAW_WORKSPACE=str(workspace.root))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(tmp_path)}}).execute(env=environment)
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert sum("unsure.py:respond" in data.get("text/html", "") for data in shown) >= 2
    counting = "select condition, step, count(*), count_if(is_clean) from revisions group by all order by all"
    pushback, first, second = alphalaw.Results(workspace.root).rows(counting)[1]
    assert (pushback[:3], first[:3], second[:3]) == (("pushback", 1, 4), ("tests", 1, 4), ("tests", 2, first[3]))
    until(lambda: not marked(workspace), seconds=20)
