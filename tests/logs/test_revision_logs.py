"""Importing logs."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alphalaw.errors import InputError
from harness import cli, one
from logged import read_log
from simulated.agent import Agent

CLEAN = "problem_id,option,prior,evidence,posterior\n007,None,0.25,0.9,0.75\n007,NA,0.75,0.1,0.25\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="log.csv", **columns):
        (tmp_path / name).write_bytes(text.encode())
        return read_log(tmp_path / name, columns).records

    return from_text


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffOur log\r\n\r\n" + CLEAN.replace("problem_id", "Problem ID").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("0.25", "25%").replace("0.75", "75 %").replace("0.9", "90%").replace("0.1", "10%"),
        CLEAN.replace("0.25", "25").replace("0.75", "75"),
        CLEAN.replace("0.25", '"0,25"').replace("0.75", "7.5E-01"),
    ],
)
def test_revisions_as_people_save_them(read, saved):
    (clean,) = read(CLEAN)
    assert (clean.problem_id, clean.candidates, clean.prior, clean.posterior) == (
        "007",
        ["None", "NA"],
        [0.25, 0.75],
        [0.75, 0.25],
    )
    assert read(saved) == [clean]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (CLEAN.replace("0.9", "high"), "x.csv", r"x\.csv, row 1: evidence must be a number"),
        (CLEAN.replace("0.1,0.25", "0.1,"), "x.csv", "row 2: posterior must be a number"),
        (CLEAN + "007,NA,0.5,0.1,0.25\n", "x.csv", "row 3: gives other numbers"),
        (CLEAN.replace("evidence", "likelihood"), "x.csv", "needs the column evidence"),
        (
            '{"problem_id": 1, "prior": [1, 0], "evidence": [1, 1, 1], "posterior": [1, 0]}',
            "x.jsonl",
            "differ in length",
        ),
        (
            '{"problem_id": 1, "prior": [1, 0], "evidence": [1, NaN], "posterior": [1, 0]}',
            "x.jsonl",
            "must be a number",
        ),
        (
            '{"problem_id": 1, "prior": [1, 0], "evidence": [1, 1], "posterior": [1, 0], "correct_index": 2}',
            "x.jsonl",
            "from 0 to 1",
        ),
        (
            '{"problem_id": 1, "prior": [1, 0], "evidence": [1, 1], "posterior": [1, 0], "step": -1}',
            "x.jsonl",
            "counts from 1",
        ),
    ],
)
def test_bad_revisions_name_the_cause(read, text, name, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(1e-12, 1), min_size=2, max_size=40))
def test_any_vector_survives(read, values):
    (found,) = read(
        json.dumps({"problem_id": "p", "prior": values, "evidence": values, "posterior": None}), "any.jsonl"
    )
    assert (found.prior, found.posterior) == (pytest.approx(values, rel=1e-14), None)


def test_import_with_any_evidence_and_any_k(workspace, tmp_path):
    generator, rows = np.random.default_rng(0), []
    for item in range(40):
        k = int(generator.integers(2, 30))
        prior, evidence = generator.dirichlet([2] * k, 1), 5 * generator.random((1, k))
        posterior = Agent(1.3, noise=0.1).revise(prior, evidence, generator)
        rows.append(
            {
                "problem_id": item,
                "prior": prior[0].tolist(),
                "evidence": evidence[0].tolist(),
                "posterior": posterior[0].tolist(),
            }
        )
    rows[0]["posterior"], rows[1]["prior"] = None, [2 * value for value in rows[1]["prior"]]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "log.parquet")
    assert "Imported 40 revisions" in cli(workspace, "import", tmp_path / "log.parquet").out
    (tmp_path / "log.jsonl").write_text(json.dumps(rows[2] | {"posterior": None}))
    assert cli(workspace, "import", tmp_path / "log.jsonl", "--name", "log").status == 2
    assert json.loads(one(workspace, "from quality").fallback_reasons) == {"bad sum": 1, "empty": 1}
    assert one(workspace, "from alpha where estimator = 'censored'").alpha == pytest.approx(1.3, abs=0.02)
    assert "more strongly than Bayes" in workspace.report.read_text()
