"""The entry point of every export. `Results.export` calls it."""

import logging
from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from alphalaw.errors import InputError
from alphalaw.report.data import ReportData
from alphalaw.report.export.destination import Destination
from alphalaw.report.export.figures import export_figures
from alphalaw.report.export.study_choice import choose_study
from alphalaw.report.export.tables import export_query, export_tables
from alphalaw.report.notices import report_unfinished
from alphalaw.store.results.query import study_names

logger = logging.getLogger("alphalaw")


def export(
    connection: DuckDBPyConnection, study: str | None, destination: Destination, names: Sequence[str], query: str | None
) -> list[Path]:
    """Write tables, figures or the result of a query, and return the files.

    Args:
        connection: An open connection to the published results.
        study: The study to export. By default a raw table has the rows of every study, and a headline table or a
            figure is of the study that was run last.
        destination: Where to write, and in which format.
        names: The tables or figures to write. By default, all that suit the format.
        query: SQL whose result is written in place of any tables.

    Raises:
        InputError: If a name is not known, or what is asked for does not fit the destination.
    """
    if query is not None and (names or destination.is_for_figures):
        raise InputError("a query is written alone, as csv, parquet, latex or markdown")
    for name in [study] if study else study_names(connection):
        for notice in report_unfinished(ReportData(connection, name)):
            logger.warning("in study '%s': %s", name, notice.problem)

    if destination.is_for_figures:
        return export_figures(choose_study(connection, study), destination, names)
    if query is not None:
        return export_query(connection, study, destination, query)
    return export_tables(connection, study, destination, names)
