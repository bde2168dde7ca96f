"""The page in a browser: its links to conversations, its layout on a phone, and its size."""

import json
import re

import pytest

from alphalaw import Results
from alphalaw.report.blocks.columns import get_column
from alphalaw.report.numbers import percent
from alphalaw.report.page import writer as report_page
from alphalaw.report.page.writer import write_report
from alphalaw.report.styles import DARK_COLOURS, GREY
from browsing import click_mark, drawn, hover_mark, miscounted, shown, visit
from harness import ROOT, one, select

pytestmark = pytest.mark.xdist_group("planted")

OVERFLOWING = """[...document.querySelectorAll('main *:not(.scroll *, svg *)')]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth).length"""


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
    assert sum("Llama" in text for text in shown(page, ".answer").all_inner_texts()) > 0
    dot, track = (shown(page, f"header {part}").first.bounding_box() for part in (".point", ".track"))
    assert dot["y"] + dot["height"] / 2 == pytest.approx(track["y"] + track["height"] / 2, abs=1.5)


def test_a_page_that_cannot_hold_every_conversation_draws_evenly(planted, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_PAGE_BYTES", 0)
    monkeypatch.setattr(report_page, "MIN_CONVERSATION_BYTES", 300_000)
    text = re.search(r'id="conversations-0">(.*?)</script>', write_report(planted, "six").read_text())[1]
    packed = json.loads(text)
    assert 295_000 < len(text.encode()) <= 300_100
    assert 100 < len(packed["conversations"]) < packed["total"] == 2400
    kinds_on_page = set()
    for names, _candidates, _correct_index, outcomes, *_ in packed["conversations"]:
        cell = [packed["texts"][index] for index in names[:4]]
        kinds_on_page.add((*cell, "fallback" in outcomes))
    cells = "select distinct model, dataset, elicitation, condition, is_fallback from revisions where study = 'six'"
    assert kinds_on_page == {tuple(row.values()) for row in select(planted, cells)}


def test_terms_explain_themselves_and_the_page_suits_a_keyboard_a_finger_and_the_dark(report, page):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    page = page.context.browser.new_context(**phone, color_scheme="dark").new_page()
    page.set_default_timeout(90_000)
    visit(page, report)
    tooltip = page.locator("#tooltip")

    # The definition is the manual's own.
    shown(page, "header .how .term:text('95% interval')").tap()
    assert f"| **95% interval** | {tooltip.inner_text()} |" in (ROOT / "docs/glossary.md").read_text()
    shown(page, "header .head .term").first.focus()
    assert tooltip.inner_text() == get_column("distance").meaning
    page.keyboard.press("Escape")
    assert tooltip.is_hidden()

    last_line = shown(page, "header .row").last
    last_line.evaluate("line => scrollBy(0, line.getBoundingClientRect().top - 300)")
    navigation = shown(page, "nav").bounding_box()
    assert shown(page, "header .head").bounding_box()["y"] == pytest.approx(navigation["height"], abs=1)

    marks = [mark.bounding_box() for mark in shown(page, "header .point").all()]
    mark = next(box for box in marks if box["y"] > 300)
    centre = (mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    page.touchscreen.tap(*centre)
    tooltip.wait_for()
    assert "Tap again" in tooltip.inner_text()
    assert "#conversations" not in page.url
    # plotly takes two quick taps for a double click.
    page.wait_for_timeout(400)
    page.touchscreen.tap(*centre)
    page.wait_for_url("**#conversations*")
    page.wait_for_function("() => document.activeElement.dataset.place === 'conversations'")

    colours = "holder => holder.data.map(trace => trace.marker.color)"
    figure = shown(page, "header .plotly-of").first
    assert DARK_COLOURS[GREY] in figure.evaluate(colours)
    page.emulate_media(color_scheme="light")
    drawn(page)
    assert GREY in figure.evaluate(colours)
