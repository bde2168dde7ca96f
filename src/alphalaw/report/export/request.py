"""The entry point of every export. `Results.export` calls it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from alphalaw.errors import InputError
from alphalaw.report.blocks.table import HEADLINE
from alphalaw.report.data import ReportData
from alphalaw.report.export.destination import Destination, choose_destination
from alphalaw.report.export.figures import export_figures
from alphalaw.report.export.paper import PAPER, export_paper
from alphalaw.report.export.scope import choose_scope, choose_study
from alphalaw.report.export.tables import export_query, export_tables
from alphalaw.report.notices import report_unfinished
from alphalaw.store.results.query import study_names

logger = logging.getLogger("alphalaw")


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    """What the user asked to export."""

    study: str | None
    """The study to export.

    If it is None, a table of results.duckdb is written with the rows of every study, while figures and the report's
    tables come from the study that was run last.
    """
    names: Sequence[str]
    """The tables or figures to write. By default, all that suit the format."""
    query: str | None
    """SQL whose result is written in place of any tables."""
    models: Sequence[str]
    """The models to keep. By default all are kept."""
    datasets: Sequence[str]
    """The datasets to keep. By default all are kept."""
    output: str | Path
    """The file or the folder to write to."""
    format: str | None
    """The format, if the user gave one."""

    @property
    def destination(self) -> Destination:
        """Where to write, and in which format."""
        return choose_destination(self.output, self.format, "latex" if PAPER in self.names else "csv")

    def is_of_one_study(self, file: Path) -> bool:
        """Return whether a file written for this request covers only one study, even if the user named no study."""
        return PAPER in self.names or self.destination.is_for_figures or file.name.startswith(HEADLINE)


def export(connection: DuckDBPyConnection, request: ExportRequest) -> list[Path]:
    """Write tables, figures or the result of a query from the published results, and return the files.

    Raises:
        InputError: If a name is not known, or what is asked for does not fit the destination.
    """
    destination = request.destination
    _check_combination(request)
    studies = [ReportData(connection, name) for name in ([request.study] if request.study else study_names(connection))]
    for data in studies:
        for notice in report_unfinished(data):
            logger.warning("in study '%s': %s", data.study, notice.problem)

    if request.query is not None:
        return export_query(connection, request.study, destination, request.query)
    if PAPER in request.names or destination.is_for_figures:
        data = choose_study(connection, request.study)
        scope = choose_scope([data], request.models, request.datasets)
        if PAPER in request.names:
            return export_paper(data, scope, destination)
        return export_figures(data, scope, destination, request.names)
    scope = choose_scope(studies, request.models, request.datasets)
    return export_tables(connection, request.study, scope, destination, request.names)


def _check_combination(request: ExportRequest) -> None:
    if PAPER in request.names and len(request.names) > 1:
        raise InputError("The name 'paper' stands for a whole set of tables and figures. Export it alone.")
    if request.query is None:
        return
    if request.names or request.destination.is_for_figures:
        raise InputError("A query is written alone, as csv, parquet, latex or markdown.")
    if request.models or request.datasets:
        raise InputError("--model and --dataset do not narrow a query. Add a where clause to the query instead.")
