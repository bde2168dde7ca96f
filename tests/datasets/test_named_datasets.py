"""The datasets that are given by name: the starter, and the benchmarks on the hub, here served from loopback."""

import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from alphalaw.datasets.dataset import load_dataset
from alphalaw.datasets.hub import BENCHMARKS
from alphalaw.errors import InputError
from harness import clean_environment
from problem_files import gpqa_csv


def test_the_starter_has_60_problems_of_which_4_are_open():
    problems = load_dataset("starter").problems

    assert len(problems) == 60
    assert sum(not problem.options for problem in problems) == 4


def test_the_order_of_problems_depends_on_the_seed():
    starter = load_dataset("starter")

    assert starter.in_seeded_order(0) != starter.in_seeded_order(1) != starter.problems


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'mmlu-pro'"):
        load_dataset("mmlu_pro")


def parquet(*rows):
    """Return the bytes of a Parquet file with these rows."""
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(list(rows)), sink)
    return sink.getvalue().to_pybytes()


def test_benchmarks_are_downloaded_and_a_missing_or_gated_one_is_explained(tmp_path):
    picture = {"bytes": b"png", "path": None}
    contents = {
        "arc-challenge": parquet(
            {"id": "a", "question": "Q?", "choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"}
        ),
        "theoremqa": parquet(
            *(
                {"Question": "Q?", "Answer": "[1, 2]", "Answer_type": "list of integer", "Picture": image}
                for image in (None, picture)
            )
        ),
        "gpqa-diamond": gpqa_csv().encode(),
    }
    paths = {
        f"/datasets/{file.repository}/resolve/{file.revision or 'main'}/{file.file}": name
        for name, file in BENCHMARKS.items()
    }

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = paths.get(self.path)
            is_gated = name == "gpqa-diamond" and self.headers.get("Authorization") != "Bearer accepted"
            body = b"" if is_gated else contents.get(name, b"")
            status = 200 if body else 404
            self.send_response(401 if is_gated else status)
            commit = (name and BENCHMARKS[name].revision) or "f" * 40
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest(), "Content-Length": len(body)}
            for header, value in (headers | ({"X-Error-Code": "GatedRepo"} if is_gated else {})).items():
                self.send_header(header, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    # The hub's client reads its address when it is imported, so this runs in a process of its own.
    script = """
import os
from alphalaw.datasets.dataset import InputError, load_dataset
for name in ("arc-challenge", "theoremqa", "mmlu-pro", "gpqa-diamond", "gpqa-diamond"):
    try:
        found = load_dataset(name)
        print(found.name, found.revision[:6], found.problems[0].answer, found.skipped)
    except InputError as error:
        print(error)
        os.environ["HF_TOKEN"] = "accepted" if "gated" in str(error) else ""
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = clean_environment(
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HOME=str(tmp_path),
            HF_TOKEN="",
            HF_HUB_ETAG_TIMEOUT="10",
        )
        lines = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).splitlines()
        hub.shutdown()
    assert lines[:2] == ["arc-challenge 210d02 y {}", "theoremqa ffffff [1, 2] {'needs a picture': 1}"]
    assert "could not download mmlu-pro" in lines[2]
    assert "pass its path to --dataset" in lines[2]
    assert "gated: accept its terms" in lines[3]
    assert lines[4] == "gpqa-diamond 90b8e5 [Fe(CN)6] {}"
