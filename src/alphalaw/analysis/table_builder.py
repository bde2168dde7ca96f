"""Define an analysis: a result table together with the function that builds its rows.

Each module that fills a table ends with one `Analysis`. `tables` lists them, and the flow `analyze` runs them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.store.results.table import Table, TableRow


@dataclass(frozen=True)
class Analysis:
    """A result table, and how to fill it for one study."""

    table: Table
    """The table's name, columns and comments."""
    build_rows: Callable[[StudyData], Iterable[TableRow]]
    """Returns one study's rows. A column that a row leaves out is NULL."""
    needs: Sequence["Analysis"] = ()
    """The analyses whose tables this one selects from."""

    def run(self, study_data: StudyData) -> None:
        """Replace the study's rows in the table, after filling any table that it needs."""
        for dependency in self.needs:
            if dependency.table.name not in study_data.filled_tables:
                dependency.run(study_data)
        rows = list(self.build_rows(study_data))
        study_data.connection.execute(f"delete from {self.table.name} where study = ?", [study_data.study])
        self.table.insert(study_data.connection, rows)
        study_data.filled_tables.add(self.table.name)
