"""The report drops no dataset, orders models as their numbers do, and describes only what it shows."""

from functools import cache

import pytest

from alphalaw.report.blocks.chart import Chart
from alphalaw.report.data import ReportData
from alphalaw.report.outline import Outline
from alphalaw.report.sections.terms import CLOSE_TO_BAYES, UNLIKE_BAYES
from alphalaw.report.summary import build_passages
from alphalaw.report.unread_advice import GENERAL_ADVICE, advise_on_unread_replies
from simulated.agent import Agent
from simulated.cells import Tables, revision_rows

BAYESIAN = Agent(noise=0.1)
SOFT = Agent(0.4, noise=0.1)
NEEDED_TABLES = ("quality", "rounds", "scorecard")


def study_of(agents_by_dataset, conditions=("baseline",), tables=NEEDED_TABLES, **columns):
    rows = []
    for dataset, agents in agents_by_dataset.items():
        for model, agent in agents.items():
            for condition in conditions:
                rows += [row | {"dataset": dataset} | columns for row in revision_rows(model, agent, 30, condition)]
    return ReportData(Tables(rows).analyse(*tables).connection, "test")


def table_of(outline, name):
    return next(table for section in outline.all_sections for table in section.tables if table.name == name)


def summary_of(data):
    return "\n".join(passage.text for passage in build_passages(data))


@cache
def reversed_on_the_fourth():
    usual = {"a": BAYESIAN, "b": SOFT}
    return Outline(study_of({"art": usual, "law": usual, "maths": usual, "physics": {"a": SOFT, "b": BAYESIAN}}))


@cache
def with_terms(elicitation):
    agents = {"items": {"bayesian": BAYESIAN}}
    return study_of(agents, tables=(*NEEDED_TABLES, "estimates", "profile"), elicitation=elicitation)


@cache
def two_conditions():
    agents = {"sure": Agent(is_sure=True), "soft": SOFT, "one": BAYESIAN, "two": BAYESIAN}
    return study_of({"items": agents}, conditions=("baseline", "fallible_verifier"))


def test_a_winner_that_is_reversed_on_the_fourth_dataset_is_named():
    headline, exception, *habits = reversed_on_the_fourth().lead.content.answer
    assert headline.startswith("On 3 of the 4 datasets, a comes closest to Bayes' rule")
    assert exception == "But on physics, b comes closest."
    assert "b (art, law and maths) and a (physics) give too little weight to their earlier probabilities." in habits


def test_each_dataset_lists_its_models_in_the_order_of_their_distances():
    table = table_of(reversed_on_the_fourth(), "headline_ranking")
    assert [(row.subject, row.rank) for row in table.rows if row.group == "physics"] == [("b", 1), ("a", 2)]
    assert table.flat_text()[0][:2] == ["Dataset", "Model"]


def test_ties_are_marked_and_a_model_that_is_always_sure_cannot_win():
    outline = Outline(two_conditions())
    rows = {row.subject: row for row in table_of(outline, "headline_ranking").rows}
    assert list(rows)[2:] == ["soft", "sure"]
    assert [rows[name].rank for name in ("one", "two", "soft", "sure")] == [1, 1, 3, None]
    assert rows["one"].remark.endswith("tied with two")
    assert [badge.label for badge in rows["sure"].badges] == ["always sure"]
    assert "tie as the closest" in outline.lead.content.answer[0]
    assert "sure" not in outline.lead.content.answer[0]


def test_sections_about_different_conditions_each_name_their_own():
    sections = {section.spec.nav_label: section.content for section in Outline(two_conditions()).questions}
    assert any(note.startswith("Under the condition 'baseline' the feedback") for note in sections["Profile"].notes)
    assert sections["Profile"].answer[-1] == "These results are from the condition 'baseline'."
    assert sections["Verifier"].answer[-1] == "These results are from the condition 'fallible_verifier'."


def test_a_caption_gives_bayes_values_only_for_the_columns_that_are_shown():
    table = table_of(Outline(with_terms("stated")), "headline_profile")
    assert table.titles == ["Model", "Weight on its first belief", "Bonus for its own answer"]
    assert table.caption.endswith(
        "Bayes' rule has 1 for “Weight on its first belief”, and 0 for “Bonus for its own answer”."
    )


def test_only_a_mark_that_the_legend_names_has_the_colour_of_that_name():
    charts = [block for section in Outline(with_terms("stated")).all_sections for block in section.blocks]
    traces = [trace for chart in charts if isinstance(chart, Chart) for trace in chart.to_plotly()["data"]]
    unnamed_colours = {trace["marker"]["color"] for trace in traces if not trace["name"]}
    assert unnamed_colours
    assert unnamed_colours.isdisjoint({CLOSE_TO_BAYES.colour, UNLIKE_BAYES.colour})


def test_a_log_is_never_told_to_change_the_flags_of_a_run():
    assert "--condition varied" in summary_of(with_terms("stated"))
    summary = summary_of(with_terms("imported"))
    assert "log feedback that states several different reliabilities" in summary
    assert "--" not in summary
    assert "alphalaw run" not in summary


@pytest.mark.parametrize(
    ("reply", "pattern"),
    [
        ("Hmm.\n<pick>B</pick> then.", "<pick>(.*?)</pick>"),
        ("I rate it [[7]] overall.", r"\[\[(.*?)\]\]"),
        ("Let me think.\nRESULT => 12", r"RESULT =>\s*(.+)"),
    ],
)
def test_the_hint_for_unread_replies_fits_them(reply, pattern):
    assert advise_on_unread_replies([reply, reply, "I cannot say."]).endswith(f"--answer-pattern '{pattern}'.")
    assert advise_on_unread_replies([reply, "I cannot say.", "Who knows?"]) == GENERAL_ADVICE
