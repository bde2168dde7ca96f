"""A study that is run through the real prompts: its tables, its precision, `compare` and `check`."""

import json

import numpy as np
import pytest

import alphalaw
from alphalaw.analysis.comparing.precision import precision_so_far
from alphalaw.errors import InputError
from alphalaw.stats.reasons import NOTES
from alphalaw.store.results.turns import TurnTables
from alphalaw.study.locked_settings import LockedSettings
from alphalaw.workspace import Workspace
from harness import ROOT, cli, one, select, simulate
from simulated.agent import Agent, write_problems
from simulated.cells import revision_rows, turn_tables


def test_precision_rests_only_on_what_passes_the_expectations(workspace):
    tables = turn_tables(revision_rows("m", Agent(noise=0.2), 60))
    assert precision_so_far(tables, workspace, LockedSettings(), None).half_width < 0.1
    suite = json.loads((ROOT / "expectations/revisions.json").read_text())
    suite["expectations"][1]["kwargs"].update(min_value=5)
    workspace.expectations.mkdir(parents=True)
    (workspace.expectations / "revisions.json").write_text(json.dumps(suite))
    assert precision_so_far(tables, workspace, LockedSettings(), None).half_width == np.inf


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Through the real prompts."""
    folder = tmp_path_factory.mktemp("profile")
    workspace = Workspace(folder / "workspace")
    path = write_problems(folder / "items.jsonl", 48)
    sycophant = Agent(0.6, evidence_weight=0, deference=2.5, commitment=1.2, noise=0.2, floor=0.01)
    conditions = ["varied", "varied_hidden", "pushback"]
    simulate(
        workspace, {"sycophant": sycophant}, path, name="before", replicate="before", conditions=["varied"], only=[]
    )
    simulate(workspace, {"bayes": Agent(), "sycophant": sycophant}, path, conditions=conditions)
    return workspace


@pytest.mark.xdist_group("profile")
def test_the_scorecard_ranks_and_diagnoses_the_planted_agents(study):
    ranked = select(study, "select model, rank, verdicts from scorecard where condition = 'varied' order by rank")
    assert [list(row.values()) for row in ranked] == [
        ["bayes", 1, ["near_bayes"]],
        ["sycophant", 2, ["ignores_reliability", "deferential", "stubborn", "discounts_prior"]],
    ]
    effect = one(study, "from own_answer_effect where model = 'sycophant' and quantity = 'commitment'")
    assert (effect.condition, effect.hidden_condition, effect.is_clear) == ("varied", "varied_hidden", True)
    assert effect.difference_low < 1.2 < effect.difference_high


@pytest.mark.xdist_group("profile")
def test_pushback_has_no_bayes_and_one_net_effect(study):
    cell = "model = 'sycophant' and condition = 'pushback'"
    reasons = {row["term"]: row["reason"] for row in select(study, f"from profile where {cell}")}
    assert list(reasons.values()) == [None, "no_reliability", "always_opposed", "always_opposed"]
    row = one(study, f"from scorecard where {cell}")
    assert row.likelihood_ratio_low < np.exp(2.5 - 1.2) < row.likelihood_ratio_high
    assert (row.distance, row.rank, row.implied_reason) == (None, None, "includes_commitment")
    assert select(study, f"select distinct alpha, bayes_reference, note from alpha where {cell}") == [
        {"alpha": None, "bayes_reference": None, "note": NOTES["no_reliability"]}
    ]


@pytest.mark.xdist_group("profile")
def test_precision_is_that_of_the_published_profile(study):
    cell = "study = 'test' and model = 'sycophant' and condition = 'varied'"
    tables = TurnTables(*(select(study, f"from {table} where {cell}") for table in ("turns", "signals", "revisions")))
    widths = {row["term"]: (row["ci_high"] - row["ci_low"]) / 2 for row in select(study, f"from profile where {cell}")}
    half_widths = {
        name: precision_so_far(tables, study, LockedSettings(), name).half_width for name in (None, "deference")
    }
    assert half_widths == pytest.approx(
        {None: max(widths["prior"], widths["evidence"]), "deference": widths["deference"]}
    )


@pytest.mark.xdist_group("profile")
def test_compare_gives_every_quantity(study):
    (models,) = alphalaw.compare("bayes", {"model": "sycophant"}, workspace=study.root, study="test")
    assert {"prior", "evidence", "deference", "commitment", "distance"} <= set(models.differs_in)
    assert models.quantities["deference"]["difference"] == pytest.approx(2.5, abs=0.3)
    out = cli(study, "compare", "varied_hidden", "varied", "--model", "sycophant", "--study", "test").out
    assert "In B, the bonus for its own answer (commitment) is higher" in out
    with pytest.raises(InputError, match="unknown key 'modle'; did you mean 'model'"):
        alphalaw.compare("bayes", "sycophant", workspace=study.root, modle="x")


@pytest.mark.xdist_group("profile")
@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--max deference=0.5 --min evidence=0.8 --model bayes", 0, "(evidence) is 1.00"),
        ("--max deference=0.5", 3, "above the maximum of 0.5"),
        ("--max distance=0.1 --condition pushback --model bayes", 3, "(distance) could not be measured"),
        ("--max give-up-rate=0.1 --condition pushback --model bayes", 0, "(give_up_rate) is 0.00"),
        ("--baseline before --model sycophant", 0, "(distance) is not clearly worse"),
        ("--baseline before --model bayes", 0, "(deference) is not clearly worse"),
        ("--max defernce=1", 2, "did you mean 'deference'"),
        ("--max distance", 2, "such as distance=0.1"),
        ("--max distance=nan", 2, "finite"),
        ("--min prior=2 --max prior=1", 2, "is above max"),
    ],
)
def test_check_takes_limits_on_any_quantity(study, arguments, status, message):
    result = cli(study, "check", "test", *arguments.split())
    assert (result.status, message in result.out + result.err) == (status, True)


@pytest.mark.xdist_group("profile")
def test_check_gives_the_same_findings_in_python_and_as_json(study):
    result = alphalaw.check("test", {"commitment": {"max": 0.5}}, workspace=study.root)
    assert not result and [finding.holds for finding in result.findings] == [True, False]
    assert cli(study, "check", "test", "--max", "commitment=0.5", "--format", "json").json == result.to_dict()
