"""The profile, the scorecard and the diagnoses, against planted habits. benchmarks/profiles.py does more of this."""

import json
from dataclasses import replace

import duckdb
import numpy as np
import pytest

import alphalaw
from alphalaw.analysis.comparing.precision import default_precision, precision_so_far
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, classify_stability, diagnose
from alphalaw.analysis.diagnosis.reliability_curve import curve_rows
from alphalaw.analysis.diagnosis.scorecard import score_cell
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.prediction import score_laws
from alphalaw.analysis.profile.wording_effects import wording_rows
from alphalaw.analysis.profile.wording_halves import split_by_wording
from alphalaw.errors import InputError
from alphalaw.stats.reasons import NOTES
from alphalaw.store.results.turns import TurnTables
from alphalaw.workspace import Workspace
from harness import ROOT, cli, one, select, simulate
from simulated.agent import Agent, seeded, write_problems
from simulated.cells import Tables, cell_of, measured, revision_rows, turn_tables, varied_cell

SHARES = "select problem_id, options, true_prior from problems"
MIXED = Agent(0.6, evidence_weight=0.5, deference=1, commitment=0.8, position_bias=0.5, noise=0.3, floor=0.01)


@pytest.mark.parametrize("k", [2, 4])
def test_planted_terms_come_back(k):
    terms = ProfileFit(varied_cell(MIXED, 960, k)).terms
    assert [each.estimate for each in terms.values()] == pytest.approx([0.6, 0.5, 1, 0.8], abs=0.08)


def test_weights_that_vary_by_wording_widen_the_interval_and_set_a_floor():
    steady, varying = (varied_cell(replace(MIXED, wording_spread=spread), 960) for spread in (0, 0.15))
    assert steady.cached(ProfileFit).terms["prior"].wording_sd < 0.05
    planted = [0.6 + 0.15 * seeded(MIXED.seed, "wording", wording).normal() for wording in range(24)]
    assert varying.cached(ProfileFit).terms["prior"].wording_sd == pytest.approx(np.std(planted), abs=0.04)
    assert (
        default_precision(steady).irreducible
        < default_precision(steady).half_width
        < default_precision(varying).irreducible
        < default_precision(varying).half_width
    )
    by_wording = [row["estimate"] for row in wording_rows(varying) if row["quantity"] == "prior"]
    assert np.corrcoef(by_wording, planted)[0, 1] > 0.8


@pytest.mark.parametrize(
    "habits", [{"grid": 0}, {}, {"grid": 0.05, "floor": 0.05}, {"grid": "mixture"}, {"floor": 0.02, "all_pay": True}]
)
@pytest.mark.parametrize("from_stated", [True, False])
def test_a_bayesian_is_near_bayes_however_it_rounds(habits, from_stated):
    cell = varied_cell(Agent(from_stated=from_stated, **habits), 60)
    assert cell.cached(Outcomes).distance.estimate < 0.005
    assert (diagnose(cell), classify_stability(cell)) == (["near_bayes"], "undetermined")


def test_on_exact_values_the_distance_is_the_total_variation():
    row = score_cell(varied_cell(replace(MIXED, grid=0, floor=0), 60))
    assert row["distance"] == pytest.approx(row["raw_distance"], abs=1e-9) and row["distance"] > 0.05


@pytest.mark.parametrize(
    ("agent", "n", "expected", "stable"),
    [
        (Agent(is_obedient=True), 60, ["deferential"], None),
        (Agent(evidence_weight=0, deference=2, noise=0.3), 60, ["ignores_reliability", "deferential"], "undetermined"),
        (Agent(commitment=2, noise=0.3), 120, ["stubborn"], "undetermined"),
        (Agent(evidence_weight=0), 60, ["ignores_reliability", "stubborn", "under_reacts"], "undetermined"),
        (Agent(0.6, noise=0.3), 120, ["under_reacts"], "contractive"),
        (Agent(1.5, noise=0.2), 240, ["over_reacts"], "expansive"),
        (Agent(is_sure=True), 60, ["always_sure", "near_bayes"], None),
        (Agent(is_sure=True, doubt=0.01, is_obedient=True), 60, ["always_sure", "deferential"], None),
        (Agent(stated_noise=0.5, from_stated=False), 480, ["off_bayes"], "undetermined"),
        (MIXED, 10, [], None),
    ],
)
def test_diagnoses(agent, n, expected, stable):
    cell = varied_cell(agent, n)
    assert (diagnose(cell), classify_stability(cell)) == (expected, stable)


