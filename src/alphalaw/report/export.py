"""Writing tables and figures to files."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from alphalaw.analysis.tables import TABLES
from alphalaw.errors import InputError, unknown
from alphalaw.report import sections
from alphalaw.report.blocks import HEADLINE, Block, Grid, blocks_of
from alphalaw.report.data import KEYS, ReportData
from alphalaw.report.figures import Chart, Figure, Plots
from alphalaw.report.first_screen import first_screen
from alphalaw.report.numbers import listed
from alphalaw.report.writing.latex import as_latex
from alphalaw.report.writing.tables import TableRows, as_csv, as_markdown, markdown_text
from alphalaw.store.results.query import identifier, narrow_to_study, study_names, table_names
from alphalaw.store.results.table import Record

log = logging.getLogger("alphalaw")
ENDINGS = {"csv": ".csv", "parquet": ".parquet", "latex": ".tex", "markdown": ".md", "svg": ".svg", "pdf": ".pdf"}
FOR_READERS = ("latex", "markdown")
LONGEST_NAME = 150


@dataclass(frozen=True)
class Destination:
    path: Path
    format: str
    is_file: bool

    def file(self, name: str) -> Path:
        stem = re.sub(r"[^\w.@-]+", "-", name)[:LONGEST_NAME]
        path = self.path if self.is_file else self.path / (stem + ENDINGS[self.format])
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def destination(output: str | Path, format: str | None) -> Destination:
    """A path that ends like one of the formats is a file, unless it is a folder already."""
    path = Path(output).expanduser()
    by_ending = None if path.is_dir() else {ending: name for name, ending in ENDINGS.items()}.get(path.suffix.lower())
    if format is not None and format not in ENDINGS:
        raise InputError(unknown("format", format, ENDINGS))
    if format and by_ending and format != by_ending:
        raise InputError(f"{path.name} is not a {format} file; end its name in {ENDINGS[format]}, or name a folder")
    if not by_ending and path.is_file():
        raise InputError(f"{path} is a file of no known format; end its name in one of {', '.join(ENDINGS.values())}")
    return Destination(path, format or by_ending or "csv", by_ending is not None)


def export(
    connection: DuckDBPyConnection, study: str | None, to: Destination, names: Sequence[str], query: str | None
) -> list[Path]:
    if query is not None and (names or to.format in ("svg", "pdf")):
        raise InputError("a query is written alone, as csv, parquet, latex or markdown")
    if to.format in ("svg", "pdf"):
        return _export_figures(_data(connection, study), to, names)
    if query is not None:
        if study is not None:
            narrow_to_study(connection, study)
        if (relation := connection.sql(query)) is None:
            raise InputError("the query gives no table")
        return _write([_Table.of("query", relation)], to)
    if not names:
        raw = [] if to.is_file else [each.table.name for each in TABLES if each.table.name in table_names(connection)]
        names = [HEADLINE, *raw] if to.is_file or to.format in FOR_READERS else raw
    return _write([table for name in names for table in _tables(connection, study, name)], to)


@dataclass(frozen=True)
class _Table:
    name: str
    header: Sequence[str]
    rows: TableRows
    note: str = ""
    relation: DuckDBPyRelation | None = None

    @staticmethod
    def of(name: str, relation: DuckDBPyRelation) -> "_Table":
        return _Table(name, relation.columns, relation.fetchall(), relation=relation)

    def text(self, format: str) -> str:
        if format == "markdown":
            return as_markdown(self.header, self.rows) + (f"\n{markdown_text(self.note)}\n" if self.note else "")
        return as_latex(self.header, self.rows, self.note) if format == "latex" else as_csv(self.header, self.rows)


def _tables(connection: DuckDBPyConnection, study: str | None, name: str) -> list[_Table]:
    if name in table_names(connection):
        relation = connection.table(identifier(name))
        if study is not None and "study" in relation.columns:
            relation = connection.sql(f"from {identifier(name)} where study = ?", params=[study])
        return [_Table.of(name, relation)]
    if not name.startswith(HEADLINE):
        raise InputError(unknown("table", name, [HEADLINE, *table_names(connection)]))
    data = _data(connection, study)
    grids = {
        block.name: block for block in _blocks(data) if isinstance(block, Grid) and block.name.startswith(HEADLINE)
    }
    if name not in (HEADLINE, *grids):
        raise InputError(f"study '{data.study}' has no table '{name}'; choose from {', '.join([HEADLINE, *grids])}")
    chosen = [grid for grid in grids.values() if name in (HEADLINE, grid.name)]
    notes = (f"{grid.caption} {_about(data, grid.records, KEYS[1:])}." for grid in chosen)
    tables = [_Table(grid.name, grid.header, grid.rows, note) for grid, note in zip(chosen, notes, strict=True)]
    return tables or [_Table(HEADLINE, [], [])]


def _write(tables: list[_Table], to: Destination) -> list[Path]:
    if empty := [table.name for table in tables if not table.rows]:
        log.warning("nothing is written for %s: no rows", ", ".join(empty))
    tables = [table for table in tables if table.rows]
    if to.is_file and len(tables) > 1 and to.format not in FOR_READERS:
        raise InputError(f"{to.path.name} can hold one table; name it, or give a folder as the output")
    if to.format == "parquet":
        if any(table.relation is None for table in tables):
            raise InputError("the headline tables are text for readers; write them as latex, markdown or csv")
        for table in tables:
            assert table.relation is not None
            table.relation.to_parquet(str(to.file(table.name)))
        return [to.file(table.name) for table in tables]
    texts: dict[Path, list[str]] = {}
    for table in tables:
        texts.setdefault(to.file(table.name), []).append(table.text(to.format))
    for path, parts in texts.items():
        path.write_text(("\\bigskip\n" if to.format == "latex" else "\n").join(parts), encoding="utf-8")
    return list(texts)


def _export_figures(data: ReportData, to: Destination, names: Sequence[str]) -> list[Path]:
    from alphalaw.report.drawing import draw

    figures = {block.name: block for block in _blocks(data) if isinstance(block, Chart | Plots) and block.drawn}
    if not figures:
        raise InputError(f"study '{data.study}' has nothing to draw yet")
    if stray := [name for name in names if name not in figures]:
        raise InputError(unknown("figure", stray[0], figures))
    wanted = names or list(figures)[: 1 if to.is_file else None]
    files = [file for name in dict.fromkeys(wanted) for file in _files(data, figures[name])]
    if to.is_file and len(files) > 1:
        raise InputError(
            f"that makes {len(files)} figures, and {to.path.name} can hold one; give a folder as the output"
        )
    paths: list[Path] = []
    for name, title, figure in files:
        # Names that differ only in punctuation, or beyond the longest name, would share a file.
        paths.append(to.file(name) if to.file(name) not in paths else to.file(f"{len(paths)}_{name}"))
        draw(figure, title, paths[-1])
    return paths


def _files(data: ReportData, figure: Figure) -> Iterator[tuple[str, str, Figure]]:
    """A name, a title and a figure for each file: one for a chart, and one for each panel of plots."""
    parts: list[tuple[Figure, list[Record]]]
    if isinstance(figure, Chart):
        parts = [(figure, [row.cell for row in figure.drawn])]
    else:
        parts = [(replace(figure, parts=[panel, *figure.drawn]), [panel.cell]) for panel in figure.drawn]
    for part, cells in parts:
        values = {name: list(dict.fromkeys(cell[name] for cell in cells if name in cell)) for name in KEYS}
        values["model"] = [data.model(name) for name in values["model"]]
        named = [name for name in KEYS if len(values[name]) == 1 and (name in KEYS[:2] or len(data.values(name)) > 1)]
        stem = "_".join([figure.name, *(values[name][0] for name in named)])
        yield stem, _about(data, cells, KEYS if len(values["model"]) == 1 else KEYS[1:]), part


def _about(data: ReportData, cells: Sequence[Record], columns: Sequence[str]) -> str:
    """Whose results these are, such as `SmolLM2-360M · arc-challenge · logprobs · varied`."""
    found = {name: [cell[name] for cell in cells if name in cell] for name in columns}
    found["dataset"] = found["dataset"] or data.values("dataset")
    if "model" in found:
        found["model"] = list(map(data.model, found["model"]))
    return " · ".join(
        ["Simulated"] * data.about["is_simulated"] + [listed(values) for values in found.values() if values]
    )


def _blocks(data: ReportData) -> list[Block]:
    first = first_screen(data)
    folded = [section for part in sections.folded(data).values() for section in part]
    return [first.chart, *first.tables, *blocks_of([*sections.questions(data), *folded])]


def _data(connection: DuckDBPyConnection, study: str | None) -> ReportData:
    """Headline tables and figures are of one study: by default, the one run last."""
    if not (names := study_names(connection)):
        raise InputError("the workspace holds no study yet")
    if study is None and names[1:]:
        log.warning("using study '%s', the one run last; choose another with --study", names[0])
    return ReportData(connection, study or names[0])
