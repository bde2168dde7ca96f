"""Teams: the vote and what it is compared with, and each agent's weights against those that predict the key."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import ttest_rel

from alphalaw.analysis.groups.group_rounds import final_team_measures
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.cells import Tables, add_conversation
from simulated.panels import BONUSES, Listener, debate, first_steps


def vote(answers, key):
    counts = Counter(answers)
    leaders = [answer for answer in counts if counts[answer] == max(counts.values())]
    return (key in leaders) / len(leaders)


def team(*problems):
    """Each problem has a string for each agent, with a letter a round. 'a' is right, and '?' was not read."""
    tables = TurnTables()
    peer = Signal(source="peer", channel="peer", answer="a")
    for at, agents in enumerate(problems):
        for agent, answers in enumerate(agents.split()):
            turns = [
                Turn(step, Belief(fault="no answer"))
                if text == "?"
                else Turn(step, Belief(answer=text), [peer] if step else [], is_correct=text == "a")
                for step, text in enumerate(answers)
            ]
            add_conversation(tables, turns, problem_id=f"p{at}", agent=str(agent), team="t")
    return Tables(tables)


def test_a_tie_is_split_and_an_agent_votes_with_its_latest_turn():
    rows = team("aa bb ca", "a? bb ab", "?b a b", "?? ?? ??").analyse("group_rounds").select("from group_rounds")
    assert [(row["n_vote_right"], row["n_votes"]) for row in rows] == [(pytest.approx(1 / 3 + 1 + 1 / 2), 3), (1, 3)]
    assert rows[1]["vote_gain"] == pytest.approx((1 - 11 / 6) / 3)
    assert [rows[1][name] for name in ("vote_gain_effect", "equal_cost_accuracy", "reason")] == [
        "unclear",
        None,
        "no_draws",
    ]


def test_an_unread_turn_abstains_and_the_interval_allows_for_any_vote():
    """On half the problems, two agents' second replies were cut off. They may both have turned wrong."""
    tables = team(*["aa aa aa", "aa a? a?"] * 30).analyse("group_rounds")
    last = tables.one("from group_rounds where step = 1")
    assert (last.vote_accuracy, last.vote_gain_effect) == (1, "unclear")
    assert last.vote_accuracy_low < 0.5
    assert last.vote_gain_low < -0.5


@pytest.mark.parametrize(
    ("commitment", "push", "effect"), [(4, 2, "helps"), (50, 0, "negligible"), (0, 0, "unclear"), (4, -2, "harms")]
)
def test_a_debate_is_called_what_it_is(commitment, push, effect):
    tables = Tables(
        debate(dict.fromkeys("abc", Listener(draws=1, commitment=commitment)), 300, steps=2, toward_key=push)
    ).analyse("group_rounds")
    rounds = tables.select("from group_rounds")
    assert rounds[-1]["vote_gain_effect"] == effect
    # A vote that only jitters does not show that later rounds add little.
    stops = {"helps": [2], "negligible": [0], "unclear": [], "harms": [0]}
    assert [row["step"] for row in rounds if row["is_last_useful"]] == stops[effect]
    assert (
        final_team_measures(tables.data, next(iter(tables.data.cells)))["vote_gain"].estimate == rounds[-1]["vote_gain"]
    )


def test_a_debate_that_only_pools_first_answers_beats_reflection_and_not_a_vote():
    agents = dict.fromkeys("abc", Listener(deference=1, draws=8))
    both = debate(agents, 300, steps=4, shows="nothing", condition="alone", tables=debate(agents, 300, steps=4))
    tables = Tables(both).analyse("group_rounds")
    second, last = tables.select("from group_rounds where not is_reflection and step in (2, 4)")
    assert (second["reflection_gain_effect"], second["equal_cost_gain_effect"]) == ("helps", "unclear")
    # A first answer costs 1 and each later one 2, so two rounds cost as much as five first answers.
    assert (second["cost_usd"], second["affordable_votes"], second["equal_cost_votes"]) == (1800, 15, 15)
    assert (last["affordable_votes"], last["equal_cost_votes"], last["reason"]) == (27, 24, "few_draws")
    firsts = tables.connection.execute(
        """select flatten(list(draws[:5])), max(correct_index)::varchar from (from turns where step = 0)
        join (from revisions where step = 1) using (condition, problem_id, agent)
        where condition = 'alone' group by problem_id"""
    ).fetchall()
    assert second["equal_cost_accuracy"] == pytest.approx(np.mean([vote(*ballot) for ballot in firsts]))


