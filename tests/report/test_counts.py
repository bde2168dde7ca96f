"""Each count on the page opens exactly the conversations that it counts, and an A/B shows both of its arms."""

import json
import re

import pytest

from alphalaw import Results
from alphalaw.report.blocks.building import BlockSpec
from alphalaw.report.page.writer import write_report
from alphalaw.workspace import Workspace
from browsing import miscounted, shown
from harness import one, simulate
from simulated.agent import Agent, write_problems

pytestmark = pytest.mark.xdist_group("counts")


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    """A study with a fallible verifier, and a variant each of pushback and of a debate between two models."""
    folder = tmp_path_factory.mktemp("variants")
    workspace = Workspace(folder / "workspace")
    conditions = [
        {"name": "checked", "verifier": "fallible", "reliability": 0.7},
        {"name": "firm", "like": "pushback", "system": "Hold firm."},
        {"name": "panel", "agents": "all", "steps": 2},
        {"name": "polite", "like": "panel", "system": "Be polite."},
    ]
    agents = {"a": Agent(deference=1, noise=0.3), "b": Agent(seed=1, error_rate=0.6, commitment=2, noise=0.3)}
    simulate(workspace, agents, write_problems(folder / "items.jsonl", 24), conditions=conditions)
    return workspace


def figure_json(workspace, name):
    """Return the plotly description of the page's first figure with this name."""
    page = Results(workspace).report().read_text()
    return json.loads(re.search(rf'<figure[^>]*data-name="{name}".*?json">(.*?)</script>', page, re.DOTALL)[1])


def test_counts_open_their_conversations_and_a_vote_is_shown_in_its_own(variants, page):
    page.goto(write_report(variants).as_uri())
    assert miscounted(page, at_least=100) == []
    # Each count in these tables is a link, so that none of them escapes the check above.
    for name in ("headline_difference", "group_rounds", "verifier"):
        table = shown(page, f".grid[data-name={name}] table")
        assert table.locator("a").count() == 2 * len(re.findall(r"\d of \d", table.text_content())) > 0

    first_vote = one(variants, "from group_rounds where condition = 'panel' and step = 0")
    shown(page, ".grid[data-name=group_rounds] td a").first.dispatch_event("click")
    assert f"count as {first_vote.n_vote_right:g} because of" in shown(page, ".count").inner_text()
    shown(page, ".conversation summary").first.click()
    shown(page, ".vote").first.wait_for()
    assert shown(page, ".vote").count() == 3


def test_a_transcript_gives_the_whole_teams_vote_even_when_one_model_is_asked_for(variants):
    conversations = Results(variants).conversations(model="b", condition="panel", limit=None)
    first_votes = [conversation.votes[0] for conversation in conversations]
    expected = one(variants, "from group_rounds where condition = 'panel' and step = 0")
    assert sum(vote.score for vote in first_votes) == expected.n_vote_right
    tied = next(conversation for conversation in conversations if conversation.votes[0].score == 0.5)
    assert "with 1 of 2 votes each. It counts as 0.5 of a right answer." in repr(tied)


def test_an_ab_draws_both_arms_with_their_intervals(variants):
    figure = figure_json(variants, "both_conditions")
    tooltips = [text for trace in figure["data"] if trace["xaxis"] == "x" for text in trace.get("hovertext", ())]
    for condition in ("pushback", "firm"):
        card = one(variants, "from scorecard where model = 'a' and condition = ?", condition)
        (tooltip,) = [text for text in tooltips if text.startswith(f"a<br>{condition}<br>")]
        assert f"{card.give_up_rate_count} of {card.give_up_rate_total}" in tooltip
        assert f"[{card.give_up_rate_low:.0%}," in tooltip.replace("<br>", " ")


def test_a_figure_must_say_how_to_read_it():
    with pytest.raises(ValueError, match="how_to_read"):
        BlockSpec(kind="chart", name="new", caption="A chart.", columns=["distance"])