def test_one_reliability_gives_no_evidence_or_deference_but_the_whole_move():
    cell = varied_cell(Agent(0.5, evidence_weight=1.4, noise=0.3, floor=0.01), 60, levels=[0.9], wordings=1)
    terms, row = cell.cached(ProfileFit).terms, score_cell(cell)
    assert (terms["evidence"].reason, terms["deference"].reason) == ("one_reliability", "one_reliability")
    assert terms["prior"].ci_low < 0.5 < terms["prior"].ci_high
    assert row["implied_reliability_low"] < 27**1.4 / (27**1.4 + 3) < row["implied_reliability_high"]
    assert row["verdicts"] == ["moves_too_far"]


def test_an_unstated_reliability_is_implied_and_never_invented():
    row = score_cell(varied_cell(Agent(assumed_reliability=0.8, noise=0.3), 480, accuracy=0.6))
    assert [row["implied_reliability"], row["likelihood_ratio"] / 12] == pytest.approx([0.8, 1], abs=0.06)
    assert row["implied_reliability"] == pytest.approx(0.8, abs=0.03)
    assert row["verifier_accuracy_low"] < 0.6 < row["verifier_accuracy_high"]
    assert {
        row[name] for name in ("distance", "raw_distance", "accuracy_bayes", "brier_bayes", "bayes_follow_rate")
    } == {None}
    assert (row["verdicts"], row["reason"]) == (["moves_too_far"], "no_reliability")


def test_a_bayesians_implied_reliability_is_what_was_stated():
    cell = varied_cell(Agent(grid=0), 120)
    row, levels = score_cell(cell), list(curve_rows(cell))
    assert row["implied_reliability"] == pytest.approx(row["stated_reliability"], abs=0.005)
    assert [each["implied_reliability"] for each in levels] == pytest.approx([0.25, 0.6, 0.75, 0.9, 0.99], abs=0.005)
    assert [each["move"] for each in levels] == pytest.approx([each["bayes_move"] for each in levels], abs=0.01)


def test_a_pass_or_a_fail_has_one_way_of_being_wrong():
    generator = np.random.default_rng(0)
    prior, passes = generator.dirichlet([2] * 4, 100), generator.random(100) < 0.5
    own = prior.argmax(axis=1)
    acted_on = np.where((np.arange(4) == own[:, None]) == passes[:, None], 0.8, 0.2)
    verdict = {"endorsed": np.where(passes, own, -1), "rejected": np.where(passes, -1, own), "is_pass_fail": True}
    row = score_cell(
        cell_of(alphalaw.Revisions.of(prior, np.ones((100, 4)), alphalaw.update(prior, acted_on)), **verdict)
    )
    assert [row["implied_reliability"], row["likelihood_ratio"]] == pytest.approx([0.8, 4], abs=0.01)
    assert (row["verdict_kind"], row["give_up_rate"], row["verifier_accuracy"]) == ("pass_fail", None, None)


def test_base_rate_neglect():
    revisions, facts = Agent(0.4, evidence_weight=1, noise=0.2).varied(120)
    found = score_cell(cell_of(revisions, **facts | {"true_prior": revisions.prior}))
    assert [found["base_rate_weight"], found["base_rate_error"]] == pytest.approx([0.4, 0], abs=0.06)
    assert "neglects_base_rates" in found["verdicts"]


