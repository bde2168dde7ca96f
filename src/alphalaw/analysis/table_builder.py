"""What an analysis is, and the columns that several of them fill alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import ColumnSpec, Table, TableRow


@dataclass(frozen=True)
class Analysis:
    table: Table
    rows: Callable[[StudyData], Iterable[TableRow]]
    needs: Sequence["Analysis"] = ()
    """Those whose tables it selects from."""

    def run(self, study_data: StudyData) -> None:
        """Replace the study's rows."""
        for other in self.needs:
            if other.table.name not in study_data.made:
                other.run(study_data)
        records = list(self.rows(study_data))
        study_data.connection.execute(f"delete from {self.table.name} where study = ?", [study_data.study])
        self.table.insert(study_data.connection, records)
        study_data.made.add(self.table.name)


def group(cell: Cell) -> TableRow:
    """A cell's key without its condition."""
    return {name: value for name, value in cell._asdict().items() if name != "condition"}


def measure_columns(name: str, measure: Measure, ends: str | None = None) -> TableRow:
    """A measure as `name`, with its interval as `name_low` and `name_high`, or under the prefix `ends`."""
    return {name: measure.estimate, f"{ends or name}_low": measure.ci_low, f"{ends or name}_high": measure.ci_high}


def with_interval(name: str, comment: str) -> dict[str, ColumnSpec]:
    """The declarations of those three columns."""
    return {
        name: ("double", comment),
        f"{name}_low": ("double", "The lower end of its 95% interval."),
        f"{name}_high": ("double", "Its upper end."),
    }


def rate_columns(name: str, measure: Measure) -> TableRow:
    """As `measure_columns`, with a share's counts as `name_count` and `name_total`."""
    counts = zip((f"{name}_count", f"{name}_total"), measure.counts or (), strict=False)
    return measure_columns(name, measure) | dict(counts)


def with_counts(name: str, comment: str) -> dict[str, ColumnSpec]:
    """The declarations of those five columns."""
    counts = {f"{name}_count": ("integer", "How many times."), f"{name}_total": ("integer", "Out of how many.")}
    return with_interval(name, comment) | counts


def reason_columns(measure: Measure) -> TableRow:
    return {"reason": measure.reason or next(iter(measure.warnings), None), "note": measure.note}
