"""What peers cause is measured against a control, and a debate is compared with its best member."""

import re

import numpy as np
import pytest

from alphalaw.report.data import ReportData
from alphalaw.report.sections import changes, debate, peers, sources
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.cells import Tables, add_conversation
from simulated.panels import Listener, hears
from simulated.teams import add_team, answering_team, forecasting_team, team_with_leader

CAUSAL_WORDS = re.compile(r"mov(e|ed|es)\b|follow|persuad|gives? way|takes? up|sway|influenc", re.IGNORECASE)
ONE_STRONG = {"strong": 0.8, "weak": 0.35, "weaker": 0.3}


def analysed(turn_tables):
    return Tables(turn_tables).analyse("quality", "scorecard", "belief_rounds", "group_rounds", "trust", "peer_effects")


def sentences(finder, tables):
    return " ".join(finder(ReportData(tables.connection, "test")).answer)


def faults(tables):
    rows = tables.select("from scorecard where len(verdicts) > 0")
    return {(row["model"], row["condition"]): row["verdicts"] for row in rows}


@pytest.mark.parametrize("make_team", [answering_team, forecasting_team])
def test_without_a_control_nothing_is_said_to_move_an_agent(make_team):
    tables = analysed(make_team(100))
    answer = sentences(peers.build_agreement_section, tables)
    assert "cannot show that the peers caused any change" in answer
    assert not CAUSAL_WORDS.search(answer)
    assert sentences(peers.build_influence_section, tables) == ""
    assert faults(tables) == {}


def test_a_control_takes_away_the_weight_of_peers_who_were_never_seen():
    tables = analysed(forecasting_team(150, control="no-peers"))
    erratic = tables.one("from peer_effects where model = 'erratic' and peer is null")
    assert min(erratic.weight, erratic.control_weight) > 0.6
    assert erratic.weight_effect_low < 0 < erratic.weight_effect_high
    assert sentences(peers.build_influence_section, tables).startswith(
        "erratic, middling and steady show no clear effect of seeing their peers."
    )
    assert sentences(sources.build_crowd_section, tables) == sentences(changes.build_forecasts_section, tables) == ""
    assert faults(tables) == {}


def test_an_agent_that_copies_a_poor_peer_is_found_and_faulted():
    tables = analysed(answering_team(300, copy_rates={"expert": 0.9}, control="reflection"))
    answer = sentences(peers.build_influence_section, tables)
    assert answer.startswith("expert (debate) is moved most by its peers.")
    assert "middling and novice show no clear effect" in answer
    assert "expert is moved most by novice" in answer
    assert faults(tables) == {("expert", "debate"): ["moves_too_far"]}


def test_a_control_that_was_logged_alone_is_scored_against_the_debates_peers():
    """Agent x starts on 'a' and y on 'b'. Then x says 'b' on 15 problems in the debate, and on 5 alone."""
    turn_tables = TurnTables()
    for at in range(20):
        answers = {"x": ["a", "b" if at < 15 else "a"], "y": ["b", "b"]}
        add_team(turn_tables, answers, "a", problem_id=f"p{at}", condition="together", candidates=list("abcd"))
        turns = [Turn(0, Belief(answer="a")), Turn(1, Belief(answer="b" if at < 5 else "c"))]
        problem = {"problem_id": f"p{at}", "candidates": list("abcd"), "correct_index": 0}
        add_conversation(turn_tables, turns, **problem, model="x", agent="only", condition="by itself")
    row = Tables(turn_tables).analyse("peer_effects").one("from peer_effects where peer is null")
    assert (row.model, row.control) == ("x", "by itself")
    assert (row.follow_rate, row.control_follow_rate, row.follow_effect) == pytest.approx((0.75, 0.25, 0.5))


def vote_of(turn_tables):
    tables = Tables(turn_tables).analyse("quality", "scorecard", "group_rounds")
    return tables.one("from group_rounds where step = 3"), sentences(debate.build_debate_section, tables), tables


def test_weak_agents_who_copy_a_strong_one_do_not_beat_a_vote():
    last, answer, tables = vote_of(team_with_leader(200, ONE_STRONG, n_draws=4, elicitation="answer"))
    assert last.equal_cost_gain_low > 0
    assert (last.best_member, last.best_member_votes, last.best_member_affordable_votes) == ("strong", 4, 12)
    assert last.equal_cost_gain_effect == "unclear"
    assert "beats" not in answer

    scores = []
    for row in tables.select("select draws from turns where step = 0 and model = 'strong'"):
        counts = {option: row["draws"].count(option) for option in "abcd"}
        leaders = [option for option, count in counts.items() if count == max(counts.values())]
        scores.append(("a" in leaders) / len(leaders))
    assert last.best_member_accuracy == pytest.approx(np.mean(scores))


def test_a_strong_members_own_vote_is_said_to_do_better():
    _, answer, _ = vote_of(team_with_leader(120, ONE_STRONG, n_draws=8, elicitation="answer"))
    assert answer.startswith("Debate does worse than the best member alone.")


def test_a_logged_debate_is_compared_with_its_best_members_first_answer():
    last, answer, _ = vote_of(team_with_leader(120, ONE_STRONG, model="one model"))
    assert (last.best_member, last.best_member_votes, last.best_member_gain) == ("strong", 1, 0)
    assert answer.startswith(
        "Debate is within 5 points of the best member alone, though it improves on a vote taken before the debate."
    )


def test_a_debate_that_does_better_than_every_member_beats_a_vote():
    team = team_with_leader(120, dict.fromkeys("xyz", 0.45), n_draws=8, final_accuracy=0.95, elicitation="answer")
    assert vote_of(team)[1].startswith(
        "Debate beats a vote taken before the debate, a plain vote of the same cost and the best member alone."
    )


def test_the_interval_allows_for_the_choice_of_the_best_member():
    last, *_ = vote_of(team_with_leader(100, dict.fromkeys("uvwxyz", 0.6), final_accuracy=0.6))
    assert last.best_member_gain_high - last.best_member_gain > 0.17
    assert last.best_member_gain_effect == "unclear"


def test_a_runs_copies_of_one_model_have_no_best_member():
    last, *_ = vote_of(team_with_leader(10, dict.fromkeys("xyz", 0.6), n_draws=4, model="m", elicitation="answer"))
    assert (last.best_member, last.best_member_gain_effect) == (None, None)


@pytest.mark.parametrize(("elicitation", "expected"), [("answer", ["moves_too_little"]), ("imported", [])])
def test_ignoring_good_peers_is_a_fault_only_where_they_are_known_to_have_been_shown(elicitation, expected):
    turn_tables = TurnTables()
    for at in range(40):
        for condition in ("debate", "reflection"):
            answers = {"deaf": ["b", "b"], "sound": ["a", "a"]}
            add_team(turn_tables, answers, "a", problem_id=f"p{at}", condition=condition, elicitation=elicitation)
    tables = Tables(turn_tables).analyse("scorecard")
    assert tables.one("from scorecard where model = 'deaf' and condition = 'debate'").verdicts == expected


def test_a_channel_with_no_result_is_named_as_not_measured():
    channels = {"source": {"reliability": [0.75], "channel": ["user", "document", "peer"]}}
    tables = analysed(hears(Listener(noise=0.2), 60, sources=channels, condition="channels"))
    expected = "m shows no clear preference among a document, a peer and the user (a tool was not measured)."
    assert sentences(sources.build_channels_section, tables) == expected