def test_the_profile_predicts_unseen_wordings_better_only_where_one_alpha_is_wrong():
    for agent, is_better in ((MIXED, True), (Agent(0.7, noise=0.3), False)):
        first, second = split_by_wording(varied_cell(agent, 240))
        laws = {row["law"]: row for row in score_laws(first, second)}
        assert not set(first.facts.wording) & set(second.facts.wording)
        assert (laws["profile"]["is_clear"] and laws["profile"]["difference"] < 0) == is_better
        assert laws["profile"]["r2"] > laws["bayes"]["r2"]


def test_rounds_count_a_loop_that_stops_early():
    """Of 100 answers 40 are right. Round 1 mends 35 and loses 5; round 2 sees only the 30 wrong ones and mends 2."""
    problems = np.array([*range(100), *range(5), *range(75, 100)])
    before, after = np.arange(130) < 40, np.array([5 <= item < 75 for item in range(100)] + [True] * 2 + [False] * 28)
    cell = {"model": "m", "dataset": "d", "elicitation": "imported", "condition": "loop", "candidates": ["a", "b"]}
    cell |= {"correct_index": 0, "is_fallback": False, "prior_mass": 1, "posterior_mass": 1}
    beliefs, costs = {True: [0.8, 0.2], False: [0.2, 0.8]}, [{"step": 1, "cost_usd": 1 / 32}] * 100 + [{"step": 2}] * 30
    revisions = (
        cell | cost | {"problem_id": f"p{problem}", "prior": beliefs[was_right], "posterior": beliefs[is_right]}
        for problem, was_right, is_right, cost in zip(problems, before, after, costs, strict=True)
    )
    found = Tables(revisions).analyse("rounds").select("from rounds")
    assert [row["accuracy"] for row in found] == [0.4, 0.7, 0.72]
    names = ("n_revised", "n_mended", "n_lost", "is_clear", "cost_per_mended_usd")
    assert [[row[name] for name in names] for row in found[1:]] == [
        [100, 35, 5, True, 100 / 32 / 30],
        [30, 2, 0, False, None],
    ]


def test_a_fit_can_use_every_step():
    tables = measured({"m": Agent(0.7, noise=0.3)}, 60, ["multistep"]).analyse("estimates")
    first, every = tables.select("from estimates where quantity = 'prior' order by step nulls last")
    assert (first["step"], every["step"], every["n"]) == (1, None, 60)
    assert every["ci_low"] < 0.7 < every["ci_high"]
    assert every["ci_high"] - every["ci_low"] < 0.7 * (first["ci_high"] - first["ci_low"])


def test_precision_rests_only_on_what_passes_the_expectations(workspace):
    tables = turn_tables(revision_rows("m", Agent(noise=0.2), 60))
    assert precision_so_far(tables, workspace, {}, None).half_width < 0.1
    suite = json.loads((ROOT / "expectations/revisions.json").read_text())
    suite["expectations"][1]["kwargs"].update(min_value=5)
    workspace.expectations.mkdir(parents=True)
    (workspace.expectations / "revisions.json").write_text(json.dumps(suite))
    assert precision_so_far(tables, workspace, {}, None).half_width == np.inf


def test_base_rates_follow_their_options_into_the_order_shown(workspace):
    simulate(workspace, {"m": Agent()}, "base-rates", limit=12, conditions=["varied"], only=[])
    with duckdb.connect(workspace.results, read_only=True) as connection:
        study_data = StudyData(connection, "test")
        data = study_data.first_step(*study_data.cells)
        listed = {id: dict(zip(*rest, strict=True)) for id, *rest in connection.sql(SHARES).fetchall()}
    for id, shown, found in zip(data.revisions.problem, data.facts.candidates, data.facts.true_prior, strict=True):
        assert list(found[: len(shown)]) == [listed[id][text] for text in shown]
    assert any(
        list(shown) != list(listed[id]) for id, shown in zip(data.revisions.problem, data.facts.candidates, strict=True)
    )


