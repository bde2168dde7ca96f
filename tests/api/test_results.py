"""`Results` and `show`: a workspace's tables and conversations."""

import duckdb
import pytest

import alphalaw
from alphalaw.errors import InputError
from harness import cli, one

pytestmark = pytest.mark.xdist_group("planted")


def test_a_study_sees_only_its_rows_and_the_calls_that_it_shares(planted):
    whole, alone, six = (alphalaw.Results(planted.root, study) for study in (None, "alone", "six"))
    assert (whole.studies, alone.studies) == (["six", "alone"], ["alone"])
    assert alone.sql("select count(*) as n from revisions where step = ?", [1]).n[0] == 72 * 4
    assert set(alone.table("scorecard").model) == {"parrot"}
    # 'alone' paid for some of the replies that 'six' rests on, and for none that it does not use.
    assert len(six.table("calls")) == len(whole.table("calls")) > len(alone.table("calls"))
    assert "bayesian" not in alone.summary()
    duckdb.connect(planted.results).close()


def test_a_conversation_has_each_turn_once(planted):
    results = alphalaw.Results(planted.root, "alone")
    roles = {
        each.cell["condition"]: [message.role for step in each.steps for message in step.messages]
        for each in results.conversations("p1")
    }
    assert roles["loop"] == ["user", "assistant"] * 3
    assert roles["varied_hidden"] == ["user", "assistant", "note", "user", "assistant"]


def test_show_filters(planted):
    result = cli(planted, "show", "--model", "obedient", "--condition", "pushback", "--gave-up", "--limit", 2)
    card = one(planted, "from scorecard where model = 'obedient' and condition = 'pushback'")
    assert result.out.count("== six · obedient · items · stated · pushback") == 2
    assert result.err.startswith(f"Showing 2 of {card.n_misled} conversations")
    unusable = cli(planted, "show", "--fallback", "--text", "DEPENDS on many").out
    assert unusable.count("== six · mute") == unusable.count("fallback: ") == 5
    # A key of the stored JSON is not part of any conversation.
    assert cli(planted, "show", "--text", "finish_reason").err == "alphalaw: No conversation matches those filters.\n"
    assert "did you mean 'parrot'" in cli(planted, "show", "--model", "parot").err


def test_mistakes_are_named(planted, tmp_path):
    results = alphalaw.Results(planted.root)
    for attempt, message in (
        (lambda: results.table("revision"), "did you mean 'revisions'"),
        (lambda: results.sql("drop table revisions"), "read-only"),
        (lambda: alphalaw.Results(planted.root, "alon"), "did you mean 'alone'"),
        (lambda: alphalaw.Results(tmp_path), "no results yet"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()
