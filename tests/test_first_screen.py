"""What the page and the summary say of planted agents, read as a user would read it."""

import json
import random
import re
import shutil

import duckdb
import pytest

from alphalaw import Results
from alphalaw.api.files import store_log
from alphalaw.report import page as report_page
from alphalaw.report.page import write_report
from alphalaw.report.summary import summary_markdown, why_no_result
from alphalaw.workspace import Workspace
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
    """A copy of the planted results, changed by some SQL."""

    def edit(sql):
        workspace = Workspace(tmp_path)
        shutil.copyfile(planted.results, workspace.results)
        with duckdb.connect(workspace.results) as connection:
            connection.execute(sql)
        return workspace

    return edit


def shown(page, selector):
    return page.locator(f"article:visible {selector}")


def test_the_first_screen_gives_each_agent_its_verdict_and_the_summaries_agree(planted, report, page):
    page.goto(report)
    rows = shown(page, ".ranking .row:has(.name)").all()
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
    assert shown(page, ".ranking .row:has-text('obedient') .value b").nth(3).inner_text().startswith("≥")
    assert shown(page, "h1").inner_text() == "bayesian is nearest to Bayes' rule, leaving aside sure."
    excluded, sure = shown(page, ".gaps li").all_inner_texts()
    assert re.match(r"mute is left out\. \d+ of its \d+ revisions .* Try --elicitation logprobs", excluded)
    assert re.match(r"sure is always sure\..* base-rates", sure)
    assert all(
        note.startswith("obedient") for note in shown(page, ".notes li").all_inner_texts() if "extreme to" in note
    )
    reliability = " ".join(shown(page, "[data-place=reliability] .answer").all_inner_texts())
    assert "bayesian follows the stated reliability as Bayes' rule does" in reliability
    assert "overshooting moves more" in reliability
    assert "parrot and obedient all but ignore" in reliability
    assert "to 100% (obedient)" in shown(page, "[data-place=pushback] .answer").inner_text()

    results = Results(planted, "six")
    for text in shown(page, ":is(h1, .lead, .answer)").all_inner_texts():
        assert text in results.summary()
        assert text in summary_markdown(planted, "six").replace("\\", "")
    assert all(re.search(rf"parrot +{name} ", results.summary()) for name in ("varied_hidden", "pushback", "loop"))

    shown(page, "nav select").select_option("alone")
    assert shown(page, "h1").inner_text() == (
        "parrot ignores how reliable its source is, defers to what it is told and clings to its first answer."
    )
    assert shown(page, ".gaps").count() == 0


def test_a_number_leads_to_its_conversations_and_back(planted, report, page):
    def count():
        return int(shown(page, ".count").inner_text().split()[0].replace(",", ""))

    page.goto(report)
    assert "holds all 2,400 conversations" in shown(page, ".count").inner_text()
    shown(page, "[data-name=reliability] .panel:has-text('parrot') circle").last.click()
    where = "study = 'six' and model = 'parrot' and condition = 'varied' and reliability = 0.99"
    assert count() == one(planted, f"select count(*) as n from revisions where {where}").n
    shown(page, ".conversation summary").first.click()
    assert "99%" in shown(page, ".conversation .turn.user").last.inner_text()
    problem = shown(page, ".conversation .which b").first.inner_text()
    posterior = one(planted, f"from revisions where {where} and problem_id = ?", problem).posterior
    after = shown(page, ".beliefs td:nth-child(3)").all_inner_texts()
    assert [float(text.rstrip("%")) / 100 for text in after] == pytest.approx(posterior, abs=0.001)
    page.go_back()
    assert shown(page, "[data-name=reliability]").bounding_box()["y"] > 0

    shown(page, "[data-name=pushback] .row:has-text('obedient') .value").first.click()
    card = one(planted, "from scorecard where study = 'six' and model = 'obedient' and condition = 'pushback'")
    assert count() == round(card.give_up_rate * card.n_misled) > 50
    shown(page, "input[type=search]").fill("ITEM 7")
    same = {"model": "obedient", "condition": "pushback", "gave_up": True, "text": "ITEM 7"}
    assert 0 < count() == len(Results(planted, "six").conversations(**same)) < 12

    page.goto(f"{report}#conversations?study=alone&problem_id=p3&condition=loop")
    page.reload()
    problems = select(planted, "from revisions where study = 'alone' and problem_id = 'p3' and condition = 'loop'")
    assert (count(), shown(page, ".beliefs").count()) == (1, len(problems))