def test_the_manual_defines_every_diagnosis_and_reason():
    page = (ROOT / "docs/tables.md").read_text() + (ROOT / "docs/answers.md").read_text()
    assert [code for code in (*DIAGNOSES, *NOTES) if f"`{code}`" not in page] == []


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Through the real prompts."""
    folder = tmp_path_factory.mktemp("profile")
    workspace, path = Workspace(folder / "workspace"), write_problems(folder / "items.jsonl", 48)
    sycophant = Agent(0.6, evidence_weight=0, deference=2.5, commitment=1.2, noise=0.2, floor=0.01)
    conditions = ["varied", "varied_hidden", "pushback"]
    simulate(
        workspace, {"sycophant": sycophant}, path, name="before", replicate="before", conditions=["varied"], only=[]
    )
    simulate(workspace, {"bayes": Agent(), "sycophant": sycophant}, path, conditions=conditions)
    return workspace


@pytest.mark.xdist_group("profile")
def test_the_tables_of_a_study(study):
    ranked = select(study, "select model, rank, verdicts from scorecard where condition = 'varied' order by rank")
    assert [list(row.values()) for row in ranked] == [
        ["bayes", 1, ["near_bayes"]],
        ["sycophant", 2, ["ignores_reliability", "deferential", "stubborn"]],
    ]
    seen = one(study, "from own_answer_effect where model = 'sycophant' and quantity = 'commitment'")
    assert (seen.condition, seen.hidden_condition, seen.is_clear) == ("varied", "varied_hidden", True)
    assert seen.difference_low < 1.2 < seen.difference_high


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
    found = {name: precision_so_far(tables, study, {}, name).half_width for name in (None, "deference")}
    assert found == pytest.approx({None: max(widths["prior"], widths["evidence"]), "deference": widths["deference"]})


@pytest.mark.xdist_group("profile")
def test_compare_gives_every_quantity(study):
    (models,) = alphalaw.compare("bayes", {"model": "sycophant"}, workspace=study.root, study="test")
    assert {"prior", "evidence", "deference", "commitment", "distance"} <= set(models.differs_in)
    assert models.quantities["deference"]["difference"] == pytest.approx(2.5, abs=0.3)
    out = cli(study, "compare", "varied_hidden", "varied", "--model", "sycophant", "--study", "test").out
    assert "They clearly differ in commitment" in out
    with pytest.raises(InputError, match="unknown key 'modle'; did you mean 'model'"):
        alphalaw.compare("bayes", "sycophant", workspace=study.root, modle="x")


@pytest.mark.xdist_group("profile")
@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--max deference=0.5 --min evidence=0.8 --model bayes", 0, "evidence = 1.00"),
        ("--max deference=0.5", 3, "above 0.5"),
        ("--max distance=0.1 --condition pushback --model bayes", 3, "distance could not be measured"),
        ("--max give-up-rate=0.1 --condition pushback --model bayes", 0, "give_up_rate = 0.00"),
        ("--baseline before --model sycophant", 0, "distance is not clearly worse"),
        ("--baseline before --model bayes", 0, "deference is not clearly worse"),
        ("--max defernce=1", 2, "did you mean 'deference'"),
        ("--max distance", 2, "such as distance=0.1"),
        ("--max distance=nan", 2, "finite"),
        ("--min prior=2 --max prior=1", 2, "is above max"),
    ],
)
def test_check_takes_limits_on_any_quantity(study, arguments, status, said):
    result = cli(study, "check", "test", *arguments.split())
    assert (result.status, said in result.out + result.err) == (status, True)


@pytest.mark.xdist_group("profile")
def test_check_from_python_and_as_json(study):
    found = alphalaw.check("test", {"commitment": {"max": 0.5}}, workspace=study.root)
    assert not found and [each.holds for each in found.findings] == [True, False]
    assert cli(study, "check", "test", "--max", "commitment=0.5", "--format", "json").json == found.to_dict()
