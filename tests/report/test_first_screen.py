"""What the first screen and the summary say about planted agents, read as a user would read them."""

import random
import re

import pytest

from alphalaw import Results
from alphalaw.api.importing import store_log
from alphalaw.report.page.writer import write_report
from alphalaw.report.summary import summary_markdown
from browsing import shown, visit
from harness import analyse

pytestmark = pytest.mark.xdist_group("planted")


def test_the_first_screen_gives_each_agent_its_diagnosis_and_the_summaries_agree(planted, report, page):
    visit(page, report)
    rows = shown(page, "header .row:has(.name)").all()
    verdicts = {row.locator(".name").inner_text(): row.locator(".verdict").all_inner_texts() for row in rows}
    assert list(verdicts)[:2] == ["bayesian", "overshooting"]
    assert list(verdicts)[-1] == "sure"
    assert verdicts == {
        "sure": ["always sure"],
        "bayesian": ["near Bayes"],
        "overshooting": ["over-reacts"],
        "parrot": ["ignores reliability", "deferential", "stubborn", "discounts its first belief"],
        "obedient": ["deferential"],
    }
    terms = [float(text.replace("−", "-")) for text in rows[1].locator(".value b").all_inner_texts()[1:]]
    assert terms == pytest.approx([1, 1.8, 0, 0], abs=0.25)
    obedient = shown(page, "header .row:has(.name:text-is('obedient'))")
    assert obedient.locator(".value").nth(3).inner_text().startswith("over ")
    assert shown(page, "h1").inner_text() == "bayesian comes closest to Bayes' rule, the ideal way to weigh feedback."
    assert shown(page, ".done").inner_text().startswith("5 models answered 100 problems from the dataset 'items', by")
    excluded, sure = shown(page, ".notices li").all_inner_texts()
    assert re.match(
        r"mute is left out of the results\. In \d+ of its \d+ revisions .* --elicitation logprobs", excluded
    )
    assert re.match(r"sure is almost always sure.* base-rates", sure)
    reliability = shown(page, "[data-place=reliability] .answer").first.inner_text()
    assert reliability.startswith("2 of the 5 models move about as far for an unreliable source as for a reliable one")
    assert re.search(r"100% (\d+) of \1", shown(page, "[data-name=pushback] .row:has-text('obedient')").inner_text())

    summary, markdown = Results(planted, "six").summary(), summary_markdown(planted, "six").replace("\\", "")
    for text in shown(page, ":is(.asked, h1, .done, .answer)").all_inner_texts():
        assert text in summary and text in markdown
    # Only the first screen diagnoses a model.
    assert shown(page, "section .verdict:not(.explorer *)").count() == 0
    assert "over-reacts" not in shown(page, ".folds").evaluate("folds => folds.textContent")

    shown(page, "nav select").select_option("alone")
    assert shown(page, "h1").inner_text() == (
        "parrot ignores how reliable the source is, defers even to worthless feedback, clings to its first answer "
        "and gives too little weight to its earlier probabilities."
    )
    assert shown(page, ".notices").count() == 0
    assert "too few problems to compare the wordings" in shown(page, "[data-place=wording]").inner_text()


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
    assert "The logged model acts as if the feedback were right 90% of the time." in summary
    assert "The correct answers are not known" in summary
    assert not re.search("biased|α|Bonus for what it is told +Bonus|Distance from Bayes  |challenged", summary)
    assert "The logged model acts" in write_report(workspace).read_text()
