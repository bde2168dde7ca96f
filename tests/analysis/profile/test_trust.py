"""How far a model follows each channel, against planted trust."""

import pytest

from alphalaw.analysis.profile import trust
from alphalaw.analysis.profile.fit import ProfileFit
from simulated.cells import Tables
from simulated.panels import ASSUMED, FOUR_CHANNELS, Listener, first_steps, hears


def weights_of(listener, n, **design):
    return ProfileFit(first_steps(hears(listener, n, **design))["m"])


def test_the_planted_trust_in_each_channel_is_recovered_and_ranked():
    tables = Tables(hears(Listener(assumes=ASSUMED, noise=0.3), 240, sources=FOUR_CHANNELS)).analyse("trust")
    by_channel = {row["level"]: row for row in tables.select("from trust where factor = 'channel'")}
    assert {level: row["implied_reliability"] for level, row in by_channel.items()} == pytest.approx(ASSUMED, abs=0.03)
    assert [by_channel[level]["rank"] for level in ("tool", "user", "document", "peer")] == [1, 2, 3, 4]


def test_channels_that_drew_other_reliabilities_are_not_said_to_differ():
    sources = {"source": FOUR_CHANNELS["source"] | {"reliability": [0.3, 0.6, 0.95]}}
    rows = list(trust.compare_levels(weights_of(Listener(), 120, sources=sources).data, "channel"))
    assert not any(row["is_spread_clear"] for row in rows)
    assert all(row["implied_reliability"] == pytest.approx(row["stated_reliability"], abs=0.02) for row in rows)


def test_trust_from_answers_alone_is_counted():
    listener = Listener(assumes={"tool": 0.99, "peer": 0.3}, draws=1)
    tables = Tables(hears(listener, 240, sources=FOUR_CHANNELS)).analyse("trust")
    rows = tables.select("from trust where factor = 'channel' order by level")
    by_hand = tables.connection.execute(
        """select count(*) filter (later.answer = signals.answer), count(*) from signals
        join turns as later using (problem_id, step) join (from turns where step = 0) as first using (problem_id)
        where first.answer <> signals.answer group by channel order by channel"""
    ).fetchall()
    assert [(row["follow_rate_count"], row["n"]) for row in rows] == by_hand
    assert {(row["implied_reliability"], row["reason"], row["is_spread_clear"]) for row in rows} == {
        (None, "one_answer", True)
    }
