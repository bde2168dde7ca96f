"""The paper's tables recover what was planted in a simulated agent."""

import duckdb
import numpy as np
import pytest
from scipy import stats

from alphalaw.analysis.classical_tests import fit_line, one_way_anova, paired_t_test
from alphalaw.analysis.paper.calibration import score_confidence
from alphalaw.sql import query
from simulated.agent import Agent
from simulated.cells import measured


def test_the_tables_of_one_step_recover_a_planted_alpha():
    agent = Agent(0.7, noise=0.1, error_rate=None, grid=0)
    tables = measured({"a": agent}, 500, ["baseline", "no_evidence"], ["stated", "logprobs"]).analyse()
    stated = "where elicitation = 'stated'"
    for table in ("domains", "alpha_by_correctness", "alpha"):
        rows = tables.select(
            f"select alpha from {table} where estimator in ('censored', 'within', 'per_problem') and n > 100"
        )
        assert [row["alpha"] for row in rows] == pytest.approx([0.7] * max(len(rows), 4), abs=0.03)
    assert tables.one("select median(alpha) as value from problem_alpha").value == pytest.approx(0.7, abs=0.02)
    both = tables.one("from elicitation_comparison")
    assert (both.mean_stated, both.mean_logprobs) == pytest.approx((0.7, 0.7), abs=0.02)
    assert not both.is_clear
    assert not tables.select("from alpha_by_correctness where is_clear")

    prior = tables.one(f"from calibration {stated} and stage = 'prior' and signal = 'max_probability'")
    assert prior.ece < 0.08
    assert prior.accuracy == pytest.approx(25 / 48, abs=0.06)
    assert prior.auroc > 0.6
    assert tables.one(f"from calibration {stated} and signal = 'vote_share'").auroc > 0.55
    leaking = tables.select(f"select stage, signal from calibration {stated} and is_leaking and stage = 'prior'")
    assert leaking == [{"stage": "prior", "signal": "alpha"}]

    noise = tables.select(f"from ablation_noise {stated} and estimator = 'within' order by flip_rate")
    assert noise[0]["alpha"] > noise[1]["alpha"] > noise[2]["alpha"]
    assert [row["mean_kl"] for row in noise] == pytest.approx(np.array([0, 0.2, 0.4]) * (0.9 - 0.1 / 3) * np.log(27))
    encoding = {
        row["reliability"]: row for row in tables.select(f"from ablation_encoding {stated} and estimator = 'within'")
    }
    assert (encoding[0.9]["alpha"], encoding[0.9]["bayes_reference"]) == pytest.approx((0.7, 1), abs=0.01)
    assert encoding[0.51]["alpha"] > 0.8 > 0.6 > encoding[0.99]["alpha"]
    taus = {row["priors"]: row["tau"] for row in tables.select("from identifiability")}
    assert taus == {"uniform": None, "near uniform": None, "dirichlet": pytest.approx(1, abs=0.02)}

    # The placebo, by hand: posteriors that saw nothing, on the baseline's predictor.
    pairs = tables.select(
        f"""select a.prior, a.evidence, b.posterior from revisions a join revisions b using (elicitation, problem_id)
        {stated} and a.condition = 'baseline' and b.condition = 'no_evidence'""",
    )
    x = np.log([row["prior"] for row in pairs]) + np.log([row["evidence"] for row in pairs])
    y = np.log([row["posterior"] for row in pairs])
    x -= x.mean(axis=1, keepdims=True)
    placebo = tables.one(f"from alpha {stated} and condition = 'baseline' and estimator = 'within'").placebo
    assert placebo == pytest.approx((x * y).sum() / (x * x).sum())


def test_calibration_scores_match_a_calculation_by_hand():
    signal = np.array([0.95] * 10 + [0.25] * 10)
    outcome = np.array([1] * 8 + [0] * 2 + [1] * 3 + [0] * 7, dtype=float)
    scores = score_confidence(signal, outcome)
    assert scores["ece"] == pytest.approx((0.15 + 0.05) / 2)
    assert scores["brier"] == pytest.approx(np.mean((signal - outcome) ** 2))
    assert scores["auroc"] == pytest.approx(
        stats.mannwhitneyu(signal[outcome == 1], signal[outcome == 0]).statistic / 99
    )
    assert score_confidence(signal, np.ones(20))["auroc"] is None


def test_the_summary_code_reproduces_what_follows_from_the_papers_tables():
    """The inputs are the paper's published values, used only to check our arithmetic."""
    connection = duckdb.connect()
    connection.execute(
        """create table alpha as select 's' as study, 'stated' as elicitation, 'pooled' as estimator,
        'baseline' as condition, unnest(?) as alpha, unnest(?) as r2, 1.0 as bayes_reference""",
        [
            [1.240, 1.312, 1.130, 1.203, 1.176, 1.032, 1.134, 1.079],
            [0.862, 0.904, 0.663, 0.9, 0.721, 0.65, 0.59, 0.753],
        ],
    )
    connection.execute("create table conditions as select 's' as study, 'baseline' as condition, 'baseline' as role")
    assert connection.execute(query("alpha_summary"), {"study": "s"}).fetchone()[3:7] == pytest.approx(
        (8, 1.163, 0.084, 0.755), abs=6e-4
    )
    means = [0.838, 0.815, 0.813, 0.784, 0.742, 0.737, 0.543]
    trend = fit_line(range(1, 8), means)
    assert (trend.slope, trend.p_value) == pytest.approx((-0.0397, 0.0137), abs=6e-5)
    assert trend.r2 == pytest.approx(0.735, abs=6e-4)
    summaries = [(32, 0.91, 0.44), (16, 0.85, 0.20), (20, 0.84, 0.23)]
    groups = [mean + sd * stats.zscore(np.arange(n), ddof=1) for n, mean, sd in summaries]
    assert one_way_anova(groups) == pytest.approx((0.31, 0.73), abs=6e-3)
    assert fit_line([0, 0.2, 0.4], [1.163, 1.027, 0.846]).p_value == pytest.approx(0.052, abs=6e-4)
    assert paired_t_test(np.array(means)) == pytest.approx(tuple(stats.ttest_1samp(means, 0)))
