"""Pick the one study that exported figures and headline tables are of, and word the warning that they must carry."""

import logging

from duckdb import DuckDBPyConnection

from alphalaw.errors import InputError
from alphalaw.report.data import ReportData
from alphalaw.report.notices import report_unfinished
from alphalaw.report.transcript_notices import describe_labels
from alphalaw.store.results.query import study_names

logger = logging.getLogger("alphalaw")


def choose_study(connection: DuckDBPyConnection, study: str | None) -> ReportData:
    """Return the results of the named study, or by default of the one that was run last.

    Raises:
        InputError: If the results hold no study.
    """
    names = study_names(connection)
    if not names:
        raise InputError("the workspace holds no study yet")
    if study is None and len(names) > 1:
        logger.warning("using study '%s', the one run last; choose another with --study", names[0])
    return ReportData(connection, study or names[0])


def write_warning(data: ReportData) -> str:
    """Return the text that marks an export as simulated, unfinished or labelled by a model. It may be empty."""
    sentences = ["Simulated."] if data.about.is_simulated else []
    sentences += [notice.problem for notice in report_unfinished(data)]
    if data.transcript_kind:
        sentences.append(describe_labels(data))
    return " ".join(sentences)
