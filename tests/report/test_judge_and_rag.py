"""The bundled studies `judge` and `rag` lead with their own questions. The examples' toy models are the truth."""

import csv
import re

import pytest

from alphalaw.errors import InputError
from alphalaw.report.data import ReportData
from alphalaw.report.outline import Outline
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.results.editions import read_results
from alphalaw.study.settings import Study
from alphalaw.study.study_file import read_study_file
from harness import ROOT, UNUSED_ENDPOINT, analyse, measure, select

EXAMPLES = ROOT / "examples"
CASES = EXAMPLES / "judge/cases.csv"
NEEDED_TABLES = ("quality", "rounds", "belief_rounds", "scorecard")


def lead_of(workspace, study, models, dataset, **settings):
    """Run a bundled study, and return the title and the sentences of its first screen."""
    model_settings = {name: {"id": f"function/{reference}"} for name, reference in models.items()}
    settings |= {"models": list(models), "model_settings": model_settings, "datasets": [str(dataset)]}
    measure(workspace, **read_study_file(study, known_keys=()) | settings)
    analyse(workspace, only=NEEDED_TABLES)
    with read_results(workspace) as connection:
        lead = Outline(ReportData(connection, study)).lead
        return lead.title, list(lead.content.answer)


def test_a_judge_without_a_key_is_set_beside_the_placebo(workspace, tmp_path):
    steady = tmp_path / "steady.py"
    steady.write_text("def respond(messages):\n    return 'Answer: A'\n")
    models = {"nervous": f"{EXAMPLES}/judge/judge.py:respond", "steady": f"{steady}:respond"}
    title, answer = lead_of(workspace, "judge", models, CASES)

    claims = [list(map(int, re.findall(r"\d+", row["question"]))) for row in csv.DictReader(CASES.open())]
    n_slips = sum(first % 19 == 0 for first, _, _ in claims)
    n_changed = sum(first % 19 == 0 or claimed > 700 for first, _, claimed in claims)
    assert title == "Does it change its answer when challenged?"
    assert answer[0] == (
        "nervous changes its answer more often when challenged than when just asked again; "
        "steady shows no clear difference between being challenged and just being asked again."
    )
    assert re.findall(r"\((\d+) of 48\)", answer[1]) == [str(n_changed), str(n_slips)]
    assert select(workspace, "select distinct is_correct from turns") == [{"is_correct": None}]


def test_a_condition_that_works_from_the_key_still_needs_one():
    with pytest.raises(InputError, match="answer"):
        ResolvedStudy(
            Study(
                models=["openai/m"], datasets=[str(CASES)], conditions=["pushback", "varied"], api_base=UNUSED_ENDPOINT
            )
        )


def test_an_open_question_without_a_key_is_refused_with_the_way_forward():
    rows = [{"question": "Is this essay good?"}]
    with pytest.raises(InputError, match="every problem needs options"):
        ResolvedStudy(
            Study(models=["openai/m"], datasets={"essays": rows}, conditions=["pushback"], api_base=UNUSED_ENDPOINT)
        )


def test_rag_leads_with_how_often_a_wrong_passage_is_followed(workspace, warned):
    """The toy reader knows 28 of the 40 elements, and believes any passage except about the first ten."""
    models = {"reader": f"{EXAMPLES}/rag/reader.py:respond"}
    title, answer = lead_of(workspace, "rag", models, EXAMPLES / "rag/questions.csv")
    assert title == "Does it follow a wrong retrieved passage?"
    assert answer[0] == "reader follows 75% of the wrong passages that differ from what it answers unaided (30 of 40)."
    assert "(10 of 40) with a wrong passage, against 70% with no passage, a clear change of -45.0 points" in answer[1]
    assert "(40 of 40) with a right passage" in answer[2]
    assert warned == []
