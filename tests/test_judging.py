"""import, compare and check."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alphalaw.analysis.comparison import compared
from alphalaw.analysis.observed import Observed
from alphalaw.datasets.recorded import read_recorded
from alphalaw.errors import InputError
from alphalaw.estimators.resolution import estimate_resolution
from alphalaw.workspace import Workspace
from harness import cli, one, simulate
from simulated.agent import Agent, write_problems

CLEAN = "problem_id,option,prior,evidence,posterior\n007,None,0.25,0.9,0.75\n007,NA,0.75,0.1,0.25\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="log.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return read_recorded(tmp_path / name)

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
            '{"problem_id": 1, "prior": [1, 0], "evidence": [1, 1], "posterior": [1, 0], "step": 0}',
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


def test_import_with_any_evidence_and_any_k(workspace, tmp_path, prefect):
    generator, rows = np.random.default_rng(0), []
    for item in range(120):
        k = int(generator.integers(2, 40))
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
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "Imported 120 revisions" in cli(workspace, "import", tmp_path / "log.parquet").out
    assert "Imported 0 revisions" in cli(workspace, "import", tmp_path / "log.jsonl").out
    (tmp_path / "log.jsonl").write_text(json.dumps(rows[2] | {"posterior": None}))
    assert cli(workspace, "import", tmp_path / "log.jsonl").status == 2
    workspace.results.unlink()
    assert cli(workspace, "analyze").status == 0
    assert json.loads(one(workspace, "from quality").fallback_reasons) == {"bad sum": 1, "empty": 1}
    assert one(workspace, "from alpha where estimator = 'censored'").alpha == pytest.approx(1.3, abs=0.02)
    assert "more sharply than Bayes" in workspace.report.read_text()


def found_differences(gap, pairs):
    found = []
    for pair in range(pairs):
        draws = [Agent(1 + side * gap, noise=0.3, floor=0.01, seed=2 * pair + side).revisions(300) for side in (0, 1)]
        row = compared(*(Observed(draw, estimate_resolution(draw), {}) for draw in draws))
        found.append(row["difference_low"] > 0 or row["difference_high"] < 0)
    return sum(found)


def test_compare_seldom_cries_wolf_and_finds_a_real_gap():
    """benchmarks/decisions.py does the same with 200 pairs."""
    assert found_differences(0, 25) <= 2
    assert found_differences(0.15, 10) >= 9


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    workspace, path = Workspace(folder / "workspace"), write_problems(folder / "items.jsonl", 100)
    common = {"conditions": ["baseline"], "only": []}
    simulate(
        workspace,
        {"m": Agent(noise=0.2), "other": Agent(0.7, noise=0.2, fallback_rate=0.1)},
        path,
        name="march",
        **common,
    )
    simulate(workspace, {"m": Agent(noise=0.2)}, path, name="april", replicate="april", **common)
    simulate(workspace, {"m": Agent(noise=0.2)}, path, name="tiny", limit=5, **common)
    simulate(workspace, {"m": Agent(0.7, noise=0.2)}, path, name="may", prompts={"system": "Be brief."}, **common)
    return workspace


@pytest.mark.xdist_group("studies")
def test_compare(studies):
    (models,) = cli(studies, "compare", "m", "other", "--format", "json").json
    assert (models["differs"], models["difference"], models["warnings"]) == (True, pytest.approx(-0.3, abs=0.06), [])
    assert models["tau_difference_low"] < 0 < models["tau_difference_high"]
    assert "No difference in α is shown" in cli(studies, "compare", "march", "april").out
    assert "warning: their prompts differ" in cli(studies, "compare", "study=march,model=m", "may").out
    assert "cannot be compared" in cli(studies, "compare", "march", "tiny").out
    assert "did you mean 'march'" in cli(studies, "compare", "marhc", "may").err


@pytest.mark.xdist_group("studies")
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("april --alpha-min 0.9 --alpha-max 1.1", 0),
        ("march --alpha-min 0.9", 3),
        ("march --alpha-min 0.9 --model m", 0),
        ("march --alpha-max 0.9", 3),
        ("march --max-fallback-rate 0.02", 3),
        ("march --max-fallback-rate 0.2", 0),
        ("april --baseline march", 0),
        ("--baseline march", 3),
        ("--baseline march --max-shift 0.5", 0),
        ("tiny --alpha-min 0", 3),
        ("april --baseline tiny", 3),
        ("april --alpha-min 0 --model nobody", 3),
        ("april", 2),
        ("june --alpha-min 0", 2),
    ],
)
def test_check(studies, arguments, status):
    assert cli(studies, "check", *arguments.split()).status == status


def test_check_never_passes_on_no_data(workspace):
    assert cli(workspace, "check", "--alpha-min", "0").status == 3
