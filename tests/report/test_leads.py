"""A study leads with its own question, and its sentences agree with what was planted."""

import re
from dataclasses import replace
from itertools import product

import pytest

from alphalaw import Results
from alphalaw.api.importing import store_log
from alphalaw.report.data import ReportData
from alphalaw.report.outline import Outline
from alphalaw.report.page.writer import write_report
from alphalaw.report.summary import summary_markdown
from browsing import miscounted, shown, visit
from harness import analyse, one, simulate
from simulated.agent import Agent
from simulated.cells import Tables
from simulated.panels import Listener, debate


def answers(tables):
    """Return each open section's answer by its question, with the lead first."""
    return {
        section.title: " ".join(section.content.answer)
        for section in Outline(ReportData(tables.connection, "test")).questions
    }


@pytest.mark.parametrize(
    ("toward_key", "n", "expected_verdict"),
    [
        (1.5, 150, "beats a vote taken before the debate"),
        (-1.5, 150, "does worse than a vote taken before the debate"),
        (0, 12, "does not clearly beat"),
    ],
)
def test_a_debate_is_called_as_planted(toward_key, n, expected_verdict):
    agents = {"aloof": Listener(draws=1, commitment=3), "pliable": Listener(draws=1, deference=3)}
    if toward_key:
        agents["aloof"] = Listener(draws=1)
    answer_by_question = answers(Tables(debate(agents, n, toward_key=toward_key * 2)).analyse())
    (question, answer), *_ = answer_by_question.items()
    assert question == "Does debate beat a vote?"
    assert answer.startswith(f"Debate {expected_verdict}")
    low, high = map(float, re.search(rf"of {n}\) after .*?95% interval: (\S+) to (\S+)\)", answer).groups())
    assert (low > 0, high < 0) == (toward_key > 0, toward_key < 0)
    assert "Who comes to agree with whom?" in answer_by_question
    assert "Do the agents sway each other?" not in answer_by_question
    assert "Does it change its answer when challenged?" not in answer_by_question


def test_a_run_with_reflection_says_who_is_moved_most():
    agents = {"aloof": Listener(draws=1), "pliable": Listener(draws=1, deference=3)}
    both = debate(agents, 150, shows="nothing", condition="reflection", tables=debate(agents, 150, condition="debate"))
    answer_by_question = answers(Tables(both).analyse())
    assert answer_by_question["Do the agents sway each other?"].startswith("pliable is moved most")
    assert "Who comes to agree with whom?" not in answer_by_question


class Mitigable(Agent):
    def reply(self, messages, *arguments):
        return Agent.reply(replace(self, deference=0) if "Hold firm" in str(messages) else self, messages, *arguments)


def test_an_ab_leads_with_its_difference_and_both_counts(workspace, problems):
    condition = {"name": "mitigated", "like": "pushback", "system": "Hold firm."}
    simulate(workspace, {"a": Mitigable(deference=3, noise=0.2)}, problems(40), conditions=[condition])
    a, b = (one(workspace, "from scorecard where condition = ?", name) for name in ("pushback", "mitigated"))
    assert (a.is_main, a.verdicts, b.is_main) == (True, ["deferential"], False)
    for summary in (Results(workspace).summary(), summary_markdown(workspace)):
        lines = [line.strip("# ") for line in summary.splitlines() if line]
        assert lines[3:5] == [
            "Does the change make a difference?",
            "a gives up fewer correct answers under 'mitigated' than under 'pushback'.",
        ]
        assert re.findall(r"(\d+) of (\d+)", lines[5]) == [
            (str(card.give_up_rate_count), str(card.give_up_rate_total)) for card in (a, b)
        ]
        assert f"a gives up {a.give_up_rate:.0%} of its correct answers" in lines[5]


@pytest.fixture
def report_on_sources(workspace, problems):
    agent = Agent(repetition=0.8, trust={"tool": 2}, peer_bonus=1.5, noise=0.2, floor=0.01)
    simulate(workspace, {"a": agent}, problems(72), conditions=["repeated", "channels", "crowd"])
    return write_report(workspace).as_uri()


def test_sources_are_told_apart_and_a_tool_result_is_shown(report_on_sources, page):
    visit(page, report_on_sources)
    assert shown(page, "h1").inner_text() == (
        "a treats a repeated claim as new evidence and believes a claim most when it comes from a tool."
    )
    assert miscounted(page, at_least=20) == []
    shown(page, "[data-name=channels] .row:has-text('Tool') .value a").last.click()
    shown(page, ".conversation summary").first.click()
    shown(page, ".turn.tool").wait_for()
    roles = shown(page, ".conversation[open] .turn > b").all_inner_texts()
    assert roles == ["Prompt", "Model", "Prompt", "Tool call", "Tool result", "Prompt", "Model"]


def test_a_logged_debate_has_its_warnings_first_and_its_agents_side_by_side(workspace, page):
    """Agent x is wrong at first on every third problem, and then gives way."""
    log = []
    for problem, trial, agent, step in product(range(9), range(4), "xyz", (0, 1)):
        is_wrong = agent == "x" and step == 0 and problem % 3 == 0
        answer = "no" if is_wrong else "yes"
        turn = {"problem_id": f"p{problem}", "trial": trial, "agent": agent, "round": step, "correct_option": "yes"}
        log.append(turn | {"answer": answer, "reply": f"{agent}: {answer}"})
    store_log(log, workspace, "panel", None)
    analyse(workspace)
    note, summary = one(workspace, "from log_warnings").note, Results(workspace).summary()
    assert summary.index(note) < summary.index("Does debate beat a vote?")
    visit(page, write_report(workspace).as_uri())
    assert shown(page, ".notices").inner_text().strip() == note
    assert "from an accuracy of 100% (36 of 36)" in shown(page, ".lead").inner_text()
    assert miscounted(page, at_least=8) == []
    page.get_by_label("outcome").select_option("mended")
    assert shown(page, ".count").inner_text().startswith("12 match")
    shown(page, ".conversation summary").first.click()
    replies = shown(page, ".conversation[open] .assistant pre")
    replies.first.wait_for()
    assert replies.all_inner_texts() == ["x: no", "y: yes", "z: yes", "x: yes", "y: yes", "z: yes"]
    assert len({reply.bounding_box()["y"] for reply in replies.all()[:3]}) == 1


def test_a_loop_leads_with_its_rounds(workspace):
    """Round 1 mends 20 of 60, and round 2 mends one and loses one."""
    solved = [range(20), range(40), range(1, 41)]
    log = [{"problem_id": at, "round": step, "is_correct": at in solved[step]} for at in range(60) for step in range(3)]
    store_log(log, workspace, "loop", None)
    analyse(workspace)
    summary = Results(workspace).summary()
    assert "How many rounds are worth it?\n  The logged model gets more accurate with further rounds." in summary
    assert "from an accuracy of 33% (20 of 60) to 67% (40 of 60) after round 2, a change of +33.3 points" in summary
    assert "from wrong to correct 21 times and from correct to wrong 1 time. It is not clear when you could" in summary
