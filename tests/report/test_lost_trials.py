"""A model that refused many of its trials is named in the report and in exports, and is never called near Bayes."""

import pytest

from alphalaw.report.data import ReportData
from alphalaw.report.export.request import ExportRequest, export
from alphalaw.report.notices import list_notices
from simulated.agent import Agent
from simulated.cells import Tables, revision_rows

LOSSES = {
    "the provider rejects the request": "insert into failures by name select {}, 'prior' as stage, 'filtered' as cause",
    "no sample gives an answer": "insert into skips by name select {}, 'no sample gave an answer' as reason",
}


@pytest.mark.parametrize("statement", LOSSES.values(), ids=LOSSES)
def test_a_bayesian_that_lost_most_of_its_trials_is_not_called_near_bayes(statement, tmp_path):
    tables = Tables([*revision_rows("willing", Agent(), 100), *revision_rows("shy", Agent(), 42)])
    lost = "study, 'shy' as model, dataset, elicitation, condition, problem_id"
    unanswered = "from turns where step = 0 and problem_id not in (select problem_id from turns where model = 'shy')"
    tables.connection.execute(f"{statement.format(lost)} {unanswered}")
    connection = tables.analyse().connection

    cards = connection.sql("select model, verdicts, rank from scorecard order by model").fetchall()
    assert cards == [("shy", ["lost_trials"], None), ("willing", ["near_bayes"], 1)]
    warning = "The results of shy are partial, because 58% of its trials (58 of 100) were refused"
    assert any(warning in notice.problem for notice in list_notices(ReportData(connection, "test")))

    request = ExportRequest(
        study="test", names=["headline_ranking"], query=None, models=[], datasets=[], output=tmp_path, format="markdown"
    )
    (path,) = export(connection, request)
    assert warning in path.read_text()
    assert path.read_text().count("near Bayes") == 1
