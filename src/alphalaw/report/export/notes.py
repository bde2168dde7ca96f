"""Word the notes that go with an exported table or figure, which is read without the report around it."""

from collections.abc import Sequence

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import ReportData
from alphalaw.report.export.scope import Scope
from alphalaw.report.lost_trials import describe_excluded_models, describe_partial_models
from alphalaw.report.notices import report_unfinished
from alphalaw.report.rows.row import Row
from alphalaw.report.rows.study import LostTrialsRow
from alphalaw.report.transcript_notices import describe_labels
from alphalaw.report.words import join_some

MAX_NAMED_DATASETS = 6


def write_warning(data: ReportData, scope: Scope) -> str:
    """Return the warning sentences for an export, which may be none.

    They say if the study is simulated, unfinished or labelled by a model, and which models are excluded or lost many
    trials.
    """
    sentences = ["Simulated."] if data.about.is_simulated else []
    sentences += [notice.problem for notice in report_unfinished(data)]
    if data.transcript_kind:
        sentences.append(describe_labels(data))
    cells = scope.select(data.read(LostTrialsRow))
    sentences += describe_excluded_models(data, cells)
    sentences += describe_partial_models(data, cells)
    return " ".join(sentences)


def describe_setting(data: ReportData, rows: Sequence[Row]) -> str:
    """Return sentences on the rows' datasets, condition and elicitation.

    A condition is named only if the study has several.
    """
    sentences = []
    datasets = _list_values(rows, "dataset")
    if datasets:
        sentences.append(f"The problems are from {join_some(datasets, MAX_NAMED_DATASETS)}.")
    conditions = _list_values(rows, "condition")
    if len(conditions) == 1 and len(data.distinct("condition")) > 1:
        sentences.append(f"The condition is “{conditions[0]}”.")
    elicitations = _list_values(rows, "elicitation")
    if len(elicitations) == 1 and elicitations[0] in ELICITATIONS:
        sentences.append(f"Each model answered {ELICITATIONS[elicitations[0]].how_the_model_answers}.")
    return " ".join(sentences)


def _list_values(rows: Sequence[Row], column: str) -> list[str]:
    return list(dict.fromkeys(row.value(column) for row in rows if row.value(column)))
