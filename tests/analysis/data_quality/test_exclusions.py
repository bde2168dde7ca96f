"""Fallbacks stay out of the fits, and the expectation suites decide which cells are excluded."""

import json
import re

import pytest

from alphalaw.store.results.validation import validate_study
from harness import ROOT
from simulated.agent import Agent
from simulated.cells import measured


def test_fallbacks_are_kept_out_and_the_suite_decides_who_is_excluded(workspace):
    agents = {"often": Agent(1.5, noise=0.3, fallback_rate=0.3), "seldom": Agent(1.5, noise=0.3, fallback_rate=0.1)}
    tables = measured(agents, 400, ["baseline", "no_evidence"])
    validate_study(tables.connection, workspace, "test")
    tables.analyse()
    headline = """from alpha join quality using (model, condition)
        where estimator = 'censored' and condition = 'baseline' and model = ?"""
    often, seldom = (tables.one(headline, name) for name in agents)
    assert (often.is_excluded, often.alpha, often.fallback_rate) == (True, None, pytest.approx(0.3, abs=0.05))
    assert (seldom.is_excluded, seldom.alpha) == (False, pytest.approx(1.5, abs=0.07))
    assert seldom.alpha_if_filled != seldom.alpha_unfilled
    assert not tables.select("from revisions where is_fallback and is_clean")
    for table in ("problem_alpha", "domains", "ablation_noise", "ablation_encoding", "alpha_by_correctness"):
        assert tables.select(f"select distinct model from {table} where alpha is not null") == [{"model": "seldom"}]
    assert re.search(r"Excluded: \d\d\.\d% of the model.+?above the limit of 20%", tables.page())

    def use_suite(name, change):
        suite = json.loads((ROOT / "expectations" / name).read_text())
        change(suite["expectations"])
        workspace.expectations.mkdir(parents=True, exist_ok=True)
        (workspace.expectations / name).write_text(json.dumps(suite))
        validate_study(tables.connection, workspace, "test")
        tables.analyse("alpha", "quality")

    use_suite("fallback_rate.json", lambda listed: listed[0]["kwargs"].update(max_value=0.5))
    assert tables.one(headline, "often").alpha == pytest.approx(1.5, abs=0.08)
    use_suite("revisions.json", lambda listed: listed[1]["kwargs"].update(min_value=5))
    assert not tables.select("from revisions where is_clean")
    assert tables.one("from validations where arguments->>'column' = 'k'").n_unexpected == 1600
    with pytest.raises(Exception, match="cannot use 'expect_nothing'"):
        use_suite("revisions.json", lambda listed: listed[0].update(type="expect_nothing"))
    with pytest.raises(Exception, match="must judge single rows"):
        use_suite("revisions.json", lambda listed: listed[0]["kwargs"].update(column="misspelt"))