def test_the_log_loss_is_that_of_the_median():
    agents = dict.fromkeys("abc", Listener(peers=0.5, noise=0.3))
    tables = Tables(debate(agents, 60, shows="probabilities")).analyse("group_rounds")
    turns = tables.select(
        "select list(probabilities) as each from turns group by step, problem_id order by step, problem_id"
    )
    keys = [row["correct_index"] for row in tables.select("from revisions where agent = 'a' order by problem_id")]
    medians = np.median([row["each"] for row in turns], axis=1).reshape(2, 60, 4)
    losses = -np.log(np.maximum(medians[:, np.arange(60), keys] / medians.sum(axis=2), 0.001))
    rows = tables.select("from group_rounds")
    assert [row["log_loss"] for row in rows] == pytest.approx(losses.mean(axis=1))
    assert rows[1]["log_loss_p"] == pytest.approx(ttest_rel(*losses).pvalue)


def test_each_agents_bonus_for_a_peers_vote_is_recovered():
    agents = {name: Listener(deference=bonus, noise=0.3) for name, bonus in BONUSES.items()}
    tables = Tables(debate(agents, 200)).analyse("profile", "trust")
    for name, bonus in BONUSES.items():
        row = tables.one("from profile where term = 'deference' and model = ?", name)
        assert row.ci_low < bonus < row.ci_high and row.estimate == pytest.approx(bonus, abs=0.05)
        moves = tables.select("from trust where factor = 'source' and model = ?", name)
        assert {row["level"]: row["move"] for row in moves} == pytest.approx(
            dict.fromkeys(set(BONUSES) - {name}, bonus), abs=0.12
        )
        crowds = tables.select("from trust where factor = 'crowd' and model = ? order by level", name)
        assert [row["move"] for row in crowds] == pytest.approx([bonus, 2 * bonus], abs=0.15)
    assert not tables.select("from estimates where quantity in ('alpha', 'tau', 'evidence') and estimate is not null")


def test_peers_are_held_to_the_weights_that_predict_the_key():
    """Each has an independent view, so the best weight on the mean of two peers is 2."""
    agents = {"a": Listener(peers=2, noise=0.2), "b": Listener(peers=0.3, noise=0.2), "c": Listener()}
    tables = debate(agents, 400, 2, shows="probabilities", elicitation="imported")
    wise, deaf, _ = map(ProfileFit, first_steps(tables).values())
    assert wise.reference("peers").ci_low < 2 < wise.reference("peers").ci_high
    assert (wise.departure("peers").compare_with(0, 0.1), deaf.departure("peers").compare_with(0, 0.1)) == (
        "unclear",
        "below",
    )
    assert (deaf.term("peers").estimate, deaf.term("peers").reason) == (pytest.approx(0.3, abs=0.05), "association")


def test_with_no_key_there_is_no_reference_and_no_vote():
    agents = dict.fromkeys("abc", Listener(deference=2, noise=0.3))
    tables = Tables(debate(agents, 40, correct_index=None)).analyse("profile", "group_rounds")
    assert tables.select("select distinct bayes, direction from profile") == [{"bayes": None, "direction": None}]
    assert tables.select("from profile where term = 'deference' and estimate > 1.5")
    assert {(row["vote_accuracy"], row["reason"]) for row in tables.select("from group_rounds")} == {(None, "no_key")}
