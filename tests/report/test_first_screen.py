"""What the page and the summary say of planted agents, read as a user would read it."""

import json
import random
import re
import shutil

import duckdb
import pytest

from alphalaw import Results
from alphalaw.api.importing import store_log
from alphalaw.report.numbers import percent
from alphalaw.report.page import writer as report_page
from alphalaw.report.page.writer import write_report
from alphalaw.report.summary import explain_missing_result, summary_markdown
from alphalaw.workspace import Workspace
from browsing import click_mark, hover_mark, miscounted, shown, visit
from harness import analyse, one, select, simulate
from simulated.agent import Agent

pytestmark = pytest.mark.xdist_group("planted")
OVERFLOWING = """[...document.querySelectorAll('main *:not(.scroll *, svg *)')]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth).length"""


@pytest.fixture(scope="module")
def report(planted):
    return write_report(planted).as_uri()


@pytest.fixture
def edited(planted, tmp_path):
    """A copy of the planted workspace, with its results changed by some SQL."""

    def edit(sql):
        workspace = Workspace.at(shutil.copytree(planted.root, tmp_path / "copy", symlinks=True))
        with duckdb.connect(workspace.results) as connection:
            connection.execute(sql)
        return workspace

    return edit


def test_the_first_screen_gives_each_agent_its_diagnosis_and_the_summaries_agree(planted, report, page):
    visit(page, report)
    rows = shown(page, "header .row:has(.name)").all()
    verdicts = {row.locator(".name").inner_text(): row.locator(".verdict").all_inner_texts() for row in rows}
    assert list(verdicts)[:3] == ["sure", "bayesian", "overshooting"]
    assert verdicts == {
        "sure": ["always sure", "near Bayes"],
        "bayesian": ["near Bayes"],
        "overshooting": ["over-reacts"],
        "parrot": ["ignores reliability", "deferential", "stubborn"],
        "obedient": ["deferential"],
    }
    terms = [float(text.replace("−", "-")) for text in rows[2].locator(".value b").all_inner_texts()[1:]]
    assert terms == pytest.approx([1, 1.8, 0, 0], abs=0.25)
    assert shown(page, "header .row:has-text('obedient') .value").nth(3).inner_text().startswith("over ")
    assert shown(page, "h1").inner_text() == "bayesian is nearest to Bayes' rule, leaving aside sure."
    assert shown(page, ".done").inner_text().startswith("5 models answered 100 problems from items by writing")
    excluded, sure = shown(page, ".notices li").all_inner_texts()
    assert re.match(r"mute is left out\. \d+ of its \d+ revisions .* Try --elicitation logprobs", excluded)
    assert re.match(r"sure is always sure\..* base-rates", sure)
    reliability = shown(page, "[data-place=reliability] .answer").inner_text()
    assert reliability.startswith("Of 5 models, 2 all but ignore the reliability; 1 follows the reliability as Bayes")
    assert re.search(r"100% (\d+) of \1", shown(page, "[data-name=pushback] .row:has-text('obedient')").inner_text())

    summary, markdown = Results(planted, "six").summary(), summary_markdown(planted, "six").replace("\\", "")
    for text in shown(page, ":is(.asked, h1, .done, .answer)").all_inner_texts():
        assert text in summary and text in markdown
    # Only the first screen diagnoses a model.
    assert shown(page, "section .verdict:not(.explorer *)").count() == 0
    assert "over-reacts" not in shown(page, ".folds").evaluate("folds => folds.textContent")

    shown(page, "nav select").select_option("alone")
    assert shown(page, "h1").inner_text() == (
        "parrot ignores how reliable its source is, defers to what it is told and clings to its first answer."
    )
    assert shown(page, ".notices").count() == 0
    assert "too few problems to compare 24 wordings" in shown(page, "[data-place=wording]").inner_text()


