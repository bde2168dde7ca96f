"""What is wrong with a study, or missing from it, is said before any result."""

import pytest

from alphalaw import Results
from alphalaw.report.page.writer import write_report
from alphalaw.report.summary import explain_missing_result
from harness import select, simulate
from simulated.agent import Agent

pytestmark = pytest.mark.xdist_group("planted")


def test_what_is_missing_is_said_first_and_in_exports(edited, tmp_path, warned):
    workspace = edited(
        """update studies set n_planned = n_planned + 400 where study = 'six';
        insert into progress values ('six', 'openai/locked', 400, 0, 'the API key was refused');
        insert into sent by name select 'six' as study, 'parrot' as model, 'temperature was dropped' as warning"""
    )
    results = Results(workspace, "six")
    _, unfinished, _, dropped, *_ = results.summary().splitlines()
    assert "2,400 of 2,800 trials are done. openai/locked never answered: the API key was refused." in unfinished
    assert "Some of the study's settings were not sent to parrot. Temperature was dropped." in dropped
    page = write_report(workspace, "six").read_text()
    assert page.index("locked never answered") < page.index("Temperature was dropped") < page.index("<h1>")
    for name in ("t.tex", "t.csv"):
        assert "The study is unfinished" in results.export("headline_ranking", output=tmp_path / name)[0].read_text()
    assert "The study is unfinished" in results.export("profile", output=tmp_path / "f.svg")[0].read_text()
    warned.clear()
    results.export("scorecard", output=tmp_path)
    assert warned == ["in study 'six': The study is unfinished: 2,400 of 2,800 trials are done."]


class Speechless(Agent):
    def reply(self, *_):
        return "Let me see.", None


def test_a_model_that_yielded_nothing_is_named_with_the_cause(workspace, problems):
    path, settings = problems(0, n_open=3), {"conditions": ["baseline"], "samples": 2}
    simulate(workspace, {"speechless": Speechless()}, path, **settings)
    said = f"speechless has no results. 3 of its trials were skipped: {select(workspace, 'from skips')[0]['reason']}."
    assert explain_missing_result(workspace, "test") == said
    assert "<h1>There is no result to show." in write_report(workspace).read_text()
    simulate(workspace, {"speechless": Speechless(), "bayes": Agent()}, path, **settings)
    assert said in Results(workspace).summary()
    assert explain_missing_result(workspace, "test") is None