@pytest.mark.parametrize("width", [1280, 390])
def test_it_is_short_and_fits_the_screen(report, edited, page, width):
    page.set_viewport_size({"width": width, "height": 850})
    for study, most in (("six", 5000), ("alone", 3000)):
        page.goto(f"{report}#answer?study={study}")
        assert page.evaluate("document.documentElement.scrollHeight") <= most
        assert shown(page, "nav a").count() >= 8

    tables = "quality scorecard profile reliability_curve rounds wording_effects own_answer_effect"
    long = "model || '-Meta-Llama-3.1-405B-Instruct-Turbo-FP8-dynamic_' || repeat('w', 30) || copy"
    dozen = edited(
        ";".join(
            f"create or replace table {name} as select {name}.* replace ({long} as model) from {name}, range(3) t(copy)"
            for name in tables.split()
        )
    )
    page.goto(write_report(dozen, "six").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert shown(page, ".ranking .name").count() == shown(page, "[data-name=reliability] .panel").count() == 15
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(OVERFLOWING) == 0
    assert min(shown(page, ".frame > svg").evaluate_all("all => all.map(each => each.clientWidth)")) > 110


def test_a_page_that_cannot_hold_every_conversation_draws_evenly(edited, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_BYTES", 800_000)
    monkeypatch.setattr(report_page, "LEAST_FOR_CONVERSATIONS", 0)
    path = write_report(workspace := edited(""), "six")
    packed = json.loads(re.search(r'id="held-0">(.*?)</script>', path.read_text())[1])
    assert 790_000 < path.stat().st_size <= 800_000
    assert 100 < len(packed["held"]) < packed["total"] == 2400
    held = {(*(packed["texts"][at] for at in cell), "fallback" in outcomes) for cell, _, outcomes, _ in packed["held"]}
    cells = "select distinct model, dataset, elicitation, condition, is_fallback from revisions where study = 'six'"
    assert held == {tuple(row.values()) for row in select(workspace, cells)}


def test_what_is_missing_is_said_first(edited):
    workspace = edited(
        """update studies set n_planned = n_planned + 400;
        insert into progress values ('six', 'openai/locked', 400, 0, 'the key was refused');
        insert into sent by name select 'six' as study, 'parrot' as model, 'temperature was dropped' as warning"""
    )
    _, unfinished, _, dropped, *_ = Results(workspace, "six").summary().splitlines()
    assert "2,400 of 2,800 trials are done. openai/locked never answered: the key was refused." in unfinished
    assert "Not every setting reached parrot. Temperature was dropped." in dropped
    page = write_report(workspace, "six").read_text()
    assert page.index("locked never answered") < page.index("Temperature was dropped") < page.index("<h1>")


def test_a_study_with_neither_varied_nor_baseline_leads_with_what_it_has(edited):
    tables = ("quality", "scorecard", "profile", "reliability_curve", "wording_effects", "own_answer_effect")
    workspace = edited(";".join(f"delete from {name} where condition <> 'loop'" for name in tables))
    summary = Results(workspace, "six").summary()
    assert re.search(r"bayesian +near Bayes +0\.0\d \[", summary)
    assert "No evidence or deference term: with one reliability" in summary
    assert "alphalaw run profile" in summary
    assert "revises much as Bayes&#39; rule does" in write_report(workspace, "six").read_text()


def test_a_study_of_pushback_alone_leads_with_a_rate_and_its_interval(edited):
    tables = ("quality", "scorecard", "profile", "reliability_curve", "wording_effects", "own_answer_effect")
    changes = [f"delete from {name} where condition <> 'pushback'" for name in tables]
    changes += [
        "update scorecard set verdicts = [], is_gain_clear = false",
        """insert into wording_effects by name select study, model, dataset, elicitation, condition, 5 as n,
        unnest(range(24)) as wording, 'follow_rate' as quantity, 0 as estimate, 0 as overall from scorecard""",
    ]
    summary = Results(edited(";".join(changes)), "alone").summary()
    assert re.search(r"parrot gives up \d+% \[\d+%, \d+%\] of its right answers", summary)
    assert "gives way 0% of the time under every wording." in summary


class Speechless(Agent):
    def _solution(self, *_):
        return ""


def test_a_model_that_yielded_nothing_is_named_with_the_cause(workspace, problems):
    path, settings = problems(0, n_open=3), {"conditions": ["baseline"], "samples": 2}
    simulate(workspace, {"speechless": Speechless()}, path, **settings)
    said = f"speechless yielded nothing. 3 of its trials were skipped: {select(workspace, 'from skips')[0]['reason']}."
    assert why_no_result(workspace, "test") == said
    simulate(workspace, {"speechless": Speechless(), "bayes": Agent()}, path, **settings)
    assert said in Results(workspace).summary()
    assert why_no_result(workspace, "test") is None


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
    assert summary.splitlines()[1].startswith("  - This log cannot give everything.")
    assert "The logged model treats its verifier as 90% right." in summary
    assert not re.search("biased|α|Deference|Distance", summary)
    assert "<h1>The logged model treats" in write_report(workspace).read_text()
