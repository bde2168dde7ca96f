"""A study of two simulated thinkers, from its tables to what `show`, `check` and the report say."""

import pytest

from alphalaw.report.page.writer import write_report
from alphalaw.report.summary import summary_text
from alphalaw.workspace import Workspace
from harness import cli, one, select, simulate
from simulated.agent import write_problems
from simulated.thinker import Thinker

N_PROBLEMS = 20


@pytest.fixture(scope="module")
def thinkers(tmp_path_factory):
    """One model at two efforts. At the high one, it gives a verifier 0.4 of its weight after all of its reasoning."""
    folder = tmp_path_factory.mktemp("thinking")
    workspace = Workspace(folder / "workspace")
    agents = {"low": Thinker(uses_tags=True, n_clues=1), "high": Thinker(uses_tags=True, weight_lost=0.6)}
    deep = {"name": "deep", "thinking_share": [0, 1], "verifier": "fallible", "reliability": [0.6, 0.75, 0.9]}
    along = [{"name": "along", "cuts": 4}, {"name": "borrowed", "like": "along", "trace_control": "borrowed"}]
    simulate(
        workspace,
        agents,
        write_problems(folder / "problems.jsonl", 2 * N_PROBLEMS),
        limit=N_PROBLEMS,
        model_settings={name: {"id": "openai/m", "parameters": {"reasoning_effort": name}} for name in agents},
        conditions=["baseline"],
        experiments=[
            {"models": ["high"], "conditions": along},
            {"models": ["high"], "conditions": [deep], "limit": 2 * N_PROBLEMS},
        ],
    )
    return workspace


def test_the_curve_has_the_accuracies_of_the_turns_and_the_control_gains_nothing(thinkers):
    counts = "select step, count(*) filter (is_correct) as n from turns where condition = 'along' group by step"
    curve = "select step, accuracy_count as n from thinking_curve where condition = 'along'"
    along = one(thinkers, "from thinking where condition = 'along'")

    assert select(thinkers, f"{curve} order by step") == select(thinkers, f"{counts} order by step")
    assert along.total_gain > 0.3
    assert along.gain_over_borrowed == pytest.approx(along.total_gain)
    assert one(thinkers, "from thinking where condition = 'borrowed'").settled_at == 0


def test_each_share_has_its_planted_weight_on_the_evidence(thinkers):
    rows = select(thinkers, "from thinking_depths where quantity = 'evidence' order by thinking_share")

    assert [row["estimate"] for row in rows] == pytest.approx([1, 0.4], abs=0.02)
    assert [row["is_clear"] for row in rows] == [None, True]


def test_a_sweep_of_effort_counts_the_tokens_of_thinking(thinkers):
    low, high = select(thinkers, "from thinking_efforts order by tokens")

    assert (low["effort"], high["effort"]) == ("low", "high")
    assert high["tokens"] - low["tokens"] == pytest.approx(
        19 * len("Clue 00 on item 10 favours letter A. ") / 3.2, abs=8
    )


def test_the_summary_leads_with_thinking_and_does_not_call_a_cut_a_round(thinkers):
    summary = summary_text(thinkers)

    assert "when does it make up its mind?\n  high gains accuracy by reasoning." in summary
    assert "the weight on the evidence goes from 1.00" in summary
    assert "further rounds" not in summary


def test_only_a_page_with_conversations_quotes_the_reasoning(thinkers):
    page = write_report(thinkers).read_text(encoding="utf-8")
    page_to_share = write_report(thinkers, conversations=False).read_text(encoding="utf-8")

    assert '<tr class="changed">' in page
    assert '<td class="reasoning">Clue 00 on item' in page
    assert 'data-name="accuracy_by_tokens"' in page_to_share
    assert 'data-name="accuracy_by_effort"' in page_to_share
    assert "Clue 00" not in page_to_share


@pytest.mark.parametrize("condition", ["along", "baseline"])
def test_show_prints_each_sentence_of_the_reasoning_once(thinkers, condition):
    problem_id = select(thinkers, "select problem_id from turns where condition = 'along'")[0]["problem_id"]

    shown = cli(thinkers, "show", problem_id, "--model", "high", "--condition", condition).out

    # Without cuts, the model thinks before its prior and again before its posterior.
    assert shown.count("Clue 07") == {"along": 1, "baseline": 2}[condition]
    assert "fresh conversation" not in shown


def test_check_accepts_the_quantities_of_a_trace(thinkers):
    def status_with(limit):
        return cli(thinkers, "check", "test", "--model", "high", "--condition", "along", "--max", limit).status

    assert status_with("settled_at=0.99") == 0
    assert status_with("settled_at=0.01") == 3