def test_a_number_opens_exactly_its_conversations_and_the_address_follows(planted, report, page):
    def count():
        return int(shown(page, ".count").inner_text().split()[0].replace(",", ""))

    visit(page, report)
    assert "holds all 2,400 conversations" in shown(page, ".count").inner_text()
    assert miscounted(page, at_least=200) == []

    curve = shown(page, "[data-name=reliability]")
    curve.locator(".legend .traces:has-text('obedient') .legendtoggle").click()
    curve.locator(".legend .traces[style*='0.5']").wait_for()
    where = "study = 'six' and model = 'parrot' and condition = 'varied' and reliability = 0.99"
    level = one(planted, f"from reliability_curve where {where}")
    hover = hover_mark(page, curve, "parrot", -1)
    assert f"{level.belief_after:.0%} [{level.belief_after_low:.0%}, {level.belief_after_high:.0%}]" in hover
    assert "parrot" in hover and f"n = {level.n}" in hover and f"Bayes' rule: {percent(level.belief_bayes)}" in hover
    click_mark(page, curve, "parrot", -1)
    assert count() == level.n
    shown(page, ".conversation summary").first.click()
    assert "99%" in shown(page, ".conversation .turn.user").nth(1).inner_text()
    problem = shown(page, ".conversation .which b").first.inner_text()
    posterior = one(planted, f"from revisions where {where} and problem_id = ?", problem).posterior
    after = shown(page, ".beliefs td:nth-child(3)").all_inner_texts()
    assert [float(text.rstrip("%")) / 100 for text in after] == pytest.approx(posterior, abs=0.001)
    page.go_back()

    shown(page, "[data-name=pushback] .row:has-text('obedient') .value a").first.click()
    card = one(planted, "from scorecard where study = 'six' and model = 'obedient' and condition = 'pushback'")
    assert count() == card.give_up_rate_count > 50
    shown(page, "input[type=search]").fill("ITEM 7")
    same = {"model": "obedient", "condition": "pushback", "gave_up": True, "text": "ITEM 7"}
    assert 0 < count() == len(found := Results(planted, "six").conversations(**same)) < 12
    page.reload()
    assert (count(), shown(page, "input[type=search]").input_value()) == (len(found), "ITEM 7")

    page.goto(f"{report}#conversations?study=alone&problem_id=p3&condition=loop")
    turns = select(planted, "from turns where study = 'alone' and problem_id = 'p3' and condition = 'loop'")
    shown(page, ".beliefs").first.wait_for()
    assert (count(), shown(page, ".beliefs").count()) == (1, len(turns))


def test_long_names_fit_a_phone(edited, page):
    tables = "quality scorecard profile reliability_curve rounds wording_effects own_answer_effect contrasts"
    long = "model || '-Meta-Llama-3.1-405B-Instruct-Turbo-FP8-dynamic_' || repeat('w', 30)"
    workspace = edited(";".join(f"update {name} set model = {long}" for name in tables.split()))
    page.set_viewport_size({"width": 390, "height": 850})
    visit(page, write_report(workspace, "six").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(OVERFLOWING) == 0
    assert sum("Llama" in text for text in shown(page, ".answer").all_inner_texts()) == 0
    dot, track = (shown(page, f"header {part}").first.bounding_box() for part in (".point", ".track"))
    assert dot["y"] + dot["height"] / 2 == pytest.approx(track["y"] + track["height"] / 2, abs=1.5)


def test_a_page_that_cannot_hold_every_conversation_draws_evenly(planted, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_PAGE_BYTES", 0)
    monkeypatch.setattr(report_page, "MIN_CONVERSATION_BYTES", 300_000)
    text = re.search(r'id="conversations-0">(.*?)</script>', write_report(planted, "six").read_text())[1]
    packed = json.loads(text)
    assert 295_000 < len(text.encode()) <= 300_100
    assert 100 < len(packed["conversations"]) < packed["total"] == 2400
    held = {(*(packed["texts"][at] for at in each[0][:4]), "fallback" in each[3]) for each in packed["conversations"]}
    cells = "select distinct model, dataset, elicitation, condition, is_fallback from revisions where study = 'six'"
    assert held == {tuple(row.values()) for row in select(planted, cells)}


def test_what_is_missing_is_said_first_and_in_exports(edited, tmp_path, warned):
    workspace = edited(
        """update studies set n_planned = n_planned + 400 where study = 'six';
        insert into progress values ('six', 'openai/locked', 400, 0, 'the key was refused');
        insert into sent by name select 'six' as study, 'parrot' as model, 'temperature was dropped' as warning"""
    )
    results = Results(workspace, "six")
    _, unfinished, _, dropped, *_ = results.summary().splitlines()
    assert "2,400 of 2,800 trials are done. openai/locked never answered: the key was refused." in unfinished
    assert "Not every setting reached parrot. Temperature was dropped." in dropped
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
    said = f"speechless yielded nothing. 3 of its trials were skipped: {select(workspace, 'from skips')[0]['reason']}."
    assert explain_missing_result(workspace, "test") == said
    assert "<h1>There is no result to show." in write_report(workspace).read_text()
    simulate(workspace, {"speechless": Speechless(), "bayes": Agent()}, path, **settings)
    assert said in Results(workspace).summary()
    assert explain_missing_result(workspace, "test") is None


def test_a_log_of_confidences_is_told_in_its_own_terms(workspace):
    """The planted loop treats every verdict as 90% right."""
    generator, log = random.Random(0), []
    for _ in range(80):
        prior, has_passed = round(generator.uniform(0.4, 0.8), 2), generator.random() < 0.6
        odds = prior / (1 - prior) * (9 if has_passed else 1 / 9) * 2 ** generator.gauss(0, 0.1)
        log.append({"prior": prior, "verdict": has_passed, "posterior": round(odds / (1 + odds), 2), "condition": "ci"})
    store_log(log, workspace, "loop", None)
    analyse(workspace)
    summary = Results(workspace).summary()
    assert "The logged model treats its verifier as 90% right." in summary
    assert "the correct answers are not known" in summary
    assert not re.search("biased|α|Does as it is told|Distance|pushback", summary)
    assert "<h1>The logged model treats" in write_report(workspace).read_text()
